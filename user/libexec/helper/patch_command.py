# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch: from a change of the kernel to a verdict."""

import shlex
from pathlib import Path
from typing import Optional

import copies
import disassembly
import patches
import runs
import suites
import two_kernels
from arguments import Arguments, spell
from kernels import SUITE_FOLDERS, Kernel, is_source
from objects import CompileError
from patches import Change
from reach import Analysis, Reached
from system import HELPER, SKIPPED, USAGE, Failure, parallel, say, some

# Each of the loop's four offsets in a cache line with each of the routine's.
NR_PLACEMENTS = 16
# Calls from a suite that the user names may be followed so many objects further.
MAX_DEPTH = 1

HELP = f"""\
usage: kbench patch [PATCH] [SUITE | FILE.c] [OPTION]...

Find the benchmarks whose code a patch changes, and say if it got faster.
PATCH is a commit, a range A..B, or a diff or mbox file; with none, the
uncommitted changes. Your tree, index and build are never changed.

  # Is what I am working on faster?
  kbench patch
  # The last commit, on a kernel that I have built
  kbench patch HEAD --kdir build
  # A series from the list, with my own benchmark
  kbench patch series.mbox gcd.c
  # Why is it faster?
  kbench patch HEAD --asm

Options:
      --threshold PCT       The smallest change that matters (2)
{runs.WHERE_HELP}

Exit status: 0 no regression; 1 a regression or a changed answer; 2 bad usage,
or the patch does not apply or compile; 4 no measured code changes, or there
is no verdict."""


def read_operands(operands: list[str]) -> tuple[Optional[str], list[str]]:
    """The patch, and the benchmarks."""
    known = {path.stem for folder in SUITE_FOLDERS
             for path in (HELPER.parents[2] / folder).glob("*.c")}
    named = [word for word in operands if word in known or word.endswith(".c")]
    rest = [word for word in operands if word not in named]
    if len(rest) > 1:
        raise Failure(USAGE, f"{rest[1]} is neither a .c file nor one of the suites: "
                      + ", ".join(sorted(known)))
    for word in named:
        if word not in known and not Path(word).is_file():
            raise Failure(USAGE, f"{word}: no such file")
    return rest[0] if rest else None, list(dict.fromkeys(named))


def read_change(name: Optional[str], source: Path, work: Path) -> Change:
    # Commits come from the kernel repository that the user is in, or else the source's own.
    top = (patches.git(Path.cwd(), "rev-parse", "--show-toplevel") or "").removesuffix("\n")
    patch = patches.read(name, Path(top) if top and is_source(Path(top)) else source)
    change = patches.apply(patch, source, work)
    if change.before == change.after:
        raise Failure(SKIPPED, f"no measured code changes: {name or 'the tree'} changes no file")
    return change


def prepare(arguments: Arguments, name: Optional[str], work: Path) -> tuple[Kernel, Change]:
    if source := runs.source_around(arguments):
        change = read_change(name, source, work)
        return runs.choose_kernel(arguments, change), change
    kernel = runs.choose_kernel(arguments)
    if not kernel.tree.has_objects:
        raise Failure(SKIPPED, f"{kernel.tree.path} holds only headers; a patch needs a kernel "
                      "that was built from source, such as --guest uml")
    return kernel, read_change(name, kernel.tree.source, work)


def find(analysis: Analysis, named: list[str], variants: list[str]) -> list[Reached]:
    kernel = analysis.kernel
    roots = [suites.recipe_of(kernel, word) for word in named] or list(kernel.suites.values())
    found = analysis.find(roots, variants, MAX_DEPTH if named else 0)
    reached = {"all", "default", *(name.lower() for each in found for name in each.variants)}
    if rest := [name for name in variants if name not in reached]:
        parallel(analysis.before.object, roots)
        suites.check_names(analysis.before, roots, rest)
    if found:
        if rest:
            say(f"not measured: {some(rest)}, whose code does not change")
        return found
    analysis.check_headers(roots)
    who = f"{some(variants or named)} does not reach" if variants or named else "no suite reaches"
    cure = "" if named else "; name a suite to search deeper, or give a FILE.c"
    raise Failure(SKIPPED, f"no measured code changes: {who} changed machine code in "
                  f"{some(analysis.change.after)}{cure}")


