# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch: take each change through the stages, to a verdict."""

import json
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Optional

import system
from analysis import why
from analysis.account import Account
from analysis.coverage import NOT_BUILT, NOT_RUN
from bind import disassembly
from bind.arm import CannotBind
from commands.benchmark import save_module
from kbuild.products import Unbootable
from kbuild.tree import ARCHITECTURES
from kbuild.version import CompileError
from measure.figure import Figure
from measure.program import RUN_SECONDS, Failed, Program, execute, glimpse_seconds
from measure.rounds import name_of
from measure.session import CONTROL, Report, Session, failure_in, keep_files
from request import Request
from source.change import Change
from stages import changes, choice, kernel, module, run, source, verdict
from stages.changes import Changes
from stages.choice import Choice
from stages.kernel import Origin
from stages.run import Results
from system import FAILED, SKIPPED, USAGE, Failure, say, some, step
from vm.machine import is_emulated

ALIASES = {"x86": "x86_64", "amd64": "x86_64", "aarch64": "arm64", "riscv64": "riscv",
           "s390x": "s390", "i686": "i386"}
# What a program says when the kernel lacks a feature; and an option that brings all the usual ones.
LACKS = re.compile(r"(?i)not (implemented|supported)|no such device|unknown filesystem|cgroup|"
                   r"unshare|namespace")
FOR_WORKLOADS = "CONFIG_BPF_SYSCALL"
REHEARSAL_SECONDS = 2
# For the last table of --each, with the gravest status first.
ENDINGS = {FAILED: "slower or wrong", USAGE: "does not build", SKIPPED: "no verdict", 0: "pass"}


class Outcome(NamedTuple):
    found: Changes
    choice: Choice
    # What was loaded, once for one boot and once a side for two kernels; and what came of it.
    sessions: list[Session] = []
    results: Results = Results()


def in_one_boot(request: Request, found: Changes) -> Outcome:
    chosen = choice.choose(request, found)
    if request.asm or not (chosen.chosen or chosen.programs):
        return Outcome(found, chosen)
    copies = module.of_copies(request, found, chosen)
    if request.module:
        return Outcome(found, chosen, [copies.session])
    if copies.plan.entries and not all(each.is_direct(found.analysis.changed)
                                       for each in chosen.chosen):
        chosen.account.notes["jump"] = ("Unchanged callers keep their one placement, and reach "
                                        "both sides through a jump.")
    return Outcome(found, chosen, [copies.session], run.in_one_boot(request, found, chosen, copies))


def with_two_kernels(request: Request, found: Changes) -> Outcome:
    chosen = choice.choose(request, found)
    if request.asm or not (chosen.chosen or chosen.programs):
        return Outcome(found, chosen)
    if chosen.grows_much and not (found.programs or request.counts or request.cold):
        chosen.account.notes["cold"] = "The code grows much, so check it with --cold too."
    sessions = module.for_two_kernels(request, found, chosen)
    return Outcome(found, chosen, [each[0] for each in sessions],
                   run.with_two_kernels(request, found, chosen, sessions))


def through_stages(request: Request, origin: Origin, change: Change,
                   programs: list[Program]) -> Outcome:
    named = source.benchmarks_in(request)
    built = kernel.for_change(request, origin, change, named, programs)
    if programs and not built.kernel.is_here and not request.counts and is_emulated(
            built.kernel.tree.arch.name):
        raise Failure(SKIPPED, "this guest is emulated, and gives no times: add --metric "
                      "instructions")
    try:
        found = changes.in_one_kernel(request, built, change, named,
                                      [replace(each, runs=set()) for each in programs])
        reason = found.reason
        # --asm needs no second kernel if the changed functions are compiled already.
        if not reason or request.asm and any(unit.functions for unit in found.analysis.of_kernel):
            try:
                return in_one_boot(request, found)
            except CannotBind as refusal:
                reason = str(refusal)
        return with_two_kernels(request, changes.in_two_kernels(request, found, reason))
    except CompileError as error:
        raise changes.explain(error, built.kernel, change) from None
    except Failed as failure:
        is_tried = built.kernel.tree.config.get(FOR_WORKLOADS) == "y" or any(
            FOR_WORKLOADS in each.needs for each in programs)
        if is_tried or built.kernel.is_here or not LACKS.search(failure.run.err + failure.run.out):
            raise
        say(f"{failure}; so the kernel gets the options that workloads commonly need")
        return through_stages(request, origin, change,
                              [replace(each, needs=(FOR_WORKLOADS,)) for each in programs])


