# SPDX-License-Identifier: GPL-2.0-only
"""What "kbench history" finds in real boots, with and without planted changes, and its cost."""

import functools
import json
import random
import re
import statistics
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import Callable, Iterable

from measure import KBENCH, TOP, Json, by_key, clocks, in_guest, key, peak_mib, row, shell, timed

NR_BOOTS = 60
NR_TRIALS = 100
WORK = "find_bit --side kernel --bits 64,512,2048 --set 2,32 --pattern even"

# By how much a run's planted results are slower.
Factor = Callable[[int], float]


@functools.cache
def boots() -> list[Json]:
    return [in_guest(WORK) for _ in range(NR_BOOTS)]


def write(folder: str, runs: Iterable[Json]) -> None:
    for night, run in enumerate(runs):
        date = f"{datetime(2026, 1, 1) + timedelta(night):%FT%TZ}"
        Path(folder, f"{night}.json").write_text(
            json.dumps({**run, "run": {**run["run"], "date": date}}))


def changes(runs: Iterable[Json]) -> list[Json]:
    with tempfile.TemporaryDirectory() as work:
        write(work, runs)
        output = shell(f"{KBENCH} history --format json {work}", check=False).stdout
    return list(json.loads(output)["changes"])


def planted(runs: list[Json], targets: list[Json], factor: Factor) -> Iterable[Json]:
    keys = {key(target) for target in targets}
    for night, run in enumerate(runs):
        yield {**run, "results": [
            {**result, "samples": [[factor(night) * ns for ns in replica]
                                   for replica in result["samples"]]}
            if key(result) in keys else result for result in run["results"]]}


def finds(chance: random.Random, whole_variant: bool, kind: str) -> bool:
    """One trial, on the boots in a new order. Every result is as likely a target as any other."""
    runs = chance.sample(boots(), NR_BOOTS)
    one = chance.choice(runs[0]["results"])
    targets = [each for each in runs[0]["results"]
               if each is one or (whole_variant and each["variant"] == one["variant"])]
    at = chance.randrange(10, NR_BOOTS - 10) if kind == "step" else chance.randrange(NR_BOOTS - 30)

    def factor(night: int) -> float:
        if kind == "step":
            return 1.02 if night >= at else 1
        return 1.002 ** min(max(night - at, 0), 30)

    return any(key(change) in map(key, targets) and change["kind"] == kind and change["change"] > 0
               and (kind == "drift" or abs(int(Path(change["first_bad"]).stem) - at) <= 1)
               for change in changes(planted(runs, targets, factor)))


def detection() -> None:
    chance = random.Random(1)
    results = [result for run in boots() for result in run["results"]]
    noise = sorted(100 * statistics.stdev(map(clocks, group)) / statistics.mean(map(clocks, group))
                   for group in by_key(boots()).values() if len(group) > 1) or [0]
    row(f"{NR_BOOTS} boots of {len(results) // NR_BOOTS} results: quiet",
        f"{100 * sum(result['quality'] == 'quiet' for result in results) / len(results):.0f}%")
    row("  a result's spread over boots: median, worst; over 1%",
        f"{statistics.median(noise):.2f}%, {noise[-1]:.2f}%; {sum(each > 1 for each in noise)}")
    row("unchanged, in the order booted: changes found", str(len(changes(boots()))))
    alarms = sum(bool(changes(chance.sample(boots(), NR_BOOTS))) for _ in range(2 * NR_TRIALS))
    row("unchanged, shuffled: histories with a finding", f"{alarms} of {2 * NR_TRIALS}")
    for kind, title in ("step", "2% step, placed within a run"), ("drift", "0.2% drift, 30 runs"):
        found = [sum(finds(chance, whole, kind) for _ in range(NR_TRIALS))
                 for whole in (False, True)]
        row(f"{title}: in one result; one variant", f"{found[0]}; {found[1]} of {NR_TRIALS}")


def cost() -> None:
    """The boots' own results, repeated under new names, with a step half way in a tenth."""
    def widened(night: int, nr: int) -> Json:
        run = boots()[night % NR_BOOTS]
        results = [{**run["results"][index % len(run["results"])], "variant": f"v{index}"}
                   for index in range(500)]
        return next(iter(planted([{**run, "results": results}], results[:50],
                                 lambda _: 1.05 if 2 * night >= nr else 1)))

    for nr in 250, 1000:
        with tempfile.TemporaryDirectory() as work:
            write(work, (widened(night, nr) for night in range(nr)))
            size = sum(path.stat().st_size for path in Path(work).iterdir()) >> 20
            command = f"{KBENCH} history {work}"
            row(f"{nr} runs of 500 results, {size} MiB",
                f"{timed(command + ' || :')[0]:.1f} s, {peak_mib(command):.0f} MiB")


def simulated() -> None:
    """The detector's unit tests, with ten times the trials."""
    shell(f"make -C {TOP}/selftests programs")
    output = shell(f"KBENCH_TRIALS=10 {TOP}/build/selftests/change_points_test 2>&1",
                   check=False).stdout
    for name, figure in re.findall(r"change_points_test\.c:\d+:\w+:(.*?): (.*)", output):
        row(name, figure)
    row("rates below what the tests require", str(output.count("\nnot ok")))


SECTIONS = {"history": detection, "history-simulated": simulated, "history-cost": cost}
