"""UCB-UNIFORM (section 5)."""

from typing import Any, ClassVar, NamedTuple

from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import exp, expm1
from banditsweep.engine.policies.leaping import Leap
from banditsweep.engine.ranking.model import Model


class Extremes(NamedTuple):
    pulls: float = 0.0
    low: float = 1e300
    high: float = -1e300


class UniformModel(Model):
    """The score of [â, â + e^radius·(b̂ − â)], from the least and greatest rewards."""

    record: ClassVar[Any] = Extremes
    leaps_when_tied: ClassVar[bool] = False
    index_ns: ClassVar[float] = 2.0

    def observe(self, arm: Extremes, reward: float, rng: Stream) -> Extremes:
        return Extremes(arm.pulls + 1.0, min(arm.low, reward), max(arm.high, reward))

    def estimates(self, arm: Extremes) -> tuple[float, float]:
        return arm.low, arm.high

    def truth(self, arm: Any) -> tuple[float, float]:
        return arm.low, arm.high

    def optimism(self, first: float, second: float, radius: float) -> float:
        return self.score.uniform(first, first + exp(radius) * (second - first))

    def leap(self, arm: Any) -> Leap:
        return ExtremesLeap(arm.low, arm.high)


class ExtremesLeap(Leap):
    low: float
    high: float
    record: ClassVar[Any] = Extremes

    def worst(self, arm: Extremes, k: float) -> Extremes:
        """The range seen so far, slid down to the true lower end."""
        return Extremes(arm.pulls + k, self.low, self.low + (arm.high - arm.low))

    def jump(self, arm: Extremes, k: float, rng: Stream) -> Extremes:
        """The greatest of k uniforms, then the least of the k − 1 below it."""
        high = self.high + (self.high - self.low) * expm1(-rng.standard_exponential() / k)
        low = self.low - (high - self.low) * expm1(-rng.standard_exponential() / (k - 1.0))
        return Extremes(arm.pulls + k, min(arm.low, low), max(arm.high, high))