def show_asm(outcome: Outcome) -> bool:
    """Returns whether there was anything to show."""
    changed = [(unit, name) for unit in outcome.found.analysis.differences.values()
               for name in sorted(unit.functions) if not unit.is_coarse
               and (not unit.benchmark or unit.identity(name) in outcome.choice.runs)]
    for unit, name in changed:
        disassembly.show_change(outcome.found.base, name, unit.before, unit.after)
    return bool(changed)


def hand_over_module(request: Request, outcome: Outcome) -> int:
    """A module that is run by hand knows nothing of coverage, so that is settled now."""
    account = outcome.choice.account
    if not outcome.sessions or not (account.has_measured or "traced" in account.doubts):
        raise Failure(SKIPPED, f"no measured code changes ({account.summary()})")
    if {NOT_RUN, NOT_BUILT} & {*account.states.values()} or account.doubts:
        say("; ".join([f"the module's verdict will not say this: {account.summary()}",
                       *account.doubts.values()]))
    return save_module(request, outcome.sessions[0], outcome.choice.suites, outcome.choice.variants)


def show_why(request: Request, outcome: Outcome, path: Path) -> None:
    """The profile is of a timer, so it can share out time or instructions, but no other event."""
    metric = "instructions" if request.counts else "ns"
    text = system.run([request.tool, "compare", "--format=json", f"--metric={metric}", path]).stdout
    # A program's profile is of all that it runs, and so explains its own row alone.
    if not (row := why.most_changed([each for each in json.loads(text)["comparison"]["results"]
                                     if each["suite"] != "in_place"])):
        return
    found, sessions, arms = outcome.found, outcome.sessions, [0]
    if len(sessions) == 1:
        sessions, arms = [module.of_copies(request, found, outcome.choice, 1).session], [0, 1]
    sides: list[Counter[str]] = []
    programs = [each for each in outcome.choice.programs
                if (row["suite"], row["variant"]) == ("program", name_of(each))]
    script = "".join(f"echo {arm} >&3; run_0 before {glimpse_seconds(request)}\n" for arm in arms)
    for session in sessions:
        with step("profiling"):
            seen = why.profile(request, session, row) if not programs else execute(
                request, replace(session, parameters=["observe=profile"]), programs,
                f"{script}cat {CONTROL}", RUN_SECONDS)[1]
        sides += [why.count(seen, arm) for arm in arms]
    why.show(sys.stdout if request.wants_text else sys.stderr, row, sides, metric)


def deliver(request: Request, account: Account, results: Results) -> tuple[int, Path]:
    path = verdict.write(request, results, lambda report: account.add_to(report, request))
    return verdict.deliver(request, path, results.details), path


def in_the_running_kernel(request: Request, origin: Origin, change: Change,
                          programs: list[Program]) -> Outcome:
    """What a patch does to a kernel's data cannot be undone, so a guest must survive it first."""
    assert origin.built
    say("trying the patch in a guest of this kernel first")
    trial = request.within("rehearsal").untimed(REHEARSAL_SECONDS).changed(rehearses=True)
    if programs and is_emulated(origin.built.arch.name):
        trial = trial.changed(metric="instructions")
    try:
        outcome = through_stages(trial, origin, change, programs)
    except Unbootable as failure:
        raise Failure(SKIPPED, f"--here tries a patch in a guest first, and {failure}") from None
    if not outcome.results.report or failure_in(outcome.results.report):
        return outcome
    return through_stages(request, origin, change, programs)


