"""UCB-PARETO (section 3). It works on the logarithms of the rewards."""

import math
from typing import Any, ClassVar, NamedTuple

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.families.pareto import LogPareto
from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import exp
from banditsweep.engine.policies.leaping import Leap, lowest_mean, shortfall
from banditsweep.engine.ranking.divergences import log_lower_root
from banditsweep.engine.ranking.model import Model


class Excess(NamedTuple):
    pulls: float = 0.0
    least: float = 1e300
    excess: float = 0.0
    """Σ (x − least)."""


@inline
def _merged(arm: Excess, pulls: float, least: float, excess: float) -> Excess:
    low = min(arm.least, least)
    lifted = arm.pulls * (arm.least - low) + pulls * (least - low)
    return Excess(arm.pulls + pulls, low, arm.excess + excess + lifted)


class ParetoModel(Model):
    """The score at (α̂·L⁻(radius), β̂), infinite once that shape is at most `floor`.

    β̂ is the least reward and α̂ = (t − 1)/Σ ln(X/β̂).
    """

    floor: float = 0.0
    record: ClassVar[Any] = Excess
    index_ns: ClassVar[float] = 7.0

    def observe(self, arm: Excess, reward: float, rng: Stream) -> Excess:
        return _merged(arm, 1.0, reward, 0.0)

    def estimates(self, arm: Excess) -> tuple[float, float]:
        return (arm.pulls - 1.0) / arm.excess, exp(arm.least)

    def truth(self, arm: Any) -> tuple[float, float]:
        require(arm.shape > self.floor, f"a Pareto arm's shape must exceed floor = {self.floor:g}")
        return arm.shape, arm.scale

    def optimism(self, first: float, second: float, radius: float) -> float:
        shape = first * exp(log_lower_root(radius))
        return self.score.pareto(shape, second) if shape > self.floor else math.inf

    def source(self, arm: Any) -> Family:
        return LogPareto(arm.shape, math.log(arm.scale))

    def leap(self, arm: Any) -> Leap:
        return ExcessLeap(arm.shape, math.log(arm.scale))


class ExcessLeap(Leap):
    shape: float
    least: float
    record: ClassVar[Any] = Excess

    def worst(self, arm: Excess, k: float) -> Excess:
        """The least reward falls to the true scale, and the excess grows as slowly as it can."""
        mean = 1.0 / self.shape - (arm.least - self.least)
        deficit = shortfall(k, 1.0 / (self.shape * self.shape), 0.0)
        each = lowest_mean(arm.excess, arm.pulls - 1.0, k, mean, deficit, 0.0)
        return Excess(arm.pulls + k, self.least, each * (arm.pulls + k - 1.0))

    def jump(self, arm: Excess, k: float, rng: Stream) -> Excess:
        """The least of k exponentials is exponential, and their excess over it an independent gamma."""
        least = self.least + rng.standard_exponential() / (k * self.shape)
        return _merged(arm, k, least, rng.standard_gamma(k - 1.0) / self.shape)
