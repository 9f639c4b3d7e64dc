"""Lanes and leaps against plain step-by-step simulations."""

import numpy as np
import plain
import pytest
from scipy.stats import ks_2samp
from support import REFERENCE, TOLERANCE, curve, errors_apart, errors_from_plain, final

from banditsweep.engine.loops.play import LEAPS
from banditsweep.engine.policies import leaping
from banditsweep.engine.policies.records import Totals

FINITE = {"experiment": "finite", "arms": [0.7, 0.5, 0.2], "horizon": 3000}
ALG = {"experiment": "regret", "algorithm": "alg", "delta": 0.4, "alpha": 0.3, "horizon": 2000}
THREE = ALG | {
    "types": [{"share": 1 / 3, "mean": mean} for mean in (0.9, 0.5, 0.1)],
    "delta": None,
    "alpha": None,
}
MIXED = [
    {"family": "normal", "mean": 2, "sd": 1},
    {"family": "pareto", "shape": 3, "scale": 1},
    {"family": "uniform", "low": 0, "high": 3},
    {"family": "bernoulli", "mean": 0.5},
]
MODELS = {
    f"{case['params']['family']}-{case['params']['score']}": case["params"]
    for case in REFERENCE
    if "asymptotic_rate" in case
}
LEAPING = {
    **{rule: FINITE | {"policy": rule} for rule in ("ucb", "eps_greedy", "moss", "imed", "kl_ucb")},
    **{
        f"ucb-{name}": FINITE | {"policy": "ucb", "family": name}
        for name in ("beta", "binomial", "uniform", "normal")
    },
    **{name: keys for name, keys in MODELS.items() if keys["family"] != "union"},
    "mixed": FINITE | {"policy": "kl_ucb", "arms": MIXED},
    "many": FINITE | {"policy": "ucb", "arms": np.linspace(0.1, 0.9, 12).tolist()},
    "zero-gap": {"experiment": "zero_gap", "policy": "ucb", "horizon": 5000},
    "alg": ALG | {"policy": "ucb", "horizon": 10_000},
    "alg-beta": ALG | {"policy": "ucb", "family": "beta"},
    "alg-keep": ALG | {"policy": "ucb", "algorithm": "alg_keep", "horizon": 10_000},
    "alg-eps": ALG | {"policy": "eps_greedy"},
    "alg-guard": THREE | {"policy": "ucb", "horizon": 10_000},
    "alg-unguarded": THREE | {"policy": "ucb", "guard": False},
}
TWO_KINDS = [{"share": 0.3, "mean": 0.7, "family": ["bernoulli", "beta"]}, {"share": 0.7, "mean": 0.3}]
OTHERS = {
    "ts-beta": FINITE | {"policy": "ts_beta"},
    "ts-beta-duel": FINITE | {"policy": "ts_beta", "arms": [0.6, 0.5], "family": "beta"},
    "ts-gauss": FINITE | {"policy": "ts_gauss"},
    "coverage": MODELS["union-coverage"] | {"horizon": 2000},
    "unlike-arms": {
        "experiment": "zero_gap",
        "policy": "ucb",
        "horizon": 2000,
        "arms": [0.4, {"family": "beta", "mean": 0.4}],
    },
    "keep-duel": ALG | {"policy": "ts_beta", "algorithm": "alg_keep", "horizon": 500},
    "alg-imed": ALG | {"policy": "imed"},
    "alg-kinds": THREE | {"policy": "ucb", "types": TWO_KINDS},
    "three-ts": THREE | {"policy": "ts_gauss"},
    "etc-three": THREE | {"algorithm": "etc", "horizon": 5000},
    "etc-doubling": ALG | {"algorithm": "etc_doubling"},
    "etc-uniform": ALG | {"algorithm": "etc", "family": "uniform"},
    "etc-explore": ALG | {"algorithm": "etc", "commit": "eps_greedy", "c": 200},
}


