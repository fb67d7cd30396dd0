# SPDX-License-Identifier: GPL-2.0-only
"""Find a benchmark's source, and read its suite from the object without running it."""

import functools
import os
import re
import struct
from pathlib import Path
from typing import NamedTuple, Optional, Sequence

from elf.reader import Place
from elf.objects import Object, Piece, walk
from kbuild.kernel import Kernel
from kbuild.recipes import Recipe
from kbuild.version import Version
from system import DRIVER, TOP, USAGE, Failure, digest, replace, some

# KBENCH_MAX_NAME in include/uapi/kbench.h.
MAX_NAME = 31
LIBRARY = {path.stem: path for path in sorted((TOP / "user/benchmarks").glob("*.c"))}
BUILT_IN = [path.stem for folder in ("common", "module")
            for path in sorted((TOP / folder / "suites").glob("*.c"))]
INCLUDED_SOURCE = re.compile(rb'(?m)^([ \t]*#[ \t]*include[ \t]*)["<]([^">\n]+\.c)[">]')


class Benchmark(NamedTuple):
    # As the user would name it: a suite, a benchmark of the library, or a file.
    operand: str
    recipe: Recipe
    # The kernel's own C files that it includes.
    homes: tuple[Recipe, ...] = ()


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
    # None if kbench.ko has its loop.
    run: Optional[Piece]


class Suite(NamedTuple):
    name: str
    root: Piece
    variants: list[Variant]


def is_benchmark(operand: str) -> bool:
    return operand in BUILT_IN or operand in LIBRARY or operand.endswith(".c")


def names_in(operand: str) -> list[str]:
    """The benchmarks that an operand names, with commas between. Nothing if it is no such list."""
    names = [operand] if os.path.isfile(operand) else operand.split(",")
    if not all(map(is_benchmark, names)):
        return []
    for name in names:
        if name.endswith(".c") and not os.path.isfile(name):
            raise Failure(USAGE, f"{name}: no such file")
    return names


def needs_of(operand: str) -> list[str]:
    """The options that a file names in a comment, as in "Needs: CONFIG_LZO_COMPRESS"."""
    path = LIBRARY.get(operand, Path(operand))
    text = path.read_text(errors="replace") if operand not in BUILT_IN else ""
    return re.findall(r"CONFIG_\w+", " ".join(re.findall(r"(?m)^\W*Needs: (.*)", text)))


def find(kernel: Kernel, operand: str, reserved: Sequence[str] = ()) -> Benchmark:
    """Reserved names the tool's commands, which a suite cannot be called."""
    if operand in BUILT_IN:
        recipe = kernel.suites[operand]
        return Benchmark(operand, recipe.for_file(recipe.source, "-DKBENCH_COPY"))
    path = LIBRARY.get(operand) or Path(os.path.abspath(operand))
    name = re.sub(r"[^A-Za-z0-9_]", "_", path.stem)[:MAX_NAME]
    name += "_c" if name in reserved else ""
    flags = ["-DKBENCH_COPY", f'-DKBENCH_NAME="{name}"', "-idirafter", str(kernel.tree.source)]
    homes = []

    def from_the_tree(found: "re.Match[bytes]") -> bytes:
        """However the user spelt its path, the file must be the one of the arm being built."""
        parts = Path(os.fsdecode(found[2])).parts
        for first in range(len(parts) - 1) if kernel.tree.has_objects else ():
            if parts[first] not in "/.." and (home := kernel.tree.recipe("/".join(parts[first:]))):
                homes.append(home)
                return found[1] + os.fsencode(f"<{kernel.tree.name_of(home)}>")
        return found[0]

    text = INCLUDED_SOURCE.sub(from_the_tree, path.read_bytes())
    if not homes:
        return Benchmark(operand, kernel.recipe_for(path, *flags))
    quoted = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    copy, text = kernel.cache / f"{digest(path)}.c", b'#line 1 "%s"\n%s' % (quoted, text)
    if not copy.exists() or copy.read_bytes() != text:
        replace(copy, text)
    return Benchmark(operand, homes[0].for_file(copy, f"-I{kernel.module}/include", "-iquote",
                                                str(path.parent), *flags), tuple(homes))


@functools.cache
def layout(kernel: Kernel) -> Layout:
    elf = Version(kernel, "layout").object(kernel.recipe_for(DRIVER / "bind/runtime/layout.c")).elf
    # KASAN puts a red zone after it.
    contents = elf.contents(elf.place("kb_layout").section)
    return Layout(*struct.unpack_from(elf.order + "8I", contents))


def is_module(code: Object) -> bool:
    return "init_module" in code.elf.defined


@functools.cache
def read(kernel: Kernel, code: Object) -> Suite:
    elf, where = code.elf, layout(kernel)
    symbols = [name for name, symbol in elf.defined.items()
               if name.startswith("kb_suite_") and symbol.size == where.suite_size]
    if len(symbols) != 1:
        raise Failure(USAGE, f"{code.name} " + (
            f"defines several suites: {some(symbols)}" if symbols else
            "has no KBENCH(name) { ... } and no suite named kb_suite_NAME"))

    suite = elf.place(symbols[0])
    table = elf.follow(suite, where.variants)
    variants = []
    for index in range(elf.number(Place(suite.section, suite.offset + where.nr_variants), 4)):
        assert table
        place = Place(table.section, table.offset + index * where.variant_size)
        # A table that is KB_UNCOUNTED ends with an entry that has no name.
        if not (name := elf.string(place, where.variant_name)):
            break
        on_request = elf.number(Place(place.section, place.offset + where.on_request), 1)
        run = elf.follow(place, where.run)
        variants.append(Variant(name, bool(on_request), run and code.whole(run.section)))
    return Suite(elf.string(suite, where.suite_name), code.whole(suite.section), variants)


def registered_by(kernel: Kernel, code: Object) -> list[str]:
    """The suites that a module's own init function adds, or adds variants to."""
    elf, where = code.elf, layout(kernel)
    init = code.whole(elf.place("init_module").section)
    names = [elf.string(Place(piece.index, 0), where.suite_name) for piece in walk([init])
             if piece.end == where.suite_size and piece.symbols and not piece.section.is_code]
    if "kbench_register_variant" in elf.undefined:
        texts = {each.target.contents for each in init.references if each.target}
        names += [name for name in BUILT_IN if name.encode() + b"\0" in texts]
    if not any(names):
        raise Failure(USAGE, f"cannot tell which suite {code.name} registers with kbench")
    return [name for name in names if name]


def check_names(suites: list[Suite], names: Sequence[str]) -> None:
    """A misspelt variant must not pass for one whose code is unchanged."""
    known = [variant.name.lower() for suite in suites for variant in suite.variants]
    for name in names:
        if name not in ("all", "default", *known):
            raise Failure(USAGE, f"-f {name}: no such variant; " + (
                f"there are {', '.join(known)}" if len(suites) == 1 else "see kbench list"))


def choose(variants: list[Variant], names: Sequence[str]) -> list[Variant]:
    """As -f does."""
    return [variant for variant in variants
            if variant.name.lower() in names or "all" in names or not (names or variant.on_request)
            or ("default" in names and variant is variants[0])]
