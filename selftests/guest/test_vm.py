# SPDX-License-Identifier: GPL-2.0-only
"""vm/run keeps its promises, since every other guest test leans on them."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from support import SELFTESTS, TOP, VM, kernel, sh, vm, wait_for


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
    ("", "echo 'WARNING: CPU: 0 PID: 1 at lib/a.c:1 f+0x1/0x2' >/dev/kmsg", "complained"),
    ("--kdir .", "true", "not a built kernel tree"),
])
def test_a_hang_a_warning_or_a_death_fails_it(options, command, cause):
    done = vm(options, command)
    assert done.status == 125 and cause in done.err


def test_a_flaw_of_the_cpu_is_no_fault_and_a_process_may_be_left_behind():
    assert vm("", "echo 'ITS: WARNING: ITS mitigation depends on retpoline' >/dev/kmsg; "
                  "sleep 100 & seq 20000").ok().split() == [str(n) for n in range(1, 20001)]


def test_the_released_path_works():
    assert sh(f"{SELFTESTS}/vm/run -- 'ls /sys/module | grep kbench'").ok() == "kbench\n"


def test_make_runs_only_after_a_change(tmp_path):
    sh(f"{VM}/build && mkdir bin && printf '#!/bin/sh\\nexit 1' >bin/make && chmod +x bin/*").ok()
    without_make = f"PATH={tmp_path}/bin:$PATH {VM}/build"
    assert f"module={TOP}/build/uml/module\n" in sh(without_make).ok()
    (TOP / "module/main.c").touch()
    assert sh(without_make).status == 1


def with_options(*lines):
    """A tree like the uml guest's, as far as the scripts look, with these options changed."""
    tree, names = kernel("uml"), [line.split("=")[0] + "=" for line in lines]
    kept = [line for line in (tree / ".config").read_text().splitlines()
            if not line.startswith(tuple(names))]
    sh(f"mkdir tree && cp {tree}/Module.symvers tree").ok()
    Path("tree/.config").write_text("\n".join([*kept, *lines, ""]))


def test_the_module_rests_on_the_kernels_headers_and_not_on_its_image():
    facts = dict(line.split("=", 1) for line in sh(f"{VM}/build").ok().splitlines())
    assert (facts["arch"], facts["image"], facts["prefix"]) == ("um", f"{kernel('uml')}/linux", "")
    inputs = (TOP / "build/uml/kbench.ko.made").read_text()
    for header in (kernel("source") / "include/linux/find.h",
                   kernel("uml") / "include/generated/utsrelease.h"):
        assert f" {header}\n" in inputs
    assert "/vmlinux\n" not in inputs


def test_what_a_tree_lacks_for_booting_is_named():
    assert sh(f"{VM}/build --lacks {kernel('uml')}").ok() == ""
    with_options("CONFIG_DEVTMPFS=n", "CONFIG_MODULE_SIG_FORCE=y")
    assert sh(f"{VM}/build --lacks tree").ok() == "CONFIG_DEVTMPFS=y\nCONFIG_MODULE_SIG_FORCE=n\n"
    vm("--kdir tree", "true").refused(125, "CONFIG_DEVTMPFS=y CONFIG_MODULE_SIG_FORCE=n")
    sh(f"{VM}/build --lacks .").refused(2, "not configured")


def with_mounts(mounts, command):
    """Run a command where these folders are new file systems, which nobody else sees."""
    if sh("unshare -rm true").status:
        pytest.skip("this needs a mount namespace")
    sh(f"{VM}/run -- true").ok()
    steps = [f"mount -t tmpfs -o {options} none {folder}" for folder, options in mounts.items()]
    return sh(f"unshare -rm sh -c {shlex.quote(' && '.join([*steps, command]))}")


@pytest.mark.parametrize("options", ["size=64m", "size=2g,noexec"])
def test_the_memory_goes_elsewhere_if_dev_shm_is_as_in_docker(options):
    done = with_mounts({"/dev/shm": options},
                       f"{VM}/run -- 'dd if=/dev/zero of=/dev/null bs=100M count=1 && echo fine'")
    assert done.ok() == "fine\n"


