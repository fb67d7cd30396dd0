# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that can be named with --guest. Each is fetched or built once, into the cache."""

from pathlib import Path
from typing import NamedTuple

import cache
import debian
from guests import installed, stock
from kbuild import make, workspace
from kbuild.tree import HOST, Tree, version_of
from system import DRIVER, SKIPPED, USAGE, Failure, rows_of, say
from vm.host import has_kvm

# A first table needs neither sockets nor overlays, so kbuild is told to skip their folders. Their
# options stay on, so that every other object is the whole kernel's and is not compiled again.
# The calls into those folders, which nothing then makes, are left unresolved.
PARTIAL = ("CONFIG_INET=", "CONFIG_UNIX=", "CONFIG_OVERLAY_FS=",
           "--eval=LINK-y := -Wl,--unresolved-symbols=ignore-all")


class Guest(NamedTuple):
    name: str
    arch: str
    source: str
    # Empty for one that is built from the source.
    release: str
    variety: str
    about: str

    @property
    def is_built(self) -> bool:
        return bool(self.source) and not self.release


GUESTS = {row[0]: Guest._make([*(word.strip("-") for word in row[:5]), " ".join(row[5:])])
          for row in rows_of(DRIVER / "guests/table")}


def find(name: str) -> Guest:
    if name not in GUESTS:
        raise Failure(USAGE, f"no guest '{name}': try {', '.join(GUESTS)}")
    return GUESTS[name]


def timed_arch() -> str:
    """The architecture whose guests give real times here. User-Mode Linux is for x86 alone."""
    return "um" if HOST.name == "x86_64" and not has_kvm() else HOST.name


def default() -> Guest:
    """The one that is soonest there."""
    names = {"um": "uml", "x86_64": "x86-6.12", "arm64": "arm64"}
    return GUESTS[names.get(timed_arch(), "host") if debian.is_available() else "host"]


def built(version: str, plan: make.Plan, may_be_partial: bool = False) -> Tree:
    """A kernel from one of Debian's sources. The whole one starts from a partial one, if any."""
    source = stock.source(version)
    whole = plan.name(version_of(source))
    partial = f"{whole}-partial"
    name = partial if may_be_partial and not cache.is_filled(whole) else whole

    def start_in(tree: Path) -> Tree:
        if not cache.is_filled(partial):
            return make.configure(source, tree, plan)
        start = Tree(cache.root() / partial / "tree")
        cache.hold(start.path)
        workspace.copy_build(start, start.source, tree)
        return Tree(tree)

    def build(folder: Path) -> None:
        say(f"building a kernel in {folder}; this takes minutes, once")
        try:
            make.kernel(start_in(folder / "tree"), "building the kernel",
                        *(PARTIAL if name == partial else ()))
        except make.BuildError as error:
            raise Failure(SKIPPED, f"{error}: this machine's compiler may not suit Linux "
                          f"{version_of(source)}", error.details) from None

    return Tree(cache.filled(name, name, build) / "tree")


def tree_of(guest: Guest, may_be_partial: bool = False) -> Tree:
    if not guest.source:
        return installed.running_kernel()
    if guest.release:
        return stock.kernel(guest.name, guest.release, guest.arch, guest.variety)
    return built(guest.source, make.Plan(guest.arch, fragment=guest.variety), may_be_partial)
