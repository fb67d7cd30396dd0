# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch on code with state, and what it says of the code that it did not measure."""

import json
from pathlib import Path

import pytest

from bench import changes
from bench.changes import edit, plant, spin
from patched import body, judge, run
from support import QUICK, SELFTESTS, kernel, sh, vm

DESCRIPTOR = SELFTESTS / "contract/descriptor.c"
NOP = 'asm volatile("nop");'
TOUCH = """char __user *page = (char __user *)vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE,
                                                   MAP_PRIVATE | MAP_ANONYMOUS, 0);
kb_keep(put_user(1, page)); vm_munmap((unsigned long)page, PAGE_SIZE);"""


def slow_descriptors():
    return plant("fs/file.c", "find_next_fd", spin(1000))


def test_a_static_function_that_was_inlined_shares_the_kernels_state():
    verdict = judge(slow_descriptors(), str(DESCRIPTOR)).is_slower()
    assert verdict.coverage == {"find_next_fd": "measured"}
    assert verdict.labels["changed"] == "alloc_fd"


def test_a_new_variable_exists_once_for_all_placements():
    """The kernel never reads preset_lpj after it has booted."""
    patch = plant("lib/math/int_sqrt.c", "int_sqrt", (
        "static int nr_calls; extern unsigned long preset_lpj; WRITE_ONCE(nr_calls, nr_calls + 1); "
        "preset_lpj = preset_lpj ?: (long)&nr_calls; BUG_ON(preset_lpj != (long)&nr_calls); "
        + spin(1000)))
    assert judge(patch, "--width 32").is_slower().labels["data_after"] != "0"
    run(patch, "--module out.ko").refused(4, "nr_calls")


def test_each_edit_gets_its_own_benchmark():
    patch = plant("lib/xarray.c", "xa_load", spin(1000)) + plant("lib/math/gcd.c", "gcd", NOP)
    verdict = judge(patch, "--entries 16 --width 32").is_slower()
    assert verdict.rows["xa_load"] == "slower" and "gcd" in verdict.rows
    assert verdict.coverage == {"xa_load": "measured", "gcd": "measured"}


def test_an_edit_that_did_not_run_is_no_pass_unless_the_user_chose():
    patch = (plant("lib/math/int_sqrt.c", "int_sqrt", NOP)
             + plant("kernel/reboot.c", "kernel_restart", NOP)
             + plant("drivers/block/loop.c", "loop_set_size", "/* Only a comment. */"))
    chosen, named = (judge(patch, f"--threshold 500 {words}") for words in ("", "math"))
    assert (chosen.status, named.status) == (4, 0)
    assert chosen.coverage == named.coverage == {
        "int_sqrt": "measured", "kernel_restart": "not run", "drivers/block/loop.c": "same code"}
    assert "kernel_restart" in named.comparison["caveats"]["coverage"]


def test_a_named_benchmark_runs_though_it_misses_the_patch():
    verdict = judge(slow_descriptors(), str(SELFTESTS / "contract/kmalloc.c") + " --threshold 500")
    assert (verdict.status, verdict.rows, verdict.coverage) == (
        4, {"kmalloc_64": "same"}, {"find_next_fd": "not run"})


def test_a_line_is_counted_in_every_batch_between_resets():
    """The operation is so slow that one run of the line, in the last batch, would be too few."""
    slow = body("slow", "kb_keep(int_sqrt(kb_any()));", "KBENCH_RESET() {}")
    verdict = judge(plant("lib/math/int_sqrt.c", "int_sqrt", spin(200000)),
                    slow + " --threshold 500")
    assert verdict.coverage == {"int_sqrt": "measured"}


def test_an_inline_function_of_a_private_header():
    verdict = judge(plant("mm/slab.h", "kmalloc_slab", spin(1000)),
                    body("copy", 'kfree(kstrdup("text", GFP_KERNEL));', "#include <linux/slab.h>"))
    assert verdict.is_slower().coverage == {"kmalloc_slab": "measured"}


