# SPDX-License-Identifier: GPL-2.0-only
"""Runs on the user side, as a user types them."""

import contextlib
import math
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from support import KBENCH, QUICK, TOP, measure, sh


def test_without_the_module_the_user_side_runs_and_the_table_begins_with_the_answer():
    done = sh(f"kbench find_bit {QUICK}")
    assert done.err.count("\n") == 1 and "insmod" in done.err
    assert max(map(len, done.ok().splitlines())) <= 80
    assert done.out.startswith("In userspace, ") and "word_walk" in done.out


def test_a_gated_run_gives_each_result_an_interval_a_clock_and_a_quality():
    results = sh("kbench find_bit --bits 64 --set 8 --max-time 2 --format json").results()
    assert [result["variant"] for result in results] == [
        "for_each_set_bit", "find_next_bit", "test_bit", "word_walk", "memcpy"]
    assert len({result["checksum"] for result in results[:4]}) == 1
    for result in results:
        assert 0 < result["ns_low"] <= result["ns"] <= result["ns_high"] < math.inf
        assert result["ghz"] > 0 and result["quality"] in ("quiet", "noisy")


def test_the_seed_chooses_the_input():
    first, again, other = (
        measure(f"find_bit --bits 512 --set 99 --pattern random -f word_walk --seed {seed}")
        [0]["checksum"] for seed in (5, 5, 6))
    assert first == again != other


@pytest.mark.parametrize("mask", ["4-7,32", "00000001,000000f0", "0x1000000F0", "@mask", "@-"])
def test_a_mask_in_any_form_is_the_same_bitmap(mask):
    Path("mask").write_bytes(b"\xef\xbb\xbf4-7,32\r\n")
    result, = measure(f"find_bit --bits 192 -f word_walk <mask --mask {mask}")
    assert (result["params"]["set"], result["params"]["mask"]) == (5, "4-7,32")


def test_a_mix_of_sizes_is_one_result_of_their_mean():
    Path("sizes.csv").write_text("Size;Count\r\n64;3\r\n1024;1\r\n")
    result, = measure("memcpy --sizes-from sizes.csv")
    assert result["bytes"] == (3 * 64 + 1024) / 4


def test_every_suite_gets_what_was_read_from_a_pipe():
    results = measure("bitops,find_bit,memcpy,memmove,memset -f default "
                      "--mask @<(echo 3-9) --sizes-from <(echo 64; echo 128)")
    assert {each["suite"]: each["params"].get("set") or each["bytes"] for each in results} == {
        "bitops": 7, "find_bit": 7, "memcpy": 96, "memmove": 96, "memset": 96}


def test_working_sets_and_overlaps_are_recorded():
    results = measure("memmove -s 256 --working-set l1,l2 --overlap forward,backward")
    assert len({(each["params"]["working_set"], each["params"]["overlap"], each["params"]["pages"])
                for each in results}) == 4


def test_one_loop_of_a_small_copy_is_a_finite_figure():
    text = sh(f"kbench memcpy -s 64 -l 1 -f default {QUICK} --format perf").ok()
    assert "# function 'default'" in text and "# Copying 64 bytes ..." in text
    assert 0 < float(re.search(r"^ +(\S+) [MG]B/sec$", text, re.M)[1]) < math.inf


def test_perfs_lines_hold_each_cells_own_figure():
    args = f"find_bit --bits 64 --set 1,64 -i 5 -j 1000 {QUICK}"
    text = sh(f"kbench {args} --format perf -o run.json").ok()
    cells = re.findall(r"^1000 operations (\d+) bits set of 64 bits\n"
                       r"  Average for_each_set_bit took: (\S+) usec \(\+- \S+ usec\)\n"
                       r"  Average test_bit loop took: +\S+ usec", text, re.M)
    saved = {each["params"]["set"]: each["ns"]
             for each in sh("cat run.json").results() if each["variant"] == "for_each_set_bit"}
    assert {int(set_): float(usec) for set_, usec in cells} == pytest.approx(saved, abs=0.001)