def labels_of(analysis: Analysis, found: list[Reached], typed: Arguments) -> dict[str, str]:
    options = [option for option in typed.options
               if option[0] not in ("--output", "--format", "--verbose")]
    labels = {"patch": analysis.change.title,
              "command": shlex.join(["kbench", "patch", *typed.operands, *spell(options)])}
    names = set()
    for index, arm in enumerate(analysis.arms):
        nodes = {node for each in found for node in each.changed[index]}
        labels[f"code_{arm.folder.name}"] = str(sum(arm.section(node).size for node in nodes
                                                    if arm.section(node).is_code))
        names |= {arm.name(node) for node in nodes if not arm.name(node).startswith(".")}
    return {**labels, "changed": ",".join(sorted(names))}


def note_unreached(analysis: Analysis, found: list[Reached]) -> None:
    reached = {recipe for each in found for recipe in each.objects}
    if rest := [copies.short(analysis.after, recipe) for recipe in analysis.after.patched
                if recipe not in reached]:
        say(f"not measured: the changes to {some(rest)}")


def judge(analysis: Analysis, found: list[Reached], runner: runs.Runner) -> int:
    kernel, arguments = analysis.kernel, runner.arguments
    doubled, links, reasons = [], [], {}
    for each in found:
        try:
            for recipe in each.objects:
                if name := analysis.needs_kbuild(recipe):
                    raise copies.CannotCopy(f"the patch changes {name}")
            before, after = copies.gather(list(analysis.arms), each.recipe, each.objects)
        except copies.CannotCopy as reason:
            reasons[each.name] = str(reason)
        else:
            doubled.append(each)
            # The control is the code from before, again.
            links.append([before, after, before])
    labels = labels_of(analysis, doubled or found, runner.typed)
    if not doubled:
        return two_kernels.judge(analysis, found, runner, {**labels, "why": reasons[found[0].name]})
    for name, why in reasons.items():
        say(f"not measured: {name}, which takes two kernels as {why}; name that suite to run it")

    for each in doubled:
        say(f"the patch changes {each.name}: {some(each.variants)}")
    module = copies.build(links, NR_PLACEMENTS, runner.work / "module")
    names = [each.name for each in doubled]
    variants = list(dict.fromkeys(name for each in doubled for name in each.variants))
    if arguments.has("--module"):
        return runs.save_module(module, kernel, arguments,
                                runs.run_words(runner.typed, names, variants))
    report = two_kernels.only_changed(runner.measure(kernel, module, names, variants), doubled)
    return runs.finish(arguments, runner.save(report, {**labels, "method": "one boot"}))


def main(arguments: Arguments, work: Path) -> int:
    name, named = read_operands(arguments.operands)
    if arguments.has("--baseline"):
        raise Failure(USAGE, "--baseline: the baseline of a patch is the code before it")
    runs.check(arguments)
    runner = runs.Runner(arguments, work)
    kernel, change = prepare(arguments, name, work)
    try:
        analysis = Analysis(kernel, change, work)
        found = find(analysis, named, arguments.variants)
        note_unreached(analysis, found)
        if arguments.has("--asm"):
            disassembly.show_change(analysis.arms, [
                {node for each in found for node in each.changed[arm]} for arm in (0, 1)])
            return 0
        return judge(analysis, found, runner)
    except CompileError as error:
        # The overlays' names mean nothing to the user.
        when = "before" if f"{work}/before/" in error.log else "after"
        raise Failure(USAGE, f"the code {when} the patch does not compile: "
                      + str(error).replace(f"{work}/{when}/source/", "")) from None
