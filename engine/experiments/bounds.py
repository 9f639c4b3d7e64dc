"""Kalvit and Zeevi's bounds, as far as the main text lets them be evaluated."""

import numpy as np

from banditsweep.engine.jit.memory import Floats


def theorem2(n: Floats, gap: float, alpha: float, separation: float) -> Floats:
    """min(Δn, Δ(2 + 1/α)(2 ln n/δ² + 1) + (f + 2)Δ/α) with f = 0, for ETC-∞(2)."""
    bound = gap * (2 + 1 / alpha) * (2 * np.log(n) / separation**2 + 1) + 2 * gap / alpha
    return np.asarray(np.minimum(gap * n, bound))


def theorem3_leading(n: Floats, gap: float, beta: float) -> Floats:
    """min(Δn, 8 ln n/(βΔ)), for ALG(UCB1). The theorem's constant term is not given."""
    return np.asarray(np.minimum(gap * n, 8 * np.log(np.maximum(n, 2)) / max(beta * gap, 1e-300)))


def theorem4(n: Floats, rho: float, epsilon: float) -> Floats:
    """The bound on P(|N₁/n − ½| ≥ ε) for UCB(ρ), at the best δ and at most 1.

    It is 2^(2ρ − 1)/(εδ) · n^−(2ρ − 1 − 2ρ√(1 − 4(1 − δ)²ε²)).
    """
    delta = np.geomspace(1e-4, 0.999, 256)[:, None]
    exponent = 2 * rho - 1 - 2 * rho * np.sqrt(1 - 4 * ((1 - delta) * epsilon) ** 2)
    logarithm = (2 * rho - 1) * np.log(2) - np.log(epsilon * delta) - exponent * np.log(n)
    return np.asarray(np.exp(np.minimum(logarithm.min(axis=0), 0)))
