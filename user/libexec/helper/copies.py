# SPDX-License-Identifier: GPL-2.0-only
"""Link a suite and the code that it times many times over, each at other addresses."""

import random
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import suites
from arms import Arm, Graph, stable
from elf import SHN_UNDEF, STB_WEAK
from kernels import Kernel
from objects import Recipe, as_built
from system import HELPER, USAGE, Failure, output, parallel

LINE, STEP, PAGE = 64, 16, 4096
NR_OFFSETS = LINE // STEP
# Products in the field of four elements. They give each pair of functions that use
# different rows every pair of offsets once in 16 placements.
PRODUCTS = ((0, 0, 0, 0), (0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2))
# A copy must not export, register or start anything.
DISCARDED = (".export_symbol *ksymtab* *kcrctab* .modinfo .initcall* .con_initcall* .exitcall* "
             ".init.setup __param __modver __tracepoints_ptrs _ftrace_events _ftrace_eval_map "
             "__bpf_raw_tp_map _error_injection_whitelist _kprobe_blacklist .comment .note.gnu.*")
# Objects that are copied only because the kernel does not export what is used of them.
MAX_CALLEES = 4
MOVABLE = re.compile(r"\.text|\.(noinstr|sched|spinlock|ref)\.text")


class CannotCopy(Exception):
    """The code works only as the kernel's one instance. The message says why."""


class Linked(NamedTuple):
    """What goes into each copy of one arm."""

    arm: Arm
    symbol: str
    objects: list[Recipe]
    graph: Graph


def short(arm: Arm, recipe: Recipe) -> str:
    return str(recipe.source).removeprefix(f"{arm.kernel.tree.source}/")


def unexported(arm: Arm, graph: Graph) -> set[Recipe]:
    """The objects that this code can only use by way of a copy."""
    found = set()
    for node in graph:
        for symbol in arm.symbols(node):
            if symbol.section != SHN_UNDEF or symbol.name in arm.kernel.exports:
                continue
            if not (definer := arm.definer(symbol.name)):
                continue
            # The object as built may settle it, without compiling anything.
            if definer.built and not arm.is_own(definer):
                elf = as_built(definer.built)
                target = elf.defined.get(symbol.name)
                if target and elf.sections[target.section].is_state:
                    raise CannotCopy(f"{short(arm, definer)} has global state ({symbol.name})")
            found.add(definer)
    return found


def check(arm: Arm, graph: Graph) -> None:
    exports = arm.kernel.exports
    for node in graph:
        elf, name = arm.object(node.recipe), short(arm, node.recipe)
        if not arm.is_own(node.recipe):
            if arm.section(node).is_state:
                raise CannotCopy(f"{name} has global state ({arm.name(node)})")
            if name.endswith(".S") and arm.section(node).name == ".altinstructions":
                raise CannotCopy(f"{name} is assembly with alternatives")
        # Loading a module writes to the keys of all its static branches, used or not.
        keys = [each.symbol for index, section in enumerate(elf.sections)
                if section.name == "__jump_table" for each in elf.relocations[index]]
        for symbol in (*arm.symbols(node), *keys):
            if (symbol.section == SHN_UNDEF and symbol.name and symbol.binding != STB_WEAK
                    and symbol.name not in exports
                    and (symbol in keys or not arm.definer(symbol.name))):
                raise CannotCopy(f"{name} uses {symbol.name}, which the kernel does not export")


def gather(arms: list[Arm], recipe: Recipe, wanted: set[Recipe]) -> list[Linked]:
    """Every arm gets the same objects, so that its calls are bound in the same way."""
    objects = {recipe, *wanted}
    while True:
        graphs = [arm.walk([suites.read(arm, recipe).root],
                           lambda _, callee, name: callee in objects) for arm in arms]
        needed: set[Recipe] = set()
        for arm, graph in zip(arms, graphs):
            check(arm, graph)
            needed |= unexported(arm, graph)
        if needed <= objects:
            break
        objects |= needed
        if sum(not arms[0].is_own(each) for each in objects - wanted) > MAX_CALLEES:
            raise CannotCopy("it calls too much of the kernel that is not exported")
    ordered = sorted(objects, key=lambda each: (each != recipe, each.source))
    return [Linked(arm, suites.read(arm, recipe).symbol, ordered, graph)
            for arm, graph in zip(arms, graphs)]


