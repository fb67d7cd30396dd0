# SPDX-License-Identifier: GPL-2.0-only
"""Tell from preprocessed C that a changed header cannot change an object.

Every object includes a header such as bitops.h, and compiling them all twice would
take minutes. Few of them use the inline function that a patch changes.
"""

import re

PUNCTUATION = re.compile(r'"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\'|[{};]')
INLINE = re.compile(r"static\b[^{=]*\b(?:inline|__inline__)\b")
CALLED = re.compile(r"(\w+)\s*\(")
NOT_NAMES = {"__attribute__", "__attribute", "typeof", "__typeof__", "aligned", "__aligned__",
             "section", "__section__", "format", "__format__", "patchable_function_entry"}


def split(text: str) -> list[str]:
    """The top-level declarations. One that is not a function may be cut in two."""
    pieces, start, depth = [], 0, 0
    for found in PUNCTUATION.finditer(text):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth and found[0] in ";}":
            pieces.append(text[start:found.end()].strip())
            start = found.end()
    return pieces


def inline_names(declaration: str) -> set[str]:
    """What an inline function may be called; nothing for any other declaration."""
    if not INLINE.match(declaration):
        return set()
    return set(CALLED.findall(declaration.partition("{")[0])) - NOT_NAMES


def may_differ(before: str, after: str) -> bool:
    """False only if all that differs is inline functions that nothing else uses."""
    if before == after:
        return False
    old, new = split(before), split(after)
    changed = set(old) ^ set(new)
    if [each for each in old if each not in changed] != [each for each in new
                                                         if each not in changed]:
        return True

    rest = set(old) & set(new)
    while changed:
        names = [inline_names(declaration) for declaration in changed]
        if not all(names):
            return True
        uses = re.compile(rf"\b(?:{'|'.join(set.union(*names))})\b")
        changed = {declaration for declaration in rest if uses.search(declaration)}
        rest -= changed
    return False
