# SPDX-License-Identifier: GPL-2.0-only
"""What must hold in every guest, from one boot of it."""

import re
from collections import defaultdict

from support import QUICK, SUITES, TOP, boot

STEPS = {
    "table": f"kbench find_bit --bits 64,2048 --set 1,all {QUICK}",
    "scans": f"kbench find_bit --bits 32,64,1000 --density 0,30,100 -f all {QUICK} --format json",
    "bitops": f"kbench bitops --bits cpus,700 --density 60 {QUICK} --format json",
    "copies": f"kbench all -s 1,71,4K --bits 1 --pattern even -f all {QUICK} --format json",
    "nobody": "su nobody -c 'kbench find_bit --side kernel'",
    "nobody_auto": f"su nobody -c 'kbench memset -s 8 {QUICK} --format json'",
    "too_big": "kbench memcpy --side kernel -s 64 --working-set 1G",
    "example": "insmod /example.ko && kbench find_bit --side kernel --bits 200 --set 9 "
               f"{QUICK} --format json && rmmod example",
    "unloaded": "rmmod kbench && kbench find_bit --side kernel",
}


def boot_everywhere(guest):
    return {"guest": guest, **boot(f"--guest {guest} --candidate {TOP}/module/example", STEPS)}


class Everywhere:
    def test_the_table_has_both_sides_in_80_columns(self, run):
        text = run["table"].ok()
        assert "word_walk" in text and re.search(r"kernel +user", text)
        assert max(map(len, text.splitlines())) <= 80

    def test_every_variant_is_right_and_both_sides_agree(self, run):
        answers, sides = defaultdict(set), defaultdict(set)
        for step in ("scans", "bitops", "copies"):
            for result in run[step].results():
                answers[result["suite"], result.get("task"), str(result["params"])].add(
                    result["checksum"])
                sides[result["side"]].add(result["suite"])
        assert sorted(sides["kernel"]) == sorted(sides["user"]) == SUITES
        assert {len(checksums) for checksums in answers.values()} == {1}

    def test_what_a_kernel_lacks_is_skipped_by_name(self, run):
        lacks = {
            "uml": {"copy_page", "clear_page"},
            "x86-6.1": {"find_next_or_bit"},
            "arm64": {"rep_movsb", "rep_stosb"},
            "i386": {"find_next_or_bit", "vector", "vector_nt", "copy_page", "clear_page"},
        }
        assert {each["variant"] for step in ("bitops", "copies")
                for each in run[step].report()["omitted"]
                if each["side"] == "kernel"} == lacks.get(run["guest"], set())

    def test_an_emulator_is_labelled(self, run):
        report = run["scans"].report()
        emulated = report["machine"]["emulated"]
        assert emulated == {"uml": False, "arm64": True}.get(run["guest"], emulated)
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

    def test_the_module_unloads(self, run):
        run["unloaded"].refused(4, "not loaded")
