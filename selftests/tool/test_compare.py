# SPDX-License-Identifier: GPL-2.0-only
"""Verdicts as users and CI systems meet them: text, exit statuses and files."""

import csv
import io
import json
import os
import re
from pathlib import Path

import pytest

from support import QUICK, SAMPLE, kunit, sample, save, sh, slowed

RUN = f"kbench memset -s 64,128 --side user {QUICK}"
LABELS = {"patch": "bitops: Rewrite fns()", "command": "kbench patch HEAD bitops",
          "code_before": "312", "code_after": "280", "changed": "_find_nth_bit,fns"}


def comparison(args):
    return json.loads(sh(f"kbench compare --format json {args}").out)["comparison"]


def patch_file(factors):
    """Three arms of each of the sample's first results, at 4 placements that differ by 30%."""
    report = sample()
    places = [[place, turn, False] for place in range(1, 5) for turn in range(1, 4)]
    report["run"]["labels"] = LABELS
    report["omitted"] = []
    report["results"] = [
        {**result, "arm": arm, "replicas": places,
         "samples": [[100 * (0.9 + place / 10) * (factor if arm == "after" else 1)]
                     for place, _, _ in places]}
        for result, factor in zip(report["results"], factors)
        for arm in ("before", "after", "control")]
    save("patch.json", report)
    return report


def test_the_answer_comes_first_and_only_v_gives_every_row():
    save("slow.json", slowed(1.5))
    short = sh(f"kbench compare {SAMPLE} slow.json").out.splitlines()
    every = sh(f"kbench compare -v {SAMPLE} slow.json").out
    assert short[0].startswith("Slower, at worst +50.0%") and len(short) <= 20
    assert every.count("+50.0%") > len(sample()["results"])
    assert max(map(len, short + every.splitlines())) <= 72


def test_lost_and_skipped_rows_fail_in_ktap_and_lava():
    report = sample()
    kept, skipped, *lost = report["results"]
    report["results"] = [kept, *(each for each in lost if each["side"] == "user")]
    report["omitted"] = [{**skipped, "status": "skipped", "reason": "too slow"}]
    save("few.json", report)
    missing = len(sample()["results"]) - len(report["results"])
    ktap = sh(f"kbench compare --format ktap {SAMPLE} few.json")
    assert ktap.status == 4 and kunit(ktap.out)["failed"] == missing + 1
    assert "# result: too slow\nnot ok" in ktap.out
    assert sh(f"kbench compare --format lava {SAMPLE} few.json").out.count(" fail") == missing + 1


def test_a_failure_in_several_boots_is_named_once():
    os.mkdir("after")
    report = sample()
    wrong = report["results"].pop()
    report["omitted"] = [{**wrong, "status": "wrong", "reason": "it lost a bit"}]
    for boot in range(3):
        report["run"]["date"] = f"2026-01-0{boot + 1}T00:00:00Z"
        save(f"after/{boot}.json", report)
    done = sh(f"kbench compare -v {SAMPLE} after")
    assert (done.status, done.out.count("FAILED: ")) == (1, 1)


def test_only_a_run_that_asked_for_less_passes_and_it_says_so():
    """Ungated times are not judged, so the runs are relabelled and given one time."""
    for name, args in (("all", "-f all"), ("less", "-f memset")):
        report = sh(f"{RUN} {args} --format json").report()
        for result in report["results"]:
            result.update(quality="quiet", ghz=3, samples=[[10]] * len(result["samples"]))
        save(f"{name}.json", report)
    assert "The run asked for less" in sh("kbench compare all.json less.json").ok()
    report = json.loads(Path("all.json").read_text())
    del report["results"][0]
    save("lost.json", report)
    done = sh("kbench compare all.json lost.json")
    assert done.status == 4 and "Not a pass: the run lacks 1 result," in done.out


def test_a_changed_checksum_fails_in_every_format():
    report = sample()
    report["results"][0]["checksum"] = "0" * 16
    save("other.json", report)
    for name in ("table", "json", "csv", "ktap", "kcidb"):
        done = sh(f"kbench compare --format {name} {SAMPLE} other.json")
        assert done.status == 1 and "the answer changed" in done.out


def test_a_count_from_zero_has_no_percentage():
    for count in (0, 5):
        report = sample()
        for result in report["results"]:
            result["counters"] = {"page-faults": {"per_op": count, "error": 0, "running": 1}}
        save(f"{count}.json", report)
    row = comparison("--metric page-faults 0.json 5.json")["results"][0]
    assert (row["verdict"], row["before"], row["after"], row.get("change")) == (
        "slower", 0, 5, None)
    for name in ("table", "csv", "ktap"):
        text = sh(f"kbench compare --format {name} --metric page-faults 0.json 5.json").out
        assert "slower" in text and not re.search(r"\+\d|inf\b|nan\b", text)


