# SPDX-License-Identifier: GPL-2.0-only
"""A program's figure, the tallies of functions timed in place, and tables of workloads."""

import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import driver

figure, program, rounds, in_place, workloads, request, system = map(driver, (
    "measure.figure", "measure.program", "measure.rounds", "measure.in_place", "measure.workloads",
    "request", "system"))


def run(out="", ns=10**9, lost_bytes=0):
    return program.Run("before", 0, ns, 0, 0, 0, out, "", lost_bytes)


def figure_for(**option):
    return figure.Figure(request.Request(Path(), **option))


@pytest.mark.parametrize("option, outputs, expected", [
    ("rate", ["n: 12100", "n: 12.1k", "n: 12,100", "n: 1.21e4"], 1e9 / 12100),
    ("time", ["n: 0.5", "n: 0.5 s", "n: 500ms", "n: 500000 usecs"], 5e8),
])
def test_a_figure_is_read_with_its_unit(option, outputs, expected):
    for out in outputs:
        assert figure_for(**{option: r"n: ([\d.,e]+)"}).ns(run(out)) == pytest.approx(expected)


@pytest.mark.parametrize("outputs, status, words", [
    (["n: 5 ms"], 2, "use --time"), (["n: 5 apples", "n: 5 crates"], 4, "changed its unit"),
    (["n: 0"], 4, "no figure"), (["nothing"], 4, "no figure"),
])
def test_a_rate_that_cannot_be_trusted(outputs, status, words):
    rate = figure_for(rate=r"n: ([\d.]+)")
    with pytest.raises(system.Failure, match=words) as failure:
        for out in outputs:
            rate.ns(run(out))
    assert failure.value.status == status


def test_a_rate_that_rises_with_the_elapsed_time_is_refused():
    before, after = [run("n: 1", 1000)] * 8, [run("n: 2", 2000)] * 8
    figure_for(time=r"n: (\d+)").check_direction(before, after)
    with pytest.raises(system.Failure, match="use --time"):
        figure_for(rate=r"n: (\d+)").check_direction(before, after)


def test_only_an_output_that_was_steady_can_change():
    rate, steady = figure_for(rate=r"n: (\d+)"), [run(f"Linux\nn: {nr}") for nr in (1, 2)]
    assert not rounds.changed_output(steady, [run("Linux\nn: 3")], rate)
    assert rounds.changed_output(steady, [run("none\nn: 3")], rate) == "'Linux' became 'none'"
    assert not rounds.changed_output([run("pid 1"), run("pid 2")], [run("pid 3")], rate)


def tallies(seed, cost, asleep=lambda arm: 0.3, stall=lambda arm, bucket: False):
    """Calls of about 200 ns, or 900 ns if they sleep, by a clock that costs 20 ns."""
    chance, lines = random.Random(seed), ["clock 2000 1000", "calls 1 0 0 0 100 4000"]
    for bucket in range(in_place.NR_BUCKETS):
        for arm in in_place.ARMS:
            slept = sum(chance.random() < asleep(arm) for _ in range(100))
            for kind, nr, ns in ((in_place.AWAKE, 100 - slept, 200), (in_place.SLEPT, slept, 900),
                                 (in_place.STALLED, int(stall(arm, bucket)), 3e6)):
                ticks = round(2 * nr * (chance.gauss(ns, 2) + cost(arm) + 20))
                lines += [f"calls 0 {bucket} {arm} {kind} {nr} {ticks}"] * bool(nr)
    return in_place.read("\n".join(lines), 1, 16)[0]


def change_in(timed):
    return timed.mean(in_place.AFTER) - timed.mean(in_place.BEFORE)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_delay_is_read_through_sleeps_and_the_hosts_stalls(seed):
    chance = random.Random(seed)
    timed = tallies(seed, lambda arm: 5 * (arm == in_place.AFTER),
                    stall=lambda arm, bucket: chance.random() < 0.1)
    assert change_in(timed) == pytest.approx(5, abs=2) and not timed.sleeps_more
    assert timed.mean(in_place.BEFORE) == pytest.approx(410, rel=0.03)


@pytest.mark.parametrize("is_chosen, max_time, seconds", [
    (False, 0, 8), (False, 1, 2), (False, 300, 100), (True, 0, 6), (True, 300, 50),
])
def test_more_time_buys_more_calls_in_place(is_chosen, max_time, seconds, monkeypatch):
    monkeypatch.setattr(in_place, "obstacle", lambda *_: "")
    both = [program.Program(name, [name], Path(), took_ns=10**8) for name in ("a", "b")]
    choice = SimpleNamespace(account=SimpleNamespace(is_chosen=is_chosen), programs=both)
    copies = SimpleNamespace(plan=SimpleNamespace(nr_placements=16, entries=[]),
                             session=SimpleNamespace(kernel=None))
    schedule = driver("stages.programs").schedule_for(request.Request(Path(), max_time=max_time),
                                                      choice, copies, both[0])
    assert schedule.mixed_seconds == seconds


def test_calls_that_sleep_more_or_are_rarely_long_are_the_patchs_own():
    sleepy = tallies(1, lambda arm: 0, asleep=lambda arm: 0.4 if arm == in_place.AFTER else 0.3)
    assert sleepy.sleeps_more and change_in(sleepy) > 50
    assert change_in(tallies(1, lambda arm: 0, stall=lambda arm, _: arm == in_place.AFTER)) > 20000


@pytest.mark.parametrize("text", [
    "mine AIO fio '--name=a b'\n",
    "\ufeff# A title\r\n\r\n mine\tCONFIG_AIO  fio \"--name=a b\"\r\n",
    "mine aio fio --name=a\\ b # Why."])
def test_a_table_of_workloads_as_users_save_it(text):
    Path("table").write_bytes(text.encode())
    assert workloads.read_table(Path("table")) == [("mine", ("CONFIG_AIO",), ("fio", "--name=a b"))]


@pytest.mark.parametrize("text, words", [
    ("\nmine fio --name=a", "table:2: a workload is a name"), ("mine - sh -c 'true", "quotation"),
    ("../mine - true", "a workload is a name")])
def test_a_bad_line_of_a_table_is_named(text, words):
    Path("table").write_text(text)
    with pytest.raises(system.Failure, match=words):
        workloads.read_table(Path("table"))
