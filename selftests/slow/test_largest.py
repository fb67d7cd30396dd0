# SPDX-License-Identifier: GPL-2.0-only
"""The largest requests, on a slow guest that cannot preempt, with impatient watchdogs."""

import pytest

from support import boot

LARGEST = "--side kernel --bits 16M --density 50 --pattern random --format json"
STEPS = {
    "impatient": "echo 2 >/proc/sys/kernel/watchdog_thresh && "
                 "echo 4 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout && "
                 "echo none >/sys/kernel/debug/sched/preempt",
    "all": f"kbench all {LARGEST} -s 1 --max-time 20",
    # How far that gets in its time depends on the host. A run's first result is always taken.
    **{suite: f"kbench {suite} -f find_next_bit {LARGEST} --max-time 5"
       for suite in ("find_bit", "bitops")},
    "bytes": "kbench memcpy --side kernel -s 1G -f memcpy,byte_loop,vector --max-time 60",
    "ctrl_c": "timeout -s INT 2 kbench memmove --side kernel -s 64M --working-set 1G -l 100000",
    "rmmod": "rmmod kbench",
}


@pytest.fixture(scope="module")
def run():
    return boot("--guest x86-6.12 --cpus 1 --memory 3072 --timeout 400", STEPS)


def test_they_are_measured_or_refused_and_the_kernel_does_not_stall(run):
    run["impatient"].ok()
    assert run["all"].results()
    for suite in ("find_bit", "bitops"):
        assert [(each["variant"], each["params"]["bits"])
                for each in run[suite].results()] == [("find_next_bit", 16 << 20)]
    assert run["bytes"].status == 0 or "over a second" in run["bytes"].err


def test_ctrl_c_and_rmmod_work(run):
    assert run["ctrl_c"].status == 130
    run["rmmod"].ok()
