"""What a reward distribution must, and may, provide."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from banditsweep.engine.component import Component
from banditsweep.engine.errors import Undefined
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream


class Family(Component):
    """A reward distribution. Give it a `mean` (a parameter or a property) and a `draw`.

    Everything else is optional, and each declaration unlocks what relies on it:
    `bounds` gives β's certificate and leaps, `variance` tightens both, `sum_of` makes a leap one draw,
    and `tilted` lets `method=rare` reach events that splitting alone cannot.
    """

    draw_ns: ClassVar[float] = 10.0
    """The rough cost of a draw. Costs size blocks and choose loops; nothing is timed."""

    if TYPE_CHECKING:

        @property
        def mean(self) -> float: ...

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest possible reward."""
        return -math.inf, math.inf

    @property
    def variance(self) -> float:
        """The variance or an upper bound on it; by default the largest that `bounds` allow."""
        low, high = self.bounds
        return (high - self.mean) * (self.mean - low) if high - low < math.inf else math.inf

    def draw(self, rng: Stream) -> float:
        """One reward (compiled). Returning NaN rejects the attempt, and it is made again."""
        raise NotImplementedError(f"{type(self).__name__} needs a method draw(self, rng)")

    def sum_of(self, k: float, rng: Stream) -> float:
        """The sum of k rewards, drawn at once (compiled)."""
        raise NotImplementedError

    @property
    def sums_at_once(self) -> bool:
        return type(self).sum_of is not Family.sum_of

    @property
    def in_unit_interval(self) -> bool:
        low, high = self.bounds
        return low >= 0 and high <= 1

    @property
    def lattice_steps(self) -> int:
        """d if every reward is one of 0, 1/d, ..., 1, with the chances that `lattice` gives; else 0."""
        return 0

    def lattice(self) -> Floats:
        raise NotImplementedError

    def tilted(self, tilt: float) -> "tuple[Family, float] | None":
        """The law with density ∝ e^(tilt·x) against this one, and ln E e^(tilt·X)."""
        return None

    def moved(self, offset: float) -> "Family | None":
        """The law of X + offset, for a location family."""
        return None

    def rehearse(self) -> None:
        float(self.draw(np.random.default_rng(0)) + self.mean)
        if self.sums_at_once:
            float(self.sum_of(2.0, np.random.default_rng(0)))


def require(condition: bool, message: str) -> None:
    if not condition:
        raise Undefined(message)
