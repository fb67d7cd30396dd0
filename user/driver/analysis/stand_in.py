# SPDX-License-Identifier: GPL-2.0-only
"""User-Mode Linux stands in for x86-64. Check that a patch does the same in both."""

import re
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple, Optional

import cache
from kbuild import make, workspace
from kbuild.options import Settings
from kbuild.recipes import Recipe, read_recipe
from kbuild.tree import Tree, version_of
from kbuild.version import CompileError, Version
from request import Request
from source.declarations import Declarations
from source.edits import Edits, find_edits
from source.statements import items_of
from system import digest, parallel, some, step
from analysis.analysis import Analysis
from analysis.difference import source_name

# For a header, so many of the files that use it are tried.
NR_USERS = 2
UML_FILES = ("arch/um/", "arch/x86/um/")
# What a kernel for one CPU compiles away, and what User-Mode Linux does in software.
FREE_ON_ONE_CPU = r"_*(raw_|bit_)?(spin|read|write)_(un|try|seq|sequn)?lock\w*|smp_(mb|store_mb)"
IN_SOFTWARE = r"_*(this|raw)_cpu_\w+|(raw_)?local_(irq|lock|unlock)\w*"
SHARED = re.compile(r"\w*(lock|atomic|refcount|cmpxchg|xchg|kref|percpu_counter|mutex|rwsem|"
                    r"smp_|test_and_|cacheline|WRITE_ONCE)\w*|(down|up)_(read|write)\w*")
DEFERS = re.compile(r"call_s?rcu\w*|kv?free_rcu\w*|(queue|schedule|mod)_\w*work\w*|task_work_add|"
                    r"irq_work_queue\w*|tasklet_\w*schedule|_*raise_softirq\w*")


class Objection(NamedTuple):
    reason: str
    # The patch changes nothing at all on x86-64.
    is_only_here: bool = False


def changed_words(analysis: Analysis) -> set[str]:
    """Those that some function, macro or type uses more or less often than it did."""
    found: set[str] = set()
    for name in analysis.change.edited:
        old, new = (Counter((item.owner, word) for item in items_of(files[name])
                            if item.counter or not item.parent for word in item.words)
                    if name.endswith((".c", ".h")) else Counter()
                    for files in (analysis.change.before, analysis.change.after))
        found |= {word for _, word in (old - new) + (new - old)}
    return found


def touches_shared_data(analysis: Analysis) -> bool:
    return any(SHARED.fullmatch(word.replace("block", "").replace("clock", ""))
               for word in changed_words(analysis))


def changes_deferral(analysis: Analysis) -> bool:
    return any(map(DEFERS.fullmatch, changed_words(analysis)))


def x86_headers(source: Tree, settings: Settings) -> Tree:
    """A tree for x86-64 that is configured, and has only its generated headers."""
    def prepare(folder: Path) -> None:
        with step("preparing the headers of x86-64, once"):
            top = source.source
            if top == source.path:
                top = folder / "source"
                workspace.link_source(source.source, top)
            tree = make.configure(top, folder / "tree", make.Plan("x86_64"))
            with open(tree.path / ".config", "a") as config:
                config.write(make.config_text(settings.options))
            make.briefly(tree, "cannot prepare the headers of x86-64", "olddefconfig", "prepare0")

    state = digest(source.source, version_of(source.source), settings.options)
    return Tree(cache.filled(f"derived-x86-{state[:8]}", state, prepare) / "tree")


def is_in_x86(name: str) -> bool:
    return name.endswith((".c", ".h")) and not name.startswith(UML_FILES)


def recipes_for(analysis: Analysis, name: str, generic: Recipe, x86: Tree) -> dict[str, Recipe]:
    """The files through which an edit is seen, each compiled with its own -I and -D."""
    tree = analysis.before.tree
    plain = read_recipe(tree.path / "kernel/bounds.s", tree.path)
    readers = sorted(analysis.readers(name), key=lambda each: (
        analysis.name_of(each) not in analysis.compared, analysis.name_of(each) != name))
    return {file: generic.for_file(x86.source / file, f"-I{(x86.source / file).parent}", *(
        word for word in recipe.compiler if plain and word not in plain.compiler
        and word.startswith(("-D", "-I")) and word != "-I"))
        for recipe, file in [(each, analysis.name_of(each)) for each in readers
                             if is_in_x86(analysis.name_of(each))][:NR_USERS]}


