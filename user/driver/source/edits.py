# SPDX-License-Identifier: GPL-2.0-only
"""Which statements, macros and declarations of a file a patch edits."""

import dataclasses
import difflib
import functools
import re
from typing import NamedTuple, Optional

from source.statements import FUNCTION, MACRO, Item, items_of
from source.tokens import without_comments

# What stands between white space. A string is never split, since its spaces are data.
WORD = re.compile(r"""(?:"(?:[^"\\\n]|\\.)*"|\S)+""")
KBUILD_FILE = re.compile(r"(^|/)(Makefile|Kbuild|Kconfig)[^/]*$")
BEFORE, AFTER = 0, 1


class Edited(NamedTuple):
    item: Item
    # An item that was deleted is one of the side before.
    side: int
    # In the patched file. For a deletion, that is where the item stood.
    line: int


def has_code_edits(name: str, before: Optional[bytes], after: Optional[bytes]) -> bool:
    """Whether more than comments and white space differ. In a language unknown here, all counts."""
    old, new = ((side or b"").decode("latin-1") for side in (before, after))
    if name.endswith((".c", ".h", ".S")):
        return WORD.findall(without_comments(old)) != WORD.findall(without_comments(new))
    if KBUILD_FILE.search(name):
        return re.sub(r"(?m)^#.*", "", old).split() != re.sub(r"(?m)^#.*", "", new).split()
    return old != new


def when_false(condition: Item) -> Item:
    """The same "if", counted only when its body is skipped."""
    first, last = condition.tokens[1], condition.tokens[-1]
    return dataclasses.replace(condition, counter=((first.at, "("), (last.at + 1, " || ({}, 0))")))


def with_moved_braces(old: list[Item], new: list[Item]) -> list[Item]:
    """Statements that are as they were, but have left a block; and the heads of those entered."""
    moves = {now: now.depth - was.depth for was, now in zip(old, new) if now.depth != was.depth}
    return [item.parent if move > 0 else item for item, move in moves.items()
            if item.parent and moves.get(item.parent) != move]


@functools.cache
def edited_items(before: Optional[bytes], after: Optional[bytes]) -> list[Edited]:
    """What is new or changed, and what was deleted with nothing in its place."""
    old, new = items_of(before), items_of(after)
    matcher = difflib.SequenceMatcher(None, [each.key for each in old],
                                      [each.key for each in new], autojunk=False)
    kept = {old[block.a + step]: new[block.b + step] for block in matcher.get_matching_blocks()
            for step in range(block.size)}
    fresh = with_moved_braces(list(kept), list(kept.values()))
    deleted = []
    for action, first, end, start, stop in matcher.get_opcodes():
        fresh += new[start:stop] if action != "equal" else []
        # What is new stands for what it replaces, but not for a branch that is gone as well.
        depths = dict(sorted((each.owner, each.depth) for each in new[start:stop]))
        gone = [each for each in old[first:end]
                if each not in kept and each.depth > depths.get(each.owner, -1)]
        for item in gone:
            # To drop a condition and keep its body matters only where the condition is false.
            is_dropped = item.words[0] == "if" and any(each in kept for each in item.blocks[0])
            following = [each.line for each in new[start:start + 1] if each.owner == item.owner]
            line = (following or [each.line for each in new[:start][-1:]] or [1])[0]
            deleted.append(Edited(when_false(item) if is_dropped else item, BEFORE, line))
    return [*(Edited(item, AFTER, item.line) for item in dict.fromkeys(fresh)), *deleted]


class Edits(NamedTuple):
    functions: set[str]
    # The macros that were there before, and now differ or are gone.
    macros: set[str]
    # Whether anything else differs, other than comments and white space.
    has_others: bool


def find_edits(before: Optional[bytes], after: Optional[bytes]) -> Edits:
    roots = {each.item.root for each in edited_items(before, after)}
    macros = {each.owner for each in roots if each.kind == MACRO} & {
        each.owner for each in items_of(before) if each.kind == MACRO}
    return Edits({each.owner for each in roots if each.kind == FUNCTION}, macros,
                 any(each.kind != FUNCTION and each.owner not in macros for each in roots))
