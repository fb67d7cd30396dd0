# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch under programs and workloads, with the changed functions timed in place."""

import json
import os
from pathlib import Path

import pytest

from bench.changes import edit, plant, spin
from patched import judge, run
from support import TOP, need, path_without, sh

NOP = 'asm volatile("nop");'
DUPS = """#include <stdio.h>
#include <time.h>
#include <unistd.h>
int main(void) {
    struct timespec a, b;
    clock_gettime(CLOCK_MONOTONIC, &a);
    for (int i = 0; i < 100; i++) close(dup(1));
    clock_gettime(CLOCK_MONOTONIC, &b);
    double seconds = b.tv_sec - a.tv_sec + (b.tv_nsec - a.tv_nsec) / 1e9;
    printf("rate: %f time: %f\\n", 100 / seconds, seconds);
}"""


def slow_dup(nr_turns=300000):
    return plant("fs/file.c", "find_next_fd", spin(nr_turns))


@pytest.fixture
def dups():
    Path("dups.c").write_text(DUPS)
    sh("gcc -O2 dups.c -o dups").ok()
    return "./dups"


def test_a_program_has_its_own_row_and_then_one_for_its_function(dups):
    """On a busy host, the eight rounds that fit in a second may not decide the program's row."""
    verdict = judge(slow_dup(), rf"--max-time 12 --rate 'rate: (\S+)' -- {dups}").is_slower()
    own, function = verdict.comparison["results"]
    assert (own["suite"], own["variant"], own["verdict"]) == ("program", "dups", "slower")
    assert (function["suite"], function["variant"], function["params"], function["verdict"]) == (
        "in_place", "alloc_fd", {"workload": "dups"}, "slower")
    assert "calls a second" in verdict.comparison["caveats"]["alloc_fd_in_dups"]


def test_a_time_is_not_taken_for_a_rate(dups):
    done = run(slow_dup(), rf"--max-time 1 --rate 'time: (\S+)' -- {dups}")
    assert (done.status, done.out) == (2, "") and "use --time" in done.err


def test_a_program_sees_the_hosts_files_and_changes_none(tmp_path):
    sh("""mkdir lib && echo 'int two(void) { return 2; }' | gcc -shared -xc - -o lib/libtwo.so &&
        echo 'int two(void); int main(void) { return two() != 2; }' |
        gcc -xc - -Llib -ltwo -Wl,-rpath,'$ORIGIN/lib' -o uses && echo kept >file""").ok()
    Path("script").write_text(f"""#!/bin/bash
        set -e
        ./uses; grep -q root /etc/passwd; grep -q 'Mode Linux' /proc/cpuinfo; [ "$(cat)" = piped ]
        echo changed | tee file /var/tmp/{tmp_path.name} /tmp/{tmp_path.name} >/dev/null
        [ "$(ls /sys/class/net)" = lo ]
        # User-Mode Linux itself would let this through.
        mkdir -p /tmp/host && mount -t hostfs none /tmp/host
        if (echo changed >/tmp/host/{tmp_path}/file) 2>/dev/null; then exit 9; fi
        umount /tmp/host
        echo '@kbench is only data'""")
    Path("script").chmod(0o755)
    Path("test.diff").write_text(slow_dup(30000))
    done = sh("kbench patch test.diff --guest uml --max-time 1 --format json -- ./script", None,
              "piped\n")
    assert json.loads(done.out)["comparison"]["results"][1]["verdict"] == "slower", done.err
    assert Path("file").read_text() == "kept\n"
    assert not any(os.path.exists(f"{top}/{tmp_path.name}") for top in ("/tmp", "/var/tmp"))


@pytest.mark.parametrize("arguments, words", [
    ("-- false", "false failed with status 1"),
    ("--timeout 1 -- sleep 100", "still running after 1 s"),
    ("-- sh -c 'no-such-fio; echo done'", "no-such-fio: not found"),
    ("--max-time 1 --rate 'n=(.*)' -- ./dups", "printed no figure"),
])
def test_a_program_that_tells_nothing_is_no_pass(arguments, words, dups):
    run(slow_dup(1), f" {arguments}").refused(4, words)


def test_what_only_a_start_runs_is_not_measured():
    verdict = judge(plant("fs/read_write.c", "vfs_write", spin(1000)), " -- true")
    assert (verdict.status, verdict.coverage) == (4, {"vfs_write": "not run"})


def test_a_changed_output_is_no_pass():
    verdict = judge(edit("kernel/sys.c", "\tif (copy_to_user(name, &tmp, sizeof(tmp)))",
                         "\ttmp.sysname[0] = 'M';\n\tif (copy_to_user(name, &tmp, sizeof(tmp)))"),
                    "--max-time 1 --threshold 500 -- perl -MPOSIX -e "
                    "'uname() for 1..500; print((uname())[0])'")
    assert verdict.status == 4
    assert "'Linux' became 'Minux'" in verdict.comparison["unjudged"]["output"]


def test_a_program_that_never_ends_is_judged_in_place():
    verdict = judge(slow_dup(30000), "--max-time 6 -- sh -c 'while :; do : </dev/null; done'")
    assert verdict.is_slower().rows == {"alloc_fd": "slower"}
    assert "in place alone" in verdict.comparison["caveats"]["long"]


def test_a_workload_is_found_for_what_the_library_does_not_run():
    need("stress-ng")
    verdict = judge(plant("ipc/mqueue.c", "do_mq_timedsend", spin(30000))).is_slower()
    assert verdict.comparison["results"][-1]["params"] == {"workload": "stress_mqueue"}
    assert verdict.coverage == {"do_mq_timedsend": "measured"}


def test_a_users_table_adds_a_workload_that_can_be_named(dups, monkeypatch):
    Path("table").write_text(f"my-dups - {Path(dups).absolute()}\n")
    monkeypatch.setenv("KBENCH_WORKLOADS", str(Path("table").absolute()))
    assert "my-dups" in sh("kbench list").ok()
    assert "my_dups" in judge(slow_dup(), "my-dups --max-time 1").is_slower().rows


def test_a_crash_under_a_workload_is_no_pass_and_the_library_is_still_timed(monkeypatch):
    Path("dups.c").write_text(DUPS.replace("100", "10000"))
    sh("gcc -O2 dups.c -o Zdups").ok()
    Path("table").write_text(f"file-next-fd - {Path('Zdups').absolute()}\n")
    monkeypatch.setenv("KBENCH_WORKLOADS", str(Path("table").absolute()))
    monkeypatch.setenv("PATH", path_without("stress-ng").partition("=")[2])
    verdict = judge(plant("fs/file.c", "find_next_fd",
                          "if (current->comm[0] == 'Z')\n\t\t*(volatile int *)8 = 0;"))
    assert verdict.comparison["status"] != 0 and "dup_close" in verdict.rows
    assert "panicked" in verdict.comparison["unjudged"]["workloads"]
    assert "traced" not in verdict.comparison["unjudged"]


def test_a_missing_workload_names_its_package():
    sh(f"{path_without('hackbench')} KBENCH_INSTALL=0 {TOP}/build/kbench patch "
       f"{TOP}/docs/examples/skip.diff hackbench-pipe").refused(4, "rt-tests")
