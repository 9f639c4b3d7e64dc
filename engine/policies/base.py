"""What a playing rule is: a few small functions that both loops call."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from banditsweep.engine.component import Component
from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.policies.leaping import Leap, sum_leap
from banditsweep.engine.policies.records import Moments, Totals, add_to_moments


class Now(NamedTuple):
    n: float
    """Plays so far; for countably many arms, plays of the arms held."""
    arms: float
    top: float
    """The largest first entry of any arm's summary, if the policy `compares`."""


class Policy(Component):
    """Play each arm once, then the arm with the largest `index`, ties uniformly at random.

    Only `index` is required. `level` and `summary` take out of it the work that depends on the clock
    alone, and the work that changes only when the arm is played.
    """

    record: ClassVar[Any] = Totals
    """What is kept about an arm: a named tuple of floats with defaults, `pulls` first."""
    monotone: ClassVar[bool] = False
    """Declares that the index draws nothing, never falls as n or the arm's mean grows, and never rises
    with its pulls at a fixed mean. Leaps rely on it."""
    compares: ClassVar[bool] = False
    needs_unit_rewards: ClassVar[bool] = False
    ignores_location: ClassVar[bool] = False
    """Adding one constant to all rewards changes no choice."""
    heavy_tailed: ClassVar[bool] = False
    """It can neglect an arm for so long that ALG's regret has a heavy tail."""
    index_ns: ClassVar[float] = 0.3
    """The rough cost of an index in lanes."""
    leap_effort: ClassVar[float] = 1.0
    """Roughly how many leaps it needs for each that UCB needs."""

    def level(self, now: Now) -> float:
        return now.n

    def summary(self, arm: Any) -> Any:
        return arm

    def index(self, summary: Any, level: float, rng: Stream) -> float:
        """Larger is played first. Returning NaN rejects a random index, and it is drawn again."""
        raise NotImplementedError(f"{type(self).__name__} needs a method index(self, arm, n, rng)")

    def observe(self, arm: Any, reward: float, rng: Stream) -> Any:
        """The arm's record after one more reward."""
        return Totals(arm.pulls + 1.0, arm.total + reward)

    def explore(self, now: Now) -> float:
        """The chance of playing a uniformly random arm instead. It must not rise with n."""
        return 0.0

    def overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Policy, method)

    @property
    def table_bytes(self) -> int:
        """The room that each arm in play needs beyond its record."""
        return 0

    def with_room_for(self, arm_count: int) -> "Policy":
        return self

    def start(self, arm: Family, position: int) -> tuple[float, ...]:
        return tuple(self.record())

    def opening(self, arm: Family) -> int:
        """How often the arm is played before its index is used."""
        return 1

    def source(self, arm: Family) -> Family:
        """The law of what `observe` is shown."""
        return arm

    def leap(self, arm: Family) -> Leap | None:
        return sum_leap(arm) if self.monotone and not self.overrides("observe") else None

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        """Roughly each arm's pulls / ln n, infinite for a best arm. It prices leaps."""
        return pulls_at_level(arms, 2.0)

    def runs_when_tied(self, arm: Family, horizon: float) -> float:
        """Roughly how often the lead passes between equal best arms. Without noise they alternate."""
        return 15 * math.sqrt(horizon / min(arm.variance, 1.0)) if arm.variance else horizon

    def summary_size(self) -> int:
        return len(self._trial_summary())

    def rehearse(self) -> None:
        now = Now(10.0, 2.0, 0.6)
        float(
            self.index(self._trial_summary(), self.level(now), np.random.default_rng(0)) + self.explore(now)
        )

    def _trial_summary(self) -> Any:
        arm = self.record()
        for reward in (0.25, 1.0, 0.5, 0.0, 0.75):
            arm = self.record(*self.observe(arm, reward, np.random.default_rng(0)))
        return self.summary(arm)


class MomentsPolicy(Policy):
    """A policy that sees each arm's `pulls`, `mean` and `squares`, the sum of squared deviations."""

    record: ClassVar[Any] = Moments

    def observe(self, arm: Any, reward: float, rng: Stream) -> Any:
        return add_to_moments(arm, 1.0, reward, 0.0)


def pulls_at_level(arms: Sequence[Family], level: float) -> list[float]:
    """level/Δ² for each arm."""
    best = max(arm.mean for arm in arms)
    return [level / max((best - arm.mean) ** 2, 1e-300) if arm.mean < best else math.inf for arm in arms]
