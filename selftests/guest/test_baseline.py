# SPDX-License-Identifier: GPL-2.0-only
"""kbench.sh must fail, and not skip or pass, when it could not check its baseline."""

import pytest

from support import SAMPLE, SELFTESTS, boot, kunit

SCRIPT = "KBENCH_ARGS='memset -s 64 --gate off' sh kbench.sh"


@pytest.fixture(scope="module")
def run():
    return boot(f"--copy {SELFTESTS}/kbench.sh --copy {SAMPLE}", {
        "unreadable": f"echo '{{' >bad.json; KBENCH_BASELINE=bad.json {SCRIPT}",
        "unchecked": f"KBENCH_BASELINE={SAMPLE.name} {SCRIPT}",
    })


@pytest.mark.parametrize("step", ["unreadable", "unchecked"])
def test_it_is_not_ok(run, step):
    counts = kunit(run[step].out)
    assert run[step].status == 1 and counts["failed"] > 0 and counts["errors"] == 0
