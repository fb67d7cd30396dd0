# SPDX-License-Identifier: GPL-2.0-only
"""Abuse under KASAN, UBSAN, lockdep and kmemleak. Any warning panics the guest."""

import os
import re

import pytest

from operations import assert_all_ran
from support import KERNEL_SUITES, SELFTESTS, SMALL, SUITES, TOP, make, sh, vm

REQUESTS = int(os.environ.get("KBENCH_ABUSE", 1000))
OPTIONS = (f"--guest debug --candidate {SELFTESTS}/candidates --candidate {TOP}/module/example "
           f"--copy {TOP}/build/selftests/abuse --timeout {900 + REQUESTS // 10}")
# Runs until it is stopped.
BUSY = "kbench find_bit --side kernel --bits 4K --set 99 -l 1000000000 >/dev/null"
ALLOW_FAULTS = """
for kind in failslab fail_page_alloc; do
    echo N >/sys/kernel/debug/$kind/ignore-gfp-wait; echo 0 >/sys/kernel/debug/$kind/verbose
done
echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
"""
# kmemleak wants an object to be 5 s old, and unchanged between two scans.
NO_LEAKS = """
rmmod kbench
echo scan >/sys/kernel/debug/kmemleak; sleep 6; echo scan >/sys/kernel/debug/kmemleak
if grep -A 12 unreferenced /sys/kernel/debug/kmemleak; then exit 99; fi
if grep kbench /proc/vmallocinfo; then exit 98; fi
"""


@pytest.fixture(scope="module", autouse=True)
def programs():
    make(SELFTESTS, f"{TOP}/build/selftests/abuse")


def survive(script, options=""):
    return vm(f"{OPTIONS} {options}", f"set -e\n{script}\n{NO_LEAKS}")


@pytest.mark.parametrize("fault, report", [
    ("overrun", "KASAN: slab-out-of-bounds"),
    ("leak", "new suspected memory leaks"),
    ("sleep", "sleeping function called from invalid context"),
])
def test_a_planted_fault_is_caught(fault, report):
    done = survive(f"insmod /faulty.ko fault={fault}\n"
                   "kbench memcpy --side kernel -s 64 -f faulty -i 20; rmmod faulty",
                   "--console console")
    assert done.status == 125 and report in open("console", errors="replace").read()


def test_every_variant_of_every_suite():
    text = survive(f"""
        kbench all --side kernel -f all {SMALL} --bits 99 -s 5000 --working-set 3M \\
            --pages base,huge -e cs --max-time 600 --format ktap
        printf '1,5\\n70,3\\n9000,1\\n' |
            kbench find_bit,bitops,memcpy,memmove,memset --side kernel -f all --mask 5-70 \\
            --sizes-from -
    """).ok()
    assert all(f" {suite}-kernel-" in text for suite in SUITES + KERNEL_SUITES)
    assert "not ok" not in text


@pytest.mark.parametrize("name", ["descriptors", "unix_sockets"])
def test_system_calls_of_the_library_go_through_the_wrappers(name):
    """User-Mode Linux has no wrappers. One file nests the calls, and one closes sockets."""
    assert_all_ran(sh(f"kbench try {name} --guest debug -i 1 --format json", 900), name)


def test_malformed_and_extreme_requests():
    text = survive(f"./abuse fuzz {REQUESTS}").ok()
    print(text)
    assert f"{REQUESTS} requests" in text


def test_every_allocation_fails_in_turn():
    text = survive(f"{ALLOW_FAULTS}./abuse faults").ok()
    print(text)
    assert "allocations failed in turn" in text


def test_threads_on_four_cpus_with_one_unplugged_mid_run():
    done = survive("""
        small='--threads 4 --bytes 64 --batch 8'
        kbench lock,alloc $small -f spin_lock,mutex_lock,kmalloc >/dev/null
        for run in 'lock --threads 4 -f spin_lock' "alloc $small -f kmalloc" \\
                   'cacheline --from 0 --to 3 -f round_trip'; do
            while grep -qs kbench/3 /proc/[0-9]*/comm; do sleep 0.1; done
            kbench $run -l 1000000000000 -C 0 >/dev/null &
            until grep -qs kbench/3 /proc/[0-9]*/comm; do sleep 0.1; done
            echo 0 >/sys/devices/system/cpu/cpu3/online
            wait $! && echo 0 || echo $?
            echo 1 >/sys/devices/system/cpu/cpu3/online
        done
    """, "--cpus 4")
    assert done.ok().split() == ["1"] * 3
    assert len(re.findall(r"^kbench: .*(?:went offline|online)", done.err, re.M)) == 3, done.err


def test_clients_that_die_crowd_dawdle_or_lack_the_right():
    survive(f"""
        for i in 1 2 3 4 5 6; do timeout -s KILL 1.$i {BUSY} && exit 1; done
        for i in 1 2 3; do
            kbench memcpy --side kernel -s 64,1M -f memcpy --max-time 600 --format csv >client$i &
            clients="$clients $!"
        done
        for client in $clients; do wait $client; done
        for i in 1 2 3; do [ $(grep -c ^memcpy client$i) = 2 ]; done
        ./abuse abandon 0
        ./abuse slow
        ./abuse userns
        timeout -s KILL 3 kbench memset --side kernel -s 32M -l 100000 && exit 1
        sleep 2
        if grep kbench /proc/vmallocinfo; then exit 97; fi
    """).ok()


def test_a_cpu_going_offline_voids_the_run():
    done = survive("""
        kbench memcpy --side kernel -s 4K -l 1000000000 --max-time 6 -C 1 -e cs & sleep 3
        echo 0 >/sys/devices/system/cpu/cpu1/online
        wait $! || echo status $?
        echo 1 >/sys/devices/system/cpu/cpu1/online
    """)
    assert done.ok() == "status 4\n" and "CPU 1 went offline" in done.err


def test_unloading_under_load():
    done = survive(f"""
        insmod /example.ko
        {BUSY} -f my_next_bit & sleep 3
        rmmod example
        wait $! || echo status $?
        ./abuse abandon 4 & sleep 3
        wait $!
        {BUSY} & sleep 3
        until rmmod kbench 2>/dev/null; do :; done
        wait $! || echo status $?
        insmod /kbench.ko
    """)
    assert done.ok() == "status 4\nstatus 1\n"
    assert "no longer" in done.err and "unloaded" in done.err


def test_20_loads_and_unloads():
    assert survive("""
        for i in $(seq 20); do
            kbench memset --side kernel -s 64K >/dev/null 2>&1; rmmod kbench; insmod /kbench.ko
        done
        echo $i
    """).ok() == "20\n"
