# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch: from a change of the kernel to a verdict."""

import json
import shutil
import sys
from pathlib import Path
from typing import Optional

from bind import suites
from guest import boot
from guest.boot import Report
from guest.program import Program
from kbuild.origin import Origin, read_architectures
from kbuild.tree import enclosing_source
from request import Request
from source import patches
from source.change import Change, apply
from system import FAILED, SKIPPED, USAGE, Failure, run, say, some, status_of
from trial import one_boot
from trial.account import Account
from trial.coverage import NOT_RUN
from trial.judge import Judge
from trial.trial import SIDES, Trial


def check(request: Request) -> None:
    for operand in filter(suites.is_benchmark, request.values("operand")):
        suites.check_operand(operand)
    if request.has("program") and any(map(suites.is_benchmark, request.values("operand"))):
        raise Failure(USAGE, "give a benchmark or a program, not both")
    if request.has("rate") and not request.has("program"):
        raise Failure(USAGE, "--rate reads the output of a program, which follows --")
    for key in ("here", "module", "asm", "why") if request.has("arch") else ():
        if request.has(key):
            raise Failure(USAGE, f"--arch cannot go with --{key}")
    if request.has("arch") and request.option("metric") and not request.counts:
        raise Failure(USAGE, "--arch counts instructions, so it takes no other --metric")
    if request.has("each") and (request.has("module") or request.option("output")):
        raise Failure(USAGE, "--each gives several verdicts, so it takes no -o or --module")


def read_changes(request: Request, source: Path) -> list[Change]:
    names = [word for word in request.values("operand") if not suites.is_benchmark(word)]
    if not names and (request.has("after-config") or request.has("after-cc")):
        title = " ".join(request.values("after-config") + request.values("after-cc"))
        return [Change(title, {}, {})]
    # Commits come from the kernel repository that the user is in, or else the source's own.
    top = enclosing_source() or source
    series = patches.read(names, top, request.work, request.has("each"))
    changes = apply(series, source, request.work, request.has("each"))
    if not any(change.edited for change in changes):
        raise Failure(SKIPPED, f"no measured code changes: {series.title} changes no file")
    return changes


def judge(request: Request, origin: Origin, change: Change, program: Optional[Program]) -> Judge:
    named = list(dict.fromkeys(filter(suites.is_benchmark, request.values("operand"))))
    trial = Trial(request, origin, change, named, program)
    labels = {"patch": change.title, "base": change.base[:12], "config": origin.describe()}
    trial.account.labels.update({key: value for key, value in labels.items() if value})
    if program and trial.kernel.tree.has("UML"):
        trial.account.notes["uml"] = ("A system call or page fault costs microseconds in User-Mode "
                                      "Linux, which hides small changes.")
    if program and program.rate:
        trial.account.notes["rate"] = "The times are one second over the program's own figure."
    found = Judge(trial)
    found.run()
    return found


def nothing_measured(request: Request, account: Account) -> int:
    """A person gets one line. A program gets the coverage in its own format too."""
    what = (f"{Path(request.values('program')[0]).name} never enters the changed code"
            if request.has("program") and NOT_RUN in account.states.values() else
            "no measured code changes")
    cure = "; a FILE.c or a program can run it" if (
        account.is_chosen and NOT_RUN in account.states.values()) else ""
    say("; ".join([f"{what} ({account.summary()}){cure}", *account.doubts.values()]))
    if request.option("format") not in ("", "table", "perf"):
        empty = {"format": "kbench", "version": 1, "machine": {}, "run": {}, "results": []}
        path = boot.save(account.add_to(empty, request), request.work / "result.json")
        run([request.value("tool"), "compare", f"--format={request.option('format')}", path],
            show="stdout")
    return SKIPPED


