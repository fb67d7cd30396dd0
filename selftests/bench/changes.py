# SPDX-License-Identifier: GPL-2.0-only
"""Patches for tests and benchmarks, made from Debian's kernel sources when they are needed."""

import difflib
import functools
import re
import subprocess
from pathlib import Path

VM = Path(__file__).resolve().parents[1] / "vm"
FIND_BIT = "lib/find_bit.c"


@functools.cache
def source(version: str = "") -> Path:
    done = subprocess.run([VM / "kernel", "source", *version.split()], check=True, text=True,
                          stdout=subprocess.PIPE)
    return Path(done.stdout.strip())


def text(name: str, version: str = "") -> str:
    return (source(version) / name).read_text()


def between(name: str, old: str, new: str) -> str:
    assert old != new
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{name}",
                                        f"b/{name}"))


def diff(name: str, new: str, backwards: bool = False, version: str = "") -> str:
    """From the uml guest's file to a new text, or the other way."""
    old = text(name, version)
    return between(name, new, old) if backwards else between(name, old, new)


def definition(code: str, function: str) -> str:
    found = re.search(rf"(?m)^(?:\w[^;\n(]*\b)?{function}\([^;{{]*\)\n\{{\n(?:.*\n)*?\}}\n", code)
    assert found, function
    return found[0]


def edit(name: str, old: str, new: str, version: str = "") -> str:
    return diff(name, text(name, version).replace(old, new, 1), version=version)


def new_file(name: str, contents: str) -> str:
    return "".join(difflib.unified_diff([], contents.splitlines(True), "/dev/null", f"b/{name}"))


def planted(code: str, function: str, statement: str) -> str:
    old = definition(code, function)
    return code.replace(old, old.replace("\n{\n", f"\n{{\n\t{statement}\n", 1), 1)


def plant(name: str, function: str, statement: str, version: str = "") -> str:
    """A patch that makes a function start with this statement."""
    return diff(name, planted(text(name, version), function, statement), version=version)


def spin(nr: int) -> str:
    return f'for (int spin = 0; spin < {nr}; spin++) asm volatile("" : "+r" (spin));'


def padding(nr_bytes: int) -> str:
    """Unrelated code in front of lib/find_bit.c's."""
    return diff(FIND_BIT, text(FIND_BIT).replace(
        "#include", f'asm(".text; .skip {nr_bytes}, 0xcc");\n#include', 1))


def fns() -> str:
    """Linux 6.10's rewrite, which the guest has already."""
    name = "include/linux/bitops.h"
    old, new = definition(text(name, "6.1"), "fns"), definition(text(name), "fns")
    return diff(name, text(name).replace(new, old), backwards=True)


def sort() -> str:
    """What happened to sort() between 6.1 and the guest's kernel."""
    return diff("lib/sort.c", text("lib/sort.c", "6.1"), backwards=True)


def euclid() -> str:
    """Euclid's gcd() in place of the newest kernel's binary one."""
    name = "lib/math/gcd.c"
    old = definition(text(name, "next"), "gcd")
    body = "{\n\twhile (b) {\n\t\ta %= b;\n\t\tswap(a, b);\n\t}\n\treturn a;\n}\n"
    return edit(name, old, old.partition("{")[0] + body, "next")


def base64() -> str:
    """The newest kernel's, whose functions take more arguments."""
    return "".join(diff(name, text(name, "next"))
                   for name in ("lib/base64.c", "include/linux/base64.h"))
