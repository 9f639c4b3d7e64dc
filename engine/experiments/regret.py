"""experiment=regret: an algorithm's regret against n, with countably many arms."""

import math
from typing import ClassVar

import numpy as np

from banditsweep.engine.algorithms.alg import Alg, default_burn_in
from banditsweep.engine.algorithms.base import Strategy
from banditsweep.engine.algorithms.custom import Algorithm, CustomStrategy
from banditsweep.engine.algorithms.etc import ExploreThenCommit
from banditsweep.engine.algorithms.reservoir import Reservoir
from banditsweep.engine.experiments.base import (
    Experiment,
    Keys,
    affordable_loop,
    is_affordable,
    read_policy,
    recorded_plays,
)
from banditsweep.engine.experiments.beta import quick_beta
from banditsweep.engine.experiments.bounds import theorem2, theorem3_leading
from banditsweep.engine.experiments.reading import read_reservoir, support_notes
from banditsweep.engine.families.base import require
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Loop
from banditsweep.engine.outputs import Constant, Series
from banditsweep.engine.policies.eps_greedy import EpsilonGreedy
from banditsweep.engine.policies.ucb import UCB


def _companions(trials: int) -> int:
    """In how many of `trials` the rule also plays one arm of each type: 64 in each 1,024, up to 256."""
    return min(256, trials // 1024 * 64 + min(trials % 1024, 64))


def _read_strategy(keys: Keys, reservoir: Reservoir, horizon: int) -> Strategy:
    algorithm, count = keys.component("algorithm"), len(reservoir.types)
    if isinstance(algorithm, Algorithm):
        return CustomStrategy(reservoir, algorithm)
    if algorithm in ("etc", "etc_doubling"):
        separation = keys.get("separation", float(f"{0.8 * reservoir.least_gap:.12g}"))
        commit = EpsilonGreedy(keys.get("c", EpsilonGreedy.c)) if keys.get("commit") == "eps_greedy" else None
        return ExploreThenCommit(reservoir, separation, algorithm == "etc_doubling", commit)
    require(algorithm == "alg" or count == 2, "alg_keep is defined for two types only")
    policy, threshold = read_policy(keys, reservoir.families, horizon), keys.component("threshold")
    burn_in = keys.get("burn_in", default_burn_in(threshold, count))
    return Alg(
        reservoir, policy, threshold, burn_in, count > 2 and keys.get("guard"), algorithm == "alg_keep"
    )


class Regret(Experiment):
    usual_keys: ClassVar[tuple[str, ...]] = ("algorithm", "horizon")

    def __init__(self, keys: Keys) -> None:
        self._reservoir = reservoir = read_reservoir(keys, with_shares=True)
        horizon = keys.get("horizon")
        self._plays = recorded_plays(horizon)
        self._strategy = strategy = _read_strategy(keys, reservoir, horizon)
        self.floats_per_trial = 8 * len(self._plays)
        all_best = not any(kind.share and kind.mean < reservoir.types[0].mean for kind in reservoir.types)
        undefined = isinstance(strategy, ExploreThenCommit) and strategy.separation == 0
        if all_best and (undefined or not is_affordable(strategy.loop(horizon))):
            self.sampled, self.loop = False, Loop(1, 1e4)
        else:
            require(not undefined, "two types have one mean, so ETC needs a separation")
            self.loop = affordable_loop(strategy.loop, horizon)

    def simulate(self, first: int, trials: int, entropy: Entropy) -> list[Series]:
        strategy, plays, points = self._strategy, self._plays, np.array(self._plays, dtype=float)
        curves = strategy.simulate(trials, points, entropy.spawn(1)[0])
        heavy = isinstance(strategy, Alg) and strategy.policy.heavy_tailed
        ceiling = (max(self._reservoir.gaps) * points).tolist() if heavy else None
        series = [
            Series("regret", curves.regret, plays, detailed=True, ceiling=ceiling),
            Series("arms_drawn" if isinstance(strategy, CustomStrategy) else "epochs", curves.epochs, plays),
            Series("holds_best", curves.holds_best, plays, kind="share"),
        ]
        if isinstance(strategy, Alg) and (companions := _companions(first + trials) - _companions(first)):
            given = strategy.simulate(companions, points, entropy, given_types=True)
            series.append(Series("finite_regret", given.regret, plays))
        return series

    def constants(self) -> list[Constant]:
        strategy, plays, types = self._strategy, self._plays, self._reservoir.types
        if not self.sampled:
            return [
                Constant("regret", [0.0] * len(plays), plays),
                Constant("holds_best", [1.0] * len(plays), plays),
            ]
        gap, points = self._reservoir.least_gap, np.array(plays, dtype=float)
        if len(types) > 2 or gap == 0 or not 0 < types[0].share < 1:
            return []
        if isinstance(strategy, ExploreThenCommit) and not strategy.doubling and not strategy.commit:
            bound = theorem2(points, gap, types[0].share, strategy.separation)
            return [Constant("theorem2_bound", bound.tolist(), plays)]
        if not isinstance(strategy, Alg) or type(strategy.policy) is not UCB:
            return []
        constants = [Constant("slope_limit", [strategy.policy.rho / gap])]
        if (
            strategy.policy.rho == 2
            and not strategy.keep
            and strategy.burn_in == 1
            and strategy.pairs[0].certifiable
        ):
            # β matters only if it can bring the bound under Δn.
            at_most = math.exp(min(pair.log_upper_bound for pair in strategy.pairs))
            matters = theorem3_leading(points, gap, at_most)[-1] < gap * points[-1]
            bound = theorem3_leading(points, gap, quick_beta(strategy.pairs) if matters else 0.0)
            constants.append(Constant("theorem3_leading", bound.tolist(), plays))
        return constants

    def notes(self) -> list[str]:
        if not self.sampled:
            return ["not simulated: every arm is a best arm"]
        return self._strategy.notes() + support_notes(self._reservoir)
