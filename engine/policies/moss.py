"""Anytime MOSS, after Audibert and Bubeck, and Degenne and Perchet."""

import math
from collections.abc import Sequence
from typing import ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import log
from banditsweep.engine.policies.base import Now, Policy, pulls_at_level
from banditsweep.engine.policies.records import Totals


class MOSS(Policy):
    """mean + √(max(0, ln(n/(K·t)))/t)."""

    monotone: ClassVar[bool] = True
    ignores_location: ClassVar[bool] = True
    index_ns: ClassVar[float] = 0.7

    def level(self, now: Now) -> float:
        return log(now.n / now.arms)

    def summary(self, arm: Totals) -> tuple[float, float, float]:
        return arm.total / arm.pulls, log(arm.pulls), 1.0 / arm.pulls

    def index(self, summary: tuple[float, float, float], level: float, rng: Stream) -> float:
        mean, log_pulls, inverse = summary
        return mean + math.sqrt(max(0.0, level - log_pulls) * inverse)

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        return pulls_at_level(arms, 0.7)
