# SPDX-License-Identifier: GPL-2.0-only
"""selftests/vm/run keeps its promises, since every other guest test leans on them."""

import pytest

from support import TOP, VM, sh, vm


def test_output_and_status_are_the_commands():
    command = r"printf 'a\r\n\377\0kbench-vm:status:0\nb'; echo said >&2; exit 3"
    done = sh(f'{VM}/run -- "{command}" >out')
    assert (done.status, done.err) == (3, "said\n")
    assert open("out", "rb").read() == b"a\r\n\377\0kbench-vm:status:0\nb"


@pytest.mark.parametrize("options, command, cause", [
    ("--timeout 1", "sleep 100", "still running"),
    ("", "echo 'BUG: planted' >/dev/kmsg", "complained"),
    ("", "poweroff -f", "panicked"),
    ("--kdir .", "true", "not a built kernel tree"),
])
def test_a_hang_a_warning_or_a_death_fails_it(options, command, cause):
    done = vm(options, command)
    assert done.status == 125 and cause in done.err


def test_make_run_prints_both_sides():
    text = sh(f"make -s -C {TOP} run ARGS='find_bit --bits 64 --max-time 2'").ok()
    assert "In the kernel" in text and "In userspace" in text
