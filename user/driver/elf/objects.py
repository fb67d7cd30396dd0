# SPDX-License-Identifier: GPL-2.0-only
"""An object file as a graph of pieces: functions, variables, strings and table entries.

Compiled with a section for each function and variable, an object falls apart at its
relocations. Each piece can then be compared with its other version, and copied alone.
"""

import bisect
import functools
import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Iterable, NamedTuple, Optional

from elf.reader import (MACHINES, SHF_MERGE, SHF_STRINGS, STT_FUNC, STT_OBJECT, STT_SECTION, Elf,
                        Relocation, Section, Symbol)

# Tables with an entry for each place in the code that the kernel patches or looks up. The
# entries of the first four name two places.
PAIR_TABLES = ("__ex_table", "__jump_table", ".altinstructions", ".alternative")
SOURCE_TABLES = (*PAIR_TABLES, "__bug_table", ".parainstructions", ".alt.smp.init")
# These follow from the code, so they do not count when two functions are compared.
DERIVED_TABLES = (".orc_unwind_ip", ".smp_locks", ".retpoline_sites", ".return_sites",
                  ".call_sites", ".cfi_sites", ".static_call_sites", "__mcount_loc",
                  "__patchable_function_entries", ".kcfi_traps", ".pv_table", ".s390_",
                  "runtime_")
# These mean nothing for a copy. Its landing pads stay unsealed, since objtool saw one object
# and cannot know who else takes a function's address.
IGNORED = (".discard", ".export_symbol", "___ksymtab", "__ksymtab", "___kcrctab", ".modinfo",
           ".note", ".eh_frame", ".sframe", ".ARM.ex", ".ibt_endbr_seal", ".printk_index",
           "_kprobe_blacklist", "_error_injection_whitelist", "__modver", ".orc_header")
# Fragments of many functions' code share these sections.
REPLACEMENTS = ".altinstr_replacement"
FRAGMENTS = (REPLACEMENTS, ".altinstr_aux", ".text.fixup", ".fixup")
# Padding and type hashes in front of a function, and the unlikely part of one.
NO_FUNCTION = re.compile(r"__pfx_|__cfi_|.*\.cold\b")
# WARN_ONCE() and UBSAN note here that they have reported. A copy may have its own.
REPORT_FLAGS = re.compile(r".*\.once$|\.data\.\.Lubsan_")
NUMBERED = re.compile(r"\.\d+$|^\.L|^__UNIQUE_ID_")


def stable(name: str) -> str:
    """A name without the numbers that the compiler counts through a file."""
    if name.startswith(("__UNIQUE_ID_", "__initcall_")):
        return re.sub(r"\d+", "", name)
    return re.sub(r"\.\d+\b|(?<=^\.LC)\d+", "", name)