def test_memory_that_cannot_be_had():
    # Above what the tool starts with, which is terabytes under AddressSanitizer.
    kib = int(sh("kbench stat -- sh -c 'grep VmSize /proc/$PPID/status'").ok().split()[1])
    done = sh(f"ulimit -v {kib + 500000}; kbench memcpy --side user -s 1G")
    assert (done.status, done.out) == (1, "") and "memory" in done.err


def test_a_counter_that_cannot_count_is_named_once_and_never_a_zero():
    done = sh(f"kbench memcpy -s 64,128 --side user {QUICK} -e page-faults,node-prefetch-misses "
              "--format json")
    for result in done.results():
        counter = result["counters"]["node-prefetch-misses"]
        assert ("status" in counter) != ("per_op" in counter)
        assert done.err.count("node-prefetch-misses") == ("status" in counter)


def test_list_names_every_suite_and_says_which_side_has_a_variant():
    text = sh("kbench list").ok()
    assert re.findall(r"^(\w+):", text, re.M) == sorted(
        path.stem for path in TOP.glob("common/suites/*.c"))
    assert re.search(r"word_walk +\* user", text) and re.search(r"copy_to_user +- ", text)


def test_info_and_every_result_file_carry_the_same_facts():
    info = sh("kbench info --format json").report()["machine"]
    saved = sh(f"kbench memset -s 8 {QUICK} --format json").report()["machine"]
    assert saved.items() <= info.items()
    assert saved["kernel"] == os.uname().release
    assert {"cpu", "governor", "smt", "hypervisor", "clocksource", "pmu", "huge_pages",
            "cache_line", "mitigations"} <= saved.keys()


def test_progress_is_shown_on_a_terminal_and_never_on_stdout():
    ours, theirs = pty.openpty()
    args = "memset -s 1M -l 100000000 --max-time 0.5 --format csv".split()
    done = subprocess.run([KBENCH, *args], stdout=subprocess.PIPE, stderr=theirs, check=True)
    os.close(theirs)
    # A terminal hands its output over in pieces, and EIO follows the last of them.
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(ours, 65536):
            shown += piece
    assert b"results done" in shown and b"\r" not in done.stdout


def test_a_run_records_its_labels_its_command_and_what_it_asked_for():
    args = f"memset --side user {QUICK} --label commit=1a2b --label 'note=it, '\\''s=so'"
    run = sh(f"kbench {args} -s 8 --format json").report()["run"]
    assert run["labels"] == {"commit": "1a2b", "note": "it, 's=so"}
    assert run["command"] == f"{args} -s 8 --format json"
    assert (run["suites"], run["sides"], run["asked_for_less"]) == ("memset", "user", "size=8")


@pytest.mark.parametrize("args, cause", [
    ("memset --label commit", "KEY=VALUE"), ("memset --label =x", "KEY=VALUE"),
    ("memset --label a=1 --label a=2", "twice"), ("memset --param bits=64", "NAME=LIST"),
    ("memset --param size", "NAME=LIST"), ("run", "a suite comes first"),
    ("memset,nothing", "'nothing'"),
])
def test_bad_labels_parameters_and_lists_of_suites(args, cause):
    sh(f"kbench {args}").refused(2, cause)


def test_several_suites_by_name_and_a_parameter_by_name():
    results = measure("run memset,memcpy -f default --param size=8 --param size=16")
    assert [(each["suite"], each["bytes"]) for each in results] == [
        ("memset", 8), ("memset", 16), ("memcpy", 8), ("memcpy", 16)]


def test_cold_is_a_parameter_that_warm_results_do_not_gain():
    (warm,), (cold,) = (measure(f"memset -s 64 -f default {flag}") for flag in ("", "--cold"))
    assert cold["params"] == {**warm["params"], "cache": "cold"} and "cache" not in warm["params"]
    assert cold["checksum"] == warm["checksum"]


def test_the_profile_accounts_for_the_whole_run():
    done = sh(f"kbench memset -s 8,64 --side user {QUICK} --profile --format json")
    run = done.report()["run"]
    parts = {name: ms for name, ms in run.items() if name.endswith("_ms")}
    assert sum(parts.values()) == pytest.approx(1000 * run["user_seconds"], abs=2)
    assert parts["user_samples_ms"] > 0 and parts["user_waiting_ms"] == 0
    assert "warmup" in done.err
