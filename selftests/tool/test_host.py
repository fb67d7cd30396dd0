# SPDX-License-Identifier: GPL-2.0-only
"""Which of the host's CPUs a guest gets, on made-up /sys trees."""

from pathlib import Path

import pytest

from support import VM, sh

CPU, PMU = "devices/system/cpu/cpu", "bus/event_source/devices/"
SMT = {f"{CPU}{cpu}/topology/thread_siblings_list": f"{cpu & ~1}-{cpu | 1}" for cpu in range(4)}
HYBRID = {**SMT, PMU + "cpu_core/cpus": "0-3", PMU + "cpu_atom/cpus": "4-7"}
BIG_LITTLE = {PMU + "armv8_cortex_a55/cpus": "0-3", PMU + "armv8_cortex_a76/cpus": "4-5,7",
              **{f"{CPU}{cpu}/cpu_capacity": 400 if cpu < 4 else 1017 + cpu for cpu in range(8)}}


@pytest.mark.parametrize("files, allowed, current, chosen", [
    ({}, "0-1,5", 1, "1 5 0"),
    (SMT, "0-3", 0, "0 2 1 3"),
    (SMT, "0-3", 3, "3 0 1 2"),
    (HYBRID, "0-7", 6, "0 2 1 3"),
    (HYBRID, "5-6", 6, "6 5"),
    (BIG_LITTLE, "0-5,7", 0, "4 5 7"),
])
def test_a_guest_gets_whole_cores_of_the_fastest_kind(files, allowed, current, chosen):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    assert sh(f"set -eu; . {VM}/lib.sh; . {VM}/host.sh; sysfs=.; choose_cpus {allowed} {current}; "
              'echo "${host_cpus[*]}"').ok() == chosen + "\n"
