# SPDX-License-Identifier: GPL-2.0-only
"""Errors, messages, files and other programs."""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, Iterator, Mapping, Optional, Sequence, TypeVar, Union

DRIVER = Path(__file__).resolve().parent
TOP = DRIVER.parents[1]
HOST_MACHINE = os.uname().machine
NR_CPUS = len(os.sched_getaffinity(0))
# What a program is given to clean up after itself.
STOP_SECONDS = 5
# A step that takes longer than the first is shown on a terminal. A log gets a line when it has
# been silent for the second.
PATIENCE_SECONDS, LOG_SECONDS = 1, 20

# The tool's exit statuses. FAILED only ever means that the code under test is slower or wrong.
FAILED, USAGE, SKIPPED = 1, 2, 4

Words = Sequence[Union[str, Path]]
Item = TypeVar("Item")
Result = TypeVar("Result")

running: set["subprocess.Popen[str]"] = set()
# With --profile, each step says how long it took.
shows_times = False
last_said = time.monotonic()


class Failure(Exception):
    """The request cannot be carried out: it is bad usage, or this machine lacks something."""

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
    global last_said
    last_said = time.monotonic()
    erase = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{erase}kbench:", re.sub(r"[\x00-\x1f\x7f]", " ", message), file=sys.stderr, flush=True)


@contextlib.contextmanager
def step(title: str, progress: Callable[[], str] = str) -> Iterator[None]:
    """Show what is happening, once it has taken long enough for someone to wonder."""
    ended, start, is_shown = threading.Event(), time.monotonic(), sys.stderr.isatty()

    def show() -> None:
        while not ended.wait(PATIENCE_SECONDS):
            if not is_shown and time.monotonic() - last_said < LOG_SECONDS:
                continue
            line = f"{title}: " + (progress() or f"{time.monotonic() - start:.0f} s")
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


def run(words: Words, cwd: Optional[Path] = None, stdin: str = "",
        env: Optional[Mapping[str, str]] = None,
        log: Optional[Path] = None) -> "subprocess.CompletedProcess[str]":
    """Run a program to its end. Its output is captured, or else written to a log as it comes."""
    with open(log or os.devnull, "wb") as file:
        stream = file.fileno() if log else subprocess.PIPE
        try:
            child = subprocess.Popen(words, cwd=cwd, env={**os.environ, **(env or {})},
                                     stdin=subprocess.PIPE, stdout=stream, stderr=stream,
                                     encoding="utf-8", errors="surrogateescape")
        except FileNotFoundError as error:
            raise Failure(SKIPPED, f"{error.filename} is missing: install it") from None
    running.add(child)
    out, err = child.communicate(stdin)
    running.discard(child)
    return subprocess.CompletedProcess(words, child.returncode, out, err)


def cause(log: str) -> str:
    """The line of a failed program's output that says most."""
    lines = [line for line in log.splitlines() if line.strip()] or ["no reason was given"]
    pattern = r"(error|Error|ERROR|fatal):|undefined reference|\*\*\*|^E: "
    return next((line for line in lines if re.search(pattern, line)), lines[-1]).strip()


def output(words: Words, what: str, cwd: Optional[Path] = None) -> str:
    """What a program prints. If it fails, the message starts with what."""
    done = run(words, cwd)
    if done.returncode:
        raise Failure(SKIPPED, f"{what}: {cause(done.stderr)}")
    return done.stdout


def stop_children() -> None:
    children = list(running)
    for child in children:
        child.terminate()
    for child in children:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(STOP_SECONDS)


def parallel(function: Callable[[Item], Result], items: Iterable[Item],
             nr_threads: int = NR_CPUS) -> list[Result]:
    pool = ThreadPoolExecutor(nr_threads)
    try:
        return list(pool.map(function, items))
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        # A task may catch the failure of its own parts, and the other tasks then go on.
        if threading.current_thread() is threading.main_thread():
            stop_children()
        raise
    finally:
        pool.shutdown()


def together(*tasks: Callable[[], object]) -> None:
    parallel(lambda task: task(), tasks)


@contextlib.contextmanager
def beside(task: Callable[[], Result]) -> Iterator["Future[Result]"]:
    """Run a task while the block does. The block ends with it, and raises what it raised."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(task)
        try:
            yield future
        except BaseException:
            stop_children()
            raise
        future.result()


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


def contents(path: Path) -> Optional[bytes]:
    return path.read_bytes() if path.is_file() else None


def text_of(path: Path) -> str:
    """A file that is not there is empty."""
    return (contents(path) or b"").decode(errors="surrogateescape")


def rows_of(table: Path) -> list[list[str]]:
    """The words of each line that is not empty or a comment."""
    return [line.split() for line in table.read_text().splitlines() if line and line[0] != "#"]


def numbers(ranges: str) -> list[int]:
    """From a list as the kernel prints a bitmap, such as 0-3,8."""
    return [number for first, last in re.findall(r"(\d+)(?:-(\d+))?", ranges)
            for number in range(int(first), int(last or first) + 1)]


def replace(path: Path, data: bytes) -> None:
    """Another run may be reading the file, and must see all of the old one or of the new."""
    new = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    new.write_bytes(data)
    new.replace(path)


def check_path(path: Path, cure: str) -> None:
    """make and kbuild split paths at spaces, and give them to the shell unquoted."""
    if found := re.search(r"""[\s"'`\\$#%:;,=&|()<>*?\[\]]""", str(path)):
        raise Failure(USAGE, f"kbuild cannot use the path '{path}', which holds {found[0]!r}: "
                      + cure)
