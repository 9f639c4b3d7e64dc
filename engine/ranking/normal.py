"""The three normal policies (section 6)."""

import math
from typing import Any, ClassVar, NamedTuple

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import expm1
from banditsweep.engine.policies.base import MomentsPolicy
from banditsweep.engine.policies.leaping import LOG_ODDS, Leap, lowest_mean, shortfall, sum_leap
from banditsweep.engine.policies.records import Moments, add_to_moments
from banditsweep.engine.ranking.divergences import upper_root
from banditsweep.engine.ranking.model import Model


class NormalMeanModel(Model, MomentsPolicy):
    """μ̂ + σ̂·√(e^(2·radius) − 1), where σ̂² divides by t − 1."""

    index_ns: ClassVar[float] = 1.7

    def estimates(self, arm: Moments) -> tuple[float, float]:
        return arm.mean, math.sqrt(arm.squares / (arm.pulls - 1.0))

    def truth(self, arm: Any) -> tuple[float, float]:
        return arm.mean, arm.sd

    def optimism(self, first: float, second: float, radius: float) -> float:
        return self.score.normal(first + second * math.sqrt(expm1(2.0 * radius)), second)

    def leap(self, arm: Any) -> Leap:
        return LowMeanLeap(arm.mean, arm.sd)


class NormalVarianceModel(NormalMeanModel):
    """The score at the variance σ̂²/L⁺(2·radius)."""

    index_ns: ClassVar[float] = 7.0
    leap_effort: ClassVar[float] = 6.0

    def optimism(self, first: float, second: float, radius: float) -> float:
        return self.score.normal(first, second / math.sqrt(upper_root(2.0 * radius)))

    def leap(self, arm: Any) -> Leap:
        return HighVarianceLeap(arm.mean, arm.sd)


class KnownSpread(NamedTuple):
    pulls: float = 0.0
    total: float = 0.0
    sd: float = 1.0


class KnownVarianceModel(Model):
    """The score at the mean μ̂ + σ·√(2·radius), with the arm's true σ."""

    d_tilde: float = 1.0
    record: ClassVar[Any] = KnownSpread
    least_sample: ClassVar[int] = 1
    index_ns: ClassVar[float] = 0.9

    def start(self, arm: Any, position: int) -> tuple[float, ...]:
        return KnownSpread(sd=arm.sd)

    def observe(self, arm: KnownSpread, reward: float, rng: Stream) -> KnownSpread:
        return KnownSpread(arm.pulls + 1.0, arm.total + reward, arm.sd)

    def estimates(self, arm: KnownSpread) -> tuple[float, float]:
        return arm.total / arm.pulls, arm.sd

    def truth(self, arm: Any) -> tuple[float, float]:
        return arm.mean, arm.sd

    def optimism(self, first: float, second: float, radius: float) -> float:
        return self.score.normal(first + second * math.sqrt(2.0 * radius), second)

    def leap(self, arm: Family) -> Leap | None:
        return sum_leap(arm)


class LowMeanLeap(Leap):
    mean: float
    sd: float
    record: ClassVar[Any] = Moments

    def worst(self, arm: Moments, k: float) -> Moments:
        """The mean falls as far as it can, and the squares do not grow."""
        deficit = shortfall(k, self.sd * self.sd, 0.0)
        mean = lowest_mean(arm.mean * arm.pulls, arm.pulls, k, self.mean, deficit, -math.inf)
        return Moments(arm.pulls + k, mean, arm.squares)

    def jump(self, arm: Moments, k: float, rng: Stream) -> Moments:
        """The mean of k normals, and their independent χ² squares."""
        mean = self.mean + self.sd * rng.standard_normal() / math.sqrt(k)
        return add_to_moments(arm, k, mean, 2.0 * self.sd * self.sd * rng.standard_gamma(0.5 * (k - 1.0)))


class HighVarianceLeap(LowMeanLeap):
    def worst(self, arm: Moments, k: float) -> Moments:
        """The squares grow by at most Σ (X − μ̂)², a non-central χ² with Birgé's upper tail."""
        variance, offset = self.sd * self.sd, (arm.mean - self.mean) ** 2
        surplus = (
            2.0 * math.sqrt(LOG_ODDS * k * variance * (variance + 2.0 * offset)) + 2 * LOG_ODDS * variance
        )
        each = -lowest_mean(-arm.squares, arm.pulls - 1.0, k, -(variance + offset), surplus, -math.inf)
        return Moments(arm.pulls + k, arm.mean, each * (arm.pulls + k - 1.0))