@dataclass(eq=False)
class Piece:
    owner: "Object"
    index: int
    start: int
    end: int

    @property
    def section(self) -> Section:
        return self.owner.elf.sections[self.index]

    @property
    def contents(self) -> bytes:
        return self.owner.elf.contents(self.index)[self.start:self.end]

    @property
    def is_entry(self) -> bool:
        return self.section.name.startswith(SOURCE_TABLES + DERIVED_TABLES)

    @property
    def is_state(self) -> bool:
        """Whether it must exist only once. Without lockdep, a lock's key is empty."""
        section = self.section
        return (section.is_writable and section.size > 0 and not self.is_entry
                and not REPORT_FLAGS.match(section.name))

    @property
    def is_plain_variable(self) -> bool:
        """It holds no pointer at first, and no table knows of it, as one does of a static key."""
        owner = self.owner
        return (self.is_state and len(self.symbols) == 1 and not self.references
                and self.section.name.startswith((".bss.", ".data."))
                and self.section.name.endswith(f".{self.symbols[0].name}")
                and all(user.section.is_code for user, _ in owner.referrers[self.index])
                and not any(each.target is self for entry in owner.entries_of("__jump_table")
                            for each in entry.references))

    @property
    def symbols(self) -> list[Symbol]:
        """The functions or variables in it. A piece that has none belongs to its users."""
        return self.owner.named.get(self.index, [])

    def symbol_at(self, offset: int) -> Optional[Symbol]:
        """Of those, the one that an offset in the section lies in or is nearest to."""
        after = bisect.bisect(self.symbols, offset, key=lambda symbol: symbol.value)
        return self.symbols[max(after - 1, 0)] if self.symbols else None

    @functools.cached_property
    def references(self) -> list["Reference"]:
        every = self.owner.elf.relocations(self.index)
        first, end = (bisect.bisect_left(every, (edge,)) for edge in (self.start, self.end))
        return [self.owner.reference(each, self) for each in every[first:end]]

    @functools.cached_property
    def entries(self) -> list[tuple[int, "Piece"]]:
        """The table entries for places in this code, each with its place."""
        # An entry of the unwinder's may mark a section's very end.
        end = self.end + (self.end == self.section.size and self.section.name not in FRAGMENTS)
        return [each for each in self.owner.anchors[self.index] if self.start <= each[0] < end]


class Reference(NamedTuple):
    relocation: Relocation
    # None for what another object defines. Otherwise, at is the offset in its section.
    target: Optional[Piece]
    at: int


class Function(NamedTuple):
    piece: Piece
    symbol: Symbol


