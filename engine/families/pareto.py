"""Pareto rewards, and their logarithms."""

import math
from typing import ClassVar

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import exp


@inline
def pareto_mean(shape: float, scale: float) -> float:
    return scale * shape / (shape - 1.0) if shape > 1.0 else math.inf


class Pareto(Family):
    """P(X > x) = (scale/x)^shape for x ≥ scale."""

    shape: float
    scale: float = 1.0
    draw_ns: ClassVar[float] = 3.0

    def __post_init__(self) -> None:
        require(self.shape > 0 and self.scale > 0, "a Pareto arm needs shape > 0 and scale > 0")

    @property
    def mean(self) -> float:
        return pareto_mean(self.shape, self.scale)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.scale, math.inf

    def draw(self, rng: Stream) -> float:
        # The cap keeps sums of 10¹⁵ rewards finite; it binds only for shapes under 0.06.
        return min(self.scale * exp(rng.standard_exponential() / self.shape), 1e290)


class LogPareto(Family):
    """The logarithm of a Pareto reward, which cannot overflow: `least` plus an exponential."""

    shape: float
    least: float
    draw_ns: ClassVar[float] = 2.0

    @property
    def mean(self) -> float:
        return self.least + 1 / self.shape

    def draw(self, rng: Stream) -> float:
        return self.least + rng.standard_exponential() / self.shape
