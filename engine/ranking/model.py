"""Cowan and Katehakis's generic policy, written once for every model."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.fingerprint import is_ours
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import log
from banditsweep.engine.policies.base import Now, Policy
from banditsweep.engine.ranking.scores import Score


class Model(Policy):
    """The index is sup{s(g) : KL(f̂, g) < ln n/(t − d̃)} (equation 6), after n₀ = min{t : t > d̃} pulls.

    A model supplies its record, the two `estimates` that describe f̂, and that supremum as `optimism`.
    """

    score: Score
    d_tilde: float = 2.0
    monotone: ClassVar[bool] = True
    leap_effort: ClassVar[float] = 2.0
    least_sample: ClassVar[int] = 2
    """The fewest rewards that give an estimate."""
    leaps_when_tied: ClassVar[bool] = True
    """Whether two best arms take turns in long runs, as they do if the estimates' noise is of order 1/√t."""

    def estimates(self, arm: Any) -> tuple[float, float]:
        raise NotImplementedError

    def truth(self, arm: Any) -> tuple[float, float]:
        """What `estimates` tends to."""
        raise NotImplementedError

    def optimism(self, first: float, second: float, radius: float) -> float:
        raise NotImplementedError

    def discount(self, arm: Any) -> float:
        """d̃(t)."""
        return self.d_tilde

    def level(self, now: Now) -> float:
        return log(now.n)

    def summary(self, arm: Any) -> tuple[float, float, float]:
        first, second = self.estimates(arm)
        return first, second, 1.0 / (arm.pulls - self.discount(arm))

    def index(self, summary: Any, level: float, rng: Stream) -> float:
        return self.optimism(summary[0], summary[1], level * summary[2])

    def summary_size(self) -> int:
        return 3

    def opening(self, arm: Family) -> int:
        return max(math.floor(self.d_tilde) + 1, self.least_sample)

    def runs_when_tied(self, arm: Family, horizon: float) -> float:
        return 25 * math.sqrt(horizon) if self.leaps_when_tied and arm.variance else horizon

    def check(self, arms: Sequence[Family]) -> None:
        """Raise `Undefined` for an arm outside the model."""
        for arm in arms:
            self.truth(arm)

    def divergence_to(self, arm: Family, rank: float) -> float:
        """M (equation 3): the least radius at which the true law's optimism reaches `rank`."""
        # A user's score may depend on globals that have changed since it was last seen.
        solve = _least_radius if is_ours(type(self.score)) else _least_radius.__wrapped__
        return solve(self, self.truth(arm), rank)

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        return inverse_divergences([self] * len(arms), arms)


def best_arms(ranks: Sequence[float]) -> list[bool]:
    """Which ranks equal the largest, up to the rounding of the numbers typed."""
    best = max(ranks)
    return [best - rank <= 1e-15 * abs(best) for rank in ranks]


def inverse_divergences(models: Sequence[Model], arms: Sequence[Family]) -> list[float]:
    """1/M for each arm, and ∞ for a best arm."""
    ranks = [models[0].score.rank(arm) for arm in arms]
    best = max(ranks)
    rows = zip(models, arms, best_arms(ranks), strict=True)
    return [math.inf if tied else 1 / model.divergence_to(arm, best) for model, arm, tied in rows]


@lru_cache(maxsize=1 << 14)
def _least_radius(model: Model, truth: tuple[float, float], rank: float) -> float:
    from scipy.optimize import brentq

    def excess(log_radius: float) -> float:
        value = model.optimism(*truth, math.exp(log_radius))
        return math.atan((value - rank) / (abs(rank) or 1.0)) or 1e-300

    low, high = -68.0, math.log(300)
    if not excess(high) > 1e-300 and model.optimism(*truth, 30.0) < rank:
        return math.inf
    return math.exp(low if excess(low) > 0 else brentq(excess, low, high, xtol=1e-13, maxiter=500))
