# SPDX-License-Identifier: GPL-2.0-only
"""How samples are taken: work that is put off, cold caches, and stopping early."""

import json
import statistics
import tempfile
from pathlib import Path

from measure import KBENCH, TOP, Json, clocks, row, shell, spread

DEFERRED = TOP / "selftests/contract/deferred.c"
PERIODS = (64, 250, 1000, 4000, 16384, 100000, 1000000)
NR_BOOTS = 5
CHASE = """#include <kbench/bench.h>
static void *lines[64][8] __aligned(64);
static void **at;
KBENCH_SETUP() { for (int i = 0; i < 64; i++) lines[i][0] = at = lines[(13 * i + 7) % 64]; }
KBENCH_PURE(nothing) { kb_keep(0); }
KBENCH_PURE(loads_64) { for (int i = 0; i < 64; i++) at = *at; kb_keep(at); }
"""


def tried(args: str) -> Json:
    return dict(json.loads(shell(f"{KBENCH} try {args} --format json").stdout))


def bursts() -> None:
    """Every body does the same work on average, so the steady one gives the true mean."""
    for period in PERIODS:
        report = tried(f"{DEFERRED} --period {period}")
        results = {each["variant"]: each for each in report["results"]}
        truth = clocks(results["steady"])
        for name in ("in_a_static", "in_the_input", "at_random"):
            found = results.get(name)
            row(f"one burst in {period} calls, {name}: error",
                f"{100 * (clocks(found) / truth - 1):+.1f}%, {found['quality']}" if found
                else "omitted")


def watching() -> None:
    """The same pure body, watched and not."""
    with tempfile.TemporaryDirectory() as work:
        for macro in ("KBENCH_PURE", "KBENCH_ATOMIC"):
            Path(work, "root.c").write_text("#include <kbench/bench.h>\n"
                                            f"{macro}(root) {{ kb_keep(int_sqrt(kb_any())); }}\n")
            reports = [tried(f"{work}/root.c") for _ in range(NR_BOOTS)]
            results = [each["results"][0] for each in reports]
            seconds = statistics.median(each["run"]["kernel_seconds"] for each in reports)
            row(f"{macro}: run; spread; taken for bursty",
                f"{seconds:.2f} s; {spread({macro: [clocks(each) for each in results]})}; "
                f"{sum('sample_ops' in each for each in results)} of {NR_BOOTS}")


def cold() -> None:
    """A chain of loads through 4 KiB, each of which is a hit in L1 when it is warm."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "chase.c").write_text(CHASE)
        for flag in ("", "--cold"):
            for result in tried(f"{work}/chase.c {flag}")["results"]:
                row(f"{result['variant']} {flag}",
                    f"{clocks(result):.0f} clocks, {result['quality']}")


def stopping() -> None:
    """Seeded, so it is the same on any CPU."""
    program = TOP / "build/selftests/stopping_test"
    shell(f"make -C {TOP}/selftests {program}")
    for line in shell(f"KBENCH_EFFORT=100 {program}").stdout.splitlines():
        if "tables differ" in line:
            print(f"  {line[2:]}")


SECTIONS = {"bursts": bursts, "watching": watching, "cold": cold, "stopping": stopping}
