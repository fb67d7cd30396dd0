# SPDX-License-Identifier: GPL-2.0-only
"""From a patch and a kernel to the changed code, and to what was seen to run near it."""

import contextlib
from dataclasses import dataclass, replace

from analysis import coverage, one_boot, workload_choice
from analysis.analysis import Analysis
from analysis.choice import Chooser
from analysis.marks import Marks
from bind.arm import CannotBind
from kbuild import options, workspace
from kbuild.kernel import Kernel
from kbuild.options import Settings
from kbuild.tree import Tree
from kbuild.version import CompileError, Version
from measure.program import Program
from request import Request
from source.change import Change
from source.edits import find_edits
from source.overlay import numbered
from stages.kernel import Built, before_the_patch
from system import SKIPPED, USAGE, Failure, beside, contents, say, some

SIDES = ("before", "after")


@dataclass(frozen=True)
class Changes:
    built: Built
    analysis: Analysis
    # The benchmarks, each with the functions that it enters.
    chooser: Chooser
    # The programs and workloads that the user named.
    programs: list[Program]
    # Why one kernel cannot hold both sides, if it cannot; and then, once they are built, the two.
    reason: str = ""
    trees: tuple[Tree, ...] = ()

    @property
    def base(self) -> Version:
        """The version that the traced kernel was built from."""
        return self.analysis.versions[self.built.side]

    @property
    def uses_library(self) -> bool:
        return bool(self.chooser.named or not self.programs)

    @property
    def entered(self) -> set[str]:
        """The functions that anything which may be chosen enters."""
        candidates = self.chooser.candidates if self.uses_library else []
        return set().union(*(each.entered for each in self.programs),
                           *(each.entered for each in candidates))


def after_settings(request: Request, built: Built) -> Settings:
    return options.read_settings(request.after_config, request.after_cc, built.origin.settings)


def mark_ahead(request: Request, analysis: Analysis, base: Version) -> None:
    """Compile the marked copy into the cache, from which the next stage takes it.

    The marks of edits within functions follow from the source alone. Others need the objects.
    """
    change = analysis.change
    if analysis.has_two_kernels or request.asm or request.two_kernels:
        return
    for name in change.edited:
        edits = name.endswith(".c") and find_edits(change.before[name], change.after[name])
        if not edits or edits.macros or edits.has_others:
            return
    marks = Marks(request, Analysis(change, *analysis.versions), base)
    coverage.list_edits(marks, is_chosen=False)
    # If it fails, it does so again where it is needed.
    with contextlib.suppress(CompileError):
        for side in marks.sides:
            version = marks.version(side)
            for recipe in marks.analysis.edited_recipes:
                version.get(recipe)


def compare_edited(request: Request, built: Built, other: Kernel, change: Change,
                   named: list[str], programs: list[Program]) -> Changes:
    """Other is the kernel for the side that the built one is not."""
    sides = (change.before, change.after)
    versions = [Version(built.kernel, "base", files) if side == built.side else
                Version(other, "other", numbered(files, sides[built.side]))
                for side, files in enumerate(sides)]
    analysis = Analysis(change, *versions)
    recipes = analysis.edited_recipes
    with beside(lambda: mark_ahead(request, analysis, versions[built.side])):
        analysis.add(recipes)
    chooser = Chooser(request, analysis, versions[built.side], named)
    return Changes(built, analysis, chooser, programs)


def stale_files(found: Changes) -> list[str]:
    """Copies are bound to the kernel's own variables, so it must be just one of the sides."""
    tree, analysis, change = found.built.kernel.tree, found.analysis, found.analysis.change
    if tree.path.parent.name.startswith("derived-base"):
        return []
    stale = [unit.name for unit in analysis.of_kernel if not unit.is_coarse
             and (recipe := tree.recipe(unit.name)) and not found.base.is_built(recipe)]
    # A patch of a series is judged on top of those before it, whatever files they edit.
    return stale + [name for name, data in change.before.items()
                    if name not in change.edited and analysis.is_kernel_source(name)
                    and contents(tree.source / name) != data]


def trace(request: Request, found: Changes) -> None:
    chooser = found.chooser
    if found.uses_library:
        chooser.trace(chooser.candidates, with_parameters=bool(chooser.named))
    for program in found.programs if chooser.tracer.sees_all else ():
        workload_choice.trace(request, chooser.tracer, program)


