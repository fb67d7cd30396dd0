# SPDX-License-Identifier: GPL-2.0-only
"""A kernel's build tree, with kbench.ko built for it."""

import functools
import shlex
from pathlib import Path
from typing import Optional, Sequence

from objects import Recipe, absolute, read_recipe
from system import FAILED, NR_CPUS, SKIPPED, USAGE, VM, Failure, Words, output, run

SUITE_FOLDERS = ("common/suites", "module/suites")
IMAGES = {"UML": "linux", "X86": "arch/x86/boot/bzImage", "ARM64": "arch/arm64/boot/Image",
          "ARM": "arch/arm/boot/zImage", "RISCV": "arch/riscv/boot/Image",
          "S390": "arch/s390/boot/bzImage"}


def is_source(folder: Path) -> bool:
    return all((folder / name).exists() for name in ("Kconfig", "Makefile", "lib", "kernel"))


class Tree:
    """A folder in which a kernel was built, or the headers of one."""

    def __init__(self, path: Path, flags: Sequence[str] = ()) -> None:
        self.path = path.resolve()
        # The variables that kbuild needs for it.
        self.flags = flags
        link = self.path / "source"
        self.source = link.resolve() if link.exists() else self.path
        if not (self.path / ".config").exists():
            raise Failure(USAGE, f"{path} is not configured: build a kernel there first")
        self.config = set((self.path / ".config").read_text(errors="replace").splitlines())

    def has(self, option: str) -> bool:
        return f"CONFIG_{option}=y" in self.config

    @property
    def has_objects(self) -> bool:
        return (self.path / "vmlinux.a").exists()

    @property
    def prefix(self) -> str:
        """What the names of its binutils start with."""
        return "".join(flag.partition("=")[2] for flag in self.flags
                       if flag.startswith("CROSS_COMPILE="))

    @property
    def linker(self) -> list[str]:
        return [self.prefix + "ld", "-r", *(["-m", "elf_i386"] if self.has("X86_32") else [])]

    @property
    def fill(self) -> str:
        """What a linker script puts in gaps: on x86 int3, as objtool expects."""
        return "0xcccccccc" if self.has("X86") or self.has("UML") else "0"

    @property
    def image(self) -> Path:
        return self.path / next(name for option, name in IMAGES.items() if self.has(option))

    def make(self, what: str, *words: str, folder: Optional[Path] = None) -> None:
        output(["make", "-s", f"-j{NR_CPUS}", "-C", folder or self.path, *self.flags, *words], what)

    @functools.cached_property
    def definers(self) -> dict[str, Path]:
        """The object that defines each of the kernel's global symbols."""
        if not self.has_objects:
            return {}
        listing = output([self.prefix + "nm", "-g", "--defined-only", "vmlinux.a"],
                         f"cannot read the objects of {self.path}", self.path)
        definers, member = {}, self.path
        for words in map(str.split, listing.splitlines()):
            if len(words) == 1:
                member = absolute(self.path, words[0].removesuffix(":"))
            elif words and (words[1] not in "VW" or words[2] not in definers):
                definers[words[2]] = member
        return definers


class Kernel:
    """Where to run: one of our guests, a build tree to boot, or the running kernel."""

    def __init__(self, where: Words, is_here: bool = False) -> None:
        # The options that tell the vm scripts of this kernel.
        self.where = where
        self.is_here = is_here
        done = run([VM / "build", *where], show="stderr")
        if done.returncode:
            raise Failure(USAGE if done.returncode == USAGE else FAILED)
        facts = dict(line.split("=", 1) for line in done.stdout.splitlines())
        # KCFLAGS are for kbench's own code, and the recipes have them.
        self.tree = Tree(Path(facts["kdir"]), [flag for flag in shlex.split(facts["make"])
                                               if not flag.startswith("KCFLAGS=")])
        self.module = Path(facts["module"])

    def recipe(self, built: Path) -> Optional[Recipe]:
        return read_recipe(built, self.tree.path)

    def own_recipes(self, *folders: str) -> dict[str, Recipe]:
        """Those of kbench.ko's objects that are in these folders, by name."""
        return {source.stem: recipe for folder in folders
                for source in sorted((self.module / folder).glob("*.c"))
                if (recipe := self.recipe(source.with_suffix(".o")))}

    @functools.cached_property
    def suites(self) -> dict[str, Recipe]:
        return self.own_recipes(*SUITE_FOLDERS)

    def recipe_for(self, source: Path, *flags: str) -> Recipe:
        """Compile any file as a suite is."""
        if not self.suites:
            raise Failure(SKIPPED, f"kbuild left no record of its commands in {self.module}")
        return next(iter(self.suites.values())).for_file(source, *flags)

    @functools.cached_property
    def exports(self) -> dict[str, str]:
        """The symbols that a module can use, each with its namespace or an empty one."""
        rows = [line.split("\t") for folder in (self.tree.path, self.module)
                for line in (folder / "Module.symvers").read_text().splitlines()]
        return {"__this_module": "", **{row[1]: "".join(row[4:5]) for row in rows}}
