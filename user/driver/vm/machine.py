# SPDX-License-Identifier: GPL-2.0-only
"""The command that starts a guest, which has no network.

It runs in the boot's own folder and names its files from there, since neither a kernel's command
line nor QEMU's options can carry every path.
"""

import functools
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Optional

import cache
import needs
from kbuild.tree import Tree
from system import DRIVER, HOST_MACHINE, USAGE, Failure, digest, output, say, text_of
from vm import host

PANICS = "panic=-1 panic_on_warn=1 oops=panic softlockup_panic=1"
# User-Mode Linux puts its modules above its memory, and that above a heap which the host starts up
# to 1 GiB from the kernel's code. A jump from that code to a module reaches only 2 GiB.
QEMU_MIB, UML_MIB = 1024, 896


@dataclass(frozen=True)
class Machine:
    """How a kernel is to be booted."""

    # With 0, it gets two where it can use them.
    cpus: int = 0
    # With 0, it gets the usual amount.
    memory_mib: int = 0
    # Emulate one CPU whose clock ticks once for each instruction.
    counts: bool = False
    # In place of the tree's own.
    image: Optional[Path] = None
    # For the kernel's command line, and for QEMU's.
    append: tuple[str, ...] = ()
    qemu: tuple[str, ...] = ()
    # Let the guest read this machine's files.
    shares_files: bool = False


class Start(NamedTuple):
    words: list[str]
    nr_cpus: int
    # The host's CPUs that it runs on. An emulator has none of its own.
    host_cpus: list[int]
    # What it is allowed for booting and for sending its output back.
    grace_seconds: int


class Qemu(NamedTuple):
    program: str
    board: str
    model: str
    console: str
    # What the kernel's command line needs if instructions are counted.
    for_counting: str = ""


# Measuring the TSC's rate would only add an error to it.
X86 = Qemu("x86_64", "pc", "max", "ttyS0 unknown_nmi_panic", "tsc=reliable tsc_early_khz=1000000")
QEMUS = {
    "x86_64": X86,
    "i386": X86,
    "arm64": Qemu("aarch64", "virt", "cortex-a57", "ttyAMA0"),
    "arm": Qemu("arm", "virt,highmem=off", "cortex-a15", "ttyAMA0"),
    # That driver stops the cycle counter.
    "riscv": Qemu("riscv64", "virt", "rv64", "ttyS0", "initcall_blacklist=pmu_sbi_devinit"),
    # QEMU 7.2's vector checksum instruction gives csum_partial() wrong answers.
    "s390": Qemu("s390x", "s390-ccw-virtio", "qemu,vx=off,vxeh=off", "ttysclp0"),
}


def needs_for(arch: str) -> list[str]:
    return [f"qemu-system-{QEMUS[arch].program}"] if arch in QEMUS else []


def is_emulated(arch: str, counts: bool = False) -> bool:
    return arch != "um" and (counts or QEMUS[arch].program != HOST_MACHINE or not host.has_kvm())


def check(arch: str, machine: Machine) -> None:
    if machine.counts and arch == "um":
        raise Failure(USAGE, "User-Mode Linux cannot count instructions: use an emulated guest, "
                      "such as --guest x86-6.12")
    if machine.counts and machine.cpus > 1:
        raise Failure(USAGE, "instructions are counted on one CPU: leave out --cpus")


def xsave_library() -> Path:
    source = DRIVER / "vm/pad_xsave.c"

    def build(folder: Path) -> None:
        output(["gcc", "-O2", "-shared", "-fPIC", "-o", folder / "pad_xsave.so", source],
               f"{source.name} does not build")

    return cache.filled("preload", digest(text_of(source)), build) / "pad_xsave.so"


