# SPDX-License-Identifier: GPL-2.0-only
"""How one object file differs before and after a patch."""

import functools
import re
from dataclasses import dataclass
from typing import Optional

from elf.reader import STB_LOCAL
from elf.objects import Object, Piece, walk
from bind.suites import Benchmark
from measure.trace import identity
from kbuild.recipes import Recipe
from source.declarations import Declarations

DATA_SECTIONS = (".rodata", ".data", ".bss", ".srodata", ".sdata", ".sbss")
# What a system call's macro puts in front of its name, and the compiler after a function's.
DECORATION = re.compile(r"^(__(se|do|x64|ia32|arm64|riscv|s390x)_)(?=(compat_)?sys_)|\..*")


def source_name(symbol: str) -> str:
    return DECORATION.sub("", symbol)


def data_sections(code: Object) -> set[tuple[bytes, int, tuple[str, ...]]]:
    """Each as its contents, its size, and the names in it without the compiler's suffixes."""
    return {(code.elf.contents(index), section.size,
             tuple(each.name.partition(".")[0] for each in code.named.get(index, ())))
            for index, section in enumerate(code.elf.sections)
            if section.is_loaded and section.name.startswith(DATA_SECTIONS)}


@dataclass(eq=False)
class Difference:
    name: str
    recipe: Recipe
    # None if that side lacks the file.
    before: Optional[Object]
    after: Optional[Object]
    declarations: Optional[Declarations] = None
    benchmark: Optional[Benchmark] = None
    # The objects are kbuild's own, in which a function's references cannot be told apart.
    is_coarse: bool = False
    # Weak functions of which the kernel has another file's version.
    replaced: frozenset[str] = frozenset()

    @property
    def sides(self) -> list[Object]:
        return [code for code in (self.before, self.after) if code]

    def fingerprint(self, code: Optional[Object], name: str) -> Optional[bytes]:
        if not code or name not in code.functions:
            return None
        piece, symbol = function = code.functions[name]
        if self.is_coarse:
            return piece.contents[symbol.value:symbol.value + symbol.size]
        return code.fingerprint(function)

    @functools.cached_property
    def functions(self) -> set[str]:
        """Those whose machine code differs, or that only one side has."""
        if self.before is self.after:
            return set()
        return {name for code in self.sides for name in code.functions if name not in self.replaced
                and self.fingerprint(self.before, name) != self.fingerprint(self.after, name)}

    @functools.cached_property
    def data(self) -> dict[str, list[Optional[Piece]]]:
        """The variables and registrations that differ, each before and after."""
        if self.before is self.after or self.is_coarse:
            return {}
        pairs = {key: [side.data.get(key) if side else None for side in (self.before, self.after)]
                 for code in self.sides for key in code.data}
        return {key: pair for key, pair in pairs.items()
                if len({piece and piece.owner.digest(piece) for piece in pair}) > 1}

    def identity(self, name: str) -> str:
        code = next(code for code in self.sides if name in code.functions)
        # A benchmark's functions never stand for the kernel's, though it may include their file.
        return f"{self.name}:{name}" if self.benchmark else identity(self.name,
                                                                     code.functions[name].symbol)

    def is_in_both(self, name: str) -> bool:
        return all(code and name in code.functions for code in (self.before, self.after))

    def needs_own_kernel(self) -> Optional[str]:
        """Why the two sides cannot share one kernel's state, if they cannot."""
        if self.declarations and self.declarations.layout:
            return f"it changes {self.declarations.layout}"
        if self.benchmark and not self.benchmark.homes:
            return None
        for name in sorted(self.declarations.signatures if self.declarations else ()):
            assert self.declarations
            # Other files, and pointers that the kernel holds, would still call it in the old way.
            if self.is_in_both(name) and (all(name in code.elf.defined for code in self.sides)
                                          or self.declarations.takes_address_of(name)):
                return f"it changes how {name} is called"
        for key, (old, new) in self.data.items() if not self.benchmark else ():
            if new and not old and new.is_plain_variable:
                continue
            if new and not self.is_private_table(new, is_new=not old):
                what = key if not key.startswith((".", "__")) else f"{key} of {self.name}"
                return f"it changes the initial value of {what}" if old else f"it adds {what}"
            if old and not old.symbols:
                return f"it changes {key} of {self.name}"
        return None

    @staticmethod
    def is_private_table(piece: Piece, is_new: bool) -> bool:
        """Whether it is constant, and only functions that can be copied know its address."""
        users = piece.owner.referrers[piece.index]
        return (bool(piece.symbols) and not piece.is_state and piece.section.name.startswith(
            (".rodata", ".data.rel.ro", ".srodata"))
            and (is_new or all(each.binding == STB_LOCAL for each in piece.symbols)
                 and all(user.section.is_code for user, _ in users))
            and all(each.target and not each.target.section.is_code for each in piece.references))

    def code_bytes(self, code: Optional[Object], names: set[str]) -> int:
        if not code:
            return 0
        functions = [code.functions[name] for name in names if name in code.functions]
        # Aliases are one function. Its unlikely part has no name of its own.
        bodies = {(each.piece, each.symbol.value): each.symbol.size for each in functions}
        alone = [each.piece for each in functions if len(each.piece.symbols) == 1]
        parts = {piece for piece in walk(alone, enters_named=False)
                 if piece.section.is_code and not piece.symbols}
        return sum(bodies.values()) + sum(piece.end - piece.start for piece in parts)

    def data_bytes(self) -> list[int]:
        """Before and after, of the variables, tables and strings that are not the same in both."""
        old, new = (data_sections(code) if code else set() for code in (self.before, self.after))
        return [sum(size for _, size, _ in own) for own in (old - new, new - old)]
