"""Rewards given as values with weights."""

from typing import ClassVar

import numpy as np

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.alias import alias_table, pick
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream


class Empirical(Family):
    """One of `values`, with chances in proportion to `weights` (equal by default)."""

    values: tuple[float, ...]
    weights: tuple[float, ...] = ()
    draw_ns: ClassVar[float] = 1.5

    def __post_init__(self) -> None:
        require(np.ndim(self.values) == 1 and len(self.values) > 0, "values must be a non-empty list")
        if self.weights != ():
            require(np.shape(self.weights) == np.shape(self.values), "give one weight for each value")
            require(min(self.weights) >= 0 < sum(self.weights), "weights must be at least 0, and not all 0")

    @property
    def chances(self) -> Floats:
        weights = np.array(self.weights or np.ones(len(self.values)), dtype=float)
        return np.asarray(weights / weights.sum())

    @property
    def slots(self) -> Floats:
        return alias_table(self.chances)

    @property
    def mean(self) -> float:
        return float(np.sum(self.chances * self.values))

    @property
    def bounds(self) -> tuple[float, float]:
        possible = np.array(self.values)[self.chances > 0]
        return float(possible.min()), float(possible.max())

    @property
    def variance(self) -> float:
        return float(np.sum(self.chances * (np.array(self.values) - self.mean) ** 2))

    def draw(self, rng: Stream) -> float:
        return self.values[int(pick(rng, self.slots, len(self.slots)))]

    def tilted(self, tilt: float) -> tuple[Family, float]:
        top = max(tilt * bound for bound in self.bounds)
        weights = self.chances * np.exp(np.minimum(tilt * np.array(self.values) - top, 0))
        return Empirical(self.values, tuple(weights)), top + float(np.log(weights.sum()))
