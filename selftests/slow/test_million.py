# SPDX-License-Identifier: GPL-2.0-only
"""Malformed requests under KASAN on the newest kernel, at the speed of the host."""

import os

import pytest

from support import SELFTESTS, TOP, make, vm

pytestmark = pytest.mark.long
REQUESTS = int(os.environ.get("KBENCH_ABUSE", 1000000))
OPTIONS = f"--guest uml-kasan --candidate {SELFTESTS}/candidates"


def test_a_planted_overrun_is_caught():
    done = vm(OPTIONS, "insmod /faulty.ko fault=overrun && "
                       "kbench memcpy --side kernel -s 64 -f faulty -i 20")
    assert done.status == 125 and "KASAN: slab-out-of-bounds" in done.err


def test_malformed_requests():
    """alloc_percpu frees chunks at the top of vmalloc space. User-Mode Linux then clears the
    shadow of all that space, 16 TiB, in __kasan_release_vmalloc(). The debug guest covers it."""
    make(SELFTESTS, f"{TOP}/build/selftests/abuse")
    text = vm(f"{OPTIONS} --copy {TOP}/build/selftests/abuse --timeout {300 + REQUESTS // 50}",
              f"ABUSE_WITHOUT=alloc_percpu ./abuse fuzz {REQUESTS} && rmmod kbench").ok()
    print(text)
    assert f"{REQUESTS} requests" in text
