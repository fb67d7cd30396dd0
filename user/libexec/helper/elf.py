# SPDX-License-Identifier: GPL-2.0-only
"""The sections, symbols and relocations of an object file."""

import functools
import struct
from pathlib import Path
from typing import NamedTuple, Optional

from system import SKIPPED, Failure

SHT_SYMTAB, SHT_RELA, SHT_NOBITS, SHT_REL = 2, 4, 8, 9
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR = 1, 2, 4
STB_LOCAL, STB_WEAK = 0, 2
STT_FUNC = 2
SHN_UNDEF, SHN_LORESERVE = 0, 0xff00


class Symbol(NamedTuple):
    name: str
    section: int
    value: int
    size: int
    binding: int
    kind: int


class Relocation(NamedTuple):
    offset: int
    kind: int
    symbol: Symbol
    addend: int


class Section(NamedTuple):
    name: str
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & SHF_EXECINSTR)

    @property
    def is_state(self) -> bool:
        """Whether it holds variables. The flags of WARN_ONCE() do not count."""
        return (bool(self.flags & SHF_WRITE and self.size)
                and self.name.startswith((".data", ".bss"))
                and not self.name.endswith(".once") and ".rel.ro" not in self.name)


class Place(NamedTuple):
    section: int
    offset: int


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path.read_bytes()
        if self.data[:4] != b"\x7fELF":
            raise Failure(SKIPPED, f"{path} is not ELF; is the kernel built with LTO?")
        self.is_wide = self.data[4] == 2
        self.order = "<" if self.data[5] == 1 else ">"
        header = struct.unpack_from(self.layout("QQQI6H", "IIII6H"), self.data, 24)
        self.entry, table, size, nr, names = header[0], header[2], *header[7:]
        layout = self.layout("IIQQQQIIQ", "9I")
        rows = [struct.unpack_from(layout, self.data, table + i * size) for i in range(nr)]
        self.sections = [Section(self.text_at(rows[names][4] + row[0]), *row[1:3], *row[4:])
                         for row in rows]

    def layout(self, wide: str, narrow: str) -> str:
        """A format for the struct module, from those of 64-bit and of 32-bit files."""
        return self.order + (wide if self.is_wide else narrow)

    def text_at(self, offset: int) -> str:
        return self.data[offset:self.data.index(b"\0", offset)].decode(errors="replace")

    def contents(self, index: int) -> bytes:
        section = self.sections[index]
        if section.kind == SHT_NOBITS:
            return b""
        return self.data[section.offset:section.offset + section.size]

    @functools.cached_property
    def symbols(self) -> list[Symbol]:
        symbols = []
        for index, table in enumerate(self.sections):
            if table.kind != SHT_SYMTAB:
                continue
            for row in struct.iter_unpack(self.layout("IBxHQQ", "IIIBxH"), self.contents(index)):
                name, info, section, value, size = (
                    row if self.is_wide else (row[0], *row[3:], *row[1:3]))
                symbols.append(Symbol(self.text_at(self.sections[table.link].offset + name),
                                      section, value, size, info >> 4, info & 15))
        return symbols

    @functools.cached_property
    def defined(self) -> dict[str, Symbol]:
        """The symbols that other objects can use."""
        return {symbol.name: symbol for symbol in self.symbols
                if symbol.binding != STB_LOCAL and SHN_UNDEF < symbol.section < SHN_LORESERVE}

    @functools.cached_property
    def undefined(self) -> dict[str, Symbol]:
        return {symbol.name: symbol for symbol in self.symbols
                if symbol.name and symbol.section == SHN_UNDEF}

    @functools.cached_property
    def relocations(self) -> dict[int, list[Relocation]]:
        """For each section that is loaded, what it refers to."""
        found: dict[int, list[Relocation]] = {index: [] for index in range(len(self.sections))}
        shift = 32 if self.is_wide else 8
        for index, table in enumerate(self.sections):
            if table.kind not in (SHT_RELA, SHT_REL):
                continue
            if not self.sections[table.info].flags & SHF_ALLOC:
                continue
            layout = self.layout("QQq", "IIi")
            for offset, info, *addend in struct.iter_unpack(
                    layout if table.kind == SHT_RELA else layout[:-1], self.contents(index)):
                found[table.info].append(Relocation(
                    offset, info & ((1 << shift) - 1), self.symbols[info >> shift],
                    addend[0] if addend else self.number(Place(table.info, offset), 4)))
        return found

    def place(self, name: str) -> Place:
        return Place(self.defined[name].section, self.defined[name].value)

    def number(self, place: Place, size: int) -> int:
        return int.from_bytes(self.contents(place.section)[place.offset:][:size],
                              "little" if self.order == "<" else "big")

    def pointer(self, place: Place, member: int = 0) -> Optional[Relocation]:
        """What the pointer at this offset of a struct refers to; None if it is NULL."""
        return next((each for each in self.relocations[place.section]
                     if each.offset == place.offset + member), None)

    def follow(self, place: Place, member: int = 0) -> Optional[Place]:
        """Where that pointer leads, if that is within this object."""
        pointer = self.pointer(place, member)
        if not pointer or pointer.symbol.section == SHN_UNDEF:
            return None
        return Place(pointer.symbol.section, pointer.symbol.value + pointer.addend)

    def string(self, place: Place, member: int = 0) -> str:
        target = self.follow(place, member)
        return self.text_at(self.sections[target.section].offset + target.offset) if target else ""
