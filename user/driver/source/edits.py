# SPDX-License-Identifier: GPL-2.0-only
"""Which functions and macros of a C file a patch edits, as its author would name them."""

import re
from typing import NamedTuple, Optional

COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.S)
# What stands between white space. A string is never split, since its spaces are data.
WORD = re.compile(r'''(?:"(?:[^"\\\n]|\\.)*"|\S)+''')
KBUILD_FILE = re.compile(r"(^|/)(Makefile|Kbuild|Kconfig)[^/]*$")
# In the kernel's style, a function's braces and no others stand in the first column.
BODY = re.compile(r"(?ms)^\{.*?^\}")
# A signature starts after the last blank line, directive, or line that ends in ; or }.
HEAD_START = re.compile(r"(?m)(?:[;}]|^#.*|^)[ \t]*\n")
MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(?:.*\\\n)*.*")
NAME_AND_ARGUMENT = re.compile(r"(\w+)\s*\(\s*(\w*)")
ATTRIBUTE = re.compile(r"__attribute(?:__)?\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
# The kernel's macros for attributes, and what else takes arguments in front of a function's name.
NO_NAME = re.compile(r"__(printf|scanf|aligned|section|typeof__|(re)?alloc_size|nonnull|"
                     r"diagnose_as)$|typeof$")


def without_comments(text: str, mark: str = "") -> str:
    """Replace comments by a space, but keep their newlines, each with the mark in front of it."""
    return COMMENT_OR_LITERAL.sub(lambda found: found[0] if found[0][0] != "/" else
                                  " " + f"{mark}\n" * found[0].count("\n"), text)


def has_code_edits(name: str, before: Optional[bytes], after: Optional[bytes]) -> bool:
    """Whether more than comments and white space differ. In a language unknown here, all counts."""
    old, new = ((side or b"").decode("latin-1") for side in (before, after))
    if name.endswith((".c", ".h", ".S")):
        return WORD.findall(without_comments(old)) != WORD.findall(without_comments(new))
    if KBUILD_FILE.search(name):
        return re.sub(r"(?m)^#.*", "", old).split() != re.sub(r"(?m)^#.*", "", new).split()
    return old != new


def function_name(head: str) -> Optional[str]:
    for name, first_argument in NAME_AND_ARGUMENT.findall(ATTRIBUTE.sub(" ", head)):
        if "SYSCALL_DEFINE" in name:
            return f"sys_{first_argument}"
        if not NO_NAME.match(name):
            return str(name)
    return None


class Outline(NamedTuple):
    """A file's C tokens. Definitions of one name in several branches of an #ifdef are joined."""

    functions: dict[str, list[str]]
    macros: dict[str, list[str]]
    rest: list[str]


def outline(source: Optional[bytes]) -> Outline:
    text, found, end = without_comments((source or b"").decode("latin-1")), Outline({}, {}, []), 0
    between = []
    for body in BODY.finditer(text):
        start = max((each.end() for each in HEAD_START.finditer(text, end, body.start() - 1)),
                    default=end)
        name = function_name(text[start:body.start()])
        # A macro such as BPF_CALL_4() hides the function's name, which then counts with the rest.
        if name and not name.isupper():
            found.functions.setdefault(name, []).extend(words_of(text[start:body.end()]))
            between.append(text[end:start])
            end = body.end()
    rest = "\n".join([*between, text[end:]])
    for macro in MACRO.finditer(rest):
        found.macros.setdefault(macro[1], []).extend(words_of(macro[0]))
    found.rest.extend(words_of(MACRO.sub("", rest)))
    return found


def words_of(code: str) -> list[str]:
    return re.findall(r'\w+|"(?:[^"\\\n]|\\.)*"|[^\s\\]', code)


class Edits(NamedTuple):
    # Each edited function, with the words of its two versions.
    functions: dict[str, set[str]]
    # The macros that were there before, and now differ or are gone.
    macros: set[str]
    # Whether anything else differs, other than comments and white space.
    has_others: bool


def find_edits(before: Optional[bytes], after: Optional[bytes]) -> Edits:
    old, new = outline(before), outline(after)
    return Edits({name: {*old.functions.get(name, ()), *new.functions.get(name, ())}
                  for name in (*old.functions, *new.functions)
                  if old.functions.get(name) != new.functions.get(name)},
                 {name for name, words in old.macros.items() if new.macros.get(name) != words},
                 old.rest != new.rest or new.macros.keys() != old.macros.keys())
