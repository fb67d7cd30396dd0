# SPDX-License-Identifier: GPL-2.0-only
"""What the suites find, and what a run of each costs."""

import json
import re
from statistics import median

from measure import (KBENCH, TOP, VM, Json, clocks, in_guest, kbench, peak_mib, quiet, row,
                     shell, timed)

# Room to wait for a quiet core, where the figure is a ratio and not a time.
PATIENT = "--max-time 60"


def pick(report: Json, variant: str, **params: object) -> Json:
    return next(result for result in report["results"] if result["variant"] == variant and
                all(result["params"][name] == value for name, value in params.items()))


def scans() -> None:
    report = in_guest(f"find_bit --side kernel --bits 64..2048 --set 0..2048 {PATIENT} "
                      "--pattern even,random --body call,inline -f for_each_set_bit,word_walk")
    gains = {tuple(result["params"].values()):
             clocks(pick(report, "for_each_set_bit", **result["params"])) / clocks(result)
             for result in report["results"] if result["variant"] == "word_walk"}
    for body in ("call", "inline"):
        row(f"word_walk over for_each_set_bit, kernel, dense, {body}",
            f"{gains[2048, 2048, 'even', 1, body]:.2f}x")
    worst = min(gains, key=lambda cell: gains[cell])
    row(f"  its least gain in {len(gains)} cells, at {worst[1]} of {worst[0]} bits",
        f"{gains[worst]:.2f}x ({len(quiet(report))} of {2 * len(gains)} quiet)")

    report = kbench(f"find_bit --side user --bits 2048 --set 1024 --pattern random {PATIENT} "
                    "--pool 1,auto -f test_bit")
    learnt, pooled = map(clocks, report["results"])
    row("test_bit over the default pool, against one bitmap", f"{pooled / learnt:.2f}x")


def perf_gib_per_s() -> float:
    # perf prints whole units only from 1 GB/s up, which any such copy reaches.
    output = shell("perf bench mem memcpy -f default -s 256MB -l 10").stdout
    return float(re.findall(r"([\d.]+) GB/sec", output)[0])


def copies() -> None:
    ours, theirs = [], []
    for _ in range(5):
        result = kbench("memcpy --side user -s 256M --gate off --max-time 3")["results"][0]
        ours.append(result["bytes"] / result["ns"] * 1e9 / 2**30)
        theirs.append(perf_gib_per_s())
    row("256 MiB copy: kbench, perf bench mem memcpy",
        f"{median(ours):.1f}, {median(theirs):.1f} GiB/s: {median(ours) / median(theirs):.2f}x")

    sizes = "-s 4K,16K,64K,256K,1M,4M,16M"
    libc = kbench(f"memcpy --side user {sizes} {PATIENT}")
    kernel = in_guest(f"memcpy --side kernel {sizes} {PATIENT} "
                      "-f memcpy,rep_movsb,vector,vector_nt")
    for own in libc["results"]:
        best = min((each for each in kernel["results"] if each["bytes"] == own["bytes"]),
                   key=clocks)
        row(f"best in the kernel against libc, {own['bytes'] >> 10} KiB ({best['variant']})",
            f"{100 * clocks(own) / clocks(best):.0f}% ({own['quality']}, {best['quality']})")


def costs() -> None:
    masked = []
    for suite in ("find_bit", "bitops", "memcpy", "memmove", "memset"):
        user = kbench(f"{suite} --side user")["run"]["seconds"]
        kernel = in_guest(f"{suite} --side kernel")["run"]
        masked.append(kernel["longest_irqs_off_ns"] / 1000)
        row(f"default {suite} run: user, kernel", f"{user:.1f} s, {kernel['seconds']:.1f} s")
    row("longest with interrupts off in a run: median, worst",
        f"{median(masked):.0f} us, {max(masked):.0f} us")
    row("memory of the default find_bit run",
        f"{peak_mib(f'{KBENCH} find_bit --side user'):.1f} MiB")
    row("memory of a 256 MiB copy, beyond its two buffers",
        f"{peak_mib(f'{KBENCH} memcpy --side user -s 256M --max-time 2') - 512:.1f} MiB")

    # Ungated, so that the neighbours do not decide the ratio.
    sweeps = [f"{KBENCH} find_bit --side user --gate off --max-time 600 -f test_bit --bits 4096 "
              f"--set {','.join(map(str, range(step, 1001, step)))} --format json"
              for step in (10, 1)]
    small, large = (median(timed(sweep)[0] for _ in range(3)) for sweep in sweeps)
    row("ten times the cells: time, memory",
        f"{large / small:.1f}x, {peak_mib(sweeps[1]) / peak_mib(sweeps[0]):.1f}x")


def page_faults(tool: str) -> int:
    return int(shell(f"{tool} stat -x, -e page-faults -- python3 -c pass").stderr.split(",")[0])


def counters() -> None:
    command = "insmod /exact.ko && kbench exact -e instructions --format json"
    output = shell(f"{VM}/run --guest arm64 --candidate {TOP}/selftests/candidates -- '{command}'")
    errors = [abs(result["counters"]["instructions"]["per_op"] / result["params"]["length"] - 1)
              for result in json.loads(output.stdout)["results"]]
    row("arm64 kernel: worst error against loops of known length", f"{100 * max(errors):.3f}%")

    # That guest's clock ticks once an instruction, so its least time is the exact count.
    scanned = in_guest("find_bit --bits 64,2048 --set 1,64 -e instructions", "--guest arm64")
    for side in ("user", "kernel"):
        errors = [abs(result["counters"]["instructions"]["per_op"] /
                      min(map(min, result["samples"])) - 1)
                  for result in scanned["results"] if result["side"] == side]
        row(f"arm64 {side}: worst error against the emulator's count", f"{100 * max(errors):.3f}%")

    ours, theirs = (median(page_faults(tool) for _ in range(5)) for tool in (KBENCH, "perf"))
    row("page faults: kbench stat, perf stat", f"{ours}, {theirs}: {ours / theirs:.3f}x")

    trips, usecs = [], []
    for _ in range(5):
        trips.append(kbench("ipc -f pipe -s 4 -C 0 --peer-cpu 0")["results"][0]["ns"] / 1000)
        text = shell("taskset -c 0 perf bench sched pipe -l 50000").stdout
        usecs.append(float(re.findall(r"([\d.]+) usecs/op", text)[0]))
    row("pipe round trip on one CPU: kbench, perf bench sched pipe",
        f"{median(trips):.2f}, {median(usecs):.2f} us: {median(trips) / median(usecs):.2f}x")
    row("default ipc run", f"{kbench('ipc')['run']['seconds']:.1f} s")


SECTIONS = {"scans": scans, "copies": copies, "costs": costs, "counters": counters}
