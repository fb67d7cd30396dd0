# SPDX-License-Identifier: GPL-2.0-only
"""Run every file of the benchmark library, user/benchmarks, in one boot of a guest."""

import re
from pathlib import Path

from support import TOP, boot, sh

FILES = {path.stem: path.read_text() for path in sorted(TOP.glob("user/benchmarks/*.c"))}
OPERATIONS = {name: re.findall(r"(?m)^KBENCH_(?:USER_)?OP\((\w+)", text)
              for name, text in FILES.items()}
NEEDS = sorted({option for text in FILES.values() for line in re.findall(r"Needs: (.*)", text)
                for option in line.split()})
RUN = "--side kernel --gate off -i 1 --max-time 600 --format json"


def run_all(guest, folder, **further):
    """One kernel has the options of all files. Further steps have the modules in ./modules."""
    modules = folder / "modules"
    modules.mkdir()
    config = " ".join(f"--config {option}=y" for option in NEEDS)
    for name in FILES:
        done = sh(f"kbench try {name} --guest {guest} {config} --module {modules}/{name}.ko", 7200)
        assert done.status == 0 and "warning" not in done.err, done.err
    tree = Path(re.search(r"load (.*)/kbench.ko", done.err)[1], ".kdir").read_text().strip()
    return boot(f"--kdir {tree} --copy {modules} --timeout 3600",
                {**{name: with_module(name, f"kbench {name} {RUN}") for name in FILES}, **further})


def with_module(name, command):
    return (f"insmod modules/{name}.ko || exit; {command}\n"
            "status=$?; rmmod kbench_copies && exit $status")


def assert_all_ran(done, name):
    """Each operation has a time for each of the file's cells."""
    sweep = re.search(r'KBENCH_SIZE\(\w+, "(.*?)"', FILES[name])
    wanted = OPERATIONS[name] * len(sweep[1].split(",") if sweep else [None])
    report = done.report()
    ran = [each["variant"] for each in report["results"] if each["ns"] > 0]
    assert wanted and sorted(ran) == sorted(wanted) and not report["omitted"], done.err
