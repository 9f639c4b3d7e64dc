"""Thompson sampling with a uniform prior, after Agrawal and Goyal."""

from typing import ClassVar

from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.samplers import gamma_constants, try_gamma_pair
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.policies.records import Totals


class BetaThompson(Policy):
    """A draw from Beta(1 + W, 1 + t − W), where a reward x adds 1 to W with probability x."""

    needs_unit_rewards: ClassVar[bool] = True
    heavy_tailed: ClassVar[bool] = True
    index_ns: ClassVar[float] = 7.0

    def observe(self, arm: Totals, reward: float, rng: Stream) -> Totals:
        return Totals(arm.pulls + 1.0, arm.total + (1.0 if rng.random() < reward else 0.0))

    def summary(self, arm: Totals) -> tuple[float, float, float, float]:
        return (*gamma_constants(1.0 + arm.total), *gamma_constants(1.0 + arm.pulls - arm.total))

    def index(self, summary: tuple[float, float, float, float], level: float, rng: Stream) -> float:
        wins, losses = try_gamma_pair(rng, (summary[0], summary[1]), (summary[2], summary[3]))
        return wins / (wins + losses)
