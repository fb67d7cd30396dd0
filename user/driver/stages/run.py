# SPDX-License-Identifier: GPL-2.0-only
"""From what is loaded to results. A crash and a wrong answer are results too."""

import functools
import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Optional

from analysis import stand_in
from bind.arm import CannotBind
from measure import rounds
from measure.figure import Figure
from measure.program import Failed, Run
from measure.session import Crashed, Report, Session, failure_in, measure
from measure.turns import USUAL_BOOTS, Side, boot_in_turns
from request import Request
from stages import programs
from stages.changes import SIDES, Changes
from stages.choice import Choice
from stages.module import Copies
from system import SKIPPED, Failure, say, some

# The module's words for a function whose copies were not in force: see runtime/redirect.c.
NEVER_LEFT = "is never left by a task"
# The tool's words for a leak. One arm made and tore down all of it, so nothing was mixed.
LEAKS = "after the change it leaks"


class Results(NamedTuple):
    """One boot gives one report, whose rows are marked by arm. Two kernels give a folder each."""

    report: Optional[Report] = None
    folders: tuple[Path, ...] = ()
    # What a kernel said as it crashed.
    details: str = ""


class PatchedKernelFailed(Failure):
    """It ends the boots of two kernels, and then becomes a result."""


def empty_report() -> Report:
    return {"format": "kbench", "version": 1, "machine": {}, "run": {}, "results": [],
            "omitted": []}


def failed(suite: str, failure: Failure, status: str = "failed") -> Results:
    row = {"suite": suite, "side": "kernel", "variant": "all", "params": {}, "status": status,
           "reason": str(failure)}
    return Results({**empty_report(), "omitted": [row]}, details=failure.details)


def announce(request: Request, found: Changes, choice: Choice) -> None:
    for suite in choice.suites:
        variants = some(each.variant.name for each in choice.chosen if each.suite == suite)
        say(f"counting {suite} on {found.base.tree.arch.name}: {variants}" if request.counts else
            f"timing {suite}: {variants}")
    for program in choice.programs if choice.account.is_chosen else ():
        command = shlex.join([Path(program.words[0]).name, *program.words[1:]])
        say(f"timing {program.name}: {command}")


def benchmarks(request: Request, found: Changes, choice: Choice, session: Session,
               title: str = "measuring") -> Report:
    report = measure(request, session, choice.suites, choice.variants, title)
    # -f matches a name in every suite that has it.
    chosen = {(each.suite, each.variant.name): each for each in choice.chosen}
    for key in ("results", "omitted"):
        report[key] = [row for row in report[key] if (row["suite"], row["variant"]) in chosen]
    undrained = [row["variant"] for row in report["results"]
                 if "other_contexts" in row.get("caveats", {})]
    if undrained and stand_in.changes_deferral(found.analysis):
        choice.account.doubts["handed_on"] = ("the patch changes what is handed on, as to RCU, and "
                                              f"that could not be counted in {some(undrained, 2)}")
    for (suite, variant), each in chosen.items() if session.kernel.tree.has("UML") else ():
        facts = report.get("suites", {}).get(suite, {}).get("variants", {}).get(variant, {})
        files = found.chooser.tracer.files_of(each.entered)
        if any(file.startswith(stand_in.UML_FILES) for file in files):
            facts.setdefault("unlike_x86", "Part of it is User-Mode Linux's own code.")
    return report


def benchmarks_in_copies(request: Request, found: Changes, choice: Choice,
                         copies: Copies) -> Report:
    """A failure is the patch's own only if it does not come of mixing two versions.

    The kernel holds state that one version built, which may mean something else to the other.
    So the failure must come again where nothing is shared, or else it takes two kernels to tell.
    """
    is_pure = not any(arm.has_state for arm in copies.plan.arms)
    shares_nothing = is_pure and not copies.plan.entries
    try:
        report = benchmarks(request, found, choice, copies.session)
        for row in report["omitted"]:
            if LEAKS in row["reason"]:
                return report
            if NEVER_LEFT in row["reason"]:
                raise CannotBind(row["reason"])
        trouble = failure_in(report)
        if not trouble or shares_nothing:
            return report
    except Crashed:
        if shares_nothing:
            raise
        trouble = "the kernel crashed or hung"
    if is_pure:
        report = benchmarks(request.changed(max_time=2), found, choice,
                            replace(copies.session, parameters=["redirect=0"]),
                            "checking again, with the kernel left alone")
        if failure_in(report):
            return report
    raise CannotBind(f"{trouble} in one boot, where the two sides share the kernel's state")


