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

from bind.module import NAME
from kbuild.kernel import Kernel
from request import Request
from system import FAILED, SKIPPED, USAGE, Failure, cause, run, say, step
from vm.boot import Crash, Ending, Job, boot
from vm.machine import Machine

CONTROL = f"/proc/{NAME}"
# A run may take several times its budget, which is 10 s a suite unless --max-time says.
DEFAULT_SECONDS, TIMEOUT_FACTOR = 10, 4
# An emulator may take so many times as long.
SLOWDOWN = 4
# The largest file that an option can name.
MAX_FILE_BYTES = 256 << 20
# The folder in which the tool finds those files.
FILES = "kbench-files"
# How long rmmod is given before the user is told why it waits.
UNLOAD_SECONDS = 5
# The guest's log says why a module did not load. Only a suite that was refused is bad usage.
WHY_NOT_LOADED = (f"dmesg | grep -m 1 -o 'kbench: cannot register.*' >&2 && exit {USAGE}; "
                  'echo "kbench: the kernel does not load the module ($(dmesg | tail -n 1))" >&2; '
                  f"exit {SKIPPED}")

Report = dict[str, Any]


class Crashed(Failure):
    """The guest's kernel crashed, warned or hung. Only a caller knows whose fault that is."""

    def __init__(self, crash: Crash) -> None:
        super().__init__(SKIPPED, crash.cause, crash.report)
        self.has_started = crash.has_started


@dataclass(frozen=True)
class Session:
    """What is to be loaded into which kernel, beside kbench.ko."""

    kernel: Kernel
    module: Optional[Path] = None
    parameters: Sequence[str] = ()
    machine: Machine = Machine()


def machine_for(request: Request, image: Optional[Path] = None) -> Machine:
    return Machine(cpus=request.cpus, counts=request.counts, image=image)


def load(module: Path, *parameters: str) -> None:
    done = run(["insmod", module, *parameters], env={"LC_ALL": "C"})
    if done.returncode:
        is_unsigned = re.search("Key was rejected|Required key|not permitted", done.stderr)
        raise Failure(SKIPPED, f"cannot load {module.name} ({cause(done.stderr)}): " + (
            "Secure Boot or lockdown allows only signed modules, so sign it, or use --guest host"
            if is_unsigned else "dmesg says why"))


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
    assert session.kernel.is_here
    with contextlib.ExitStack() as stack:
        if not Path("/sys/module/kbench").exists():
            load(session.kernel.module / "kbench.ko")
            stack.callback(unload, "kbench")
        if session.module:
            # A run that was killed has put the kernel's code back, but left its module.
            if Path("/sys/module", session.module.stem).exists():
                unload(session.module.stem)
            load(session.module, *session.parameters)
            stack.callback(unload, session.module.stem)
        yield


def shell(request: Request, session: Session, command: str, seconds: float,
          files: Sequence[Path] = ()) -> Ending:
    """Run a command where the module is loaded, in a folder that has the files."""
    if session.kernel.is_here:
        with loaded(session):
            done = run(["sh", "-c", f'kbench() {{ "$0" "$@"; }}\n{command}', request.tool],
                       files[0].parent if files else None)
        return Ending(done.returncode, done.stdout, done.stderr)
    modules = [session.kernel.module.parent / "kbench.ko"]
    if session.module:
        modules.append(session.module)
        # User-Mode Linux prints the place of a crash at the level of mere information. Patched
        # code must not send the results back.
        command = (f"insmod /{shlex.join([session.module.name, *session.parameters])} 2>/dev/null "
                   f"|| {{ {WHY_NOT_LOADED}; }}\ndmesg -n 7\n"
                   f"trap '{{ echo restore >{CONTROL}; }} 2>/dev/null' EXIT\n{command}")
    ending = boot(session.kernel.tree, session.machine,
                  Job(command, round(seconds), modules, copies=files))
    if crash := ending.crash:
        raise Crashed(crash._replace(report=ending.err + crash.report))
    return ending


def keep_files(request: Request) -> Request:
    """Copy the files that options name, so that a guest has them and a pipe is read once."""
    (request.work / FILES).mkdir()
    names: list[str] = []

    def keep(word: str) -> str:
        found = re.fullmatch(r"(?s)(--[^=]+=@|-\w@|--sizes-from=)(.+)", word)
        if not found:
            return word
        copy = f"{FILES}/{len(names)}-"
        try:
            with sys.stdin.buffer if found[2] == "-" else open(found[2], "rb") as file:
                (request.work / copy).write_bytes(file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise Failure(USAGE, f"{word.replace('=', ' ', 1)}: {error.strerror}") from None
        names.append(f"{copy}={found[2]}")
        return found[1] + copy

    parameters = tuple(map(keep, request.parameters))
    return request.changed(parameters=parameters, kept=tuple(names), files=(request.work / FILES,))


def run_words(request: Request, suites: Sequence[str], variants: Sequence[str]) -> list[str]:
    return [",".join(suites), *(["-f", ",".join(variants)] if variants else []),
            *request.tool_options]


def run_tool(request: Request, session: Session, suites: Sequence[str], variants: Sequence[str],
             then: str = "", seconds: float = 0) -> Ending:
    """The tool prints its result file. A second command may follow."""
    seconds = seconds or max(DEFAULT_SECONDS * len(suites), request.max_time)
    seconds *= TIMEOUT_FACTOR * (1 if session.kernel.tree.has("UML") else SLOWDOWN)
    words = shlex.join([*run_words(request, suites, variants), "--side", request.side or "kernel"])
    done = shell(request, session, f"export KBENCH_RELAY=1; kbench {words}{then}",
                 request.timeout or seconds, request.files)
    for copy, _, name in (each.partition("=") for each in request.kept):
        done = done._replace(out=done.out.replace(copy, json.dumps(name)[1:-1]),
                             err=done.err.replace(copy, name))
    return done


def measure(request: Request, session: Session, suites: Sequence[str], variants: Sequence[str],
            title: str = "measuring", seconds: float = 0) -> Report:
    with step(title):
        done = run_tool(request, session, suites, variants, seconds=seconds)
    sys.stderr.write(done.err)
    if done.status not in (0, FAILED) or not done.out.startswith("{"):
        raise Failure(USAGE if done.status == USAGE else SKIPPED)
    return dict(json.loads(done.out))


def failure_in(report: Report) -> Optional[str]:
    return next((f"{row['variant']} gave a wrong answer" if row["status"] == "wrong" else
                 f"{row['variant']} failed" for row in report.get("omitted", [])
                 if row["status"] in ("wrong", "failed")), None)


def save(report: Report, path: Path) -> Path:
    """A file's name may be any bytes, and a result file is UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(os.fsencode(json.dumps(report, ensure_ascii=False)).decode(errors="replace"),
                    "utf-8")
    return path
