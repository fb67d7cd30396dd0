# SPDX-License-Identifier: GPL-2.0-only
"""What workloads reach, and how well a function is timed in place."""

import functools
import itertools
import json
import re
import tempfile
import time
from pathlib import Path

import changes
from binding import describe, judge
from changes import edit, plant, spin
from measure import KBENCH, TOP, VM, Json, row, shell

NOP = 'asm volatile("nop");'
# Paths on which regressions were reported, and which the library does not reach.
PATHS = {
    "brk": ("mm/mmap.c", "do_brk_flags"),
    "fork": ("kernel/fork.c", "kernel_clone"),
    "mremap": ("mm/mremap.c", "move_vma"),
    "sched_setscheduler": ("kernel/sched/syscalls.c", "do_sched_setscheduler"),
    "fallocate": ("fs/open.c", "vfs_fallocate"),
    "TCP's connect": ("net/ipv4/tcp_ipv4.c", "tcp_v4_connect"),
    "removing a shrinker": ("mm/shrinker.c", "shrinker_free"),
    "message queues": ("ipc/mqueue.c", "do_mq_timedsend"),
    "exec": ("fs/exec.c", "bprm_execve"),
    "making a pipe": ("fs/pipe.c", "alloc_pipe_info"),
}
# A function, an argument that all its work depends on, and a workload that calls it.
HOT = [("kernel/sched/fair.c", "enqueue_task_fair", "p", "stress-switch"),
       ("mm/memory.c", "handle_mm_fault", "vma", "stress-fault"),
       ("fs/pipe.c", "pipe_write", "iocb", "stress-pipe"),
       ("net/ipv4/udp.c", "udp_sendmsg", "sk", "stress-udp")]
NR_SAME = 100


@functools.cache
def traces() -> Path:
    """Nothing runs this patch, so kbench goes on until every workload is traced."""
    while "not traced yet" in str(judge(plant("kernel/reboot.c", "kernel_restart", NOP),
                                        "--guest uml")):
        pass
    tree = Path(shell(f"{VM}/kernel uml").stdout.strip())
    folder, = (TOP / "build" / tree.parent.name).glob("driver-*")
    return folder


def functions() -> list[tuple[str, list[str]]]:
    """Each function's file and names."""
    listed = json.loads((traces() / "functions.json").read_text())["functions"]
    return [(file, names) for _, file, names in listed]


def entered_by_library() -> set[str]:
    return {name for path in traces().glob("trace-*.json")
            for names in json.loads(path.read_text())["variants"].values() for name in names}


def reach() -> None:
    library = entered_by_library()
    both = library.union(*(json.loads(path.read_text())["looks"]
                           for path in traces().glob("workload-*.json")))
    row("functions of uml", "in all; entered by the library; by it or a workload")
    for folders in ("", "fs/ mm/ kernel/sched/", "fs/", "mm/", "kernel/sched/", "net/", "lib/"):
        own = [names for file, names in functions() if file.startswith(tuple(folders.split(" ")))]
        counts = [sum(not seen.isdisjoint(names) for names in own) for seen in (library, both)]
        row(f"  {folders or 'all'}",
            "; ".join([str(len(own)), *(f"{nr} ({nr / len(own):.0%})" for nr in counts)]))


def wake_always() -> str:
    return edit("fs/pipe.c", "\tif (was_empty || pipe->poll_usage)\n\t\twake_up", "\twake_up")


def rows_in_place(verdict: Json) -> list[Json]:
    return [each for each in verdict["results"] if each["suite"] == "in_place"]


def paths() -> None:
    """Nothing is named, and all workloads are traced beforehand."""
    traces()
    patches = {title: plant(*place, spin(5000)) for title, place in PATHS.items()}
    for title, patch in {**patches, "pipe_write's wake-ups": wake_always()}.items():
        start = time.monotonic()
        verdict = judge(patch, "--guest uml")
        row(f"{title}: status {verdict['status']} in {time.monotonic() - start:.0f} s",
            "".join(map(describe, rows_in_place(verdict)[:1])))


def chain(variable: str, nr: int) -> str:
    """Each multiplication waits for the one before it. Without the fences, a CPU would hide some
    20 ns of them behind the function's own work, and the true delay would not be known."""
    return (f'asm volatile("lfence; .rept {nr}; imul $1, %0, %0; .endr; lfence" : '
            f'"+r" ({variable}));')


def step_ns() -> float:
    with tempfile.TemporaryDirectory() as work:
        Path(work, "chain.c").write_text("#include <kbench/bench.h>\nstatic long value;\n"
                                         f"KBENCH_ATOMIC(chain) {{ {chain('value', 500)} }}\n")
        report = shell(f"{KBENCH} try {work}/chain.c --guest uml --format json").stdout
    return float(json.loads(report)["results"][0]["ns"] / 500)


def lengthening(file: str, function: str, argument: str, lengths: list[int]) -> list[str]:
    """A series whose first patch adds the fences, and whose others make the chain longer."""
    code = changes.text(file)
    texts = [changes.planted(code, function, chain(argument, nr))
             for nr in itertools.accumulate([0, *lengths])]
    return [changes.between(file, old, new) for old, new in zip([code, *texts], texts)]


def delays() -> None:
    """Both sides of each verdict have the fences, so that only the chain differs."""
    step = step_ns()
    lengths = [round(ns / step) for ns in (5, 20, 100)]
    for file, function, argument, workload in HOT:
        with tempfile.TemporaryDirectory() as work:
            for number, patch in enumerate(lengthening(file, function, argument, lengths), 1):
                Path(work, f"{number:04}.patch").write_text(patch)
            done = shell(f"{KBENCH} patch {work} {workload} --each --guest uml --format json",
                         check=False)
        verdicts = re.split(r'(?m)^(?=\{"format")', done.stdout)[2:]
        assert len(verdicts) == len(lengths), done.stderr
        for nr, verdict in zip(lengths, verdicts):
            timed, = rows_in_place(json.loads(verdict)["comparison"])
            margin = timed["before"] * (timed["change_high"] - timed["change_low"]) / 200
            row(f"{function}, {timed['before']:.0f} ns, under {workload}",
                f"{nr * step:.1f} as {timed['after'] - timed['before']:.1f} +/- {margin:.1f}")


def same_code() -> None:
    """One instruction that does nothing makes the function count as changed."""
    statuses = []
    for number in range(NR_SAME):
        file, function, _, workload = HOT[number % len(HOT)]
        statuses.append(judge(plant(file, function, NOP),
                              f"{workload} --guest uml --max-time 2")["status"])
    row(f"{NR_SAME} patches that add a nop: pass, alarm, no verdict",
        ", ".join(str(statuses.count(status)) for status in (0, 1, 4)))


def contention() -> None:
    name, function = "fs/file.c", "alloc_fd"
    old = changes.definition(changes.text(name, "next"), function)
    patch = edit(name, old, re.sub(r"\n\{\n", "\n{\n\tatomic_inc(&nr_taken);\n", old, 1).join(
        ["static atomic_t nr_taken;\n", ""]), "next")
    for cpus in (1, 2):
        verdict = judge(patch, f"--guest uml-next --cpus {cpus}")
        row(f"a global atomic in {function}, {cpus} CPUs: status {verdict['status']}",
            "".join(map(describe, (rows_in_place(verdict) or verdict["results"])[:1])))


SECTIONS = {"reach": reach, "paths": paths, "delays": delays, "same-code": same_code,
            "shared-atomic": contention}
