# SPDX-License-Identifier: GPL-2.0-only
"""Each test of the C programs here, as a test of its own."""

import re

import pytest

from support import BUILD, SANITIZED, SELFTESTS, make, sh

TESTS = [(path.stem, name) for path in sorted(SELFTESTS.glob("unit/*_test.c"))
         for name in re.findall(r"^TEST(?:_F)?\((?:\w+, )?(\w+)\)", path.read_text(), re.M)]


@pytest.fixture(scope="module", autouse=True)
def programs():
    if not SANITIZED:
        make(SELFTESTS, "programs")


@pytest.mark.parametrize("program, name", TESTS)
def test(program, name):
    assert "# Totals: pass:1 fail:0" in sh(f"{BUILD}/selftests/{program} -t {name}").ok()