def start_uml(image: Path, machine: Machine, nr_cpus: int, work: Path) -> Start:
    mib = machine.memory_mib or UML_MIB
    if machine.shares_files:
        (work / "own").mkdir()
        words = [sys.executable, "-IS", str(DRIVER / "vm/confine.py"), "own", "env", "TMPDIR=own"]
    else:
        memory = host.memory_folder(mib, Path("/dev/shm"), work, cache.root())
        words = ["env", f"TMPDIR={memory}"]
    if "amx_tile" in host.cpu_flags():
        words.append(f"LD_PRELOAD={xsave_library()}")
    # It prints the registers of a fault as mere information, hence the level.
    words += [str(image), *PANICS.split(), "loglevel=7", *machine.append,
              f"mem={mib}M", "initrd=initramfs", "con=null", "con0=null,fd:1",
              "uml_dir=own" if machine.shares_files else "uml_dir=."]
    if nr_cpus > 1:
        return Start([*words, f"ncpus={nr_cpus}", "seccomp=on"], nr_cpus, host.guest_cpus(), 10)
    # A system call hands over between two host processes, which is far quicker on one CPU.
    return Start(words, 1, host.guest_cpus()[:1], 10)


@functools.cache
def under_kvm(qemu: Qemu) -> Qemu:
    """The host's own CPU, with its PMU."""
    if qemu != X86:
        return qemu._replace(model="host", board=f"{qemu.board},gic-version=host")
    if host.is_hybrid():
        say("KVM gives no guest a PMU on a hybrid CPU, so there are no counters: --here has them")
    # QEMU otherwise invents the caches, and hides that the TSC is invariant. AMD describes its
    # caches in a leaf that comes with topoext.
    return qemu._replace(model="host,host-cache-info=on,migratable=off"
                         + ",topoext=on" * ("topoext" in host.cpu_flags()))


def start_qemu(arch: str, image: Path, machine: Machine, nr_cpus: int) -> Start:
    qemu, flags, host_cpus, options = QEMUS[arch], ["-accel", "tcg"], [], ""
    needs.need(*needs_for(arch))
    if not is_emulated(arch, machine.counts):
        # Each CPU's thread is found by its name, to be pinned.
        flags = ["-accel", "kvm", "-name", "kbench,debug-threads=on"]
        qemu, host_cpus = under_kvm(qemu), host.guest_cpus()
        nr_cpus = nr_cpus or min(len(host_cpus), 2)
    elif machine.counts or arch == "arm64":
        # The emulated arm64 has a PMU, which counts only in this mode. An idle guest skips to its
        # next timer, and a fixed date and seed make one boot like another.
        flags += ["-icount", "shift=0,sleep=off", "-rtc", "base=2025-01-01,clock=vm", "-seed", "1"]
        nr_cpus, options = nr_cpus or 1, qemu.for_counting
        if arch in ("arm", "arm64"):
            qemu = qemu._replace(model=f"{qemu.model},cntfrq=1000000000")
    elif qemu == X86:
        # An emulated boot is slow enough for the TSC's watchdog to run while jiffies are still the
        # clock. If it then meets stop_machine(), Linux 7.3 waits for ever, with interrupts off,
        # for a time-out that only an interrupt can bring nearer.
        options = "tsc=nowatchdog"
    if machine.shares_files and qemu == X86:
        # An emulated debug kernel on a busy host runs out of time in ACPI's routing of PCI
        # interrupts, and its first read of a file then never ends.
        options += " pci=noacpi"
    if machine.shares_files:
        flags += ["-fsdev", "local,id=host,path=/,security_model=none,readonly=on,multidevs=remap",
                  "-device", f"virtio-9p-{'pci' if arch == 'x86_64' else 'device'},fsdev=host,"
                  "mount_tag=host"]
    line = " ".join([PANICS, "loglevel=5", *machine.append, options, f"console={qemu.console}"])
    words = [f"qemu-system-{qemu.program}", "-nodefaults", "-nic", "none", "-display", "none",
             "-no-reboot", "-serial", "stdio", "-monitor", "pipe:monitor", "-M", qemu.board, "-cpu",
             qemu.model, "-smp", str(nr_cpus or 2), "-m", str(machine.memory_mib or QEMU_MIB),
             *flags, "-kernel", str(image), "-initrd", "initramfs", "-append", line,
             *machine.qemu]
    return Start(words, nr_cpus or 2, host_cpus, 30 if host_cpus else 90)


def start(tree: Tree, machine: Machine, work: Path) -> Start:
    image, nr_cpus = machine.image or tree.image, machine.cpus if tree.has("SMP") else 1
    if tree.has("UML"):
        return start_uml(image, machine, nr_cpus or 2, work)
    return start_qemu(tree.arch.name, image, machine, nr_cpus)
