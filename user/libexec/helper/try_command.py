# SPDX-License-Identifier: GPL-2.0-only
"""kbench try: from one C file to a table."""

import shlex
import sys
from pathlib import Path
from typing import Callable

import copies
import disassembly
import runs
import suites
from arguments import Arguments, spell
from arms import Arm
from objects import CompileError, Recipe
from system import USAGE, Failure, parallel

# Each of the four offsets in a cache line, twice.
NR_PLACEMENTS = 8

HELP = f"""\
usage: kbench try FILE.c | SUITE [OPTION]...

Build a benchmark of kernel code, boot a guest, measure, and print the table.
The least file is #include <kbench/bench.h> and KBENCH(name) {{ one operation }}.

  # What does this code cost?
  kbench try alloc.c
  # On my own kernel, and keep the result
  kbench try alloc.c --kdir ~/linux/build -o alloc.json
  # What did the compiler make of it?
  kbench try alloc.c --asm

Options:
{runs.WHERE_HELP}

Exit status: 0 success; 1 a wrong answer, a crash or a hang; 2 bad usage or a
compile error; 4 what was asked for is not available here."""


def compile_file(arm: Arm, recipe: Recipe) -> None:
    """The compiler's own words are the best guide to a user's mistake."""
    jobs: list[Callable[[], object]] = [lambda: arm.object(recipe),
                                        lambda: suites.layout(arm.kernel, arm.folder.parent)]
    try:
        parallel(lambda job: job(), jobs)
    except CompileError as error:
        sys.stderr.write(error.log)
        raise Failure(USAGE, f"{recipe.source} does not compile") from None
    sys.stderr.write(arm.warnings[recipe])


def show(arm: Arm, recipe: Recipe, names: list[str]) -> int:
    if suites.is_module(arm.object(recipe)):
        raise Failure(USAGE, "--asm takes a KBENCH file or a kb_suite_NAME, not a whole module")
    suites.check_names(arm, [recipe], names)
    suite = suites.read(arm, recipe)
    for variant in suites.choose(suite.variants, names):
        disassembly.show_variant(arm, f"{suite.name} {variant.name}", variant.run)
    return 0


def main(arguments: Arguments, work: Path) -> int:
    if len(arguments.operands) != 1:
        raise Failure(USAGE, "try takes one FILE.c (kbench try --help)")
    operand = arguments.operands[0]
    if operand.endswith(".c") and not Path(operand).is_file():
        raise Failure(USAGE, f"{operand}: no such file")
    runs.check(arguments)
    runner = runs.Runner(arguments, work)
    kernel = runs.choose_kernel(arguments)
    arm = Arm(kernel, work / "objects")
    recipe = suites.recipe_of(kernel, operand)
    compile_file(arm, recipe)
    if arguments.has("--asm"):
        return show(arm, recipe, arguments.variants)

    if suites.is_module(arm.object(recipe)):
        # It registers itself, so there can be only one of it.
        names = suites.registered_by(arm, recipe)
        elf, _ = recipe.compile(arm.redirect, work / "module.o")
        module = copies.make_module(kernel, arm.folder, [elf.path], [])
    else:
        names = [suites.read(arm, recipe).name]
        module = copies.build_alone(arm, [recipe], NR_PLACEMENTS, work / "module")
    if arguments.has("--module"):
        return runs.save_module(module, kernel, arguments,
                                runs.run_words(runner.typed, names, arguments.variants))

    report = runner.measure(kernel, module, names, arguments.variants)
    report["run"]["command"] = shlex.join(["try", operand, *spell(runner.typed.options)])
    return runs.finish(arguments, runner.save(report, {}))
