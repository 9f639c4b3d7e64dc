"""IMED, after Honda and Takemura."""

from collections.abc import Sequence
from typing import ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import log
from banditsweep.engine.policies.base import Now, Policy, pulls_at_level
from banditsweep.engine.policies.records import Totals
from banditsweep.engine.ranking.divergences import bernoulli_kl, unit_mean


class IMED(Policy):
    """The least t·kl(mean, best mean) + ln t, with the Bernoulli divergence."""

    monotone: ClassVar[bool] = True
    compares: ClassVar[bool] = True
    needs_unit_rewards: ClassVar[bool] = True
    heavy_tailed: ClassVar[bool] = True
    index_ns: ClassVar[float] = 2.2
    leap_effort: ClassVar[float] = 0.4

    def level(self, now: Now) -> float:
        return now.top

    def summary(self, arm: Totals) -> tuple[float, float, float]:
        return unit_mean(arm), arm.pulls, log(arm.pulls)

    def index(self, summary: tuple[float, float, float], level: float, rng: Stream) -> float:
        mean, pulls, log_pulls = summary
        return -(pulls * bernoulli_kl(mean, level) + log_pulls)

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        return pulls_at_level(arms, 0.5)
