# SPDX-License-Identifier: GPL-2.0-only
"""What the user asked for. The tool has parsed the command line, and hands it on as KEY=VALUE."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Request:
    """Its keys are the driver's own options, and these:

    command, tool   what to do, and the tool's own path
    operand         each operand; program has the words after "--"
    typed           each word of the command line, as it was given
    parameter       each option that may be a suite's parameter, as --NAME=VALUE
    in-guest        the other options of the run, likewise
    on-host         those that say what becomes of the results
    """

    pairs: list[tuple[str, str]]
    # A folder that is removed when the command ends.
    work: Path

    def has(self, key: str) -> bool:
        return any(each == key for each, _ in self.pairs)

    def values(self, key: str) -> list[str]:
        return [value for each, value in self.pairs if each == key]

    def value(self, key: str) -> str:
        return "".join(self.values(key)[-1:])

    def option(self, name: str) -> str:
        """The value of one of the tool's own options."""
        return "".join([word.partition("=")[2] for key, word in self.pairs
                        if key in ("in-guest", "on-host") and word.startswith(f"--{name}=")][-1:])

    def changed(self, **values: list[str]) -> "Request":
        """The same request, with other values for some keys."""
        values = {key.replace("_", "-"): each for key, each in values.items()}
        return Request([*(pair for pair in self.pairs if pair[0] not in values),
                        *((key, value) for key, each in values.items() for value in each)],
                       self.work)

    def within(self, name: str) -> "Request":
        """The same request, with a folder of its own."""
        (self.work / name).mkdir()
        return Request(self.pairs, self.work / name)

    @property
    def variants(self) -> list[str]:
        return [name.strip().lower() for value in self.values("function")
                for name in value.split(",")]

    @property
    def counts(self) -> bool:
        """Whether it asks for exact counts of instructions, and not for times."""
        return self.option("metric").lower() == "instructions"

    @property
    def wants_text(self) -> bool:
        """If not, standard output is for a program, and must hold nothing but its format."""
        return self.option("format") in ("", "table")

    @property
    def loads_here(self) -> bool:
        return self.has("here") and not self.has("module") and not self.has("asm")
