# SPDX-License-Identifier: GPL-2.0-only
"""vm/run keeps its promises, since every other guest test leans on them."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from support import (KBENCH, QUICK, SELFTESTS, TOP, VM, kernel, module_folder, path_without, sh, vm,
                     wait_for)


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
    sh(f"{VM}/run -- true && mkdir bin && printf '#!/bin/sh\\nexit 1' >bin/make && "
       "chmod +x bin/*").ok()
    without_make = f"PATH={tmp_path}/bin:$PATH {VM}/run -- true"
    sh(without_make).ok()
    (TOP / "module/main.c").touch()
    sh(without_make).refused(125, "kbench.ko does not build")


def with_options(*lines):
    """A tree like the uml guest's, as far as the scripts look, with these options changed."""
    tree, names = kernel("uml"), [line.split("=")[0] + "=" for line in lines]
    kept = [line for line in (tree / ".config").read_text().splitlines()
            if not line.startswith(tuple(names))]
    sh(f"mkdir tree && cp {tree}/Module.symvers tree").ok()
    Path("tree/.config").write_text("\n".join([*kept, *lines, ""]))


def test_the_module_rests_on_the_kernels_headers_and_not_on_its_image():
    inputs = json.loads((module_folder(kernel("uml")) / "kbench.ko.made").read_text())
    for header in (kernel("source") / "include/linux/find.h",
                   kernel("uml") / "include/generated/utsrelease.h"):
        assert str(header) in inputs
    assert str(kernel("uml") / "vmlinux") not in inputs


def test_what_a_tree_lacks_for_booting_is_named():
    with_options("CONFIG_DEVTMPFS=n", "CONFIG_MODULE_SIG_FORCE=y")
    vm("--kdir tree", "true").refused(125, "CONFIG_DEVTMPFS=y CONFIG_MODULE_SIG_FORCE=n")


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


def test_a_module_is_within_a_jump_wherever_the_host_starts_the_heap():
    """The gap below the heap, of up to 1 GiB, is reserved memory. So are some 30 MiB besides."""
    module, text, reserved = vm("", "cut -d' ' -f6 /proc/modules; grep -w _stext /proc/kallsyms; "
                                "dmesg | grep -o '[0-9]*K reserved'").ok().splitlines()
    without_gap = int(module, 16) - int(text.split()[0], 16) - (int(reserved.split("K")[0]) << 10)
    assert without_gap + (1 << 30) < (2 << 30) - (64 << 20)


def test_no_room_for_the_memory_gets_one_line():
    vm("--memory 999999999", "true").refused(125, "set TMPDIR")


@pytest.mark.parametrize("guest", ["uml", "arm64"])
def test_any_name_will_do_for_tmpdir(guest, tmp_path, monkeypatch):
    folder = tmp_path / "it's a, \"b\""
    folder.mkdir()
    vm(f"--guest {guest}", "true").ok()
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


def guests_in(folder):
    return sh(f"find /proc/[0-9]*/cwd -maxdepth 0 -lname '{folder}/*'").out


def booted(folder, *command):
    """A command whose temporary files go into a folder, once its guest is up."""
    vm("", "true").ok()
    folder.mkdir()
    run = subprocess.Popen(["env", "--default-signal", f"TMPDIR={folder}", *command],
                           start_new_session=True)
    wait_for(lambda: any(b"kbench-vm:booted" in raw.read_bytes()
                         for raw in folder.glob("*/console")))
    assert guests_in(folder)
    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM])
def test_signals_to_the_group_leave_no_file_and_no_process(number, tmp_path):
    run = booted(tmp_path / "tmp", VM / "run", "--", "sleep 100")
    # The later ones come while it cleans up, as they do from kbench try.
    while run.poll() is None:
        os.killpg(run.pid, number)
    assert run.returncode in (128 + number, -number) and not os.listdir("tmp")
    wait_for(lambda: not guests_in(tmp_path / "tmp"))


@pytest.mark.parametrize("command", [
    [VM / "run", "--", "sleep 100"],
    [KBENCH, "find_bit", "--guest=uml", "-i1000", "-j999999", "--max-time=100"]])
