# SPDX-License-Identifier: GPL-2.0-only
"""Each format against a parser that others wrote, or against its grammar."""

import csv
import io
import json
import os
import re
from html.parser import HTMLParser

import pytest

from support import SAMPLE, kunit, sample, save, sh, slowed

NR = len(sample()["results"])
NR_SKIPPED = len(sample()["omitted"])
HOSTILE = ["=cmd|'/c calc'!A0", "<script>alert(1)</script>", "';system('touch ran');'",
           "`touch ran`", "\"\nsystem 'touch ran'\nnot ok 9", "a.b", "a,b", "a b", "a_b"]


def printed(name, files=SAMPLE):
    return sh(f"kbench report --format {name} {files}").ok()


@pytest.fixture
def hostile():
    """Every text of the file is one that a page, a shell or a spreadsheet would act on."""
    report = sample()
    report["machine"].update(cpu=HOSTILE[1], kernel=HOSTILE[2])
    report["omitted"] = []
    report["results"] = [
        {**result, "variant": text, "params": {**result["params"], HOSTILE[3]: HOSTILE[2]}}
        for result in report["results"] if result["variant"] in ("test_bit", "vector")
        for text in HOSTILE]
    save("hostile.json", report)
    return report["results"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_ktap_by_the_kunit_parser_and_by_prove():
    assert kunit(printed("ktap")) == {
        "passed": NR, "failed": 0, "crashed": 0, "skipped": NR_SKIPPED, "errors": 0}
    sh(f"kbench report --format ktap {SAMPLE} >good.tap").ok()
    assert f"Tests={NR + NR_SKIPPED}," in sh("prove -e cat good.tap").ok()


def test_a_regression_is_a_failure_to_both():
    save("slow.json", slowed(3, 1))
    done = sh(f"kbench compare --format ktap {SAMPLE} slow.json | tee bad.tap")
    assert (kunit(done.out)["failed"], kunit(done.out)["errors"]) == (1, 0)
    assert "Failed: 1)" in sh("prove -e cat bad.tap").out


def test_names_that_differ_only_in_punctuation_stay_apart(hostile):
    text = printed("ktap", "hostile.json")
    assert len(set(re.findall(r"^ok \d+ ([\w-]+)$", text, re.M | re.A))) == len(hostile)
    assert kunit(text)["failed"] == 0


def test_lava_lines_are_a_name_a_result_and_a_measurement():
    lines = [re.fullmatch(r"[\w-]+ (?:pass (\d+\.\d+) ns|skip)", line)
             for line in printed("lava").splitlines()]
    assert [float(line[1]) for line in lines if line[1]] == pytest.approx(
        [result["ns"] for result in sample()["results"]], abs=0.001)


def test_benchstat_lines_follow_gos_grammar(hostile):
    for path, nr in ((SAMPLE, NR), ("hostile.json", len(hostile))):
        lines = [line for line in printed("benchstat", path).splitlines()
                 if not re.fullmatch(r"[a-z][^\sA-Z]*: .*", line)]
        names = {re.fullmatch(r"(Benchmark[A-Z]\S*) [1-9]\d* \d+\.\d+ ns/op", line)[1]
                 for line in lines}
        # It takes each line for an independent run, which a replica is not.
        assert len(lines) == len(names) == nr
        assert not any(re.search(r"-\d+$", name) for name in names)


def kcidb_tests(text):
    """Check what version 5.3 of kcidb-io's schema demands of the objects that we send."""
    data = json.loads(text)
    assert data.pop("version") == {"major": 5, "minor": 3}
    keys = {"checkouts": ({"id", "origin"}, {"comment"}),
            "builds": ({"id", "origin", "checkout_id"}, {"comment"}),
            "tests": ({"id", "origin", "build_id"},
                      {"path", "status", "comment", "environment", "start_time", "number"})}
    for kind, objects in data.items():
        required, optional = keys[kind]
        assert len({each["id"] for each in objects}) == len(objects)
        for each in objects:
            assert required <= set(each) <= required | optional and None not in each.values()
            assert re.fullmatch("[a-z0-9_]+", each["origin"])
            assert all(each[key].startswith(each["origin"] + ":") for key in required - {"origin"})
    for test in data["tests"]:
        assert re.fullmatch(r"[\w-]+(\.[\w-]+)*", test["path"], re.A)
        assert test["status"] in ("FAIL", "ERROR", "MISS", "PASS", "DONE", "SKIP")
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", test["start_time"])
        assert set(test["environment"]) == {"comment"}
        assert "number" not in test or test["status"] != "SKIP"
    return data


def test_kcidb_keeps_every_figure_under_a_build(hostile):
    data = kcidb_tests(printed("kcidb"))
    assert {test["build_id"] for test in data["tests"]} == {data["builds"][0]["id"]}
    assert data["builds"][0]["checkout_id"] == data["checkouts"][0]["id"]
    assert [test["number"] for test in data["tests"][:NR]] == [
        {"value": pytest.approx(result["ns"] / 1e9), "unit": "s", "prefix": "metric"}
        for result in sample()["results"]]
    assert len(kcidb_tests(printed("kcidb", "hostile.json"))["tests"]) == len(hostile)


def test_kcidb_takes_a_labs_build_and_reports_a_regression():
    save("slow.json", slowed(3, 1))
    command = f"kbench compare --format kcidb {SAMPLE} slow.json"
    data = kcidb_tests(sh(f"KBENCH_BUILD_ID=lab_1:77 {command}").out)
    assert list(data) == ["tests"] and data["tests"][0]["build_id"] == "lab_1:77"
    assert [test["path"].split(".")[:4] for test in data["tests"] if test["status"] == "FAIL"] == [
        ["kbench", "bitops", "kernel", "find_next_bit"]]
    sh(f"KBENCH_BUILD_ID=77 kbench report --format kcidb {SAMPLE}").refused(2, "ORIGIN:ID")


def test_csv_holds_every_result():
    rows = csv.DictReader(io.StringIO(printed("csv")))
    assert [(row["side"], row["variant"], float(row["ns"])) for row in rows] == [
        (result["side"], result["variant"], result["ns"]) for result in sample()["results"]]


def test_text_stays_text_in_csv(hostile):
    rows = list(csv.reader(io.StringIO(printed("csv", "hostile.json"))))
    assert len(rows) == len(hostile) + 1 and len(set(map(len, rows))) == 1
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


def test_text_stays_text_in_the_page(hostile):
    page = Page(printed("html", "hostile.json hostile.json"))
    assert "svg" in page.tags and "script" not in page.tags and HOSTILE[1] in page.text
    assert os.listdir() == ["hostile.json"]


@pytest.mark.parametrize("name", ["table", "html"])
def test_a_reader_is_given_the_caveats_of_a_result(name):
    report = sample()
    for result in report["results"]:
        result["caveats"] = {"other_contexts": "Work left to RCU is not counted."}
    save("run.json", report)
    assert " ".join(printed(name, "run.json").split()).count("RCU is not counted.") == 1
