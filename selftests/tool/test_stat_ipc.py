# SPDX-License-Identifier: GPL-2.0-only
"""kbench stat and kbench ipc."""

import pytest

from support import sh


def fields(args):
    done = sh(f"kbench stat -x, {args}")
    done.ok()
    return {line.split(",")[2].removesuffix(":u"): line.split(",")
            for line in done.err.splitlines()}


def test_the_report_is_on_stderr_and_the_status_is_the_commands():
    done = sh("kbench stat -- sh -c 'echo said; exit 7'")
    assert (done.status, done.out) == (7, "said\n")
    assert done.err.rstrip().endswith("seconds time elapsed")
    assert sh("kbench stat sh -c 'kill -9 $$'").status == 137


def test_a_command_that_cannot_be_started():
    sh("kbench stat -- ./missing").refused(127, "./missing")


def test_the_default_events():
    assert list(fields("true")) == [
        "task-clock", "context-switches", "cpu-migrations", "page-faults", "cycles",
        "instructions", "cache-references", "cache-misses", "duration_time"]


def test_children_are_counted():
    one, many = (int(fields(f"-e page-faults sh -c '{'/bin/true; ' * nr}:'")["page-faults"][0])
                 for nr in (1, 30))
    assert many > 5 * one


@pytest.mark.parametrize("events", ["page-faults,task-clock", "task-clock,page-faults"])
def test_a_rate_is_per_second_of_task_clock_and_not_of_wall_time(events):
    lines = fields(f"-e {events} sleep 0.2")
    count, *_, rate, unit = lines["page-faults"]
    assert float(rate) * {"/sec": 1, "K/sec": 1e3, "M/sec": 1e6}[unit] == pytest.approx(
        1000 * int(count) / float(lines["task-clock"][0]), rel=0.05)


def test_a_repeat_runs_the_command_again_and_adds_the_spread():
    assert fields("-r 3 -e page-faults sh -c 'echo >>ran'")["page-faults"][3].endswith("%")
    assert sh("wc -l <ran").out == "3\n"


def test_ipc_gives_ordinary_results_with_each_ends_counts():
    results = sh("kbench ipc -C 0 --peer-cpu 0 --format json -o ipc.json").results()
    assert {(each["variant"], each["params"]["size"]) for each in results} == {
        (name, size) for name in ("pipe", "mq", "udp") for size in (8, 1024, 8192)}
    for result in results:
        assert 0 < result["ns"] <= result["ns_p99"]
        for end in ("ping", "pong"):
            assert result["counters"][f"{end}:context-switches"]["per_op"] == pytest.approx(1, 0.3)
            assert f"{end}:L1-icache-load-misses" in result["counters"]
    for name in ("table", "csv", "ktap", "lava", "benchstat", "html"):
        assert "udp" in sh(f"kbench report --format {name} ipc.json").ok()
