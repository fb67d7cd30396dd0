# SPDX-License-Identifier: GPL-2.0-only
"""The part of the run stage that is for programs: from their runs to rows, notes and doubts."""

import math
from dataclasses import replace

from analysis.choice import hosts_of
from analysis.difference import source_name
from bind.arm import CannotBind
from measure import in_place, rounds
from measure.figure import Figure
from measure.program import BUDGET_SECONDS, Failed, Program
from measure.rounds import ARMS, FEWEST_ROUNDS, Measured, Row, Schedule
from measure.session import Crashed, Report, Session
from measure.trace import identity
from measure.turns import USUAL_BOOTS
from request import Request
from stages.choice import Choice
from stages.module import Copies

# Timing in place gets a third of --max-time, since a function that is seldom called needs longer.
LEAST_MIXED_SECONDS, USUAL_MIXED_SECONDS = 2, 8
# Where kbench chose the workloads: for whole runs of the first, and for timing all in place.
WORKLOAD_SECONDS, SHARED_MIXED_SECONDS = 6, 12
# A function whose lines a program was not chosen for gets a row only at so many calls a second.
HOT_CALLS = 1000


def report_of(measured: Measured, rows: list[Row]) -> Report:
    return {"format": "kbench", "version": 1, "machine": measured.machine,
            "run": {"suites": ",".join(dict.fromkeys(row["suite"] for row in rows))},
            "results": rows, "omitted": []}


def schedule_for(request: Request, choice: Choice, copies: Copies, program: Program) -> Schedule:
    account, budget = choice.account, request.max_time or BUDGET_SECONDS
    mixed = max(round(budget / 3), LEAST_MIXED_SECONDS) if request.max_time else USUAL_MIXED_SECONDS
    schedule = Schedule(max(budget - mixed, 1), mixed, nr_placements=copies.plan.nr_placements)
    if reason := in_place.obstacle(copies.session.kernel, len(copies.plan.entries)):
        account.notes["in_place"] = f"No function was timed in place, as {reason}."
        return replace(schedule, whole_seconds=budget, mixed_seconds=0)
    if request.counts:
        return replace(schedule, whole_seconds=0, mixed_seconds=1)
    least_seconds = (program.took_ns or math.inf) / 1e9 * FEWEST_ROUNDS * len(ARMS)
    if account.is_chosen:
        has_own_row = program is choice.programs[0] and least_seconds <= 2 * WORKLOAD_SECONDS
        share = max(mixed, SHARED_MIXED_SECONDS) // len(choice.programs)
        return replace(schedule, whole_seconds=WORKLOAD_SECONDS * has_own_row,
                       mixed_seconds=min(mixed, share))
    if least_seconds <= max(budget, BUDGET_SECONDS):
        return schedule
    account.notes["long"] = (f"{program.name} takes too long to be run {FEWEST_ROUNDS} times under "
                             "each arm, so it was judged in place alone; --max-time allows more.")
    return replace(schedule, whole_seconds=0, mixed_seconds=max(round(budget / 2), mixed))


def measure(request: Request, choice: Choice, session: Session, program: Program,
            schedule: Schedule) -> Measured:
    """Two changed functions may have to agree, as a get and its put do, and then cannot be mixed.

    Any other failure under the patch takes two kernels to confirm.
    """
    try:
        return rounds.measure(request, session, program, schedule, "timing")
    except (Crashed, Failed) as failure:
        # After a crash, it is not known which run it came in.
        label = failure.run.label if isinstance(failure, Failed) else "mixed"
        if label not in ("after", "mixed"):
            raise
        if label == "after" or not schedule.mixed_seconds:
            raise CannotBind(f"in one boot {failure}") from None
        choice.account.notes["in_place"] = ("No function was timed in place: with the arms mixed, "
                                            f"{failure}.")
    return measure(request, choice, session, program,
                   replace(schedule, whole_seconds=schedule.whole_seconds or 1, mixed_seconds=0))


def judge_whole_runs(request: Request, choice: Choice, measured: Measured) -> Report:
    account, program, arms = choice.account, measured.program, measured.arms
    figure = Figure(request)
    report = report_of(measured, rounds.own_rows(measured, figure))
    if not arms:
        return report
    figure.check_direction(arms["before"], arms["after"])
    if change := rounds.changed_output(arms["before"] + arms["control"], arms["after"], figure):
        account.doubts["output"] = f"the output of {program.name} changed: {change}"
    if nr_bytes := rounds.leaked_bytes(arms):
        report["omitted"].append({
            "suite": "program", "side": "kernel", "variant": rounds.name_of(program), "params": {},
            "arm": "after", "status": "failed", "reason": f"it leaks {nr_bytes >> 10} KiB a run"})
    old, new = (rounds.events_of(arms[arm]) for arm in ("before", "after"))
    account.notes["events"] = f"A run of {program.name}: " + ", ".join(
        f"{name} {old[name]:.0f} -> {new[name]:.0f}" for name in old) + "."
    if request.rate:
        account.notes["rate"] = "Its times are one second over the program's own figure."
    if request.program and (errors := arms["after"][0].err.strip()):
        account.notes["errors"] = f"Its standard error ends: {errors.splitlines()[-1][:100]}"
    return report


def judge_functions(request: Request, choice: Choice, copies: Copies,
                    measured: Measured) -> list[Row]:
    account, program, plan = choice.account, measured.program, copies.plan
    hosts = hosts_of(program.runs & choice.marks.holders.keys(), choice.marks)
    elapsed_ns, rows = sum(run.ns for run in measured.mixed), list[Row]()
    for number, timed in in_place.read(measured.tallies, len(plan.entries),
                                       plan.nr_placements).items():
        piece, symbol = plan.functions[0][number]
        rate, name = timed.nr_calls / elapsed_ns * 1e9, source_name(symbol.name)
        is_wanted = any(identity(piece.owner.name, each) in hosts for each in piece.symbols)
        if not timed.replicas or not is_wanted and rate < HOT_CALLS:
            continue
        name = symbol.name if any(row["variant"] == name for row in rows) else name
        rows += rounds.function_rows(measured, name, timed, request.counts)
        before, after = (f"{share:.0%}" for share in timed.slept[:2])
        share = (timed.mean(in_place.AFTER) - timed.mean(in_place.BEFORE)) * rate / 1e9
        account.notes[f"{name}_in_{program.name}"] = (
            f"{name}: {rate:,.0f} calls a second, {before} -> {after} slept; the change is "
            f"{share:+.2%} of {program.name}'s time.")
        if timed.sleeps_more:
            account.doubts[f"{name}_sleeps"] = f"{name} sleeps more often: {before} -> {after}"
    if not rows:
        account.doubts["in_place"] = f"{program.name} made too few calls to time them"
    return rows


def in_one_boot(request: Request, choice: Choice, copies: Copies, program: Program) -> Report:
    measured = measure(request, choice, copies.session, program,
                       schedule_for(request, choice, copies, program))
    report = judge_whole_runs(request, choice, measured)
    if measured.mixed:
        report["results"] += judge_functions(request, choice, copies, measured)
        report["run"]["suites"] = "program,in_place"
    return report


def in_own_kernel(request: Request, session: Session, program: Program, figure: Figure,
                  title: str) -> tuple[Report, Measured]:
    """One of the boots of two kernels, among which the rounds are shared out."""
    seconds = (request.max_time or BUDGET_SECONDS) / USUAL_BOOTS / 2
    measured = rounds.measure(request, session, program, Schedule(seconds, 0, 1, 1, 2), title)
    return report_of(measured, rounds.own_rows(measured, figure)), measured
