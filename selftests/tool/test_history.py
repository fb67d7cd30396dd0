# SPDX-License-Identifier: GPL-2.0-only
"""kbench history, on folders of made-up nights. unit/change_points_test.c has the detector."""

import json
import random
import shlex
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from support import QUICK, SELFTESTS, sample, save, sh

ROWS = 12


def nights(nr, factor=lambda night, row: 1, edit=lambda night, report: None, name="night",
           rows=ROWS):
    """Files whose names sort wrongly, with noise of 0.3% a row and a night."""
    chance = random.Random(name)
    Path("runs").mkdir(exist_ok=True)
    for night in range(nr):
        report = sample()
        del report["results"][rows:]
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


def text(options=""):
    return " ".join(sh(f"kbench history runs {options}").out.split())


def states(report, key="unjudged"):
    return [(each["state"], each["first"], each["last"]) for each in report[key]]


def omit(when, status):
    """An edit that takes the first result's figure away in the nights @when."""
    def edit(night, report):
        if night in when:
            result = report["results"].pop(0)
            report["omitted"] = [{**result, "status": status, "reason": "bit 7 was missed"}]
    return edit


def change_first(when, **keys):
    return lambda night, report: night in when and report["results"][0].update(keys)


def test_a_public_series_shows_the_changes_that_its_publishers_describe():
    """They name one stray run, steps down and up, and then a slope, which is many small steps."""
    lines = (SELFTESTS / "data/tigerbeetle.txt").read_text().splitlines()
    values = [int(word) for line in lines if not line.startswith("#") for word in line.split()]

    def replace(night, report):
        report["results"][0]["samples"] = [[values[night]]]

    nights(len(values), edit=replace, rows=1)
    changes = sorted((int(Path(each["first_bad"]).stem.removeprefix("night-")), each["kind"],
                      round(each["change"])) for each in history(1)["changes"])
    assert changes == [(15, "step", -12), (61, "step", 4), (71, "step", 16), (95, "step", -5),
                       (97, "drift", 8)]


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
    assert sh("kbench history runs").out.startswith("Results are slower than before")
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
    assert ("newest run is slow" in text()) == (odd == 19)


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
    report = history(4)
    assert not report["changes"] and [each["runs"] for each in report["machines"]] == [10, 10]
    assert sorted(each["state"] for each in report["machines"]) == ["ended", "judged"]
    ended, = [each["name"] for each in report["machines"] if each["state"] == "ended"]
    assert f"{ROWS} results: ended" in text() and f"On {ended}." in text()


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


@pytest.mark.parametrize("kept", [0, 0.02, 0.5])
def test_damaged_files_are_no_pass_only_if_they_are_the_newest(kept):
    def cut(night):
        path = Path(f"runs/night-{night}.json")
        path.write_text(path.read_text()[:int(kept * path.stat().st_size)])
    nights(24, step(24))
    cut(3)
    save("runs/settings.json", {"runner": 1})
    history(0)
    for night in range(16, 24):
        cut(night)
    history(4)
    assert "damaged files that may be the newest" in text() and "night-16.json" in text()


def test_a_newest_run_that_crashed_is_no_pass():
    """A machine that fails leaves an outcome without a date."""
    nights(24, step(24))
    history(0)
    sh("KBENCH_CACHE=/dev/null/x kbench try sort --guest uml -o runs/night-24.json")
    assert history(4)["left_out"][0]["path"] == "runs/night-24.json"


def sources(of_night):
    """An edit that gives each night a branch label, if any, and a kernel."""
    def edit(night, report):
        branch, report["machine"]["kernel"] = of_night(night)
        report["run"]["labels"] = {"branch": branch} if branch else {}
    return edit


@pytest.mark.parametrize("even, odd, odd_later, name", [
    (("stable", "6.12.1"), ("next", "6.12.1"), ("next", "6.12.1"), "branch next"),
    (("stable", "6.12.1"), ("next", "6.12.1"), ("next", "6.13.0"), "branch next"),
    (("", "6.12.1"), ("", "6.6.7"), ("", "6.6.8"), "Linux 6.6"),
    (("", "6.14.1"), ("", "6.6.7"), ("", "6.12.0"), "Linux 6.12"),
    (("", "6.6.7"), ("", "6.19.0"), ("", "7.0.0-rc1"), "Linux 7.0")])
