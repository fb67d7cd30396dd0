# SPDX-License-Identifier: GPL-2.0-only
"""kbench history against an independent detector: R's strucchange, on the same series."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from support import need, sample, save, sh

RUNS = 60
SERIES = 60
# Bai and Perron's optimal partition, chosen by BIC, less the steps below our threshold.
SCRIPT = """
library(strucchange)
for (line in readLines("series")) {
    y <- scan(text = line, quiet = TRUE)
    found <- breakpoints(y ~ 1, h = 6)$breakpoints
    found <- found[!is.na(found)]
    means <- tapply(y, findInterval(seq_along(y), found + 1), mean)
    cat(found[abs(diff(log(means))) >= log(1.01)], "\\n")
}
"""


def make_series(chance, nr_steps):
    places = chance.sample([range(8, 22), range(36, 52)], nr_steps)
    steps = {chance.choice(place): chance.choice([-1, 1]) * chance.uniform(0.02, 0.05)
             for place in places}
    return [chance.gauss(1, 0.004) + sum(size for at, size in steps.items() if night >= at)
            for night in range(RUNS)]


def test_both_find_the_same_steps_in_the_same_places():
    need("r-cran-strucchange")
    chance = random.Random(1)
    series = [make_series(chance, index % 3) for index in range(SERIES)]
    Path("series").write_text("".join(" ".join(map(str, each)) + "\n" for each in series))
    Path("peer.R").write_text(SCRIPT)
    theirs = [list(map(int, line.split())) for line in sh("Rscript peer.R").ok().splitlines()]

    report = sample()
    first = report["results"][0]
    Path("runs").mkdir()
    for night in range(RUNS):
        report["run"]["date"] = f"{datetime(2026, 1, 1) + timedelta(night):%FT%TZ}"
        report["results"] = [{**first, "variant": str(index), "samples": [[each[night]]]}
                             for index, each in enumerate(series)]
        save(f"runs/{night}.json", report)
    ours = [[] for _ in series]
    for change in json.loads(sh("kbench history runs --format json").out)["changes"]:
        ours[int(change["variant"])].append(int(Path(change["first_bad"]).stem))

    assert len(theirs) == SERIES and sum(map(len, theirs)) >= SERIES
    for one, other in zip(ours, theirs):
        assert sorted(one) == pytest.approx(other, abs=1)
