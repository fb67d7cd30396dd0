# SPDX-License-Identifier: GPL-2.0-only
"""Link a built kernel again, with padding in front of the routines that suites call."""

import os
import shutil
from pathlib import Path
from typing import Iterable

from arguments import Arguments
from arms import Arm
from copies import LINE, NR_OFFSETS, STEP
from kernels import Kernel, Tree
from objects import as_built
from reach import neighbourhood
from system import USAGE, Failure, output

HELP = """\
usage: main.py relink TREE DIR NR

Put NR boot images of the build tree TREE, each with its routines at other
addresses, in DIR as 1, 2 and so on. There are at most 4. TREE is not changed."""


def copy_tree(tree: Tree, folder: Path) -> Tree:
    """Times are kept, so that kbuild finds the copy as up to date as the original."""
    folder.mkdir(parents=True)
    output(["cp", "-a", "--reflink=auto", "-t", folder,
            *(path for path in tree.path.iterdir()
              if path.name != ".git" and not folder.is_relative_to(path))],
           f"cannot copy {tree.path}")
    return Tree(folder, tree.flags)


def pad(tree: Tree, original: Path, target: Path, offset: int) -> None:
    """Start an object's code at this offset in a line, or the next that its alignment allows."""
    script = tree.path / "padding.lds"
    script.write_text("SECTIONS {\n" + "".join(
        f"\t{section.name} 0 : ALIGN({LINE}) {{ . += {offset}; *({section.name}) }} ={tree.fill}\n"
        for section in as_built(original).sections
        if section.name in (".text", ".noinstr.text", ".sched.text", ".spinlock.text")) + "}\n")
    output([*tree.linker, "-T", script, "-o", target, original], f"cannot pad {target}")


def images(tree: Tree, objects: Iterable[Path], folder: Path, nr: int) -> list[Path]:
    """The tree must be a copy. The objects' names start from its top."""
    folder.mkdir(parents=True, exist_ok=True)
    originals = {tree.path / name: tree.path / f"{name}.original" for name in sorted(objects)
                 if (tree.path / name).exists()}
    for path, original in originals.items():
        path.rename(original)
    for placement in range(nr):
        for index, (path, original) in enumerate(originals.items()):
            pad(tree, original, path, (placement ^ index % NR_OFFSETS) * STEP)
        (tree.path / "vmlinux.a").unlink()
        # With no folder to descend into, nothing is compiled from a source that has moved on.
        tree.make("cannot link the kernel again", "build-dir=", tree.image.name)
        shutil.copy(tree.image, folder / str(placement + 1))
    return [folder / str(placement + 1) for placement in range(nr)]


def main(arguments: Arguments, work: Path) -> int:
    if len(arguments.operands) != 3:
        raise Failure(USAGE, HELP.splitlines()[0])
    kdir, folder, nr = arguments.operands
    kernel = Kernel(["--kdir", kdir])
    arm = Arm(kernel, work / "objects")
    objects = [recipe.built.relative_to(kernel.tree.path)
               for recipe in neighbourhood([arm], list(kernel.suites.values()), 0)
               if recipe.built and not arm.is_own(recipe)]
    images(copy_tree(kernel.tree, work / "tree"), objects, Path(os.path.abspath(folder)),
           min(int(nr), NR_OFFSETS))
    return 0
