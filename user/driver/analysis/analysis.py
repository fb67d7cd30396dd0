# SPDX-License-Identifier: GPL-2.0-only
"""Find the objects and functions that a patch changes, among those that matter."""

import functools
import re
from typing import Iterable, Optional

from elf.reader import STB_WEAK
from bind.suites import Benchmark
from kbuild.recipes import Recipe, read_recipe
from kbuild.tree import Tree
from kbuild.version import Version, as_built
from source.change import Change
from source.declarations import Declarations
from source.edits import has_code_edits
from system import parallel, run, step, together
from analysis.difference import Difference

# What no kernel is built from.
PROSE = re.compile(r"Documentation/|MAINTAINERS$|CREDITS$|LICENSES/|.*\.(rst|txt|md)$|"
                   r"(.*/)?\.(gitignore|mailmap)$")
BESIDE = re.compile(r"tools/|samples/|.*\.dts[io]?$")
# kbuild turns these into headers.
GENERATORS = re.compile(r".*(-offsets\.c|kernel/bounds\.c|\.lds\.[Sh])$")
# A file that no more objects read is compiled into them all, whether benchmarks run them or not.
FEW_READERS = 6
SOURCE_FOLDERS = {"um": ("um", "x86"), "x86_64": ("x86",), "i386": ("x86",)}


def changed_in(units: Iterable[Difference]) -> set[str]:
    return {unit.identity(name) for unit in units for name in unit.functions}


@functools.cache
def readers_in(tree: Tree, name: str) -> list[Recipe]:
    """grep rules most objects out far sooner than reading their records would."""
    objects = {str(path.with_name(f".{path.name}.cmd")): path for path in tree.members}
    listing = run(["xargs", "-0", "grep", "-lsF", "--", name.rpartition("/")[2]],
                  stdin="\0".join(objects)).stdout
    recipes = [read_recipe(objects[record], tree.path) for record in sorted(listing.splitlines())]
    return [recipe for recipe in recipes if recipe and recipe.reads(tree.source / name)]