def assert_same_law(found, keys, trials=2000):
    keys, row = {name: value for name, value in keys.items() if value is not None}, final(found)
    ours = found.trials().filter(metric=row.metric, n=row.n)["value"].to_numpy()
    theirs = plain.simulate(keys, trials, seed=1)
    assert errors_apart(row, theirs.mean(), theirs.std() / trials**0.5) < TOLERANCE
    assert ks_2samp(ours.round(6), theirs.round(6)).pvalue > 1e-4


@pytest.mark.parametrize("lanes", [64, LEAPS], ids=["lanes", "leaps"])
@pytest.mark.parametrize("name", LEAPING)
def test_both_loops(name, lanes, sweep, force_loop):
    force_loop(lanes)
    assert_same_law(sweep(**LEAPING[name], trials=3000), LEAPING[name])


@pytest.mark.parametrize("name", OTHERS)
def test_the_chosen_loop(name, sweep):
    assert_same_law(sweep(**OTHERS[name], trials=4000), OTHERS[name])


@pytest.mark.parametrize("name", ["alg", "alg-guard"])
def test_the_companion_is_the_rule_on_listed_arms(name, sweep):
    arms = [0.9, 0.5, 0.1] if "types" in LEAPING[name] else [0.7, 0.3]
    listed = final(sweep(**FINITE | {"arms": arms, "horizon": 10_000}, policy="ucb"), "regret")
    companion = final(sweep(**LEAPING[name], trials=5000), "finite_regret")
    assert companion.trials == 256
    assert errors_apart(companion, listed.estimate, listed.stderr) < TOLERANCE


def test_narrow_lanes(sweep, force_loop):
    force_loop(32)
    assert_same_law(sweep(**LEAPING["alg"], trials=2000), LEAPING["alg"])


@pytest.mark.parametrize("name", ["ucb", "normal-mean", "pareto-tail", "uniform-mean", "zero-gap"])
def test_long_leaps_agree_with_lanes(name, sweep, force_loop):
    rows = []
    for lanes in (64, LEAPS):
        force_loop(lanes)
        rows.append(final(sweep(**LEAPING[name] | {"horizon": 200_000}, trials=1024)))
    assert errors_apart(rows[0], rows[1].estimate, rows[1].stderr) < TOLERANCE


class Reckless(leaping.SumLeap):
    def worst(self, arm, k):
        return Totals(arm.pulls, arm.total + 0.02 * arm.pulls)


def test_a_leap_that_flatters_the_leader_is_rejected(sweep, force_loop, monkeypatch):
    force_loop(LEAPS)
    monkeypatch.setattr(leaping, "SumLeap", Reckless)
    assert (
        errors_from_plain(final(sweep(**LEAPING["zero-gap"], trials=3000)), LEAPING["zero-gap"], 2000)
        > TOLERANCE
    )


def test_alg_reaches_a_trillion_plays_at_the_known_slope(sweep):
    found = sweep(**ALG | {"policy": "ucb", "horizon": 10**12}, trials=128)
    (slope,) = found.fits((1e8, 1e12))["log_slopes"].iter_rows(named=True)
    assert slope["limit"] == pytest.approx(2 / 0.4) and not slope["still_linear"]
    assert abs(slope["estimate"] - slope["limit"]) < TOLERANCE * slope["stderr"]


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("algorithm", [{"algorithm": "alg", "policy": "ucb"}, {"algorithm": "etc"}])
def test_more_types_have_sublinear_regret_by_default(count, algorithm, sweep):
    types = [{"share": 1 / count, "mean": mean} for mean in np.linspace(0.1, 0.9, count)]
    regret = curve(sweep(experiment="regret", types=types, horizon=10**7, trials=128, **algorithm), "regret")[
        1
    ]
    assert regret[-1] < 1.5 * regret[-6]


def test_a_cell_that_cannot_leap_names_its_largest_horizon(sweep):
    found = sweep(**ALG | {"horizon": 10**12}, policy=["ucb", "ts_gauss"], trials=2)
    row = final(found, policy="ts_gauss")
    assert row.status == "invalid" and "largest feasible horizon" in row.note
