"""Uniform rewards."""

from typing import ClassVar, Self

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.families.beta import tilt_beta
from banditsweep.engine.jit.rng import Stream


class Uniform(Family):
    """Uniform on [low, high]."""

    low: float
    high: float
    draw_ns: ClassVar[float] = 1.0

    def __post_init__(self) -> None:
        require(self.low < self.high, "a uniform arm needs low < high")

    @classmethod
    def with_mean(cls, mean: float) -> Self:
        """The widest one in [0, 1] with this mean: μ ± min(μ, 1 − μ)."""
        return cls(max(0.0, 2 * mean - 1), min(1.0, 2 * mean))

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def variance(self) -> float:
        return (self.high - self.low) ** 2 / 12

    def draw(self, rng: Stream) -> float:
        return self.low + (self.high - self.low) * rng.random()

    def tilted(self, tilt: float) -> tuple[Family, float]:
        return tilt_beta(1, 1, self.low, self.high, tilt)

    def moved(self, offset: float) -> Family:
        return Uniform(self.low + offset, self.high + offset)