def with_headers(request: Request, found: Changes) -> Changes:
    """Add the objects that an edited header changes. Raises CannotBind as soon as that is known."""
    analysis, chooser = found.analysis, found.chooser
    if after_settings(request, found.built) != found.built.origin.settings:
        raise CannotBind("the two sides are built differently")
    if reason := "--two-kernels asks for it" if request.two_kernels else analysis.needs_kbuild():
        raise CannotBind(reason)
    one_boot.check(analysis)
    has_changes = any(unit.functions or unit.data for unit in analysis.of_kernel)
    if analysis.common_readers or has_changes or chooser.named or found.programs:
        trace(request, found)
        chooser.follow_headers(found.entered, found.uses_library)
    one_boot.check(analysis)
    return found


def in_one_kernel(request: Request, built: Built, change: Change, named: list[str],
                  programs: list[Program]) -> Changes:
    found = compare_edited(request, built, built.kernel, change, named, programs)
    try:
        if not stale_files(found):
            found = with_headers(request, found)
    except CannotBind as reason:
        return replace(found, reason=str(reason))
    if not (stale := stale_files(found)):
        return found
    if request.is_for_own_kernel:
        raise Failure(SKIPPED, f"{built.kernel.tree.path} was built from another version of "
                      f"{some(stale)} than either side of the patch: build it again")
    say(f"the kernel was built from another version of {some(stale)}, so a copy is updated")
    return in_one_kernel(request, before_the_patch(built, change), change, named, programs)


def kernel_of(tree: Tree, built: Built, change: Change) -> Kernel:
    """It needs its own kbench.ko only if that would be compiled from other headers."""
    is_alike = tree.config == built.kernel.tree.config and not tree.has("MODVERSIONS") and not any(
        name.startswith(("include/", "arch/", "scripts/", "Makefile"))
        and not name.endswith((".c", ".S")) for name in change.edited)
    return built.kernel.with_tree(tree) if is_alike else Kernel(tree, built.kernel.work)


def build_both(request: Request, built: Built, change: Change) -> tuple[Tree, ...]:
    before, after = built.origin.settings, after_settings(request, built)
    base, late = built.kernel.tree, Settings()
    if before != after and any("Kconfig" in name for name in change.edited):
        # An option that the patch itself adds exists only with its files.
        late = after
    elif before != after:
        base = built.origin.tree(after, [change.before, change.after])
    return (workspace.derive(built.kernel.tree, "before", change.before),
            workspace.derive(base, "after", change.after, late))


def in_two_kernels(request: Request, first: Changes, reason: str) -> Changes:
    """First is what was found with one kernel."""
    if request.is_for_own_kernel:
        raise Failure(SKIPPED, f"this patch takes two kernels and so a guest, as {reason}")
    say(f"using two kernels, as {reason}")
    built, change = first.built, first.analysis.change
    if built.side and after_settings(request, built) != built.origin.settings:
        built = before_the_patch(built, change)
    trees = build_both(request, built, change)
    found = compare_edited(request, built, kernel_of(trees[1 - built.side], built, change), change,
                           first.chooser.named, first.programs)
    analysis, chooser, tracer = found.analysis, found.chooser, found.chooser.tracer
    trace(request, found)
    analysis.add_built(tracer.files_of(found.entered) if tracer.sees_all else None)
    if found.uses_library:
        # Other headers or another configuration can change any benchmark's own loop.
        before, after = (version.kernel.module for version in analysis.versions)
        chooser.add_benchmarks(chooser.benchmarks if before != after else
                               chooser.reading_benchmarks())
    return replace(found, reason=reason, trees=trees)


def explain(error: CompileError, kernel: Kernel, change: Change) -> Failure:
    """Compile once more with true line numbers, which also tells which side is at fault."""
    versions = [Version(kernel, "true", files) for files in (change.before, change.after)]
    recipes = [recipe for name in change.edited
               for recipe in Analysis(change, *versions).readers(name)[:1]]
    where = "with the patch, a file that uses it"
    for side, version in zip(SIDES, versions):
        try:
            for recipe in recipes:
                version.get(recipe)
        except CompileError as own:
            error, where = own, f"the code {side} the patch"
    return Failure(USAGE, f"{where} does not compile: "
                   + str(error).replace(f"{kernel.tree.source}/", ""))
