# SPDX-License-Identifier: GPL-2.0-only
"""What the terminal says of results whose times, and whose suites, are made up."""

import os
import pty
import random
import re
import subprocess

import pytest

from made import placed, result, suite, write
from support import KBENCH, SAMPLE, SUITES, measure, sample, save, sh

NOISY = {"quality": "noisy"}
SHARE = suite(slots="axis", used={"role": "axis", "share_of": "slots", "help": "Slots in use"})
BYTES = suite(length={"role": "axis", "kind": "bytes"}, mix={"kind": "sizes"})


def table(results, about=None, args="", **run):
    write(results, about, **run)
    text = sh(f"kbench report {args} made.json").ok()
    assert max(map(len, text.splitlines())) <= 80
    return text


def flat(text):
    return " ".join(text.split())


def answer(results, about=None, **run):
    """What comes before the first blank line."""
    text = table(results, about, **run).split("\n\n")[0]
    assert len(text.splitlines()) <= 5
    return flat(text)


def copy(length, ns, more=None, **params):
    return result("copy", ns, {"work": length, **(more or {})}, length=length, **params)


@pytest.mark.parametrize("first, second, wanted", [
    ((100,), (140,), "In the kernel, old wins, by 1.4x: 100 ns against 140 ns for new."),
    ((140,), (100,), "new wins, by 1.4x"),
    ((100,), (101,), "no clear winner"),
    ((100,), (150, {"ghz": 2.0}), "no clear winner"),
    ((100,), (190, NOISY), "no clear winner"),
    ((100, NOISY), (200, NOISY), "on a shared core, old wins, by 2.0x"),
    ((100, {**NOISY, "doubt": "two modes"}), (900,), "no clear winner"),
])
def test_a_winner_is_named_only_beyond_what_noise_can_do(first, second, wanted):
    assert wanted in answer([result("old", *first), result("new", *second)])


def test_the_sides_are_compared_only_where_both_were_quiet():
    def both(length, kernel, user):
        return [copy(length, *kernel), copy(length, user, {"side": "user"})]

    shared = both(8, (200, NOISY), 100)
    assert "no ratio to the kernel's times" in flat(table(shared, BYTES))
    assert "about 1.5x the kernel's." in flat(table(shared + both(16, (100,), 150), BYTES))


def test_an_empty_loop_wins_nothing():
    text = table([result("old", 90), result("new", 0.3, {"empty_ns": 0.3})])
    assert "wins" not in text and "0.30 ns!" in text


def test_rivals_get_a_change_against_the_first_and_real_units():
    text = table([result("old", 106000), result("new", 53000)])
    assert re.search(r"^old +106 µs .* -$", text, re.M)
    assert re.search(r"^new +53.0 µs\* .* -50.0%$", text, re.M)


@pytest.mark.parametrize("times, wanted", [
    ([100] * 8, "holds in all 8 placements"),
    ([100] * 7 + [160], "holds in only 7 of 8 placements"),
])
def test_whether_a_winner_holds_across_placements(times, wanted):
    assert wanted in answer([result("old", 150, placed([150] * 8)),
                             result("new", 100, placed(times))])


