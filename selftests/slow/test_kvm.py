# SPDX-License-Identifier: GPL-2.0-only
"""The KVM path, with an emulated guest as the host. Its times mean nothing, and it cannot tell."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from support import QUICK, TOP, VM, boot, kernel, sh


class Host(NamedTuple):
    guest: str
    arch: str
    debian_arch: str
    qemu_package: str
    qemu: str
    # What gives the emulated machine virtualization. QEMU would invent the L3 that this one lacks.
    # QEMU 7.2 does not intercept XSETBV, so KVM would give its guest a wrong size for XSAVE.
    flags: str


HOSTS = [Host("x86-6.12", "x86_64", "amd64", "qemu-system-x86", "qemu-system-x86_64",
              "-cpu max,l3-cache=off,xsave=off"),
         Host("arm64", "arm64", "arm64", "qemu-system-arm", "qemu-system-aarch64",
              "-M virtualization=on")]
PACKAGES = ("bash dash coreutils util-linux findutils grep sed mawk gzip tar cpio make libc-bin "
            "busybox-static libmnl0 libjansson4 zlib1g")
PROGRAMS = ("bash dash make mawk grep sed find gzip tar cpio ldd flock setsid taskset busybox "
            "base64 cat chmod cp cut dirname env id install ln mkdir mkfifo mktemp mv nproc "
            "realpath rm sha256sum sort stat tac tail timeout touch tr")
FIRMWARE = "bios-256k.bin linuxboot_dma.bin kvmvapic.bin"
# The packages with all that they depend on, and KVM's modules where it is not built in.
FETCH = """
set -e; shopt -s inherit_errexit; . {vm}/lib.sh
fetch() {{
    apt_for {arch} apt-get update
    unpack {arch} $1 $(apt_for {arch} apt-get -s --no-install-recommends install {packages} |
                       awk '$1 == "Inst" {{ print $2 }}')
    [[ {arch} == amd64 ]] || return 0
    unpack {arch} $1/kernel linux-image-{release}
    for name in irqbypass kvm kvm-amd ccp; do
        find $1/kernel -name $name.ko.xz -exec xz -dc {{}} + >$1/$name.ko
    done
    rm -r $1/kernel
}}
cached kvm-host-{arch} '{packages} {release}' fetch
"""
ROOT, NOBODY = "chroot host", "chroot host /bin/busybox su nobody -c"
ENV = "/bin/env PATH=/built:/bin KBENCH_CACHE=/cache"
SCRIPTS = "/kbench/user/libexec/vm"


def add_program(packages, path, root):
    """Copy a file, and the libraries that it names, which may be another machine's."""
    headers = sh(f"readelf -dl {path}").out
    for loader in re.findall(r"interpreter: /(.*)\]", headers):
        sh(f"mkdir -p {(root / loader).parent}").ok()
        shutil.copy(next(packages.glob(f"lib/*-linux-gnu/{Path(loader).name}")), root / loader)
    for name in re.findall(r"Shared library: \[(.*)\]", headers):
        if not (root / "lib" / name).exists():
            library = next(found for folder in ("lib", "usr/lib")
                           for found in packages.glob(f"{folder}/*-linux-gnu/{name}"))
            shutil.copy(library, root / "lib")
            add_program(packages, library, root)


