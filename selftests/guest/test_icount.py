# SPDX-License-Identifier: GPL-2.0-only
"""Exact counts with no PMU. slow/test_counts.py has every architecture."""

import counts
from support import QUICK, vm


def test_counts_are_exact():
    counts.check(counts.take("arm64"))


def test_user_mode_linux_names_a_guest_that_can_count():
    vm("--count", "true").refused(2, "--guest x86")
    vm("--count --guest arm64 --cpus 2", "true").refused(2, "one CPU")


def test_a_real_clock_is_not_taken_for_a_count():
    done = vm("--no-load", "insmod /kbench.ko icount=1 && kbench memset -s 64 -f memset "
                           f"--side kernel -e instructions {QUICK} --format json")
    assert done.results()[0]["counters"]["instructions"] == {"status": "not supported"}
    assert "-icount shift=0" in done.err
