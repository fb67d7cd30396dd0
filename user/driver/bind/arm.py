# SPDX-License-Identifier: GPL-2.0-only
"""Decide for one arm what is copied, and what is bound to the running kernel.

A benchmark is copied whole. Of the kernel only the changed functions are, with what belongs to
them alone. Every other function, and every variable, is the kernel's own.
"""

import re
from typing import Callable, Iterable, NamedTuple, Optional, Union

from elf.reader import (SHF_STRINGS, SHN_ABS, STB_LOCAL, STB_WEAK, STT_NOTYPE, STT_OBJECT,
                        STT_SECTION, Relocation, Symbol)
from elf.objects import IGNORED, Object, Piece, Reference, stable
from bind.suites import Benchmark
from kbuild.kernel import Kernel
from kbuild.version import SOURCE, as_built
from system import SKIPPED, Failure, run, some

# The kernel writes these into its code at boot. On x86 the module can do so for its copies.
PATCHED_CONSTANTS = re.compile(r"runtime_(ptr|shift)_(\w+)")
# With a number after it, this names one of the counters in runtime/marks.c.
MARK = "kb_mark_"


class CannotBind(Failure):
    """The code cannot run beside the kernel's own version of it. The message says why."""

    def __init__(self, reason: str) -> None:
        super().__init__(SKIPPED, reason)


class Missing(CannotBind):
    """To say why takes a search of the kernel's source, so that waits until someone asks."""

    def __init__(self, user: str, name: str, why: Callable[[str], str]) -> None:
        super().__init__(f"{user} uses {name}")
        self.name = name
        self.why = why

    def __str__(self) -> str:
        return f"{super().__str__()}, which {self.why(self.name)}"


class Copied(NamedTuple):
    piece: Piece
    # Where a relocation's symbol lies, from the start of the piece.
    value: int


class Bound(NamedTuple):
    """An address in vmlinux, or else a symbol that the module loader knows."""

    name: str
    address: Optional[int] = None
    is_weak: bool = False


Target = Union[Copied, Bound]


class Originals:
    """Where the running kernel has what some objects define. They are of its own version."""

    def __init__(self, kernel: Kernel, objects: Iterable[Object] = (),
                 outlives_copies: bool = False) -> None:
        self.kernel = kernel
        self.outlives_copies = outlives_copies
        self.objects = {each.name: each for each in objects}
        self.located: dict[Object, dict[str, Symbol]] = {}

    def symbols(self, code: Object) -> dict[str, Symbol]:
        if code not in self.located:
            assert self.kernel.vmlinux
            self.located[code] = self.kernel.vmlinux.symbols_of(code.name, code.elf.symbols)
        return self.located[code]

    def function(self, file: str, name: str) -> Optional[Symbol]:
        return self.symbols(self.objects[file]).get(name)

    def section(self, code: Object, symbols: list[Symbol]) -> Optional[int]:
        """The address of the section that holds these symbols, if they all tell the same."""
        known = self.symbols(code)
        starts = {known[each.name].value - each.value for each in symbols if each.name in known}
        return starts.pop() if len(starts) == 1 else None

    def data(self, piece: Piece) -> Optional[int]:
        """The address of a section of variables, if the kernel's is just like this one."""
        code = self.objects[piece.owner.name]
        twin = code.data.get(piece.owner.keys.get(piece, ""))
        if not twin or code.digest(twin) != piece.owner.digest(piece):
            return None
        return self.section(code, twin.symbols)

    def may_add(self, piece: Piece) -> bool:
        """Whether the module may hold a variable that the kernel's own version lacks."""
        if not piece.is_plain_variable or (
                piece.owner.keys[piece] in self.objects[piece.owner.name].data):
            return False
        if self.outlives_copies:
            raise CannotBind(f"the kernel could keep a pointer to {piece.symbols[0].name}")
        return True

    def string(self, piece: Piece, at: int) -> Optional[int]:
        """Likewise for the string at an offset. The kernel may keep it after the module is gone."""
        assert self.kernel.vmlinux
        contents = piece.owner.elf.contents(piece.index)
        start, end = contents.rfind(b"\0", 0, at) + 1, contents.index(b"\0", at)
        # A format for printk() starts with its level, and is not kept.
        if contents.startswith(b"\1", start):
            return None
        # Only UBSAN names a file by its path in the copy, and it does no more than print that.
        if contents.startswith(bytes(SOURCE), start):
            return None
        if (address := self.kernel.vmlinux.find_constant(contents[start:end + 1])) is None:
            raise CannotBind("the kernel could keep a pointer to the new string "
                             f"{contents[start:end][:40].decode(errors='replace')!r}")
        return address - start

    def included(self, piece: Piece, benchmark: Benchmark) -> Optional[int]:
        """The same, for the variables of a kernel file that a benchmark includes."""
        for home in benchmark.homes:
            assert home.built
            code = as_built(home.built, self.kernel.tree.name_of(home))
            names = [name for name in self.symbols(code) if name not in code.functions]
            twins = [each._replace(name=alike[0]) for each in piece.symbols if len(alike := [
                name for name in names if stable(name) == stable(each.name)]) == 1]
            if twins and (address := self.section(code, twins)) is not None:
                return address
            if twins:
                raise CannotBind(f"{twins[0].name} shares {piece.section.name} with other "
                                 "variables than in the kernel")
        return None

    def by_name(self, symbol: Symbol, user: str) -> Bound:
        kernel, name = self.kernel, symbol.name
        is_exported = name in kernel.exports and not kernel.exports[name][1].startswith("module:")
        if is_exported or name == "__this_module" or name.startswith(MARK):
            return Bound(name)
        if kernel.vmlinux and (found := kernel.vmlinux.find(name)):
            return Bound(name, found.value)
        if symbol.binding == STB_WEAK:
            return Bound(name, is_weak=True)
        raise Missing(user, name, self.why_missing)

    def why_missing(self, name: str) -> str:
        tree, vmlinux = self.kernel.tree, self.kernel.vmlinux
        if not vmlinux:
            return "is not exported; that takes a kernel built from source, such as --guest x86"
        listing = run(["xargs", "-0", "grep", "-lE", rf"^(\w.*\W)?{name}\b"],
                      stdin="\0".join(str(recipe.source) for recipe in tree.recipes)).stdout
        files = [line.removeprefix(f"{tree.source}/") for line in listing.splitlines()]
        if not files:
            return "this kernel does not have"
        cure = f'#include "{files[0]}" above the bodies, in place of its declaration'
        if len(vmlinux.statics.get(name, ())) > 1:
            return f"several files define ({some(files)}); choose one: {cure}"
        return f"the compiler inlined or rewrote; to use it, {cure}"


