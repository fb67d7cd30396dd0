# SPDX-License-Identifier: GPL-2.0-only
"""objdump's listings, with labels in place of addresses so that two can be compared."""

import difflib
import functools
import os
import re
from pathlib import Path
from typing import Iterable, NamedTuple

from arms import UNTIMED, Arm, Node, stable
from elf import Elf
from objects import Recipe
from reach import has_state
from system import SKIPPED, USAGE, Failure, output, some

# The slow paths of an allocator would fill thousands of lines.
MAX_FUNCTIONS = 12

HEADING = re.compile(r"([0-9a-f]+) <(.+)>:$")
INSTRUCTION = re.compile(r" *([0-9a-f]+):\t(.*)")
RELOCATION = re.compile(r"\t+ *[0-9a-f]+: (R_\w+)\t(\S+)")
TARGET = re.compile(r"\b([0-9a-f]+) <([^>]+)>")
# An x86 displacement counts from the end of its own four bytes.
RELATIVE = re.compile(r"R_X86_64_(PLT|PC)32")


class Function(NamedTuple):
    name: str
    section: str
    instructions: dict[int, str]

    def lines(self) -> list[str]:
        targets = {int(found[1], 16) for text in self.instructions.values()
                   for found in TARGET.finditer(text)}
        labels = {address: number for number, address in
                  enumerate(sorted(targets & self.instructions.keys()), 1)}

        def label(found: "re.Match[str]") -> str:
            number = labels.get(int(found[1], 16))
            return f".L{number}" if number else found[2]

        return [f"{self.name}:", *(
            (f".L{labels[address]}:" if address in labels else "").ljust(8)
            + TARGET.sub(label, text) for address, text in self.instructions.items())]


@functools.cache
def functions(objdump: str, path: Path) -> dict[tuple[str, int], Function]:
    """By section and address."""
    listing = output([objdump, "-dr", "--no-show-raw-insn", path], f"cannot disassemble {path}")
    found, section, address = {}, "", 0
    instructions: dict[int, str] = {}
    for line in listing.splitlines():
        if line.startswith("Disassembly of section "):
            section = line.split()[-1].removesuffix(":")
        elif match := HEADING.match(line):
            instructions = {}
            found[section, int(match[1], 16)] = Function(stable(match[2]), section, instructions)
        elif match := RELOCATION.match(line):
            name = match[2].removesuffix("-0x4") if RELATIVE.match(match[1]) else match[2]
            name = stable(re.sub(r"^\.(text|rodata|data|bss)\.", "", name))
            text, nr = TARGET.subn(lambda _: name, instructions[address])
            instructions[address] = text if nr else f"{text}  # {name}"
        elif match := INSTRUCTION.match(line):
            address = int(match[1], 16)
            instructions[address] = match[2].expandtabs().rstrip()
    return found


def listing(arm: Arm, node: Node) -> list[str]:
    every = functions(arm.kernel.tree.prefix + "objdump", arm.object(node.recipe).path)
    return [line for function in every.values()
            if function.section == arm.section(node).name
            and not function.name.startswith(("__pfx_", "__cfi_")) for line in function.lines()]


def show_variant(arm: Arm, title: str, run: Node) -> None:
    def enters(caller: Recipe, _: Recipe, name: str) -> bool:
        return not UNTIMED.match(name) and (arm.is_own(caller) or not has_state(caller))

    code = [node for node in arm.walk([run], enters)
            if arm.section(node).is_code and listing(arm, node)]
    print(f"# {title}")
    for node in code[:MAX_FUNCTIONS]:
        print("\n".join(listing(arm, node)), end="\n\n")
    if code[MAX_FUNCTIONS:]:
        print(f"# Not shown: {some(map(arm.name, code[MAX_FUNCTIONS:]))}\n")
    if not arm.kernel.tree.has_objects:
        print("# The kernel's own routines are not shown: only its headers are here.\n")


def show_change(arms: Iterable[Arm], changed: Iterable[set[Node]]) -> None:
    old, new = ({(node.recipe.source, arm.name(node), stable(arm.section(node).name)):
                 listing(arm, node) or [f"data: {arm.fingerprint(node).hex()[:8]}"]
                 for node in nodes} for arm, nodes in zip(arms, changed))
    for key in sorted(old.keys() | new.keys()):
        for line in difflib.unified_diff(old.get(key, []), new.get(key, []), f"before/{key[1]}",
                                         f"after/{key[1]}", n=1 << 20, lineterm=""):
            print(line)


def show_tool(suites: list[str], names: list[str]) -> None:
    """The user side's loops. The tool says where they are, counted from its entry point."""
    path = Path(os.environ["KBENCH_TOOL"])
    entry = Elf(path).entry
    every = {address: function for (_, address), function in functions("objdump", path).items()}
    loops = [words for words in map(str.split, os.environ["KBENCH_LOOPS"].splitlines())
             if words[0] in suites or "all" in suites]
    loops = [words for words in loops if words[1] in names or "all" in names
             or (not names and words[2] == "0") or ("default" in names and words is loops[0])]
    if not loops:
        raise Failure(USAGE, "the user side has no such variant; for the kernel's, "
                      f"run kbench try {suites[0]} --asm")
    for suite, variant, _, offset in loops:
        queue = [entry + int(offset)]
        if queue[0] not in every:
            raise Failure(SKIPPED, f"{path} has no symbols; try kbench try {suite} --asm")
        print(f"# {suite} {variant}, user side")
        for address in queue:
            print("\n".join(every[address].lines()), end="\n\n")
            for text in every[address].instructions.values():
                queue += [target for found in TARGET.finditer(text)
                          if (target := int(found[1], 16)) in every and target not in queue
                          and every[target].section == ".text"]