@pytest.mark.parametrize("baseline, output", [
    ("old/a.json", "old/a.json"), ("old/a.json", "./old/../old/a.json"), ("old", "old/b.json")])
def test_a_run_that_fails_does_not_become_its_own_baseline(baseline, output):
    os.mkdir("old")
    report = sh(f"{RUN} --format json").report()
    for result in report["results"]:
        result["samples"] = [[1e-4]] * len(result["samples"])
    save("old/a.json", report)
    for _ in range(2):
        done = sh(f"{RUN} --baseline {baseline} -o {output}")
        assert done.status == 1 and "the baseline stays" in done.err
    assert json.loads(Path("old/a.json").read_text()) == report
    sh(f"kbench report {output}.rejected").ok()


def test_a_patch_reads_as_a_commit_message():
    patch_file([0.12, 0.79, 1, 1, 1, 0.9, 0.95, 1.04] + [1] * 20)
    done = sh("kbench compare patch.json")
    lines = done.out.splitlines()
    assert done.status == 1 and len(lines) <= 20 and max(map(len, lines)) <= 72
    assert lines[-1] == "$ kbench patch HEAD bitops"
    for words in ("-88.0%", "+4.0%", "24 more rows", "6.12.122", "gcc 12.2.0", "Intel Xeon",
                  "312 -> 280 bytes, in _find_nth_bit, fns.", "4 code placements", "up to 30%"):
        assert words in " ".join(done.out.split())
    assert "mean " not in done.out
    assert sh("kbench report patch.json")[:2] == done[:2]


def test_a_patch_has_a_mean_only_over_rows_that_do_one_job():
    report = patch_file([0.5] * 28)
    report["results"] = [each for each in report["results"] if each["variant"] == "test_bit"]
    save("patch.json", report)
    assert "geometric mean -50.0%" in sh("kbench compare patch.json").ok()


def test_noise_at_some_placements_is_not_called_placement():
    report = patch_file([1])
    for result in report["results"]:
        result["samples"] = [[1200 if place == 2 and turn > 1 else 100]
                             for place, turn, _ in result["replicas"]]
    save("patch.json", report)
    assert comparison("patch.json")["results"][0]["placement"] == 0


@pytest.mark.parametrize("chosen, status", [(True, 4), (False, 0)])
@pytest.mark.parametrize("name", ["table", "json", "csv", "ktap", "lava", "kcidb", "html",
                                  "benchstat"])
def test_what_a_patch_left_out_is_in_every_format(name, chosen, status):
    report = patch_file([1])
    report["patch"] = {"chosen": chosen, "coverage": [
        {"file": "lib/a.c", "function": "timed", "state": "measured"},
        {"file": "lib/a.c", "function": "left_out", "state": "not run"}]}
    save("patch.json", report)
    done = sh(f"kbench compare --format {name} patch.json")
    assert done.status == status and "left_out" in done.out


def test_a_lab_gets_the_time_after_the_change():
    def first_time(files):
        return float(re.search(r"(\S+) ns", sh(f"kbench compare --format lava {files}").out)[1])

    patch_file([2])
    assert 200 < first_time("patch.json") < 260
    for folder, factors in (("old", [1] * 5), ("new", [2, 1, 1, 1, 1])):
        os.mkdir(folder)
        for boot, factor in enumerate(factors):
            save(f"{folder}/{boot}.json", slowed(factor * (1 + boot / 1000)))
    assert 1 <= first_time("old new") / first_time("old/1.json old/0.json") < 1.2


def test_a_named_benchmark_that_ran_nothing_of_the_patch_is_no_pass():
    report = patch_file([1])
    report["patch"] = {"coverage": [{"file": "lib/a.h", "function": None, "state": "not run"}]}
    save("patch.json", report)
    assert sh("kbench compare patch.json").status == 4


def test_a_verdict_and_its_run_have_other_ids_in_kcidb():
    report = slowed(1.5)
    report["run"]["labels"] = {"commit": "ab" * 20}
    save("slow.json", report)
    run, verdict = (json.loads(sh(f"kbench {words} slow.json --format kcidb").out)
                    for words in ("report", f"compare {SAMPLE}"))
    assert not {test["id"] for test in run["tests"]} & {test["id"] for test in verdict["tests"]}
    assert run["checkouts"][0]["git_commit_hash"] == "ab" * 20


