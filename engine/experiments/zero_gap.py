"""experiment=zero_gap: how a rule shares its plays between two arms with one mean."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from banditsweep.engine.experiments.base import Experiment, Keys, affordable_loop, read_policy, recorded_plays
from banditsweep.engine.experiments.bounds import theorem4
from banditsweep.engine.experiments.reading import arm_with_mean, have_one_mean, read_arm
from banditsweep.engine.families.base import require
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Player, cheapest_loop
from banditsweep.engine.outputs import Constant, Series
from banditsweep.engine.policies.ucb import UCB

TAIL_EDGES = [0.1, 0.2, 0.3, 0.4, 0.45]
_BINS = 50


class ZeroGap(Experiment):
    usual_keys: ClassVar[tuple[str, ...]] = ("policy", "horizon")

    def __init__(self, keys: Keys) -> None:
        if keys.peek("arms") is None:
            self._arms = (arm_with_mean(keys, keys.get("mid")),) * 2
        else:
            self._arms = tuple(read_arm(keys, given) for given in keys.get("arms"))  # type: ignore[assignment]
        require(len(self._arms) == 2 and have_one_mean(self._arms), "zero_gap needs two arms with one mean")
        horizon = keys.get("horizon")
        self._plays, self._policy = recorded_plays(horizon), read_policy(keys, self._arms, horizon)
        self.loop = affordable_loop(lambda n: cheapest_loop(self._policy, self._arms, n), horizon)
        self.floats_per_trial = 8 * len(self._plays)

    @cached_property
    def _player(self) -> Player:
        """Charging 1 for each play of the first arm makes the regret N₁(n)."""
        return Player(self._policy, self._arms, [1.0, 0.0], [False, False], 2, self.loop.lanes)

    def simulate(self, first: int, trials: int, entropy: Entropy) -> list[Series]:
        plays, points = self._plays, np.array(self._plays, dtype=float)
        first_pulls = self._player.play(trials, points, entropy).regret
        imbalance = np.abs(first_pulls - points / 2) / points
        reached = sum((imbalance >= edge).view(np.int8) for edge in TAIL_EDGES)
        bins = np.minimum(np.floor(first_pulls[:, -1:] * _BINS / points[-1]), _BINS - 1)
        return [
            Series("imbalance", imbalance, plays, detailed=True),
            Series("first_share", first_pulls[:, -1:] / points[-1], plays[-1:]),
            Series("tail", np.asarray(reached), plays, kind="tails", edges=TAIL_EDGES),
            Series("share_bin", bins, plays[-1:], kind="bins", edges=[i / _BINS for i in range(_BINS)]),
        ]

    def constants(self) -> list[Constant]:
        if type(self._policy) is not UCB or self._policy.rho <= 0.5:
            return []
        points, rho = np.array(self._plays, dtype=float), self._policy.rho
        return [
            Constant(f"theorem4_{edge:g}", theorem4(points, rho, edge).tolist(), self._plays)
            for edge in TAIL_EDGES
        ]

    def notes(self) -> list[str]:
        if type(self._policy) is not UCB:
            return []
        failed = {
            "ρ ≤ ½": self._policy.rho <= 0.5,
            "rewards outside [0, 1]": not all(arm.in_unit_interval for arm in self._arms),
        }
        return [f"outside Theorem 4's conditions: {reason}" for reason, holds in failed.items() if holds]
