# SPDX-License-Identifier: GPL-2.0-only
"""Exact counts on every architecture."""

import pytest

import counts

pytestmark = pytest.mark.long


@pytest.mark.parametrize("guest", ["x86", "x86-6.12", "i386", "arm64", "arm", "riscv64", "s390x"])
def test_counts_are_exact_and_equal_between_boots(guest):
    first = counts.take(guest)
    print(guest, first)
    counts.check(first)
    assert counts.take(guest) == first
