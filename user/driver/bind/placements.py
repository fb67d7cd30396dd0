# SPDX-License-Identifier: GPL-2.0-only
"""Where each function goes in each copy. The same code can be far slower at another address."""

import random

from bind.arm import Arm
from bind.objects import Piece, stable

LINE, STEP, PAGE = 64, 16, 4096
NR_OFFSETS = LINE // STEP
# The multiplication table of GF(4). Its rows give mutually orthogonal Latin squares (Bose, 1938),
# so two functions that use different rows meet at every pair of offsets once in 16 placements.
PRODUCTS = ((0, 0, 0, 0), (0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2))

Key = tuple[str, str]


def key_of(piece: Piece) -> Key:
    """Equal for the same function in every arm."""
    return piece.owner.name, stable(piece.section.name)


def is_placed(piece: Piece) -> bool:
    return piece.section.is_code and bool(piece.symbols)


def offsets(arms: list[Arm], placement: int) -> dict[Key, int]:
    """Where in a copy each function starts, unless its own alignment moves it on.

    All arms get the same offsets, and each four placements in a row give a function each of
    the four 16-byte offsets in a cache line.
    """
    room: dict[Key, int] = {}
    step: dict[Key, int] = {}
    loops = set()
    for arm in arms:
        for piece in filter(is_placed, arm.pieces):
            key, alignment = key_of(piece), piece.section.alignment
            room[key] = max(room.get(key, 0), piece.end + alignment)
            step[key] = min(step.get(key, STEP), max(alignment, 1))
            if piece.owner in arm.benchmarks:
                loops.add(key)

    chance = random.Random(placement)
    block, turn = divmod(placement, NR_OFFSETS)
    found, line = {}, chance.randrange(PAGE // LINE)
    for index, key in enumerate(room):
        # With several arms, the benchmarks' loops and the kernel's routines never share a row.
        row = index % 4 if len(arms) == 1 else 0 if key in loops else 1 + index % 3
        offset = turn ^ PRODUCTS[row][block % NR_OFFSETS]
        found[key] = line * LINE + offset * STEP + chance.randrange(0, STEP, step[key])
        line += 2 + room[key] // LINE + chance.randrange(4)
    return found
