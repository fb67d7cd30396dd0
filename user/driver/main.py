#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The driver: it builds kernel code and boots guests. The tool samples, judges and prints."""

import importlib
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from types import FrameType
from typing import Optional

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
COMMANDS = {"try": "try_command", "patch": "patch_command", "asm": "bind.disassembly",
            "trees": "trees_command"}


class Interrupted(BaseException):
    """Its argument is the signal."""


def interrupt(number: int, _: Optional[FrameType]) -> None:
    # A second Ctrl-C must not cut the cleaning up short.
    for each in ENDING_SIGNALS:
        signal.signal(each, lambda *_: None)
    raise Interrupted(number)


def main(words: list[str]) -> int:
    # Nothing is written beside the code, which may be installed.
    sys.dont_write_bytecode = True
    import system
    from request import Request
    from system import SKIPPED, Failure, say, stop_children

    system.shows_times = "in-guest=--profile" in words
    # A calling make's flags are not meant for kbuild, and with KCONFIG_CONFIG it would write over
    # the user's own configuration.
    os.environ["KBENCH_OUTPUT"] = os.environ.get("KBUILD_OUTPUT", "")
    for variable in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "KBUILD_OUTPUT", "KCONFIG_CONFIG"):
        os.environ.pop(variable, None)
    for number in ENDING_SIGNALS:
        signal.signal(number, interrupt)
    try:
        with tempfile.TemporaryDirectory(prefix="kbench-") as work:
            try:
                sys.dont_write_bytecode, sys.pycache_prefix = False, str(system.cache() / "driver")
                request = Request([(key, value) for word in words
                                   for key, _, value in [word.partition("=")]],
                                  Path(work).resolve())
                status = importlib.import_module(COMMANDS[request.value("command")]).main(request)
                sys.stdout.flush()
                return int(status)
            finally:
                stop_children()
    except Failure as failure:
        failure.show()
        return failure.status
    except Interrupted as interrupted:
        return 128 + int(interrupted.args[0])
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        say(f"{error.filename or 'the driver'}: {error.strerror}")
        # Status 1 would say that the code is slower or wrong.
        return SKIPPED
    except Exception:
        traceback.print_exc()
        say("that is a bug in kbench, and nothing was judged")
        return SKIPPED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
