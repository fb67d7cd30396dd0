# SPDX-License-Identifier: GPL-2.0-only
"""Load a module into a guest or the running kernel, and run the tool there."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional, Sequence

from kbuild.kernel import Kernel
from request import Request
from system import FAILED, USAGE, VM, Failure, Words, output, run, say, status_of, step

# vm/run's status for a guest that crashed, warned, hung or did not boot.
GUEST_FAILED = 125
# A run may take several times its budget, which is 10 s a suite unless --max-time says.
DEFAULT_SECONDS, TIMEOUT_FACTOR = 10, 4
# An emulator may take so many times as long.
SLOWDOWN = 4
# The largest file that an option can name.
MAX_FILE_BYTES = 256 << 20
# How long rmmod is given before the user is told why it waits.
UNLOAD_SECONDS = 5

Report = dict[str, Any]


class Crash(Failure):
    """The guest's kernel crashed, warned or hung. Whoever does not expect it shows its report."""

    def __init__(self, report: str) -> None:
        super().__init__(FAILED, details=report)


@dataclass
class Session:
    """What is to be loaded into which kernel."""

    kernel: Kernel
    module: Optional[Path]
    # The module's parameters, and further options for vm/run.
    parameters: Sequence[str] = ()
    boot: Words = ()


def unload(name: str) -> None:
    """In a session of its own, so that it goes on if a task still sleeps in the module's code."""
    child = subprocess.Popen(["rmmod", name], start_new_session=True, stdin=subprocess.DEVNULL,
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    deadline = time.monotonic() + UNLOAD_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    if child.returncode is None:
        say(f"the kernel's own code is back; {name} goes once no task sleeps in its copies")


@contextlib.contextmanager
def loaded(session: Session) -> Iterator[None]:
    """Only --here comes this way."""
    assert session.kernel.is_here and session.module
    with contextlib.ExitStack() as stack:
        if not Path("/sys/module/kbench").exists():
            output(["insmod", session.kernel.module / "kbench.ko"],
                   "cannot load kbench.ko; dmesg may say why", status=FAILED)
            stack.callback(unload, "kbench")
        # A run that was killed has put the kernel's code back, but left its module.
        if Path("/sys/module", session.module.stem).exists():
            unload(session.module.stem)
        output(["insmod", session.module, *session.parameters],
               f"cannot load {session.module.name}; dmesg may say why", status=FAILED)
        stack.callback(unload, session.module.stem)
        yield


def shell(request: Request, session: Session, command: str, seconds: float,
          files: Sequence[Path] = ()) -> "subprocess.CompletedProcess[str]":
    """Run a command where the module is loaded, in a folder that has the files."""
    if session.kernel.is_here:
        with loaded(session):
            return run(["sh", "-c", f'kbench() {{ "$0" "$@"; }}\n{command}', request.value("tool")],
                       files[0].parent if files else None)
    if session.module:
        # The kernel's log says why a suite was refused. User-Mode Linux prints the place of a
        # crash at the level of mere information.
        command = (f"insmod {shlex.join([session.module.name, *session.parameters])} 2>/dev/null "
                   f"|| {{ dmesg | tail -n 3 >&2; exit {USAGE}; }}\ndmesg -n 7\n{command}")
    done = run([VM / "run", *session.kernel.where, *session.boot,
                *(f"--copy={path}" for path in (session.module, *files) if path),
                "--timeout", request.value("timeout") or f"{seconds:.0f}", "--", command])
    if done.returncode == GUEST_FAILED:
        raise Crash(done.stderr)
    return done


def keep_files(request: Request) -> Request:
    """Copy the files that options name, so that a guest has them and a pipe is read once."""
    folder = request.work / "kbench-files"
    folder.mkdir()
    names: list[str] = []

    def keep(word: str) -> str:
        found = re.fullmatch(r"(?s)(--[^=]+=@|-\w@|--sizes-from=)(.+)", word)
        if not found:
            return word
        copy = f"{folder.name}/{len(names)}-"
        try:
            with sys.stdin.buffer if found[2] == "-" else open(found[2], "rb") as file:
                (request.work / copy).write_bytes(file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise Failure(USAGE, f"{word.replace('=', ' ', 1)}: {error.strerror}") from None
        names.append(f"{copy}={found[2]}")
        return found[1] + copy

    parameters = [keep(word) for word in request.values("parameter")]
    return request.changed(parameter=parameters, kept=names, files=[str(folder)])


def run_words(request: Request, suites: Sequence[str], variants: Sequence[str]) -> list[str]:
    return [",".join(suites), *(["-f", ",".join(variants)] if variants else []),
            *request.values("parameter"), *request.values("in-guest")]


def run_tool(request: Request, session: Session, suites: Sequence[str], variants: Sequence[str],
             then: str = "", seconds: int = 0) -> "subprocess.CompletedProcess[str]":
    """The tool prints its result file. A second command may follow."""
    budget = re.fullmatch(r"(\d{1,5})(\.\d*)?s?", request.option("max-time"))
    seconds = seconds or max(DEFAULT_SECONDS * len(suites), int(budget[1]) if budget else 0)
    words = shlex.join([*run_words(request, suites, variants), "--side", "kernel"])
    done = shell(request, session, f"export KBENCH_RELAY=1; kbench {words}{then}",
                 TIMEOUT_FACTOR * seconds * (1 if session.kernel.tree.has("UML") else SLOWDOWN),
                 [Path(request.value("files"))])
    for copy, _, name in (each.partition("=") for each in request.values("kept")):
        done.stdout = done.stdout.replace(copy, json.dumps(name)[1:-1])
        done.stderr = done.stderr.replace(copy, name)
    return done


def measure(request: Request, session: Session, suites: Sequence[str], variants: Sequence[str],
            title: str = "measuring") -> Report:
    if request.counts and not session.kernel.is_here:
        session = Session(session.kernel, session.module, session.parameters,
                          [*session.boot, "--count"])
    with step(title):
        done = run_tool(request, session, suites, variants)
    sys.stderr.write(done.stderr)
    if done.returncode not in (0, FAILED) or not done.stdout.startswith("{"):
        # This is also the way out for "-f help".
        sys.stdout.write(done.stdout if not done.returncode else "")
        raise Failure(done.returncode if done.returncode >= 0 else FAILED)
    return dict(json.loads(done.stdout))


def save(report: Report, path: Path) -> Path:
    """A file's name may be any bytes, and a result file is UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(os.fsencode(json.dumps(report, ensure_ascii=False)).decode(errors="replace"),
                    "utf-8")
    return path


def finish(request: Request, report: Report) -> int:
    """Have the tool save, judge and print the results, as if it had measured them here."""
    sys.stdout.flush()
    return status_of(run([request.value("tool"), "try", "--finish", *request.values("on-host"),
                          save(report, request.work / "result.json")], show="stdout stderr"))
