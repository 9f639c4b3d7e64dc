"""When a walk is so far above the boundary that it will not come back.

From step m on, a regular boundary lies under the line of slope c = θₘ/m. A walk at height d above that
line ever meets it with probability at most e^(−λd), for any λ with E e^(−λ(X₁ − X₂ − c)) ≤ 1.
"""

import math
from typing import NamedTuple

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.compiling import inline

CERTAINTY = 21.0
"""A certified walk fails later with probability under e⁻²¹ < 10⁻⁹, which bounds the relative bias."""


class Drift(NamedTuple):
    """What the certificate knows of a step X₁ − X₂."""

    gap: float
    variance: float
    drop: float
    """The furthest that it can fall below its mean."""
    hoeffding: float
    """The variance in Hoeffding's inequality."""


def drift_between(better: Family, worse: Family) -> Drift:
    (better_low, better_high), (worse_low, worse_high) = better.bounds, worse.bounds
    gap = better.mean - worse.mean
    hoeffding = ((better_high - better_low) ** 2 + (worse_high - worse_low) ** 2) / 4
    return Drift(gap, better.variance + worse.variance, gap + worse_high - better_low, hoeffding)


@inline
def escape_rate(drift: Drift, slope: float) -> float:
    """The larger of Bernstein's and Hoeffding's λ; 0 if the walk does not outrun the line."""
    lead = drift.gap - slope
    spread = min(drift.variance + 2.0 * lead * drift.drop / 3.0, drift.hoeffding)
    return 2.0 * lead / max(spread, 1e-300) if lead > 0.0 else 0.0


@inline
def safe_sum(drift: Drift, m: float, theta: float, boundary_is_regular: bool) -> float:
    """The sum at step m from which a walk is certified."""
    rate = escape_rate(drift, theta / m)
    return theta + CERTAINTY / rate if boundary_is_regular and rate > 0.0 else math.inf