def changed(declarations: list[Declarations], edits: Edits) -> set[str]:
    """The edited functions that change. Of a macro or a type, only whether any code does."""
    edited = set(edits.functions)
    if not edited:
        return {"its code"} if any(each.added or each.removed for each in declarations) else set()
    found = {source_name(name) for each in declarations for name in each.functions}
    has_more = edits.macros and found - edited or any(each.layout for each in declarations)
    return found & edited | ({"more code"} if has_more else set())


def objection(request: Request, analysis: Analysis, settings: Settings) -> Optional[Objection]:
    """Why a verdict from this kernel would not be one for x86-64, if it would not."""
    change, base = analysis.change, analysis.before
    names = [name for name in change.edited if analysis.is_kernel_source(name)
             and analysis.has_code_edits(name)]
    if not base.tree.has("UML") or not names or request.asm:
        return None
    only_here = {name for name in names if name.startswith(UML_FILES)}
    only_there = {name for name in names
                  if name.startswith("arch/x86/") and not analysis.readers(name)} - only_here
    if names := [name for name in names if is_in_x86(name) and analysis.readers(name)]:
        x86 = x86_headers(base.tree, settings)
        generic = read_recipe(x86.path / "kernel/bounds.s", x86.path)
        assert generic
        versions = [Version(base.kernel.with_tree(x86), "x86", {
            name: version.files.get(str(version.tree.source / name), files[name])
            for name in files}) for version, files in zip(analysis.versions,
                                                          (change.before, change.after))]
    failures, in_both = [], set[str]()
    for name in names:
        assert generic
        recipes = recipes_for(analysis, name, generic, x86)
        edits = find_edits(change.before[name], change.after[name])
        try:
            with step("compiling the patch for x86-64"):
                texts = [parallel(lambda each: each.preprocess(recipe), versions)
                         for recipe in recipes.values()]
                there = changed([Declarations(*pair) for pair in texts], edits)
        except CompileError as error:
            failures.append(f"{name} cannot be preprocessed for x86-64 ({error})")
            continue
        here = changed([analysis.declarations(file, analysis.recipes(recipe))
                        for recipe in analysis.readers(name)
                        if (file := analysis.name_of(recipe)) in recipes], edits)
        only_there |= {f"{each} in {name}" for each in there - here}
        only_here |= {f"{each} in {name}" for each in here - there}
        in_both |= here & there
    unlike = IN_SOFTWARE if base.tree.has("SMP") else f"{IN_SOFTWARE}|{FREE_ON_ONE_CPU}"
    if words := [word for word in changed_words(analysis) if re.fullmatch(unlike, word)]:
        failures.append(f"the patch changes uses of {some(words, 2)}, whose cost on x86-64 is not "
                        "that in this User-Mode Linux")
    if not only_there and not only_here and not failures:
        return None
    words = [word for word in request.typed
             if word not in ("--guest", "uml", "--guest=uml")]
    cure = (["--arch", "x86_64"] if request.kdir or request.guest not in ("", "uml")
            or base.tree.source.parent.name.startswith("source-") else
            ["--guest", "x86", "--metric", "instructions"])
    end = words.index("--") if "--" in words else len(words)
    facts = [f"{some(names)} only {where}" for names, where in (
        (only_there, "on x86-64"), (only_here, "in User-Mode Linux")) if names]
    reason = f"the patch changes {' and '.join(facts)}" if facts else failures[0]
    command = shlex.join(["kbench", *words[:end], *cure])
    is_only_here = bool(only_here) and not in_both and not any(
        name.startswith(UML_FILES) for name in only_here)
    return Objection(f"{reason}; to check x86-64, run {command}", is_only_here)
