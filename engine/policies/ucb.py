"""UCB(ρ), after Auer, Cesa-Bianchi and Fischer."""

import math
from collections.abc import Sequence
from typing import ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import log
from banditsweep.engine.policies.base import Now, Policy, pulls_at_level
from banditsweep.engine.policies.records import Totals


class UCB(Policy):
    """mean + √(ρ ln n / t), for an arm with t pulls after n plays. UCB1 is ρ = 2."""

    rho: float = 2.0
    monotone: ClassVar[bool] = True
    ignores_location: ClassVar[bool] = True

    def level(self, now: Now) -> float:
        return math.sqrt(self.rho * log(now.n))

    def summary(self, arm: Totals) -> tuple[float, float]:
        inverse = 1.0 / arm.pulls
        return arm.total * inverse, math.sqrt(inverse)

    def index(self, summary: tuple[float, float], level: float, rng: Stream) -> float:
        mean, inverse_root = summary
        return mean + level * inverse_root

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        return pulls_at_level(arms, self.rho)
