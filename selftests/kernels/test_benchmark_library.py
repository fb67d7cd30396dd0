# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark library in uml: every operation runs, and its check catches a wrong kernel."""

import re
from pathlib import Path

import pytest

from bench import changes
from operations import FILES, OPERATIONS, RUN, assert_all_ran, run_all, with_module
from patched import body, run as run_patch
from support import KERNEL_SUITES, QUICK, SUITES, TOP, kernel, options_in, sh

# A file, one of its operations, and a fault that the tool's own system calls do not meet.
PLANTED = [
    ("numbers", "snprintf_hex", "lib/vsprintf.c", "number",
     "if (spec.base == 16 && num >> 60 == 5) num--;"),
    ("bitmap_areas", "find_zero_area", "lib/bitmap.c", "bitmap_find_next_zero_area_off",
     "start++;"),
    ("mappings", "mprotect", "mm/mprotect.c", "do_mprotect_pkey",
     "if (len == 32 * PAGE_SIZE) return 0;"),
    ("unix_sockets", "unix_datagram", "net/core/datagram.c", "skb_copy_datagram_iter",
     "if (len == 16384) return 0;"),
]
# What is open, and which of the library's threads are left.
HELD = "sleep 1; cut -f1 /proc/sys/fs/file-nr; cat /proc/[0-9]*/comm | grep -c kbench_partner || :"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_all("uml", tmp_path_factory.mktemp("library"), **{
        "held": HELD,
        **{f"again {name}": with_module(name, f"kbench {name} {RUN} & sleep 0.2; kill -9 $!; wait")
           for name in ("paths", "futexes", "loopback")},
        "held again": HELD,
        "too many": with_module("polling", f"ulimit -n 64; kbench polling --watched 100 {RUN}"),
        "too large": with_module("pipes", f"kbench pipes --bytes 1M {RUN}"),
        "down": with_module("loopback", f"ip link set lo down; kbench loopback {RUN}"),
    })


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"remote_free"}))
def test_every_operation_runs_and_passes_its_check(run, name):
    assert_all_ran(run[name], name)


@pytest.mark.parametrize("step, reason", [
    ("remote_free", "two CPUs"), ("too many", "gave -24"), ("down", "loopback device is down")])
def test_what_cannot_run_here_is_skipped(run, step, reason):
    assert run[step].status == 4 and reason in run[step].err


def test_a_size_past_the_limit_is_refused(run):
    assert run["too large"].status == 2 and "limit" in run["too large"].err


def test_a_killed_run_leaves_nothing_behind(run):
    assert all(done.status == 0 for name, done in run.items() if name.startswith("again"))
    assert run["held again"].ok() == run["held"].ok() and run["held"].out.endswith("\n0\n")


@pytest.mark.parametrize("name, operation, file, function, fault", PLANTED,
                         ids=[each[1] for each in PLANTED])
def test_a_planted_wrong_answer(name, operation, file, function, fault):
    Path("wrong.diff").write_text(changes.plant(file, function, fault))
    done = sh(f"kbench patch wrong.diff {name} -f {operation} --guest uml {QUICK}")
    assert done.status == 1 and re.search(rf"{operation}.*wrong answer",
                                          " ".join((done.out + done.err).split()))


def test_an_answer_counts_though_its_body_verifies_afterwards():
    checked = body("checked", "kb_answer(int_sqrt(kb_any())); kb_verify(true);",
                   "#include <kbench/operation.h>")
    done = run_patch(changes.plant("lib/math/int_sqrt.c", "int_sqrt", "x /= 4;"), checked)
    assert done.status == 1 and "checked: it answers" in done.out


def test_a_list_of_benchmarks_may_be_longer_than_a_file_name():
    assert len(",".join(FILES)) > 255
    sh(f"kbench try {','.join(FILES)},absent.c --guest uml").refused(2, "absent.c")


def test_no_name_is_taken():
    """The chosen operations of all files are given to the tool in one list."""
    commands = re.findall(r"(?m)^  (\w+)  ", sh("kbench --help").ok())
    folders = [path.name for path in kernel("source").iterdir()]
    assert "patch" in commands and not FILES.keys() & {*commands, *folders, *SUITES, *KERNEL_SUITES}
    operations = [each for names in OPERATIONS.values() for each in names]
    assert len(set(operations)) == len(operations)
    options = options_in(sh("kbench patch --help").ok())
    for parameter in re.findall(r"KBENCH_SIZE\((\w+)", "".join(FILES.values())):
        assert not any(option.startswith(f"--{parameter}") for option in options)


def test_the_manual_lists_every_file():
    manual = (TOP / "docs/library.md").read_text()
    for name in FILES:
        assert f"[`{name}`](../user/benchmarks/{name}.c)" in manual
