# SPDX-License-Identifier: GPL-2.0-only
"""vm/run: boot a guest with kbench in it, and run a shell command there."""

import argparse
import os
import sys
from pathlib import Path

import guests
import needs
from commands.arguments import Parser, split, whole_number
from kbuild import products, workspace
from kbuild.options import Settings
from kbuild.products import Unbootable
from kbuild.tree import HOST, Tree, is_source
from request import Request
from system import USAGE, Failure, beside, say
from vm import machine
from vm.boot import Job, boot, check_bootable
from vm.machine import Machine

GUEST_FAILED = 125
# What "make run" does by default. Its table is only read, so it need not be of the whole kernel.
FIRST_COMMAND = "kbench find_bit"


def existing(name: str) -> Path:
    if not os.path.exists(name):
        raise argparse.ArgumentTypeError(f"{name} does not exist")
    return Path(os.path.abspath(name))


def parse(words: tuple[str, ...]) -> argparse.Namespace:
    parser = Parser("vm/run [OPTION]... -- 'SHELL COMMAND'",
                    "Build kbench, boot a guest, load the module and run the command as root.",
                    "The output and the exit status are the command's. The status is 125 if the "
                    "guest cannot be built, booted or loaded, or if its kernel warns or hangs, "
                    "and 4 if this machine lacks something.")
    add = parser.add_argument
    add("--guest", metavar="NAME", help=f"{', '.join(guests.GUESTS)}; or auto, for the one that "
        "gives times soonest (uml)")
    add("--kdir", metavar="DIR", help="boot this kernel build tree instead")
    add("--source", metavar="DIR", type=existing, help="or build a guest from this kernel source")
    add("--count", action="store_true", help="emulate one CPU so that the kernel side counts the "
        'event "instructions" exactly; not for User-Mode Linux')
    add("--candidate", metavar="DIR", type=existing, action="append", default=[],
        help="build this second module too, and put it in /")
    add("--copy", metavar="PATH", type=existing, action="append", default=[],
        help="put this file or folder in /root, with its libraries")
    add("--no-load", action="store_true", help="leave /kbench.ko unloaded")
    add("--cpus", metavar="N", type=whole_number, default=0,
        help="2, if the kernel has SMP; 1 on an emulated arm64")
    add("--memory", metavar="MIB", type=whole_number, default=0,
        help=f"({machine.QEMU_MIB}; in User-Mode Linux {machine.UML_MIB})")
    add("--timeout", metavar="SEC", type=whole_number, default=300, help="for the command (300)")
    add("--console", metavar="FILE", type=Path, help="save the kernel's messages")
    add("--image", metavar="FILE", type=lambda name: Path(name).resolve(),
        help="boot this image in place of the tree's own")
    add("--append", metavar="WORDS", action="append", default=[],
        help="add these to the kernel's command line")
    add("--qemu", metavar="WORDS", action="append", default=[], help="add these to QEMU's")
    add("--into", metavar="DIR", default="", help="build the module there")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options, command = split(words)
    # argparse would take a value that starts with a dash, as QEMU's do, for an option.
    while "--qemu" in options[:-1]:
        at = options.index("--qemu")
        options[at:at + 2] = ["=".join(options[at:at + 2])]
    given = parser.parse_args(options)
    given.command = " ".join(given.command + command)
    if not given.command:
        parser.error("no command: try vm/run -- 'kbench find_bit'")
    if given.source and (given.kdir or given.guest not in (None, "auto")):
        parser.error("--source cannot go with --guest or --kdir")
    return given


def tree_for(given: argparse.Namespace, how: Machine) -> Tree:
    if given.kdir and not Path(given.kdir, ".config").exists():
        raise Unbootable(f"{given.kdir} is not a built kernel tree")
    if given.kdir:
        return Tree(Path(given.kdir))
    if given.source and not is_source(given.source):
        raise Failure(USAGE, f"{given.source} is not a kernel source tree")
    if given.source:
        arch = HOST.name if given.count else guests.timed_arch()
        needs.need(*needs.TOOL, *needs.KERNEL, "busybox", *machine.needs_for(arch))
        return workspace.from_source(given.source.resolve(), arch, Settings(), [{}])
    guest = guests.default() if given.guest == "auto" else guests.find(given.guest or "uml")
    machine.check(guest.arch, how)
    # One call of apt is far quicker than several.
    needs.need(*needs.TOOL, *(needs.KERNEL if guest.is_built else needs.MODULE), "busybox",
               *machine.needs_for(guest.arch or HOST.name))
    is_first = guest.name == "uml" and given.command == FIRST_COMMAND and not given.candidate
    # A download leaves the CPUs free to build the tool.
    with beside(lambda: products.tool(HOST)):
        return guests.tree_of(guest, may_be_partial=is_first)


def run(given: argparse.Namespace) -> int:
    how = Machine(given.cpus, given.memory, given.count, given.image,
                  tuple(" ".join(given.append).split()), tuple(" ".join(given.qemu).split()))
    tree = tree_for(given, how)
    check_bootable(tree, how)
    module = products.module(tree, given.into)
    modules = [module, *(built for folder in given.candidate
                         for built in products.candidate(tree, module, folder.resolve()))]
    ending = boot(tree, how, Job(given.command, given.timeout, modules, not given.no_load,
                                 given.copy))
    if given.console:
        given.console.write_bytes(os.fsencode(ending.log))
    sys.stdout.buffer.write(os.fsencode(ending.out))
    sys.stdout.flush()
    sys.stderr.buffer.write(os.fsencode(ending.err + (ending.crash.report if ending.crash else "")))
    if ending.crash:
        say(ending.crash.cause)
    return GUEST_FAILED if ending.crash else ending.status


def main(request: Request) -> int:
    try:
        return run(parse(request.typed))
    except Unbootable as failure:
        raise Failure(GUEST_FAILED, str(failure), failure.details) from None
