"""Rewards with no noise."""

from typing import ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream


class Constant(Family):
    """Always `mean`."""

    mean: float = 0.5
    draw_ns: ClassVar[float] = 0.2

    @property
    def bounds(self) -> tuple[float, float]:
        return self.mean, self.mean

    def draw(self, rng: Stream) -> float:
        return self.mean

    def sum_of(self, k: float, rng: Stream) -> float:
        return k * self.mean

    def tilted(self, tilt: float) -> tuple[Family, float]:
        return self, tilt * self.mean
