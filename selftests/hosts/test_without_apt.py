# SPDX-License-Identifier: GPL-2.0-only
"""The guest "host", from a kernel package that is unpacked into a folder, with apt hidden."""

import json
import os
from pathlib import Path

import pytest

from support import KBENCH, QUICK, TOP, kernel, path_without, sh

CELL = f"memset -s 64 -f memset {QUICK}"
AS_JSON = f"{CELL} --format json"


@pytest.fixture
def machine():
    """The settings that make it look so, and the kernel's release."""
    headers = kernel("x86-6.12").resolve()
    release = headers.name.removeprefix("linux-headers-")
    sh(f"mkdir -p root/boot root/lib/modules/{release} && "
       f"cp {headers}/vmlinuz root/boot/vmlinuz-{release} && "
       f"ln -s {headers} root/lib/modules/{release}/build").ok()
    return f"{path_without('apt*', 'dpkg*')} KBENCH_SYSROOT={Path.cwd()}/root", release


def test_make_run_boots_the_machines_own_kernel(machine):
    settings, release = machine
    report = sh(f"{settings} make -s -C {TOP} run ARGS='{AS_JSON}'").report()
    assert report["machine"]["kernel"] == release
    assert {each["side"] for each in report["results"]} == {"kernel", "user"}


def test_missing_headers_are_named_in_the_words_of_each_installer(machine):
    settings, release = machine
    os.unlink(f"root/lib/modules/{release}/build")
    sh(f"{settings} {KBENCH} {CELL} --guest host").refused(
        4, f"linux-headers-{release}", f"dnf install kernel-devel-{release}", "pacman -S", "KSRC")
    done = sh(f"{settings} {KBENCH} {AS_JSON} --guest host")
    row, = json.loads(done.out)["omitted"]
    assert (done.status, row["status"]) == (4, "skipped") and "pacman -S" in row["reason"]


def test_an_image_that_only_root_can_read_gets_the_command_that_copies_it(machine):
    settings, release = machine
    os.chmod(f"root/boot/vmlinuz-{release}", 0)
    # Without this capability, root is bound by a file's mode too.
    bound = "" if os.geteuid() else "setpriv --bounding-set -dac_override,-dac_read_search"
    sh(f"{settings} KBENCH_INSTALL=0 {bound} {KBENCH} {CELL} --guest host").refused(
        4, "only root can read", "sudo install")


def test_make_run_takes_a_source_tree(machine):
    """The source is that of a guest, so there is nothing left to build."""
    kernel("uml")
    done = sh(f"{machine[0]} make -s -C {TOP} run KSRC={kernel('source')} ARGS='{AS_JSON}'")
    assert done.report()["machine"]["kernel"].startswith("6.12")