def conclude(request: Request, found: Judge) -> int:
    files = found.folders
    if request.has("asm") and found.show_asm():
        return 0
    if found.report:
        status = boot.finish(request, found.account.add_to(found.report, request))
        files = [request.work / "result.json"]
    elif not files:
        return nothing_measured(request, found.account)
    else:
        for path in (path for folder in files for path in folder.iterdir()):
            boot.save(found.account.add_to(json.loads(path.read_text()), request), path)
        if name := request.option("output"):
            for folder in files:
                shutil.copytree(folder, Path(name, folder.name))
            say(f"saved the results of each boot in {name}/before and {name}/after")
        options = [word for word in request.values("on-host") if not word.startswith("--output")]
        status = status_of(run([request.value("tool"), "compare", *options, *files],
                               show="stdout stderr"))
    if request.has("why"):
        found.explain(files)
    return status


def sentence_for(arch: str, found: Judge) -> str:
    labels = found.account.labels
    if not found.report:
        return f"{arch}: nothing was measured ({found.account.summary()})."
    sizes = ", ".join(f"{kind} {labels[f'{kind}_before']} -> {labels[f'{kind}_after']}"
                      for kind in ("code", "data", "stack"))
    return f"{arch}: {one_boot.failure_in(found.report) or 'the answers hold'}; {sizes} bytes."


def on_each_architecture(request: Request, architectures: list[str], change: Change) -> int:
    """One table, in which the architecture is a parameter of each row."""
    merged: Optional[Report] = None
    account = Account(False)
    for arch in architectures:
        own = request.within(arch)
        found = judge(own, Origin(own, True, arch), change, None)
        if arch == architectures[0]:
            account.is_chosen = found.account.is_chosen
            account.labels = {key: value for key, value in found.account.labels.items()
                              if not key.endswith(SIDES) and key != "why"}
        account.merge(found.account)
        account.doubts.update(found.account.doubts)
        account.notes[f"arch_{arch}"] = sentence_for(arch, found)
        # That an edit was measured on one architecture says nothing of another.
        if missed := [function or file for (file, function), state in found.account.states.items()
                      if state == NOT_RUN]:
            if account.is_chosen or not found.account.has_measured:
                account.doubts[f"not_run_{arch}"] = f"{some(missed)} did not run on {arch}"
            else:
                account.notes[f"not_run_{arch}"] = f"Not run on {arch}: {some(missed)}."
        if not found.report:
            continue
        # The other architectures run the same rows, and need not trace every benchmark.
        if account.is_chosen and not merged:
            operands = [each.benchmark.operand for each in found.trial.chosen]
            request = request.changed(operand=operands, function=found.names[1])
        for key in ("results", "omitted"):
            for row in found.report[key]:
                row["params"] = {"arch": arch, **row["params"]}
            if merged:
                merged[key] += found.report[key]
        merged = merged or found.report
        merged["suites"] = {**found.report.get("suites", {}), **merged.get("suites", {})}
    if not merged:
        return nothing_measured(request, account)
    merged["machine"]["arch"] = ",".join(architectures)
    return boot.finish(request, account.add_to(merged, request))


def main(request: Request) -> int:
    check(request)
    architectures = read_architectures(request)
    if architectures and not request.counts:
        request = request.changed(in_guest=[*request.values("in-guest"), "--metric=instructions"],
                                  on_host=[*request.values("on-host"), "--metric=instructions"])
    request = boot.keep_files(request)
    program = Program(request) if request.has("program") else None
    origin = Origin(request, True, *architectures[:1])
    changes = read_changes(request, origin.source)
    statuses = set()
    for number, change in enumerate(changes, 1):
        own = request.within(str(number))
        if request.has("each"):
            print(f"{chr(10) * (number > 1)}[{number}/{len(changes)}] {change.title}\n",
                  file=sys.stdout if request.wants_text else sys.stderr, flush=True)
        try:
            statuses.add(on_each_architecture(own, architectures, change) if architectures else
                         conclude(own, judge(own, origin, change, program)))
        except Failure as failure:
            if len(changes) == 1:
                raise
            failure.show()
            statuses.add(failure.status)
    gravest = [status for status in (FAILED, USAGE, SKIPPED) if status in statuses]
    return gravest[0] if gravest else max(statuses)
