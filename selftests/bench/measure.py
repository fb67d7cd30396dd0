# SPDX-License-Identifier: GPL-2.0-only
"""Running kbench, and the figures that every section takes from its results."""

import functools
import json
import shlex
import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, Hashable, Iterable, Mapping

TOP = Path(__file__).resolve().parents[2]
KBENCH = str(TOP / "build/kbench")
VM = TOP / "selftests/vm"
# What perf bench mem find_bit runs: 78 cells and two loops.
PERF_WORK = "find_bit --pattern even -f for_each_set_bit,test_bit"
NR_RUNS = 20

Json = dict[str, Any]


def shell(command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, shell=True, check=check, capture_output=True, text=True)


def timed(command: str) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.monotonic()
    done = shell(command)
    return time.monotonic() - start, done


def peak_mib(command: str) -> float:
    """The largest resident set of the command or of any of its children."""
    done = shell(f"/usr/bin/time -f %M {command} >/dev/null", check=False)
    return int(done.stderr.split()[-1]) / 1024


def kbench(args: str) -> Json:
    return dict(json.loads(shell(f"{KBENCH} {args} --format json").stdout))


def in_guest(args: str, options: str = "") -> Json:
    command = shlex.quote(f"kbench {args} --format json")
    return dict(json.loads(shell(f"{VM}/run {options} -- {command}").stdout))


@functools.cache
def perf_work(side: str) -> list[Json]:
    """Whole runs: each a process on the user side, and a boot on the kernel's."""
    args = f"{PERF_WORK} --side {side} --profile"
    return [kbench(args) if side == "user" else in_guest(args) for _ in range(NR_RUNS)]


def key(result: Json) -> tuple[Any, ...]:
    return (result["variant"], *result["params"].values())


def clocks(result: Json, name: str = "ns") -> float:
    return float(result[name] * result["ghz"])


def quiet(report: Json) -> list[Json]:
    return [result for result in report["results"] if result["quality"] == "quiet"]


def is_quiet(report: Json) -> bool:
    return len(quiet(report)) >= 0.9 * len(report["results"])


def by_key(reports: Iterable[Json]) -> dict[Hashable, list[Json]]:
    groups: dict[Hashable, list[Json]] = defaultdict(list)
    for report in reports:
        for result in quiet(report):
            groups[key(result)].append(result)
    return groups


def spread(series: Mapping[Hashable, list[float]]) -> str:
    """The coefficient of variation across runs: its median / 90th percentile."""
    shares = sorted(100 * statistics.stdev(values) / statistics.mean(values)
                    for values in series.values() if len(values) > 1)
    if not shares:
        return "no quiet runs"
    return f"{statistics.median(shares):.2f}% / {shares[len(shares) * 9 // 10]:.2f}%"


def row(name: str, figure: str) -> None:
    print(f"  {name:<56} {figure}", flush=True)
