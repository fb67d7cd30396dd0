# SPDX-License-Identifier: GPL-2.0-only
"""The allocations of each variant of the library fail in turn, on the debug kernel."""

import pytest

from debug.test_debug import ALLOW_FAULTS, survive
from support import KERNEL_SUITES, SELFTESTS, TOP, make

pytestmark = pytest.mark.long


def test_allocations_fail_in_turn():
    """SLUB itself leaks a cache's name if sysfs_slab_add() fails, so that variant is left out."""
    make(SELFTESTS, f"{TOP}/build/selftests/abuse")
    text = survive(f"{ALLOW_FAULTS}ABUSE_WITHOUT=kmem_cache_alloc ./abuse library-faults",
                   "--timeout 3600").ok()
    print(text)
    assert all(f"\n{suite}: " in text for suite in KERNEL_SUITES)
