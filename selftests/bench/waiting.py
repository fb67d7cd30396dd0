# SPDX-License-Identifier: GPL-2.0-only
"""How long a user waits after an edit, in seconds and in compilations of mm/slub.c."""

import functools
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Callable

import changes
from changes import plant, spin
from measure import KBENCH, TOP, VM, row, shell, timed

NR_EDITS = 3
STEP = re.compile(r"(?m)^kbench: +([\d.]+) s (.*)")
FUNCTIONS = {
    "lib/math/gcd.c": "gcd", "lib/find_bit.c": "_find_next_bit", "fs/file.c": "find_next_fd",
    "mm/slub.c": "slab_alloc_node", "lib/xarray.c": "xas_load", "lib/vsprintf.c": "put_dec",
    "mm/memory.c": "do_anonymous_page", "include/linux/bitops.h": "fns",
}


@functools.cache
def compilation_seconds() -> float:
    """By the command that kbuild recorded, with the object and its dependencies thrown away."""
    tree = shell(f"{VM}/kernel uml").stdout.strip()
    command = Path(tree, "mm/.slub.o.cmd").read_text().split("\n")[0].partition(" := ")[2]
    command = re.sub(r"-Wp,-M\S+", "", command).replace("-o mm/slub.o", "-o /dev/null")
    seconds = statistics.median(timed(f"cd {tree} && {command}")[0] for _ in range(3))
    row("compiling mm/slub.c", f"{seconds:.2f} s")
    return seconds


def wait(title: str, edit: Callable[[int], str], nr_edits: int = NR_EDITS) -> None:
    """Edit writes its files, and gives the command. A first run fills the caches."""
    waits: list[float] = []
    steps: dict[str, float] = defaultdict(float)
    nr_unjudged = 0
    for number in range(nr_edits + 1):
        command = edit(number)
        start = time.monotonic()
        done = shell(f"{command} --profile", check=False)
        waits.append(time.monotonic() - start)
        assert done.returncode in (0, 1, 4) and done.stdout, done.stderr
        if done.returncode == 4:
            nr_unjudged += 1
            print(done.stdout, file=sys.stderr)
        for seconds, name in STEP.findall(done.stderr) if number else ():
            steps[name.split()[0].rstrip(":")] += float(seconds) / nr_edits
    median, unit = statistics.median(waits[1:]), compilation_seconds()
    row(title, f"{median:.1f} s, {median / unit:.1f} compilations; the first time {waits[0]:.0f} s")
    if nr_unjudged:
        row("  runs that gave no verdict", f"{nr_unjudged} of {len(waits)}")
    print("   ", ", ".join(f"{name} {seconds:.1f}" for name, seconds in steps.items()), flush=True)


def patching(work: str, name: str, options: str, number: int) -> str:
    Path(work, "edit.diff").write_text(plant(name, FUNCTIONS[name], spin(100 + number)))
    return f"{KBENCH} patch {work}/edit.diff --guest uml {options}"


def trying(work: str, number: int) -> str:
    text = (TOP / "selftests/contract/kmalloc.c").read_text()
    Path(work, "edited.c").write_text(f"{text}int edit_{number};\n")
    return f"{KBENCH} try {work}/edited.c --guest uml"


def after_an_edit() -> None:
    """The benchmarks are kbench's own choice, and each run has another edit."""
    with tempfile.TemporaryDirectory() as work:
        wait("try", functools.partial(trying, work))
        for name in FUNCTIONS:
            wait(f"patch, {name}", functools.partial(patching, work, name, ""))
        wait("two kernels, lib/math/gcd.c",
             functools.partial(patching, work, "lib/math/gcd.c", "--two-kernels"), 1)


def in_a_new_tree() -> None:
    """The source is the guest's, with one commit on top and one edit beside it."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "old.diff").write_text(plant("fs/file.c", "find_next_fd", spin(1)))
        Path(work, "new.diff").write_text(plant("lib/math/gcd.c", "gcd", spin(100)))
        shell(f"cp -a {changes.source()} {work}/linux && cd {work}/linux && git init -q && "
              "git apply ../old.diff && git add -f lib/math && "
              "git -c user.name=A -c user.email=a@example.org commit -qm Base && "
              "git apply ../new.diff")
        for title in ("the first patch in a new tree", "the second"):
            start = time.monotonic()
            done = shell(f"cd {work}/linux && {KBENCH} patch", check=False)
            assert "Slower" in done.stdout, done.stderr
            row(title, f"{time.monotonic() - start:.0f} s")


SECTIONS = {"waits": after_an_edit, "new-tree": in_a_new_tree}
