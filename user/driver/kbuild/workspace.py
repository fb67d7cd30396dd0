# SPDX-License-Identifier: GPL-2.0-only
"""Build kernels in the cache, from the user's source or from a kernel that is already built.

A workspace has a source folder of links, in which only the files that differ are its own, and
a copy of the nearest build tree. So kbuild compiles only what those files touch.
"""

import json
import os
import re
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
GENERATED = re.compile(r"\.config|include/config/|(.*/)?include/generated/")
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


def differing(source: Path, copy: Path, names: set[str]) -> dict[str, Optional[Path]]:
    """Those of these files that a copy has otherwise, each with what it should be, if anything."""
    known = git(source, "ls-files", "-z", "-co", "--exclude-standard") or "" if names else ""
    # Debian's .gitignore hides the whole tree from git.
    tracked = set(known.split("\0")) if "\0Kconfig\0" in known and "\0kernel/" in known else None

    def wanted(name: str) -> Optional[Path]:
        is_source = name in tracked if tracked else not GENERATED.match(name)
        return source / name if is_source and os.path.lexists(f"{source}/{name}") else None

    def differs(name: str) -> bool:
        new, old = wanted(name), copy / name
        if new and new.is_dir():
            return not old.is_dir()
        return contents(old) != (new and contents(new))

    return {name: wanted(name) for name in names if differs(name)}


def take_over(copy: Path, files: dict[str, Optional[Path]]) -> None:
    for name, new in files.items():
        old = copy / name
        old.unlink(missing_ok=True)
        if new:
            old.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(new, old, follow_symlinks=not new.is_dir())


def nearest_guest(source: Path, arch: str) -> Optional[Tree]:
    """The guest that is built from the same version of Linux, if there is one."""
    built = [path.parent for path in cache().glob(f"linux-{version_of(source)}-{arch}-*/.recipe")
             if path.parent.name.count("-") == 3]
    return Tree(max(built, key=stamp) / "tree") if built else None


def from_source(source: Path, arch: str, settings: Settings, sides: list[Files]) -> Tree:
    """Build a copy of the user's source, and keep it up to date.

    The files of a patch are held at one of its sides, so that work on the patch does not build
    the kernel again. While nothing else differs from a guest's source, that guest will do.
    """
    space = Workspace(f"source-{arch}-{digest(source, settings)[:8]}")
    if "listing" not in space.state or not Path(space.state["guest"], ".config").exists() and (
            space.state["guest"]):
        space.clear()
        seed = nearest_guest(source, arch)
        space.remember(guest=str(seed.path) if seed else "",
                       listing=dict.fromkeys(list_files(seed.source), "") if seed else {})
    guest = Tree(Path(space.state["guest"])) if space.state["guest"] else None
    copy = guest.source if guest and not space.state.get("is_started") else space.source
    held = next((side for side in sides if all(contents(copy / name) == data
                                               for name, data in side.items())), None)
    with step(f"comparing {source} with what is built"):
        old, now = space.state["listing"], {**list_files(source), **dict.fromkeys(sides[0], "held")}
        files = differing(source, copy, {name for name, _ in old.items() ^ now.items()}
                          - sides[0].keys())
    if guest and copy == guest.source and held is not None and not files and not settings:
        if old != now:
            space.remember(listing=now)
        return guest

    if not space.state.get("is_started"):
        say(f"building a kernel for {arch} from {source} in {space.folder}, once")
        for path in (space.source, space.tree):
            shutil.rmtree(path, ignore_errors=True)
        if guest:
            space.start_from(guest)
        space.remember(is_started=True)
    held = options.selecting(source, settings, held or sides[0])
    if files or any(contents(space.source / name) != data for name, data in held.items()):
        space.remember(built="")
    with step(f"copying {len(files)} files of the source"):
        take_over(space.source, {name: path for name, path in files.items() if name not in held})
    if old != now:
        space.remember(listing=now)
    space.put(held)
    if not (space.tree / ".config").exists():
        script("kernel", "configure", space.source, space.tree, arch, settings.cc)
    return space.build("building the kernel", settings, "up to date")
