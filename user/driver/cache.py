# SPDX-License-Identifier: GPL-2.0-only
"""The cache of sources, kernels and builds, which several runs may use at once.

A folder of it is an entry if it has a lock file beside it. Whoever fills an entry locks that
file, and whoever uses it locks the folder itself. The lock file's time is the last use.
"""

import contextlib
import fcntl
import functools
import os
import shutil
from pathlib import Path
from typing import Callable, Iterator

from system import SKIPPED, USAGE, Failure, check_path, step, text_of

# An entry is whole once it has this file, which says what it was made from.
RECIPE = ".recipe"


def root() -> Path:
    own, shared, home = map(os.environ.get, ("KBENCH_CACHE", "XDG_CACHE_HOME", "HOME"))
    if not (own or shared or home):
        raise Failure(USAGE, "HOME is not set: set it, or set KBENCH_CACHE to a folder for guests")
    path = Path(own or Path(shared or f"{home}/.cache", "kbench")).resolve()
    check_path(path, "set KBENCH_CACHE to another folder")
    return path


def entry_of(path: Path) -> str:
    """The name of the entry that a path lies in, if it lies in one."""
    return path.relative_to(root()).parts[0] if root() in path.parents else ""


def hold(path: Path) -> None:
    """Keep the entry that a path lies in from being pruned, until this process ends."""
    if name := entry_of(path):
        fcntl.flock(os.open(root() / name, os.O_RDONLY), fcntl.LOCK_SH)
        # A cache may be mounted read-only.
        with contextlib.suppress(OSError):
            (root() / f"{name}.lock").touch()


def lock(name: str) -> int:
    """Take an entry for filling. Closing the descriptor gives it up."""
    try:
        (root() / name).mkdir(parents=True, exist_ok=True)
        descriptor = os.open(root() / f"{name}.lock", os.O_WRONLY | os.O_CREAT, 0o666)
    except OSError as error:
        raise Failure(SKIPPED, f"cannot write to the cache in {root()} ({error.strerror}): "
                      "set KBENCH_CACHE to another folder") from None
    with step(f"waiting for another run that uses {root() / name}"):
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    hold(root() / name)
    return descriptor


@contextlib.contextmanager
def locked(name: str) -> Iterator[Path]:
    descriptor = lock(name)
    try:
        yield root() / name
    finally:
        os.close(descriptor)


@functools.cache
def own(name: str) -> Path:
    """An entry that no other run uses until this process ends."""
    lock(name)
    return root() / name


def empty(folder: Path) -> None:
    """The folder itself stays, since it bears the locks of its users."""
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def is_filled(name: str) -> bool:
    return (root() / name / RECIPE).exists()


def filled(name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    """An entry that is filled the first time and whenever its recipe changes, and then shared."""
    folder = root() / name
    if text_of(folder / RECIPE).strip() != recipe:
        with locked(name):
            if text_of(folder / RECIPE).strip() != recipe:
                empty(folder)
                fill(folder)
                (folder / RECIPE).write_text(f"{recipe}\n")
    hold(folder)
    return folder
