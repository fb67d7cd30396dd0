# SPDX-License-Identifier: GPL-2.0-only
"""Masks and files of sizes, through the tool. unit/input_test.c has the forms."""

from pathlib import Path

import pytest

from support import QUICK, sh

RUN = f"--side user -f default {QUICK} --format json"


def test_what_a_file_of_sizes_was_taken_for_is_said():
    done = sh(f"kbench memcpy --sizes-from - {RUN}",
              stdin=",size,count\n0,64,900\n1,1500,90\n2,9000,10\n")
    assert done.results()[0]["bytes"] == pytest.approx(283, rel=0.02)
    assert "1000 operations of 64 to 9000 bytes, mean 283 (columns 'size' and 'count')" in done.err


@pytest.mark.parametrize("name, text, mask", [
    ("online", "0\n", "0"),
    ("smp_affinity", "3\n", "0-1"),
    ("smp_affinity_list", "3\n", "3"),
    ("wrapped", "# node 0\n0-3,\n8\n\n", "0-3,8"),
])
def test_a_mask_in_a_file(name, text, mask):
    Path(name).write_text(text)
    done = sh(f"kbench find_bit --mask @{name} {RUN}")
    assert done.results()[0]["params"]["mask"] == mask and f"({mask})" in done.err


def test_several_masks_are_neither_joined_nor_dropped():
    Path("masks").write_text("0-3\n8-11\n16\n")
    sh("kbench find_bit --mask @masks").refused(2, "3 lines", "list:@masks")
    sh("kbench find_bit --mask 0-3 --mask 8-11").refused(2, "--mask", "twice")
    result, = sh(f"kbench find_bit --mask list:@masks {RUN}").results()
    assert result["params"]["set"] == 9


def test_a_working_set_by_name_says_which_cache_it_went_by():
    machine = sh("kbench info --format json").report()["machine"]
    done = sh(f"kbench memcpy -s 64,4K --working-set l2 {RUN}")
    assert done.results()[0]["params"]["working_set"] == machine["l2_bytes"] // 2
    assert done.err.count(f"cache that {machine['cache_size_source']} reports") == 1