def test_no_room_for_the_memory_gets_one_line():
    vm("--memory 999999999", "true").refused(125, "set TMPDIR")


@pytest.mark.parametrize("guest", ["uml", "arm64"])
def test_any_name_will_do_for_tmpdir(guest, tmp_path, monkeypatch):
    folder = tmp_path / "it's a, \"b\""
    folder.mkdir()
    sh(f"{VM}/build --guest {guest}").ok()
    monkeypatch.setenv("TMPDIR", str(folder))
    assert vm(f"--guest {guest}", "echo fine").ok() == "fine\n"
    assert not os.listdir(folder)


@pytest.mark.parametrize("name", ["a b", "it's"])
def test_a_path_that_kbuild_cannot_use_is_named(name, tmp_path):
    path, tail = shlex.quote(str(tmp_path / name)), name[-1] + "'"
    sh(f"KBENCH_CACHE={path} {VM}/run -- true").refused(2, str(tmp_path), tail, "KBENCH_CACHE")
    sh(f"mkdir a {path} && cp -r {TOP}/{{Makefile,common,user}} {path}").ok()
    sh(f"{path}/user/libexec/vm/run -- true").refused(2, str(tmp_path), tail, "move kbench")
    sh(f"make -s -C {path} module KDIR={kernel('uml')}").refused(2, str(tmp_path / name))
    sh(f"make -s -C {TOP} uninstall DESTDIR={path}").refused(2, str(tmp_path / name))
    assert Path("a").exists()


def test_no_home_gets_one_line():
    sh(f"env -u HOME -u XDG_CACHE_HOME -u KBENCH_CACHE {VM}/run -- true").refused(2, "HOME")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM])
def test_signals_to_the_group_leave_no_file_and_no_process(number, tmp_path):
    def guests():
        return sh(f"find /proc/[0-9]*/cwd -maxdepth 0 -lname '{tmp_path}/tmp/*'").out

    (tmp_path / "tmp").mkdir()
    run = subprocess.Popen(["env", "--default-signal", f"TMPDIR={tmp_path}/tmp", VM / "run", "--",
                            "sleep 100"], start_new_session=True)
    wait_for(lambda: any(b"kbench-vm:booted" in raw.read_bytes()
                         for raw in tmp_path.glob("tmp/*/raw")))
    assert guests()
    # The later ones come while it cleans up, as they do from kbench try.
    while run.poll() is None:
        os.killpg(run.pid, number)
    assert run.returncode in (128 + number, -number) and not os.listdir("tmp")
    wait_for(lambda: not guests())


def test_only_the_checkouts_targets_and_tests_install_packages(tmp_path, monkeypatch):
    sh("mkdir -p bin copy/user/libexec && touch copy/installed && "
       f"cp -r {VM} copy/user/libexec && "
       "printf '#!/bin/sh\\necho $* >>%s/asked' $PWD >bin/apt-get && "
       "printf '#!/bin/sh\\nexec \"$@\"' >bin/sudo && chmod +x bin/*").ok()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.delenv("KBENCH_INSTALL", raising=False)
    ask = "/lib.sh && need make kbench-missing"
    sh(f". {VM}{ask}").refused(4, "apt-get install --no-install-recommends kbench-missing")
    sh(f"export KBENCH_INSTALL=1; . copy/user/libexec/vm{ask}").refused(4, "kbench-missing")
    assert not Path("asked").exists()
    sh(f". {SELFTESTS}/vm{ask}").ok()
    assert Path("asked").read_text().endswith(" kbench-missing\n")


def test_a_stack_overflow_gets_its_cause_and_no_boot_log():
    done = sh(f"kbench try {SELFTESTS}/contract/recursion.c")
    assert done.status == 1 and "stack overflowed" in done.err.splitlines()[-1]
    assert "Linux version" not in done.err


def test_make_run_prints_both_sides():
    text = sh(f"make -s -C {TOP} run ARGS='find_bit --bits 64 --max-time 2'").ok()
    assert "In the kernel" in text and "\nUserspace " in text
