# SPDX-License-Identifier: GPL-2.0-only
"""Threads on the newest kernel: slow ones, sleeping ones, and one that loses its CPU."""

import pytest

from support import SELFTESTS, boot

JSON = "--threads 2 -C 0 --max-time 100 --format json"
# With both of the scheduler's defences off, the loop keeps CPU 1 until it is killed.
HOG = """
mount -t debugfs none /sys/kernel/debug 2>/dev/null
echo -1 >/proc/sys/kernel/sched_rt_runtime_us
echo 0 >/sys/kernel/debug/sched/fair_server/cpu1/runtime
taskset -p 1 $$ >/dev/null
taskset 2 ./chrt -f 1 sh -c 'touch hogging; while :; do :; done' &
until [ -e hogging ]; do sleep 0.1; done
"""


@pytest.fixture(scope="module")
def run():
    options = f"--guest x86-next --cpus 4 --candidate {SELFTESTS}/contract --copy /usr/bin/chrt"
    return boot(options, {
        "lock": f"kbench lock -f spin_lock {JSON}",
        "uneven": f"insmod /uneven.ko; kbench uneven -f second_sleeps,both_sleep,rcu_writer {JSON}",
        "stall": f"kbench uneven -f second_stalls {JSON}",
        "hog": f"{HOG}kbench lock -f spin_lock {JSON}; status=$?; kill $!; exit $status",
    })


def test_threads_stay_on_their_cpus(run):
    assert run["lock"].results()[0]["cpus"] == "0,1"


def test_each_thread_gets_a_time_of_its_own(run):
    times = {each["variant"]: each["thread_ns"] for each in run["uneven"].results()}
    # A sleep lasts at least as long as was asked, however busy the host is.
    assert times["second_sleeps"][1] >= 90e6 > 1000 * times["second_sleeps"][0]
    assert times["both_sleep"][0] >= 18e6 and times["both_sleep"][1] >= 27e6
    assert times["rcu_writer"][1] > 100 * times["rcu_writer"][0]


@pytest.mark.parametrize("step", ["stall", "hog"])
def test_a_missing_thread_ends_the_request_and_is_named(run, step):
    assert run[step].status == 1 and "thread 1 was missing for 2 s" in run[step].err
