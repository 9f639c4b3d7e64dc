"""From banditsweep's keys to a plain simulation of the main metric."""

import math

import numpy as np

from plain import basics, countable, ranking

_DEFAULTS = {"family": "bernoulli", "policy": "ucb", "mid": 0.5, "m0": 4000, "gamma": 2.1, "rho": 2, "c": 5}
_DEFAULTS |= {"concentration": 4, "draws": 10, "score": "mean", "kappa": 0, "guard": True, "cut": 10_000}


def simulate(keys, trials, seed=0):
    """The main metric of each trial. β is cut at m = 10⁴."""
    keys, rng = _DEFAULTS | keys, np.random.default_rng(seed)
    return {"beta": _beta, "regret": _regret, "zero_gap": _zero_gap, "finite": _finite}[keys["experiment"]](
        keys, trials, rng
    )


def _arm(keys, given):
    own = keys | (given if isinstance(given, dict) else {"mean": given})
    mean = own.get("mean", math.nan)
    parameters = {
        "bernoulli": (mean, 0),
        "beta": (own["concentration"] * mean, own["concentration"] * (1 - mean)),
        "binomial": (mean, own["draws"]),
        "uniform": (own.get("low", mean - min(mean, 1 - mean)), own.get("high", mean + min(mean, 1 - mean))),
        "normal": (mean, own.get("sd", 1)),
        "pareto": (own.get("shape"), own.get("scale")),
    }[own["family"]]
    return getattr(basics, own["family"].upper()), *parameters


def _rule(keys):
    return getattr(basics, keys["policy"].upper()), float(
        keys["c" if keys["policy"] == "eps_greedy" else "rho"]
    )


def _types(keys):
    """The distributions, their gaps, their cumulative shares, and the number of types."""
    alpha, half = keys.get("alpha", 0.5), keys.get("delta", 0) / 2
    types = keys.get("types") or [
        {"share": alpha, "mean": keys["mid"] + half},
        {"share": 1 - alpha, "mean": keys["mid"] - half},
    ]
    parts = [
        (kind["share"] / len(families), kind["mean"], family)
        for kind in types
        for families in [np.atleast_1d(kind.get("family", keys["family"]))]
        for family in families
    ]
    arms = np.array([_arm(keys, {"mean": mean, "family": str(family)}) for _, mean, family in parts], float)
    means = np.array([mean for _, mean, _ in parts])
    return arms, means.max() - means, np.cumsum([share for share, _, _ in parts]), len(types)


def _thetas(keys, count):
    m = np.arange(1.0, count + 1)
    x = m + keys["m0"]
    return m * np.sqrt((4 * np.log(x) + keys["gamma"] * np.log(np.log(x))) / x)


def _beta(keys, trials, rng):
    countable.survival_trials(rng, _types(keys)[0], _thetas(keys, keys["cut"]), out := np.empty(trials))
    return out


def _regret(keys, trials, rng):
    (arms, gaps, shares, count), horizon, out = _types(keys), int(keys["horizon"]), np.empty(trials)
    work = np.zeros((5, count))
    if keys["algorithm"].startswith("alg"):
        burn_in, guard, keep = (
            keys.get("burn_in", 5 * count - 5 if count > 2 else 1),
            keys["guard"] and count > 2,
            keys["algorithm"] == "alg_keep",
        )
        boundary, prefix = _thetas(keys, horizon), np.zeros((count, horizon + 1))
        countable.alg_trials(
            rng, *_rule(keys), arms, gaps, shares, boundary, burn_in, guard, keep, horizon, work, prefix, out
        )
        return out
    separation = keys.get("separation") or 0.8 * np.diff(np.unique(gaps.round(12))).min()
    explore = float(keys["c"]) if keys.get("commit") == "eps_greedy" else 0.0
    points = np.unique([n for step in range(76) if (n := round(10 ** (step / 5))) < horizon] + [horizon])
    countable.etc_trials(
        rng, arms, gaps, shares, separation, explore, keys["algorithm"] == "etc_doubling", points, work, out
    )
    return out


def _pulls(keys, given, trials, rng):
    arms, out = np.array([_arm(keys, arm) for arm in given], float), np.empty((trials, len(given)))
    work, horizon = np.zeros((6, len(arms))), int(keys["horizon"])
    modelled = keys["experiment"] == "finite" and (arms[:, 0] >= basics.UNIFORM).any()
    if keys["policy"] == "kl_ucb" and modelled:
        ranking.ranking_trials(
            rng, arms, getattr(ranking, keys["score"].upper()), float(keys["kappa"]), horizon, work, out
        )
    else:
        basics.listed_trials(rng, *_rule(keys), arms, horizon, *work[:4], out)
    return arms, out


def _zero_gap(keys, trials, rng):
    return np.abs(
        _pulls(keys, keys.get("arms") or [keys["mid"]] * 2, trials, rng)[1][:, 0] / keys["horizon"] - 0.5
    )


def _score(keys, family, first, second):
    if family == basics.PARETO:
        return {
            "mean": second * first / (first - 1 or 1),
            "median": second * 2 ** (1 / first),
            "tail": 1 / first,
        }[keys["score"]]
    if family == basics.NORMAL:
        return {"variance": -second, "threshold": (first - keys["kappa"]) / second}.get(keys["score"], first)
    return {basics.BETA: first / (first + second or 1), basics.UNIFORM: (first + second) / 2}.get(
        family, first
    )


def _finite(keys, trials, rng):
    if keys["family"] == "union":
        scores, pulls = _coverage(keys, trials, rng)
    else:
        arms, pulls = _pulls(keys, keys["arms"], trials, rng)
        scores = np.array([_score(keys, *arm) for arm in arms.tolist()])
    return pulls[:, scores < scores.max() - 1e-12].sum(axis=1)


def _coverage(keys, trials, rng):
    count, horizon = len(keys["arms"]), int(keys["horizon"])
    ends = np.zeros((count, max(len(arm["intervals"]) for arm in keys["arms"]), 2))
    for row, arm in zip(ends, keys["arms"], strict=True):
        row[: len(arm["intervals"])] = arm["intervals"]
    widths, out = ends[..., 1] - ends[..., 0], np.empty((trials, count))
    cumulative = widths.cumsum(axis=1) / widths.sum(axis=1, keepdims=True)
    samples, hits = np.zeros((count, horizon)), np.zeros((count, math.isqrt(horizon) + 2))
    ranking.coverage_trials(
        rng, ends[..., 0].copy(), widths, cumulative, horizon, np.zeros((4, count)), samples, hits, out
    )
    return widths.sum(axis=1), out
