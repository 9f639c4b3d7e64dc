"""Two reward distributions under the test, and what can be said of them without simulating."""

import math
from bisect import bisect_left
from functools import cached_property

import numpy as np

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.survival.certificate import drift_between, safe_sum
from banditsweep.engine.survival.threshold import Threshold

STEP_LIMIT = 2_000_000
"""If a typical surviving walk is not certified by this step, β is only bounded."""


class Pair:
    def __init__(self, better: Family, worse: Family, threshold: Threshold) -> None:
        self.better, self.worse, self.threshold = better, worse, threshold
        self.drift = drift = drift_between(better, worse)
        self.rise = better.bounds[1] - worse.bounds[0]
        self.reach = max(self.rise, drift.drop - drift.gap)
        """The largest size of a step."""
        self.certifiable = threshold.regular_from < math.inf and self.reach < math.inf
        self.lattice_steps = math.lcm(better.lattice_steps, worse.lattice_steps)

    def step_law(self, better: Family, worse: Family) -> Floats:
        """The chances of −d, ..., d lattice steps, for this pair or a tilt of it."""
        spread = np.zeros((2, self.lattice_steps + 1))
        for row, family in zip(spread, (better, worse), strict=True):
            row[:: self.lattice_steps // family.lattice_steps] = family.lattice()
        return np.convolve(spread[0], spread[1][::-1])

    @property
    def impossible(self) -> bool:
        """β = 0: the walk has no drift, or the boundary starts out of its reach."""
        if not self.certifiable:
            return self.drift.gap == 0 and self.threshold.knots.thetas[-1] > self.reach
        knots = self.threshold.knots
        early = zip(knots.steps[:6], knots.thetas[:6], strict=True)
        return self.drift.gap == 0 or any(theta > m * self.rise for m, theta in early)

    @cached_property
    def certified_by(self) -> float:
        """The step at which a walk on its mean path is certified."""
        if not self.certifiable:
            return math.inf
        steps, thetas = self.threshold.knots[:2]

        def certified(knot: int) -> bool:
            m = steps[knot]
            return self.drift.gap * m >= safe_sum(
                self.drift, m, thetas[knot], m >= self.threshold.regular_from
            )

        knot = bisect_left(range(len(steps)), True, key=certified)
        return steps[knot] if knot < len(steps) else math.inf

    def _lag(self, first: int = 0) -> float:
        """Σₘ (θ′ₘ − Δ)₊² from knot `first` on: how hard the boundary runs away from the walk's drift."""
        knots, gap = self.threshold.knots, self.drift.gap
        last = max(first, bisect_left(knots.falling, -gap))
        lengths, slopes, squares = (sums[last] - sums[first] for sums in knots.sums)
        return max(0.0, squares - 2 * gap * slopes + gap * gap * lengths)

    @property
    def steep_until(self) -> float:
        """The step after which the drift outruns the boundary."""
        return self.threshold.knots.steps[bisect_left(self.threshold.knots.falling, -self.drift.gap)]

    @property
    def log_upper_bound(self) -> float:
        """A Chernoff bound on ln β, from where the boundary is too wide to jump across."""
        first = min(bisect_left(self.threshold.knots.thetas, self.reach), len(self.threshold.knots.steps) - 1)
        return -self._lag(first) / (2 * max(self.drift.hoeffding, 1e-300))

    @cached_property
    def log_guess(self) -> float:
        """ln β to within a few units, to choose methods and price cells.

        It is the Gaussian large-deviation cost E of following the boundary, a term in ∛E for staying above
        it, and the chance of a good start.
        """
        if self.impossible:
            return -math.inf
        variance = min(max(self.drift.variance, 1e-300), 1e300)
        first = max(0.0, self.threshold.knots.thetas[0] - self.drift.gap) ** 2
        cost = (first + self._lag()) / (2 * variance)
        lead = max(self.drift.gap + self.threshold.knots.falling[0], self.drift.gap / 4)
        return -cost - 3.3 * math.cbrt(cost) + math.log(min(1.0, 0.5 * lead / variance))
