"""Thompson sampling with a standard normal prior, after Agrawal and Goyal."""

import math
from typing import ClassVar

from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.policies.records import Totals


class GaussianThompson(Policy):
    """A normal draw with mean total/(t + 1) and variance 1/(t + 1)."""

    index_ns: ClassVar[float] = 1.5

    def summary(self, arm: Totals) -> tuple[float, float]:
        variance = 1.0 / (arm.pulls + 1.0)
        return arm.total * variance, math.sqrt(variance)

    def index(self, summary: tuple[float, float], level: float, rng: Stream) -> float:
        mean, sd = summary
        return mean + sd * rng.standard_normal()
