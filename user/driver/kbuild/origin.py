# SPDX-License-Identifier: GPL-2.0-only
"""Choose the kernel that a request is about, and build it with other settings if need be."""

import os
from pathlib import Path
from typing import Iterable, Optional

from bind import suites
from kbuild import options, workspace
from kbuild.kernel import Kernel
from kbuild.options import Dropped, Settings
from kbuild.tree import ARCHITECTURES, Tree, enclosing_source
from request import Request
from source.change import Files
from system import SKIPPED, USAGE, VM, Failure, cache, run, say, script, some, step

# The guest whose source is built when the user has none.
GUESTS = {"um": "uml", "x86_64": "x86"}
ALIASES = {"x86": "x86_64", "amd64": "x86_64", "aarch64": "arm64", "riscv64": "riscv",
           "s390x": "s390", "i686": "i386"}


def read_architectures(request: Request) -> list[str]:
    known = [each.name for each in ARCHITECTURES if each.name != "um"]
    names = [name.strip().lower() for value in request.values("arch") for name in value.split(",")]
    for name in names:
        if ALIASES.get(name, name) not in known:
            raise Failure(USAGE, f"--arch {name}: the architectures are {', '.join(known)}")
    return list(dict.fromkeys(ALIASES.get(name, name) for name in names))


def check_running(tree: Tree) -> None:
    """The module compares the build ID too, but cannot tell the user what to do."""
    header = tree.path / "include/generated/utsrelease.h"
    if f'"{os.uname().release}"' not in header.read_text():
        raise Failure(USAGE, f"{tree.path} is not the running kernel's build tree")