class Arm:
    """The pieces of one copy, each with what its relocations lead to."""

    def __init__(self, originals: Originals, benchmarks: dict[Object, Benchmark],
                 roots: Iterable[Piece], changed: Iterable[tuple[Object, str]] = (),
                 redirected: Iterable[tuple[str, str]] = ()) -> None:
        """Changed has the kernel's functions to copy. Redirected names some by their files."""
        self.originals = originals
        self.benchmarks = benchmarks
        self.changed = set(changed)
        self.redirected = set(redirected)
        self.exported = {name: code for code, name in self.changed if name in code.elf.defined}
        self.pieces: dict[Piece, list[tuple[Relocation, Target]]] = {}
        # References into the middle of a function, which only a copy of it can satisfy.
        self.interior: set[tuple[Piece, Optional[Piece]]] = set()
        queue = [*roots, *(code.functions[name].piece for code, name in sorted(
            self.changed, key=lambda each: (each[0].name, each[1]))
            if (code.name, name) in self.redirected)]
        for piece in queue:
            if piece not in self.pieces:
                queue += self.add(piece)
        for user, target in self.interior:
            if target not in self.pieces:
                raise CannotBind(f"{user.section.name} of {user.owner.name} points into "
                                 f"{target and target.section.name}, which is not copied")

    def add(self, piece: Piece) -> list[Piece]:
        self.pieces[piece] = [(each.relocation, self.resolve(piece, each))
                              for each in piece.references]
        further = [target.piece for each, (_, target) in zip(piece.references, self.pieces[piece])
                   if isinstance(target, Copied) and (piece, each.target) not in self.interior]
        if piece.section.is_code:
            self.check_tables(piece)
            self.check_landing_pads(piece)
            further += [entry for _, entry in piece.entries]
        return further

    def check_tables(self, piece: Piece) -> None:
        """Something that the kernel does to this code, and that a module would not get."""
        code, is_x86 = piece.owner, self.originals.kernel.tree.is_x86
        names = [entry.section.name for _, entry in piece.entries
                 if entry.section.name.startswith("runtime_")
                 and not (is_x86 and PATCHED_CONSTANTS.fullmatch(entry.section.name))]
        names += [user.section.name for user, each in code.referrers[piece.index]
                  if not user.section.is_code and not user.symbols and piece.symbols
                  and not user.section.name.startswith((".rodata", ".data", *IGNORED))
                  and each.symbol.value + each.addend not in (one.value for one in piece.symbols)]
        if names:
            raise CannotBind(f"{code.name} has entries in {names[0]}, which a module cannot have")

    def check_landing_pads(self, piece: Piece) -> None:
        """A call through a pointer to a sealed function is a control-protection fault."""
        vmlinux = self.originals.kernel.vmlinux
        for relocation, target in self.pieces[piece]:
            if vmlinux and isinstance(target, Bound) and target.address in vmlinux.sealed and (
                    relocation.kind not in piece.owner.machine.branches):
                raise CannotBind(f"{piece.owner.name} takes the address of a function that this "
                                 "kernel has sealed against indirect calls")

    def resolve(self, user: Piece, reference: Reference) -> Target:
        (_, kind, symbol, _), piece, at = reference
        if symbol.section == SHN_ABS:
            return Bound("", symbol.value)
        if not piece and symbol.name in self.exported:
            piece, symbol = self.exported[symbol.name].functions[symbol.name]
            at = symbol.value
        if not piece:
            return self.originals.by_name(symbol, user.owner.name)

        if piece.section.name == "alloc_tags":
            raise CannotBind("a copy cannot have the tags of CONFIG_MEM_ALLOC_PROFILING")
        copied = Copied(piece, symbol.value - piece.start)
        if piece.owner in self.benchmarks:
            # A table of operations is known by its address, as a variable is.
            is_shared = piece.symbols and not piece.section.is_code and (piece.is_state or any(
                not each.target or each.target.section.is_code for each in piece.references))
            address = self.originals.included(piece, self.benchmarks[piece.owner]) \
                if is_shared else None
        elif piece.section.is_code and piece.symbols:
            address = self.resolve_code(user, piece, at, kind, symbol.kind == STT_NOTYPE)
        elif piece.section.flags & SHF_STRINGS and self.originals.outlives_copies and (
                not user.is_entry):
            address = self.originals.string(piece, at if symbol.kind == STT_SECTION else
                                            symbol.value)
        else:
            address = self.originals.data(piece) if piece.symbols else None
            if address is None and piece.is_state and not self.originals.may_add(piece):
                raise CannotBind(f"vmlinux does not tell where {piece.section.name} of "
                                 f"{piece.owner.name} is")
        return copied if address is None else Bound("", address + symbol.value)

    def resolve_code(self, user: Piece, piece: Piece, at: int, kind: int,
                     is_label: bool) -> Optional[int]:
        """The address that its section would have if the kernel's own function is meant."""
        code, function = piece.owner, piece.symbol_at(at)
        assert function
        is_changed = (code, function.name) in self.changed
        # RISC-V refers to single instructions by labels, and one may be a function's first.
        if is_label or at != function.value or user.is_entry and piece in self.pieces:
            self.interior.add((user, piece))
            return None
        # A pointer must equal those that the kernel holds, and may outlive the module.
        is_call = user.section.is_code and kind in code.machine.branches
        if is_changed and (is_call or user.owner in self.benchmarks
                           or (code.name, function.name) not in self.redirected):
            return None
        original = self.originals.function(code.name, function.name)
        return original.value - function.value if original else None

    def is_new_variable(self, piece: Piece) -> bool:
        """All placements must share it, as they do the kernel's own."""
        return piece.is_state and piece.owner not in self.benchmarks

    @property
    def has_state(self) -> bool:
        """Whether the kernel's copied code uses any of the kernel's variables."""
        vmlinux = self.originals.kernel.vmlinux
        assert vmlinux
        for piece, targets in self.pieces.items():
            for reference, (relocation, target) in zip(piece.references, targets):
                if piece.is_entry or isinstance(target, Copied) and (
                        not self.is_new_variable(target.piece)):
                    continue
                if reference.target and reference.target.is_state:
                    return True
                found = isinstance(target, Bound) and vmlinux.find(target.name)
                if (found and found.is_defined and piece.owner not in self.benchmarks
                        and "stack_chk" not in found.name
                        and vmlinux.is_variable(found)):
                    return True
        return False

    @property
    def leaks_code(self) -> bool:
        """Whether it takes the address of a function that only this module has."""
        return any(isinstance(target, Copied) and target.piece.symbols and not piece.is_entry
                   and target.piece.section.is_code and piece.owner not in self.benchmarks
                   and (piece, target.piece) not in self.interior and target.piece is not piece
                   and relocation.kind not in piece.owner.machine.branches
                   for piece, targets in self.pieces.items() for relocation, target in targets)

    def constants(self, code: Object) -> set[str]:
        """The source's names for those of an object's constants that only this module has."""
        copied = {piece.index for piece in self.pieces if piece.owner is code}
        # clang puts a function's name in front of its static variables'.
        return {stable(symbol.name).rpartition(".")[2] for symbol in code.elf.symbols
                if symbol.kind == STT_OBJECT and symbol.section in copied
                and not code.elf.sections[symbol.section].is_writable}


def is_local(code: Object, name: str) -> bool:
    return code.functions[name].symbol.binding == STB_LOCAL