def test_a_header_passes_on_one_function_and_names_the_other():
    name = "include/linux/bitops.h"
    new = changes.text(name)
    for function in ("fns", "get_bitmask_order"):
        old = changes.definition(new, function)
        new = new.replace(old, old.replace("\n{\n", f"\n{{\n\t{NOP}\n", 1))
    verdict = judge(changes.diff(name, new),
                    "bitops -f find_nth_bit --bits 256 --threshold 500")
    assert (verdict.status, verdict.coverage) == (0, {"fns": "measured",
                                                      "get_bitmask_order": "not run"})
    assert "get_bitmask_order" in verdict.comparison["caveats"]["coverage"]


@pytest.mark.parametrize("seed", ["1", "2"])
def test_code_that_only_a_trap_reaches(seed, monkeypatch):
    """It is inlined along two paths, and the order of a set must not decide which is followed."""
    monkeypatch.setenv("PYTHONHASHSEED", seed)
    judge(plant("mm/memory.c", "do_anonymous_page", spin(500000)),
          body("touch", TOUCH, "#include <linux/mman.h>")).is_slower()


def test_a_file_that_includes_the_patched_one():
    call = "kb_answer(find_next_fd(files_fdtable(current->files), 0));"
    sh("kbench try " + body("next", call, "#include <linux/fdtable.h>",
                            "unsigned int find_next_fd(struct fdtable *, unsigned int);")
       ).refused(2, '#include "fs/file.c"')
    judge(slow_descriptors(), body("next", call, '#include "fs/file.c"')).is_slower()


def test_a_file_whose_variables_the_patch_leaves_alone():
    judge(plant("lib/vsprintf.c", "put_dec", spin(1000)),
          body("print", 'char text[32]; kb_keep(sprintf(text, "%llu", kb_any()));')).is_slower()


@pytest.mark.parametrize("text", ["/* One\n * more. */\n", "\n", "void unrelated(void);\n"
                                  "void unrelated(void)\n{\n\tWARN_ON(jiffies);\n}\n"])
def test_moved_lines_change_no_function(text):
    verdict = judge(edit("mm/slub.c", '#include "internal.h"\n', f'#include "internal.h"\n{text}'))
    assert (verdict.status, verdict.labels["changed"]) == (
        (4, "unrelated") if "unrelated" in text else (0, ""))


def test_code_data_and_stack_are_each_counted():
    labels = judge(plant("lib/math/int_sqrt.c", "int_sqrt",
                         "static const u8 table[1024] = { 1 }; volatile u8 room[768]; "
                         "room[x % 768] = table[x % 1024];"), "--threshold 1000").labels
    grown = {kind: int(labels[f"{kind}_after"]) - int(labels[f"{kind}_before"])
             for kind in ("code", "data", "stack")}
    assert grown["code"] > 0 and grown["data"] == 1024 and grown["stack"] > 600


@pytest.mark.parametrize("old, new, words", [
    ("#ifdef CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS\n\tif (count >=", "#if 1\n\tif (count >=",
     "memcmp in lib/string.c only in User-Mode Linux"),
    ("\t\t\tu1++;\n", "\t\t\tu1 += 2;\n", "memcmp in lib/string.c only on x86-64"),
])
def test_user_mode_linux_does_not_speak_for_other_code_on_x86_64(old, new, words):
    done = run(edit("lib/string.c", old, new), "-f memcmp --length 64 --threshold 500")
    said = " ".join((done.out + done.err).split())
    assert done.status == 4 and words in said and "--guest x86 --metric instructions" in said


def test_a_macro_that_only_x86_64_builds_beside_a_function_that_both_do():
    name = "mm/slub.c"
    old = changes.definition(changes.text(name), "kfree")
    new = changes.text(name).replace(old, old.replace("\n{\n", f"\n{{\n\t{NOP}\n", 1)).replace(
        "#define TID_STEP  roundup_pow_of_two(", "#define TID_STEP  2 * roundup_pow_of_two(")
    done = run(changes.diff(name, new), "-f kmalloc --bytes 64 --batch 1 --threshold 500")
    assert done.status == 4
    assert "more code in mm/slub.c only on x86-64" in " ".join(done.out.split())


def test_a_file_of_the_tools_is_not_the_kernels():
    verdict = judge(plant("tools/lib/find_bit.c", "_find_next_bit", spin(1000)).replace(
        " a/", " ").replace(" b/", " "))
    assert (verdict.status, verdict.coverage) == (4, {"tools/lib/find_bit.c": "not built"})


