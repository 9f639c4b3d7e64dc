"""Normal rewards."""

import math
from typing import ClassVar

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.rng import Stream


class Normal(Family):
    """Normal with standard deviation `sd`."""

    mean: float = 0.0
    sd: float = 1.0
    draw_ns: ClassVar[float] = 2.0

    def __post_init__(self) -> None:
        require(self.sd > 0, "a normal arm needs sd > 0")

    @property
    def variance(self) -> float:
        return self.sd**2

    def draw(self, rng: Stream) -> float:
        return self.mean + self.sd * rng.standard_normal()

    def sum_of(self, k: float, rng: Stream) -> float:
        return k * self.mean + math.sqrt(k) * self.sd * rng.standard_normal()

    def moved(self, offset: float) -> Family:
        return Normal(self.mean + offset, self.sd)
