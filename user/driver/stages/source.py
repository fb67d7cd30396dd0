# SPDX-License-Identifier: GPL-2.0-only
"""From a request to the source before and after each change that it names."""

import os
from pathlib import Path

from bind import suites
from kbuild.tree import enclosing_source
from measure import program, workloads
from measure.program import Program
from request import Request
from source import patches
from source.change import Change, apply
from system import SKIPPED, USAGE, Failure


def names_in(operand: str) -> list[str]:
    """The benchmarks and workloads that an operand names. Nothing if it is a patch."""
    names = [] if os.path.isfile(operand) else operand.split(",")
    own = [name for name in names if name in workloads.every()]
    rest = ",".join(name for name in names if name not in own) if own else operand
    found = suites.names_in(rest) if rest else []
    return own + found if found or not rest else []


def named_in(request: Request) -> list[str]:
    return list(dict.fromkeys(name for operand in request.operands for name in names_in(operand)))


def benchmarks_in(request: Request) -> list[str]:
    return [name for name in named_in(request) if name not in workloads.every()]


def programs_in(request: Request) -> list[Program]:
    if request.program and named_in(request):
        raise Failure(USAGE, "give a benchmark or a program, not both")
    if request.program:
        return [program.of_user(request)]
    return [workloads.every()[name].program() for name in named_in(request)
            if name in workloads.every()]


def read(request: Request, source: Path) -> list[Change]:
    names = [word for word in request.operands if not names_in(word)]
    if not names and (request.after_config or request.after_cc):
        return [Change(" ".join([*request.after_config, request.after_cc]).strip(), {}, {})]
    # Commits come from the kernel repository that the user is in, or else the source's own.
    series = patches.read(names, enclosing_source() or source, request.work, request.each)
    changes = apply(series, source, request.work, request.each)
    if not any(change.edited for change in changes):
        raise Failure(SKIPPED, f"no measured code changes: {series.title} changes no file")
    return changes
