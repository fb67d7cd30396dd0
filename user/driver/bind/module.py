# SPDX-License-Identifier: GPL-2.0-only
"""Make the module for a run: the fixed runtime, the copies of each arm, and their plan."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional, Sequence, Union

from bind import placements, suites
from bind.arm import MARK, PATCHED_CONSTANTS, Arm, Bound, CannotBind, Copied, Originals
from elf.reader import (SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHN_ABS, SHN_UNDEF, SHT_NOBITS,
                        STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FUNC, STT_NOTYPE, Elf, Relocation,
                        Symbol)
from bind.entries import Entry
from elf.objects import Function, Piece
from bind.suites import Benchmark
from elf.writer import Output, Writer
from kbuild import make
from kbuild.kernel import Kernel
from kbuild.version import Version
from system import DRIVER, USAGE, Failure, digest, output, replace, step

NAME = "kbench_copies"
BOUND_PARTS = ("bind", "text", "redirect", "in_place", "trace", "marks", "profile")
# If the kernel moves at boot, an address is given as an offset from this exported symbol.
ANCHOR = "init_task"
# The loader would use these before the module has checked the kernel: see runtime/bind.c.
LATE_TABLES = ("__jump_table", ".static_call_sites")
# ORC keeps its entries in a second table, in step with that of their addresses.
ORC_ADDRESSES, ORC_ENTRIES = ".orc_unwind_ip", ".orc_unwind"
R_390_PC32DBL, R_390_GOTENT = 19, 26

# A word of the plan: a number, or a symbol and an addend.
Word = Union[int, tuple[Symbol, int]]


@dataclass
class Plan:
    # The code from before a patch comes again as the control.
    arms: list[Arm]
    nr_placements: int
    # For each arm, its suites; and its versions of the functions whose entries these are.
    suites: list[list[Piece]]
    entries: list[Entry] = field(default_factory=list)
    functions: list[list[Function]] = field(default_factory=list)
    # Where the tracer's hooks go, in rising order.
    traced: Sequence[int] = ()


def kbuild_module(kernel: Kernel, folder: Path, objects: list[str], flags: str = "") -> Path:
    """Have kbuild make a module of the C files or finished objects in a folder."""
    (folder / "Kbuild").write_text(
        f"obj-m := {NAME}.o\n{NAME}-y := {' '.join(objects)}\n"
        f"ccflags-y := -I{kernel.module}/include {flags}\n"
        "CFLAGS_in_place.o := $(call cc-option,-mgeneral-regs-only)\n"
        f"KBUILD_EXTRA_SYMBOLS := {kernel.module}/Module.symvers\n")
    make.briefly(kernel.tree, "the module does not build", f"M={folder}",
                 "CONFIG_DEBUG_INFO_BTF_MODULES=", *(["KBUILD_MODPOST_WARN=1"] if flags else []),
                 "modules")
    return folder / f"{NAME}.ko"


def runtime(kernel: Kernel, imports: set[str]) -> Elf:
    """The fixed part. Only kbuild knows how to record the versions of imported symbols."""
    names = sorted(imports | {ANCHOR}) if kernel.tree.has("MODVERSIONS") else []
    kept = kernel.cache / f"runtime-{digest(names, bool(kernel.vmlinux))}.ko"
    if kept.exists():
        return Elf(kept)
    with step("building the module's fixed part"), tempfile.TemporaryDirectory(
            dir=kernel.work) as name:
        folder = Path(shutil.copytree(DRIVER / "bind/runtime", name, dirs_exist_ok=True))
        with open(folder / "register.c", "a") as source:
            for each in names:
                source.write(f'asm(".globl {each}");\n')
            for namespace in {kernel.exports[each][1] for each in names} - {""}:
                source.write(f'MODULE_INFO(import_ns, "{namespace}");\n')
        parts = BOUND_PARTS if kernel.vmlinux else ()
        built = kbuild_module(kernel, folder, [f"{part}.o" for part in ("register", *parts)],
                              f"-DKB_BOUND={int(bool(parts))}")
        replace(kept, built.read_bytes())
    return Elf(kept)


class Module(Writer):
    def __init__(self, kernel: Kernel, plan: Plan) -> None:
        imports = {target.name for arm in plan.arms for targets in arm.pieces.values()
                   for _, target in targets if isinstance(target, Bound)
                   and target.address is None and target.name in kernel.exports}
        super().__init__(runtime(kernel, imports))
        self.kernel = kernel
        self.plan = plan
        self.originals = Originals(kernel)
        self.fixed = [(each, len(each.relocations)) for each in self.outputs]
        self.text = self.section(".text.copies", SHF_ALLOC | SHF_EXECINSTR)
        self.constants: list[Word] = []
        self.new_variables: dict[Piece, Symbol] = {}
        for namespace in sorted({kernel.exports[name][1] for name in imports} - {""}):
            self.append(self.by_name[".modinfo"], f"import_ns={namespace}\0".encode(), 1)

    def bound(self, target: Bound) -> tuple[Symbol, int]:
        """A symbol for the loader, and what to add to it."""
        if target.name.startswith(MARK):
            marks = self.elf.defined["kb_marks"]
            offset = self.word_size * int(target.name.removeprefix(MARK))
            return Symbol("", marks.section, marks.value + offset, 0, STB_LOCAL, STT_NOTYPE), 0
        if target.address is None:
            return self.elf.defined.get(target.name) or Symbol(
                target.name, SHN_UNDEF, 0, 0, STB_WEAK if target.is_weak else STB_GLOBAL, 0), 0
        vmlinux = self.kernel.vmlinux
        start, anchor = (vmlinux and vmlinux.find(name) for name in ("_text", ANCHOR))
        # What lies below the kernel is no address: x86's per-CPU offsets, or a hash of a type.
        if self.kernel.tree.moves_at_boot and start and anchor and target.address >= start.value:
            return self.bound(Bound(ANCHOR))[0], target.address - anchor.value
        return Symbol("", SHN_ABS, target.address, 0, STB_LOCAL, STT_NOTYPE), 0

    def relocation(self, original: Relocation, offset: int, symbol: Symbol,
                   more: int) -> Relocation:
        """The same kind of reference, at this offset, to a symbol and some bytes more."""
        if self.kernel.tree.has("S390") and symbol.name == ANCHOR and more:
            # The loader puts only bare symbols into its GOT, so the module gets a slot of its own.
            if original.kind == R_390_GOTENT:
                table, slot = self.add_words([(symbol, more)])
                return Relocation(offset, R_390_PC32DBL, table, slot + original.addend)
            # The kernel is over 2 GiB away, and under QEMU 7.2 such an address is 4 GiB off.
            if original.kind == R_390_PC32DBL:
                raise CannotBind("on s390 a module cannot use a static variable of the kernel's")
        return Relocation(offset, original.kind, symbol, original.addend + more)

    def output_for(self, piece: Piece) -> Output:
        section = piece.section
        if section.is_code:
            return self.text
        if piece.is_entry or section.name.startswith(".data..percpu"):
            name = section.name if piece.is_entry else ".data..percpu"
            return self.section(name, section.flags & (SHF_ALLOC | SHF_WRITE))
        if section.kind == SHT_NOBITS:
            return self.section(".bss.copies", SHF_ALLOC | SHF_WRITE, SHT_NOBITS)
        if section.is_writable:
            return self.section(".data.copies", SHF_ALLOC | SHF_WRITE)
        return self.section(".rodata.copies", SHF_ALLOC)

    def add_piece(self, piece: Piece, least: int) -> tuple[Output, int]:
        target, section = self.output_for(piece), piece.section
        # A table has no gaps, and its first entry is aligned.
        alignment = 1 if piece.is_entry and target.contents else section.alignment
        contents = piece.contents.ljust(piece.end - piece.start, b"\0")
        if piece.is_entry:
            cuts = piece.owner.cuts_of(piece.index)
            contents = contents.ljust(cuts[1] - cuts[0], b"\0")
        start = self.append(target, contents, alignment, least)
        if section.name == ORC_ADDRESSES:
            elf = piece.owner.elf
            every = elf.contents([each.name for each in elf.sections].index(ORC_ENTRIES))
            size = len(every) * 4 // section.size
            self.append(self.section(ORC_ENTRIES, SHF_ALLOC),
                        every[piece.start // 4 * size:][:size], 1)
        if section.is_code:
            self.symbols += [Symbol(each.name, target.index, start + each.value - piece.start,
                                    each.size, STB_LOCAL, STT_FUNC) for each in piece.symbols]
        return target, start

    def add_copy(self, arm: Arm, offsets: dict[placements.Key, int]) -> dict[Piece, Symbol]:
        """Returns a symbol for the start of each piece."""
        first = self.append(self.text, b"", placements.PAGE)
        least = {piece: first + offsets[placements.key_of(piece)] for piece in arm.pieces
                 if placements.is_placed(piece)}
        starts: dict[Piece, Symbol] = {}
        # The rest keep the order of their objects, which some tables rely on.
        for piece in sorted(arm.pieces, key=lambda piece: (
                piece not in least, least.get(piece), piece.owner.name, piece.index, piece.start)):
            if found := PATCHED_CONSTANTS.fullmatch(piece.section.name):
                self.add_constant(arm, piece, starts, found[2], 1 if found[1] == "shift" else 8)
                continue
            if piece in self.new_variables:
                starts[piece] = self.new_variables[piece]
                continue
            section, start = self.add_piece(piece, least.get(piece, 0))
            starts[piece] = Symbol("", section.index, start, 0, STB_LOCAL, STT_NOTYPE)
            if arm.is_new_variable(piece):
                self.new_variables[piece] = starts[piece]

        for piece, here in starts.items():
            relocations, shift = self.outputs[here.section].relocations, here.value - piece.start
            for each, target in arm.pieces[piece]:
                if isinstance(target, Copied):
                    there = starts[target.piece]
                    symbol, more = Symbol("", there.section, there.value + target.value, 0, 0, 0), 0
                else:
                    symbol, more = self.bound(target)
                relocations.append(self.relocation(each, each.offset + shift, symbol, more))
        return starts

    def add_constant(self, arm: Arm, entry: Piece, starts: dict[Piece, Symbol], name: str,
                     size: int) -> None:
        _, code, at = entry.references[0]
        assert code
        variable = arm.originals.by_name(Symbol(name, 0, 0, 0, STB_GLOBAL, 0), code.owner.name)
        self.constants += [(starts[code], at - code.start), self.bound(variable), size]

    def add_words(self, words: Sequence[Word]) -> tuple[Symbol, int]:
        """Returns a pointer to them."""
        target = self.section(".rodata.plan", SHF_ALLOC)
        start = self.append(target, b"".join(self.word(word if isinstance(word, int) else 0)
                                             for word in words), self.word_size)
        target.relocations += [Relocation(start + index * self.word_size, self.machine.pointer,
                                          *word)
                               for index, word in enumerate(words) if not isinstance(word, int)]
        return self.start_of(target), start

    def start_of(self, target: Output) -> Symbol:
        return Symbol("", target.index, 0, 0, STB_LOCAL, STT_NOTYPE)

    def whole(self, target: Optional[Output]) -> list[Word]:
        return [(self.start_of(target), 0), len(target.contents)] if target else [0, 0]

    def listed(self, words: Sequence[Word], words_each: int = 1) -> list[Word]:
        return [self.add_words(words), len(words) // words_each]

    def add_plan(self, copies: list[tuple[int, dict[Piece, Symbol]]]) -> tuple[Symbol, int]:
        """Write struct kb_plan."""
        plan, vmlinux = self.plan, self.kernel.vmlinux
        address, build_id = vmlinux.build_id if vmlinux and vmlinux.build_id else (0, b"")
        identity = self.section(".rodata.build_id", SHF_ALLOC)
        self.append(identity, build_id, 1)
        late = [self.by_name.get(name) if vmlinux else None for name in LATE_TABLES]
        for table in filter(None, late):
            table.header = table.header._replace(name=f".data.{table.header.name}",
                                                 flags=SHF_ALLOC | SHF_WRITE)
        entries: list[Word] = []
        for entry in plan.entries:
            entries += [self.bound(Bound("", entry.site)), *entry[1:]]
        return self.add_words([
            len(plan.arms), plan.nr_placements, *self.whole(self.text),
            *self.listed([(starts[plan.suites[arm][index]], 0)
                          for index in range(len(plan.suites[0])) for arm, starts in copies]),
            *self.listed(entries, len(Entry._fields)),
            *self.listed([(starts[piece], symbol.value) for arm, starts in copies
                          for piece, symbol in (plan.functions[arm] if plan.entries else ())]),
            *self.listed(self.constants, 3),
            *self.listed([self.bound(Bound("", site)) for site in plan.traced]),
            self.bound(Bound("", address)), *self.whole(identity),
            *self.whole(late[0]), *self.whole(late[1])])

    def bind_runtime(self, plan: tuple[Symbol, int]) -> None:
        """The fixed part uses the plan, and routines that the kernel does not export."""
        for target, nr in self.fixed:
            for index, each in enumerate(target.relocations[:nr]):
                symbol = each.symbol
                if symbol.section == SHN_UNDEF and symbol.name:
                    symbol, more = plan if symbol.name == "kb_plan" else self.bound(
                        self.originals.by_name(symbol, "kbench"))
                    if symbol.is_defined:
                        symbol, more = symbol._replace(value=symbol.value + more), 0
                    target.relocations[index] = self.relocation(each, each.offset, symbol, more)


def sign(kernel: Kernel, module: Path) -> None:
    """With the tree's own key, if it has one and the kernel would refuse the module without."""
    tree = kernel.tree
    key = tree.path / tree.config.get("CONFIG_MODULE_SIG_KEY", "").strip('"')
    if tree.has("MODULE_SIG") and key.is_file():
        output([tree.path / "scripts/sign-file", tree.config["CONFIG_MODULE_SIG_HASH"].strip('"'),
                key, tree.path / "certs/signing_key.x509", module], "cannot sign the module")


def build(kernel: Kernel, plan: Plan) -> Path:
    module = Module(kernel, plan)
    with step("linking the copies"):
        offsets = [placements.offsets(plan.arms, each) for each in range(plan.nr_placements)]
        copies = [(index, module.add_copy(arm, each)) for index, arm in enumerate(plan.arms)
                  for each in offsets]
        module.bind_runtime(module.add_plan(copies))
        path = Path(tempfile.mkdtemp(dir=kernel.work), f"{NAME}.ko")
        module.write(path)
        sign(kernel, path)
    return path


def arm_alone(version: Version, benchmarks: list[Benchmark]) -> tuple[Arm, list[Piece]]:
    """For benchmarks that call the kernel's own routines. Also returns their suites."""
    objects = {version.object(each.recipe): each for each in benchmarks}
    roots = [suites.read(version.kernel, code).root for code in objects]
    return Arm(Originals(version.kernel), objects, roots), roots


def plan_alone(version: Version, benchmarks: list[Benchmark], nr_placements: int) -> Plan:
    try:
        arm, roots = arm_alone(version, benchmarks)
    except CannotBind as reason:
        raise Failure(USAGE, str(reason)) from None
    return Plan([arm], nr_placements, [roots])