def test_the_parameter_that_decides_is_found_wherever_it_stands():
    cells = [dict(slots=slots, used=slots // part, order=order) for slots in (64, 128)
             for part in (1, 2, 8, 64) for order in ("up", "down")]
    for wins, wanted in (
        (lambda cell: 2 * cell["used"] >= cell["slots"],
         "used (% of slots) decides: old at 1.6% to 12.5%, new at 50% to 100%."),
        (lambda cell: cell["order"] == "down", "order decides: old at up, new at down."),
        (lambda cell: cell["slots"] == 64, "slots decides: new at 64, old at 128."),
    ):
        assert wanted in answer([result(name, ns, **cell) for cell in cells for name, ns in
                                 (("old", 100), ("new", 50 if wins(cell) else 200))], SHARE)


def test_a_large_sweep_has_a_map_of_winners_and_every_row_on_request():
    results = [result(name, ns, slots=1 << a, used=1 << b) for a in range(12) for b in range(a + 1)
               for name, ns in (("walk", 10 << b), ("scan", 3 << a), ("slow", 90 << a))]
    text = table(results, SHARE)
    assert len(text.splitlines()) <= 40 and "used: Slots in use." in text
    assert re.search(r"^ *8 +W2.4 +W1.2 +S1.7 +S3.3$", text, re.M)
    assert len(re.findall(r"^ *\d+ +\d+ +(walk|scan) ", table(results, SHARE, "-v"), re.M)) == 156


def test_a_variant_with_another_job_is_explained():
    about = suite({"variants": {"ruler": {"help": "A copy, for scale"}}})
    text = table([result("a", 100), result("b", 200), result("ruler", 1, {"task": "copy"})], about)
    assert "a wins" in text and "ruler does another job, so it never wins. A copy, for" in text


def test_a_cliff_is_a_rise_in_time_a_byte_that_noise_cannot_explain():
    assert "2.0x from 4K to 8K" in answer([copy(4096, 50), copy(8192, 200)], BYTES)
    assert "jumps" not in answer([copy(4096, 50), copy(8192, 110)], BYTES)
    assert "jumps" not in answer([copy(4096, 50), copy(8192, 200, NOISY)], BYTES)


@pytest.mark.parametrize("times, wanted", [
    ({64: 21, 256: 81}, []),
    ({64: 21}, []),
    ({4096: 60, 4097: 59, 8192: 118}, []),
    ({1: 4.1, 2: 4.2, 4096: 400}, ["4.00 ns"]),
])
def test_a_fixed_cost_leaves_out_the_work(times, wanted):
    text = flat(table([copy(*each) for each in times.items()], BYTES))
    assert re.findall(r"fixed cost is about (\S+ ns)", text) == wanted


def test_a_mix_has_no_peak_at_its_mean():
    assert answer([copy(146, 10, mix="a")], BYTES).endswith("10.0 ns on average over the mix.")
    assert "peak" not in table([copy(146, 10, mix="a"), copy(900, 20, mix="b")], BYTES)


def test_a_slow_corner_is_named():
    results = [copy(length, length / 8, skew=0) for length in (64, 4096)] + [copy(64, 80, skew=1)]
    assert "10x slower at length=64 skew=1" in answer(results, BYTES)


def test_names_mean_nothing_without_a_role():
    text = table([result("a", size, {"work": size, "count": 3 * size}, size=size, set=1, bits=2)
                  for size in (10, 20)], suite({"unit": "element", "counts": "comparisons"}))
    assert "GiB" not in text and "ns/element" in text
    assert re.search(r"comparisons.*\n.*30.0.*\n.*60.0", text)


def test_threads_have_throughput_and_fairness():
    pair = {"threads": 2, "fairness": 0.4, "cpus": "0,1", "sharing": "core"}
    text = table([result("lock", ns, more, workers=nr)
                  for nr, ns, more in ((1, 10, {}), (2, 80, pair))], suite(workers="threads"))
    assert re.search(r"^ +1 +10.0 ns .* 100 +-$", text, re.M)
    assert "From 1 to 2 threads, total throughput becomes 0.25x" in flat(text)
    assert re.search(r"^ +2 +80.0 ns .* 25.0 +0.40$", text, re.M) and "0,1 (sharing: core)" in text


def test_two_cpus_make_a_matrix():
    text = table([result("bounce", 10 * a + b, a=a, b=b) for a in range(3) for b in range(3)
                  if a != b], suite(a="cpu", b="cpu"))
    assert re.search(r"^1 +10.0 ns +- +12.0 ns$", text, re.M)


@pytest.mark.parametrize("more, about, run, wanted", [
    ({}, {"answer": "none"}, {}, "not checked"),
    ({}, {"caveat": "Mind the gap"}, {}, "Mind the gap."),
    ({"empty_ns": 5}, {}, {}, "no more than the empty loop: the compiler"),
    ({**NOISY, "doubt": "wide"}, {}, {}, "? doubtful"),
    ({}, {}, {"partial": True}, "Partial run"),
    ({"quality": "emulated"}, {}, {}, "No answer"),
])
def test_what_weakens_a_figure_is_said_and_only_then(more, about, run, wanted):
    assert wanted in flat(table([result("a", 5, more)], suite(about), **run))
    assert wanted not in flat(table([result("a", 5)]))


@pytest.mark.parametrize("seed", range(12))
def test_any_sweep_fits_the_screen_and_loses_no_row(seed):
    pick = random.Random(seed)
    roles = {name: pick.choice(["none", "axis", "threads", "cpu"]) for name in "xyz"}
    cells = {(pick.choice([0, 1, 3, 64, 5000]), pick.randrange(9), pick.choice(["p", "q", 7]))
             for _ in range(pick.choice([1, 4, 200]))}
    results = [result(f"v{v}", 10 ** pick.uniform(-1, 9), {"side": side, "task": "ab"[v % 2]},
                      **dict(zip("xyz", cell)))
               for cell in sorted(cells, key=str) for v in range(1 + seed % 4)
               for side in ("kernel", "user") if pick.random() < 0.9]
    assert len(table(results, suite(**roles)).splitlines()) <= 55
    rows = table(results, suite(**roles), "-v").split("per operation")[1].split("\n\n")[0]
    assert len(re.findall(r"\d [nµm]?s", rows)) == len(results)
    page = sh("kbench report --format html made.json").ok()
    assert not re.search(r"\b(nan|inf)\b", page)
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r' id="(.*?)"', page))


def test_a_default_run_fits_a_screen_and_explains_its_words():
    save("scan.json", {**sample(), "omitted": [], "results": measure("find_bit -i 3")})
    text = sh("kbench report scan.json").ok()
    assert len(text.splitlines()) <= 46 and text.startswith("In userspace")
    assert "\npool: " in text and "\nbody: " in text and "memcpy does another job" in text


def test_several_suites_give_an_answer_each():
    text = sh(f"kbench report {SAMPLE}").ok()
    suites = {each["suite"] for each in sample()["results"]}
    assert set(re.findall(r"^(\w+): In ", text, re.M)) == suites and suites & set(SUITES)


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals_and_moves_nothing(no_color, coloured):
    plain = table([result("old", 100), result("new", 50)])
    ours, theirs = pty.openpty()
    subprocess.run([KBENCH, "report", "made.json"], stdout=theirs, check=True,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    os.close(theirs)
    with open(ours, encoding="utf-8") as terminal:
        text = "".join(terminal.readline() for _ in plain.splitlines())
    assert "\033" not in plain and ("\033" in text) == coloured
    assert re.sub("\033\\[\\d*m", "", text) == plain
