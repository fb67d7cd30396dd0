# SPDX-License-Identifier: GPL-2.0-only
"""From a trial to its result files: in one boot if that can be done, or else with two kernels."""

import json
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Optional

from bind import disassembly, module
from bind.arm import CannotBind
from guest import boot, program
from guest.boot import Report, Session
from guest.turns import USUAL_BOOTS
from kbuild.version import CompileError
from system import FAILED, SKIPPED, Failure, run, say, some
from try_command import save_module
from trial import one_boot, stand_in, two_kernels, why
from trial.coverage import NOT_BUILT, NOT_RUN
from trial.trial import SIDES, Trial

# Code that grows by this factor, and by this many bytes, may win only while it is in the cache.
COLD_FACTOR, COLD_BYTES = 1.5, 512


class Judge:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.request = trial.request
        self.account = trial.account
        # One boot gives one report, whose rows are marked before, after or control. Two kernels
        # give a folder of reports each.
        self.report: Optional[Report] = None
        self.folders: list[Path] = []
        self.sessions: list[list[Session]] = []
        # Whether the module is for a kernel of the user's, and not for a guest.
        self.will_unload = self.request.has("here") or self.request.has("module")

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """The chosen suites and variants, as the tool takes them."""
        chosen = self.trial.chosen
        return (list(dict.fromkeys(each.suite for each in chosen)),
                list(dict.fromkeys(each.variant.name for each in chosen)))

    def is_worth_running(self) -> bool:
        """Say what is about to run, or return False if there is nothing.

        A benchmark that the user named runs whenever the patch changes compiled code. One that
        kbench chose runs only if it enters the change.
        """
        trial, account = self.trial, self.account
        # A verdict from User-Mode Linux may not hold for x86-64. One boot may have found that.
        if "x86" not in account.doubts:
            if objection := stand_in.objection(self.request, trial.analysis, trial.origin.settings):
                account.doubts["x86"] = objection
        if not account.has_measured and not (trial.named and trial.hosts):
            return False
        for suite in self.names[0]:
            variants = [each.variant.name for each in trial.chosen if each.suite == suite]
            say(f"timing {suite}: {some(variants)}" if not self.request.counts else
                f"counting {suite} on {trial.kernel.tree.arch.name}: {some(variants)}")
        return True

    def wants_cold(self) -> bool:
        old, new = (int(self.account.labels[f"code_{side}"]) for side in SIDES)
        return (new >= max(COLD_FACTOR * old, old + COLD_BYTES) and not self.request.counts
                and "--cold" not in self.request.values("in-guest"))

    def tidy(self, report: Report) -> Report:
        """Drop rows that were not chosen, since -f matches a name in every suite that has it.

        Also mark the variants that run User-Mode Linux's own code.
        """
        trial = self.trial
        chosen = {(each.suite, each.variant.name): each for each in trial.chosen}
        for key in ("results", "omitted") if chosen else ():
            report[key] = [row for row in report[key] if (row["suite"], row["variant"]) in chosen]
        for (suite, variant), each in chosen.items() if trial.kernel.tree.has("UML") else ():
            facts = report.get("suites", {}).get(suite, {}).get("variants", {}).get(variant, {})
            files = trial.chooser.tracer.files_of(each.entered)
            if any(file.startswith(stand_in.UML_FILES) for file in files):
                facts.setdefault("unlike_x86", "Part of it is User-Mode Linux's own code.")
        return report

    def in_one_boot(self) -> None:
        trial, request = self.trial, self.request
        nr_placements = (trial.program.nr_placements() if trial.program else
                         1 if request.counts else one_boot.NR_PLACEMENTS)
        plan, tree = self.plan(nr_placements), trial.kernel.tree
        # The module looks at each task's stack to know when it can be unloaded.
        if self.will_unload and plan.entries and not (tree.has("STACKTRACE") or tree.has("UML")):
            raise Failure(SKIPPED, "redirecting a live kernel's functions takes CONFIG_STACKTRACE")
        if request.has("module"):
            self.check_module()
            # The job ends here, with nothing run. The exception only carries the exit status.
            raise Failure(save_module(request, trial.kernel, module.build(trial.kernel, plan),
                                      boot.run_words(request, *self.names)))
        session = Session(trial.kernel, module.build(trial.kernel, plan))
        if trial.kernel.is_here and plan.entries:
            say("redirecting these functions of the running kernel while it measures: "
                + some(each.symbol.name for each in plan.functions[0]))
        self.account.labels["method"] = "one boot"
        are_direct = all(each.is_direct(trial.hosts) for each in trial.chosen)
        if trial.program or plan.entries and not are_direct:
            self.account.notes["jump"] = ("Unchanged callers keep their one placement, and reach "
                                          "both sides through a jump.")
        if trial.program:
            self.report = self.run_program(session, nr_placements)
            return
        self.report = self.tidy(one_boot.measure(request, plan, session, *self.names))
        if self.wants_cold() and not one_boot.failure_in(self.report):
            say("the code grows much, so it is timed cold too")
            cold = request.changed(in_guest=[*request.values("in-guest"), "--cold"])
            more = self.tidy(one_boot.measure(cold, plan, session, *self.names))
            for key in ("results", "omitted"):
                self.report[key] += more[key]

    def plan(self, nr_placements: int) -> module.Plan:
        trial = self.trial
        return one_boot.make_plan(trial.analysis, trial.base, list(dict.fromkeys(
            each.benchmark for each in trial.chosen)), nr_placements, self.will_unload)

    def check_module(self) -> None:
        """A module that is run by hand knows nothing of coverage, so that is settled now."""
        account = self.account
        if not account.has_measured and not self.trial.chooser.tracer.obstacle:
            raise Failure(SKIPPED, f"no measured code changes ({account.summary()})")
        if {NOT_RUN, NOT_BUILT} & {*account.states.values()} or account.doubts:
            say("; ".join([f"the module's verdict will not say this: {account.summary()}",
                           *account.doubts.values()]))

    def run_program(self, session: Session, nr_placements: int) -> Report:
        runner = self.trial.program
        assert runner
        try:
            return runner.measure(session, len(program.ARMS), nr_placements,
                                  runner.nr_rounds(len(program.ARMS)), "running")
        except boot.Crash:
            raise CannotBind("the kernel crashed or hung in one boot") from None
        except program.Failed as failure:
            if failure.arm == "after":
                raise CannotBind(f"in one boot {failure}") from None
            raise

    def measure_one_side(self, side: str, session: Session, title: str) -> Report:
        runner = self.trial.program
        if not runner:
            return self.tidy(boot.measure(self.request, session, *self.names, title))
        # The rounds are shared out among the boots.
        nr_rounds = max(runner.nr_rounds(len(SIDES)) // USUAL_BOOTS, 2)
        try:
            return runner.measure(session, nr_arms=1, nr_placements=1, nr_rounds=nr_rounds,
                                  title=title)
        except program.Failed as failure:
            raise Failure(FAILED if side == "after" else SKIPPED,
                          f"{side} the patch, {failure}") from None

    def with_two_kernels(self, reason: str) -> None:
        request, trial = self.request, self.trial
        if self.will_unload:
            raise Failure(SKIPPED, f"this patch takes two kernels and so a guest, as {reason}")
        if os.path.lexists(request.option("output")) and not request.counts:
            raise Failure(SKIPPED, f"this patch takes two kernels, as {reason}; "
                          "-o must then name a new folder")
        say(f"using two kernels, as {reason}")
        self.report = None
        self.account.notes.pop("jump", None)
        self.account.labels.update({"method": "two kernels", "why": reason})
        trial.analyse_two_kernels()
        if request.has("asm") or not self.is_worth_running():
            return
        if self.wants_cold() and not trial.program:
            self.account.notes["cold"] = "The code grows much, so check it with --cold too."
        self.sessions = two_kernels.make_sessions(trial)
        self.folders = two_kernels.boot_both(trial, self.sessions, self.measure_one_side)
        if request.counts:
            # Counts are the same at every boot, so the two boots can be the arms of one run.
            reports = [json.loads((folder / "1.json").read_text()) for folder in self.folders]
            self.report = {**reports[0], **{
                key: [{**row, "arm": arm} for arm, report in zip(SIDES, reports)
                      for row in report[key]] for key in ("results", "omitted")}}
            self.folders = []

    def run(self) -> None:
        trial = self.trial
        try:
            try:
                trial.analyse_one_kernel()
                if not self.request.has("asm") and self.is_worth_running():
                    self.in_one_boot()
            except CannotBind as reason:
                # --asm needs no second kernel if the changed functions are compiled already.
                if not self.request.has("asm") or not any(
                        unit.functions for unit in trial.analysis.of_kernel):
                    self.with_two_kernels(str(reason))
        except CompileError as error:
            raise trial.explain(error) from None

    def show_asm(self) -> bool:
        """Returns whether there was anything to show."""
        trial = self.trial
        changed = [(unit, name) for unit in trial.analysis.differences.values()
                   for name in sorted(unit.functions) if not unit.is_coarse
                   and (not unit.benchmark or unit.identity(name) in trial.runs)]
        for unit, name in changed:
            disassembly.show_change(trial.base, name, unit.before, unit.after)
        return bool(changed)

    def explain(self, files: list[Path]) -> None:
        """For --why. Files are the operands that "kbench compare" takes."""
        request, trial = self.request, self.trial
        # The profile is of a timer, so it can share out time or instructions, but no other event.
        options = ["--metric=instructions"] * request.counts
        text = run([request.value("tool"), "compare", "--format=json", *options, *files]).stdout
        rows = [row for row in json.loads(text)["comparison"]["results"] if "change" in row
                and row.get("reason") != "emulated"]
        if not rows:
            return
        row = max(rows, key=lambda row: (
            row["verdict"] in ("slower", "faster"),
            abs(row["after"] - row["before"]) / (row["after"] + row["before"] or 1)))
        sessions = [each[0] for each in self.sessions] or [
            Session(trial.kernel, module.build(trial.kernel, self.plan(1)))]
        sides: list[Counter[str]] = []
        for session in sessions:
            # One kernel holds both versions, but each of two kernels holds only its own.
            arms = [0, 1] if len(sessions) == 1 else [0]
            if trial.program:
                session.parameters = ["profile=1"]
                seen = trial.program.observe(session, arms, "profiling")[1]
            else:
                seen = why.profile(request, session, row)
            sides += [why.count(seen, arm) for arm in arms]
        why.show(sys.stdout if request.wants_text else sys.stderr, row, sides,
                 "instructions" if request.counts else "ns")
