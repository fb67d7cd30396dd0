# SPDX-License-Identifier: GPL-2.0-only
"""Cut a C file, as its author wrote it, into functions, statements, macros and declarations."""

import functools
import re
from dataclasses import dataclass, field
from typing import Optional

from source.tokens import Token, Tokens, closing, function_name, scan

FUNCTION, STATEMENT, OPERAND, MACRO, TYPE, DATA, NO_CODE = range(7)

HEADS = ("if", "for", "while", "switch")
JUMPS = ("return", "goto", "break", "continue")
# Nothing may stand in front of these, or they make no code.
UNCOUNTED = re.compile(r"(static|extern|typedef|__label__|BUILD_BUG\w*|_?[Ss]tatic_assert)$")
WITHOUT_CODE = re.compile(r"(extern|EXPORT_\w+|MODULE_\w+|NOKPROBE_\w+|static_assert)$")
ATTRIBUTES = re.compile(r"__(attribute\w*|cold|hot|pure|noreturn|malloc)$|noinline$")
# A counter goes in place of the braces. This form can be the only statement under a condition.
ALONE = "if ({}, 0) {{}} else "


@dataclass(eq=False)
class Item:
    kind: int
    # The function, macro, type or variable that it is, or is in.
    owner: str
    tokens: Tokens
    # What counts its runs: texts to insert, each at an offset in the file.
    counter: tuple[tuple[int, str], ...] = ()
    parent: Optional["Item"] = None
    # The statements under it, in a list for each branch; and the labels in front of it.
    blocks: list[list["Item"]] = field(default_factory=list)
    labels: tuple[str, ...] = ()
    is_in_else: bool = False

    @functools.cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)

    @property
    def key(self) -> object:
        """What an edit changes. That includes the #if lines around it."""
        return self.owner, self.tokens[0].conditions, self.labels, self.is_in_else, self.words

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def root(self) -> "Item":
        return self.parent.root if self.parent else self

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    def walk(self) -> list["Item"]:
        return [self, *(item for block in self.blocks for each in block for item in each.walk())]


class Body:
    """Reads the statements of a function or macro. What it cannot follow ends up in one of them."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        return "".join(token.text for token in self.tokens[self.at + ahead:self.at + ahead + 1])

    def skip_to(self, word: str) -> None:
        """To just after it, and over whatever is in brackets."""
        while self.peek() not in (word, "}", ""):
            self.at = closing(self.tokens, self.at) + 1
        self.at += self.peek() == word

    def read_labels(self) -> tuple[str, ...]:
        start = self.at
        while self.peek() == "case" or self.peek(1) == ":" and self.peek().isidentifier():
            self.skip_to(":")
        return tuple(token.text for token in self.tokens[start:self.at])

    def block(self, parent: Item) -> list[Item]:
        found: list[Item] = []
        self.at += 1
        while self.peek() not in ("}", ""):
            found += self.statement(parent, "{}; ")
        self.at += 1
        return found

    def statement(self, parent: Item, form: str = ALONE) -> list[Item]:
        labels, start = self.read_labels(), self.at
        first = self.peek()
        if first in ("{", "}", ""):
            found = self.block(parent) if first == "{" else []
            for each in found[:1]:
                each.labels = labels + each.labels
            return found
        item = Item(STATEMENT, parent.owner, self.tokens[start:start + 1],
                    ((self.tokens[start].at, form),), parent, labels=labels)
        if first == "do":
            self.at += 1
            item.blocks.append(self.statement(item))
            start = self.at
            self.skip_to(";")
            item.tokens = [*item.tokens, *self.tokens[start:self.at]]
        elif self.is_head():
            self.at = closing(self.tokens, start + 1) + 1
            item.tokens = self.tokens[start:self.at]
            item.blocks.append(self.statement(item))
            if first == "if" and self.peek() == "else":
                self.at += 1
                item.blocks.append(self.statement(item))
                for each in item.blocks[1]:
                    each.is_in_else = True
        else:
            self.skip_to(";")
            item.tokens = self.tokens[start:self.at]
        if UNCOUNTED.match(first) or not makes_code(item.words):
            item.counter = ()
        else:
            add_parts(item)
        return [item]

    def is_head(self) -> bool:
        """A macro such as list_for_each() has a statement after it, where a call has none."""
        if self.peek(1) != "(" or self.peek() in (*JUMPS, "typeof", "__typeof__"):
            return False
        after = self.peek(closing(self.tokens, self.at + 1) + 1 - self.at)
        return self.peek() in HEADS or after == "{" or after.isidentifier()


def makes_code(words: tuple[str, ...]) -> bool:
    """A declaration without an initial value makes none."""
    return words[0] in (*JUMPS, "do") or not {"=", "(", "++", "--"}.isdisjoint(words)


def add_parts(item: Item) -> None:
    """What may be skipped though the statement runs: ({ blocks }), and lines after && or ||."""
    tokens, parts, index = item.tokens, [], 1
    while index < len(tokens) - 1:
        before, token, after = tokens[index - 1:index + 2]
        if token.text == "{" and before.text == "(":
            parts += Body(tokens[index:]).block(item)
            index = closing(tokens, index)
        elif token.text in ("&&", "||") and after.line > before.line and before.text != "=":
            form = "({}, 1) && " if token.text == "&&" else "({}, 0) || "
            parts.append(Item(OPERAND, item.owner, [each for each in tokens[index + 1:]
                                                    if each.line == after.line],
                              ((after.at, form),), item))
        index += 1
    item.blocks += [parts] if parts else []


def read_macro(tokens: Tokens) -> Item:
    """The tokens are those after "define"."""
    item = Item(MACRO, tokens[0].text, tokens)
    for index in range(2, len(tokens)):
        if tokens[index].text == "{" and tokens[index - 1].text in ("do", "("):
            item.blocks.append(Body(tokens[index:]).block(item))
            break
    return item


def declared_name(head: Tokens) -> str:
    """That of a variable: the last word in front of any size or value, or a macro's argument."""
    text = re.sub(r"\b__\w+( \(.*?\))?", "", " ".join(token.text for token in head))
    if macro := re.search(r"\b(\w+) \( (?!\*)(\w+)", text.partition("=")[0]):
        return str(re.findall(r"\w+", text.partition(")")[0])[-1] if "PER_CPU" in macro[1] else
                   macro[2])
    return "".join(re.findall(r"\w+", re.split(r"[=\[;)]", text)[0])[-1:])


