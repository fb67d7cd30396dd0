# SPDX-License-Identifier: GPL-2.0-only
"""Find a suite and its variants in an object, without running it."""

import functools
import os
import re
import struct
from pathlib import Path
from typing import NamedTuple, Optional

from arms import Arm, Node
from elf import SHN_UNDEF, Elf, Place
from kernels import Kernel
from objects import Recipe
from system import HELPER, USAGE, Failure, output, some

# KBENCH_MAX_NAME in include/uapi/kbench.h.
MAX_NAME = 31


class Layout(NamedTuple):
    suite_size: int
    suite_name: int
    variants: int
    nr_variants: int
    variant_size: int
    variant_name: int
    run: int
    on_request: int


class Variant(NamedTuple):
    name: str
    on_request: bool
    run: Node


class Suite(NamedTuple):
    name: str
    symbol: str
    root: Node
    variants: list[Variant]


@functools.cache
def layout(kernel: Kernel, work: Path) -> Layout:
    elf, _ = kernel.recipe_for(HELPER / "layout.c").compile(lambda path: path, work / "layout.o")
    return Layout(*struct.unpack(elf.order + "8I", elf.contents(elf.place("kb_layout").section)))


def recipe_of(kernel: Kernel, operand: str) -> Recipe:
    """For a built-in suite's name, or a user's file."""
    if operand in kernel.suites:
        return kernel.suites[operand]
    path = Path(os.path.abspath(operand))
    if not operand.endswith(".c"):
        raise Failure(USAGE, f"{operand} is neither a .c file nor one of the suites: "
                      + ", ".join(kernel.suites))
    if not path.is_file():
        raise Failure(USAGE, f"{operand}: no such file")
    name = re.sub(r"[^A-Za-z0-9_]", "_", path.stem)[:MAX_NAME]
    # The tool would take "kbench list" for its command, and not for list.c's suite.
    text = output([os.environ["KBENCH_TOOL"], "--help"], "the tool gives no help")
    commands = re.findall(r"(?m)^  (\w+)  ", text)
    if name in {"help", "run", *commands} - set(kernel.suites):
        name += "_c"
    return kernel.recipe_for(path, f'-DKBENCH_NAME="{name}"')


def is_module(elf: Elf) -> bool:
    return "init_module" in elf.defined


def node_at(arm: Arm, recipe: Recipe, place: Place, member: int) -> Optional[Node]:
    """The function that a pointer leads to, which may be one of the shared inputs'."""
    pointer = arm.object(recipe).pointer(place, member)
    if pointer and pointer.symbol.section != SHN_UNDEF:
        return Node(recipe, pointer.symbol.section)
    if pointer and (definer := arm.definer(pointer.symbol.name)):
        return Node(definer, arm.object(definer).place(pointer.symbol.name).section)
    return None


def read(arm: Arm, recipe: Recipe) -> Suite:
    elf, where = arm.object(recipe), layout(arm.kernel, arm.folder.parent)
    symbols = [name for name, symbol in elf.defined.items()
               if name.startswith("kb_suite_") and symbol.size == where.suite_size]
    if len(symbols) != 1:
        raise Failure(USAGE, f"{recipe.source} " + (
            f"defines several suites: {some(symbols)}" if symbols else
            "has no KBENCH(name) { ... } and no suite named kb_suite_NAME"))

    suite = elf.place(symbols[0])
    table = elf.follow(suite, where.variants)
    nr = elf.number(Place(suite.section, suite.offset + where.nr_variants), 4)
    variants = []
    for index in range(nr):
        assert table
        place = Place(table.section, table.offset + index * where.variant_size)
        # A table that is KB_UNCOUNTED ends with an entry that has no name.
        if not elf.pointer(place, where.variant_name):
            break
        if run := node_at(arm, recipe, place, where.run):
            on_request = elf.number(Place(place.section, place.offset + where.on_request), 1)
            variants.append(Variant(elf.string(place, where.variant_name), bool(on_request), run))
    return Suite(elf.string(suite, where.suite_name), symbols[0], Node(recipe, suite.section),
                 variants)


def registered_by(arm: Arm, recipe: Recipe) -> list[str]:
    """The suites that a module's own init function adds, or adds variants to."""
    elf, where = arm.object(recipe), layout(arm.kernel, arm.folder.parent)
    init = Node(recipe, elf.place("init_module").section)
    graph = arm.walk([init], lambda *_: False)
    names = [elf.string(Place(node.section, 0), where.suite_name) for node in graph
             if arm.section(node).size == where.suite_size and not arm.section(node).is_code]
    if "kbench_register_variant" in elf.undefined:
        texts = {text for node in graph[init] if ".str" in arm.section(node).name
                 for text in elf.contents(node.section).split(b"\0")}
        names += [name for name in arm.kernel.suites if name.encode() in texts]
    if not any(names):
        raise Failure(USAGE, f"cannot tell which suite {recipe.source} registers with kbench")
    return [name for name in names if name]


def check_names(arm: Arm, recipes: list[Recipe], names: list[str]) -> None:
    """A misspelt variant must not pass for one whose code is unchanged."""
    known = [variant.name.lower() for recipe in recipes for variant in read(arm, recipe).variants]
    for name in names:
        if name not in ("all", "default", *known):
            raise Failure(USAGE, f"-f {name}: no such variant; " + (
                f"there are {', '.join(known)}" if len(recipes) == 1 else "see kbench list"))


def choose(variants: list[Variant], names: list[str]) -> list[Variant]:
    """As -f does."""
    return [variant for variant in variants
            if variant.name.lower() in names or "all" in names or not (names or variant.on_request)
            or ("default" in names and variant is variants[0])]
