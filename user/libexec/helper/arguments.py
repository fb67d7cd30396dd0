# SPDX-License-Identifier: GPL-2.0-only
"""Sort a command line into the helper's options, the host's and the run's."""

import re
from dataclasses import dataclass, field
from typing import Optional

from system import USAGE, Failure

LETTERS = {"-o": "--output", "-f": "--function", "-h": "--help", "-c": "--cycles",
           "-v": "--verbose"}
# Every other option has a value, a suite's own parameters too.
FLAGS = ("--help", "--here", "--asm", "--cycles", "--verbose", "--profile")
HELPERS = ("--help", "--here", "--asm", "--guest", "--kdir", "--module", "--timeout",
           "--function", "--side")
# These say what becomes of the results, which happens on the host.
OUTPUTS = ("--output", "--baseline", "--format", "--verbose", "--threshold", "--metric")
# The run must know these as well, to tell when it has sampled enough.
SHARED = ("--threshold", "--metric")

Option = tuple[str, Optional[str]]


@dataclass
class Arguments:
    operands: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)

    def has(self, name: str) -> bool:
        return any(each == name for each, _ in self.options)

    def values(self, name: str) -> list[str]:
        return [value or "" for each, value in self.options if each == name]

    def value(self, name: str) -> str:
        return "".join(self.values(name)[-1:])

    @property
    def variants(self) -> list[str]:
        return [name.strip().lower() for value in self.values("--function")
                for name in value.split(",")]

    @property
    def for_run(self) -> list[Option]:
        return [option for option in self.options
                if option[0] in SHARED or option[0] not in HELPERS + OUTPUTS]

    @property
    def for_output(self) -> list[Option]:
        return [option for option in self.options if option[0] in OUTPUTS]


def spell(options: list[Option]) -> list[str]:
    letters = {name: letter for letter, name in LETTERS.items()}
    return [word for name, value in options for word in (letters.get(name, name), value)
            if word is not None]


def parse(words: list[str]) -> Arguments:
    arguments = Arguments()
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments.operands += rest
        elif found := re.fullmatch(r"(--[^=]+)(?:=(.*))?|(-[^-])(.+)?", word, re.S):
            typed, value = found.group(1, 2) if found[1] else found.group(3, 4)
            name = LETTERS.get(typed, typed)
            if name in FLAGS and value is not None:
                raise Failure(USAGE, f"{typed} takes no value")
            if name not in FLAGS and value is None and (value := next(rest, None)) is None:
                raise Failure(USAGE, f"{typed} is unknown, or needs a value")
            if name in HELPERS and value == "":
                raise Failure(USAGE, f"{typed} needs a value")
            arguments.options.append((name, value))
        else:
            arguments.operands.append(word)
    return arguments