def test_a_label_that_is_not_utf_8_keeps_the_run():
    sh(f"{RUN} --label who=$'Andr\\xe9' -o $'r\\xe9.json'").ok()
    assert sh("kbench report --format json r?.json").report()["run"]["labels"] == {"who": "Andr?"}


def test_a_patch_in_the_machine_formats():
    report = patch_file([0.5, 1])
    rows = comparison("patch.json")["results"]
    assert [(row["variant"], row["verdict"], round(row["placement"])) for row in rows] == [
        (result["variant"], verdict, 30)
        for result, verdict in zip(report["results"][::3], ("faster", "same"))]
    table = csv.DictReader(io.StringIO(sh("kbench compare --format csv patch.json").ok()))
    assert [row["placement"] for row in table] == ["30.000"] * 2
    assert kunit(sh("kbench report --format ktap patch.json").ok())["passed"] == 2
    assert len(sh("kbench report --format json patch.json").results()) == 6


def test_a_patch_that_breaks_an_answer_names_the_input():
    report = patch_file([1])
    report["omitted"] = [{**report["results"][1], "status": "wrong", "reason": "bit 199 is lost"}]
    report["results"] = []
    save("patch.json", report)
    done = sh("kbench compare patch.json")
    assert done.status == 1 and "bits=64" in done.out and "bit 199" in " ".join(done.out.split())


def test_one_file_without_arms_is_no_comparison():
    sh(f"kbench compare {SAMPLE}").refused(2, "BEFORE AFTER")


FORMATS = ["table", "json", "csv", "ktap", "lava", "kcidb", "html", "benchstat", "perf"]
CRASH = {"omitted": [{"suite": "patch", "side": "kernel", "variant": "boot", "params": {},
                      "status": "failed", "reason": "it crashed in fns"}],
         "run": {"labels": {"patch": "fns.diff"}}}
DOUBT = {"patch": {"doubts": {"nothing_ran": "no benchmark runs fns"}}}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("outcome, status, words, test", [
    (CRASH, 1, "it crashed in fns", "patch-kernel-boot"),
    (DOUBT, 4, "no benchmark runs fns", "baseline-nothing_ran-judged")])
def test_an_outcome_without_results_is_a_whole_document(name, outcome, status, words, test):
    save("patch.json", {"format": "kbench", "version": 1, "results": [], **outcome})
    done = sh(f"kbench compare --format {name} patch.json")
    assert done.status == status and "(null)" not in done.out
    assert done.out == f"{test} fail\n" if name == "lava" else words in done.out
    if name == "json":
        assert json.loads(done.out)["comparison"]["status"] == status
    elif name == "kcidb":
        assert [each["status"] for each in json.loads(done.out)["tests"]] == [
            "FAIL" if status == 1 else "ERROR"]
    elif name == "ktap":
        assert (kunit(done.out)["failed"], kunit(done.out)["errors"]) == (1, 0)
    elif name == "csv":
        assert [row["reason"] for row in csv.DictReader(io.StringIO(done.out))] == [words]
    elif name == "html":
        assert "Not a pass" in done.out and done.out.endswith("</html>\n")


@pytest.mark.parametrize("name", FORMATS)
def test_a_patch_of_comments_passes_unless_it_has_a_doubt(name):
    patch = {"coverage": [{"file": "lib/a.c", "function": None, "state": "same code"}]}
    for doubts, status in (({}, 0), (DOUBT["patch"]["doubts"], 4)):
        save("patch.json", {"format": "kbench", "version": 1, "results": [],
                            "patch": {**patch, "doubts": doubts}})
        assert sh(f"kbench compare --format {name} patch.json").status == status


@pytest.mark.parametrize("name", FORMATS)
def test_lines_that_did_not_run_are_named_as_ranges(name):
    entry = {"file": "fs/file.c", "function": "alloc_fd", "state": "measured",
             "lines_not_run": [520, 512, 513, 514]}
    report = patch_file([1])
    save("patch.json", {**report, "patch": {"chosen": True, "coverage": [entry]}})
    done = sh(f"kbench compare --format {name} patch.json")
    assert done.status == 4 and ("512_514_520" if name == "lava" else "512-514,520") in done.out
    assert sh("kbench report --format json patch.json").report()["patch"]["coverage"] == [
        {**entry, "state": "not run", "lines_not_run": [512, 513, 514, 520]}]