class Origin:
    """Where kernels come from: the user's source, a build tree, or one of kbench's guests."""

    def __init__(self, request: Request, needs_objects: bool, arch: str = "") -> None:
        self.request = request
        self.settings = options.read_settings(request.values("config"), request.value("cc"))
        self.guest, self.kdir = request.value("guest"), request.value("kdir")
        # The user's source, if a kernel is to be built from it.
        self.own: Optional[Path] = None
        self.arch = arch or options.architecture_in(self.settings)
        if request.has("here"):
            self.choose_running()
        elif not self.guest and not self.kdir:
            self.choose_default(needs_objects or bool(self.settings))
        if self.kdir:
            self.kdir = str(Tree(Path(self.kdir)).path)
        if arch and self.kdir and Tree(Path(self.kdir)).arch.name != arch:
            self.own, self.kdir = Tree(Path(self.kdir)).source, ""

    def choose_running(self) -> None:
        if self.settings:
            raise Failure(USAGE, "--here uses the running kernel, so it takes no --config or --cc")
        if self.request.loads_here and os.geteuid():
            raise Failure(SKIPPED,
                          "--here loads a module into the running kernel, which needs root")
        if not self.kdir:
            self.kdir = f"/lib/modules/{os.uname().release}/build"
            if not Path(self.kdir).exists():
                raise Failure(SKIPPED,
                              f"{self.kdir} is missing: install the running kernel's headers")
        if self.request.loads_here:
            check_running(Tree(Path(self.kdir)))

    def choose_default(self, needs_objects: bool) -> None:
        downloaded, arch = script("build", "--default").split()
        # User-Mode Linux has no counts, and any other guest is then emulated.
        arch = "x86_64" if arch == "um" and self.request.counts else arch
        is_forced = bool(self.arch)
        self.arch = self.arch or arch
        self.own = enclosing_source()
        if not self.own:
            is_downloaded = not needs_objects and not is_forced and downloaded != "uml"
            self.guest = downloaded if is_downloaded else GUESTS.get(self.arch, "x86")
            self.arch = "" if is_downloaded else self.arch
        elif Path(built := os.environ.get("KBENCH_OUTPUT") or self.own, "vmlinux").exists():
            self.consider(Tree(Path(built)))

    def consider(self, tree: Tree) -> None:
        """Use the user's own build if it is for the right architecture and can be booted."""
        if tree.arch.name != self.arch:
            return
        if lacking := run([VM / "build", "--lacks", tree.path]).stdout.split():
            say(f"your own build cannot be booted without {' '.join(lacking)}, "
                "so kbench builds one")
        elif (tree.path / "Module.symvers").exists():
            self.own, self.kdir = None, str(tree.path)

    def base(self) -> Optional[Tree]:
        """The tree that is there already, unless a kernel is to be built from the user's source."""
        if self.own or self.kdir:
            return None if self.own else Tree(Path(self.kdir))
        if not hasattr(self, "guest_tree"):
            is_own = not self.arch or GUESTS.get(self.arch) == self.guest
            if not is_own and not self.request.has("arch") and self.request.has("guest"):
                raise Failure(USAGE, f"that .config is for {self.arch}: leave out --guest")
            self.guest_tree = Tree(Path(script("kernel", *(
                [self.guest] if is_own else ["like", self.guest, self.arch]))))
            self.guest = self.guest if is_own else ""
        return self.guest_tree

    @property
    def source(self) -> Path:
        base = self.base()
        return base.source if base else self.own or Path()

    def tree(self, settings: Settings, sides: list[Files]) -> Tree:
        """A kernel from either side of a patch will do."""
        base = self.base()
        if not base:
            return workspace.from_source(self.source, self.arch, settings, sides)
        wanted = options.architecture_in(settings)
        if wanted and wanted != base.arch.name:
            raise Failure(USAGE, f"that .config is for {wanted}, and the kernel for "
                          f"{base.arch.name}: give one for {base.arch.name}")
        if settings.cc or settings.whole or any(base.config.get(name, "n") != value
                                                for name, value in settings.options.items()):
            self.need_objects(base)
            return workspace.derive(base, "other", {}, settings)
        return base

    @staticmethod
    def warning_for(tree: Tree, known: Iterable[str] = ()) -> str:
        """A build of the user's is booted as it was last made. Known has the files of a patch."""
        names = set(filter(tree.may_be_made_from, tree.edited_since_build)) - set(known)
        return f"The kernel was built before {some(names, 2)} last changed." if names else ""

    def need_objects(self, tree: Tree) -> None:
        if not tree.has_objects:
            raise Failure(SKIPPED, f"{tree.path} holds only headers; this needs a kernel that was "
                          "built from source, such as --guest x86 or --guest uml")

    def turn_on(self, tree: Tree, wanted: dict[str, list[str]], sides: list[Files]) -> Tree:
        """Wanted has options by who needs them. Those that Kconfig refuses stay off."""
        missing = {option: who for who, names in wanted.items() for option in names
                   if tree.config.get(option) != "y"}
        if not missing or self.request.has("here") or not tree.has_objects:
            return tree
        # A benchmark that checks a compressor needs the decompressor too.
        for name in suites.LIBRARY:
            if missing.keys() & (needs := suites.needs_of(name)):
                missing = {**dict.fromkeys(needs, name), **missing}
        known = options.definitions(self.source, tuple(missing))
        missing = {option: who for option, who in missing.items()
                   if option in known and option not in self.settings.options}
        settings = self.settings.with_options(dict.fromkeys(sorted(missing), "y"))
        if not missing:
            return tree
        say(f"turning on {', '.join(sorted(missing))}, for {', '.join(wanted)}")
        try:
            tree = self.tree(settings, sides)
        except Dropped as dropped:
            say(str(dropped))
            return tree
        self.settings = settings
        return tree

    def describe(self) -> str:
        """The configuration, for a reader of the verdict."""
        whose = "own" if self.kdir or self.settings.whole else "kbench's"
        return " ".join([f"{whose} config", *(f"+ {name}={value}"
                                              for name, value in self.settings.options.items())])

    def kernel(self, tree: Tree) -> Kernel:
        guest = self.guest if tree is self.base() else ""
        # The user's source may be just that of a guest, whose kbench.ko is then there already.
        if self.own and tree.path.parent.parent == cache() and tree.source == cache() / "linux":
            guest = GUESTS.get(self.arch, "")
        with step("building kbench.ko"):
            return Kernel(["--guest", guest] if guest else ["--kdir", tree.path],
                          self.request.work, self.request.loads_here)
