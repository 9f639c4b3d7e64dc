"""Walker's alias method: a draw from any finite distribution for the price of one uniform."""

import numpy as np

from banditsweep.engine.jit.compiling import inline, routine
from banditsweep.engine.jit.memory import Floats, Pointer
from banditsweep.engine.jit.rng import Stream


@routine
def build_alias(slots: Pointer, size: int) -> None:
    """Turn (probability·size, anything) pairs into (chance of keeping the slot, its alias), in place."""
    large = 0
    for slot in range(size):
        slots[2 * slot + 1] = slot
    for slot in range(size):
        small = slot
        while slots[2 * small] < 1.0 and slots[2 * small + 1] == small:
            while large < size and slots[2 * large] < 1.0:
                large += 1
            if large == size:  # Only rounding error is left.
                return
            slots[2 * small + 1] = large
            slots[2 * large] -= 1.0 - slots[2 * small]
            small = large


def alias_table(weights: Floats) -> Floats:
    slots = np.repeat(weights * (len(weights) / weights.sum()), 2).tolist()
    build_alias(slots, len(weights))
    return np.array(slots)


@inline
def pick(rng: Stream, slots: Pointer, length: int) -> float:
    """A position drawn from an alias table of `length` floats."""
    spot = rng.random() * (length >> 1)
    slot = int(spot)
    keep, alias = slots[np.uint64(2 * slot)], slots[np.uint64(2 * slot + 1)]
    return float(slot) if spot - slot < keep else float(alias)
