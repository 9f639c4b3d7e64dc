"""Thompson sampling with a uniform prior, after Agrawal and Goyal."""

from typing import ClassVar

from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.samplers import try_boosted_beta
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.policies.records import Totals


class BetaThompson(Policy):
    """A draw from Beta(1 + W, 1 + t − W), where a reward x adds 1 to W with probability x."""

    needs_unit_rewards: ClassVar[bool] = True
    heavy_tailed: ClassVar[bool] = True
    index_ns: ClassVar[float] = 5.0

    def observe(self, arm: Totals, reward: float, rng: Stream) -> Totals:
        return Totals(arm.pulls + 1.0, arm.total + (1.0 if rng.random() < reward else 0.0))

    def index(self, summary: Totals, level: float, rng: Stream) -> float:
        return try_boosted_beta(rng, 1.0 + summary.total, 1.0 + summary.pulls - summary.total, False, False)
