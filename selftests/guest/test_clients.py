# SPDX-License-Identifier: GPL-2.0-only
"""Second modules and awkward clients, in User-Mode Linux. debug/ goes much further."""

import re

import pytest

from support import QUICK, SELFTESTS, TOP, boot, make

STEPS = {
    "wrong": f"insmod /wrong.ko; kbench find_bit --bits 64 --set 1,8 {QUICK} --format json",
    "suite": f"insmod /exact.ko; kbench exact --length 50,60 {QUICK} --format json",
    "list": "kbench list",
    "help": "kbench exact --help",
    "wordy": "insmod /wordy.ko; kbench memset --side kernel",
    "gone": "rmmod wordy wrong exact; kbench list",
    "slow": "./abuse slow",
    "fuzz": "./abuse fuzz 2000",
    "net_admin": "./abuse without 12",
    "sys_admin": "./abuse without 21",
    "mask": "kbench find_bit --mask 0-131070:1/2 -f word_walk,test_bit "
            f"{QUICK} --format json",
    "huge": f"kbench memcpy --side kernel -s 4K --pages huge {QUICK}",
    "counters": f"kbench memcpy --side kernel -s 64,128 -c {QUICK} --format json",
    "info": "kbench info --format json",
}


@pytest.fixture(scope="module")
def run():
    make(SELFTESTS, "programs")
    return boot(f"--candidate {SELFTESTS}/candidates --copy {TOP}/build/selftests/abuse", STEPS)


def test_a_wrong_candidate_is_named_and_gets_no_timing(run):
    done = run["wrong"]
    assert done.status == 1 and re.search(r"skips_zero.*wrong answer", done.err)
    variants = {each["variant"] for each in done._replace(status=0).results()}
    assert "for_each_set_bit" in variants and "skips_zero" not in variants


def test_a_whole_suite_from_a_second_module_needs_no_new_tool(run):
    assert [each["params"] for each in run["suite"].results()] == [{"length": 50}, {"length": 60}]
    assert "--length" in run["help"].ok()


def test_candidates_are_listed_while_they_are_loaded(run):
    assert re.search(r"skips_zero +\* kernel.*^exact:", run["list"].ok(), re.S | re.M)
    assert not re.search("skips_zero|exact:", run["gone"].ok())


def test_a_record_too_large_for_a_message_ends_the_dump(run):
    run["wordy"].refused(4, "Message too long")


@pytest.mark.parametrize("step", ["slow", "fuzz", "net_admin", "sys_admin"])
def test_an_awkward_client(run, step):
    run[step].ok()


def test_the_largest_mask_reaches_the_kernel_whole(run):
    results = run["mask"].results()
    assert len(results) == 4 and results[0]["params"]["set"] == 65536
    assert len({each["checksum"] for each in results}) == 1


def test_huge_pages_that_cannot_be_had_are_not_faked(run):
    run["huge"].refused(4, "huge")


def test_a_kernel_without_perf_events_still_gives_times(run):
    assert run["counters"].err.count("cycles") == 1
    for result in run["counters"].results():
        assert result["ns"] > 0 and result["counters"] == {"cycles": {"status": "not supported"}}


def test_info_has_the_kernels_own_facts(run):
    machine = run["info"].report()["machine"]
    assert (machine["arch"], machine["module"]) == ("um", "loaded")
    assert machine["kernel_cache_line"] >= 16
