"""Beta rewards, and their exponential tilts."""

import math
from typing import ClassVar

import numpy as np

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.alias import alias_table, pick
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.samplers import gamma_acceptance, try_boosted_beta


class Beta(Family):
    """Beta(cμ, c(1 − μ)), with μ = `mean` and c = `concentration`."""

    mean: float = 0.5
    concentration: float = 4.0
    draw_ns: ClassVar[float] = 8.0

    def __post_init__(self) -> None:
        require(0 < self.mean < 1, "a Beta mean must lie in (0, 1)")
        require(self.concentration > 0, "concentration must be positive")

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def variance(self) -> float:
        return self.mean * (1 - self.mean) / (self.concentration + 1)

    @property
    def a(self) -> float:
        return self.concentration * self.mean

    @property
    def b(self) -> float:
        return self.concentration * (1 - self.mean)

    @property
    def boosts_a(self) -> bool:
        return bool(self.a < 1)

    @property
    def boosts_b(self) -> bool:
        return bool(self.b < 1)

    def draw(self, rng: Stream) -> float:
        return try_boosted_beta(rng, self.a, self.b, self.boosts_a, self.boosts_b)

    def tilted(self, tilt: float) -> tuple[Family, float]:
        return tilt_beta(self.a, self.b, 0, 1, tilt)


class BetaMixture(Family):
    """origin + span·Beta(a + J, b), where J has the chances in `mixing`."""

    a: float
    b: float
    origin: float
    span: float
    mixing: Floats
    draw_ns: ClassVar[float] = 14.0

    @property
    def mean(self) -> float:
        shapes = self.a + np.arange(len(self.mixing))
        return self.origin + self.span * float(np.sum(self.mixing * shapes / (shapes + self.b)))

    @property
    def attempts(self) -> Floats:
        """The alias table for J.

        A rejected attempt draws J again, so each J is proposed in inverse proportion to its acceptance.
        """
        return alias_table(
            self.mixing / gamma_acceptance(self.a + (self.a < 1) + np.arange(len(self.mixing)))
        )

    def draw(self, rng: Stream) -> float:
        j = pick(rng, self.attempts, len(self.attempts))
        return self.origin + self.span * try_boosted_beta(rng, self.a + j, self.b, self.a < 1.0, self.b < 1.0)


def tilt_beta(a: float, b: float, low: float, high: float, tilt: float) -> tuple[Family, float]:
    """The tilt of low + (high − low)·Beta(a, b), and its log moment generating function.

    Expanding e^(tx) = Σ tʲxʲ/j! makes it a mixture of Beta(a + j, b) with weights tʲ·E[Xʲ]/j!.
    A negative tilt is a positive one seen from the other end.
    """
    origin, span = (low, high - low) if tilt >= 0 else (high, low - high)
    a, b = (a, b) if tilt >= 0 else (b, a)
    t = max(tilt * span, 1e-300)
    j = np.arange(math.ceil(t + 10 * math.sqrt(t) + 40))
    log_weights = np.concatenate([[0.0], np.cumsum(np.log(t * (a + j) / ((a + b + j) * (j + 1))))])
    weights = np.exp(log_weights - log_weights.max())
    log_mgf = tilt * origin + log_weights.max() + math.log(weights.sum())
    return BetaMixture(a, b, origin, span, weights / weights.sum()), float(log_mgf)
