# SPDX-License-Identifier: GPL-2.0-only
"""A second module whose suite and parameters have names that the tool uses itself."""

from pathlib import Path

from support import QUICK, boot

SOURCE = """
#include <kbench/bench.h>

KBENCH_PARAM(cpu, "7");
KBENCH_PARAM(seed, "9");

KBENCH(divide)
{
    kb_keep((u32)kb_any() / (u32)(cpu + seed));
}
"""


def test_they_can_still_be_reached():
    Path("clash").mkdir()
    Path("clash/help.c").write_text(SOURCE)
    Path("clash/Kbuild").write_text("obj-m := help.o\nccflags-y := -I$(KBENCH)/include\n"
                                    "KBUILD_EXTRA_SYMBOLS := $(KBENCH)/Module.symvers\n")
    run = f"kbench run help {QUICK} --format json"
    steps = boot(f"--candidate {Path('clash').resolve()}", {
        "load": "insmod /help.ko",
        "named": f"{run} --param cpu=1,2 --param seed=3",
        "taken": f"{run} --seed 5",
        "help": "kbench run help --help",
        "list": "kbench list",
    })
    steps["load"].ok()
    assert [each["params"] for each in steps["named"].results()] == [
        {"cpu": 1, "seed": 3}, {"cpu": 2, "seed": 3}]
    assert [each["params"] for each in steps["taken"].results()] == [{"cpu": 7, "seed": 9}]
    assert "--param seed=LIST" in steps["taken"].err
    assert "--param cpu=LIST" in steps["help"].ok() and "kbench run SUITE" in steps["list"].ok()