def test_a_guest_ends_when_its_tool_is_killed(command, tmp_path):
    run = booted(tmp_path / "tmp", *command)
    run.kill()
    assert run.wait() == -signal.SIGKILL
    wait_for(lambda: not guests_in(tmp_path / "tmp"))


def test_only_the_checkouts_targets_and_tests_install_packages(monkeypatch):
    kernel("uml")
    path = path_without("busybox", "apt-get", "sudo")
    sh(f"make -s -C {TOP} install PREFIX=$PWD/copy && "
       "printf '#!/bin/sh\\necho $* >>%s/asked' $PWD >bin/apt-get && "
       "printf '#!/bin/sh\\nexec \"$@\"' >bin/sudo && chmod +x bin/apt-get bin/sudo").ok()
    monkeypatch.delenv("KBENCH_INSTALL", raising=False)
    sh(f"{path} {VM}/run -- true").refused(4, "apt-get install --no-install-recommends busybox-")
    sh(f"KBENCH_INSTALL=1 {path} copy/libexec/kbench/user/libexec/vm/run -- true").refused(4)
    assert not Path("asked").exists()
    sh(f"{path} {SELFTESTS}/vm/run -- true")
    assert Path("asked").read_text().endswith(" busybox-static\n")


def test_without_apt_what_is_missing_is_named_in_the_words_of_each_installer():
    path = path_without("qemu-system-x86_64", "qemu-system-aarch64", "apt-get", "dnf", "pacman")
    sh(f"{path} {VM}/run --guest auto -- true").refused(
        4, "apt-get install", "dnf install qemu-system-", "pacman -S qemu-system-")


def test_a_broken_machine_is_status_4(tmp_path):
    sh("KBENCH_CACHE=/dev/null/cache kbench find_bit --guest uml").refused(4, "KBENCH_CACHE")
    done = sh(f"KBENCH_CACHE=cache KBENCH_MIRROR=file://{tmp_path}/none {VM}/kernel x86-next")
    assert done.status == 4 and "cannot download" in done.err.splitlines()[-1]


@pytest.mark.parametrize("words", ["find_bit --guest uml", "try pipes",
                                   f"patch {TOP}/docs/examples/skip.diff"])
def test_a_broken_machine_reaches_the_formats_and_the_saved_file(words):
    Path("saved.json").write_text("an older pass")
    done = sh(f"KBENCH_CACHE=/dev/null/cache kbench {words} --format ktap -o saved.json")
    assert done.status == 4 and done.out.startswith("KTAP") and "KBENCH_CACHE" in done.out
    saved = Path("saved.json").read_text()
    assert json.loads(saved)["results"] == [] and "KBENCH_CACHE" in saved


@pytest.mark.parametrize("words, suites, sides", [
    (f"find_bit --bits 64 --guest uml {QUICK}", {"find_bit"}, {"kernel", "user"}),
    (f"run math --guest=uml -f default {QUICK}", {"math"}, {"kernel"}),
    ("ipc --guest uml -s 8 -f pipe --max-time 1", {"ipc"}, {"user"}),
    (f"try pipes,descriptors {QUICK}", {"pipes", "descriptors"}, {"kernel"}),
])
def test_any_run_takes_a_guest(words, suites, sides):
    sh(f"kbench {words} --label where=guest -o saved.json").ok()
    report = json.loads(Path("saved.json").read_text())
    assert (report["machine"]["arch"], report["run"]["labels"]) == ("um", {"where": "guest"})
    assert {each["suite"] for each in report["results"]} == suites
    assert {each["side"] for each in report["results"]} == sides


def test_a_stack_overflow_gets_its_cause_and_no_boot_log():
    done = sh(f"kbench try {SELFTESTS}/contract/recursion.c")
    assert done.status == 1 and "stack overflowed" in done.err.splitlines()[-1]
    assert "Linux version" not in done.err


def test_make_run_prints_both_sides():
    text = sh(f"make -s -C {TOP} run ARGS='find_bit --bits 64 --max-time 2'").ok()
    assert text.startswith(("In the kernel, ", "In User-Mode Linux, "))
    assert "\nkernel / userspace " in text
