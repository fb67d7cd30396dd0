# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch in User-Mode Linux: with two kernels, in a source tree, and in a live kernel."""

import json
import re
from pathlib import Path

import pytest

from bench import changes
from bench.changes import edit, new_file, plant, spin
from patched import body, judge, run
from support import KBENCH, QUICK, SELFTESTS, VM, kernel, need, sh, vm

DESCRIPTOR = SELFTESTS / "contract/descriptor.c"
LOOK_UP = ('struct path path; if (kern_path("/root", 0, &path)) kb_fail(-EBADMSG, "no /root"); '
           "else path_put(&path);", "#include <linux/namei.h>")


def test_a_variable_that_starts_with_a_pointer_takes_two_kernels():
    patch = edit("lib/math/int_sqrt.c", "unsigned long int_sqrt(unsigned long x)\n{\n",
                 "int some = 1000, *turns = &some;\nunsigned long int_sqrt(unsigned long x)\n{\n"
                 '\tfor (int i = 0; i < *turns; i++) asm volatile("" : "+r" (i));\n')
    verdict = judge(patch, "-f int_sqrt --width 32").is_slower("two kernels")
    assert verdict.labels["why"] in ("it adds turns", "it adds some")


def test_two_kernels_on_request_from_a_git_tree_past_a_tag(tmp_path):
    sh(f"""cp -a {changes.source()} linux && cd linux && git init -q && git add -f Makefile &&
        git='git -c user.name=A -c user.email=a@example.org' && $git commit -qm One &&
        $git tag -a v6.12 -m Tag && $git commit -q --allow-empty -m Two""").ok()
    sh(f"{VM}/kernel from linux built", None).ok()
    assert "+" in Path("built/include/config/kernel.release").read_text()
    patch, words = plant("lib/math/gcd.c", "gcd", spin(9000)), "-f gcd --width 32 --kdir built"
    judge(patch, f"{words} --two-kernels").is_slower("two kernels")
    Path("linux/lib/sort.c").touch()
    assert "lib/sort.c" in judge(patch, words).is_slower().comparison["caveats"]["old_build"]


def test_a_patch_of_a_series_runs_on_top_of_the_earlier_ones():
    Path("series").mkdir()
    Path("series/1.diff").write_text(plant("lib/math/gcd.c", "gcd", spin(100000)))
    Path("series/2.diff").write_text(plant("lib/math/lcm.c", "lcm", spin(1)))
    source = body("multiple", "kb_keep(lcm(12, 18));", "#include <linux/lcm.h>")
    text = sh(f"kbench patch series {source} --each {QUICK} --format json", None).out
    first, end = json.JSONDecoder().raw_decode(text)
    alone, on_top = (each["comparison"]["results"][0]["before"]
                     for each in (first, json.loads(text[end:])))
    assert on_top > 100 * alone


def test_a_routine_in_a_new_file_that_takes_anothers_place():
    slow = ("#include <linux/export.h>\n#include <linux/string.h>\n"
            "size_t strnlen(const char *s, size_t most)\n{\n\tsize_t n = 0;\n\n"
            "\twhile (n < most && s[n])\n\t\tn++;\n\treturn n + (n == 31);\n}\n"
            "EXPORT_SYMBOL(strnlen);\n")
    done = run(new_file("arch/x86/um/strnlen.c", slow)
               + edit("arch/x86/um/Makefile", "obj-y = ", "obj-y = strnlen.o ")
               + edit("lib/string.c", "#ifndef __HAVE_ARCH_STRNLEN", "#if 0"))
    assert done.status == 1
    assert re.search(r"FAILED: string kernel strnlen .* it is\s+wrong", done.out)


def test_an_option_that_swaps_an_algorithm():
    verdict = judge(edit("arch/um/Kconfig", "\tselect HAVE_UID16\n",
                         "\tselect HAVE_UID16\n\tselect CPU_NO_EFFICIENT_FFS\n"), "--width 32")
    assert verdict.rows["gcd"] in ("slower", "faster")
    assert verdict.coverage == {"arch/um/Kconfig": "measured"}


def test_a_default_that_the_configuration_overrides_is_no_pass():
    verdict = judge(edit("lib/Kconfig", "\tdefault CRC32_SLICEBY8\n", "\tdefault CRC32_BIT\n")
                    + plant("lib/math/gcd.c", "gcd", 'asm volatile("nop");'), "--threshold 50")
    assert (verdict.status, verdict.coverage["lib/Kconfig"]) in ((1, "measured"), (4, "not run"))


def test_start_up_code_is_no_pass():
    head = "init_pipe_fs(void)\n{\n"
    verdict = judge(edit("fs/pipe.c", head, f"{head}\t{spin(1000)}\n"))
    assert (verdict.status, verdict.coverage) == (4, {"init_pipe_fs": "not run"})


