#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""What kbench runs for try, patch and --asm. The tool itself samples, judges and prints."""

import os
import signal
import sys
import tempfile
from pathlib import Path
from types import FrameType
from typing import Optional

import disassembly
import patch_command
import relink
import try_command
from arguments import Arguments, parse
from system import FAILED, Failure, say, stop_children

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    """Its argument is the signal."""


def interrupt(number: int, _: Optional[FrameType]) -> None:
    # A second Ctrl-C must not cut the cleaning up short.
    for each in ENDING_SIGNALS:
        signal.signal(each, lambda *_: None)
    raise Interrupted(number)


def show_asm(arguments: Arguments, work: Path) -> int:
    if arguments.value("--side") != "kernel":
        disassembly.show_tool(arguments.operands[0].split(","), arguments.variants)
        return 0
    # With --asm, --here only names the kernel. Nothing is loaded.
    arguments.options.append(("--here", None))
    return try_command.main(arguments, work)


COMMANDS = {
    "try": (try_command.main, try_command.HELP),
    "patch": (patch_command.main, patch_command.HELP),
    "asm": (show_asm, try_command.HELP),
    "relink": (relink.main, relink.HELP),
}


def main(name: str, words: list[str]) -> int:
    command, text = COMMANDS[name]
    # A calling make's flags are not meant for kbuild.
    for variable in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "KBUILD_OUTPUT"):
        os.environ.pop(variable, None)
    for number in ENDING_SIGNALS:
        signal.signal(number, interrupt)
    try:
        arguments = parse(words)
        if arguments.has("--help"):
            print(text)
            return 0
        with tempfile.TemporaryDirectory(prefix="kbench-") as work:
            try:
                status = command(arguments, Path(work).resolve())
                sys.stdout.flush()
                return status
            finally:
                stop_children()
    except Failure as failure:
        if str(failure):
            say(str(failure))
        return failure.status
    except Interrupted as interrupted:
        return 128 + int(interrupted.args[0])
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        say(f"{error.filename or name}: {error.strerror}")
        return FAILED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
