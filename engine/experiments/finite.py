"""experiment=finite: listed arms, ranked by a score that need not be the mean."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from banditsweep.engine.errors import Undefined
from banditsweep.engine.experiments.base import Experiment, Keys, affordable_loop, read_policy, recorded_plays
from banditsweep.engine.experiments.reading import read_arm
from banditsweep.engine.families.base import Family, require
from banditsweep.engine.families.binomial import Bernoulli
from banditsweep.engine.families.normal import Normal
from banditsweep.engine.families.pareto import Pareto
from banditsweep.engine.families.uniform import Uniform
from banditsweep.engine.families.union import Union
from banditsweep.engine.jit.fingerprint import is_ours
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Player, cheapest_loop
from banditsweep.engine.outputs import Constant, Series
from banditsweep.engine.policies.kl_ucb import KLUCB, ranking_model
from banditsweep.engine.ranking.model import Model, best_arms
from banditsweep.engine.ranking.scores import Mean, Score

_FAR_FROM_ZERO = 1e3
_MEMORY_LIMIT_BYTES = 1 << 30


def _centred(arms: list[Family], score: Score) -> tuple[list[Family], Score]:
    """Location families moved near 0, where a float can tell their indices apart."""
    offset = -max(arm.mean for arm in arms)
    if not _FAR_FROM_ZERO < abs(offset) < math.inf:
        return arms, score
    moved, moved_score = [moved for arm in arms if (moved := arm.moved(offset))], score.moved(offset)
    return (moved, moved_score) if moved_score and len(moved) == len(arms) else (arms, score)


def _has_lower_bound(arms: Sequence[Family], score: Score) -> bool:
    """Whether each arm's model is its own family, so that Σ 1/M is the paper's bound."""
    modelled = (
        (Bernoulli, Pareto, Uniform, Normal) if isinstance(score, Mean) else (Pareto, Uniform, Normal, Union)
    )
    return all(type(arm) in modelled for arm in arms)


class Finite(Experiment):
    usual_keys: ClassVar[tuple[str, ...]] = ("policy", "score", "horizon")

    def __init__(self, keys: Keys) -> None:
        require(keys.peek("arms") is not None, "experiment=finite needs arms")
        arms, horizon = [read_arm(keys, given) for given in keys.get("arms")], keys.get("horizon")
        score = keys.component("score", "coverage" if isinstance(arms[0], Union) else "mean")
        named = keys.component("policy")
        if isinstance(named, KLUCB) or named.ignores_location:
            arms, score = _centred(arms, score)
        self._arms, self._score, self._plays = arms, score, recorded_plays(horizon)
        ranks = [score.rank(arm) for arm in arms]
        require(all(map(math.isfinite, ranks)), "an arm's score is not finite")
        self._inferior = [not best for best in best_arms(ranks)]
        top = score.value(max(ranks))
        self._gaps = [
            top - score.value(rank) if bad else 0.0 for rank, bad in zip(ranks, self._inferior, strict=True)
        ]
        require(max(self._gaps) < 1e60, "the arms' scores are too far apart for a float")
        self._policy = policy = read_policy(keys, arms, horizon, score)
        opening = sum(map(policy.opening, arms))
        require(horizon >= opening, f"the horizon is shorter than the opening round of {opening} plays")
        if isinstance(policy, Model):
            policy.check(arms)
        if policy.table_bytes * len(arms) > _MEMORY_LIMIT_BYTES:
            raise Undefined(
                "coverage would need over 1 GiB; lower the horizon, cells_power or the number of arms"
            )
        self.loop = affordable_loop(lambda n: cheapest_loop(policy, arms, n), horizon)
        self.floats_per_trial = 8 * len(self._plays) + len(arms)

    @cached_property
    def _player(self) -> Player:
        return Player(self._policy, self._arms, self._gaps, self._inferior, len(self._arms), self.loop.lanes)

    def simulate(self, first: int, trials: int, entropy: Entropy) -> list[Series]:
        plays, points = self._plays, np.array(self._plays, dtype=float)
        outcome = self._player.play(trials, points, entropy)
        return [
            Series("suboptimal_pulls", outcome.suboptimal_pulls, plays, detailed=True),
            Series("regret", outcome.regret, plays),
            Series("best_share", 1 - outcome.suboptimal_pulls / points, plays),
            Series("pulls_arm", outcome.pulls, plays[-1:], columns="arms"),
        ]

    def constants(self) -> list[Constant]:
        if not _has_lower_bound(self._arms, self._score):
            return []
        model = self._policy
        if not isinstance(model, Model):
            model = ranking_model(self._arms, self._score, self._plays[-1], lambda _, default: default)
        rows = zip(model.pulls_per_log(self._arms), self._gaps, self._inferior, strict=True)
        rates = [(rate, rate * gap) for rate, gap, inferior in rows if inferior]
        return [
            Constant("asymptotic_rate", [float(sum(pulls for pulls, _ in rates))]),
            Constant("asymptotic_regret_rate", [float(sum(regret for _, regret in rates))]),
        ]

    def notes(self) -> list[str]:
        seeks_mean = is_ours(type(self._policy)) and not isinstance(self._policy, Model)
        return (
            ["this rule seeks the mean, not the score"]
            if seeks_mean and not isinstance(self._score, Mean)
            else []
        )
