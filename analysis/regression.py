"""Straight lines through estimates, with intervals."""

import math
from typing import NamedTuple

import numpy as np

from banditsweep.analysis.intervals import Z, student
from banditsweep.analysis.tally import Floats


class Slope(NamedTuple):
    estimate: float
    stderr: float
    ci_low: float
    ci_high: float


def slope_weights(x: Floats) -> Floats:
    """The least-squares slope is the sum of these times y."""
    centred = x - x.mean()
    return np.asarray(centred / np.sum(centred**2))


def _around(estimate: float, stderr: float, half_width: float) -> Slope:
    return Slope(estimate, stderr, estimate - half_width, estimate + half_width)


def slope_of_correlated(x: Floats, y: Floats, covariance: Floats) -> Slope:
    """For points that share trials. The interval is for the least-squares slope of the true curve."""
    weights = slope_weights(x)
    variance = float(weights @ covariance @ weights)
    stderr = math.sqrt(abs(variance))
    return _around(float(weights @ y), stderr, Z * stderr)


def slope_of_independent(x: Floats, y: Floats, stderr: Floats) -> Slope:
    """For independent points. Scatter about the line beyond their errors widens the interval."""
    weights = slope_weights(x)
    slope = float(weights @ y)
    noise, freedom = float(np.sqrt(np.sum((weights * stderr) ** 2))), len(x) - 2
    residuals = y - y.mean() - slope * (x - x.mean())
    scatter = math.sqrt(np.sum(residuals**2) / freedom * np.sum(weights**2)) if freedom else 0.0
    if scatter > 2 * noise:
        return _around(slope, scatter, student(freedom) * scatter)
    return _around(slope, noise, Z * noise)


def exponent(x: Floats, y: Floats, stderr: Floats) -> Slope:
    """p in y ∝ xᵖ, for independent points."""
    return slope_of_independent(np.log(x), np.log(y), stderr / y)


def linear_from(x: Floats, y: Floats, stderr: Floats, tolerance: float) -> int:
    """The first position from which on, with x rising, no point is off their line by tolerance + 3·stderr."""
    for first in range(0, len(x) - 2, 1 + len(x) // 200):
        tail_x, tail_y = x[first:], y[first:]
        line = tail_y.mean() + (slope_weights(tail_x) @ tail_y) * (tail_x - tail_x.mean())
        if np.all(np.abs(tail_y - line) <= tolerance + 3 * stderr[first:]):
            return first
    return len(x)