def test_a_read_past_the_end_of_a_page():
    words = ("const char *p = s; while (!({ u64 w = *(u64 *)p; "
             "(w - 0x0101010101010101) & ~w & 0x8080808080808080; })) p += 8; "
             "while (*p) p++; return p - s;")
    assert run(plant("lib/string.c", "strlen", f"{{ {words} }}"), "-f strlen").status == 1


def test_why_names_a_function_three_calls_deep():
    """The calls are kasprintf(), kvasprintf(), vsnprintf() and number()."""
    text = run(plant("lib/vsprintf.c", "number", spin(1000)), "--why " + body(
        "print", 'kfree(kasprintf(GFP_KERNEL, "%d", 42));', "#include <linux/slab.h>")).out
    assert text.partition("Why,")[2].splitlines()[2].split()[0] == "number", text


@pytest.mark.parametrize("name, old, new, words", [
    ("fs/open.c", "\tpath_get(&f->f_path);\n", f"\tpath_get(&f->f_path); {NOP}\n",
     "a pointer to a copy of empty_fops"),
    ("mm/shmem.c", "unsigned len, unsigned copied,\n\t\t\tstruct folio *folio, void *fsdata)\n{",
     f"u32 len, u32 copied,\n\t\t\tstruct folio *folio, void *fsdata)\n{{ {NOP}",
     "it changes how shmem_write_end is called"),
    ("include/linux/pipe_fs_i.h", "private;\n};", "private;\n} __aligned(64);",
     "it changes struct pipe_buffer"),
    ("kernel/reboot.c", "\tkernel_restart_prepare(cmd);\n", "", "no measured code changes"),
])
def test_what_is_unsafe_or_idle_gets_no_module(name, old, new, words):
    benchmark = DESCRIPTOR if "reboot" in name else ""
    done = run(edit(name, old, new), f"{benchmark} --module out.ko")
    assert done.status == 4 and words in done.err and not Path("out.ko").exists()


def test_a_module_refuses_another_kernel():
    sh(f"kbench try {DESCRIPTOR} --module out.ko").ok()
    good = Path("out.ko").read_bytes()
    notes = sh(f"readelf -n {kernel('uml')}/vmlinux").ok()
    build_id = bytes.fromhex(notes.split("Build ID: ")[1][:40])
    Path("other.ko").write_bytes(good.replace(build_id, bytes(20)))
    done = vm("--copy out.ko --copy other.ko",
              "! insmod other.ko && dmesg | grep 'another build' >&2 && "
              f"insmod out.ko && kbench descriptor {QUICK} --format json")
    assert [each["variant"] for each in done.results()] == ["descriptor"]


def test_the_kernel_gets_its_own_code_back_after_a_kill():
    """The planted function says so in the log whenever it runs."""
    patch = plant("fs/file.c", "find_next_fd",
                  'if (!strcmp(current->comm, "cat")) pr_info("planted\\n");')
    run(patch, f"{DESCRIPTOR} --module out.ko").ok()
    count = "cat /dev/null; dmesg -c | grep -c planted"
    done = vm("--copy out.ko", f"""insmod out.ko
        sh -c 'exec 3>/proc/kbench_copies; echo 16 >&3; {count}; kill -9 $$'; {count}
        kbench descriptor --gate off -i 1000 -j 1M & sleep 1; kill -9 $!; sleep 1
        dmesg -c >/dev/null
        {count}; rmmod kbench_copies && {count}; true""")
    assert [bool(int(line)) for line in done.ok().split()] == [True, False, False, False]


def test_each_patch_of_a_series_gets_its_block():
    Path("series").mkdir()
    Path("series/1.diff").write_text(edit("Documentation/index.rst", "\n", "\n\n"))
    Path("series/2.diff").write_text(plant("lib/math/gcd.c", "gcd", spin(9000)))
    done = sh(f"kbench patch series --each --width 32 {QUICK} --format json")
    decoder, text = json.JSONDecoder(), done.out
    first, end = decoder.raw_decode(text)
    second, _ = decoder.raw_decode(text[end:].strip())
    assert [each["comparison"]["status"] for each in (first, second)] == [0, 1] and done.status == 1
