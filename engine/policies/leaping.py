"""What a leap needs to know about an arm: the worst that k more rewards can do, and their joint draw."""

import math
from typing import Any, ClassVar

from banditsweep.engine.component import Component
from banditsweep.engine.families.base import Family
from banditsweep.engine.families.normal import Normal
from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.policies.records import Totals

LOG_ODDS = 46.0
"""A leap's bound fails with probability at most e⁻⁴⁶ ≈ 10⁻²⁰."""


class Leap(Component):
    record: ClassVar[Any]

    def worst(self, arm: Any, k: float) -> Any:
        """A record whose index is at most the arm's at any time within its next k pulls."""
        raise NotImplementedError

    def jump(self, arm: Any, k: float, rng: Stream) -> Any:
        """The record after k more pulls, in one draw."""
        raise NotImplementedError

    @property
    def jumps(self) -> bool:
        """If not, a leap still draws its rewards one by one, and saves only the indices."""
        return type(self).jump is not Leap.jump


@inline
def shortfall(k: float, variance: float, drop: float) -> float:
    """A bound on max over j ≤ k of (jμ − Sⱼ), by Bernstein's maximal inequality.

    `drop` bounds μ − X. It is 0 for a lower tail that is sub-Gaussian with this variance.
    """
    linear = LOG_ODDS * drop / 3.0
    return linear + math.sqrt(linear * linear + 2.0 * LOG_ODDS * variance * k)


@inline
def lowest_mean(total: float, count: float, k: float, mean: float, deficit: float, least: float) -> float:
    """A lower bound on (total + Sⱼ)/(count + j) for j ≤ k, given Sⱼ ≥ j·mean − deficit and Sⱼ ≥ j·least.

    Either bound is monotone in j, so its ends suffice.
    """
    likely = min((total - deficit) / count, (total + k * mean - deficit) / (count + k))
    certain = min(total / count, (total + k * least) / (count + k))
    return max(likely, certain)


class SumLeap(Leap):
    """For an index that grows with the mean of the rewards."""

    family: Family
    least: float
    drop: float
    record: ClassVar[Any] = Totals

    @property
    def jumps(self) -> bool:
        return self.family.sums_at_once

    def worst(self, arm: Totals, k: float) -> Totals:
        deficit = shortfall(k, self.family.variance, self.drop)
        mean = lowest_mean(arm.total, arm.pulls, k, self.family.mean, deficit, self.least)
        return Totals(arm.pulls + k, mean * (arm.pulls + k))

    def jump(self, arm: Totals, k: float, rng: Stream) -> Totals:
        return Totals(arm.pulls + k, arm.total + self.family.sum_of(k, rng))


def sum_leap(family: Family) -> Leap | None:
    least = family.bounds[0]
    if isinstance(family, Normal):
        return SumLeap(family, least, 0.0)
    return (
        SumLeap(family, least, family.mean - least)
        if least > -math.inf and family.variance < math.inf
        else None
    )
