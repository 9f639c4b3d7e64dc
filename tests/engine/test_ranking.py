"""Cowan and Katehakis's models, against equations 3 and 6 solved numerically."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from support import TOLERANCE, errors_apart, final

import banditsweep
from banditsweep.engine.families.binomial import Bernoulli
from banditsweep.engine.families.normal import Normal
from banditsweep.engine.families.pareto import Pareto
from banditsweep.engine.families.uniform import Uniform
from banditsweep.engine.families.union import Union
from banditsweep.engine.policies.kl_ucb import ranking_model
from banditsweep.engine.ranking import divergences, scores

_NODES = np.polynomial.laguerre.laggauss(20)


def normal_kl(f, g):
    return math.log(g[1] / f[1]) + (f[1] ** 2 + (f[0] - g[0]) ** 2) / (2 * g[1] ** 2) - 0.5


def pareto_kl(f, g):
    """By quadrature over the exponential that generates f."""
    x = f[1] * np.exp(_NODES[0] / f[0])
    return _NODES[1] @ (stats.pareto.logpdf(x, f[0], scale=f[1]) - stats.pareto.logpdf(x, g[0], scale=g[1]))


def uniform_kl(f, g):
    return math.log((g[1] - g[0]) / (f[1] - f[0]))


def coin_kl(f, g):
    return stats.entropy([f[0], 1 - f[0]], [g[0], 1 - g[0]])


PARETO = (Pareto(3, 1.5), pareto_kl, [(1.01, 9), (0.5, 1.5)])
FREE_NORMAL = (Normal(0.3, 1.4), normal_kl, [(-9, 9), (0.05, 9)])
MODELS = {
    "pareto-mean": (scores.Mean(), lambda g: g[0] * g[1] / (g[0] - 1), *PARETO),
    "pareto-tail": (scores.Tail(), lambda g: 1 / g[0], *PARETO),
    "pareto-median": (scores.Median(), lambda g: g[1] * 2 ** (1 / g[0]), *PARETO),
    "uniform": (scores.Mean(), np.mean, Uniform(1, 4), uniform_kl, [(-9, 1), (4, 20)]),
    "coverage": (
        scores.Coverage(),
        lambda g: g[0],
        Union(((0, 0.4),)),
        lambda f, g: math.log(g[0] / f[0]),
        [(0.4, 1), (0, 1)],
    ),
    "normal-mean": (scores.Mean(), lambda g: g[0], *FREE_NORMAL),
    "normal-variance": (scores.InverseVariance(), lambda g: g[1] ** -2, *FREE_NORMAL),
    "normal-threshold": (
        scores.Exceedance(2),
        lambda g: stats.norm.sf(2, *g),
        *FREE_NORMAL[:2],
        [(-9, 9), (1.4, 1.4)],
    ),
    "bernoulli": (scores.Mean(), lambda g: g[0], Bernoulli(0.3), coin_kl, [(0.01, 0.99), (0, 1)]),
}


def least(objective, slack, start, bounds):
    """The least objective over the laws g with slack(g) ≥ 0."""
    constraint, options = {"type": "ineq", "fun": slack}, {"ftol": 1e-13, "maxiter": 500}
    start = np.array(start) * 0.99
    return optimize.minimize(objective, start, bounds=bounds, constraints=constraint, options=options).fun


@pytest.mark.parametrize("radius", [0.02, 0.25])
@pytest.mark.parametrize("name", MODELS)
def test_index_and_m(name, radius):
    score, value, arm, kl, bounds = MODELS[name]
    model = ranking_model([arm], score, 100, lambda _, default: default)
    f = model.truth(arm)
    index = model.optimism(*f, radius)
    supremum = math.tan(-least(lambda g: -math.atan(value(g)), lambda g: radius - kl(f, g), f, bounds))
    assert score.value(index) == pytest.approx(supremum, rel=1e-6)
    infimum = least(lambda g: kl(f, g), lambda g: value(g) - score.value(index), f, bounds)
    assert model.divergence_to(arm, index) == pytest.approx(infimum, rel=1e-6)


def test_the_normal_divergence_used_above():
    f, g = stats.norm(0.3, 1.4), stats.norm(1, 2)
    integral = integrate.quad(lambda x: f.pdf(x) * (f.logpdf(x) - g.logpdf(x)), -20, 20)[0]
    assert normal_kl((0.3, 1.4), (1, 2)) == pytest.approx(integral)


@pytest.mark.parametrize("d", np.geomspace(1e-12, 600, 30))
def test_roots(d):
    def solve(low, high):
        return optimize.brentq(lambda y: math.expm1(y) - y - d, low, high, xtol=1e-16)

    assert divergences.log_lower_root(d) == pytest.approx(solve(-d - 2, 0), rel=1e-9)
    assert math.log(divergences.upper_root(d)) == pytest.approx(solve(0, 10), rel=1e-9)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.floats(0, 1), st.floats(-12, 1.5))
def test_the_bernoulli_index_inverts_the_divergence(mean, log_radius):
    radius, top = 10**log_radius, 1 - 1e-15

    def excess(q):
        return divergences.bernoulli_kl(mean, q) - radius

    mean = np.float64(mean if mean > 1e-12 else 0)
    expected = (
        optimize.brentq(excess, max(mean, 1e-300), top, xtol=1e-17) if mean < top and excess(top) > 0 else 1
    )
    assert divergences.bernoulli_upper_bound(mean, radius) - mean == pytest.approx(
        expected - mean, rel=1e-7, abs=1e-14
    )


def finite(sweep, **keys):
    return sweep(**{"experiment": "finite", "horizon": 1000, "trials": 2000} | keys)


def test_order_does_not_matter_with_infinite_indices(sweep):
    arms = [{"shape": shape, "scale": 1} for shape in (1.05, 1.3, 2)]
    first, second = (final(finite(sweep, family="pareto", arms=order)) for order in (arms, arms[::-1]))
    assert errors_apart(first, second.estimate, second.stderr) < TOLERANCE and 220 < first.estimate < 250


@pytest.mark.parametrize("kappa", [-10, 11])
def test_a_far_threshold_gives_no_false_tie(kappa, sweep):
    keys = {"family": "normal", "score": "threshold", "arms": [{"mean": mean, "sd": 1} for mean in (1, 0)]}
    near, far = (finite(sweep, **keys, kappa=value) for value in (0, kappa))
    assert errors_apart(final(far), final(near).estimate, final(near).stderr) < TOLERANCE
    assert final(far, "asymptotic_rate").estimate == pytest.approx(2)


@pytest.mark.parametrize("horizon", [1000, 10**12])
def test_large_means_change_nothing(horizon, sweep):
    def at(offset):
        arms = [{"mean": offset + mean, "sd": 1} for mean in (0, 1)]
        return final(finite(sweep, family="normal", arms=arms, horizon=horizon, trials=300))

    assert errors_apart(at(1e9), at(0).estimate, at(0).stderr) < TOLERANCE


@pytest.mark.parametrize("score", ["tail", "median"])
def test_tiny_shapes(score, sweep):
    arms = [{"shape": shape, "scale": 1} for shape in (0.05, 0.1)]
    found = finite(sweep, family="pareto", score=score, arms=arms, horizon=10**9, trials=200)
    rate = 1 / (0.5 - math.log(0.5) - 1)
    assert found.results["estimate"].is_finite().all()
    assert final(found, "asymptotic_rate").estimate == pytest.approx(rate)
    assert 0.7 < final(found).estimate / (rate * math.log(1e9)) < 1.3


@pytest.mark.parametrize(
    "preset", ["finite", "pareto", "uniform", "normal_mean", "normal_variance", "normal_threshold"]
)
def test_pulls_approach_the_lower_bound(preset, sweep):
    found = sweep(experiment=preset, horizon=10**12, trials=48)
    assert 0.8 < final(found).estimate / (final(found, "asymptotic_rate").estimate * math.log(1e12)) < 1.2


def test_outputs_add_up_with_tied_best_arms(sweep):
    found = finite(sweep, arms=[0.6, 0.3, 0.6])
    pulls = [final(found, f"pulls_arm_{arm}").estimate for arm in (1, 2, 3)]
    assert sum(pulls) == pytest.approx(1000) and final(found).estimate == pytest.approx(pulls[1])
    assert final(found, "regret").estimate == pytest.approx(0.3 * pulls[1])
    assert final(found, "best_share").estimate == pytest.approx(1 - pulls[1] / 1000)
    assert final(found, "asymptotic_rate").estimate == pytest.approx(1 / coin_kl([0.3], [0.6]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"family": "pareto", "arms": [{"shape": 1, "scale": 1}, {"shape": 2, "scale": 1}]},
            "no finite mean",
        ),
        (
            {"family": "union", "arms": [{"intervals": [[0, 0.5], [0.4, 1]]}, {"intervals": [[0, 1]]}]},
            "overlap",
        ),
        ({"family": "union", "arms": [{"intervals": [[0.5, 0.5]]}, {"intervals": [[0, 1]]}]}, "empty"),
        ({"family": "normal", "arms": [0, 1], "horizon": 5}, "opening round of 6"),
        ({"family": "normal", "arms": [0, 1], "policy": "ts_beta"}, r"in \[0, 1\]"),
        ({"family": "normal", "arms": [0, 1], "score": "tail"}, "not defined for Normal"),
        ({"experiment": "coverage", "horizon": 1e15}, "1 GiB"),
    ],
)
def test_undefined_instances_are_explained(keys, message, sweep):
    with pytest.raises(banditsweep.SweepError, match=message):
        finite(sweep, **keys)
