# SPDX-License-Identifier: GPL-2.0-only
"""The other kinds of file for kbench try, and the other ways for try and patch to end."""

import os
import signal
import subprocess
from pathlib import Path

from bench import changes
from support import KBENCH, QUICK, SELFTESTS, TOP, sh, vm, wait_for

KMALLOC = SELFTESTS / "contract/kmalloc.c"


def test_a_released_module_with_a_mask_from_the_host():
    Path("mask").write_text("0-3,96-99\n")
    results = sh(f"kbench try {TOP}/module/example/example.c -f my_next_bit --bits 200 "
                 f"--mask @mask {QUICK} --format json").results()
    assert [(each["variant"], each["params"]["set"]) for each in results] == [("my_next_bit", 8)]


def test_a_module_for_another_machine():
    assert sh(f"kbench try {KMALLOC} --module out.ko").ok() == ""
    done = vm("--copy out.ko", f"insmod out.ko && kbench kmalloc {QUICK} --format json")
    assert [each["variant"] for each in done.results()] == ["kmalloc_64"]


def test_a_crash_gives_the_kernels_report():
    Path("crash.c").write_text(
        "#include <kbench/bench.h>\nKBENCH(crash) { WRITE_ONCE(*(int *)8, 1); }\n")
    done = sh("kbench try crash.c")
    assert (done.status, done.out) == (1, "") and "_crash" in done.err


def test_asm_shows_callees():
    listing = sh("kbench try find_bit -f find_next_bit --asm").ok()
    assert "run_find_next_bit:" in listing and "\n_find_next_bit:" in listing


def test_a_changed_answer_gets_no_verdict():
    Path("wrong.diff").write_text(changes.plant(changes.FIND_BIT, "_find_next_bit",
                                                "if (start == 1) start = 101;"))
    done = sh(f"kbench patch wrong.diff find_bit -f find_next_bit --bits 200 --set 8 {QUICK}")
    assert done.status == 1 and "answer" in done.out + done.err and "bits=" in done.out + done.err
    assert " ns " not in done.out


def test_a_patch_that_does_not_compile():
    Path("bad.diff").write_text(changes.plant(changes.FIND_BIT, "_find_next_bit", "nonsense;"))
    sh("kbench patch bad.diff").refused(2, "after the patch does not compile: lib/find_bit.c:")


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    tool = subprocess.Popen([KBENCH, "try", KMALLOC], env={**os.environ, "TMPDIR": str(tmp_path)},
                            start_new_session=True, stderr=subprocess.PIPE)
    wait_for(lambda: list(tmp_path.glob("kbench-*/base-*")))
    os.killpg(tool.pid, signal.SIGINT)
    assert (tool.communicate()[1], tool.returncode, os.listdir(tmp_path)) == (b"", 130, [])
