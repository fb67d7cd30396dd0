# SPDX-License-Identifier: GPL-2.0-only
"""Result files with made-up times, for suites that the tool has never heard of."""

import os
import random

from support import sample, save


def suite(about=None, **roles):
    """Each parameter's role, or its whole description."""
    params = {name: role if isinstance(role, dict) else {"role": role or "none"}
              for name, role in roles.items()}
    return {"params": params, **(about or {})}


def result(variant, ns, more=None, **params):
    return {"suite": "made", "side": "kernel", "variant": variant, "params": params, "ghz": 3.0,
            "quality": "quiet", "ns": ns, "ns_low": 0.997 * ns, "ns_high": 1.003 * ns,
            "samples": [[ns] * 3] * 8, **(more or {})}


def placed(times, **more):
    """What a result has whose placements took these times."""
    rounds = range(4)
    return {"samples": [[ns * (1 + turn / 1e4)] * 3 for turn in rounds for ns in times],
            "replicas": [[place + 1, turn, False] for turn in rounds
                         for place in range(len(times))], **more}


def write(results, about=None, name="made.json", **run):
    report = sample()
    save(name, {**report, "run": {**report["run"], **run}, "suites": {"made": about or suite()},
                "results": results, "omitted": []})


def patched():
    """The arguments that print a patch which gains 20%, over eight placements."""
    write([result("walk", 104 * factor, placed([(100 + i) * factor for i in range(8)], arm=arm))
           for arm, factor in (("before", 1), ("after", 0.8), ("control", 1))],
          suite({"placements": 8}))
    return "report made.json"


def nights():
    """The arguments that print 24 nights, of which the last 12 are 10% slower."""
    noise = random.Random(1)
    os.makedirs("nights", exist_ok=True)
    for night in range(24):
        ns = (100 if night < 12 else 110) * noise.gauss(1, 0.003)
        write([result("walk", ns)], name=f"nights/night-{night:02}.json",
              date=f"2026-01-{night + 1:02}T00:00:00Z")
    return "history nights"
