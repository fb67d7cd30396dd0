# SPDX-License-Identifier: GPL-2.0-only
"""Compile an object again, by the command that kbuild recorded, but somewhere else."""

import functools
import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Optional

from elf import Elf
from system import USAGE, Failure, cause, run

# Gives the file or folder to read in place of one of the kernel's source.
Redirect = Callable[[Path], Path]
# A section for each function and variable shows what uses what, and lets each be moved.
OWN_SECTIONS = ("-ffunction-sections", "-fdata-sections", "-g0")


class CompileError(Failure):
    def __init__(self, log: str) -> None:
        super().__init__(USAGE, cause(log))
        self.log = log


@dataclass(frozen=True)
class Recipe:
    """How one object is made."""

    # The object as kbuild left it. A user's file has none.
    built: Optional[Path]
    source: Path
    cwd: Path
    compiler: tuple[str, ...]
    # What runs on the object afterwards, such as objtool, less the object's name.
    later: tuple[tuple[str, ...], ...]
    # The record's list of headers, or None if they are not known.
    headers: Optional[str]

    def for_file(self, source: Path, *flags: str) -> "Recipe":
        return replace(self, built=None, source=source, compiler=self.compiler + flags,
                       headers=None)

    def reads(self, files: set[Path]) -> bool:
        if self.headers is None or self.source in files:
            return True
        return any(absolute(self.cwd, word) in files for file in files
                   for word in re.findall(rf"(?m)^ +(\S*{re.escape(file.name)}) ", self.headers))

    def words(self, redirect: Redirect) -> list[str]:
        words: list[str] = []
        for word in self.compiler:
            # A name after -include may also be one for the compiler to search for.
            if words[-1:] in (["-I"], ["-include"]) and absolute(self.cwd, word).exists():
                word = str(redirect(absolute(self.cwd, word)))
            elif word.startswith("-I") and word != "-I":
                word = f"-I{redirect(absolute(self.cwd, word[2:]))}"
            words.append(word)
        return [*words, str(redirect(self.source))]

    def call(self, words: list[str]) -> "tuple[str, str]":
        done = run(words, self.cwd)
        if done.returncode:
            raise CompileError(done.stderr)
        return done.stdout, done.stderr

    def preprocess(self, redirect: Redirect, *flags: str) -> str:
        return self.call([*self.words(redirect), *flags, "-E", "-P"])[0]

    def compile(self, redirect: Redirect, target: Path, *flags: str) -> tuple[Elf, str]:
        """The object, and the compiler's warnings."""
        _, warnings = self.call([*self.words(redirect), *flags, *OWN_SECTIONS, "-c", "-o",
                                 str(target)])
        for words in self.later:
            self.call([*words, str(target)])
        return Elf(target), warnings


def absolute(cwd: Path, name: str) -> Path:
    return Path(os.path.normpath(cwd / name))


@functools.cache
def as_built(path: Path) -> Elf:
    return Elf(path)


@functools.cache
def read_recipe(built: Path, tree: Path) -> Optional[Recipe]:
    """From the .cmd file beside an object. None if no one source file makes that object."""
    record = built.with_name(f".{built.name}.cmd")
    text = record.read_text(errors="surrogateescape") if record.exists() else ""
    found = re.match(r"(?:saved)?cmd_(\S+) := (.* -o \1 +([^\s;]+).*)\n", text)
    if not found:
        return None
    target, line, source = found.groups()
    # From Linux 6.13, an external module is compiled in its own folder.
    cwd = next((folder for folder in (tree, *built.parents) if absolute(folder, target) == built),
               tree)

    lexer = shlex.shlex(line.replace("$$", "$").replace("$(pound)", "#"), posix=True,
                        punctuation_chars=";")
    lexer.whitespace_split, lexer.commenters = True, ""
    commands: list[list[str]] = [[]]
    for word in lexer:
        if word == ";":
            commands.append([])
        elif word not in ("-c", "-o", target, source) and not word.startswith("-Wp,-M"):
            commands[-1].append(word)
    return Recipe(built, absolute(cwd, source), cwd, tuple(commands[0]),
                  tuple(tuple(words) for words in commands[1:] if words), text[found.end():])
