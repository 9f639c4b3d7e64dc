"""Rewards and indices. An arm is a row (family, first parameter, second parameter)."""

import math

from numba import njit

BERNOULLI, BETA, BINOMIAL, UNIFORM, NORMAL, PARETO, UNION = range(7)
UCB, TS_BETA, TS_GAUSS, EPS_GREEDY, MOSS, IMED, KL_UCB = range(7)

# These loops allocate nothing, so reference counting would only slow the baseline down.
jit = njit(cache=True, error_model="numpy", _nrt=False)
inline = njit(cache=True, error_model="numpy", _nrt=False, forceinline=True)


@inline
def reward(rng, family, first, second):
    if family == BERNOULLI:
        return 1.0 if rng.random() < first else 0.0
    if family == BETA:
        return rng.beta(first, second)
    if family == BINOMIAL:
        return rng.binomial(int(second), first) / second
    if family == UNIFORM:
        return first + (second - first) * rng.random()
    if family == NORMAL:
        return first + second * rng.standard_normal()
    return second * math.exp(rng.standard_exponential() / first)


@inline
def largest(rng, values):
    best, ties = 0, 1
    for position in range(1, len(values)):
        if values[position] > values[best]:
            best, ties = position, 1
        elif values[position] == values[best]:
            ties += 1
            best = position if rng.random() * ties < 1 else best
    return best


@inline
def kl(p, q):
    heads = p * math.log(p / q) if p > 0 else 0.0
    return heads + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)


@jit
def kl_upper(p, radius):
    """Newton's method from above, where the divergence is convex."""
    if p >= 1:
        return 1.0
    entropy = -p * math.log(p) - (1 - p) * math.log(1 - p) if p > 0 else 0.0
    q = min(p + math.sqrt(radius / 2), 1 - math.exp(-(radius + entropy) / (1 - p)))
    while p < q < 1:
        step = (kl(p, q) - radius) * q * (1 - q) / (q - p)
        q -= step
        if step < 1e-9:
            break
    return q


@inline
def choose(rng, rule, setting, n, pulls, totals, wins, values):
    """The arm that a mean-seeking rule plays after n plays. `setting` is ρ or c."""
    arms, log_n, top = len(pulls), math.log(n), 0.0
    if rule == EPS_GREEDY and rng.random() * n < setting * arms:
        return int(rng.random() * arms)
    for arm in range(arms if rule == IMED else 0):
        top = max(top, min(1.0, totals[arm] / pulls[arm]))
    for arm in range(arms):
        t, mean = pulls[arm], totals[arm] / pulls[arm]
        if rule == UCB:
            values[arm] = mean + math.sqrt(setting * log_n / t)
        elif rule == TS_BETA:
            values[arm] = rng.beta(1 + wins[arm], 1 + t - wins[arm])
        elif rule == TS_GAUSS:
            values[arm] = totals[arm] / (t + 1) + rng.standard_normal() / math.sqrt(t + 1)
        elif rule == EPS_GREEDY:
            values[arm] = mean
        elif rule == MOSS:
            values[arm] = mean + math.sqrt(max(0.0, math.log(n / (arms * t))) / t)
        elif rule == IMED:
            values[arm] = -t * kl(min(mean, 1.0), top) - math.log(t)
        else:
            values[arm] = kl_upper(mean, log_n / t)
    return largest(rng, values)


@inline
def note(rng, rule, arm, x, pulls, totals, wins):
    pulls[arm] += 1
    totals[arm] += x
    if rule == TS_BETA:
        wins[arm] += rng.random() < x


@inline
def mixed_draw(rng, cumulative):
    u, position = rng.random(), 0
    while position < len(cumulative) - 1 and cumulative[position] <= u:
        position += 1
    return position


@jit
def listed_trials(rng, rule, setting, arms, horizon, pulls, totals, wins, values, out):
    """Each arm once, then the rule. A row of `out` gets a trial's pulls."""
    for trial in range(len(out)):
        for arm in range(len(arms)):
            pulls[arm] = totals[arm] = wins[arm] = 0.0
        for n in range(horizon):
            arm = n if n < len(arms) else choose(rng, rule, setting, n, pulls, totals, wins, values)
            note(rng, rule, arm, reward(rng, arms[arm, 0], arms[arm, 1], arms[arm, 2]), pulls, totals, wins)
        for arm in range(len(arms)):
            out[trial, arm] = pulls[arm]
