# SPDX-License-Identifier: GPL-2.0-only
"""What a cached guest adds to every kbench try."""

import statistics

from measure import VM, shell, timed

NR_BOOTS = 5


def startup() -> None:
    for guest in ("uml", "uml-next"):
        command = f"{VM}/run --guest {guest} -- true"
        shell(command)
        seconds = statistics.median(timed(command)[0] for _ in range(NR_BOOTS))
        print(f"{guest}: {seconds:.2f} s to boot, load the module and end (median of {NR_BOOTS})")


SECTIONS = {"startup": startup}