def test_a_new_callback_that_only_a_table_points_to():
    table = "const struct file_operations pipefifo_fops = {\n\t.open\t\t= fifo_open,\n"
    slow = ("static ssize_t slow_read(struct kiocb *iocb, struct iov_iter *to)\n"
            f"{{\n\t{spin(10000)}\n\treturn pipe_read(iocb, to);\n}}\n\n")
    verdict = judge(edit("fs/pipe.c", f"{table}\t.read_iter\t= pipe_read,",
                         f"{slow}{table}\t.read_iter\t= slow_read,"))
    assert verdict.is_slower("two kernels").coverage["slow_read"] == "measured"


def test_a_change_of_meaning_is_not_blamed_on_the_patch():
    """The dentries that the kernel has were hashed by the old function."""
    verdict = judge(edit("fs/dcache.c", "runtime_const_shift_right_32(hashlen, d_hash_shift)",
                         "runtime_const_shift_right_32(~hashlen, d_hash_shift)"),
                    f"{body('look_up', *LOOK_UP)} --threshold 500")
    assert (verdict.status, verdict.labels["method"]) == (0, "two kernels")


def test_a_file_that_the_guest_does_not_build():
    """A macro hides the name of the function that it edits."""
    verdict = judge(edit("lib/lzo/lzo1x_compress.c", "\top = *out;\n",
                         f"\top = *out;\n\t{spin(100000)}\n"))
    assert "CONFIG_LZO_COMPRESS" in verdict.is_slower().err


def test_what_an_option_costs():
    done = sh("kbench patch --after-config CONFIG_INIT_ON_ALLOC_DEFAULT_ON=y alloc -f kmalloc "
              f"--bytes 4K --batch 1 {QUICK}", None)
    assert done.status == 1 and "Slower" in done.out


def test_a_source_tree_starts_from_the_guest_and_is_left_alone():
    sh(f"cp -a {changes.source()} linux && cd linux && git init -q && "
       "git add -f lib/math Kconfig && "
       "git -c user.name=A -c user.email=a@example.org commit -qm One").ok()
    Path("slow.diff").write_text(plant("lib/math/gcd.c", "gcd", spin(9000)))
    sh("cd linux && git apply ../slow.diff && touch ../mark").ok()
    done = sh(f"cd linux && kbench patch --width 32 {QUICK}", None)
    assert done.status == 1 and "Slower" in done.out
    assert not re.search(r"of \d{3,} files", done.err)
    assert sh("find linux -newer mark").ok() == ""


def test_here_redirects_a_live_kernel_and_says_so():
    """The guest borrows the host's compiler, through a read-only mount."""
    patch = plant("fs/file.c", "find_next_fd", spin(3000))
    judge(patch, f"{DESCRIPTOR} --kdir {kernel('uml')}").is_slower()
    done = vm("--no-load --timeout 1500", f"""
        mkdir /host /tmp/bin && mount -t hostfs -o ro none /host || exit
        cp /bin/busybox /tmp/bin/insmod && cp /bin/busybox /tmp/bin/rmmod
        for name in dev proc sys; do mount -o bind /$name /host/$name; done
        mount -o bind /tmp /host/mnt
        HOME={Path.home()} TMPDIR=/mnt PATH=/mnt/bin:/usr/bin:/bin /bin/chroot /host {KBENCH} \\
            patch {Path.cwd()}/test.diff {DESCRIPTOR} --here --kdir {kernel("uml")} {QUICK}
        echo status $?; grep -c kbench /proc/modules""")
    assert "Slower" in done.out and done.out.endswith("status 1\n0\n")
    assert "these functions of the running kernel while it measures: alloc_fd" in done.err


@pytest.mark.parametrize("package, function, arguments", [
    ("linux-perf", "fs/pipe.c pipe_write",
     r"--rate '(\d+) ops/sec' -- perf bench sched pipe -l 99"),
    ("stress-ng", "fs/pipe.c pipe_write", "-- stress-ng --pipe 1 --pipe-ops 500"),
])
def test_a_program_of_debians(package, function, arguments):
    need(package)
    verdict = judge(plant(*function.split(), spin(1000000)), f"--max-time 1 {arguments}")
    assert verdict.is_slower().coverage == {function.split()[1]: "measured"}


def test_a_new_field_is_shown_with_the_cache_lines_that_it_moves():
    need("dwarves")
    verdict = judge(edit("include/linux/pipe_fs_i.h", "\tstruct mutex mutex;\n",
                         "\tstruct mutex mutex;\n\tchar room[64];\n"), "pipes --threshold 500")
    assert re.match(r"struct pipe_inode_info: \d+ -> \d+ bytes; in another cache line: ",
                    verdict.comparison["caveats"]["layout"])


def test_the_loop_of_a_kernel_thread_takes_two_kernels():
    patch = edit("kernel/workqueue.c", "recheck:\n", f"recheck:\n\t{spin(100000)}\n")
    judge(patch, "workqueues -f work_flush").is_slower("two kernels")
