# SPDX-License-Identifier: GPL-2.0-only
"""What must hold in every guest, from one boot of it."""

import functools
import re
from collections import defaultdict

from support import KERNEL_SUITES, QUICK, SMALL, SUITES, TOP, boot

LIBRARY = ",".join(["sort", "string", *KERNEL_SUITES])
PAGE_OPS = {"copy_page", "clear_page"}
STRING_OPS = {"rep_movsb", "rep_stosb"}
VECTORS = {"vector", "vector_nt"}
# The variants of bitops and of the copies that each kernel cannot run.
LACKS = {
    **dict.fromkeys(["uml", "uml-next", "uml-kasan"], PAGE_OPS),
    **dict.fromkeys(["arm64", "arm64-next"], STRING_OPS),
    **dict.fromkeys(["arm", "riscv64", "s390x"], PAGE_OPS | STRING_OPS | VECTORS),
    "x86-5.10": {"find_next_or_bit", "find_next_andnot_bit", "find_first_and_bit", "find_nth_bit",
                 "for_each_set_bit_wrap", "for_each_set_bitrange", "for_each_clear_bitrange"},
    "x86-6.1": {"find_next_or_bit"},
    "i386": {"find_next_or_bit"} | VECTORS | PAGE_OPS,
}

STEPS = {
    "table": f"kbench find_bit --bits 64,2048 --set 1,all {QUICK}",
    "scans": f"kbench find_bit --bits 32,64,1000 --density 0,30,100 -f all {QUICK} --format json",
    "bitops": f"kbench bitops --bits cpus,700 --density 60 {QUICK} --format json",
    "copies": f"kbench memcpy,memmove,memset -s 1,71,4K -f all {QUICK} --format json",
    "library": f"kbench {LIBRARY} {SMALL} -f all {QUICK} --format json",
    "nobody": "su nobody -c 'kbench find_bit --side kernel'",
    "nobody_auto": f"su nobody -c 'kbench memset -s 8 {QUICK} --format json'",
    "too_big": "kbench memcpy --side kernel -s 64 --working-set 1G",
    "example": "insmod /example.ko && kbench find_bit --side kernel --bits 200 --set 9 "
               f"{QUICK} --format json && rmmod example",
    "unloaded": "rmmod kbench && kbench find_bit --side kernel",
}


@functools.cache
def boot_everywhere(guest):
    options = f"--guest {guest} --candidate {TOP}/module/example --timeout 900"
    return {"guest": guest, **boot(options, STEPS)}


def answers_of(run):
    """The checksums of each task and cell, from every variant and side."""
    answers = defaultdict(set)
    for step in ("scans", "bitops", "copies", "library"):
        for result in run[step].results():
            if result.get("checksum"):
                # The library's routines each have an answer of their own.
                task = result["variant"] if step == "library" else result.get("task")
                answers[result["suite"], task, str(result["params"])].add(result["checksum"])
    return answers


class Everywhere:
    def test_the_table_has_both_sides_in_80_columns(self, run):
        text = run["table"].ok()
        assert "word_walk" in text and re.search(r"kernel +user", text)
        assert max(map(len, text.splitlines())) <= 80

    def test_every_variant_is_right_and_both_sides_agree(self, run):
        sides = defaultdict(set)
        for step in ("scans", "bitops", "copies", "library"):
            for result in run[step].results():
                sides[result["side"]].add(result["suite"])
        assert sides == {"user": set(SUITES), "kernel": {*SUITES, *KERNEL_SUITES}}
        assert {cell for cell, checksums in answers_of(run).items() if len(checksums) > 1} == set()

    def test_what_a_kernel_lacks_is_skipped_by_name(self, run):
        reasons = {each["variant"]: each["reason"] for step in ("bitops", "copies")
                   for each in run[step].report()["omitted"] if each["side"] == "kernel"}
        assert set(reasons) == LACKS.get(run["guest"], set()), str(reasons)

    def test_an_emulator_is_labelled(self, run):
        report = run["scans"].report()
        emulated = report["machine"]["emulated"]
        known = {"uml": False, "uml-next": False, "arm64": True}
        assert emulated == known.get(run["guest"], emulated)
        assert ("emulated" in run["scans"].err) == emulated
        assert {each["quality"] for each in report["results"]} == {
            "emulated" if emulated else "ungated"}

    def test_interrupts_are_masked_except_on_rt(self, run):
        assert (run["scans"].report()["run"]["longest_irqs_off_ns"] > 0) == (run["guest"] != "rt")

    def test_an_ordinary_user_gets_only_the_user_side(self, run):
        run["nobody"].refused(4, "CAP_SYS_ADMIN", "sudo")
        assert {each["side"] for each in run["nobody_auto"].results()} == {"user"}

    def test_memory_that_cannot_be_had(self, run):
        assert run["too_big"].status == 1 and "memory" in run["too_big"].err

    def test_the_example_runs_beside_the_kernels_routine(self, run):
        checksums = {each["variant"]: each["checksum"] for each in run["example"].results()}
        assert checksums["my_next_bit"] == checksums["for_each_set_bit"]

    def test_the_kernels_configuration_is_recorded(self, run):
        machine = run["scans"].report()["machine"]
        assert re.fullmatch("[0-9a-f]{12}", machine["kernel_config"])
        assert ("ubsan" in machine["kernel_slow_options"]) == (run["guest"] == "debug")

    def test_the_module_unloads(self, run):
        run["unloaded"].refused(4, "not loaded")