def test_branches_that_take_turns_are_kept_apart(even, odd, odd_later, name):
    edit = sources(lambda night: even if night % 2 == 0 else odd if night < 24 else odd_later)
    nights(40, lambda night, row: 1.3 if night % 2 == 0 else step(24, 1.1)(night, row), edit)
    report = history(1)
    finding, = report["findings"]
    assert (finding["last_good"], finding["first_bad"]) == ("night-23.json", "night-25.json")
    assert [each["runs"] for each in report["machines"]] == [20, 20]
    assert name in report["machines"][finding["machine"]]["name"]


@pytest.mark.parametrize("upgraded", [range(12, 30), [*range(8, 14), *range(20, 30)]])
def test_an_upgrade_is_a_step_in_one_line(upgraded):
    nights(30, lambda night, row: 1.1 if night in upgraded else 1,
           sources(lambda night: ("new", "6.13.0") if night in upgraded else ("old", "6.12.9")))
    assert [each["runs"] for each in history(1)["machines"]] == [30]


def test_too_few_runs_or_too_noisy_ones_are_no_pass():
    def spoil(night, report):
        for result in report["results"]:
            result["quality"] = "noisy" if night >= 8 else "quiet"
    nights(5)
    assert text().startswith("No verdict") and "too few runs" in text()
    history(4)
    nights(16, step(8, 2), spoil)
    assert not history(4)["changes"]


@pytest.mark.parametrize("status", ["wrong", "failed"])
@pytest.mark.parametrize("nr, when", [(24, range(12, 24)), (24, range(24)), (24, [23]),
                                      (24, [19, 22]), (2, [1])])
def test_a_wrong_or_failed_answer_in_the_newest_runs_fails(status, nr, when):
    nights(nr, edit=omit(when, status))
    report = history(1)
    assert states(report, "failed") == [(status, f"night-{when[0]}.json", f"night-{nr - 1}.json")]
    assert report["failed"][0]["params"] == sample()["results"][0]["params"]
    assert "Wrong or failed: 1 result" in text()
    assert "bit 7 was missed" in text() and "bit 7 was missed" in text("--format html")


def test_a_wrong_answer_that_was_mended_passes_and_hides_no_step():
    nights(24, edit=omit(range(10, 21), "wrong"))
    assert not history(0)["failed"]
    nights(24, step(12), omit(range(10, 14), "wrong"))
    assert history(1)["changes"][0]["first_bad"] == "night-14.json"