def joined(reports: list[Report]) -> Report:
    """The rows of several runs in one kernel. The facts are those of the last."""
    suites = [name for each in reports for name in each["run"].get("suites", "").split(",")]
    return {**reports[-1], "run": {**reports[-1]["run"], "suites": ",".join(dict.fromkeys(suites))},
            **{key: [row for each in reports for row in each[key]]
               for key in ("results", "omitted")}}


def in_one_boot(request: Request, found: Changes, choice: Choice, copies: Copies) -> Results:
    """Raises CannotBind if a failure must be confirmed with two kernels."""
    announce(request, found, choice)
    if found.built.kernel.is_here and copies.plan.entries:
        say("redirecting these functions of the running kernel while it measures: "
            + some(each.symbol.name for each in copies.plan.functions[0]))
    reports = [programs.in_one_boot(request, choice, copies, each) for each in choice.programs]
    if not choice.chosen:
        return Results(joined(reports))
    try:
        report = benchmarks_in_copies(request, found, choice, copies)
        if choice.grows_much and not (request.counts or request.cold or failure_in(report)):
            say("the code grows much, so it is timed cold too")
            cold = benchmarks_in_copies(request.changed(cold=True), found, choice, copies)
            for key in ("results", "omitted"):
                report[key] += cold[key]
    except Crashed as crash:
        if not crash.has_started:
            raise
        return failed(choice.suites[0], crash)
    return Results(joined([*reports, report]))


def with_two_kernels(request: Request, found: Changes, choice: Choice,
                     sessions: list[list[Session]]) -> Results:
    figure = Figure(request)
    # Two boots are compared by absolute times, so the tool must wait as for a saved run.
    saved = request.changed(sampling=(*request.sampling, "--format=json"))
    # Of the first program, which is the user's own if there is one.
    runs: dict[str, list[Run]] = {side: [] for side in SIDES}

    def one_side(side: str, session: Session, title: str) -> Report:
        try:
            measured = [programs.in_own_kernel(request, session, each, figure, title)
                        for each in choice.programs]
            reports = [report for report, _ in measured]
            runs[side] += measured[0][1].arms["before"][:2] if measured else []
            if choice.chosen:
                reports.append(benchmarks(saved, found, choice, session, title))
            return joined(reports)
        except (Crashed, Failed) as failure:
            kind = PatchedKernelFailed if side == "after" else Failure
            raise kind(SKIPPED, f"{side} the patch, {failure}", failure.details) from None

    announce(request, found, choice)
    sides = [Side(request.work / "boots" / name,
                  [functools.partial(one_side, name, each) for each in own])
             for name, own in zip(SIDES, sessions)]
    try:
        # More boots would only time wrong code, or count the same again.
        boot_in_turns(sides, 1 if request.counts else USUAL_BOOTS, failure_in)
    except PatchedKernelFailed as failure:
        return failed(choice.suites[0] if choice.chosen else "program", failure)
    if choice.programs:
        figure.check_direction(*runs.values())
        if change := rounds.changed_output(runs["before"], runs["after"], figure):
            choice.account.doubts["output"] = f"the program's output changed: {change}"
    if not request.counts:
        return Results(folders=tuple(side.folder for side in sides))
    # Counts are the same at every boot, so the two boots can be the arms of one run.
    reports = [json.loads((side.folder / "1.json").read_text()) for side in sides]
    return Results({**reports[0], **{
        key: [{**row, "arm": arm} for arm, report in zip(SIDES, reports) for row in report[key]]
        for key in ("results", "omitted")}})
