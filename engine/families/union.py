"""Rewards that are uniform on a union of intervals."""

from itertools import pairwise
from typing import ClassVar

import numpy as np

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.alias import alias_table, pick
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream


class Union(Family):
    """Uniform on disjoint `intervals` in [0, 1]."""

    intervals: tuple[tuple[float, float], ...]
    draw_ns: ClassVar[float] = 4.0

    def __post_init__(self) -> None:
        pairs = isinstance(self.intervals, tuple) and all(np.shape(pair) == (2,) for pair in self.intervals)
        require(
            pairs and len(self.intervals) > 0, "intervals must be a non-empty list of [left, right] pairs"
        )
        for left, right in self.intervals:
            require(left < right, f"the interval [{left:g}, {right:g}] is empty")
            require(left >= 0 and right <= 1, f"the interval [{left:g}, {right:g}] is not inside [0, 1]")
        for first, second in pairwise(sorted(self.intervals)):
            require(first[1] <= second[0], f"the intervals {list(first)} and {list(second)} overlap")

    @property
    def lefts(self) -> Floats:
        return np.array([left for left, _ in self.intervals], dtype=float)

    @property
    def widths(self) -> Floats:
        return np.array([right - left for left, right in self.intervals], dtype=float)

    @property
    def slots(self) -> Floats:
        return alias_table(self.widths)

    @property
    def length(self) -> float:
        """The total length, rounded so that unions typed to be equally long are."""
        return round(float(self.widths.sum()), 14)

    @property
    def mean(self) -> float:
        return float(np.average(self.lefts + self.widths / 2, weights=self.widths))

    @property
    def bounds(self) -> tuple[float, float]:
        return min(self.intervals)[0], max(self.intervals)[1]

    def draw(self, rng: Stream) -> float:
        piece = np.uint64(pick(rng, self.slots, len(self.slots)))
        return float(self.lefts[piece] + self.widths[piece] * rng.random())