def make_host(host, root):
    """A machine with QEMU and a checkout. It has no compiler, so all is built beforehand."""
    tree = kernel(host.guest)
    packages = Path(sh(FETCH.format(
        vm=VM, arch=host.debian_arch, packages=f"{PACKAGES} {host.qemu_package}",
        release=tree.name.removeprefix("linux-headers-"))).ok().strip())
    tool = TOP / ("build/kbench" if host.arch == "x86_64" else f"build/{host.arch}-tool/kbench")
    sh(f"{VM}/run --guest {host.guest} -- true").ok()
    sh(f"""set -e; mkdir -p {root} && cd {root}
        mkdir -p bin built dev etc lib proc sys tmp usr share/qemu cache/{host.guest}/tree
        mkdir -p kbench/build/{host.guest}/module kbench/user/libexec kbench/common
        ln -s dash bin/sh; ln -s mawk bin/awk; ln -s ../bin usr/bin
        echo nobody:x:65534:65534::/tmp:/bin/sh >etc/passwd
        printf '#!/bin/sh\\n' >built/make; chmod +x built/make
        cp -r {VM} kbench/user/libexec; cp {TOP}/Makefile kbench
        cp {TOP}/common/sources.mk kbench/common; cp {tool} kbench/build
        cp {TOP}/build/{host.guest}/kbench.ko kbench/build/{host.guest}
        cp {tree}/{{.config,Module.symvers,vmlinuz}} cache/{host.guest}/tree
        cp {tree.parents[2]}/.recipe cache/{host.guest}
        find {packages} -maxdepth 1 -name '*.ko' -exec cp {{}} . ';'
        for name in {FIRMWARE}; do
            find {packages}/usr/share -name $name -type f -exec cp {{}} share/qemu ';'
        done""").ok()
    add_program(packages, tool, root)
    for name in [*PROGRAMS.split(), host.qemu]:
        path = next(path for path in (packages / "bin" / name, packages / "usr/bin" / name)
                    if path.exists())
        shutil.copy(path, root / "bin")
        add_program(packages, path, root)
    sh(f"tar -cf {root}.tar -C {root.parent} {root.name}").ok()


@pytest.fixture(scope="module", params=HOSTS, ids=lambda host: host.arch)
def run(request, tmp_path_factory):
    host, root = request.param, tmp_path_factory.mktemp("kvm") / "host"
    make_host(host, root)
    steps = {
        "start": "tar -xf host.tar && rm host.tar && for each in dev proc sys; do "
                 "mount -o bind /$each host/$each; done && { [ -c /dev/kvm ] || "
                 "for name in irqbypass kvm ccp kvm-amd; do insmod host/$name.ko; done; }",
        "outer": "kbench info --format json",
        "default": f"{ROOT} {ENV} {SCRIPTS}/build --default",
        "forbidden": f"{NOBODY} '{ENV} bash -c \". {SCRIPTS}/lib.sh; . {SCRIPTS}/host.sh; "
                     "has_kvm\"'",
        "forbidden_default": f"{NOBODY} '{ENV} {SCRIPTS}/build --default'",
        # Note where the guest's CPUs may run, for as long as it does.
        "make_run": "(while sleep 2; do grep -l '/KVM$' /proc/*/task/*/comm | sed s/comm/status/ | "
                    "xargs -r grep -h Cpus_allowed_list | cut -f2 | xargs -r; done) >pins 2>&1 & "
                    f"{ROOT} {ENV} /bin/make -s -C /kbench run "
                    f"ARGS='memset -s 64 -f memset {QUICK} -c --format json'; "
                    "status=$?; kill $!; exit $status",
        "pins": "grep -E '^[0-9-]+ [0-9-]+$' pins | tail -n 1",
    }
    return host, boot(f"--guest {host.guest} --cpus 2 --memory 3072 --timeout 1200 "
                      f"--qemu='{host.flags}' --copy {root}.tar", steps)


def test_the_default_is_the_hosts_own_architecture(run):
    host, steps = run
    steps["start"].ok()
    assert steps["default"].ok() == f"{host.guest} {host.arch}\n"


def test_kvm_that_is_not_permitted_gets_one_line(run):
    host, steps = run
    steps["forbidden"].refused(1, "/dev/kvm is not permitted", "sudo setfacl")
    assert steps["forbidden_default"].ok() == ("uml um\n" if host.arch == "x86_64" else
                                               "arm64 arm64\n")


def test_make_run_measures_on_the_hosts_cpus(run):
    host, steps = run
    report, outer = steps["make_run"].report(), steps["outer"].report()["machine"]
    assert {result["side"] for result in report["results"]} == {"kernel", "user"}
    inner = report["machine"]
    assert outer["emulated"] and not inner["emulated"]
    for fact in ("cpu", "cpus", "l1_bytes", "l2_bytes", "llc_bytes"):
        assert inner[fact] == outer[fact]
    assert sorted(steps["pins"].ok().split()) == ["0", "1"]
    # Only the emulated arm64 has a PMU to hand on.
    if host.arch == "arm64":
        assert all(result["counters"]["cycles"]["per_op"] > 0 for result in report["results"])
    else:
        assert inner["hypervisor"] == "KVM"
