# SPDX-License-Identifier: GPL-2.0-only
"""Errors, messages, other programs and the cache."""

import contextlib
import fcntl
import functools
import hashlib
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, Iterator, Mapping, Optional, Sequence, TypeVar, Union

DRIVER = Path(__file__).resolve().parent
TOP = DRIVER.parents[1]
VM = TOP / "user/libexec/vm"
NR_CPUS = len(os.sched_getaffinity(0))
# What a program is given to clean up after itself.
STOP_SECONDS = 5
# A step that takes longer is shown on a terminal, and in a log.
PATIENCE_SECONDS, LOG_SECONDS = 1, 30

# The tool's exit statuses.
FAILED, USAGE, SKIPPED = 1, 2, 4

Words = Sequence[Union[str, Path]]
Item = TypeVar("Item")
Result = TypeVar("Result")

running: set["subprocess.Popen[str]"] = set()
# With --profile, each step says how long it took.
shows_times = False


class Failure(Exception):
    """Ends the command with one line, or with none if another program has said why."""

    def __init__(self, status: int, message: str = "", details: str = "") -> None:
        super().__init__(message)
        self.status = status
        # What a compiler or a kernel said, to be shown in front of the message.
        self.details = details

    def show(self) -> None:
        sys.stderr.write(self.details)
        if str(self):
            say(str(self))


def say(message: str) -> None:
    erase = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{erase}kbench:", re.sub(r"[\x00-\x1f\x7f]", " ", message), file=sys.stderr, flush=True)


@contextlib.contextmanager
def step(title: str) -> Iterator[None]:
    """Show what is happening, once it has taken long enough for someone to wonder."""
    ended, start, is_shown = threading.Event(), time.monotonic(), sys.stderr.isatty()

    def show() -> None:
        while not ended.wait(PATIENCE_SECONDS if is_shown else LOG_SECONDS):
            line = f"{title}: {time.monotonic() - start:.0f} s"
            if is_shown:
                print(f"\r\033[K{line[-79:]}", end="", file=sys.stderr, flush=True)
            else:
                say(line)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        if is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        if shows_times and time.monotonic() - start >= 0.02:
            say(f"{time.monotonic() - start:6.2f} s {title}")


def run(words: Words, cwd: Optional[Path] = None, stdin: str = "", show: str = "",
        env: Optional[Mapping[str, str]] = None) -> "subprocess.CompletedProcess[str]":
    """Run a program to its end. Its streams are captured, except those that show names."""
    try:
        child = subprocess.Popen(words, cwd=cwd, env={**os.environ, **(env or {})},
                                 stdin=subprocess.PIPE, encoding="utf-8", errors="surrogateescape",
                                 stdout=None if "stdout" in show else subprocess.PIPE,
                                 stderr=None if "stderr" in show else subprocess.PIPE)
    except FileNotFoundError:
        raise Failure(SKIPPED, f"{words[0]} is not installed") from None
    running.add(child)
    out, err = child.communicate(stdin)
    running.discard(child)
    return subprocess.CompletedProcess(words, child.returncode, out, err)


def status_of(done: "subprocess.CompletedProcess[str]") -> int:
    """As a shell gives it: 128 and the number of the signal, if one ended the program."""
    return done.returncode if done.returncode >= 0 else 128 - done.returncode


def cause(log: str) -> str:
    """The line of a failed build's output that says most."""
    lines = [line for line in log.splitlines() if line.strip()] or ["no reason was given"]
    pattern = r"(error|Error|ERROR|fatal):|undefined reference|\*\*\*"
    return next((line for line in lines if re.search(pattern, line)), lines[-1]).strip()


def output(words: Words, what: str, cwd: Optional[Path] = None, status: int = USAGE) -> str:
    """What a program prints. If it fails, the message starts with what."""
    done = run(words, cwd)
    if done.returncode:
        raise Failure(status, f"{what}: {cause(done.stderr)}")
    return done.stdout


def script(name: str, *words: Union[str, Path]) -> str:
    """What one of the vm scripts prints. It says itself how far it is, and what went wrong."""
    done = run([VM / name, *words], show="stderr")
    if done.returncode:
        raise Failure(done.returncode if done.returncode in (USAGE, SKIPPED) else FAILED)
    return done.stdout.removesuffix("\n")


def stop_children() -> None:
    children = list(running)
    for child in children:
        child.terminate()
    for child in children:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(STOP_SECONDS)


def parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    pool = ThreadPoolExecutor(NR_CPUS)
    try:
        return list(pool.map(function, items))
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        stop_children()
        raise
    finally:
        pool.shutdown()


def together(*tasks: Callable[[], object]) -> None:
    parallel(lambda task: task(), tasks)


def some(names: Iterable[str], most: int = 4) -> str:
    """A list that stays short enough for a message."""
    ordered = sorted(set(names))
    rest = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest


def digest(*facts: object) -> str:
    """A short name for anything whose repr() says all about it."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def stamp(path: Union[str, Path]) -> int:
    """When a file was last written, or 0 if there is none."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def replace(path: Path, contents: bytes) -> None:
    """Another run may be reading the file, and must see all of the old one or of the new."""
    new = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    new.write_bytes(contents)
    new.replace(path)


def cache() -> Path:
    """The same folder as in vm/lib.sh."""
    own, shared, home = map(os.environ.get, ("KBENCH_CACHE", "XDG_CACHE_HOME", "HOME"))
    if not (own or shared or home):
        raise Failure(USAGE, "HOME is not set: set it, or set KBENCH_CACHE to a folder for guests")
    return Path(own or Path(shared or f"{home}/.cache", "kbench")).resolve()


@functools.cache
def cache_folder(name: str, finished: str = "") -> Path:
    """A folder of the cache, which no other run uses or prunes until this process ends.

    If it holds the file that finished names, it is only read, and other runs may share it.
    """
    folder = cache() / name
    if not finished or not (folder / finished).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with step(f"waiting for another run that uses {folder}"):
            fcntl.flock(os.open(f"{folder}.lock", os.O_WRONLY | os.O_CREAT, 0o666), fcntl.LOCK_EX)
    # The lock's time is the folder's last use. A cache may be mounted read-only.
    with contextlib.suppress(OSError):
        os.utime(f"{folder}.lock")
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    return folder
