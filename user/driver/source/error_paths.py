# SPDX-License-Identifier: GPL-2.0-only
"""Tell the statements that can only return an error, warn or panic. No benchmark need run those.

This goes by the kernel's idioms. Whatever does not follow them is taken for an ordinary path.
"""

import functools
import re

from source.statements import JUMPS, Item

ERROR_LABEL = re.compile(r"(?!not?_)(\w*_)?"
                         r"(err(or)?|fail(ed|ure)?|bad|e?nomem|efault|einval)(_|\d|$)")
# These codes are part of ordinary work: a caller tries again, or takes a slower way.
ROUTINE = "EAGAIN|EWOULDBLOCK|ECHILD|ENOENT|EINPROGRESS|EIOCBQUEUED"
ERROR = rf"((ERR_PTR \( )?- (?!{ROUTINE})E[A-Z0-9]+ [;)]|(ERR_PTR|PTR_ERR|ERR_CAST) \( (?!-))"
FAILS = re.compile(rf"return {ERROR}|(BUG|panic) \(")
SETS_ERROR = re.compile(rf"[\w *]+ = {ERROR}")
WARNS = re.compile(r"((VM_)?WARN\w*|(pr|dev)_(warn|err|crit|alert|emerg)\w*|dump_stack) \(")
FOUND_ERROR = re.compile(r"if \( (unlikely \( )?((WARN\w*|IS_ERR\w*|copy_(from|to)_user) \([^|]*|"
                         r"(err|error)( \))+|(err|error|ret|retval|rc) < 0( \))+)$")
HANDS_ON_ERROR = re.compile(r"(return|goto) [^(]*$|return dev_err_probe |"
                            r"(ret|retval|rc) = (err|error) ;")
CLEARS_ERROR = re.compile(r"(err|error|ret|retval|rc) = 0 ;")
# As a function's only way out, this also returns NULL for a code of 0.
MAY_FAIL = re.compile(r"return ERR_PTR \( \w+ \)")
FOUND_NOTHING = re.compile(r"if \( (unlikely \( )?! (\w+)( \))+$")


def text_of(item: Item) -> str:
    return " ".join(item.words)


def is_error_check(item: Item, earlier: str) -> bool:
    """Earlier is the statement in front of it."""
    nothing = FOUND_NOTHING.match(text_of(item))
    return bool(FOUND_ERROR.match(text_of(item))
                or nothing and re.search(rf"\b{nothing[2]} = \w*alloc\w* \(", earlier))


def unwinding(body: list[Item]) -> list[Item]:
    """The end of a function from a label that only a goto reaches, if it is for errors."""
    for index, (earlier, item) in enumerate(zip(body, body[1:]), 1):
        tail = body[index:]
        is_straight = not any(each.words[0] in JUMPS for one in tail[:-1] for each in one.walk())
        if item.labels and earlier.words[0] == "return" and is_straight and (
                FAILS.match(text_of(tail[-1]))
                or all(ERROR_LABEL.match(each.labels[0]) for each in tail if each.labels)):
            return tail
    return []


def fails(item: Item, earlier: str, is_last: bool, labels: set[str]) -> bool:
    text = text_of(item)
    if item.words[0] == "goto" and (item.words[1] in labels or ERROR_LABEL.match(item.words[1])):
        return not CLEARS_ERROR.match(earlier)
    if item.depth == 1 and MAY_FAIL.match(text):
        return False
    if item.words[0] in ("goto", "break"):
        return bool(SETS_ERROR.match(earlier))
    return bool(FAILS.match(text) or is_last and item.depth > 1 and SETS_ERROR.match(text))


def find_in(block: list[Item], labels: set[str], found: set[Item]) -> None:
    """Walk back from each failure, for as long as there is no other way out."""
    is_doomed = False
    for item, earlier in reversed(list(zip(block, ["", *map(text_of, block)]))):
        for branch in item.blocks:
            find_in(branch, labels, found)
        first = item.blocks[0] if item.blocks else []
        if first and HANDS_ON_ERROR.match(text_of(first[-1])) and is_error_check(item, earlier):
            found.update(each for statement in first for each in statement.walk())
        if fails(item, earlier, item is block[-1], labels):
            is_doomed = True
        elif any(each.words[0] in JUMPS and each not in found for each in item.walk()):
            is_doomed = False
        if is_doomed or WARNS.match(text_of(item)) and len(block) == 1 and item.depth > 1:
            found.update(item.walk())


@functools.cache
def error_paths(root: Item) -> set[Item]:
    body = root.blocks[0] if root.blocks else []
    tail = unwinding(body)
    found = {each for item in tail for each in item.walk()}
    find_in(body, {word for item in tail for word in item.labels}, found)
    return found


def is_on_error_path(item: Item) -> bool:
    return item in error_paths(item.root)