class Object:
    def __init__(self, elf: Elf, name: str) -> None:
        self.elf = elf
        # Of its source file, from the top of the tree.
        self.name = name
        self.machine = MACHINES[elf.machine]
        self.pieces: dict[tuple[int, int, int], Piece] = {}
        self.digests: dict[Piece, bytes] = {}
        self.cuts: dict[int, list[int]] = {}

    @functools.cached_property
    def named(self) -> dict[int, list[Symbol]]:
        """For each section, its functions or variables by rising offset."""
        found = defaultdict(list)
        for symbol in self.elf.symbols:
            if not symbol.is_defined or not symbol.size:
                continue
            section = self.elf.sections[symbol.section]
            if section.is_code:
                is_named = symbol.kind == STT_FUNC and not NO_FUNCTION.match(symbol.name)
            else:
                is_named = (symbol.kind == STT_OBJECT and not section.flags & SHF_MERGE
                            and (section.is_writable or not NUMBERED.search(symbol.name)))
            if is_named:
                found[symbol.section].append(symbol)
        return {index: sorted(symbols, key=lambda symbol: (symbol.value, symbol.name))
                for index, symbols in found.items()}

    @functools.cached_property
    def functions(self) -> dict[str, Function]:
        return {symbol.name: Function(self.whole(index), symbol)
                for index, symbols in self.named.items() if self.elf.sections[index].is_code
                for symbol in symbols}

    @functools.cached_property
    def data(self) -> dict[str, Piece]:
        """Its sections of variables and registrations, by names that an edit does not move."""
        found = {}
        for index, section in enumerate(self.elf.sections):
            piece = self.whole(index)
            if (not section.is_loaded or not section.size or section.is_code or piece.is_entry
                    or section.name.startswith((*IGNORED, ".orc_", ".gnu"))
                    or REPORT_FLAGS.match(section.name) or not piece.symbols
                    and section.name.startswith((".rodata", ".data.rel.ro", ".srodata"))):
                continue
            key = section.name
            if len(piece.symbols) == 1 and key.endswith(f".{piece.symbols[0].name}"):
                key = stable(piece.symbols[0].name)
                # Functions may each have a static variable of one name.
                if key != piece.symbols[0].name:
                    key += " in " + min(self.users(piece), default="")
            while key in found:
                key += "'"
            found[key] = piece
        return found

    @functools.cached_property
    def keys(self) -> dict[Piece, str]:
        return {piece: key for key, piece in self.data.items()}

    def whole(self, index: int) -> Piece:
        return self.piece(index, 0, self.elf.sections[index].size)

    def piece(self, index: int, start: int, end: int) -> Piece:
        if (index, start, end) not in self.pieces:
            self.pieces[index, start, end] = Piece(self, index, start, end)
        return self.pieces[index, start, end]

    def offset_of(self, relocation: Relocation, source: Section) -> int:
        symbol = relocation.symbol
        if symbol.kind != STT_SECTION and self.elf.sections[symbol.section].flags & SHF_MERGE:
            return symbol.value
        bias = self.machine.bias.get(relocation.kind, 0) if source.is_code else 0
        return symbol.value + relocation.addend + bias

    def reference(self, relocation: Relocation, source: Piece) -> Reference:
        if not relocation.symbol.is_defined:
            return Reference(relocation, None, 0)
        index = relocation.symbol.section
        section, at = self.elf.sections[index], self.offset_of(relocation, source.section)
        if section.flags & SHF_STRINGS:
            text = self.elf.contents(index)
            start, end = text.rfind(b"\0", 0, at) + 1, text.find(b"\0", at) + 1
        elif section.name == REPLACEMENTS and source.is_entry:
            # An alternative's entry ends with the length of its replacement.
            start, end = at, at + source.contents[-1]
        elif cuts := self.cuts_of(index):
            after = min(max(bisect.bisect(cuts, at), 1), len(cuts) - 1)
            start, end = cuts[after - 1], cuts[after]
        else:
            start, end = 0, section.size
        if section.name == REPLACEMENTS and source.section.name not in PAIR_TABLES:
            start, end = self.replacement_around(index, at)
        return Reference(relocation, self.piece(index, start, end), at)

    def replacement_around(self, index: int, at: int) -> tuple[int, int]:
        for entry in self.entries_of(".altinstructions"):
            for _, target, _ in entry.references:
                if target and target.index == index and target.start <= at < target.end:
                    return target.start, target.end
        return at, at

    def cuts_of(self, index: int) -> list[int]:
        """Where a section that holds unrelated things divides, with both of its ends."""
        if index not in self.cuts:
            section = self.elf.sections[index]
            starts: Iterable[int] = ()
            if section.flags & SHF_MERGE:
                starts = range(0, section.size, section.entry_size or 1)
            elif self.whole(index).is_entry:
                starts = range(0, section.size, self.entry_size(index))
            elif section.name in FRAGMENTS:
                starts = {0, *(self.offset_of(each, source)
                               for other, source in enumerate(self.elf.sections) if other != index
                               and (source.is_code or source.name == "__ex_table")
                               for each in self.elf.relocations(other)
                               if each.symbol.section == index)}
            self.cuts[index] = sorted({*starts, section.size}) if starts else []
        return self.cuts[index]

    def entry_size(self, index: int) -> int:
        """It differs by version and architecture, but each entry starts with a place in code."""
        section = self.elf.sections[index]
        every = self.elf.relocations(index)
        places = {each.offset for each in every if each.symbol.is_defined
                  and self.elf.sections[each.symbol.section].is_code}
        # On arm64 the second of a pair may be a function of another file.
        least = every[1].offset + 1 if section.name in PAIR_TABLES and len(every) > 1 else 4
        return next((size for size in range(least, 65)
                     if places.issuperset(range(0, section.size, size))), section.size)

    def entries_of(self, *tables: str) -> list[Piece]:
        return [self.piece(index, start, end) for index, section in enumerate(self.elf.sections)
                if section.is_loaded and section.size and section.name.startswith(tables)
                for start, end in zip(self.cuts_of(index), self.cuts_of(index)[1:])]

    @functools.cached_property
    def anchors(self) -> dict[int, list[tuple[int, Piece]]]:
        """For each section of code, the places in it that have table entries."""
        found = defaultdict(list)
        for entry in self.entries_of(*SOURCE_TABLES, *DERIVED_TABLES):
            every = self.elf.relocations(entry.index)
            if (first := bisect.bisect_left(every, (entry.start,))) < len(every):
                symbol, addend = every[first][2:]
                found[symbol.section].append((symbol.value + addend, entry))
        return found

    @functools.cached_property
    def referrers(self) -> dict[int, list[tuple[Piece, Relocation]]]:
        """For each section, the code and data that refer to it from outside."""
        found = defaultdict(list)
        for index, section in enumerate(self.elf.sections):
            piece = self.whole(index)
            if section.is_loaded and not piece.is_entry and not section.name.startswith(IGNORED):
                for each in self.elf.relocations(index):
                    if each.symbol.section != index:
                        found[each.symbol.section].append((piece, each))
        return found

    def users(self, piece: Piece) -> set[str]:
        """The functions that refer to a piece, their unlikely parts included."""
        names = set()
        for user, relocation in self.referrers[piece.index]:
            if user.section.is_code:
                symbol = user.symbol_at(relocation.offset)
                names.add(symbol.name if symbol else user.section.name.rpartition("unlikely.")[2])
        return names & self.functions.keys()

    def describe(self, reference: Reference, is_deep: bool) -> object:
        """What a reference means, in terms that do not depend on where things lie."""
        relocation, target, at = reference
        if not target:
            return relocation.symbol.name, relocation.addend
        if target.is_entry or target.section.name.endswith(".once"):
            return target.section.name
        symbol = target.symbol_at(at)
        if not symbol:
            return self.digest(target), at - target.start
        if target.section.is_code:
            return symbol.name, at - symbol.value
        name = stable(symbol.name) if len(target.symbols) > 1 else self.keys.get(target)
        # Whoever reads a constant table changes with it.
        return name, at - symbol.value, is_deep and not target.is_state and self.digest(target)

    def summarise(self, piece: Piece, start: int, end: int) -> bytes:
        contents = bytearray(self.elf.contents(piece.index)[start:end])
        facts: list[object] = [end - start]
        is_deep = piece.section.is_code or not piece.symbols
        for reference in piece.references:
            offset, kind = reference.relocation[:2]
            if start <= offset < end:
                facts.append((offset - start, kind, self.describe(reference, is_deep)))
                if kind in self.machine.in_place:
                    contents[offset - start:offset - start + 4] = bytes(4)
        if piece.section.is_code:
            facts += [self.digest(entry) for at, entry in piece.entries
                      if start <= at < end and entry.section.name in SOURCE_TABLES]
        elif len(piece.symbols) > 1:
            facts += [(stable(symbol.name), symbol.value) for symbol in piece.symbols]
        return hashlib.sha256(repr(facts).encode() + contents).digest()

    def digest(self, piece: Piece) -> bytes:
        """Equal for two pieces that hold the same, with all that belongs to them."""
        if piece not in self.digests:
            # A function's unlikely part and its jump table may refer to each other.
            self.digests[piece] = b""
            self.digests[piece] = self.summarise(piece, piece.start, piece.end)
        return self.digests[piece]

    def fingerprint(self, function: Function) -> bytes:
        """As digest(), for a function that may share its section, as the scheduler's do."""
        piece, symbol = function
        if piece.symbols[0].value == piece.symbols[-1].value:
            return self.digest(piece)
        return self.summarise(piece, symbol.value, symbol.value + symbol.size)


def walk(roots: Iterable[Piece], enters_named: bool = True) -> list[Piece]:
    """All that the roots refer to within their objects, nearest first."""
    found = dict.fromkeys(roots)
    queue = list(found)
    for piece in queue:
        targets = [each.target for each in piece.references if each.target
                   and (enters_named or not each.target.symbols)]
        if piece.section.is_code:
            targets += [entry for _, entry in piece.entries]
        for target in targets:
            if target not in found:
                found[target] = None
                queue.append(target)
    return queue
