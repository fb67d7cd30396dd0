# SPDX-License-Identifier: GPL-2.0-only
"""Malformed requests under KASAN on the newest kernel, at the speed of the host."""

import os

from support import SELFTESTS, TOP, make, vm

REQUESTS = int(os.environ.get("KBENCH_ABUSE", 1000000))
OPTIONS = f"--guest uml-kasan --candidate {SELFTESTS}/candidates"


def test_a_planted_overrun_is_caught():
    done = vm(OPTIONS, "insmod /faulty.ko fault=overrun && "
                       "kbench memcpy --side kernel -s 64 -f faulty -i 20")
    assert done.status == 125 and "KASAN: slab-out-of-bounds" in done.err


def test_malformed_requests():
    make(SELFTESTS, f"{TOP}/build/selftests/abuse")
    text = vm(f"{OPTIONS} --copy {TOP}/build/selftests/abuse --timeout {300 + REQUESTS // 50}",
              f"./abuse fuzz {REQUESTS} && rmmod kbench").ok()
    print(text)
    assert f"{REQUESTS} requests" in text
