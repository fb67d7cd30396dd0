# SPDX-License-Identifier: GPL-2.0-only
"""Tell from preprocessed C that a changed header cannot change an object.

Every object includes a header such as bitops.h, and compiling them all twice would
take minutes. Few of them use the inline function that a patch changes.
"""

import re
from typing import Iterator

PUNCTUATION = re.compile(r'"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\'|[{};]')
INLINE = re.compile(r"\s*static\b[^{=]*\b(?:inline|__inline__)\b")
CALLED = re.compile(r"(\w+)\s*\(")
NOT_NAMES = {"__attribute__", "__attribute", "typeof", "__typeof__", "aligned", "__aligned__",
             "section", "__section__", "format", "__format__", "patchable_function_entry"}


def ends(text: str, start: int = 0) -> Iterator[int]:
    """Where top-level declarations end. One that is not a function may be cut in two."""
    depth = 0
    for found in PUNCTUATION.finditer(text, start):
        mark = found[0]
        if mark == "{":
            depth += 1
        elif mark == "}":
            depth -= 1
        if not depth and mark in ";}":
            yield found.end()


def split_both(before: str, after: str) -> tuple[list[str], list[str]]:
    """The second text is mostly the first, so it is scanned only where it differs."""
    cuts = [0, *ends(before)]
    old = [before[start:end] for start, end in zip(cuts, cuts[1:])]
    new: list[str] = []
    successors = dict(zip(["", *old], old))
    position = 0
    while True:
        piece = successors.get(new[-1] if new else "")
        if not piece or not after.startswith(piece, position):
            piece = after[position:next(ends(after, position), position)]
        if not piece:
            return old, new
        new.append(piece)
        position += len(piece)


def inline_names(declaration: str) -> set[str]:
    """What an inline function may be called; nothing for any other declaration."""
    if not INLINE.match(declaration):
        return set()
    return set(CALLED.findall(declaration.partition("{")[0])) - NOT_NAMES


def may_differ(before: str, after: str) -> bool:
    """False only if all that differs is inline functions that nothing else uses."""
    if before == after:
        return False
    old, new = split_both(before, after)
    changed = set(old) ^ set(new)
    if [each for each in old if each not in changed] != [each for each in new
                                                         if each not in changed]:
        return True

    rest = set(old) & set(new)
    while changed:
        names = [inline_names(declaration) for declaration in changed]
        if not all(names):
            return True
        changed = {declaration for name in set.union(*names) for declaration in rest
                   if name in declaration and re.search(rf"\b{name}\b", declaration)}
        rest -= changed
    return False
