"""What an experiment hands back: values per trial, and values that need no trials."""

from typing import Literal, NamedTuple

from banditsweep.engine.jit.memory import Floats

Kind = Literal["mean", "share", "upper", "bins", "tails"]
"""How a series is estimated.

mean: the average. share: the probability of a 0/1 outcome. upper: a share that only bounds the quantity.
bins, tails: the values number the interval of `edges` that a trial fell in, and the estimates are the
probability of each interval, or of reaching each edge.
"""


class Series(NamedTuple):
    metric: str
    values: Floats
    """Shape (trials, columns). A column is a point of the curve, an arm, or one of several alternatives."""
    n: list[int] | None = None
    kind: Kind = "mean"
    columns: Literal["points", "arms", "least"] = "points"
    detailed: bool = False
    """Also keep a histogram for quantiles and cross-products for slopes."""
    ceiling: list[float] | None = None
    """For a heavy-tailed series, the largest value possible at each point."""
    log_scale: list[float] | None = None
    """Each column's values are in units of e to this power."""
    edges: list[float] | None = None


class Constant(NamedTuple):
    """An exact value or a bound from theory, at each of `n` if given."""

    metric: str
    estimate: list[float | None]
    n: list[int] | None = None
    low: list[float] | None = None
    high: list[float] | None = None
