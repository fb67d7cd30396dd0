# SPDX-License-Identifier: GPL-2.0-only
"""The largest requests, on a slow guest that cannot preempt, with impatient watchdogs."""

import pytest

from support import boot

STEPS = {
    "impatient": "echo 2 >/proc/sys/kernel/watchdog_thresh && "
                 "echo 4 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout && "
                 "echo none >/sys/kernel/debug/sched/preempt",
    "bits": "kbench all --side kernel --bits 16M --density 50 -s 1 --pattern random --max-time 20 "
            "--format json",
    "bytes": "kbench memcpy --side kernel -s 1G -f memcpy,byte_loop,vector --max-time 60",
    "ctrl_c": "timeout -s INT 2 kbench memmove --side kernel -s 64M --working-set 1G -l 100000",
    "rmmod": "rmmod kbench",
}


@pytest.fixture(scope="module")
def run():
    return boot("--guest x86-6.12 --cpus 1 --memory 3072 --timeout 400", STEPS)


def test_they_are_measured_or_refused_and_the_kernel_does_not_stall(run):
    run["impatient"].ok()
    measured = {(r["suite"], r["variant"], r["params"].get("bits"))
                for r in run["bits"].results()}
    assert {(suite, "find_next_bit", 16 << 20) for suite in ("find_bit", "bitops")} <= measured
    assert run["bytes"].status == 0 or "over a second" in run["bytes"].err


def test_ctrl_c_and_rmmod_work(run):
    assert run["ctrl_c"].status == 130
    run["rmmod"].ok()
