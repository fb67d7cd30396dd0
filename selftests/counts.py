# SPDX-License-Identifier: GPL-2.0-only
"""What vm/run --count promises in every guest."""

import pytest

from support import SELFTESTS, boot

COUNT = "--side kernel --metric instructions --format json"
# The last is longer than any kernel's tick, and the one before is most of the usual one.
LENGTHS = [5, 103, 20003, 3000003, 12000003]
STEPS = {
    "loops": f"insmod /exact.ko && kbench exact --length {','.join(map(str, LENGTHS))} {COUNT}",
    "saved": "kbench exact --side kernel -e instructions -o saved.json >/dev/null && "
             "kbench report saved.json --format json",
    "sleeps": f"kbench exact -f sleep --length 5,200005 {COUNT}",
    "batches": f"kbench exact -f batches --length 103 {COUNT}",
    "allocator": f"kbench alloc -f kmalloc --bytes 64 --batch 8 {COUNT}",
}


def take(guest):
    """The counts of each step."""
    run = boot(f"--guest {guest} --count --candidate {SELFTESTS}/candidates", STEPS)
    return {name: [result["counters"]["instructions"]["per_op"] for result in done.results()]
            for name, done in run.items()}


def check(counts):
    assert counts["loops"] == pytest.approx(LENGTHS, 0.001)
    assert counts["saved"] == counts["loops"][:3]
    # The call of the loop is a few instructions, and a tick would be thousands.
    assert counts["loops"][3] - LENGTHS[3] < 30
    # Going to sleep and waking are counted, and the million nanoseconds between are not.
    short, long = counts["sleeps"]
    assert 500 < short < 10000 and long - short == pytest.approx(200000, 0.002)
    assert counts["batches"] == pytest.approx([103], 0.02)
    assert counts["allocator"][0] > 20
