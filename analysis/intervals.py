"""Estimates with 95% intervals, from a tally."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from banditsweep.analysis.tally import Floats, Tally

MISS = 0.05
Z = 1.959963984540054
QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}

_HEAVY_CARRIERS, _USUAL_CARRIERS = 30, 8


class Interval(NamedTuple):
    """NaN stands for what is not known."""

    estimate: Floats
    stderr: Floats
    low: Floats
    high: Floats
    dominated: NDArray[np.bool_]
    """A few trials carry the variance, so the usual interval cannot be trusted."""


@lru_cache(maxsize=4096)
def student(freedom: int, miss: float = MISS) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - miss / 2)) if freedom > 0 else math.nan


def share_interval(hits: Any, count: int, miss: float = MISS) -> Interval:
    """Clopper and Pearson's, which stays honest with no hits."""
    from scipy.special import betaincinv

    share = hits / count
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), count - hits + 1, miss / 2), 0.0)
    high = np.where(hits < count, betaincinv(hits + 1, np.maximum(count - hits, 1), 1 - miss / 2), 1.0)
    return Interval(share, np.sqrt(share * (1 - share) / count), low, high, np.zeros(np.shape(hits), bool))


def mean_interval(tally: Tally, miss: float = MISS) -> Interval:
    """Student's, widened towards the skew by the Cornish–Fisher term, and where a few trials dominate.

    (Σd²)²/Σd⁴ counts the trials that carry the variance. If they are few, an outcome too rare to have been
    seen (probability up to 3/count) is allowed for: as large as the series' ceiling if it has one, and else
    as extreme as any seen.
    """
    count, (mean, squares, cubes, fourths, least, greatest) = tally.count, tally.moments
    stderr = np.sqrt(squares / (count * (count - 1) or math.nan))
    half = student(count - 1, miss) * stderr
    ceiling = tally.stored.get("ceiling")
    enough = _HEAVY_CARRIERS if ceiling else min(_USUAL_CARRIERS, count / 16)
    dominated = squares * squares < enough * fourths
    extreme = np.array(ceiling) if ceiling else np.where(cubes < 0, least, greatest)
    lean = (
        np.divide(cubes, squares, out=np.zeros_like(cubes), where=squares > 0) * (2 * Z * Z + 1) / (6 * count)
    )
    extra = np.where(dominated, (extreme - mean) * min(1.0, 3 / count), lean)
    low = np.maximum(mean - half + np.minimum(extra, 0), 0)  # No metric is negative.
    return Interval(mean, stderr, low, mean + half + np.maximum(extra, 0), dominated)


def interval(tally: Tally) -> Interval:
    """For every column; of alternatives, for the least, with Bonferroni's correction."""
    stored, columns = tally.stored, tally.moments.shape[1]
    miss = MISS / columns if stored["columns"] == "least" else MISS
    if stored["kind"] == "mean":
        found = mean_interval(tally, miss)
    else:
        found = share_interval(np.round(tally.moments[0] * tally.count), tally.count, miss)
    if stored["columns"] == "least" and (columns > 1 or "log_scale" in stored):
        found = _least(found, np.array(stored.get("log_scale", [0.0] * columns)) - log_unit(tally))
    if stored["kind"] == "upper" or ("log_scale" in stored and found.estimate[0] == 0):
        unknown = np.full(1, math.nan)
        return Interval(
            unknown,
            unknown,
            np.zeros(1),
            found.high if stored["kind"] == "upper" else unknown,
            found.dominated,
        )
    return found


def log_unit(tally: Tally) -> float:
    """`interval` is in units of e to this power."""
    return float(min(tally.stored.get("log_scale", [0.0])))


def _least(found: Interval, log_scales: Floats) -> Interval:
    estimate, stderr, low, high = np.array(found[:4]) * np.exp(np.minimum(log_scales, 300))
    least = [int(estimate.argmin())]
    return Interval(
        estimate[least],
        stderr[least],
        low.min(keepdims=True),
        high.min(keepdims=True),
        found.dominated[least],
    )


def quantile_intervals(tally: Tally) -> dict[str, Interval]:
    """Order statistics, to eight significant bits, with the ranks that bracket each quantile."""
    _, values, counts = tally.histogram()
    count, (least, greatest) = tally.count, tally.moments[4:]
    levels = np.array(list(QUANTILES.values()))[:, None]
    spread = Z * np.sqrt(count * levels * (1 - levels))
    ranks = np.clip(np.ceil(count * levels + np.array([0, -1, 1]) * spread + [0, -1, 1]), 1, count)
    found = values[np.searchsorted(np.cumsum(counts), ranks[:, :, None] + count * np.arange(len(least)))]
    found, never = np.clip(found, least, greatest), np.zeros(len(least), bool)
    return {
        name: Interval(mid, (high - low) / (2 * Z), low, high, never)
        for name, (mid, low, high) in zip(QUANTILES, found, strict=True)
    }


def edge_intervals(tally: Tally) -> dict[float, Interval]:
    """The probability of each bin, or of reaching each edge."""
    columns, values, counts = tally.histogram()
    edges = tally.stored["edges"]
    hits = np.zeros((len(edges) + 1, tally.moments.shape[1]))
    hits[values.astype(int), columns] = counts
    hits = np.cumsum(hits[::-1], axis=0)[-2::-1] if tally.stored["kind"] == "tails" else hits[:-1]
    found = share_interval(hits, tally.count)
    return {edge: Interval(*(part[row] for part in found)) for row, edge in enumerate(edges)}
