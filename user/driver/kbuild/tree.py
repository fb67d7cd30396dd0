# SPDX-License-Identifier: GPL-2.0-only
"""A folder in which a kernel was built, or the headers of one."""

import functools
import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple, Optional

from kbuild.recipes import Recipe, absolute, program_stamp, read_recipe, read_record
from source.edits import KBUILD_FILE
from system import USAGE, VM, Failure, cache, cause, output, run, script


class Architecture(NamedTuple):
    name: str
    option: str
    image: str


ARCHITECTURES = [Architecture(*line.split()[:3])
                 for line in (VM / "architectures").read_text().splitlines() if line[0] != "#"]
SOURCE_FILE = re.compile(rf"(?<!\.mod)\.[chS]$|{KBUILD_FILE.pattern}")


def is_source(folder: Path) -> bool:
    return all((folder / name).exists() for name in ("Kconfig", "Makefile", "lib", "kernel"))


def enclosing_source() -> Optional[Path]:
    """The top of the kernel source that the current folder is in, if it is in one."""
    return next((each for each in (Path.cwd(), *Path.cwd().parents) if is_source(each)), None)


def version_of(source: Path) -> str:
    return ".".join(re.findall(r"(?m)^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)",
                               (source / "Makefile").read_text(errors="replace")))


def read_config(text: str) -> dict[str, str]:
    return {name or unset: value.strip() if name else "n" for name, value, unset in re.findall(
        r"(?m)^\s*(CONFIG_\w+)=(.*)|^# (CONFIG_\w+) is not set", text)}


def architecture_of(config: dict[str, str]) -> Optional[Architecture]:
    return next((each for each in ARCHITECTURES if config.get(f"CONFIG_{each.option}") == "y"),
                None)


class Tree:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        link = self.path / "source"
        self.source = link.resolve() if link.exists() else self.path
        if not (self.path / ".config").exists():
            raise Failure(USAGE, f"{path} is not configured: build a kernel there first")
        self.config = read_config((self.path / ".config").read_text(errors="replace"))
        self.arch = architecture_of(self.config) or Architecture("", "", "vmlinux")

    def has(self, option: str) -> bool:
        return self.config.get(f"CONFIG_{option}") == "y"

    @property
    def has_objects(self) -> bool:
        return (self.path / "vmlinux.a").exists() and (self.path / "vmlinux").exists()

    @property
    def is_x86(self) -> bool:
        return self.has("X86") or self.has("UML")

    @property
    def moves_at_boot(self) -> bool:
        """From Linux 6.10, s390 runs at another address than it is linked at, random or not."""
        return self.has("RANDOMIZE_BASE") or "CONFIG_KERNEL_IMAGE_BASE" in self.config

    @functools.cached_property
    def flags(self) -> list[str]:
        """The variables that kbuild needs for it."""
        return shlex.split(script("kernel", "flags", self.path))

    @property
    def prefix(self) -> str:
        """What the names of its binutils start with."""
        return "".join(flag.partition("=")[2] for flag in self.flags
                       if flag.startswith("CROSS_COMPILE="))

    @property
    def release(self) -> str:
        return (self.path / "include/config/kernel.release").read_text().strip()

    @property
    def compiler_stamp(self) -> int:
        """Of the compiler that last built it, as that program is now."""
        return program_stamp(read_record(self.path / "kernel/bounds.s")[1].partition(" ")[0])

    @functools.cached_property
    def edited_since_build(self) -> list[str]:
        """The source files that are newer than the kernel. Nobody edits those in the cache."""
        if self.source.is_relative_to(cache()) or not self.has_objects:
            return []
        listing = run(["find", ".", "(", "-name", ".*?", "-o", "-name", "generated", "-o", "-path",
                       "./include/config", ")", "-prune", "-o", "-newer", self.path / "vmlinux",
                       "-type", "f", "-printf", r"%P\0"], self.source).stdout
        # The build and the cache may lie inside the source.
        others = {self.path, cache()} - {self.source, *self.source.parents}
        return sorted(name for name in listing.split("\0") if SOURCE_FILE.search(name)
                      and others.isdisjoint((self.source / name).parents))

    def may_be_made_from(self, name: str) -> bool:
        """A quick guess, by the objects that are linked into the kernel."""
        built = self.path / name
        if name.endswith((".c", ".S")):
            return built.with_suffix(".o") in self.members
        return bool(re.match(r"(arch/\w+/)?include/", name)) or built.parent in self.folders

    @functools.cached_property
    def folders(self) -> set[Path]:
        """Those that hold the kernel's objects."""
        return {each.parent for each in self.members}

    def make(self, what: str, *words: str) -> None:
        """For short jobs. A kernel is built by vm/kernel, which shows how far it is."""
        done = run(["make", "-s", f"-j{os.cpu_count()}", "-C", self.path, *self.flags, *words])
        if done.returncode:
            raise Failure(USAGE, f"{what}: {cause(done.stderr)}")

    @functools.cached_property
    def members(self) -> set[Path]:
        """The objects that are linked into the kernel."""
        archives = [name for name in ("vmlinux.a", "lib/lib.a") if (self.path / name).exists()]
        return {absolute(self.path, name) for archive in archives
                for name in output(["ar", "t", archive], f"cannot read {self.path / archive}",
                                   self.path).splitlines()}

    def name_of(self, recipe: Recipe) -> str:
        """Its source file, from the top of the tree if it is in there."""
        return str(recipe.source).removeprefix(f"{self.path}/").removeprefix(f"{self.source}/")

    def recipe(self, name: str) -> Optional[Recipe]:
        """For a source file that makes one of the kernel's own objects."""
        built = (self.path / name).with_suffix(".o")
        recipe = read_recipe(built, self.path) if built in self.members else None
        return recipe if recipe and self.name_of(recipe) == name else None

    @functools.cached_property
    def recipes(self) -> list[Recipe]:
        return [recipe for built in sorted(self.members)
                if (recipe := read_recipe(built, self.path))]
