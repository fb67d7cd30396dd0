# SPDX-License-Identifier: GPL-2.0-only
"""kbench history, on folders of made-up nights. unit/shifts_test.c has the detector."""

import json
import random
import shlex
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from support import QUICK, sample, save, sh

ROWS = 12


def nights(nr, factor=lambda night, row: 1, edit=lambda night, report: None, name="night"):
    """Files whose names sort wrongly, with noise of 0.3% a row and a night."""
    chance = random.Random(name)
    Path("runs").mkdir(exist_ok=True)
    for night in range(nr):
        report = sample()
        del report["results"][ROWS:]
        report["run"]["date"] = f"{datetime(2026, 1, 1) + timedelta(night):%FT%TZ}"
        for row, result in enumerate(report["results"]):
            scale = factor(night, row) * chance.gauss(1, 0.003)
            result["samples"] = [[scale * ns for ns in each] for each in result["samples"]]
        edit(night, report)
        save(f"runs/{name}-{night}.json", report)


def step(at, size=1.05, rows=(0,)):
    return lambda night, row: size if night >= at and row in rows else 1


def history(status, options=""):
    done = sh(f"kbench history runs --format json {options}")
    assert done.status == status, done.out + done.err
    return json.loads(done.out)


def test_a_step_has_its_row_size_and_place():
    nights(20, step(12))
    report = history(1)
    change, = report["changes"]
    assert (report["format"], report["version"]) == ("kbench-history", 1)
    assert all(change[key] == sample()["results"][0][key]
               for key in ("suite", "side", "variant", "params"))
    assert (change["kind"], change["last_good"], change["first_bad"]) == (
        "step", "night-11.json", "night-12.json")
    assert 4 < change["low"] < change["change"] < change["high"] < 6
    assert sh("kbench history runs").out.startswith("1 result is slower than before")
    assert not history(0, "--threshold 8")["changes"]


def test_a_creep_that_passes_every_night_is_a_drift():
    nights(10, lambda night, row: 1.012 ** night if row == 3 else 1)
    change, = history(1)["changes"]
    assert change["kind"] == "drift" and change["change"] == pytest.approx(11.3, abs=1.5)


def test_a_drift_that_speeds_up_is_one_drift():
    nights(60, lambda night, row: 1 + (night / 100) ** 2 if row == 0 else 1)
    change, = history(1)["changes"]
    assert change["kind"] == "drift" and change["change"] == pytest.approx(34, abs=3)


def test_steps_below_the_threshold_add_up():
    nights(40, lambda night, row: 1.04 ** (night // 10) if row == 0 else 1)
    change, = history(1, "--threshold 5")["changes"]
    assert change["kind"] == "drift" and change["change"] == pytest.approx(12.5, abs=1)


@pytest.mark.parametrize("odd", [0, 7, 19])
def test_one_odd_night_is_no_change(odd):
    nights(20, lambda night, row: 1.5 if night == odd else 1)
    assert not history(0)["changes"]
    assert ("newest run is slow" in " ".join(sh("kbench history runs").out.split())) == (odd == 19)


def test_an_odd_night_hides_no_step():
    nights(20, lambda night, row: 1.5 if night == 4 else step(12)(night, row))
    assert [change["first_bad"] for change in history(1)["changes"]] == ["night-12.json"]


def test_a_regression_that_was_mended_and_an_improvement_pass():
    nights(30, lambda night, row: {0: 1.1 if 10 <= night < 20 else 1,
                                   1: 0.9 if night >= 5 else 1}.get(row, 1))
    assert sorted(round(change["change"]) for change in history(0)["changes"]) == [-10, -9, 10]


def test_rows_that_moved_together_are_one_finding():
    nights(24, lambda night, row: step(8, 1.04, range(8))(night, row) *
           step(16, 1.1, [9])(night, row))
    assert [(finding["results"], finding["first_bad"]) for finding in history(1)["findings"]] == [
        (1, "night-16.json"), (8, "night-8.json")]


@pytest.mark.parametrize("part, key, value", [
    ("machine", "cpu", "Another"), ("machine", "core_kind", "efficiency"),
    ("run", "labels", {"machine": "second"}),
])
def test_machines_and_kinds_of_core_are_kept_apart(part, key, value):
    nights(20, step(10, 1.5, range(ROWS)),
           lambda night, report: night >= 10 and report[part].update({key: value}))
    report = history(0)
    assert not report["changes"] and [each["runs"] for each in report["machines"]] == [10, 10]


def test_released_files_and_newer_ones_are_one_history():
    nights(20, step(10), lambda night, report: night >= 10 and report["machine"].update(
        core_kind="uniform", microcode="0x2"))
    assert history(1)["findings"][0]["coincides"] == {}


def test_a_higher_clock_rate_is_no_change():
    def turbo(night, report):
        for result in report["results"]:
            result["ghz"] *= 1.25 if night < 10 else 1
    nights(20, lambda night, row: 0.8 if night < 10 else 1, turbo)
    assert not history(0)["changes"]


def test_what_changed_with_a_step_is_named_but_not_what_changes_every_night():
    nights(20, step(12), lambda night, report: report["machine"].update(
        kernel=f"next-{night}", kernel_compiler="gcc 13" if night >= 12 else "gcc 12",
        microcode="0x2" if night >= 4 else "0x1"))
    assert history(1)["findings"][0]["coincides"] == {
        "kernel_compiler": "kernel compiler: gcc 12 -> gcc 13"}


def test_no_verdict_crosses_two_gates():
    nights(20, step(12), lambda night, report: report["run"].update(
        spike=3.82 if night >= 12 else 3.96))
    assert history(4)["findings"][0]["doubtful"]


def test_the_bisect_command_keeps_a_label_as_text():
    nights(20, step(12), lambda night, report: report["run"].update(
        labels={"commit": f"c{night}'; $(touch x)"}))
    command = history(1)["findings"][0]["bisect"]
    words = shlex.split(command)
    assert words[:5] == ["git", "bisect", "start", "c12'; $(touch x)", "c11'; $(touch x)"]
    assert command in sh("kbench history runs").out
    assert str(Path("runs/night-11.json").resolve()) in words
    # Its arguments make kbench measure that one row.
    cell = shlex.join(words[words.index("--") + 1:])
    result, = sh(f"kbench {cell} --side user {QUICK} --format json").results()
    assert result["params"] == sample()["results"][0]["params"]


def test_damaged_files_and_copies_are_named_and_hide_nothing():
    nights(20, step(12))
    Path("runs/night-3.json").write_text(Path("runs/night-3.json").read_text()[:900])
    sh("gzip runs/night-12.json").ok()
    Path("runs/newest.json").symlink_to("night-19.json")
    report = history(1)
    assert report["changes"][0]["first_bad"] == "night-12.json.gz"
    assert report["machines"][0]["runs"] == 19 and len(report["left_out"]) == 2
    assert "night-3.json is left out: it is cut short" in sh("kbench history runs").err
    sh("kbench history runs/night-3.json").refused(2, "night-3.json")
    sh("kbench history runs missing").refused(2, "missing")


def test_too_few_runs_or_too_noisy_ones_are_no_pass():
    def spoil(night, report):
        for result in report["results"]:
            result["quality"] = "noisy" if night >= 8 else "quiet"
    nights(5)
    assert sh("kbench history runs").out.startswith("Too few runs")
    history(4)
    nights(16, step(8, 2), spoil)
    assert not history(4)["changes"]
