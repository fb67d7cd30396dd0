# SPDX-License-Identifier: GPL-2.0-only
"""The main job on the guests that are slow to build or to boot."""

import math
from pathlib import Path

import pytest

from everywhere import Everywhere, answers_of, boot_everywhere
from kernels.test_more_kernels import assert_a_hang_is_located
from patched import body
from support import SAMPLE, boot, driver, sh, vm

FOREIGN = [pytest.param(name, marks=pytest.mark.long) for name in ("arm", "riscv64", "s390x")]


class Test(Everywhere):
    @pytest.fixture(scope="class", params=["uml-next", "x86-6.1", "x86-6.12", "arm64-next", "rt",
                                           "i386", "debug", *FOREIGN])
    def run(self, request):
        return boot_everywhere(request.param)


def test_the_newest_user_mode_linux_has_two_cpus():
    assert vm("--guest uml-next", "nproc").ok() == "2\n"


def test_with_tree_rcu_only_what_hands_work_on_is_charged_for_a_grace_period():
    Path("frees.c").write_text("""#include <kbench/bench.h>
#include <linux/slab.h>
static void end(struct rcu_head *head) { kfree(head); }
KBENCH(now) { struct rcu_head *it = kmalloc(32, GFP_KERNEL); kb_keep(it); kfree(it); }
KBENCH(later) { struct rcu_head *it = kmalloc(32, GFP_KERNEL); if (it) call_rcu(it, end); }
""")
    results = sh("kbench try frees.c --guest uml-next --gate off --format json").results()
    assert {each["variant"]: "handed_on" in each.get("caveats", {}) for each in results} == {
        "now": False, "later": True}


def queueing_on(cpu):
    source = body(
        "queued", f"queue_work_on({cpu}, system_wq, &items[nr++ % 64]);",
        "#include <linux/workqueue.h>", "static struct work_struct items[64]; static u32 nr;",
        "static void work(struct work_struct *it) { for (int i = 0; i < 9999; i++) barrier(); }",
        "KBENCH_SETUP() { for (int i = 0; i < 64; i++) INIT_WORK(&items[i], work); }",
        "KBENCH_TEARDOWN() { for (int i = 0; i < 64; i++) flush_work(&items[i]); }")
    return sh(f"kbench try {source} --guest uml-next --gate off --format json")


def test_user_mode_linux_times_a_work_item_only_on_the_measuring_cpu():
    assert "handed_on" in queueing_on("raw_smp_processor_id()").results()[0]["caveats"]
    elsewhere = queueing_on("!raw_smp_processor_id()")
    assert elsewhere.status == 4 and "another CPU" in elsewhere.out


def test_a_hang_on_one_of_two_cpus_is_located(tmp_path):
    assert_a_hang_is_located("uml-next", tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("guest, twin", [("riscv64", "x86-6.12"), ("s390x", "x86-6.12"),
                                         ("arm", "i386")])
def test_checksums_equal_those_of_x86_with_the_same_word(guest, twin):
    ours, theirs = (answers_of(boot_everywhere(each)) for each in (guest, twin))
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 100
    # These two read their input in the CPU's byte order.
    native = {"csum_partial", "jhash"} if guest == "s390x" else set()
    assert {cell[1] or cell[0] for cell in shared if ours[cell] != theirs[cell]} == native


@pytest.mark.parametrize("guest", FOREIGN)
def test_a_result_file_reads_the_same_on_both_machines(guest):
    run = boot(f"--guest {guest} --copy {SAMPLE}", {
        "saved": "kbench memset -s 8 --gate off -o a.json >/dev/null && cat a.json",
        "its_own": "kbench report a.json --format csv",
        "ours": f"kbench report {SAMPLE.name} --format csv",
    })
    assert sh("kbench report - --format csv", stdin=run["saved"].ok()).ok() == run["its_own"].ok()
    assert sh(f"kbench report {SAMPLE} --format csv").ok() == run["ours"].ok()


def test_more_than_4_gib_of_copies_on_32_bits():
    args = "memcpy -s 4M --side kernel --format json"
    whole, cut = (vm("--guest i386", f"kbench {args} {count}").results()[0]
                  for count in ("-l 1100", "-l 1000000 --max-time 2"))
    assert whole["operations"] * whole["bytes"] >= 1100 << 22
    assert 0 < cut["ns"] < math.inf and 0 < cut["operations"] < 1000000


def test_an_arm64_host_gets_kbuilds_programs_for_itself(monkeypatch, tmp_path):
    stock = driver("guests.stock")
    monkeypatch.setattr(stock, "HOST", driver("kbuild.tree").ARCHITECTURES["arm64"])
    stock.fetch_kernel(tmp_path, "bookworm", "arm64", "6.12-cloud-arm64")
    for program in ("basic/fixdep", "mod/modpost"):
        assert "AArch64" in sh(f"readelf -h tree/scripts/{program}").ok()