def test_the_folder_of_two_kernels_is_compared():
    for folder, factor in (("before", 1), ("after", 1.1)):
        os.makedirs(f"saved/{folder}")
        for boot in range(3):
            save(f"saved/{folder}/{boot}.json", slowed(factor * (1 + boot / 1000)))
    done = sh("kbench compare saved")
    assert done.status == 1 and done == sh("kbench compare saved/before saved/after")


def test_a_missing_file_is_named():
    sh("kbench compare missing.json").refused(2, "missing.json", "No such file")


@pytest.mark.parametrize("files", ["a.json a.json", "a.json link.json", ". ./a.json",
                                   f"a.json,a.json {SAMPLE}"])
def test_a_file_that_is_given_twice_is_refused(files):
    save("a.json", sample())
    os.symlink("a.json", "link.json")
    sh(f"kbench compare {files}").refused(2, "given twice")


def test_a_lone_inconclusive_row_is_not_called_no_change():
    report = patch_file([0.969])
    control = report["results"][2]
    control["samples"] = [[ns * (0.99, 1.01)[place % 2]]
                          for (ns,), (place, _, _) in zip(control["samples"], control["replicas"])]
    save("patch.json", report)
    text = sh("kbench compare patch.json").ok()
    assert text.startswith("Inconclusive.") and "-3.1%" in text and "To settle it" in text


def in_place_file(factors, rows):
    """Each row is a suite, a variant and its parameters."""
    report = patch_file(factors)
    for index, result in enumerate(report["results"]):
        suite, variant, params = rows[index // 3]
        result.update(suite=suite, variant=variant, params=params)
    save("patch.json", report)
    return report


def test_a_dearer_function_passes_only_where_its_own_program_is_faster():
    rows = [("program", "one", {}), ("in_place", "write", {"workload": "one"}),
            ("in_place", "write", {"workload": "two"})]
    in_place_file([0.5, 2], rows)
    assert "write is dearer, but one is faster" in sh("kbench compare patch.json").ok()
    in_place_file([0.5, 2, 2], rows)
    assert sh("kbench compare patch.json").status == 1


def test_an_inconclusive_function_is_named_once_for_each_workload():
    report = in_place_file([1, 1], [("in_place", "write", {"workload": name})
                                    for name in ("one", "two")])
    for control in report["results"][2::3]:
        control["samples"] = [[1.5 * ns] for ns, in control["samples"]]
    save("patch.json", report)
    verdict = comparison("patch.json")
    assert verdict["status"] == 4
    for name in ("one", "two"):
        assert sum(f"write is inconclusive under {name}" in reason
                   for reason in verdict["unjudged"].values()) == 1


def test_rows_of_several_suites_take_a_line_each():
    report = patch_file([0.5] * 28)
    for index, result in enumerate(report["results"]):
        suite = ["descriptors", "unix_sockets", "page_cache", "scatterlists"][index // 3 % 4]
        result.update(suite=suite, caveats={"unchecked": f"Nothing checks {suite}."})
    report["results"] = report["results"][::-1][:15]
    save("patch.json", report)
    _, table, notes = sh("kbench compare patch.json").ok().split("\n\n")
    rows = [line for line in table.splitlines() if "%" in line]
    assert len(rows) == 5 and len(table.splitlines()) <= 7 and len(notes.splitlines()) <= 6
    assert all(re.fullmatch(r"  [a-z_]+ \w.* -50.0% .* faster", row) for row in rows)
    assert max(map(len, rows)) <= 72 and "3 more caveats" in notes
    assert sh("kbench compare -v patch.json").ok().count("Nothing checks") == 4


def test_one_run_a_side_does_not_fail_on_what_a_slow_boot_could_explain():
    save("slow.json", slowed(1.5, 1))
    done = sh(f"kbench compare {SAMPLE} slow.json")
    assert done.status == 4 and "save three" in " ".join(done.out.split())
    assert "+50.0%" in done.out
    text = sh(f"kbench compare slow.json {SAMPLE}").ok()
    assert text.startswith("Inconclusive") and "-33.3%" in text and "save three" in text


@pytest.mark.parametrize("change, cause", [
    ({"variant": "other"}, "have no kernel result in common"),
    ({"side": "user", "variant": "other"}, "lacks the baseline's kernel side")])
def test_runs_without_a_common_row_say_so(change, cause):
    report = sample()
    report["results"] = [next(each for each in report["results"] if each["side"] == "kernel")]
    save("old.json", report)
    report["results"][0].update(change)
    save("new.json", report)
    found = comparison("old.json new.json")
    assert found["status"] == 4 and cause in found["unjudged"]["kernel"]
