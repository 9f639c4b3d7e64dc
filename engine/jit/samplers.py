"""Exact samplers on a kernel's stream.

A `try_` sampler makes one attempt without a loop and returns NaN when it rejects, so a vector of
lanes can make the attempt together and only the few rejected lanes repeat it.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from banditsweep.engine.jit.compiling import inline, routine
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream, stream_method, uniform
from banditsweep.engine.jit.vmath import exp, log, log1p, sine_of_half_turns


@inline
def exponential(rng: Stream) -> float:
    return -log(uniform(rng))


@inline
def normal(rng: Stream) -> float:
    """A standard normal, by Box and Muller."""
    return math.sqrt(2.0 * exponential(rng)) * sine_of_half_turns(uniform(rng) - 0.5)


@inline
def gamma_constants(shape: float) -> tuple[float, float]:
    """Marsaglia and Tsang's d and c, for shape ≥ 1: d·(1 + cZ)³ is nearly Gamma(shape)."""
    d = shape - 1.0 / 3.0
    return d, 1.0 / math.sqrt(9.0 * d)


@inline
def _propose_gamma(d: float, c: float, z: float) -> tuple[float, float]:
    """The proposal, and ln of its chance of acceptance less z²/2."""
    root = 1.0 + c * z
    cube = root * root * root
    return d * cube, d * (1.0 - cube + log(cube))


@inline
def try_gamma(rng: Stream, shape: float) -> float:
    (d, c), z = gamma_constants(shape), normal(rng)
    value, fit = _propose_gamma(d, c, z)
    return value if -exponential(rng) < 0.5 * z * z + fit else math.nan


@inline
def try_gamma_pair(
    rng: Stream, first: tuple[float, float], second: tuple[float, float]
) -> tuple[float, float]:
    """Two gammas from their constants, accepted or rejected together.

    One Box–Muller step gives both normals, and e^(−(z₁² + z₂²)/2) is the uniform that it began with.
    """
    start, turn = uniform(rng), 2.0 * uniform(rng) - 1.0
    radius, folded = math.sqrt(-2.0 * log(start)), 0.5 - abs(turn)
    x, x_fit = _propose_gamma(*first, radius * sine_of_half_turns(folded))
    y, y_fit = _propose_gamma(*second, radius * sine_of_half_turns(math.copysign(0.5 - abs(folded), turn)))
    return x if uniform(rng) * start < exp(x_fit + y_fit) else math.nan, y


def gamma_acceptance(shape: ArrayLike) -> Floats:
    """The chance that `try_gamma` accepts: Γ(s)·eᵈ·d^(½ − s)/√(2π) with d = s − ⅓."""
    from scipy.special import gammaln

    d = np.asarray(shape) - 1 / 3
    return np.asarray(np.exp(gammaln(d + 1 / 3) + d + (1 / 6 - d) * np.log(d)) / math.sqrt(2 * math.pi))


@inline
def try_boosted_beta(rng: Stream, a: float, b: float, boost_a: bool, boost_b: bool) -> float:
    """An attempt at Beta(a, b) from two gammas. A shape under 1 must be boosted.

    Gamma(s) is Gamma(s + 1)·U^(1/s). The powers are combined as logarithms, since each may underflow.
    """
    x, y = try_gamma_pair(rng, gamma_constants(a + boost_a), gamma_constants(b + boost_b))
    if boost_a or boost_b:
        shrink_x = exponential(rng) * (1.0 / a) if boost_a else 0.0
        y *= exp(shrink_x - (exponential(rng) * (1.0 / b) if boost_b else 0.0))
    return x / (x + y)


@routine
def gamma(rng: Stream, shape: float) -> float:
    if not 0.0 < shape < math.inf:
        return 0.0 if shape == 0.0 else math.nan
    value = math.nan
    while value != value:
        value = try_gamma(rng, shape + (shape < 1.0))
    return value * exp(-exponential(rng) / shape) if shape < 1.0 else value


@routine
def beta(rng: Stream, a: float, b: float) -> float:
    value = math.nan
    while value != value and 0.0 < a < math.inf and 0.0 < b < math.inf:
        value = try_boosted_beta(rng, a, b, a < 1.0, b < 1.0)
    return value


@inline
def _stirling_error(k: float) -> float:
    """ln k! − (k + ½) ln(k + 1) + k + 1 − ½ ln 2π."""
    x = k + 1.0
    if k < 16.0:
        return math.lgamma(x) - (k + 0.5) * math.log(x) + x - 0.9189385332046728
    square = 1.0 / (x * x)
    return (1 / 12 - (1 / 360 - (1 / 1260 - square / 1680) * square) * square) / x


@routine
def binomial(rng: Stream, n: float, p: float) -> float:
    """Binomial(n, p): inversion for a small mean, else Hörmann's transformed rejection (BTRS)."""
    if not (0.0 <= p <= 1.0 and 0.0 <= n < math.inf):
        return math.nan
    rare = min(p, 1.0 - p)
    count = _binomial_by_inversion(rng, n, rare) if n * rare < 10.0 else _binomial_by_rejection(rng, n, rare)
    return count if p <= 0.5 else n - count


@inline
def _binomial_by_inversion(rng: Stream, n: float, p: float) -> float:
    mass, odds, count = exp(n * log1p(-p)), p / (1.0 - p), 0.0
    rest = uniform(rng) - mass
    while rest > 0.0 and count < n and mass > 0.0:
        count += 1.0
        mass *= odds * (n - count + 1.0) / count
        rest -= mass
    return count


@inline
def _binomial_by_rejection(rng: Stream, n: float, p: float) -> float:
    spread = math.sqrt(n * p * (1.0 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = uniform(rng) - 0.5, uniform(rng)
        edge = 0.5 - abs(u)
        k = float(np.floor((2.0 * a / edge + b) * u + n * p + 0.5))
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return k
        if k < 0.0 or k > n:
            continue
        mode = float(np.floor((n + 1.0) * p))
        # ln(pmf(k)/pmf(mode)), in differences from the mode so that nothing cancels at n = 10¹².
        log_ratio = (
            (mode + 0.5) * log1p((mode - k) / (k + 1.0))
            + (n - mode + 0.5) * log1p((k - mode) / (n - k + 1.0))
            + (k - mode) * log((n - k + 1.0) * p / ((k + 1.0) * (1.0 - p)))
            + (_stirling_error(mode) - _stirling_error(k))
            + (_stirling_error(n - mode) - _stirling_error(n - k))
        )
        if log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <= log_ratio:
            return k


stream_method("random", lambda rng: uniform(rng))
stream_method("standard_normal", lambda rng: normal(rng))
stream_method("standard_exponential", lambda rng: exponential(rng))
stream_method("standard_gamma", lambda rng, shape: gamma(rng, float(shape)))
stream_method("beta", lambda rng, a, b: beta(rng, float(a), float(b)))
stream_method("binomial", lambda rng, n, p: binomial(rng, float(n), float(p)))
stream_method("integers", lambda rng, high: int(uniform(rng) * high))
