# SPDX-License-Identifier: GPL-2.0-only
"""For vm/compare and vm/bisect: boot kernels that the user has built, at several placements.

The request has a tree and a folder for its results, once or twice; boots and placements; and
the shell command that measures.
"""

import functools
import json
import sys
from pathlib import Path

from bind.disassembly import UNTIMED
from guest import boot
from guest.turns import Side, boot_in_turns
from kbuild import relink, workspace
from kbuild.kernel import Kernel
from kbuild.tree import Tree
from kbuild.version import as_built
from request import Request
from system import SKIPPED, Failure, Words, step

SECONDS = 300


def called_objects(kernel: Kernel) -> set[str]:
    """Those that the built-in suites call, and those that these call in turn."""
    tree = kernel.tree
    definers = {name: path for path in tree.members for name in as_built(path, "").elf.defined}
    level = {recipe.source.with_suffix(".o") for recipe in kernel.suites.values()}
    found: set[Path] = set()
    for _ in range(2):
        level = {definers[name] for path in level for name in as_built(path, "").elf.undefined
                 if name in definers and not UNTIMED.match(name)}
        found |= level
    return {str(path.relative_to(tree.path)) for path in found}


def measure(request: Request, kernel: Kernel, options: Words, title: str) -> boot.Report:
    with step(title):
        done = boot.shell(request, boot.Session(kernel, None, boot=options), request.value("run"),
                          SECONDS)
    sys.stderr.write(done.stderr)
    if done.returncode:
        raise Failure(min(done.returncode, SKIPPED), f"no results from {kernel.tree.path}")
    return dict(json.loads(done.stdout))


def side_of(request: Request, kdir: str, folder: Path) -> Side:
    kernel = Kernel(["--kdir", Tree(Path(kdir)).path], request.work)
    nr, base = int(request.value("placements")), kernel.tree
    boots: list[Words] = [[]]
    if nr > 1:
        copy = request.within(folder.name).work / "tree"
        workspace.copy_build(base, copy if base.source == base.path else base.source, copy)
        boots = [["--image", image.boot]
                 for image in relink.images(Tree(copy), called_objects(kernel), nr)]
    return Side(folder, [functools.partial(measure, request, kernel, each) for each in boots])


def main(request: Request) -> int:
    try:
        sides = [side_of(request, kdir, Path(folder))
                 for kdir, folder in zip(request.values("tree"), request.values("folder"))]
    except Failure as failure:
        raise Failure(SKIPPED, str(failure), failure.details) from None
    try:
        boot_in_turns(sides, int(request.value("boots")))
    except boot.Crash as crash:
        raise Failure(SKIPPED, "a kernel cannot be booted", crash.details) from None
    return 0
