# SPDX-License-Identifier: GPL-2.0-only
"""Which variants run code that a patch changes."""

import difflib
import functools
import re
from pathlib import Path
from typing import NamedTuple, Sequence

import declarations
import suites
from arms import UNTIMED, Arm, Graph, Node
from kernels import Kernel
from objects import Recipe, as_built
from patches import Change
from system import parallel

BUILD_FILE = re.compile(r"(Makefile|Kbuild)[^/]*$")
NEW_OPTION = re.compile(r"(?m)^config (\w+)")


class Reached(NamedTuple):
    """A suite, and those of its variants whose code changes."""

    recipe: Recipe
    name: str
    variants: list[str]
    # The objects between those variants and the changes, both ends included.
    objects: set[Recipe]
    # Before and after, the sections that the other arm lacks.
    changed: tuple[set[Node], set[Node]]


def changed_lines(change: Change, name: str, signs: str = "+-") -> str:
    old, new = ((files[name] or b"").decode(errors="replace").splitlines()
                for files in (change.before, change.after))
    lines = list(difflib.unified_diff(old, new, n=0))[2:]
    return "\n".join(line[1:] for line in lines if line[0] in signs)


def callers(graph: Graph, nodes: set[Node]) -> set[Node]:
    """The nodes, and all that lead to them."""
    found = set(nodes)
    while more := {node for node in graph.keys() - found if not found.isdisjoint(graph[node])}:
        found |= more
    return found


def has_state(recipe: Recipe) -> bool:
    return recipe.built is not None and any(
        section.is_state for section in as_built(recipe.built).sections)


def callees(arms: Sequence[Arm], recipe: Recipe) -> set[Recipe]:
    elves = ([arm.object(recipe) for arm in arms] if not recipe.built or recipe in arms[0].patched
             else [as_built(recipe.built)])
    return {definer for elf in elves for name in elf.undefined if not UNTIMED.match(name)
            for arm in arms if (definer := arm.definer(name))}


def neighbourhood(arms: Sequence[Arm], roots: list[Recipe],
                  depth: int) -> dict[Recipe, set[Recipe]]:
    """The objects near the suites, each with those that it is followed into.

    By its calls alone, kmalloc() leads to most of the kernel. So calls are followed
    into the objects that a suite calls, and one further from those that have no state.
    With a depth, they are followed so many further again, and state does not stop them.
    """
    near: dict[Recipe, set[Recipe]] = {recipe: set() for recipe in roots}
    level = list(roots)
    for step in range(2 + depth):
        further: list[Recipe] = []
        for recipe in level:
            if step and not depth and has_state(recipe):
                continue
            near[recipe] = callees(arms, recipe)
            for callee in near[recipe] - near.keys():
                near[callee] = set()
                (level if arms[0].is_own(callee) else further).append(callee)
        level = further
    return near


