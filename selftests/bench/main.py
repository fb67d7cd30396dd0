# SPDX-License-Identifier: GPL-2.0-only
"""Run the named sections of the benchmark, or all of them."""

import sys
from typing import Callable

import peers
import suites
import verdicts
from measure import kbench

SECTIONS: dict[str, Callable[[], None]] = {
    "peers": peers.find_bit,
    "steadiness": peers.steadiness,
    "busy": peers.busy,
    "scans": suites.scans,
    "copies": suites.copies,
    "costs": suites.costs,
    "counters": suites.counters,
    "verdicts": verdicts.alarms,
    "small": verdicts.small,
    "kernels": verdicts.kernels,
}


def main(names: list[str]) -> int:
    unknown = [name for name in names if name not in SECTIONS]
    if unknown:
        print(f"no section {unknown[0]}; there are {', '.join(SECTIONS)}", file=sys.stderr)
        return 2
    machine = kbench("info")["machine"]
    if machine["emulated"]:
        print("this machine is emulated, so it has no figures to give", file=sys.stderr)
        return 4
    print(f"{machine['cpu']}, {machine['cpus']} CPUs, hypervisor {machine['hypervisor']}")
    for name in names or SECTIONS:
        print(f"\n{name}", flush=True)
        SECTIONS[name]()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
