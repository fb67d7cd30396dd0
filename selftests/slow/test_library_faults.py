# SPDX-License-Identifier: GPL-2.0-only
"""The allocations of each variant of the library fail in turn, on the debug kernel."""

from debug.test_debug import ALLOW_FAULTS, survive
from support import KERNEL_SUITES, SELFTESTS, TOP, make


def test_allocations_fail_in_turn():
    make(SELFTESTS, f"{TOP}/build/selftests/abuse")
    text = survive(f"{ALLOW_FAULTS}./abuse library-faults", "--timeout 7200").ok()
    print(text)
    assert all(f"\n{suite}: " in text for suite in KERNEL_SUITES)
