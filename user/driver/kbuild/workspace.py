# SPDX-License-Identifier: GPL-2.0-only
"""Build kernels in the cache, from the user's source or from a kernel that is already built.

A workspace has a source folder of links, in which only the files that differ are its own, and
a copy of the nearest build tree. So kbuild compiles only what those files touch.
"""

import json
import os
import shutil
from pathlib import Path
from typing import Optional

from kbuild import options
from kbuild.options import Settings
from kbuild.tree import Tree, version_of
from source.change import Files, contents, write
from source.patches import git
from system import (FAILED, USAGE, VM, Failure, cache, cache_folder, cause, digest, output, replace,
                    run, say, script, stamp, step)

# What kbuild leaves in a source tree, and then refuses to build beside.
LEFTOVERS = (".config", "include/config", "include/generated", "arch/*/include/generated")
# While a workspace has this file, its tree is not as kbuild left it, and must be copied afresh.
UNFINISHED = "unfinished"
PRODUCTS = (".o", ".a", ".ko", ".cmd")


def children(folder: Path, copy: Path) -> list[Path]:
    return [path for path in folder.iterdir()
            if path.name != ".git" and not copy.is_relative_to(path)]


def link_source(source: Path, copy: Path) -> None:
    """A link for each file, and none for what a build has left in the source."""
    copy.mkdir(parents=True)
    output(["cp", "-rs", "-t", copy, *children(source, copy)], f"cannot link to {source}")
    for pattern in LEFTOVERS:
        for path in copy.glob(pattern):
            path.unlink() if path.is_symlink() else shutil.rmtree(path)
    if (source / ".config").exists():
        run(["find", copy, "(", "-name", "*.o", "-o", "-name", "*.a", "-o", "-name", ".*.cmd", ")",
             "-delete"])


def copy_build(base: Tree, source: Path, tree: Path) -> None:
    """Times are kept, so that kbuild finds the copy as up to date as the original."""
    tree.mkdir(parents=True)
    output(["cp", "-a", "--reflink=auto", "-t", tree, *children(base.path, tree)],
           f"cannot copy {base.path}")
    if source == tree:
        return
    # With the old folders in its records, kbuild would take every command for a new one. The
    # longer name comes first, as the build tree may be inside the source.
    moves = sorted({base.source: source, base.path: tree}.items(), key=lambda move: -len(bytes(move[0])))
    for record in [*tree.rglob(".*.cmd"), tree / "Makefile"]:
        text = record.read_bytes()
        for old, new in moves:
            for end in (b"/", b" "):
                text = text.replace(bytes(old) + end, bytes(new) + end)
        record.write_bytes(text)
    (tree / "source").unlink(missing_ok=True)
    (tree / "source").symlink_to(source)


class Workspace:
    def __init__(self, name: str, is_in_tree: bool = False) -> None:
        self.folder = cache_folder(name)
        self.source = self.folder / "source"
        self.tree = self.source if is_in_tree else self.folder / "tree"
        self.record = self.folder / "state.json"
        self.state = json.loads(contents(self.record) or "{}")

    def remember(self, **state: object) -> None:
        self.state.update(state)
        replace(self.record, json.dumps(self.state).encode())

    def clear(self) -> None:
        self.state = {}
        self.remember()
        for path in self.folder.iterdir():
            if path != self.record:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def start_from(self, base: Tree) -> None:
        with step(f"copying the build in {base.path}"):
            if self.tree != self.source:
                link_source(base.source, self.source)
            copy_build(base, self.source, self.tree)

    def kbuild(self, title: str, *words: str) -> None:
        done = run([VM / "kernel", "make", title, self.tree, *words], show="stderr")
        if done.returncode:
            raise Failure(USAGE if done.returncode == FAILED else done.returncode,
                          f"{title} failed")

    def configure(self, settings: Settings, *words: str) -> None:
        config = self.tree / ".config"
        text = settings.whole or config.read_text(errors="replace")
        lines = [line for line in text.splitlines()
                 if line.lstrip("# ").replace("=", " ").split(" ")[0] not in settings.options]
        wanted = "".join(f"# {name} is not set\n" if value == "n" else f"{name}={value}\n"
                         for name, value in settings.options.items())
        if settings:
            config.write_text("\n".join([*lines, wanted]))
        if settings.cc:
            (self.tree / ".kbench-cc").write_text(f"{settings.cc}\n")
        for is_first in (True, False):
            tree = Tree(self.tree)
            done = run(["make", "-s", "-C", self.tree, *tree.flags, *words, "olddefconfig"])
            if done.returncode:
                reason = [line.strip("* ") for line in done.stderr.splitlines()
                          if line.startswith("***") and line.strip("* ")]
                raise Failure(USAGE, f"the kernel cannot be configured with {settings.cc or 'this'}: "
                              + (" ".join(reason) or cause(done.stderr)))
            lacking = script("build", "--lacks", self.tree).split() if is_first else []
            if not lacking:
                break
            say(f"turning on {' '.join(lacking)}, which a guest needs")
            config.write_text(config.read_text() + "".join(f"{line}\n" for line in lacking))
        options.check_kept(Tree(self.tree), settings)

    def build(self, title: str, settings: Settings, state: str, *words: str) -> Tree:
        """Bring it up to date, unless it was last built in this state."""
        if self.state.get("built") != state:
            self.remember(built="")
            with step("configuring the kernel"):
                if self.state.get("configured") != self.kconfig_state(settings):
                    self.configure(settings, *words)
                    self.remember(configured=self.kconfig_state(settings))
            self.kbuild(title, *words, Path(Tree(self.tree).arch.image).name, "modules")
            self.remember(built=state)
        return Tree(self.tree)

    def kconfig_state(self, settings: Settings) -> str:
        return digest(settings, self.state.get("kconfig"))

    def put(self, files: Files) -> None:
        """A patch to Kconfig starts from the configuration that there was without it."""
        kconfig = {name: data for name, data in files.items()
                   if "Kconfig" in name and contents(self.source / name) != data}
        write(files, self.source)
        first = self.folder / "first.config"
        if not first.exists() and (self.tree / ".config").exists():
            shutil.copy(self.tree / ".config", first)
        if kconfig and first.exists():
            shutil.copy(first, self.tree / ".config")
            self.remember(kconfig=digest(self.state.get("kconfig"), kconfig))