def on_one_architecture(request: Request, origin: Origin, change: Change,
                        programs: list[Program]) -> int:
    # User-Mode Linux is a guest already, and cannot boot another.
    is_live = request.loads_here and origin.built and not origin.built.has("UML")
    stages = in_the_running_kernel if is_live else through_stages
    outcome = stages(request, origin, change, programs)
    if request.asm and show_asm(outcome):
        return 0
    if request.module:
        return hand_over_module(request, outcome)
    status, path = deliver(request, outcome.choice.account, outcome.results)
    if request.why and outcome.sessions and not outcome.results.details:
        try:
            show_why(request, outcome, path)
        except Failure as failure:
            # The verdict is out already, and must not be replaced.
            say(f"--why gave no profile: {failure}")
    return status


def on_each_architecture(request: Request, change: Change) -> int:
    """One table, in which the architecture is a parameter of each row."""
    merged: Optional[Report] = None
    account, details = Account(), ""
    for arch in request.arch:
        own = request.within(arch)
        outcome = through_stages(own, kernel.origin_of(own, True, arch), change, [])
        report, details = outcome.results.report, details + outcome.results.details
        account.add_architecture(arch, outcome.choice.account,
                                 failure_in(report) or "the answers hold" if report else None)
        if not report:
            continue
        # The other architectures run the same rows, and need not trace every benchmark.
        if account.is_chosen and not merged:
            request = request.changed(variants=tuple(outcome.choice.variants), operands=tuple(
                each.benchmark.operand for each in outcome.choice.chosen))
        for key in ("results", "omitted"):
            for row in report[key]:
                row["params"] = {"arch": arch, **row["params"]}
            if merged:
                merged[key] += report[key]
        merged = merged or report
        merged["suites"] = {**report.get("suites", {}), **merged.get("suites", {})}
        merged["machine"]["arch"] = ",".join(request.arch)
    return deliver(request, account, Results(merged, details=details))[0]


def judge(request: Request, origin: Origin, change: Change, programs: list[Program]) -> int:
    try:
        if request.arch:
            return on_each_architecture(request, change)
        return on_one_architecture(request, origin, change, programs)
    except Failure as failure:
        return verdict.deliver_failure(request, failure, change.title)


def judge_each(request: Request, origin: Origin, series: list[Change],
               programs: list[Program]) -> int:
    out, statuses = sys.stdout if request.wants_text else sys.stderr, []
    for number, change in enumerate(series, 1):
        print(f"[{number}/{len(series)}] {change.title}\n", file=out, flush=True)
        statuses.append(judge(request.within(str(number)), origin, change, programs))
        print(file=out)
    for number, (change, status) in enumerate(zip(series, statuses), 1):
        print(f"{number:3}  {ENDINGS[status]:15}  {change.title}"[:72], file=out)
    return min(statuses, key=list(ENDINGS).index)


def with_architectures(request: Request) -> Request:
    known = [name for name in ARCHITECTURES if name != "um"]
    names = [ALIASES.get(name, name) for name in request.arch]
    if unknown := set(names) - set(known):
        raise Failure(USAGE, f"--arch {some(unknown)}: the architectures are {', '.join(known)}")
    return request.changed(arch=tuple(dict.fromkeys(names)))


def main(request: Request) -> int:
    Figure(request)
    request, programs = keep_files(with_architectures(request)), source.programs_in(request)
    if programs and (request.arch or request.module or request.parameters and not (
            source.benchmarks_in(request))):
        raise Failure(USAGE, "a workload cannot go with --arch, --module or a suite's parameters")
    origin = kernel.origin_of(request, True, *request.arch[:1])
    series = source.read(request, origin.source)
    if request.each:
        return judge_each(request, origin, series, programs)
    return judge(request, origin, series[0], programs)
