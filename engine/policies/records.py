"""What policies keep about an arm."""

from typing import NamedTuple

from banditsweep.engine.jit.compiling import inline


class Totals(NamedTuple):
    pulls: float = 0.0
    total: float = 0.0


class Moments(NamedTuple):
    pulls: float = 0.0
    mean: float = 0.0
    squares: float = 0.0


@inline
def add_to_moments(arm: Moments, pulls: float, mean: float, squares: float) -> Moments:
    """Merge a further sample's moments into an arm's (Chan, Golub and LeVeque)."""
    step = mean - arm.mean
    share = pulls / (arm.pulls + pulls)
    return Moments(
        arm.pulls + pulls, arm.mean + step * share, arm.squares + squares + step * step * arm.pulls * share
    )