class Analysis:
    """The two versions are of one kernel, or each has its own."""

    def __init__(self, change: Change, before: Version, after: Version) -> None:
        self.change = change
        self.before = before
        self.after = after
        self.versions = (before, after)
        self.has_two_kernels = before.kernel is not after.kernel
        self.differences: dict[str, Difference] = {}
        self.compared: dict[str, Declarations] = {}

    def is_kernel_source(self, name: str) -> bool:
        arch = self.before.tree.arch.name
        folder = re.match(r"arch/([^/]+)/", name)
        is_foreign = folder and folder[1] not in SOURCE_FOLDERS.get(arch, (arch,))
        return not (PROSE.match(name) or BESIDE.match(name) or is_foreign)

    def has_code_edits(self, name: str) -> bool:
        return has_code_edits(name, self.change.before[name], self.change.after[name])

    def readers(self, name: str) -> list[Recipe]:
        """The kernel's objects that are made from a file, or that include it."""
        found: dict[str, Recipe] = {}
        for version in self.versions if self.is_kernel_source(name) else ():
            for recipe in readers_in(version.tree, name):
                found.setdefault(version.tree.name_of(recipe), recipe)
        return list(found.values())

    @functools.cached_property
    def build_files(self) -> list[str]:
        """The edited files that only kbuild can turn into code."""
        return [name for name in self.change.edited
                if self.is_kernel_source(name) and self.has_code_edits(name)
                and (GENERATORS.match(name) or not name.endswith((".c", ".h", ".S")))]

    def needs_kbuild(self) -> Optional[str]:
        for name in self.change.edited:
            is_special = name.endswith(".S") or name.endswith(".c") and not self.change.after[name]
            if name in self.build_files or is_special and self.readers(name) and (
                    self.has_code_edits(name)):
                return f"it changes {name}"
        return None

    def name_of(self, recipe: Recipe) -> str:
        return min((version.tree.name_of(recipe) for version in self.versions), key=len)

    def recipes(self, recipe: Recipe) -> list[Optional[Recipe]]:
        """How each side makes an object."""
        if not self.has_two_kernels:
            return [recipe, recipe]
        return [version.tree.recipe(self.name_of(recipe)) for version in self.versions]

    def declarations(self, name: str, recipes: list[Optional[Recipe]]) -> Declarations:
        if name not in self.compared:
            texts = [version.preprocess(recipe) if recipe else ""
                     for version, recipe in zip(self.versions, recipes)]
            self.compared[name] = Declarations(*texts)
        return self.compared[name]

    def replaced(self, recipe: Recipe) -> frozenset[str]:
        """The kernel never runs a weak function that an architecture replaces."""
        vmlinux, tree = self.before.kernel.vmlinux, self.before.tree
        if not recipe.built or not vmlinux or not recipe.built.is_relative_to(tree.path):
            return frozenset()
        return frozenset(name for name, symbol in as_built(recipe.built, "").elf.defined.items()
                         if symbol.binding == STB_WEAK and (found := vmlinux.find(name))
                         and (found.binding, found.size) != (STB_WEAK, symbol.size))

    def compile(self, jobs: dict[str, tuple[list[Optional[Recipe]], Optional[Benchmark]]],
                known: Optional[dict[str, Declarations]] = None) -> None:
        """Jobs has each file's recipes, and its benchmark if it is one.

        Known has the declarations of those that need not be preprocessed again.
        """
        self.compared.update(known or {})
        jobs = {name: job for name, job in jobs.items() if name not in self.differences}
        tasks = [functools.partial(version.get, recipe) for recipes, _ in jobs.values()
                 for version, recipe in list(zip(self.versions, recipes))[::-1] if recipe]
        if not jobs:
            return
        with step(f"compiling {len(jobs)} files" if len(jobs) != 1 else f"compiling {min(jobs)}"):
            together(*tasks, *(functools.partial(self.declarations, name, recipes)
                               for name, (recipes, _) in jobs.items() if not name.endswith(".S")),
                     lambda: self.before.kernel.vmlinux)
        for name, (recipes, benchmark) in jobs.items():
            recipe = next(filter(None, recipes))
            old, new = (version.object(each) if each else None
                        for version, each in zip(self.versions, recipes))
            self.differences[name] = Difference(name, recipe, old, new, self.compared.get(name),
                                                benchmark, replaced=self.replaced(recipe))

    def add(self, recipes: list[Recipe]) -> None:
        self.compile({self.name_of(recipe): (self.recipes(recipe), None) for recipe in recipes})

    @property
    def edited_recipes(self) -> list[Recipe]:
        """Of the objects of the patch's own files."""
        return [recipe for name in self.change.edited if self.has_code_edits(name)
                and len(self.readers(name)) <= FEW_READERS for recipe in self.readers(name)]

    def add_built(self, files: Optional[set[str]]) -> None:
        """With two kernels: all other objects that differ, or those of them in these files."""
        for recipe in self.before.tree.recipes:
            name = self.name_of(recipe)
            if name in self.differences or files is not None and name not in files:
                continue
            other = self.after.tree.recipe(name)
            assert recipe.built
            new = other.built if other else None
            if not new or recipe.built.read_bytes() != new.read_bytes():
                self.differences[name] = Difference(name, recipe, as_built(recipe.built, name),
                                                    as_built(new, name) if new else None,
                                                    is_coarse=True)

    @property
    def common_readers(self) -> list[Recipe]:
        """The objects that read an edited header, and have not been compiled."""
        return list(dict.fromkeys(recipe for name in self.change.edited if self.has_code_edits(name)
                                  for recipe in self.readers(name)
                                  if self.name_of(recipe) not in self.differences))

    def affected(self, recipes: list[Recipe]) -> dict[Recipe, Optional[set[str]]]:
        """Those that may differ, each with the functions that may; None if any part may."""
        def examine(recipe: Recipe) -> Optional[set[str]]:
            name = self.name_of(recipe)
            found = self.declarations(name, [recipe, recipe])
            if name.endswith(".S"):
                return None if found.old or found.new else set()
            return None if found.layout else found.affected

        with step(f"looking for the change in {len(recipes)} files"):
            found = dict(zip(recipes, parallel(examine, recipes)))
        return {recipe: names for recipe, names in found.items() if names != set()}

    @property
    def changed(self) -> set[str]:
        """The functions whose machine code differs."""
        return changed_in(self.differences.values())

    @property
    def of_kernel(self) -> list[Difference]:
        return [each for each in self.differences.values() if not each.benchmark]