def derive(base: Tree, role: str, files: Files, settings: Settings = Settings()) -> Tree:
    """A copy of a built kernel, with other files or settings. It is kept for the next time."""
    space = Workspace(f"derived-{role}-{digest(base.path, settings)[:8]}", base.source == base.path)
    origin = stamp(base.path / "vmlinux")
    if space.state.get("origin") != origin or (space.folder / UNFINISHED).exists():
        space.clear()
        space.start_from(base)
        space.remember(origin=origin)
    files = options.selecting(base.source, settings, files)
    earlier = {name: contents(base.source / name) for name in space.state.get("files", [])}
    space.remember(files=sorted({*earlier, *files}))
    space.put({**earlier, **files})
    # Without .git the copy would get another release, and refuse the modules of the original.
    return space.build(f"building the kernel{'' if role == 'other' else f' {role} the patch'}",
                       settings, digest(sorted(files.items())), f"KERNELRELEASE={base.release}")


def list_files(source: Path) -> dict[str, str]:
    """Each file with its time and size. This takes a third of the time that git does."""
    listing = run(["find", ".", "-name", ".git", "-prune", "-o", "!", "-type", "d", "-printf",
                   r"%P\0%T@ %s\0"], source).stdout.split("\0")
    return {name: state for name, state in zip(listing[::2], listing[1::2])
            if not name.endswith(PRODUCTS)}


def refresh(source: Path, copy: Path, names: set[str]) -> bool:
    """Make these files of a copy as they are in the source. Returns whether any differed."""
    known = git(source, "ls-files", "-z", "-co", "--exclude-standard") or ""
    # Debian's .gitignore hides the whole tree from git.
    tracked = set(known.split("\0")) if "\0Kconfig\0" in known else None
    is_changed = False
    for name in names:
        old, new = copy / name, source / name
        if tracked is not None and name not in tracked or tracked is None and name.startswith(
                (".config", "include/config/", "include/generated/")) or "/include/generated/" in name:
            new = Path(os.devnull)
        if new.is_symlink() and new.is_dir():
            if not old.is_dir():
                old.parent.mkdir(parents=True, exist_ok=True)
                old.symlink_to(os.readlink(new))
        elif contents(old) != contents(new):
            is_changed = True
            old.unlink(missing_ok=True)
            if new.is_file():
                old.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(new, old)
    return is_changed


def nearest_guest(source: Path, arch: str) -> Optional[Tree]:
    """The guest that is built from the same version of Linux, if there is one."""
    built = [path.parent for path in cache().glob(f"linux-{version_of(source)}-{arch}-*/.recipe")
             if path.parent.name.count("-") == 3]
    return Tree(max(built, key=stamp) / "tree") if built else None


def from_source(source: Path, arch: str, settings: Settings, sides: list[Files]) -> Tree:
    """Build a copy of the user's source, and keep it up to date.

    The files of a patch are held at one of its sides, so that work on the patch does not build
    the kernel again.
    """
    space = Workspace(f"source-{arch}-{digest(source, settings)[:8]}")
    if "listing" not in space.state:
        space.clear()
        say(f"building a kernel for {arch} from {source} in {space.folder}, once")
        if guest := nearest_guest(source, arch):
            space.start_from(guest)
        space.remember(listing=dict.fromkeys(list_files(guest.source), "") if guest else {})
    held = next((side for side in sides if all(contents(space.source / name) == data
                                               for name, data in side.items())), sides[0])
    held = options.selecting(source, settings, held) if settings.options else held
    with step(f"comparing {source} with the copy that was built"):
        old, now = space.state["listing"], {**list_files(source), **dict.fromkeys(held, "held")}
        names = {name for name, _ in old.items() ^ now.items()} - held.keys()
        built = space.state.get("built", "")
        if names:
            # If this is interrupted, the next run must not take the kernel for up to date.
            space.remember(built="")
            if not refresh(source, space.source, names):
                space.remember(built=built)
        if old != now:
            space.remember(listing=now)
    if any(contents(space.source / name) != data for name, data in held.items()):
        space.remember(built="")
    space.put(held)
    if not (space.tree / ".config").exists():
        script("kernel", "configure", space.source, space.tree, arch, settings.cc)
    return space.build("building the kernel", settings, "up to date")
