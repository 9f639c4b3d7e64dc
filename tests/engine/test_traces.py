"""Runs whose every play is known in advance."""

import math

import numpy as np
import pytest
from support import curve, final

import banditsweep
from banditsweep.engine.algorithms.alg import Alg
from banditsweep.engine.algorithms.reservoir import ArmType, Reservoir
from banditsweep.engine.families.constant import Constant
from banditsweep.engine.families.pools import POOL
from banditsweep.engine.loops.play import LEAPS
from banditsweep.engine.policies.ucb import UCB
from banditsweep.engine.survival.threshold import PaperThreshold


class Script(banditsweep.Family):
    """Gives `values` in order. A pool is emptied from its end."""

    values: tuple
    mean: float
    cursor: tuple = (0.0,)

    def draw(self, rng):
        position = int(self.cursor[0])
        self.cursor[0] = (position + 1) % POOL
        return self.values[POOL - 1 - position]


class Late(banditsweep.Threshold):
    def theta(self, m):
        return 0.01 if m >= 20 else 0.0


def literal_epoch(rewards, horizon, theta, clock_offset=0, whole_samples=False):
    """The arms that UCB1 plays until the test fires."""
    plays = [0, 1]
    while len(plays) < horizon:
        seen = [rewards[arm][: plays.count(arm)] for arm in (0, 1)]
        m = min(map(len, seen))
        first, second = (np.mean(x) * m if whole_samples else sum(x[:m]) for x in seen)
        if abs(first - second) < theta(m):
            break
        level = 2 * math.log(len(plays) + clock_offset)
        plays.append(int(np.argmax([np.mean(x) + math.sqrt(level / len(x)) for x in seen])))
    return plays


def reservoir(better, worse):
    return Reservoir((ArmType(0.5, (better,)), ArmType(0.5, (worse,))))


def test_the_test_reads_each_arms_first_rewards(force_loop):
    force_loop(LEAPS)
    rng, threshold, horizon, told_apart = np.random.default_rng(0), PaperThreshold(), 200, 0
    for script in range(60):
        rewards = rng.random((2, POOL)) * 0.85 + [[0.15], [0]]
        types = reservoir(Script(tuple(rewards[0]), 1), Script(tuple(rewards[1]), 0))
        curves = Alg(types, UCB(), threshold).simulate(
            1, np.arange(1.0, horizon + 1), np.random.SFC64(script)
        )
        if curves.regret[0, 1] == 1:  # The first pair holds one arm of each script.
            plays = literal_epoch(rewards, horizon, threshold.theta)
            assert (curves.epochs[0] == 1).sum() == len(plays)
            assert curves.regret[0, 1 : len(plays)].tolist() == np.cumsum(plays)[1:].tolist()
            told_apart += plays != literal_epoch(rewards, horizon, threshold.theta, whole_samples=True)
    assert told_apart >= 3


@pytest.mark.parametrize("lanes", [LEAPS, 64])
def test_the_rule_runs_on_the_epochs_clock(lanes, force_loop):
    """With constant rewards an equal pair lasts 40 plays, and an unlike pair for ever."""
    force_loop(lanes)
    rewards, points = [[0.75] * 300, [0.25] * 300], np.arange(1.0, 1001)
    right, wrong = (np.cumsum(literal_epoch(rewards, 300, lambda m: 0, offset)) / 2 for offset in (0, 40))
    curves = Alg(reservoir(Constant(0.75), Constant(0.25)), UCB(), Late()).simulate(
        64, points, np.random.SFC64(0)
    )
    assert curves.epochs[:, -1].max() > 2 and right.tolist() != wrong.tolist()
    for regret, epochs in zip(curves.regret, curves.epochs[:, -1], strict=True):
        start = 40 * (int(epochs) - 1)
        assert (regret[start + 1 : start + 300] - (regret[start - 1] if start else 0)).tolist() == right[
            1:
        ].tolist()


def test_etc_pays_for_whole_epochs(sweep):
    found = sweep(
        experiment="regret", algorithm="etc", family="constant", delta=0.5, horizon=10**9, trials=200
    )
    trials = found.trials().filter(n=10**9).pivot("metric", index="trial", values="value")
    bad_arms = trials["regret"] / (0.5 * math.ceil(2 * math.log(10**9) / 0.4**2))
    assert ((bad_arms % 2 == 1) & (bad_arms < 2 * trials["epochs"])).all()


def test_etc_commits_on_equality(sweep):
    keys = {"family": "constant", "delta": 0.14, "separation": 0.14, "horizon": 10**6, "trials": 200}
    assert final(sweep(experiment="regret", algorithm="etc", **keys), "epochs").estimate < 3


@pytest.mark.parametrize("algorithm", ["alg", "alg_keep", "etc", "etc_doubling"])
@pytest.mark.parametrize("horizon", [1, 2, 3, 1001])
def test_degenerate_reservoirs(algorithm, horizon, sweep):
    keys = {"experiment": "regret", "algorithm": algorithm, "horizon": horizon, "trials": 70}
    keys |= {"policy": "ucb"} if "alg" in algorithm else {}
    n, regret = curve(sweep(**keys, alpha=0, delta=0.25), "regret")
    assert regret.tolist() == (0.25 * n).tolist() and n[-1] == horizon
    assert not curve(sweep(**keys, alpha=1), "regret")[1].any()
    assert not curve(sweep(**keys, delta=0), "regret")[1].any()


def test_ucb_alternates_on_constant_rewards(sweep):
    n, imbalance = curve(
        sweep(experiment="zero_gap", policy="ucb", family="constant", trials=100), "imbalance"
    )
    assert imbalance == pytest.approx(n % 2 / (2 * n))


def test_beta_thompson_is_a_polya_urn_on_sure_rewards(sweep):
    """After the opening round N₁/n tends to Beta(2, 2), whose mean distance from ½ is 3/16."""
    row = final(sweep(experiment="zero_gap", policy="ts_beta", family="constant", mid=1, trials=20_000))
    assert abs(row.estimate - 3 / 16) < 4 * row.stderr
