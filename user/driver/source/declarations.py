# SPDX-License-Identifier: GPL-2.0-only
"""Compare two versions of preprocessed C, declaration by declaration.

This is what the compiler sees in one configuration, at a tenth of the cost of compiling it.
It tells which objects a changed header cannot affect, and what an inline function is part of.
"""

import functools
import re
from typing import Iterator, Optional

from source.tokens import ATTRIBUTE, function_name

PUNCTUATION = re.compile(r'"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\'|[{};]')
INLINE = re.compile(r"\s*static\b[^{=]*\b(?:inline|__inline__)\b")
TYPE = re.compile(r"\s*(?:typedef\s+)?(struct|union|enum)\s*(\w*)\s*$")
TYPEDEF = re.compile(r"\s*(?:__extension__\s+)?typedef\b[^{]*$")


def ends(text: str, start: int = 0) -> Iterator[int]:
    """Where top-level declarations end. A variable with braces is cut before its semicolon.

    A type is not, since attributes after its members can change its layout.
    """
    depth, is_type = 0, False
    for found in PUNCTUATION.finditer(text, start):
        mark = found[0]
        if mark == "{":
            if not depth:
                is_type = not text[start:found.start()].rstrip().endswith((")", "="))
            depth += 1
        elif mark == "}":
            depth -= 1
        if not depth and (mark == ";" or mark == "}" and not is_type):
            start = found.end()
            yield start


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


def head_of(declaration: str) -> str:
    return ATTRIBUTE.sub(" ", declaration.partition("{")[0])


@functools.cache
def defined_by(declaration: str) -> Optional[str]:
    """The function that it defines, if it does."""
    head = head_of(declaration)
    return function_name(head) if declaration.endswith("}") and "=" not in head else None


def signature(declaration: str) -> list[str]:
    """The types that a function takes and gives, without the names of its parameters."""
    head = re.sub(r"\w+\s*(?=[,)])", "", head_of(declaration))
    return re.findall(r"\w+|\S", re.sub(r"\b(static|extern|const|inline|__inline__)\b", "", head))


def used_functions(text: str) -> set[str]:
    """Those whose definitions can end up in the object: all but inline ones that nothing calls."""
    cuts = [0, *ends(text)]
    inline: dict[str, str] = {}
    queue, used = [], set()
    for each in (text[start:end] for start, end in zip(cuts, cuts[1:])):
        name = defined_by(each) if each.endswith("}") else None
        if name and INLINE.match(each):
            inline[name] = each
        elif name or "=" in each:
            queue.append(each)
            used |= {name} if name else set()
    for each in queue:
        called = inline.keys() & set(re.findall(r"\w+", each))
        used |= called
        queue += [inline.pop(name) for name in called]
    return used


class Declarations:
    def __init__(self, before: str, after: str) -> None:
        self.old, self.new = split_both(before, after) if before != after else ([], [])
        old, new = ({"".join(each.split()): each for each in sorted(set(one) - set(other))}
                    for one, other in ((self.old, self.new), (self.new, self.old)))
        self.removed = [old[key] for key in old if key not in new]
        self.added = [new[key] for key in new if key not in old]

    @functools.cached_property
    def functions(self) -> set[str]:
        """Those whose definitions differ."""
        return {name for each in self.removed + self.added if (name := defined_by(each))}

    @property
    def layout(self) -> Optional[str]:
        """A type that has changed, if one has."""
        for each in self.removed:
            if "{" in each and (found := TYPE.match(head_of(each))) and (
                    not found[2] or any(head_of(other).split() == head_of(each).split()
                                        for other in self.added)):
                return f"{found[1]} {found[2]}" if found[2] else f"an unnamed {found[1]}"
            if TYPEDEF.match(each):
                return " ".join(each.rstrip(";").split())
        return None

    @property
    def signatures(self) -> set[str]:
        """The functions that are now called in another way."""
        old, new = ({defined_by(each): signature(each) for each in side}
                    for side in (self.removed, self.added))
        return {name for name in old.keys() & new.keys() if name and old[name] != new[name]}

    @functools.cached_property
    def definitions(self) -> list[str]:
        return [each for each in {*self.old, *self.new} if not each.endswith(";")]

    @functools.cache
    def users(self, name: str) -> list[str]:
        """The definitions, of functions and variables, that mention a name."""
        word = re.compile(rf"\b{re.escape(name)}\b")
        return [each for each in self.definitions if name in each and word.search(each)]

    def takes_address_of(self, function: str) -> bool:
        """Whether its name stands anywhere without being called, and not as a member's."""
        pointer = re.compile(rf"(?<![\w.>]){re.escape(function)}\b(?!\s*\()")
        return any(map(pointer.search, self.users(function)))

    def is_structure(self, variable: str) -> bool:
        """Whether it is defined as a structure, or as an array of them."""
        head = re.compile(rf"\b(struct|union)\s[\w\s]*\b{re.escape(variable)}\b")
        return any(map(head.search, self.users(variable)))

    @functools.cached_property
    def affected(self) -> Optional[set[str]]:
        """The functions whose code may differ, without the inline ones. None if data may."""
        queue = self.removed + self.added
        seen, found = set(queue), set()
        for each in queue:
            name = defined_by(each)
            if name and not INLINE.match(each):
                found.add(name)
            elif not name and "(" in each and each.endswith(";") and not re.search("[={]", each):
                # A prototype's attributes can change its callers.
                name = function_name(head_of(each))
            elif not name and not (each in self.added and (
                    TYPE.match(head_of(each).rstrip(";")) or re.match(r"\s*(extern\b|;)", each))):
                return None
            fresh = [user for user in (self.users(name) if name else ()) if user not in seen]
            seen.update(fresh)
            queue += fresh
        return found
