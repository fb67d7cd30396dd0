# SPDX-License-Identifier: GPL-2.0-only
"""Judge a patch whose two sides cannot share a kernel, by booting one for each."""

import functools
from pathlib import Path
from typing import Callable

from bind import module, suites
from bind.placements import NR_OFFSETS
from guest import boot
from guest.boot import Report, Session
from guest.turns import USUAL_BOOTS, Side, boot_in_turns
from kbuild import relink
from kbuild.version import Version
from system import FAILED, SKIPPED, Failure, parallel
from trial import one_boot
from trial.trial import SIDES, Trial

# Padding these objects moves all that is linked after them too.
MOST_PADDED = 32

# It is given the name of the side, and a title for the progress line.
Measure = Callable[[str, Session, str], Report]


def sessions_of(trial: Trial, side: int, nr_placements: int) -> list[Session]:
    """Each link of a kernel has other addresses, and so needs a module of its own."""
    tree, version = trial.trees[side], trial.analysis.versions[side]
    padded = [str(Path(unit.name).with_suffix(".o")) for unit in trial.analysis.of_kernel
              if any(unit.identity(name) in trial.runs for name in unit.functions)]
    sessions = []
    for image in relink.images(tree, padded[:MOST_PADDED], nr_placements):
        kernel = version.kernel.with_tree(version.tree, image.vmlinux)
        benchmarks = [suites.find(kernel, operand, trial.request.value("reserved")) for operand in
                      dict.fromkeys(each.benchmark.operand for each in trial.chosen)]
        linked = Version(kernel, version.name, trial.files[side])
        plan = module.plan_alone(linked, benchmarks, nr_placements)
        sessions.append(Session(kernel, module.build(kernel, plan), boot=["--image", image.boot]))
    return sessions


def make_sessions(trial: Trial) -> list[list[Session]]:
    """Counts do not depend on where the code lies."""
    nr_placements = 1 if trial.request.counts else NR_OFFSETS
    return parallel(lambda side: sessions_of(trial, side, nr_placements), (0, 1))


def boot_both(trial: Trial, sessions: list[list[Session]], measure: Measure) -> list[Path]:
    """Returns the two folders of result files."""
    def one(side: int, session: Session, title: str) -> Report:
        try:
            return measure(SIDES[side], session, title)
        except boot.Crash as crash:
            raise Failure(FAILED if side else SKIPPED,
                          f"the kernel {SIDES[side]} the patch crashed, warned or hung",
                          crash.details) from None

    sides = [Side(trial.request.work / name, [functools.partial(one, side, session)
                                              for session in sessions[side]])
             for side, name in enumerate(SIDES)]
    # More boots would only time wrong code, or count the same again.
    boot_in_turns(sides, 1 if trial.request.counts else USUAL_BOOTS, one_boot.failure_in)
    return [side.folder for side in sides]
