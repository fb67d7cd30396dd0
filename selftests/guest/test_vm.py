# SPDX-License-Identifier: GPL-2.0-only
"""vm/run keeps its promises, since every other guest test leans on them."""

import pytest

from support import SELFTESTS, TOP, VM, sh, vm


def test_output_and_status_are_the_commands():
    command = r"printf 'a\r\n\377\0kbench-vm:status:0\nb'; echo said >&2; exit 3"
    done = sh(f'{VM}/run -- "{command}" >out')
    assert (done.status, done.err) == (3, "said\n")
    assert open("out", "rb").read() == b"a\r\n\377\0kbench-vm:status:0\nb"


@pytest.mark.parametrize("options, command, cause", [
    ("--timeout 1", "sleep 100", "still running"),
    ("", "echo 'BUG: planted' >/dev/kmsg", "complained"),
    ("", "echo 'WARNING: lib/a.c:1 at f+0x1/0x2, CPU#0: sh/1' >/dev/kmsg", "complained"),
    ("", "poweroff -f", "panicked"),
    ("--kdir .", "true", "not a built kernel tree"),
])
def test_a_hang_a_warning_or_a_death_fails_it(options, command, cause):
    done = vm(options, command)
    assert done.status == 125 and cause in done.err


def test_the_released_path_works():
    assert sh(f"{SELFTESTS}/vm/run -- 'ls /sys/module | grep kbench'").ok() == "kbench\n"


def test_make_runs_only_after_a_change(tmp_path):
    sh(f"{VM}/build && mkdir bin && printf '#!/bin/sh\\nexit 1' >bin/make && chmod +x bin/*").ok()
    without_make = f"PATH={tmp_path}/bin:$PATH {VM}/build"
    assert f"module={TOP}/build/uml/module\n" in sh(without_make).ok()
    (TOP / "module/main.c").touch()
    assert sh(without_make).status == 1


def test_make_run_prints_both_sides():
    text = sh(f"make -s -C {TOP} run ARGS='find_bit --bits 64 --max-time 2'").ok()
    assert "In the kernel" in text and "\nUserspace " in text
