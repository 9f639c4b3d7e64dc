"""β for lattice rewards: push the law of the walk forward, and remove what falls inside the boundary."""

import math
from typing import NamedTuple

import numpy as np

from banditsweep.engine.errors import OutOfRoom
from banditsweep.engine.jit.compiling import inline, kernel
from banditsweep.engine.jit.memory import Floats, Pointer, pointers, shifted
from banditsweep.engine.jit.vmath import exp, log
from banditsweep.engine.survival.certificate import Drift, escape_rate
from banditsweep.engine.survival.pair import Pair

_TOLERANCE = 1e-10
_SAFE_EXPONENT = 30.0


class Bracket(NamedTuple):
    """Logarithms of β and of rigorous bounds on it."""

    estimate: float
    low: float
    high: float


def exact_ns(pair: Pair) -> float:
    steps, d = 1.5 * pair.certified_by, pair.lattice_steps
    return 3e4 + 0.1 * steps * (2 * d + 1) * d * (20 * math.sqrt(pair.drift.variance * steps) + 40)


def exact_beta(pair: Pair) -> Bracket:
    law, steps = pair.step_law(pair.better, pair.worse), int(3 * pair.certified_by) + 64
    # Mass this light is dropped, and added to the upper bound.
    negligible = math.exp(max(-460.0, 1.5 * pair.log_guess - 45))
    width = 64 * len(law) + int(64 * pair.lattice_steps * math.sqrt(steps))
    while True:
        try:
            bounds = _push(
                law, pair.threshold.table(steps), pair.drift, pair.threshold.regular_from, negligible,
                np.empty(width), np.empty(width),
            )  # fmt: skip
        except OutOfRoom:
            steps, width = 2 * steps, 4 * width
            continue
        log_total, risk, log_dropped, rounding = bounds
        high = float(np.logaddexp(log_total, log_dropped))
        return Bracket(
            log_total - risk / 2, log_total + math.log1p(-risk) - rounding, min(0.0, high + rounding)
        )


@inline
def _convolve(law: Floats, source: Pointer, target: Pointer, size: int) -> None:
    """target = law * source. `source` has room for zeros on both sides."""
    pad = len(law) - 1
    for i in range(pad):
        source[-1 - i] = source[size + i] = 0.0
    first = law[0]
    for i in range(size + pad):
        target[i] = first * source[i]
    for tap in range(1, pad, 2):
        near, far = law[tap], law[tap + 1]
        for i in range(size + pad):
            target[i] += near * source[i - tap] + far * source[i - tap - 1]


@kernel
def _push(
    law: Floats,
    thetas: Floats,
    drift: Drift,
    regular_from: float,
    negligible: float,
    front: Floats,
    back: Floats,
) -> tuple[float, float, float, float]:
    """(ln of the surviving mass, the share of it still at risk, ln of the mass dropped, the rounding error).

    mass[i] is the chance of being alive at (base + i)/d, and `safe` that of being certified, both in units
    of e^log_total.
    """
    pad = len(law) - 1
    d = pad // 2
    here, there = shifted(pointers(front), pad), shifted(pointers(back), pad)
    mass, base, size, safe, lost, next_review = here, 0, 1, 0.0, 0.0, 0
    mass[0], log_total, log_dropped = 1.0, 0.0, -math.inf
    for m in range(1, len(thetas)):
        if size + 4 * pad > len(front):
            break
        _convolve(law, mass, there, size)
        here, there = there, here
        mass, base, size, boundary = here, base - d, size + pad, thetas[m] * d
        inside = math.ceil(min(boundary, 1e18)) - 1
        for i in range(max(0, -inside - base), min(size, inside - base + 1)):
            lost, mass[i] = lost + mass[i], 0.0
        if m < next_review and lost < 0.5:
            continue

        total = safe
        for i in range(size):
            total += mass[i]
        if total == 0.0:
            return -math.inf, 0.0, log_dropped, 0.0
        scale, risk, dropped = 1.0 / total, 0.0, 0.0
        safe, lost, log_total, next_review = safe * scale, 0.0, log_total + log(total), m + 16 + (m >> 9)
        rate = escape_rate(drift, thetas[m] / m) / d if m >= regular_from else 0.0
        while size > 0 and (base + size - 1 - boundary) * rate > _SAFE_EXPONENT:
            safe, size = safe + mass[size - 1] * scale, size - 1
        while size > 0 and mass[size - 1] * scale < negligible:
            dropped, size = dropped + mass[size - 1] * scale, size - 1
        while size > 0 and mass[0] * scale < negligible:
            dropped, mass, base, size = dropped + mass[0] * scale, shifted(mass, 1), base + 1, size - 1
        if dropped > 0.0:
            log_dropped = max(log_dropped, log_total + log(dropped))
        danger, decay = exp(-rate * max(0.0, base - boundary)), exp(-rate)
        for i in range(size):
            mass[i] *= scale
            risk += mass[i] * danger
            danger *= decay if base + i >= boundary else 1.0
        if risk < _TOLERANCE:
            return log_total, risk + exp(-_SAFE_EXPONENT), log_dropped + log(float(m)), 2e-16 * (m + 64) * pad
        for i in range(size):  # Back to the start of the buffer, so that the room check holds.
            here[i] = mass[i]
        mass = here
    raise OutOfRoom
