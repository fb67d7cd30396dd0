# SPDX-License-Identifier: GPL-2.0-only
"""Other states of a source tree, made without writing to it."""

import fcntl
import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Iterable, Optional

import patches
from kernels import Tree
from patches import Change, Files
from system import USAGE, VM, Failure, output, run, say


class Overlay:
    """A folder of links into the source, in which a few files are its own."""

    def __init__(self, tree: Tree, files: Files, root: Path) -> None:
        self.tree = tree
        self.root = root
        self.open(Path())
        for name in files:
            self.open(Path(name).parent)
        patches.write(files, root)

    def open(self, folder: Path) -> None:
        """Turn a link to a folder into a folder of links, and so its parents."""
        for part in (*reversed(folder.parents), folder):
            path, original = self.root / part, self.tree.source / part
            if path.is_symlink():
                path.unlink()
            if path.exists():
                continue
            path.mkdir(parents=True)
            for entry in original.iterdir() if original.is_dir() else ():
                if entry.name != ".git":
                    (path / entry.name).symlink_to(entry)

    def redirect(self, path: Path) -> Path:
        tree = self.tree
        is_generated = tree.path != tree.source and path.is_relative_to(tree.path)
        if is_generated or not path.is_relative_to(tree.source):
            return path
        return self.root / path.relative_to(tree.source)

    @property
    def flag(self) -> str:
        """Keeps the overlay's name out of __FILE__."""
        return f"-fmacro-prefix-map={self.root}/="


def files_of(source: Path) -> Iterable[str]:
    listing = patches.git(source, "ls-files", "-z", "-co", "--exclude-standard") or ""
    # Debian's .gitignore hides the whole tree from git.
    if "Kconfig" in (known := listing.split("\0")[:-1]):
        return known
    found = []
    for folder, folders, names in os.walk(source):
        folders[:] = [each for each in folders if each != ".git"]
        links = [each for each in folders if Path(folder, each).is_symlink()]
        found += [os.path.relpath(f"{folder}/{name}", source) for name in names + links
                  if not name.endswith((".o", ".a", ".ko", ".cmd"))]
    return found


def refresh(source: Path, copy: Path, fixed: Files, stamps: dict[str, str]) -> dict[str, str]:
    """Bring a copy up to date, but for the fixed files. Returns its new stamps."""
    fresh = {name: hashlib.sha256(data).hexdigest() for name, data in fixed.items()
             if data is not None}
    for name in files_of(source):
        if name in fixed or not os.path.lexists(f"{source}/{name}"):
            continue
        status = os.lstat(f"{source}/{name}")
        fresh[name] = f"{status.st_mtime_ns} {status.st_size}"
        if fresh[name] == stamps.get(name):
            continue
        old, new = copy / name, source / name
        if new.is_symlink() or new.is_file() and patches.contents(old) != new.read_bytes():
            old.parent.mkdir(parents=True, exist_ok=True)
            old.unlink(missing_ok=True)
            shutil.copy(new, old, follow_symlinks=False)
    patches.write({**dict.fromkeys(stamps.keys() - fresh.keys()), **fixed}, copy)
    return fresh


def side_to_keep(copy: Path, change: Change) -> Files:
    """A kernel from either side of a patch will do, so prefer the one that is built."""
    has_it = all(patches.contents(copy / name) == data for name, data in change.after.items())
    return change.after if has_it else change.before


def uml_from(source: Path, change: Optional[Change]) -> Path:
    """Build User-Mode Linux from a copy of the source, in the cache, and return its tree.

    The files of a patch are held at one side of it, so that work on the patch
    does not build the kernel again.
    """
    cache = Path(os.environ.get("KBENCH_CACHE") or
                 Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kbench"))
    folder = cache / f"source-{hashlib.sha256(bytes(source)).hexdigest()[:8]}"
    copy, tree, record, done = (folder / name for name in ("source", "tree", "stamps", "built"))
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamps = json.loads(record.read_text()) if record.exists() else {}
        if not stamps:
            say(f"building User-Mode Linux from {source} in {folder}; this takes minutes, once")
        fresh = refresh(source, copy, side_to_keep(copy, change) if change else {}, stamps)
        if fresh != stamps:
            done.unlink(missing_ok=True)
            (folder / "new").write_text(json.dumps(fresh))
            (folder / "new").replace(record)
        if any((copy / name).exists() for name in (".config", "include/config")):
            for arch in ("um", "x86"):
                output(["make", "-C", copy, f"ARCH={arch}", "mrproper"], f"cannot clean {copy}")
        if not done.exists():
            if stamps:
                say("bringing User-Mode Linux up to date; a changed header can take minutes")
            if run([VM / "kernel", "from", copy, tree], show="stderr").returncode:
                raise Failure(USAGE, f"User-Mode Linux does not build from {source}")
            done.touch()
    return tree
