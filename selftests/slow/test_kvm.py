# SPDX-License-Identifier: GPL-2.0-only
"""The KVM path, with an emulated guest as the host. Its times mean nothing, and it cannot tell."""

import os

import pytest

from support import QUICK, TOP, VM, boot, driver, sh, unpacked

MODULES = ("virtio virtio_ring virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci netfs 9pnet "
           "9pnet_virtio 9p overlay irqbypass kvm ccp kvm-amd")
# QEMU would invent the L3 that this machine lacks. QEMU 7.2 does not intercept XSETBV, so KVM would
# give its guest a wrong size for XSAVE.
FLAGS = ("-cpu max,l3-cache=off,xsave=off -device virtio-9p-pci,fsdev=host,mount_tag=host "
         "-fsdev local,id=host,path=/,security_model=none,readonly=on,multidevs=remap")
INSIDE = f"chroot /.. /usr/bin/env PATH=/usr/bin HOME={os.environ['HOME']}"


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    # Debian's generic kernel has 9p, and so can borrow this machine's programs and cache.
    tree = driver("guests.stock").kernel("x86-generic", "bookworm", "x86_64", "6.12-amd64").path
    release = tree.resolve().name.removeprefix("linux-headers-")
    package = unpacked(f"modules-{release}", "bookworm", "amd64",
                       lambda archive, folder: archive.unpack(folder, f"linux-image-{release}"))
    modules = tmp_path_factory.mktemp("modules", False)
    sh(f"""for name in {MODULES}; do
        find {package} -name $name.ko.xz -exec sh -c 'xz -dc $0 >{modules}/$1.ko' {{}} $name ';'
        done""").ok()
    # All is built beforehand, which under emulation would take an hour.
    sh(f"{VM}/run --guest x86-6.12 -- true").ok()
    cell = f"memset -s 64 -f memset {QUICK} --format json"
    return boot(f"--kdir {tree} --cpus 2 --memory 4096 --timeout 1200 --qemu='{FLAGS}' "
                f"--copy {modules} --copy {TOP}/user/driver/measure/mount_host", {
                    "start": f"for name in {MODULES}; do [ ! -e modules/$name.ko ] || "
                             "insmod modules/$name.ko || exit; done; ./mount_host",
                    "outer": "kbench info --format json",
                    "forbidden": f"{INSIDE} setpriv --reuid 65534 env PYTHONPATH={TOP}/user/driver "
                                 "python3 -B -c 'import guests; print(guests.default().name)'",
                    # Note where the guest's CPUs may run, for as long as it does.
                    "make_run": "(while sleep 2; do grep -l '/KVM$' /proc/*/task/*/comm | "
                                "sed s/comm/status/ | xargs -r grep -h Cpus_allowed_list | "
                                "cut -f2 | xargs -r; done) >pins 2>&1 & "
                                f"{INSIDE} make -s -C {TOP} run ARGS='{cell}'; "
                                "status=$?; kill $!; exit $status",
                    "pins": "grep -E '^[0-9-]+ [0-9-]+$' pins | tail -n 1"})


def test_kvm_that_is_not_permitted_gets_one_line(steps):
    steps["start"].ok()
    assert steps["forbidden"].ok() == "uml\n"
    assert steps["forbidden"].err.count("\n") == 1 and "sudo setfacl" in steps["forbidden"].err


def test_make_run_measures_on_the_hosts_cpus(steps):
    report, outer = steps["make_run"].report(), steps["outer"].report()["machine"]
    assert {result["side"] for result in report["results"]} == {"kernel", "user"}
    inner = report["machine"]
    assert outer["emulated"] and not inner["emulated"] and inner["hypervisor"] == "KVM"
    for fact in ("cpu", "cpus", "l1_bytes", "l2_bytes", "llc_bytes"):
        assert inner[fact] == outer[fact]
    assert sorted(steps["pins"].ok().split()) == ["0", "1"]
