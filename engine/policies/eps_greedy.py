"""εₙ-greedy, after Auer, Cesa-Bianchi and Fischer."""

import math
from collections.abc import Sequence
from typing import ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.policies.base import Now, Policy
from banditsweep.engine.policies.records import Totals


class EpsilonGreedy(Policy):
    """A random arm with probability εₙ = min(1, cK/n), otherwise the largest mean."""

    c: float = 5.0
    monotone: ClassVar[bool] = True
    ignores_location: ClassVar[bool] = True
    heavy_tailed: ClassVar[bool] = True

    def explore(self, now: Now) -> float:
        return min(1.0, self.c * now.arms / now.n)

    def summary(self, arm: Totals) -> tuple[float]:
        return (arm.total / arm.pulls,)

    def index(self, summary: tuple[float], level: float, rng: Stream) -> float:
        return summary[0]

    def runs_when_tied(self, arm: Family, horizon: float) -> float:
        return 10 * self.c * math.log(horizon + 1) if arm.variance else horizon

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        return [self.c if pulls < math.inf else pulls for pulls in super().pulls_per_log(arms)]
