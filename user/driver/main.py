# SPDX-License-Identifier: GPL-2.0-only
"""The driver: it builds kernel code and boots guests. The tool samples, judges and prints.

Its first argument is the name that it was started by: "driver" for a request from the tool, or
that of one of the scripts in libexec/vm.
"""

import contextlib
import gc
import importlib
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from types import FrameType
from typing import Optional

# Nothing is written beside the code, which may be installed.
sys.dont_write_bytecode = True

import cache  # noqa: E402
import system  # noqa: E402
from request import Request  # noqa: E402
from system import SKIPPED, Failure, say, stop_children  # noqa: E402

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Each is the module in commands/ that has its main().
COMMANDS = {"try": "benchmark", "guest": "benchmark", "patch": "patch", "asm": "user_asm",
            "list": "listing", "cache": "cache_entries", "vm/run": "vm_run",
            "vm/kernel": "vm_kernel", "vm/compare": "vm_compare", "vm/bisect": "vm_bisect"}
# The tool waits for an outcome of these, even if they cannot be carried out.
WITH_OUTCOME = ("try", "guest", "patch")
# These must work where there is no cache, and must not make one.
WITHOUT_CACHE = ("list", "cache")
# A calling make's flags are not meant for kbuild, and with KCONFIG_CONFIG it would write over the
# user's own configuration.
NOT_FOR_KBUILD = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "KDIR", "KBUILD_OUTPUT", "KCONFIG_CONFIG")
# git bisect takes any other status as a verdict on the commit.
BISECT_SKIP = 125
# A kernel's symbols are very many objects, and nearly all live until the end.
OBJECTS_BETWEEN_COLLECTIONS = 200_000

is_ending = False


class Interrupted(BaseException):
    """Its argument is the signal."""


def interrupt(number: int, _: Optional[FrameType]) -> None:
    """A second Ctrl-C must not cut the cleaning up short.

    This calls nothing before it has set the flag. Python runs a handler again inside itself, so a
    stream of signals would nest a slow one until the stack ran out.
    """
    global is_ending
    if not is_ending:
        is_ending = True
        raise Interrupted(number)


def keep_bytecode() -> None:
    """Compiling the driver would take a tenth of a second at every start."""
    with contextlib.suppress(OSError):
        folder = cache.root() / "driver"
        folder.mkdir(parents=True, exist_ok=True)
        (cache.root() / "driver.lock").touch()
        sys.dont_write_bytecode, sys.pycache_prefix = False, str(folder)


def run_command(request: Request) -> int:
    try:
        return int(importlib.import_module(f"commands.{COMMANDS[request.command]}").main(request))
    except Failure as error:
        failure = error
    except BrokenPipeError:
        raise
    except OSError as error:
        failure = Failure(SKIPPED, f"{error.filename or 'the driver'}: {error.strerror}")
    except Exception:
        failure = Failure(SKIPPED, "that is a bug in kbench, and nothing was judged",
                          traceback.format_exc())
    if request.command not in WITH_OUTCOME:
        raise failure
    return int(importlib.import_module("stages.verdict").deliver_failure(request, failure))


def carry_out(name: str, words: list[str], work: Path) -> int:
    request = Request.read(words, work) if name == "driver" else Request(
        work, f"vm/{name}", typed=tuple(words))
    request = request.changed(own_build=os.environ.get("KBUILD_OUTPUT", ""))
    for variable in NOT_FOR_KBUILD:
        os.environ.pop(variable, None)
    system.shows_times = request.profile
    if request.command not in WITHOUT_CACHE:
        keep_bytecode()
    try:
        status = run_command(request)
        sys.stdout.flush()
        return status
    finally:
        stop_children()


def main(name: str, words: list[str]) -> int:
    """Whatever goes wrong, the status is never 1, which says that the code is slower or wrong."""
    for number in ENDING_SIGNALS:
        signal.signal(number, interrupt)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = SKIPPED
    try:
        with tempfile.TemporaryDirectory(prefix="kbench-") as work:
            return carry_out(name, words, Path(work).resolve())
    except Failure as failure:
        failure.show()
        status = failure.status
    except Interrupted as interrupted:
        return 128 + int(interrupted.args[0])
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        say(f"no folder to work in, or no room for output: {error.strerror}")
    return BISECT_SKIP if name == "bisect" else status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
