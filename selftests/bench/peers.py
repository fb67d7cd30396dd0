# SPDX-License-Identifier: GPL-2.0-only
"""Time and spread, beside perf and the kernel's own benchmark."""

import csv
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Hashable

from measure import (PERF_WORK, VM, Json, by_key, clocks, is_quiet, kbench, key, perf_work,
                     quiet, row, shell, spread, timed)

NR_PERF_RUNS = 3
NR_BOOTS = 10
SIDES = ("user", "kernel")


def run_perf() -> float:
    seconds = []
    series: dict[Hashable, list[float]] = defaultdict(list)
    for _ in range(NR_PERF_RUNS):
        took, done = timed("perf bench mem find_bit")
        seconds.append(took)
        for index, usec in enumerate(re.findall(r"took: +([\d.]+) usec", done.stdout)):
            series[index].append(float(usec))
    row(f"perf bench mem find_bit, {NR_PERF_RUNS} runs",
        f"{median(seconds):.1f} s, {spread(series)}")
    return median(seconds)


def run_kernels_own() -> None:
    module = shell(f"{VM}/kernel uml").stdout.strip() + "/lib/find_bit_benchmark.ko"
    series: dict[Hashable, list[float]] = defaultdict(list)
    for _ in range(NR_BOOTS):
        log = shell(f"{VM}/run --copy {module} -- 'insmod find_bit_benchmark.ko; dmesg'").stdout
        # insmod tries twice, since the module always ends by failing.
        for index, ns in enumerate(re.findall(r"find_\w+: +(\d+) ns", log)[:14]):
            series[index].append(float(ns))
    row(f"lib/find_bit_benchmark.c, its own cases, {NR_BOOTS} boots", spread(series))


def find_bit() -> None:
    """Each row: the median time of a run, and the spread across runs."""
    perf_seconds = run_perf()
    run_kernels_own()
    for side in SIDES:
        runs = perf_work(side)
        times = sorted(run["run"]["seconds"] for run in runs)
        groups = by_key(runs[:NR_BOOTS])
        in_clocks = {name: [clocks(result) for result in group] for name, group in groups.items()}
        in_ns = {name: [result["ns"] for result in group] for name, group in groups.items()}
        row(f"kbench, {side} side, at equal clock rate",
            f"{median(times):.2f} s, {spread(in_clocks)}")
        row("  in ns, with the clock rate left in", spread(in_ns))
        row("  times faster than perf: median run, best run",
            f"{perf_seconds / median(times):.0f}x, {perf_seconds / times[0]:.0f}x")
        row("  runs with nine results in ten quiet", f"{sum(map(is_quiet, runs))} of {len(runs)}")


def agreeing_winners(runs: list[Json]) -> str:
    ours = {name: median(map(clocks, group)) for name, group in by_key(runs).items()}
    agreed = total = 0
    with open(Path(__file__).with_name("perf-find-bit-2020.csv"), encoding="ascii") as table:
        for cell in csv.DictReader(table):
            ratio = float(cell["for_each_ns"]) / float(cell["test_bit_ns"])
            if max(ratio, 1 / ratio) < 1.5:
                continue
            params = (int(cell["bits"]), int(cell["set"]), "even", 1, "call")
            pair = [ours.get((loop, *params)) for loop in ("for_each_set_bit", "test_bit")]
            total += 1
            if pair[0] and pair[1]:
                agreed += (pair[0] > pair[1]) == (ratio > 1)
    return f"{agreed} of {total}"


def steadiness() -> None:
    for side in SIDES:
        held = []
        for group in by_key(perf_work(side)).values():
            centre = median(map(clocks, group))
            held += [clocks(each, "ns_low") <= centre <= clocks(each, "ns_high") for each in group]
        row(f"{side}: intervals that hold the median of all runs",
            f"{100 * mean(held or [False]):.1f}%")
        row(f"{side}: same winner as the corrected table of 2020",
            agreeing_winners(perf_work(side)))
    row("user: a cell alone against the sweep: median / 90% / worst", alone(perf_work("user")))


def alone(runs: list[Json]) -> str:
    groups = by_key(runs)
    shares = sorted(100 * abs(clocks(result) / median(map(clocks, groups[key(result)])) - 1)
                    for bits, weight in {name[1:3] for name in map(key, runs[0]["results"])}
                    for result in quiet(kbench(f"{PERF_WORK} --side user --max-time 2 "
                                               f"--bits {bits} --set {weight}"))
                    if groups.get(key(result))) or [0]
    return f"{median(shares):.2f}% / {shares[len(shares) * 9 // 10]:.2f}% / {shares[-1]:.0f}%"


def busy() -> None:
    groups = by_key(perf_work("user"))
    for where, cpu in (("the same CPU", "0"), ("another CPU", "1")):
        with subprocess.Popen(["taskset", "-c", cpu, "sh", "-c", "while :; do :; done"]) as hog:
            try:
                runs = [kbench(f"{PERF_WORK} --side user -C 0") for _ in range(3)]
            finally:
                hog.kill()
        report_deviations(f"a busy process on {where}", runs, groups)
    report_deviations("no busy process", perf_work("user")[:3], groups)


def report_deviations(name: str, runs: list[Json], groups: dict[Hashable, list[Json]]) -> None:
    off = [clocks(result) / median(map(clocks, groups[key(result)])) - 1
           for run in runs for result in quiet(run) if groups.get(key(result))]
    total = sum(len(run["results"]) for run in runs)
    wrong = sum(abs(share) > 0.02 for share in off)
    row(f"{name}: within 2% or noisy; median shift",
        f"{100 * (1 - wrong / total):.1f}%; {100 * median(off or [0]):+.2f}%")


SECTIONS = {"peers": find_bit, "steadiness": steadiness, "busy": busy}