def addresses(links: list[Linked], placement: int) -> dict[tuple[Recipe, str], int]:
    """Where in a copy each function starts. The linker rounds up to its own alignment.

    All arms get the same addresses, and each four placements in a row give a
    function each of the four offsets in a cache line.
    """
    room: dict[tuple[Recipe, str], int] = {}
    step: dict[tuple[Recipe, str], int] = {}
    for link in links:
        for node in link.graph:
            section = link.arm.section(node)
            if section.is_code and MOVABLE.match(section.name):
                key = node.recipe, stable(section.name)
                room[key] = max(room.get(key, 0), section.size + section.alignment)
                step[key] = min(step.get(key, STEP), max(section.alignment, 1))

    chance = random.Random(placement)
    block, turn = divmod(placement, NR_OFFSETS)
    found, line = {}, chance.randrange(PAGE // LINE)
    for index, key in enumerate(room):
        # With several arms, the loops and the kernel's routines never share a row.
        row = (index % 4 if len(links) == 1 else 0 if links[0].arm.is_own(key[0]) else
               1 + index % 3)
        offset = turn ^ PRODUCTS[row][block % NR_OFFSETS]
        found[key] = line * LINE + offset * STEP + chance.randrange(0, STEP, step[key])
        line += 2 + room[key] // LINE + chance.randrange(4)
    return found


def stubs(link: Linked, folder: Path) -> list[Path]:
    """Stand-ins for unexported symbols that only unused parts of the objects refer to."""
    arm = link.arm
    elves = [arm.object(recipe) for recipe in link.objects]
    names = {name for elf in elves for name, symbol in elf.undefined.items()
             if symbol.binding != STB_WEAK and name not in arm.kernel.exports}
    names -= {name for elf in elves for name in elf.defined}
    if not names:
        return []
    source = folder / f"{arm.folder.name}-stubs.c"
    source.write_text("static void unused(void) { for (;;) ; }\n" + "".join(
        f'void stub{index}(void) asm("{name}") __attribute__((alias("unused")));\n'
        for index, name in enumerate(sorted(names))))
    elf, _ = arm.kernel.recipe_for(source).compile(lambda path: path, source.with_suffix(".o"))
    return [elf.path]


def link_copy(link: Linked, extra: list[Path], places: dict[tuple[Recipe, str], int],
              target: Path) -> None:
    arm, tree = link.arm, link.arm.kernel.tree
    placed = sorted((places[key], f"*/{arm.object(node.recipe).path.name}({section.name})")
                    for node in link.graph for section in [arm.section(node)]
                    if (key := (node.recipe, stable(section.name))) in places)
    lines = "".join(f"\t\t. = MAX(., {address}); {name}\n" for address, name in placed)
    script = target.with_suffix(".lds")
    script.write_text(f"SECTIONS {{\n\t/DISCARD/ : {{ *({DISCARDED}) }}\n"
                      f"\t.text 0 : ALIGN({PAGE}) {{\n{lines}\t\t*(.text .text.*)\n"
                      f"\t}} ={tree.fill}\n"
                      "\t.rodata 0 : { *(.rodata .rodata.*) }\n}\n")
    output([*tree.linker, "-T", script, "-o", target,
            *(arm.object(recipe).path for recipe in link.objects), *extra], "cannot link a copy")
    output([tree.prefix + "objcopy", "--redefine-sym", f"{link.symbol}={target.stem}",
            "-G", target.stem, target], "cannot rename a copy")


def make_module(kernel: Kernel, folder: Path, objects: list[Path], sources: list[Path]) -> Path:
    """Have kbuild make a module of finished objects and of C files."""
    output([*kernel.tree.linker, "-o", folder / "code.o", *objects], "cannot link")
    # modpost reads this record, which kbuild writes only for objects that it makes.
    (folder / ".code.o.cmd").touch()
    for source in sources:
        shutil.copy(source, folder)
    (folder / "Kbuild").write_text(
        "obj-m := kbench_copies.o\n"
        f"kbench_copies-y := code.o {' '.join(source.stem + '.o' for source in sources)}\n"
        f"ccflags-y := -I{kernel.module}/include\n"
        f"KBUILD_EXTRA_SYMBOLS := {kernel.module}/Module.symvers\n")
    kernel.tree.make("the module does not build", f"M={folder}", "CONFIG_DEBUG_INFO_BTF_MODULES=",
                     "modules")
    return folder / "kbench_copies.ko"


def build(all_links: list[list[Linked]], nr_placements: int, folder: Path) -> Path:
    """A module of these suites. Each has a list of arms, in which one may come twice."""
    kernel = all_links[0][0].arm.kernel
    jobs, tables, namespaces = [], [], set()
    for number, links in enumerate(all_links):
        own = folder / str(number)
        own.mkdir(parents=True)
        extras = {link.arm: stubs(link, own) for link in links[:2]}
        places = [addresses(links, placement) for placement in range(nr_placements)]
        copies = [(link, extras[link.arm], each, own / f"kb_copy_{number}_{arm}_{placement}.o")
                  for arm, link in enumerate(links) for placement, each in enumerate(places)]
        jobs += copies
        tables.append([copy[-1].stem for copy in copies])
        namespaces |= {kernel.exports.get(name) for link in links for recipe in link.objects
                       for name in link.arm.object(recipe).undefined}
    parallel(lambda job: link_copy(*job), jobs)

    (folder / "copies.h").write_text("\n".join([
        f"#define NR_ARMS {len(all_links[0])}", f"#define NR_PLACEMENTS {nr_placements}",
        *(f"extern const struct kb_suite {name};" for table in tables for name in table),
        "static const struct kb_suite *const copies[][NR_ARMS * NR_PLACEMENTS] = {",
        *(f"\t{{ {', '.join('&' + name for name in table)} }}," for table in tables), "};",
        *(f'MODULE_INFO(import_ns, "{name}");' for name in namespaces if name), ""]))
    return make_module(kernel, folder, [job[-1] for job in jobs], [HELPER / "register.c"])


def build_alone(arm: Arm, recipes: list[Recipe], nr_placements: int, folder: Path) -> Path:
    """A module of suites that call the kernel's own routines."""
    try:
        return build([gather([arm], recipe, set()) for recipe in recipes], nr_placements, folder)
    except CannotCopy as reason:
        raise Failure(USAGE, f"a module cannot run this code: {reason}") from None
