"""Rewards on a lattice: one coin flip, or the mean of several."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.alias import alias_table, pick
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.samplers import binomial


class Bernoulli(Family):
    """1 with probability `mean`, else 0."""

    mean: float = 0.5
    draw_ns: ClassVar[float] = 0.5

    def __post_init__(self) -> None:
        require(0 <= self.mean <= 1, "a coin's mean must lie in [0, 1]")

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def variance(self) -> float:
        return self.mean * (1 - self.mean) / self.lattice_steps

    @property
    def lattice_steps(self) -> int:
        return 1

    def draw(self, rng: Stream) -> float:
        return 1.0 if rng.random() < self.mean else 0.0

    def sum_of(self, k: float, rng: Stream) -> float:
        return binomial(rng, k * self.lattice_steps, self.mean) / self.lattice_steps

    def lattice(self) -> Floats:
        mass = np.ones(1)
        for _ in range(self.lattice_steps):
            mass = np.convolve(mass, [1 - self.mean, self.mean])
        return mass

    def tilted(self, tilt: float) -> tuple[Family, float]:
        heads = self.mean * math.exp(tilt / self.lattice_steps)
        total = heads + (1 - self.mean)
        return replace(self, mean=heads / total), self.lattice_steps * math.log(total)


class Binomial(Bernoulli):
    """The mean of `draws` coin flips."""

    draws: int = 10
    draw_ns: ClassVar[float] = 1.5

    @property
    def lattice_steps(self) -> int:
        return int(self.draws)

    @property
    def slots(self) -> Floats:
        return alias_table(self.lattice())

    def draw(self, rng: Stream) -> float:
        return pick(rng, self.slots, len(self.slots)) / self.draws
