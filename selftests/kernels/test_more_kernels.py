# SPDX-License-Identifier: GPL-2.0-only
"""The main job on PREEMPT_RT, on 32 bits, and under the debug kernel's checks."""

import math

import pytest

from everywhere import Everywhere, boot_everywhere
from support import vm


class Test(Everywhere):
    @pytest.fixture(scope="class", params=["rt", "i386", "debug"])
    def run(self, request):
        return boot_everywhere(request.param)


def test_more_than_4_gib_of_copies_on_32_bits():
    args = "memcpy -s 4M --side kernel --format json"
    whole, cut = (vm("--guest i386", f"kbench {args} {count}").results()[0]
                  for count in ("-l 1100", "-l 1000000 --max-time 2"))
    assert whole["operations"] * whole["bytes"] >= 1100 << 22
    assert 0 < cut["ns"] < math.inf and 0 < cut["operations"] < 1000000
