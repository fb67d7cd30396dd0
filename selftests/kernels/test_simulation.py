# SPDX-License-Identifier: GPL-2.0-only
"""The verdicts' error rates, on ten times as many tables as the unit test has time for."""

from support import BUILD, SELFTESTS, make, sh


def test_false_alarms_coverage_and_power():
    make(SELFTESTS, f"{BUILD}/selftests/simulation_test")
    assert " fail:0 " in sh(f"KBENCH_EFFORT=10 {BUILD}/selftests/simulation_test").ok()