def read_declaration(tokens: Tokens) -> list[Item]:
    """One with braces gives an item for each of the lines between them."""
    words = [token.text for token in tokens]
    brace = words.index("{") if "{" in words else len(words)
    name = declared_name(tokens[:brace])
    if brace == len(words):
        function = function_name(" ".join(words))
        if function and words[0] not in (function, "static") and any(map(ATTRIBUTES.match, words)):
            return [Item(DATA, function, tokens)]
        is_prototype = function and "=" not in words and words[0] != function and (
            not function.isupper())
        is_idle = is_prototype or WITHOUT_CODE.match(words[0]) or len(words) <= 3 and words[0] in (
            "struct", ";")
        return [Item(TYPE if words[0] == "typedef" else NO_CODE if is_idle else DATA, name, tokens)]
    lines: dict[int, list[Token]] = {}
    for token in tokens:
        lines.setdefault(token.line, []).append(token)
    if "enum" in words[:brace] and "=" not in words[:brace]:
        return [Item(DATA if line[0].at > tokens[brace].at and line[0].text != "}" or
                     len(lines) == 1 else NO_CODE, line[0].text if len(lines) > 1 else
                     words[brace + 1], line) for line in lines.values()]
    kind = DATA if "=" in words[:brace] else TYPE
    return [Item(kind, name, line) for line in lines.values()]


def end_of_function(tokens: Tokens, brace: int) -> int:
    """Branches of an #if may each open a block, so the first column is trusted where it is used."""
    if tokens[brace].column:
        return closing(tokens, brace)
    return next((index for index in range(brace, len(tokens))
                 if tokens[index].text == "}" and not tokens[index].column), closing(tokens, brace))


def read_code(tokens: Tokens) -> list[Item]:
    found: list[Item] = []
    start = at = 0
    while at < len(tokens):
        token, head = tokens[at], tokens[start:at]
        ends_call = bool(head) and head[-1].text == ")"
        words = [each.text for each in head] if token.text == "{" and ends_call else ["="]
        if "=" not in words and (name := function_name(" ".join(words))):
            at = end_of_function(tokens, at)
            item = Item(FUNCTION, declared_name(head) if name.isupper() else name, head,
                        ((token.at + 1, " {};"),))
            item.blocks.append(Body(tokens[start + len(head):at + 1]).block(item))
            found.append(item)
            start = at + 1
        elif ends_call and token.line > head[-1].line + 1:
            # A macro that defines something needs no semicolon.
            found += read_declaration(head)
            start = at
        elif token.text == ";":
            found += read_declaration(tokens[start:at + 1])
            start = at + 1
        at = closing(tokens, at) + 1
    return found + (read_declaration(tokens[start:]) if tokens[start:] else [])


@functools.cache
def items_of(source: Optional[bytes]) -> list[Item]:
    """Everything in a file, each whole before its parts."""
    code, directives = scan((source or b"").decode("latin-1"))
    found = read_code(code) + [
        read_macro(each[2:]) if each[1].text == "define" and each[2:] else Item(NO_CODE, "", each)
        for each in directives]
    return [item for each in sorted(found, key=lambda item: item.line) for item in each.walk()]
