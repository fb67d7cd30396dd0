# SPDX-License-Identifier: GPL-2.0-only
"""The library of suites: how long each takes, how well it repeats, and whether it is right."""

import json
import re
import shlex
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Hashable

from measure import (KBENCH, VM, Json, by_key, clocks, in_guest, kbench, quiet, row, shell,
                     spread)

SUITES = ("string", "checksum", "math", "sort", "tree", "alloc", "lock")
NR_BOOTS = 5
# The mean length of the hundred buffers in lib/crc32test.c.
CRC_LENGTH = 1130
# refscale's readers that have a variant of the lock suite.
READERS = {"rcu": "rcu_read_lock", "rwlock": "read_lock", "rwsem": "down_read",
           "lock": "spin_lock", "lock-irq": "spin_lock_irqsave"}
SPARSE = "find_bit --bits 65536 --set 16 --pattern even,random " \
         "-f for_each_set_bit,word_walk,block_walk,vector_walk"
HARDENING = "init_on_alloc=1 init_on_free=1"


def boot(script: str, options: str = "") -> str:
    return shell(f"{VM}/run {options} -- {shlex.quote(script)}").stdout


def library() -> None:
    """Each row: the median time of a default run, and the spread of its results across boots."""
    script = "; echo @@; ".join(f"kbench {name} --side kernel --format json"
                                for name in (*SUITES, "costs"))
    boots = [[json.loads(text) for text in boot(script).split("@@\n")] for _ in range(NR_BOOTS)]
    whole: dict[Hashable, list[float]] = {}
    for name, runs in zip((*SUITES, "costs"), zip(*boots)):
        series = {key: [clocks(each) for each in group] for key, group in by_key(runs).items()}
        results = sum(len(run["results"]) for run in runs)
        left_out = results - sum(len(quiet(run)) for run in runs)
        seconds = median(run["run"]["seconds"] for run in runs)
        row(f"kbench {name}, {NR_BOOTS} boots",
            f"{seconds:.1f} s, {spread(series)} ({left_out} of {results} left out as noisy)")
        if name in SUITES:
            whole.update(series)
    row("all seven suites", spread(whole))


def cell_of(result: Json) -> str:
    return " ".join(f"{name}={value}" for name, value in result["params"].items())


def times(report: Json) -> dict[str, float]:
    return {result["variant"]: result["ns"] for result in report["results"]}


def agreement() -> None:
    """Each row: kbench's figure, the kernel's own from the same boot, and their ratio."""
    tree = shell(f"{VM}/kernel uml").stdout.strip()
    modules = ("lib/crc32test.ko", "kernel/torture.ko", "kernel/rcu/refscale.ko")
    script = f"""
        kbench checksum --length {CRC_LENGTH} -f crc32,crc32c --format json; echo @@
        kbench lock -f {','.join(READERS.values())} --format json; echo @@
        for i in $(seq 21); do insmod crc32test.ko; rmmod crc32test; done
        insmod torture.ko
        for reader in {' '.join(READERS)}; do
            insmod refscale.ko scale_type=$reader nreaders=1 loops=100000 nruns=21
            sleep 1; rmmod refscale
        done
        dmesg"""
    crcs, locks, log = boot(script, " ".join(f"--copy {tree}/{path}" for path in modules)) \
        .split("@@\n")
    ours = {**times(json.loads(crcs)), **times(json.loads(locks))}
    theirs: dict[str, list[float]] = defaultdict(list)
    for name, size, ns in re.findall(r"(crc32c?): self tests .* (\d+) bytes in (\d+)", log):
        theirs[name].append(CRC_LENGTH * int(ns) / int(size))
    for variant, table in zip(READERS.values(), log.split("Time(ns)")[1:]):
        theirs[variant] = [float(ns) for ns in re.findall(r"\d\t(\d+\.\d+)\n", table)]
    for name, values in theirs.items():
        row(f"{name} against {'crc32test' if 'crc' in name else 'refscale'}",
            f"{ours[name]:.2f} ns, {median(values):.2f} ns, {ours[name] / median(values):.2f}")


def sparse() -> None:
    """Each row: how many times faster than for_each_set_bit, in 65,536 bits with 16 set."""
    for report in (kbench(f"{SPARSE} --side user"), in_guest(f"{SPARSE} --side kernel")):
        for pattern in ("even", "random"):
            first, *rest = [each for each in report["results"]
                            if each["params"]["pattern"] == pattern]
            row(f"{first['side']} side, {pattern}",
                ", ".join(f"{each['variant']} {first['ns'] / each['ns']:.1f}x" for each in rest) +
                "".join({" (noisy)" for each in (first, *rest) if each["quality"] != "quiet"}))


def contention() -> None:
    """Each row: one operation on each of two CPUs at once, and the fairness between them."""
    script = ("kbench lock --threads 2 --data shared,private --format json "
              "-f spin_lock,mutex_lock,read_lock,rcu_read_lock,atomic_inc; echo @@; "
              "kbench alloc --threads 1,2 --bytes 64 --batch 1,256 -f kmalloc --format json; "
              "echo @@; kbench cacheline --format json")
    for text in boot(script, "--guest uml-next --cpus 2").split("@@\n"):
        for each in json.loads(text)["results"]:
            row(f"{each['variant']} {cell_of(each)}",
                f"{each['ns']:.1f} ns, {each.get('fairness', 1):.2f}, {each['quality']}")


def hardening() -> None:
    """Each row: what zeroing every allocation and free changes, of all that costs shows."""
    with tempfile.TemporaryDirectory() as folder:
        for name, options in (("plain", ""), ("hardened", f"--append '{HARDENING}'")):
            Path(folder, name).mkdir()
            for index in range(3):
                report = in_guest("costs", options)
                Path(folder, name, f"{index}.json").write_text(json.dumps(report))
        done = shell(f"{KBENCH} compare {folder}/plain {folder}/hardened --format json", False)
    rows = json.loads(done.stdout)["comparison"]["results"]
    moved = [each for each in rows if each["verdict"] in ("slower", "faster")]
    for each in moved:
        row(f"{each['variant']} {cell_of(each)}",
            f"{each['before']:.1f} ns, {each['after']:.1f} ns, {each['change']:+.0f}%")
    row("rows with no clear change", str(len(rows) - len(moved)))


SECTIONS = {"library": library, "agreement": agreement, "sparse": sparse, "contention": contention,
            "hardening": hardening}
