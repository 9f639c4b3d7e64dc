"""Classic KL-UCB, after Garivier and Cappé."""

import math
from typing import Any, ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.policies.records import Totals
from banditsweep.engine.ranking.divergences import bernoulli_kl, bernoulli_upper_bound, unit_mean
from banditsweep.engine.ranking.model import Model


class BernoulliModel(Model):
    """The largest q with t·kl(mean, q) ≤ ln n. It is valid for any rewards in [0, 1]."""

    d_tilde: float = 0.0
    least_sample: ClassVar[int] = 1
    index_ns: ClassVar[float] = 11.0
    leap_effort: ClassVar[float] = 0.9

    def estimates(self, arm: Totals) -> tuple[float, float]:
        return unit_mean(arm), 0.0

    def truth(self, arm: Any) -> tuple[float, float]:
        return arm.mean, 0.0

    def optimism(self, first: float, second: float, radius: float) -> float:
        return bernoulli_upper_bound(first, radius)

    def divergence_to(self, arm: Family, rank: float) -> float:
        return float(bernoulli_kl(arm.mean, rank)) if rank < 1 else math.inf
