"""Cowan and Katehakis's policies, with every index recomputed at every play."""

import math

from plain.basics import (
    BERNOULLI,
    NORMAL,
    PARETO,
    UNIFORM,
    inline,
    jit,
    kl_upper,
    largest,
    mixed_draw,
    reward,
)

MEAN, MEDIAN, TAIL, VARIANCE, THRESHOLD = range(5)


@jit
def root(d, sign):
    """L⁺(d) or L⁻(d), by Newton's method on ln L."""
    y = math.log(1 + d + math.sqrt(2 * d)) if sign > 0 else -math.sqrt(2 * d) - d / 3
    for _ in range(60):
        slope = math.expm1(y)
        step = (slope - y - d) / slope
        y -= step
        if abs(step) < 1e-9:
            break
    return math.exp(y)


@inline
def _index(family, sd, score, kappa, log_n, t, mean, squares, low, high):
    if family == BERNOULLI:
        return kl_upper(mean, log_n / t)
    if family == UNIFORM:
        return low + 0.5 * (high - low) * math.exp(log_n / (t - 2))
    if family == PARETO:
        shape = (t - 1) / (t * (mean - low)) * root(log_n / (t - 2), -1)
        if score == MEAN:
            return math.exp(low) * shape / (shape - 1) if shape > 1 else math.inf
        return 1 / shape if score == TAIL else low + math.log(2) / shape
    if score == THRESHOLD:
        return (mean - kappa) / sd + math.sqrt(2 * log_n / (t - 1))
    if score == VARIANCE:
        return root(2 * log_n / (t - 2), 1) * (t - 1) / squares
    return mean + math.sqrt(squares / (t - 1) * math.expm1(2 * log_n / (t - 2)))


@jit
def ranking_trials(rng, arms, score, kappa, horizon, work, out):
    pulls, means, squares, lows, highs, values = work[0], work[1], work[2], work[3], work[4], work[5]
    for trial in range(len(out)):
        for arm in range(len(arms)):
            pulls[arm], means[arm], squares[arm], lows[arm], highs[arm] = 0.0, 0.0, 0.0, math.inf, -math.inf
        for n in range(horizon):
            arm, log_n = -1, math.log(max(n, 1))
            for a in range(len(arms) if n < 3 * len(arms) else 0):
                opening = (
                    1 if arms[a, 0] == BERNOULLI else 2 if arms[a, 0] == NORMAL and score == THRESHOLD else 3
                )
                arm = a if pulls[a] < opening and (arm < 0 or pulls[a] < pulls[arm]) else arm
            if arm < 0:
                for a in range(len(arms)):
                    values[a] = _index(
                        arms[a, 0],
                        arms[a, 2],
                        score,
                        kappa,
                        log_n,
                        pulls[a],
                        means[a],
                        squares[a],
                        lows[a],
                        highs[a],
                    )
                arm = largest(rng, values)
            x = reward(rng, arms[arm, 0], arms[arm, 1], arms[arm, 2])
            x = math.log(x) if arms[arm, 0] == PARETO else x
            pulls[arm] += 1
            step = x - means[arm]
            means[arm] += step / pulls[arm]
            squares[arm] += step * (x - means[arm])
            lows[arm], highs[arm] = min(lows[arm], x), max(highs[arm], x)
        for arm in range(len(arms)):
            out[trial, arm] = pulls[arm]


@jit
def coverage_trials(rng, lefts, widths, cumulative, horizon, work, samples, hits, out):
    """Rows of `lefts`, `widths` and `cumulative` describe each arm's intervals."""
    pulls, cells, covered, values = work[0], work[1], work[2], work[3]
    count = len(pulls)
    for trial in range(len(out)):
        for arm in range(count):
            pulls[arm] = cells[arm] = 0.0
        for n in range(horizon):
            for a in range(count if n >= 4 * count else 0):
                values[a] = min(1.0, covered[a] / cells[a] * n ** (1 / (pulls[a] - cells[a] - 1)))
            arm = largest(rng, values) if n >= 4 * count else n % count
            piece, first = mixed_draw(rng, cumulative[arm]), int(pulls[arm])
            samples[arm, first] = lefts[arm, piece] + widths[arm, piece] * rng.random()
            pulls[arm] += 1
            if pulls[arm] > cells[arm] ** 2:
                cells[arm], covered[arm], first = cells[arm] + 1, 0.0, 0
                for cell in range(int(cells[arm])):
                    hits[arm, cell] = 0.0
            for sample in range(first, int(pulls[arm])):
                cell = int(min(samples[arm, sample] * cells[arm], cells[arm] - 1))
                covered[arm] += 1 - hits[arm, cell]
                hits[arm, cell] = 1.0
        for arm in range(count):
            out[trial, arm] = pulls[arm]
