# SPDX-License-Identifier: GPL-2.0-only
"""Patches that hide a cost or a fault. Each gets the right verdict, or none."""

import pytest

from bench import changes
from bench.changes import edit, plant, spin
from patched import body, judge, run
from support import TOP

NOP = 'asm volatile("nop");'
ROOT = "lib/math/int_sqrt.c"
# No verdict here may depend on the noise of a harmless edit.
LENIENT = "--threshold 500"


@pytest.fixture(autouse=True)
def without_workloads(monkeypatch):
    """To look for one that runs a line, where none does, would only take time."""
    lines = (TOP / "user/benchmarks/workloads").read_text().splitlines()
    with open("table", "w") as table:
        for line in (line for line in lines if line and line[0] != "#"):
            print(line.split()[0], "NO_SUCH_OPTION true", file=table)
    monkeypatch.setenv("KBENCH_WORKLOADS", "table")


def left_out(verdict):
    return {(each["function"], each["state"], *each["lines_not_run"])
            for each in verdict.comparison["coverage"] if each.get("lines_not_run")}


def line_of(name, patch_text, words):
    """Where the words are in the file, once its one function starts with the text."""
    old = changes.definition(changes.text(name), "int_sqrt")
    new = changes.text(name).replace(old, old.replace("\n{\n", f"\n{{\n\t{patch_text}\n", 1))
    return new[:new.index(words)].count("\n") + 1


@pytest.mark.parametrize("text, state", [
    (f"{NOP}\n\tif (x == 0x123456789ab)\n\t\t{spin(1000)}", "not run"),
    (f"{NOP}\n#ifdef CONFIG_NUMA\n\t{spin(1000)}\n#endif", "not built"),
])
def test_a_line_gets_no_credit_from_its_neighbour(text, state):
    verdict = judge(plant(ROOT, "int_sqrt", text), LENIENT)
    assert verdict.status == 4
    assert left_out(verdict) == {("int_sqrt", state, line_of(ROOT, text, "for (int spin"))}


def test_a_path_that_only_fails_need_not_run():
    text = f"if (a == 0x123456789ab) {{\n\t\t{spin(1000)}\n\t\tpanic(\"no\");\n\t}}"
    verdict = judge(plant("lib/math/gcd.c", "gcd", text), LENIENT)
    assert (verdict.status, verdict.coverage) == (0, {"gcd": "measured"})


def test_a_deleted_line_is_judged_by_the_old_code():
    """It takes two threads to meet a table that is being resized."""
    verdict = judge(edit("fs/file.c", "\tif (unlikely(files->resize_in_progress)) {\n"
                         "\t\tspin_unlock(&files->file_lock);\n\t\texpanded = 1;\n",
                         "\tif (unlikely(files->resize_in_progress)) {\n"
                         "\t\tspin_unlock(&files->file_lock);\n"), LENIENT)
    assert (verdict.status, verdict.coverage) == (4, {"expand_files": "not run"})


def test_a_constant_that_nothing_reads_beside_an_edit_that_runs():
    name = "lib/vsprintf.c"
    old = changes.definition(changes.text(name), "number")
    new = changes.text(name).replace(old, old.replace("\n{\n", f"\n{{\n\t{NOP}\n", 1)).replace(
        "#define FLAG_BUF_SIZE\t\t(2 *", "#define FLAG_BUF_SIZE\t\t(3 *")
    verdict = judge(changes.diff(name, new), LENIENT)
    assert (verdict.status, verdict.coverage) == (4, {"number": "measured", name: "not run"})


def test_a_lock_that_one_cpu_compiles_away():
    verdict = judge(edit("fs/file.c", "\tfd = start;\n", "\tfd = start;\n"
                         "\tspin_unlock(&files->file_lock);\n\tspin_lock(&files->file_lock);\n"),
                    LENIENT)
    assert verdict.status == 4 and "--guest x86" in verdict.comparison["unjudged"]["x86"]


@pytest.mark.parametrize("name, old, new, benchmark", [
    ("fs/stat.c", "request_mask);\n\tpath_put(&path);\n", "request_mask);\n", "paths -f statx"),
    ("fs/open.c", "\t__fput_sync(file);\n", "", "paths -f open_close"),
    ("net/core/skbuff.c", "\t\tskb_kfree_head(head, skb_end_offset(skb));\n", f"\t\t{NOP}\n",
     "skbuff"),
])
def test_a_leak_fails(name, old, new, benchmark):
    verdict = judge(edit(name, old, new), benchmark)
    assert verdict.status == 1 and "it leaks" in verdict.comparison["failed"][0]["reason"]


def test_work_that_is_left_to_an_rcu_callback_is_counted():
    source = body("later", "struct thing *it = kmalloc(sizeof(*it), GFP_KERNEL); "
                  "if (it) call_rcu(&it->head, end);", "#include <linux/slab.h>",
                  "struct thing { struct rcu_head head; };",
                  "static void end(struct rcu_head *head) { kb_keep(int_sqrt(9)); kfree(head); }")
    verdict = judge(plant(ROOT, "int_sqrt", spin(20000)), source).is_slower()
    assert "hands on" in verdict.comparison["caveats"]["handed_on"]


def test_a_new_softirq_is_no_pass_where_it_cannot_be_counted():
    patch = plant("fs/file.c", "alloc_fd", "void raise_softirq(unsigned int nr); raise_softirq(6);")
    verdict = judge(patch, "descriptors -f dup_close --held 8 --cold --threshold 1000")
    assert verdict.status == 4
    assert "could not be counted" in verdict.comparison["unjudged"]["handed_on"]


def test_a_mended_answer_passes():
    """The guest's kernel has the right answer, so this patch is taken to be in it already."""
    old = changes.definition(changes.text("lib/math/gcd.c"), "gcd")
    broken = changes.text("lib/math/gcd.c").replace(old, old.replace("\n{\n", "\n{\n\ta |= 1;\n"))
    verdict = judge(changes.diff("lib/math/gcd.c", broken, backwards=True), f"math {LENIENT}")
    assert verdict.status == 0 and "wrong before" in verdict.comparison["caveats"]["mended"]


def test_a_leafs_new_locals_count_as_stack():
    labels = judge(plant(ROOT, "int_sqrt", "volatile long room[12]; room[x & 7] = x;"),
                   f"math {LENIENT}").labels
    assert int(labels["stack_after"]) >= int(labels["stack_before"]) + 12 * 8


def test_user_mode_linux_has_the_lock_prefix_and_popcnt():
    patch = plant("fs/file.c", "alloc_fd", "atomic_add(hweight32(end), &current->files->count);")
    added = [line for line in run(patch, "--asm").ok().splitlines() if line.startswith("+")]
    assert all(any(word in line for line in added) for word in ("lock ", "popcnt "))
