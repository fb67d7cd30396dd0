# SPDX-License-Identifier: GPL-2.0-only
"""Learn which changed statements run, from copies that count them and are never timed.

A mark is a counter in front of one statement of the source. So it goes wherever the compiler takes
that statement, on any architecture, and vanishes if the preprocessor or the optimiser drops it.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple, Optional

from analysis import one_boot
from analysis.analysis import Analysis
from analysis.difference import Difference
from bind import module, suites
from bind.arm import MARK
from bind.entries import OUT_OF_REACH
from bind.suites import Benchmark
from kbuild.version import Version
from measure.session import Session
from measure.trace import untimed_machine
from request import Request
from source.change import Files
from source.overlay import numbered
from source.statements import Item
from system import contents

# As in bind/runtime/marks.c. A statement beyond these is never seen to run.
MOST_MARKS = 4096
# With two kernels, so many of the objects that an edited header changes are given marks.
MOST_READERS = 6


class Mark(NamedTuple):
    side: int
    file: str
    item: Item


class Record(NamedTuple):
    """Of one cell of a variant, or of one run of a program."""

    suite: str
    variant: str
    ops: int
    ns: int
    counts: dict[str, int]


def records_in(text: str) -> list[Record]:
    return [Record(suite, variant, int(ops), int(ns), {
        f"{MARK}{number}": int(count) for number, count in re.findall(r"(\d+):(\d+)", counts)})
        for suite, variant, ops, ns, counts in re.findall(r"(?m)^marks (\S+) (\S+) (\d+) (\d+)(.*)",
                                                          text)]


def without_unreachable(unit: Difference) -> None:
    """An inline function's marks also land in code that cannot be copied, and never runs now."""
    unit.functions -= {name for code in unit.sides for name, function in code.functions.items()
                       if OUT_OF_REACH.match(function.piece.section.name)}


class Marks:
    def __init__(self, request: Request, analysis: Analysis, base: Version) -> None:
        """Base is the version that the traced kernel was built from."""
        self.request = request
        self.analysis = analysis
        self.base = base
        self.names: dict[Mark, str] = {}
        # For each side that has marks, its differences from the kernel that it runs in.
        self.marked: dict[int, Analysis] = {}
        # The compiled functions that have each mark; and the marks that are in changed code.
        self.holders: dict[str, set[str]] = defaultdict(set)
        self.in_changed_code: set[str] = set()

    def add(self, side: int, file: str, item: Item) -> str:
        """Returns the mark's name. All marks are added before any is compiled."""
        return self.names.setdefault(Mark(side, file, item), f"{MARK}{len(self.names)}")

    @property
    def sides(self) -> list[int]:
        return sorted({mark.side for mark in self.names})

    def text_of(self, side: int, file: str) -> Optional[bytes]:
        change = self.analysis.change
        files = (change.before, change.after)[side]
        return files[file] if file in files else contents(self.base.tree.source / file)

    def files(self, side: int) -> Files:
        """Those that have marks, with the counters put in."""
        insertions = defaultdict(list)
        for mark, name in list(self.names.items())[:MOST_MARKS]:
            counter = f"({{ extern volatile unsigned long {name}; {name}++; }})"
            for at, form in mark.item.counter if mark.side == side else ():
                insertions[mark.file].append((at, form.format(counter).encode()))
        files: Files = {}
        for file, own in insertions.items():
            text = bytearray(self.text_of(side, file) or b"")
            for at, inserted in sorted(own, reverse=True):
                text[at:at] = inserted
            files[file] = bytes(text)
        return files

    def units(self, side: int) -> list[Difference]:
        """Of two kernels' objects only those were compiled that few others are like."""
        units = self.analysis.of_kernel
        own = {(mark.file, mark.item.owner) for mark in self.names if mark.side == side}
        readers = {self.analysis.name_of(recipe) for file in {file for file, _ in own}
                   for recipe in self.analysis.readers(file)}
        owners = re.compile("|".join(rf"\b{owner}\b" for _, owner in own).encode())
        others = [unit for unit in units if unit.is_coarse and unit.functions
                  and unit.name in readers and unit.name.endswith(".c")]
        others.sort(key=lambda unit: -len(owners.findall(contents(unit.recipe.source) or b"")))
        return [*(unit for unit in units if not unit.is_coarse), *others[:MOST_READERS]]

    def base_of(self, side: int) -> Version:
        """The version of the kernel in which this side's marks run."""
        return self.analysis.versions[side] if self.analysis.has_two_kernels else self.base

    def version(self, side: int) -> Version:
        sides = (self.analysis.change.before, self.analysis.change.after)
        files = numbered(sides[side], sides[self.analysis.versions.index(self.base)],
                         self.files(side))
        # A counter may stand in front of a declaration, which older kernels warn of.
        return Version(self.base_of(side).kernel, f"marked{side}", files, ("-w",))

    def prepare(self, side: int) -> Analysis:
        real, base = self.analysis, self.base_of(side)
        marked = Analysis(real.change, base, self.version(side))
        marked.compile({unit.name: ([recipe, recipe], None) for unit in self.units(side)
                        if (recipe := base.tree.recipe(unit.name))}, real.compared)
        return marked

    def compile(self, benchmarks: list[Benchmark]) -> None:
        """The kernel's objects, and those of these benchmarks whose own loops have changed."""
        for side in self.sides:
            if side not in self.marked:
                self.marked[side] = self.prepare(side)
            marked = self.marked[side]
            marked.compile({each.operand: ([each.recipe, each.recipe], each)
                            for each in self.for_side(side, benchmarks)
                            if each.operand in self.analysis.differences}, self.analysis.compared)
            for unit in marked.differences.values():
                self.find_holders(unit)
                without_unreachable(unit)

    def for_side(self, side: int, benchmarks: list[Benchmark]) -> list[Benchmark]:
        kernel = self.marked[side].before.kernel
        return [suites.find(kernel, each.operand, self.request.reserved) for each in benchmarks]

    def find_holders(self, unit: Difference) -> None:
        code, real = unit.after, self.analysis.differences[unit.name]
        assert code
        for piece, relocation in code.referrers[0]:
            if not (mark := relocation.symbol.name).startswith(MARK):
                continue
            symbol = piece.symbol_at(relocation.offset)
            name = symbol.name if symbol else piece.section.name.rpartition("unlikely.")[2]
            self.holders[mark].add(unit.identity(name) if name in code.functions else name)
            # With a counter in it, a function may be inlined otherwise than without.
            if name in real.functions or not real.is_in_both(name):
                self.in_changed_code.add(mark)

    def sessions(self, benchmarks: list[Benchmark]) -> list[Session]:
        """One for each side that has marks. Raises CannotBind if its copies cannot run."""
        self.compile(benchmarks)
        sessions = []
        for side, marked in self.marked.items():
            kernel = marked.before.kernel
            plan = one_boot.make_plan(marked, marked.before, self.for_side(side, benchmarks),
                                      marked.changed, 1, kernel.is_here)
            alone = replace(plan, arms=plan.arms[1:2], suites=plan.suites[1:2],
                            functions=plan.functions[1:2])
            sessions.append(Session(kernel, module.build(kernel, alone), [
                "observe=marks", f"nr_marks={min(len(self.names), MOST_MARKS)}"],
                untimed_machine(kernel)))
        return sessions
