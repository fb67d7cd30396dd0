# SPDX-License-Identifier: GPL-2.0-only
"""Prepare one change on one kernel: what it changes, and which benchmarks run that."""

from typing import Optional

from bind import suites
from bind.arm import CannotBind
from guest.program import TRACE_EMPTY, Program
from kbuild import options, workspace
from kbuild.kernel import Kernel
from kbuild.options import Settings
from kbuild.origin import Origin
from kbuild.tree import Tree
from kbuild.version import CompileError, Version
from request import Request
from source.change import Change, Files, contents
from source.overlay import keep_line_numbers
from system import SKIPPED, USAGE, Failure, say, some, stamp
from trial import coverage, one_boot
from trial.account import Account
from trial.analysis import Analysis
from trial.choice import Candidate, Chooser

SIDES = ("before", "after")


class Trial:
    def __init__(self, request: Request, origin: Origin, change: Change, named: list[str],
                 program: Optional[Program]) -> None:
        self.request = request
        self.origin = origin
        self.change = change
        self.named = named
        self.program = program
        self.files = [change.before, change.after]
        self.kernel = origin.kernel(self.base_tree())
        self.after_settings = options.read_settings(
            request.values("after-config"), request.value("after-cc"), origin.settings)
        # Which side the kernel was built from, and the trees of both if it takes two kernels.
        self.side = self.guess_side()
        self.trees: list[Tree] = []
        self.account = Account(not named and not request.variants and not program)
        self.chosen: list[Candidate] = []
        # The functions that the chosen benchmarks or the program run, once choose() has ended.
        self.runs: set[str] = set()
        # The kernel's functions that the program enters.
        self.entered: Optional[set[str]] = None
        # Those that starting and ending any program enters.
        self.entered_by_any: set[str] = set()

    def base_tree(self) -> Tree:
        origin = self.origin
        tree = origin.tree(origin.settings, self.files)
        origin.need_objects(tree)
        wanted = options.missing_for(tree, [name for name in self.change.edited
                                            if all(files[name] for files in self.files)])
        wanted.update({name: suites.needs_of(name) for name in self.named if suites.needs_of(name)})
        return origin.turn_on(tree, wanted, self.files)

    def guess_side(self) -> int:
        """A tree that was edited since its build is most likely built without the edits."""
        tree = self.kernel.tree
        return int(bool(self.change.edited) and all(
            contents(tree.source / name) == data and stamp(tree.source / name) <= stamp(
                tree.path / "vmlinux") for name, data in self.change.after.items()))

    def numbered(self, side: int) -> Files:
        """A side's files, with the line numbers of the side that the kernel was built from."""
        files, base = self.files[side], self.files[self.side]
        return {name: keep_line_numbers(old, new) if (old := base[name]) and new and old != new
                and name.endswith((".c", ".h")) else new for name, new in files.items()}

    def versions(self, other: Kernel) -> list[Version]:
        return [Version(self.kernel, "base", self.files[side]) if side == self.side else
                Version(other, "other", self.numbered(side)) for side in (0, 1)]

    def start(self, other: Kernel) -> None:
        versions = self.versions(other)
        self.base = versions[self.side]
        self.analysis = Analysis(self.change, *versions)
        self.chooser = Chooser(self.request, self.analysis, self.base, self.named)
        self.analysis.add_edited()

    def rebuild_if_stale(self) -> bool:
        """Copies are bound to the kernel's own variables, so it must be just one of the sides."""
        stale = [unit.name for unit in self.analysis.of_kernel if not unit.is_coarse
                 and (recipe := self.kernel.tree.recipe(unit.name))
                 and not self.base.is_built(recipe)]
        # A patch of a series is judged on top of those before it, whatever files they edit.
        stale += [name for name, data in self.change.before.items()
                  if name not in self.change.edited and self.analysis.is_kernel_source(name)
                  and contents(self.kernel.tree.source / name) != data]
        if not stale or self.kernel.tree.path.parent.name.startswith("derived-base"):
            return False
        if self.request.has("here") or self.request.has("module"):
            raise Failure(SKIPPED, f"{self.kernel.tree.path} was built from another version of "
                          f"{some(stale)} than either side of the patch: build it again")
        say(f"the kernel was built from another version of {some(stale)}, so a copy is updated")
        self.kernel = self.origin.kernel(workspace.derive(self.kernel.tree, "base", self.files[0]))
        self.side = 0
        return True

    def reason_for_two_kernels(self) -> Optional[str]:
        if self.after_settings != self.origin.settings:
            return "the two sides are built differently"
        return "--two-kernels asks for it" if self.request.has("two-kernels") else (
            self.analysis.needs_kbuild())

    def trace(self) -> None:
        """With a tracer that sees all, before the change is known. Otherwise after."""
        chooser, tracer = self.chooser, self.chooser.tracer
        if self.program:
            sites = tracer.sites(None if tracer.sees_all else chooser.changed_sites())
            if tracer.obstacle:
                raise Failure(SKIPPED, f"what a program runs cannot be seen, as {tracer.obstacle}")
            self.entered = set()
            if sites:
                _, seen = self.program.observe(tracer.session([], sites), [0],
                                               f"tracing what {self.program.name} runs",
                                               TRACE_EMPTY)
                records = tracer.read(seen, sites)
                self.entered = records["program", "run"]
                self.entered_by_any = records["program", "empty"]
        elif tracer.sees_all:
            chooser.trace(chooser.candidates, with_parameters=bool(self.named))
        else:
            chooser.watch()

    def analyse_one_kernel(self) -> None:
        """Raises CannotBind as soon as it is known that one kernel will not do."""
        while True:
            self.start(self.kernel)
            if self.rebuild_if_stale():
                continue
            if reason := self.reason_for_two_kernels():
                raise CannotBind(reason)
            one_boot.check(self.analysis)
            is_common = self.analysis.common_readers
            has_changes = any(unit.functions for unit in self.analysis.of_kernel)
            if self.chooser.tracer.sees_all and (is_common or has_changes or self.named):
                self.trace()
            self.chooser.follow_headers(self.entered or (set() if self.program else None))
            if not self.rebuild_if_stale():
                break
        one_boot.check(self.analysis)
        if not self.chooser.tracer.sees_all:
            self.trace()
        self.choose()

    def other_kernel(self, tree: Tree) -> Kernel:
        """It needs its own kbench.ko only if that would be compiled from other headers."""
        base = self.kernel.tree
        is_alike = tree.config == base.config and not tree.has("MODVERSIONS") and not any(
            name.startswith(("include/", "arch/", "scripts/", "Makefile")) and not name.endswith(
                (".c", ".S")) for name in self.change.edited)
        return self.kernel.with_tree(tree) if is_alike else self.origin.kernel(tree)

    def analyse_two_kernels(self) -> None:
        settings = [self.origin.settings, self.after_settings]
        bases = [self.kernel.tree] * 2
        if settings[0] != settings[1] and self.side:
            self.kernel = self.origin.kernel(workspace.derive(bases[0], "base", self.files[0]))
            self.side = 0
        # An option that the patch itself adds exists only with its files.
        is_late = any("Kconfig" in name for name in self.change.edited)
        if settings[0] != settings[1] and not is_late:
            bases[1] = self.origin.tree(settings[1], self.files)
        self.trees = [workspace.derive(base, role, files, own if is_late and own != settings[0] else
                                       Settings())
                      for base, role, files, own in zip(bases, SIDES, self.files, settings)]
        self.start(self.other_kernel(self.trees[1 - self.side]))
        chooser, tracer = self.chooser, self.chooser.tracer
        if tracer.sees_all:
            self.trace()
        entered = self.entered if self.program else set().union(
            *(each.entered for each in chooser.candidates))
        self.analysis.add_built(tracer.files_of(entered or set()) if tracer.sees_all else None)
        if not self.program:
            # Other headers or another configuration can change any benchmark's own loop.
            before, after = (version.kernel.module for version in self.analysis.versions)
            chooser.add_benchmarks(chooser.benchmarks if before != after else
                                   chooser.reading_benchmarks())
        if not tracer.sees_all:
            self.trace()
        self.choose()

    @property
    def hosts(self) -> set[str]:
        """The changed functions that hold one of the patch's edits."""
        return {name for edit in self.edits for name in edit.hosts}

    def choose(self) -> None:
        account, chooser = self.account, self.chooser
        self.edits = coverage.list_edits(self.analysis)
        if self.after_settings != self.origin.settings:
            self.edits.append(coverage.Edit(".config", None, coverage.changed_in(
                list(self.analysis.differences.values()))))
        self.chosen, others = ([], []) if self.program else chooser.choose(self.edits)
        # The user's parameters suit only some benchmarks, so the first trace was without them.
        if not self.named and self.request.has("parameter"):
            chooser.trace(self.chosen, chooser.watched, with_parameters=True)
        self.runs = set().union(self.entered or (), *(each.runs for each in self.chosen))
        account.cover(self.edits, self.runs)
        account.count_sizes(self.analysis, self.runs)
        account.notes.pop("others", None)
        account.notes.pop("start_up", None)
        account.notes.pop("old_build", None)
        if warning := self.origin.warning_for(self.base.tree, self.change.before):
            account.notes["old_build"] = warning
        if self.program and account.has_measured and self.hosts & self.runs <= self.entered_by_any:
            account.notes["start_up"] = ("Any program enters this change as it starts or ends, so "
                                         f"the work of {self.program.name} itself may not.")
        if others:
            account.notes["others"] = ("Other benchmarks run it too: "
                                       f"{some((each.title for each in others), 2)}.")
        if chooser.tracer.obstacle:
            account.doubts["traced"] = f"what ran was not seen, as {chooser.tracer.obstacle}"

    def explain(self, error: CompileError) -> Failure:
        """Compile once more with true line numbers, which also tells which side is at fault."""
        recipes = [recipe for name in self.change.edited
                   for recipe in self.analysis.readers(name)[:1]]
        for side in (1, 0):
            version = Version(self.kernel, "true", self.files[side])
            try:
                for recipe in recipes:
                    version.get(recipe)
            except CompileError as own:
                error, where = own, f"the code {SIDES[side]} the patch"
                break
        else:
            where = "with the patch, a file that uses it"
        return Failure(USAGE, f"{where} does not compile: "
                       + str(error).replace(f"{self.kernel.tree.source}/", ""))
