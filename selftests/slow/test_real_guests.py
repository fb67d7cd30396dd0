# SPDX-License-Identifier: GPL-2.0-only
"""Tracers, landing pads, programs and a distribution's configuration, on x86-64 and arm64."""

import os
import shutil
from pathlib import Path

import pytest

from bench.changes import edit, plant, spin
from patched import body, judge, run
from support import KBENCH, SELFTESTS, built_kernel, driver, kernel, need, sh, vm

pytestmark = pytest.mark.long
DESCRIPTOR = SELFTESTS / "contract/descriptor.c"
COUNT = "--metric instructions"
SELECT = "(echo 16 >/proc/kbench_copies) 2>/dev/null && echo selected || echo refused"
STRESSORS = "--pipe 2 --switch 2 --fault 2 --udp 2 --fork 1"
SOAK_SECONDS = int(os.environ.get("KBENCH_SOAK", 600))


@pytest.mark.parametrize("arch", ["x86_64", "arm64"])
def test_a_function_with_a_kprobe_or_a_tracer_is_left_alone(arch):
    tree = built_kernel("6.12", arch)
    if "CONFIG_STACKTRACE=y" not in (tree / ".config").read_text():
        tree = driver("kbuild.workspace").derive(
            driver("kbuild.tree").Tree(tree), "other", {},
            driver("kbuild.options").Settings({"CONFIG_STACKTRACE": "y"})).path
    run(plant("fs/file.c", "alloc_fd", spin(9)), f"{DESCRIPTOR} --kdir {tree} --module out.ko").ok()
    traces = "CONFIG_FUNCTION_TRACER=y" in (tree / ".config").read_text()
    tracing = f"""mount -t tracefs none /sys/kernel/tracing && cd /sys/kernel/tracing
        echo alloc_fd >set_ftrace_filter; echo function >current_tracer; {SELECT}
        echo nop >current_tracer; {SELECT}""" * traces
    done = vm(f"--kdir {tree} --candidate {SELFTESTS}/probe --copy out.ko", f"""
        insmod out.ko; insmod /probe.ko; {SELECT}; rmmod probe; sleep 2; {SELECT}; {tracing}
        rmmod kbench_copies""")
    assert done.ok().split() == ["refused", "selected"] * (1 + traces)


def test_the_address_of_a_sealed_function_is_refused():
    patch = edit("fs/file.c", "\tfd = start;\n",
                 '\tfd = start;\n\tasm volatile("" : : "r" (expand_files));\n')
    done = run(patch, f"{DESCRIPTOR} --guest x86 --module out.ko")
    assert done.status == 4 and "sealed" in done.err


@pytest.mark.parametrize("arch, triplet", [("x86_64", "x86_64"), ("arm64", "aarch64")])
def test_instructions_are_counted_in_place(arch, triplet):
    """The host's own programs may be for another machine, so this one stands in for true too."""
    tree = built_kernel("6.12", arch)
    Path("dups.c").write_text("#include <unistd.h>\nint main(int nr, char **words) "
                              "{ for (int i = 0; i < 3000 * (nr - 1); i++) close(dup(1)); }")
    sh(f"{triplet}-linux-gnu-gcc -static dups.c -o dups && mkdir bin && cp dups bin/true").ok()
    Path("test.diff").write_text(plant("fs/file.c", "alloc_fd", 'asm(".rept 50; nop; .endr");'))
    done = sh(f"PATH=$PWD/bin:$PATH kbench patch test.diff --kdir {tree} {COUNT} --format csv "
              "-- ./dups many", None)
    names, row = (line.split(",") for line in done.out.splitlines())
    found = dict(zip(names, row))
    assert (done.status, found["suite"], found["variant"]) == (1, "in_place", "alloc_fd"), done.err
    assert float(found["after"]) - float(found["before"]) == pytest.approx(50, abs=4)


def test_switching_in_place_under_stress_ng_on_several_cpus(tmp_path):
    """An emulated guest gives no verdict, so this drives the stages. Any report is a crash."""
    need("stress-ng")
    Path("test.diff").write_text("".join(plant(*place, spin(3)) for place in (
        ("kernel/sched/fair.c", "enqueue_task_fair"), ("mm/memory.c", "handle_mm_fault"),
        ("fs/pipe.c", "pipe_write"), ("net/core/dev.c", "__netif_receive_skb_one_core"))))
    source, kernels, changes, choice, module, rounds, program, in_place = map(driver, (
        "stages.source", "stages.kernel", "stages.changes", "stages.choice", "stages.module",
        "measure.rounds", "measure.program", "measure.in_place"))
    request = driver("request").Request(tmp_path, "patch", str(KBENCH), guest="debug", cpus=4,
                                        operands=("test.diff",), timeout=900)
    stress = program.Program("stress", [shutil.which("stress-ng"), *STRESSORS.split()],
                             Path("/tmp"))
    origin = kernels.origin_of(request, True)
    change, = source.read(request, origin.source)
    built = kernels.for_change(request, origin, change, [], [stress])
    found = changes.compare_edited(request, built, built.kernel, change, [], [stress])
    copies = module.of_copies(request, found, choice.Choice(None, None), 4)
    measured = rounds.measure(request, copies.session, stress,
                              rounds.Schedule(0, SOAK_SECONDS, nr_placements=4), "switching")
    timed = in_place.read(measured.tallies, len(copies.plan.entries), 4)
    print({number: each.nr_calls for number, each in timed.items()})
    assert len(timed) == 4 and min(each.nr_calls for each in timed.values()) > 1000


def test_debians_configuration_and_code_that_it_builds_as_a_module():
    config = kernel("x86-6.12") / ".config"
    assert "CONFIG_CRC7=m" in config.read_text()
    source = body("sum", 'kb_keep(crc7_be(0, "sixteen bytes...", 16));', "#include <linux/crc7.h>")
    verdict = judge(plant("lib/crc7.c", "crc7_be", spin(1000)),
                    f"{source} --guest x86 --config {config} {COUNT}")
    assert verdict.is_slower().coverage == {"crc7_be": "measured"}
