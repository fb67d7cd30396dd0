# SPDX-License-Identifier: GPL-2.0-only
"""kbench patch on real architectures and compilers."""

import json
import re
from pathlib import Path

import pytest

from bench import changes
from bench.changes import edit, plant, spin
from patched import body, judge, run
from support import QUICK, SELFTESTS, built_kernel, kernel, need, sh, vm

pytestmark = pytest.mark.long
DESCRIPTOR = SELFTESTS / "contract/descriptor.c"
COUNT = "--metric instructions"
LOOK_UP = ('struct path path; if (kern_path("/root", 0, &path)) kb_fail(-EBADMSG, "no /root"); '
           "else path_put(&path);", "#include <linux/namei.h>")


@pytest.fixture(scope="module", params=["x86_64", "arm64", "x86_64 clang-19", "arm64 clang-19"])
def newest(request):
    """Options for a kernel from the newest source. With clang it has kCFI too."""
    arch, _, cc = request.param.partition(" ")
    if cc:
        need("clang-19 lld-19 llvm-19")
    tree = built_kernel("next", arch, cc)
    assert not cc or "CONFIG_CFI=y" in (tree / ".config").read_text()
    return f"--kdir {tree} {COUNT}"


def test_the_guest_x86_has_a_distributions_mitigations():
    config = (kernel("x86") / ".config").read_text()
    for option in ("SMP", "PREEMPT_DYNAMIC", "X86_KERNEL_IBT", "MITIGATION_RETPOLINE",
                   "MITIGATION_RETHUNK", "RANDOMIZE_BASE", "JUMP_LABEL", "UNWINDER_ORC"):
        assert f"CONFIG_{option}=y" in config


@pytest.mark.parametrize("name, function, arguments", [
    ("lib/sort.c", "__sort_r", "sort -f sort --count 16"),
    ("mm/slub.c", "slab_alloc_node", "alloc -f kmalloc --bytes 64 --batch 1"),
    ("fs/file.c", "alloc_fd", str(DESCRIPTOR)),
])
def test_static_calls_keys_and_alternatives_in_a_copy(newest, name, function, arguments):
    judge(plant(name, function, spin(1000), "next"), f"{arguments} {newest}").is_slower()


def test_constants_that_the_kernel_patches_at_boot():
    judge(plant("fs/dcache.c", "__d_lookup_rcu", spin(1000)),
          f"{body('look_up', *LOOK_UP)} --guest x86 {COUNT}").is_slower()


def test_a_wrong_answer_behind_a_static_key():
    name = "lib/crc/x86/crc32.h"
    end = "crc;\n}\n\n#define crc32_be"
    done = run(edit(name, f"\treturn {end}", f"\treturn ~{end}", "next"),
               f"checksum -f crc32c --kdir {built_kernel('next', 'x86_64')} {COUNT}")
    assert done.status == 1 and "answer" in done.out + done.err


def test_a_loop_that_only_x86_64_builds():
    done = run(edit("lib/string.c", "\t\t\tu1++;\n", "\t\t\tu1 += 2;\n"),
               f"string -f memcmp --guest x86 {COUNT}")
    assert done.status == 1 and "answer" in done.out + done.err


def test_every_architecture_in_one_table():
    """32-bit Arm divides in software. Only RISC-V ran the loops that the patch takes out."""
    Path("euclid.diff").write_text(changes.euclid())
    names = "x86_64,arm64,riscv,arm,i386,s390"
    done = sh(f"kbench patch euclid.diff --guest uml-next --arch {names} --width 32", None)
    assert done.status == 1 and " ns" not in done.out, done.err
    for arch in names.split(","):
        assert f"{arch}: the answers hold" in done.out
        assert re.findall(rf"arch={arch} .* (\w+)", done.out) == [
            "slower" if arch == "arm" else "faster"] * 2
        assert (f"part of gcd did not run on {arch}." in done.out) == (arch != "riscv")


def test_an_architecture_that_does_not_run_the_edit_is_no_pass():
    source = body("root", "kb_keep(IS_ENABLED(CONFIG_X86) ? int_sqrt(kb_any()) : 0);")
    verdict = judge(plant("lib/math/int_sqrt.c", "int_sqrt", spin(1), "next"),
                    f"{source} --guest uml-next --arch x86_64,arm64 --threshold 500")
    assert verdict.status == 4 and "int_sqrt did not run on arm64" in str(verdict.comparison)


def test_marks_see_only_what_the_users_parameters_run():
    tree = built_kernel("next", "arm64")
    patch = plant("mm/slub.c", "allocate_slab", spin(1), "next")
    small, large = (judge(patch, f"-f kmalloc --bytes 4K --batch {batch} --kdir {tree} {COUNT}")
                    for batch in (1, 256))
    assert (small.status, *small.coverage.values(), *large.coverage.values()) == (
        4, "not run", "measured")


@pytest.mark.parametrize("arch", ["arm", "riscv", "s390", "i386"])
def test_a_jump_on_the_other_architectures(arch):
    judge(plant("fs/file.c", "alloc_fd", spin(1000), "next"),
          f"{DESCRIPTOR} --guest uml-next --arch {arch}").is_slower()


def test_a_thousand_switches_under_load():
    run(plant("mm/slub.c", "slab_alloc_node", spin(3)) + plant("fs/file.c", "alloc_fd", spin(3))
        + plant("lib/xarray.c", "xas_load", spin(3)),
        f"{DESCRIPTOR} --guest debug --module out.ko --timeout 900").ok()
    done = vm("--guest debug --cpus 4 --timeout 3000 --copy out.ko", """insmod out.ko
        for i in 1 2 3; do while :; do cat /proc/meminfo >/tmp/$i; done & done
        for round in $(seq 25); do
            (for copy in $(seq 0 39); do echo $copy || exit; done) >/proc/kbench_copies || exit
        done
        kill $(jobs -p); rmmod kbench_copies && echo switched""")
    assert done.ok() == "switched\n"


@pytest.mark.parametrize("option, words", [
    ("CONFIG_NO_SUCH_THING=y", "not an option of this kernel"),
    ("CONFIG_FUNCTION_TRACER=y", "Kconfig drops CONFIG_FUNCTION_TRACER=y"),
    ("{x86}/.config --guest uml", "that .config is for x86_64"),
])
def test_a_configuration_that_cannot_be(option, words):
    sh(f"kbench try find_bit --config {option.format(x86=kernel('x86'))}").refused(2, words)


def test_what_a_compiler_costs():
    need("clang")
    done = sh(f"kbench patch --guest uml --after-cc clang math -f gcd --width 32 {QUICK} "
              "--threshold 500 --format json", None)
    found = json.loads(done.ok())["comparison"]
    assert found["labels"]["method"] == "two kernels" and found["judged"]
    assert re.search("gcc.*clang", " ".join(found["differences"].values()))