def test_a_checksum_must_not_change_unless_the_seed_does():
    changed = change_first(range(12, 24), checksum="0123456789abcdef")
    nights(24, edit=changed)
    assert states(history(1), "failed") == [("wrong", "night-12.json", "night-23.json")]
    nights(24, edit=lambda night, report: (changed(night, report),
                                           report["run"].update(seed=night // 12)))
    history(0)


@pytest.mark.parametrize("noisy, slow, status", [
    (range(6, 24), range(6, 24), 1), (range(21, 24), range(21, 24), 1),
    (range(24), range(12, 24), 1), (range(12, 24, 2), range(12, 24), 1),
    (range(8, 16), range(8, 24), 1), (range(8, 16), range(8, 16), 0),
])
def test_ten_times_slower_counts_once_however_noisy(noisy, slow, status):
    chance = random.Random(1)
    nights(24, lambda night, row: 1 if row else
           (10 if night in slow else 1) * (chance.uniform(1, 1.6) if night in noisy else 1),
           change_first(noisy, quality="noisy"))
    change, = [each for each in history(status)["changes"] if each["change"] > 0]
    assert 700 < change["change"] < 1500 and change["open"] == bool(status)


def test_one_noisy_night_that_is_ten_times_slower_is_mentioned():
    nights(24, step(23, 10), change_first([23], quality="noisy"))
    history(0)
    assert "The newest run is slow in 1 result" in text()


def test_ten_times_slower_counts_across_two_gates():
    nights(20, step(12, 10), lambda night, report: report["run"].update(
        spike=3.82 if night >= 12 else 3.96))
    history(1)


@pytest.mark.parametrize("quality", ["noisy", "emulated"])
def test_one_result_that_is_no_longer_quiet_is_named(quality):
    nights(24, step(12, 2 if quality == "noisy" else 10), change_first(range(12, 24),
                                                                       quality=quality))
    assert states(history(4)) == [(quality, "night-0.json", "night-23.json")]
    assert "Not judged: 1 result" in text() and "find_next_bit bits=64 set=1 " in text()


def test_a_renamed_variant_has_ended():
    nights(24, step(12), change_first(range(12, 24), variant="renamed"))
    assert states(history(4)) == [("ended", "night-0.json", "night-11.json")]
    for output in text(), text("--format html"):
        assert "Not judged: 1 result: ended" in output


@pytest.mark.parametrize("status", ["skipped", "out of time"])
def test_a_result_that_the_newest_run_lacks_has_ended(status):
    nights(12, edit=omit([11], status))
    assert states(history(4)) == [("ended", "night-0.json", "night-10.json")]
    nights(12, edit=omit([10], status))
    history(0)


def test_a_new_result_is_no_pass_until_it_has_six_runs():
    nights(20, edit=omit(range(15), "skipped"))
    assert states(history(4)) == [("new", "night-15.json", "night-19.json")]
    nights(20, edit=omit(range(14), "skipped"))
    history(0)


def test_suites_and_machines_that_take_turns_have_not_ended():
    def take_turns(night, report):
        report["run"]["labels"] = {"machine": f"m{night % 2}"}
        report["results"] = report["results"][night // 2 % 2::2]
    nights(28, edit=take_turns)
    assert [each["judged"] for each in history(0)["machines"]] == [ROWS, ROWS]


@pytest.mark.parametrize("nr, emulated, state", [(3, False, "new"), (12, True, "emulated")])
def test_one_machine_that_is_not_judged_is_no_pass(nr, emulated, state):
    nights(12)
    nights(nr, name="other", edit=lambda night, report: report["machine"].update(
        cpu="Another", emulated=emulated))
    assert [each["state"] for each in history(4)["machines"]] == ["judged", state]
    assert f"Not judged: {ROWS} results" in text() and "On Another" in text()


def reruns(commits, edit=lambda night, report: None):
    """A night for each of @commits. Those from 12 on are 10% slower."""
    def label(night, report):
        report["run"]["labels"] = {"commit": f"c{commits[night]}"}
        edit(night, report)
    nights(len(commits), lambda night, row: step(12, 1.1)(commits[night], row), label)


def test_a_rerun_belongs_where_its_commit_does():
    reruns([*range(24), *range(3, 9)])
    report = history(1)
    assert [(each["first_bad"], each["open"]) for each in report["changes"]] == [
        ("night-12.json", True)]
    assert report["findings"][0]["bisect"].startswith("git bisect start c12 c11")
    assert "from 2026-01-01 to 2026-01-30" in text()


def test_a_rerun_of_an_old_fault_is_no_new_one():
    reruns([*range(12), 2, 2, 2], omit([2, 12, 13, 14], "wrong"))
    history(0)


def test_a_run_with_no_commit_stays_at_its_date():
    reruns([0] * 12 + [12] * 12, lambda night, report: night % 4 == 1 and
           report["run"].pop("labels"))
    assert [each["first_bad"] for each in history(1)["changes"]] == ["night-12.json"]


def test_a_small_lasting_step_is_open_and_a_large_one_recovered_in_1200_wandering_nights():
    chance = random.Random(1)
    wander = [0.0]
    for _ in range(1200):
        wander.append(0.98 * wander[-1] + chance.gauss(0, 0.001))

    def factor(night, row):
        return ((1 + wander[night] + chance.gauss(0, 0.004) + 0.2 * (chance.random() < 0.02)) *
                step(995, 1.02)(night, row) * (1.2 if 1167 <= night < 1178 else 1))
    nights(1200, factor, rows=1)
    assert [(round(each["change"]), each["open"]) for each in history(1)["changes"]
            if each["change"] > 0] == [(pytest.approx(2, abs=1), True),
                                       (pytest.approx(20, abs=1), False)]


def holds(new, old):
    """Whether @new has all that @old has. Estimates may differ by a twentieth."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return type(new) is type(old) and new == (
        pytest.approx(old, rel=0.05) if isinstance(old, float) else old)


def test_version_1_of_the_json_only_gains_keys():
    """The sample is what the release printed for these nights, less this machine's paths."""
    def edit(night, report):
        report["run"]["labels"] = {"commit": f"c{night}"}
        report["machine"]["kernel_compiler"] = "gcc 13" if night >= 12 else "gcc 12"
    nights(24, lambda night, row: step(12, 1.1)(night, row) * step(6, 0.8, [1])(night, row), edit)
    Path("runs/torn.json").write_text("")
    report = history(1)
    report["findings"][0]["bisect"] = report["findings"][0]["bisect"].split(" && ")[0]
    assert holds(report, json.loads((SELFTESTS / "data/history-v1.json").read_text()))
