# SPDX-License-Identifier: GPL-2.0-only
"""The code of one state of the source, as a graph of functions and variables."""

import hashlib
import re
from pathlib import Path
from typing import Callable, Iterable, Iterator, NamedTuple, Optional

from elf import SHN_LORESERVE, SHN_UNDEF, STB_LOCAL, STB_WEAK, Elf, Section, Symbol
from kernels import Kernel
from objects import Recipe, as_built
from patches import Files
from sources import Overlay

# Instrumentation, and the reporting of errors, are not what a benchmark measures.
UNTIMED = re.compile(r"_?printk|__warn_printk|warn_slowpath|panic$|dump_stack|.*fortify|"
                     r"__stack_chk|__fentry__|_?mcount|__x86_\w+_thunk|__(a|ub|t)san_|__SCT__")
# The kernel writes these over a function's code, though the function does not refer to them.
ALTERNATIVES = (".altinstructions", ".altinstr_replacement")


class Node(NamedTuple):
    """One section of an object: a function or a variable."""

    recipe: Recipe
    section: int


Graph = dict[Node, list[Node]]
# Whether a walk goes from one object to another that defines this symbol.
Enters = Callable[[Recipe, Recipe, str], bool]


def stable(name: str) -> str:
    """A name without the numbers that the compiler counts through a file."""
    return re.sub(r"\.\d+\b|(?<=^\.LC)\d+", "", name)


class Arm:
    def __init__(self, kernel: Kernel, folder: Path, files: Optional[Files] = None) -> None:
        self.kernel = kernel
        self.folder = folder
        folder.mkdir()
        self.overlay = Overlay(kernel.tree, files, folder / "source") if files else None
        self.objects: dict[Recipe, Elf] = {}
        self.warnings: dict[Recipe, str] = {}
        # The objects of the files that a patch changes, which may define other symbols now.
        self.patched: list[Recipe] = []
        self.inputs = {name: recipe for recipe in kernel.own_recipes("common/inputs").values()
                       if recipe.built for name in as_built(recipe.built).defined}

    def redirect(self, path: Path) -> Path:
        return self.overlay.redirect(path) if self.overlay else path

    @property
    def flags(self) -> list[str]:
        return ["-DKBENCH_COPY", *([self.overlay.flag] if self.overlay else [])]

    def preprocess(self, recipe: Recipe) -> str:
        return recipe.preprocess(self.redirect, *self.flags)

    def object(self, recipe: Recipe) -> Elf:
        if recipe not in self.objects:
            target = self.folder / f"{hash(recipe) % (1 << 64):x}.o"
            self.objects[recipe], self.warnings[recipe] = recipe.compile(self.redirect, target,
                                                                         *self.flags)
        return self.objects[recipe]

    def is_own(self, recipe: Recipe) -> bool:
        """Whether it is part of a benchmark, and not of the kernel."""
        return not recipe.built or recipe.built.is_relative_to(self.kernel.module)

    def definer(self, name: str) -> Optional[Recipe]:
        built = self.kernel.tree.definers.get(name)
        found = self.inputs.get(name) or (self.kernel.recipe(built) if built else None)
        if found in self.patched:
            found = None
        for recipe in self.patched:
            symbol = self.object(recipe).defined.get(name)
            # The kernel never runs a weak routine that an architecture replaces.
            if symbol and not (found and symbol.binding == STB_WEAK):
                found = recipe
        return found

    def section(self, node: Node) -> Section:
        return self.object(node.recipe).sections[node.section]

    def name(self, node: Node) -> str:
        """The function or variable that a section holds, or else the section's own name."""
        names = [symbol.name for symbol in self.object(node.recipe).symbols
                 if symbol.section == node.section and symbol.size
                 and not symbol.name.startswith(("__pfx_", "__cfi_"))]
        return stable(names[0] if names else self.section(node).name)

    def symbols(self, node: Node) -> Iterator[Symbol]:
        """What a section refers to."""
        elf = self.object(node.recipe)
        if elf.sections[node.section].name != ALTERNATIVES[0]:
            yield from (each.symbol for each in elf.relocations[node.section])
        tables = [index for index, section in enumerate(elf.sections)
                  if section.name in ALTERNATIVES]
        if any(each.symbol.section == node.section
               for index in tables for each in elf.relocations[index]):
            yield from (Symbol("", index, 0, 0, STB_LOCAL, 0) for index in tables)

    def walk(self, roots: Iterable[Node], enters: Enters) -> Graph:
        """All that the roots refer to, nearest first, each with what it refers to itself."""
        graph: Graph = {}
        queue = list(roots)
        for node in queue:
            if node in graph:
                continue
            graph[node] = []
            for symbol in dict.fromkeys(self.symbols(node)):
                if SHN_UNDEF < symbol.section < SHN_LORESERVE:
                    graph[node].append(Node(node.recipe, symbol.section))
                elif ((definer := self.definer(symbol.name))
                      and enters(node.recipe, definer, symbol.name)
                      and (target := self.object(definer).defined.get(symbol.name))):
                    graph[node].append(Node(definer, target.section))
            queue += graph[node]
        return graph

    def fingerprint(self, node: Node) -> bytes:
        """Equal for two sections that hold the same code, wherever they are in their objects."""
        elf = self.object(node.recipe)
        section = elf.sections[node.section]
        references = [
            (each.offset, each.kind, each.addend,
             stable(each.symbol.name or elf.sections[each.symbol.section].name))
            for each in elf.relocations[node.section] if section.name != ALTERNATIVES[0]]
        facts = (node.recipe.source, stable(section.name), section.size, section.alignment,
                 references)
        return hashlib.sha256(repr(facts).encode() + elf.contents(node.section)).digest()
