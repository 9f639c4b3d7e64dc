"""The equality test's threshold sequence Θ."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from banditsweep.engine.component import Component
from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.base import require
from banditsweep.engine.jit.compiling import kernel
from banditsweep.engine.jit.memory import Floats, pointers
from banditsweep.engine.jit.packing import Packed, pack, unpack
from banditsweep.engine.jit.vmath import log

_KNOTS = np.unique(np.round(np.geomspace(1, 2.0**40, 161)))


class Knots(NamedTuple):
    """Θ at geometrically spaced steps."""

    steps: list[float]
    thetas: list[float]
    falling: list[float]
    """Minus the slope after each knot, lowered where need be so that the slope never rises."""
    sums: list[list[float]]
    """Up to each knot, Σ length·slopeᵖ for p = 0, 1, 2."""


class Threshold(Component):
    """Two arms are discarded at the first m with |Σⱼ≤ₘ (X₁ⱼ − X₂ⱼ)| < theta(m)."""

    regular: ClassVar[bool] = False
    """Declares that θₘ never falls and θₘ/m never rises. Certificates and leaps rely on it."""

    def theta(self, m: float) -> float:
        raise NotImplementedError(f"{type(self).__name__} needs a method theta(self, m)")

    @property
    def regular_from(self) -> float:
        return 1.0 if self.regular else math.inf

    def notes(self) -> list[str]:
        return []

    def at(self, steps: Floats) -> Floats:
        return np.array([self.theta(m) for m in steps.tolist()], dtype=float)

    @cached_property
    def knots(self) -> Knots:
        thetas, lengths = self.at(_KNOTS), np.diff(_KNOTS)
        slopes = np.minimum.accumulate(np.diff(thetas) / lengths)
        sums = np.zeros((3, len(_KNOTS)))
        np.cumsum([lengths, lengths * slopes, lengths * slopes * slopes], axis=1, out=sums[:, 1:])
        return Knots(_KNOTS.tolist(), thetas.tolist(), (-slopes).tolist(), sums.tolist())

    @cached_property
    def _packed(self) -> Packed:
        return pack(self, ["theta"])

    def table(self, last: int) -> Floats:
        """θ₀ = 0, θ₁, ..., θ at `last`."""
        blueprint, numbers = self._packed
        thetas = np.zeros(last + 1)
        _tabulator(blueprint)(numbers, thetas)
        if np.isnan(thetas).any():
            raise SweepError(f"{self} gives NaN at m = {np.isnan(thetas).argmax()}")
        return thetas

    def rehearse(self) -> None:
        steps, thetas = np.array(self.knots.steps), np.array(self.knots.thetas)
        steady = (np.diff(thetas) >= 0) & (np.diff(thetas / steps) <= 1e-12 * (thetas / steps)[1:])
        if self.regular and not steady.all():
            raise SweepError(
                f"{self} declares regular = True, but θ falls or θ/m rises "
                f"after m = {steps[steady.argmin()]:g}"
            )


@cache
def _tabulator(blueprint: Any) -> Callable[[Floats, Floats], None]:
    @kernel
    def tabulate(numbers: Floats, thetas: Floats) -> None:
        threshold, out = unpack(blueprint, pointers(numbers)), pointers(thetas)
        for m in range(1, len(thetas)):
            out[m] = threshold.theta(float(m))

    return tabulate


class PaperThreshold(Threshold):
    """θₘ = m·√((4 ln x + γ ln ln x)/x) with x = m + m0 (Kalvit and Zeevi, Proposition 1)."""

    m0: float = 4000.0
    gamma: float = 2.1

    def __post_init__(self) -> None:
        logarithm = math.log(self.m0 + 1)
        require(4 * logarithm + self.gamma * math.log(logarithm) > 0, "θ₁ is undefined at this m0 and gamma")

    def theta(self, m: Any) -> Any:
        x = m + self.m0
        return m * np.sqrt((4.0 * log(x) + self.gamma * log(log(x))) / x)

    def at(self, steps: Floats) -> Floats:
        return np.asarray(self.theta(steps))

    @property
    def regular_from(self) -> float:
        """ln x/x and ln ln x/x both fall from x = 6 on."""
        return max(1.0, math.ceil(6 - self.m0))

    def notes(self) -> list[str]:
        first = self.knots.thetas[0]
        failed = {f"θ₁ = {first:.3g} ≥ 1": first >= 1, "m0 < 11": self.m0 < 11, "γ ≤ 2": self.gamma <= 2}
        reasons = ", ".join(reason for reason, holds in failed.items() if holds)
        return [f"outside Proposition 1's conditions: {reasons}"] if reasons else []
