# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark library on the newest kernel, through x86-64's wrappers, and under KASAN."""

import pytest

from debug.test_debug import NO_LEAKS
from operations import FILES, RUN, assert_all_ran, run_all, with_module

pytestmark = pytest.mark.long


@pytest.mark.parametrize("guest", ["uml-next", "x86", "debug"])
def test_every_operation_runs_and_passes_its_check(guest, tmp_path):
    """A warning of the kernel's fails the boot."""
    steps = {"threads": with_module("kfifo", f"kbench kfifo --threads 2 {RUN}")}
    if guest == "debug":
        steps["leaks"] = NO_LEAKS
    if guest == "uml-next":
        # A busy host runs both of its CPUs on one core, and a drained sample then rightly refuses
        # this operation. A cold run is not drained.
        steps["remote_free"] = with_module("remote_free", f"kbench remote_free --cold {RUN}")
    run = run_all(guest, tmp_path, **steps)
    for name in FILES:
        assert_all_ran(run[name], name)
    # The bodies share their file's variables.
    assert run["threads"].status in (2, 4) and "does not apply" in run["threads"].err
    if guest == "debug":
        run["leaks"].ok()
