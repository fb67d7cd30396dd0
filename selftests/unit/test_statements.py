# SPDX-License-Identifier: GPL-2.0-only
"""Which statements a patch edits, where their counters go, and which of them need not run."""

import random
import textwrap
from pathlib import Path

import pytest

from support import driver, sh

statements, edits, error_paths = map(driver, ("source.statements", "source.edits",
                                              "source.error_paths"))

FORMS = ["if (flip())\n{0}", "if (flip())\n{0}\nelse\n{1}", "{{\n{0}\n{1}\n}}",
         "for (int i = 0; i < 3; i++)\n{0}", "do {{\n{0}\n}} while (flip() &&\nflip());",
         "each(j)\n{{\n{0}\nif (flip())\ncontinue;\n{1}\n}}",
         "switch (flip()) {{\ncase 0:\n{0}\nbreak;\ndefault:\n{1}\n}}"]
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
#define each(j) for (int j = 0; j < 2; j++)
#define flip() (rand() % 2)
int hits[999], marks[999];
void run(void)
{{
{}
}}
int main(void) {{ for (int i = 0; i < 9; i++) run();
for (int i = 0; i < 999; i++) printf("%d %d\\n", hits[i], marks[i]); }}
"""


def random_statement(chance, numbers, depth):
    if not depth or chance.random() < 0.2:
        return f"hits[{next(numbers)}]++;"
    return chance.choice(FORMS).format(*(random_statement(chance, numbers, depth - 1)
                                         for _ in range(2)))


def counts_of(text):
    Path("a.c").write_text(text)
    return list(zip(*map(str.split, sh("gcc -w a.c && ./a.out").ok().splitlines())))


@pytest.mark.parametrize("seed", range(4))
def test_a_counter_counts_its_own_statement_and_changes_nothing(seed):
    """Each simple statement also counts itself, which is the reference."""
    chance, numbers = random.Random(seed), iter(range(998))
    text = PROGRAM.format(textwrap.indent(
        "\n".join(random_statement(chance, numbers, 4) for _ in range(12)), "\t"))
    insertions = [(at, form.format(f"marks[{item.words[2] if item.words[0] == 'hits' else 998}]++"))
                  for item in statements.items_of(text.encode()) if item.owner == "run"
                  for at, form in item.counter]
    marked = text
    for at, inserted in sorted(insertions, reverse=True):
        marked = marked[:at] + inserted + marked[at:]
    (plain, _), (hits, marks) = counts_of(text), counts_of(marked)
    assert plain == hits and hits[:998] == marks[:998] and len(set(hits)) > 3


FUNCTION = """int f(int a)
{
\tint b = 1;

\tif (a) {
\t\tone();
\t}
\ttwo();
\treturn b;
}
"""


@pytest.mark.parametrize("old, new, expected", [
    ("one();", "one();\n\t\tthree();", [("three", edits.AFTER, 7)]),
    ("\t\tone();\n", "", [("one", edits.BEFORE, 7)]),
    ("\ttwo();\n", "#ifdef X\n\ttwo();\n#endif\n", [("two", edits.AFTER, 9)]),
    ("\t}\n\ttwo();\n", "\t\ttwo();\n\t}\n", [("if", edits.AFTER, 5)]),
    ("\tif (a) {\n\t\tone();\n\t}\n", "\tone();\n", [("one", edits.AFTER, 5),
                                                     ("if", edits.BEFORE, 5)]),
    ("two();", "two( ); /* Again. */", []),
    ("\t\tone();\n", "\t} else {\n\t\tone();\n", [("one", edits.AFTER, 7)]),
    ("= 1;\n\n\tif (a) {\n\t\tone();\n\t}\n", "= 2;\n",
     [("int", edits.AFTER, 3), ("one", edits.BEFORE, 3)]),
])
def test_the_statements_that_an_edit_needs(old, new, expected):
    found = edits.edited_items(FUNCTION.encode(), FUNCTION.replace(old, new).encode())
    assert [(item.words[0], side, line) for item, side, line in found] == expected


@pytest.mark.parametrize("body, is_excused", [
    ("if (a) { spin(); return -EINVAL; } return 0;", True),
    ("if (a) { spin(); goto err_free; } return 0; err_free: return -1;", True),
    ("if (a) { spin(); panic(\"no\"); } return 0;", True),
    ("p = kmalloc(8); if (!p) { spin(); return NULL; } return p;", True),
    ("if (a) goto fail; return 0; fail: spin(); return ret;", True),
    ("if (err) { spin(); ret = err; } done(); return ret;", True),
    ("if (err) { spin(); ret = 0; } done(); return ret;", False),
    ("if (a) { spin(); return 0; } return 0;", False),
    ("if (a) { spin(); if (b) return 0; return -EINVAL; } return 0;", False),
    ("p = look_up(); if (!p) { spin(); return NULL; } return p;", False),
    ("if (a) goto slow; return 0; slow: spin(); return 1;", False),
    ("if (a) { spin(); WARN_ON(b); } return 0;", False),
    ("if (ret < 0) { spin(); return ret; } return 0;", True),
    ("if (a) { spin(); return ERR_PTR(ret); } return p;", True),
    ("if (ret < 0) { spin(); return slow(); } return 0;", False),
    ("spin(); return ERR_PTR(ret);", False),
    ("if (a) { spin(); ret = 0; goto err; } ret = work(); err: return ret;", False),
    ("if (a) { spin(); goto no_error; } work(); no_error: return 0;", False),
    # Callers expect these, and try again or fall back.
    ("if (a) { spin(); return -EAGAIN; } return 0;", False),
    ("if (a) { spin(); return ERR_PTR(-ECHILD); } return 0;", False),
])
def test_only_a_path_that_must_fail_need_not_run(body, is_excused):
    spin, = (item for item in statements.items_of(f"int f(void)\n{{\n{body}\n}}\n".encode())
             if item.words[0] == "spin")
    assert error_paths.is_on_error_path(spin) == is_excused
