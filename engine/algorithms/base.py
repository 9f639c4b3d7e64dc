"""What every algorithm for countably many arms provides."""

from typing import NamedTuple, Protocol

from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Loop


class Curves(NamedTuple):
    """Each has shape (trials, points)."""

    regret: Floats
    epochs: Floats
    holds_best: Floats


class Strategy(Protocol):
    """An algorithm with its settings, on one reservoir."""

    def loop(self, horizon: int) -> Loop:
        """How many trials run in step, and the rough cost of one."""

    def simulate(self, trials: int, points: Floats, entropy: Entropy) -> Curves: ...

    def notes(self) -> list[str]: ...
