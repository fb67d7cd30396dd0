# SPDX-License-Identifier: GPL-2.0-only
"""Run the named sections of the benchmark, or all of them."""

import importlib
import sys
import time
from pathlib import Path
from typing import Callable

from measure import kbench


def find_sections() -> dict[str, Callable[[], None]]:
    """Each file in this folder names its sections in a dictionary, SECTIONS."""
    sections: dict[str, Callable[[], None]] = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        for name, section in getattr(importlib.import_module(path.stem), "SECTIONS", {}).items():
            if name in sections:
                sys.exit(f"{path.name}: another file has a section {name}")
            sections[name] = section
    return sections


def main(names: list[str]) -> int:
    sections = find_sections()
    unknown = [name for name in names if name not in sections]
    if unknown:
        print(f"no section {unknown[0]}; there are {', '.join(sections)}", file=sys.stderr)
        return 2
    machine = kbench("info")["machine"]
    if machine["emulated"]:
        print("this machine is emulated, so it has no figures to give", file=sys.stderr)
        return 4
    print(f"{machine['cpu']}, {machine['cpus']} CPUs, hypervisor {machine['hypervisor']}")
    for name in names or sections:
        print(f"\n{name}", flush=True)
        start = time.monotonic()
        sections[name]()
        print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
