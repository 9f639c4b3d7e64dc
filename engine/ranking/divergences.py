"""Divergences and their inverses, in a fixed number of steps so that lanes can share them."""

import math

from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.vmath import expm1, log, log1p
from banditsweep.engine.policies.records import Totals


@inline
def _halley_step(y: float, d: float) -> tuple[float, float]:
    """Halley's correction to y for eʸ − 1 − y = d, and eʸ − 1."""
    slope = expm1(y)
    excess = slope - y - d
    return excess * slope / (slope * slope - 0.5 * excess * (slope + 1.0)), slope


@inline
def log_lower_root(d: float) -> float:
    """ln L⁻(d), where L⁻ ≤ 1 solves L − ln L − 1 = d."""
    s = math.sqrt(2.0 * d)
    y = max(-1.0 - d, -s * (1.0 + s * (1 / 6 + s * (1 / 36 + s / 270))))
    y -= _halley_step(y, d)[0]
    y -= _halley_step(y, d)[0]
    return y if d > 1e-30 else 0.0


@inline
def upper_root(d: float) -> float:
    """L⁺(d) ≥ 1, the other root of L − ln L − 1 = d. It equals 1 + d + ln L⁺."""
    s = math.sqrt(2.0 * d)
    y = log(1.0 + d + s / (1.0 + s / (6.0 + 0.35 * s)))
    y -= _halley_step(y, d)[0]
    y -= _halley_step(y, d)[0]
    return 1.0 + d + y if d > 1e-30 else 1.0


@inline
def unit_mean(arm: Totals) -> float:
    """The arm's mean, kept in [0, 1] against rounding."""
    return min(max(arm.total / arm.pulls, 0.0), 1.0)


@inline
def bernoulli_kl(p: float, q: float) -> float:
    """p ln(p/q) + (1 − p) ln((1 − p)/(1 − q)), accurate when p is near q."""
    heads, tails = p * log1p((p - q) / q), (1.0 - p) * log1p((q - p) / (1.0 - q))
    return (heads if p > 1e-15 else 0.0) + (tails if p < 1.0 else 0.0)


@inline
def _bernoulli_step(z: float, p: float, radius: float) -> float:
    """Halley's correction to z for (1 − p)z − p ln(q/p) = radius, where 1 − q = (1 − p)e⁻ᶻ."""
    rise = -(1.0 - p) * expm1(-z)
    excess = (1.0 - p) * z - p * log1p(rise / p) - radius
    return excess * rise * (p + rise) / (rise * rise - 0.5 * excess * p * (1.0 - p - rise))


@inline
def bernoulli_upper_bound(mean: float, radius: float) -> float:
    """The largest q with kl(mean, q) ≤ radius."""
    p = min(max(mean, 1e-200), 1.0)
    # This start is exact as the radius tends to 0, and at p = 0 and p → 1.
    z = (0.5 * radius * (2.0 - 0.7 * p * (1.0 - p)) + math.sqrt(2.0 * radius * p * (1.0 - p))) / (1.0 - p)
    z -= _bernoulli_step(z, p, radius)
    z -= _bernoulli_step(z, p, radius)
    return p - (1.0 - p) * expm1(-z) if p < 1.0 and radius > 1e-30 else p
