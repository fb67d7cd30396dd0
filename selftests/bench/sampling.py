# SPDX-License-Identifier: GPL-2.0-only
"""Whether work that is put off is counted, and what looking for it costs."""

import json
import statistics
import tempfile
from pathlib import Path

from measure import KBENCH, TOP, Json, clocks, row, shell, spread

DEFERRED = TOP / "selftests/contract/deferred.c"
PERIODS = (64, 250, 1000, 4000, 16384, 100000, 1000000)
NR_BOOTS = 5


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


SECTIONS = {"bursts": bursts, "watching": watching}
