# SPDX-License-Identifier: GPL-2.0-only
"""Judge a patch whose code a module cannot hold twice, by booting a kernel for each arm."""

import os
import shutil
from pathlib import Path

import copies
import patches
import relink
import runs
import suites
from arguments import spell
from arms import Arm
from kernels import Kernel, Tree
from patches import Files
from reach import Analysis, Reached
from system import SKIPPED, Failure, say

# With two, the noise between boots can be told from what placement does.
BOOTS_A_PLACEMENT = 2


def only_changed(report: runs.Report, found: list[Reached]) -> runs.Report:
    """-f names a variant in every suite that has it, and its code may change in only one."""
    changed = {(each.name, variant) for each in found for variant in each.variants}
    for key, rows in report.items():
        if isinstance(rows, list):
            report[key] = [row for row in rows if "variant" not in row
                           or (row["suite"], row["variant"]) in changed]
    return report


def move_records(tree: Tree, moves: dict[Path, Path]) -> None:
    """Rename folders in kbuild's records, or it would take every command for a new one."""
    for record in tree.path.rglob(".*.cmd"):
        text = record.read_bytes()
        # The longer name first, as the build tree may be inside the source.
        for old in sorted(moves, key=lambda path: -len(bytes(path))):
            text = text.replace(bytes(old) + b"/", bytes(moves[old]) + b"/")
        record.write_bytes(text)


def build(arm: Arm, files: Files) -> Tree:
    """A copy of the build tree, brought to the state of this arm by kbuild."""
    assert arm.overlay
    base = arm.kernel.tree
    tree = relink.copy_tree(base, arm.folder / "tree")
    if base.source == base.path:
        patches.write(files, tree.path)
        source, words = tree.path, []
    else:
        source, words = arm.overlay.root, [f"O={tree.path}"]
        move_records(tree, {base.source: source, base.path: tree.path})
    for target in ("olddefconfig", "all"):
        tree.make(f"the kernel {arm.folder.name} the patch does not build", *words, target,
                  folder=source)
    return Tree(tree.path, tree.flags)


def keep(work: Path, name: str) -> None:
    """There is a result file for each boot, so -o names a folder."""
    for side in ("before", "after"):
        shutil.copytree(work / side / "results", Path(name, side))
    say(f"saved the results of each boot in {name}/before and {name}/after")


def judge(analysis: Analysis, found: list[Reached], runner: runs.Runner,
          labels: dict[str, str]) -> int:
    arguments, base = runner.arguments, analysis.kernel
    if base.is_here or arguments.has("--module"):
        raise Failure(SKIPPED, f"this patch takes two kernels and so a guest, as {labels['why']}")
    if os.path.lexists(arguments.value("--output")):
        raise Failure(SKIPPED, f"this patch takes two kernels, as {labels['why']}; "
                      "-o must then name a new folder")
    say(f"using two kernels, which takes minutes, as {labels['why']}")
    objects = {recipe.built.relative_to(base.tree.path) for each in found for recipe in each.objects
               if recipe.built and not analysis.before.is_own(recipe)}
    names = [each.name for each in found]
    variants = list(dict.fromkeys(name for each in found for name in each.variants))

    sides = []
    for arm, files in zip(analysis.arms, (analysis.change.before, analysis.change.after)):
        say(f"building the kernel {arm.folder.name} the patch")
        tree = build(arm, files)
        # Only a patch to C files is sure to leave kbench.ko as it is.
        is_kept = all(name.endswith(".c") for name in files) and not tree.has("MODVERSIONS")
        kernel = base if is_kept else Kernel(["--kdir", tree.path, "--into", arm.folder / "kbench"])
        recipes = [kernel.suites[each.recipe.source.stem] if each.recipe.built else
                   suites.recipe_of(kernel, str(each.recipe.source)) for each in found]
        module = copies.build_alone(Arm(kernel, arm.folder / "suites"), recipes, copies.NR_OFFSETS,
                                    arm.folder / "module")
        images = relink.images(tree, objects, arm.folder / "images", copies.NR_OFFSETS)
        (arm.folder / "results").mkdir()
        sides.append((arm.folder / "results", kernel, module, images))

    nr_boots = BOOTS_A_PLACEMENT * copies.NR_OFFSETS
    is_wrong = False
    for boot in range(nr_boots):
        say(f"boot {boot + 1} of {nr_boots} of each kernel")
        placement = boot % copies.NR_OFFSETS
        # They take turns to go first, so that a drift falls on both.
        for results, kernel, module, images in sides[::-1] if boot % 2 else sides:
            report = runner.measure(kernel, module, names, variants, ["--image", images[placement]])
            own = {"method": "two kernels", "placement": str(placement + 1)}
            runner.save(only_changed(report, found), {**labels, **own}, results)
            is_wrong |= results == sides[1][0] and any(
                row["status"] == "wrong" for row in report.get("omitted", []))
        # More boots would only time wrong code.
        if is_wrong:
            break

    if arguments.has("--output"):
        keep(runner.work, arguments.value("--output"))
    options = [option for option in arguments.for_output if option[0] != "--output"]
    return runs.tool("compare", *spell(options), *(str(side[0]) for side in sides))
