# SPDX-License-Identifier: GPL-2.0-only
"""The one way out for every outcome: the tool saves, judges and prints it, and gives the status."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Callable

from analysis.account import Account
from measure.session import Report, save
from request import Request
from stages.run import Results, empty_report, failed
from system import SKIPPED, Failure, say


def write(request: Request, results: Results, complete: Callable[[Report], Report]) -> Path:
    """A result file, or a folder with before/ and after/. Complete adds what the driver knows."""
    def labelled(report: Report) -> Report:
        labels = dict(each.split("=", 1) for each in request.labels)
        if labels:
            report["run"].setdefault("labels", {}).update(labels)
        return complete(report)

    if not results.folders:
        return save(labelled(results.report or empty_report()), request.work / "result.json")
    for path in [path for folder in results.folders for path in folder.iterdir()]:
        save(labelled(json.loads(path.read_text())), path)
    return results.folders[0].parent


def deliver(request: Request, path: Path, details: str = "") -> int:
    sys.stderr.write(details)
    if path.is_dir() and request.output:
        # An older outcome of that name must not outlive this one.
        if Path(request.output).is_file():
            os.unlink(request.output)
        shutil.copytree(path, request.output)
        say(f"saved the results of each boot in {request.output}/before and {request.output}/after")
    sys.stdout.flush()
    sys.stderr.flush()
    os.write(request.socket, bytes(path))
    return os.read(request.socket, 1)[0]


def deliver_failure(request: Request, failure: Failure, title: str = "not read") -> int:
    """A machine that cannot go on is an outcome too, which must reach every format and -o."""
    is_only_read = request.wants_text and not request.output
    if failure.status != SKIPPED or is_only_read or request.asm or request.module:
        failure.show()
        return failure.status
    failure = Failure(SKIPPED, str(failure) or "the tool in the guest gave up", failure.details)
    if request.command == "patch":
        account = Account(labels={"patch": title}, doubts={"stopped": str(failure)})
        path = write(request, Results(), lambda report: account.add_to(report, request))
    else:
        path = write(request, failed(request.operands[0], failure, "skipped"), dict)
    return deliver(request, path, failure.details)