class Analysis:
    def __init__(self, kernel: Kernel, change: Change, work: Path) -> None:
        self.kernel = kernel
        self.change = change
        self.before = Arm(kernel, work / "before", change.before)
        self.after = Arm(kernel, work / "after", change.after)
        self.arms = (self.before, self.after)
        tree = kernel.tree
        self.files = {tree.source / name for name in change.after}
        members = set(tree.definers.values())
        self.before.patched = self.after.patched = [
            recipe for name in change.after
            if name.endswith((".c", ".S")) and change.before[name] and change.after[name]
            and (built := (tree.path / name).with_suffix(".o")) in members
            and (recipe := kernel.recipe(built))]
        # Objects that compile to the same code in both arms.
        self.unaffected: set[Recipe] = set()
        self.affected = set(self.after.patched)
        self.compile(self.affected)

    @functools.cached_property
    def new_options(self) -> set[str]:
        """Options that the patch adds to a Kconfig file, and that the built kernel lacks."""
        return {f"CONFIG_{option}" for name in self.change.after if "Kconfig" in name
                for option in NEW_OPTION.findall(changed_lines(self.change, name, "+"))
                if not self.kernel.tree.has(option)}

    @functools.cache
    def needs_kbuild(self, recipe: Recipe) -> str:
        """A changed file that only kbuild can apply to this object, or nothing."""
        source = self.kernel.tree.source
        for name in self.change.after:
            lines = changed_lines(self.change, name)
            if BUILD_FILE.search(name) and recipe.built:
                is_named = re.search(rf"(\b|_){re.escape(recipe.built.name)}\b", lines)
                has_flags = re.search(r"KBUILD_[AC]\w*FLAGS|(cc|as)flags-", lines)
                if (has_flags and (name.startswith("arch/") or name == "Makefile")
                        or (has_flags or is_named)
                        and recipe.source.is_relative_to((source / name).parent)):
                    return name
            elif source / name == recipe.source and not self.change.after[name]:
                return name
            elif any(option in lines for option in self.new_options) and recipe.reads(
                    {source / name}):
                return f"a Kconfig option that {name} uses"
        return ""

    def examine(self, recipe: Recipe) -> None:
        if recipe in self.affected | self.unaffected:
            return
        differs = not self.needs_kbuild(recipe) and recipe.reads(self.files) and (
            recipe.source.suffix != ".c"
            or declarations.may_differ(*(arm.preprocess(recipe) for arm in self.arms)))
        (self.affected if differs else self.unaffected).add(recipe)

    def compile(self, recipes: set[Recipe]) -> None:
        jobs = [(arm, recipe) for recipe in recipes for arm in self.arms
                if arm is self.before or recipe in self.affected]
        parallel(lambda job: job[0].object(job[1]), jobs)
        for recipe in recipes - self.affected:
            self.after.objects[recipe] = self.before.object(recipe)

    def compare(self, recipe: Recipe, names: list[str], near: dict[Recipe, set[Recipe]],
                relevant: set[Recipe]) -> Reached:
        def enters(caller: Recipe, callee: Recipe, name: str) -> bool:
            return callee in relevant and bool(near.get(caller)) and not UNTIMED.match(name)

        old, new = (suites.read(arm, recipe) for arm in self.arms)
        runs = {variant.name: variant.run for variant in new.variants}
        found = []
        for variant in old.variants:
            if variant.name not in runs:
                continue
            graphs = (self.before.walk([variant.run], enters),
                      self.after.walk([runs[variant.name]], enters))
            prints = [{node: arm.fingerprint(node) for node in graph}
                      for arm, graph in zip(self.arms, graphs)]
            common = set(prints[0].values()) & set(prints[1].values())
            changed = [{node for node, value in each.items()
                        if value not in common or self.needs_kbuild(node.recipe)}
                       for each in prints]
            if any(changed):
                objects = {node.recipe for graph, nodes in zip(graphs, changed)
                           for node in callers(graph, nodes)}
                found.append((variant, changed, objects))

        # Variants that run only on request are better than none.
        chosen = suites.choose(old.variants, names)
        found = [each for each in found if each[0] in chosen] or ([] if names else found)
        return Reached(recipe, old.name, [variant.name for variant, _, _ in found],
                       {each for _, _, objects in found for each in objects},
                       ({node for _, changed, _ in found for node in changed[0]},
                        {node for _, changed, _ in found for node in changed[1]}))

    def find(self, roots: list[Recipe], names: list[str], depth: int) -> list[Reached]:
        """Of these suites and the variants that -f names, those whose code changes.

        The search goes no deeper than it must to meet one of the patch's C files.
        """
        for each in range(depth + 1):
            near = neighbourhood(self.arms, roots, each)
            if not self.after.patched or not near.keys().isdisjoint(self.after.patched):
                break
        parallel(self.examine, near)
        relevant = self.affected | {recipe for recipe in near if self.needs_kbuild(recipe)}
        while more := {recipe for recipe in near.keys() - relevant if near[recipe] & relevant}:
            relevant |= more
        self.compile(relevant)
        found = [self.compare(recipe, names, near, relevant) for recipe in roots
                 if recipe in relevant]
        return [each for each in found if each.variants]

    def check_headers(self, roots: list[Recipe]) -> None:
        """A header that does not compile is bad input, even if nothing uses its change."""
        for recipe in [each for each in roots if each.reads(self.files)][:1]:
            self.after.objects.pop(recipe, None)
            self.after.object(recipe)
