# SPDX-License-Identifier: GPL-2.0-only
"""Errors, messages and other programs."""

import contextlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, Mapping, Optional, Sequence, TypeVar, Union

HELPER = Path(__file__).resolve().parent
VM = HELPER.parent / "vm"
NR_CPUS = len(os.sched_getaffinity(0))
# What a program is given to clean up after itself.
STOP_SECONDS = 5

# The tool's exit statuses.
FAILED, USAGE, SKIPPED = 1, 2, 4

Words = Sequence[Union[str, Path]]
Item = TypeVar("Item")
Result = TypeVar("Result")

running: set["subprocess.Popen[str]"] = set()


class Failure(Exception):
    """Ends the command with one line, or with none if another program has said why."""

    def __init__(self, status: int, message: str = "") -> None:
        super().__init__(message)
        self.status = status


def say(message: str) -> None:
    print("kbench:", re.sub(r"[\x00-\x1f\x7f]", " ", message), file=sys.stderr, flush=True)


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
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop_children()
        pool.shutdown()


def some(names: Iterable[str], most: int = 4) -> str:
    """A list that stays short enough for a message."""
    ordered = sorted(set(names))
    rest = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest
