"""ALG(Ξ, Θ, K): Kalvit and Zeevi's Algorithm 2, its K-type form, and the variant that keeps one arm."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from banditsweep.engine.algorithms.base import Curves
from banditsweep.engine.algorithms.epochs import EPOCHS_ARENA, Epochs
from banditsweep.engine.algorithms.reservoir import Reservoir
from banditsweep.engine.errors import OutOfRoom, SweepError
from banditsweep.engine.jit.memory import Floats, untouched
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Loop, Player, cheapest_loop
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.survival.certificate import drift_between
from banditsweep.engine.survival.pair import Pair
from banditsweep.engine.survival.threshold import Threshold

TAPE_LIMIT = 1 << 24
"""The most rewards of one arm that are kept while its set is neither discarded nor certified."""


def default_burn_in(threshold: Threshold, type_count: int) -> int:
    """1 for two types. For K, the first b ≥ 5(K − 1) at which K Bernoulli sums can all be θ_b apart."""
    if type_count == 2:
        return 1
    steps = np.unique(np.round(5 * (type_count - 1) * np.geomspace(1, 1e5, 100)))
    return int(steps[np.argmax((type_count - 1) * np.ceil(threshold.at(steps)) <= steps)])


@dataclass(frozen=True)
class Alg:
    reservoir: Reservoir
    policy: Policy
    threshold: Threshold
    burn_in: int = 1
    guard: bool = False
    keep: bool = False

    @cached_property
    def pairs(self) -> list[Pair]:
        return [Pair(*pair, self.threshold) for pair in self.reservoir.unlike_pairs()]

    def _taped(self, horizon: int) -> float:
        """Roughly how long the tapes of a surviving set grow."""
        longest = max(pair.certified_by for pair in self.pairs)
        cleared = 8 * math.log(horizon + 1) / max(self.reservoir.least_gap, 1e-9) ** 2 if self.guard else 0
        return min(horizon, max(longest, cleared, self.burn_in))

    def loop(self, horizon: int) -> Loop:
        """Plays are watched until a set survives and its tapes are used up."""
        types, taped = self.reservoir.types, self._taped(horizon)
        survival = math.exp(min(pair.log_guess for pair in self.pairs)) * self.reservoir.chance_of_all_types
        searching = len(types) * (10 + self.burn_in) / survival if survival > 1e-300 else math.inf
        if horizon > TAPE_LIMIT and not self.pairs[0].certifiable:
            return Loop(1, math.inf)
        watched = min(horizon, searching + taped) * (len(types) - 1)
        return cheapest_loop(self.policy, [kind.families[0] for kind in types], horizon, watched)

    def notes(self) -> list[str]:
        notes, count = self.threshold.notes(), len(self.reservoir.types)
        if (count - 1) * self.threshold.theta(float(self.burn_in)) > self.burn_in > 1 or (
            count > 2 and self.burn_in == 1
        ):
            notes.append("the burn-in is too short for a set of all types to pass the first test")
        return notes

    def simulate(self, trials: int, points: Floats, entropy: Entropy, given_types: bool = False) -> Curves:
        """With `given_types`, the rule alone plays one arm of each type, in the same kernel."""
        horizon = int(points[-1])
        player = self._player(horizon)
        capacity = min(horizon, 4 * int(min(self._taped(horizon), 1 << 14)) + 263)
        while True:
            try:
                epochs = self._epochs(player.lanes, horizon, capacity)
                if given_types:
                    firsts = np.cumsum([0, *(len(kind.families) for kind in self.reservoir.types[:-1])])
                    epochs = epochs._replace(given=firsts, burn_in=1, guard=False, history=0)
                stream = copy.deepcopy(entropy)  # A repeat with more room makes the same draws.
                outcome = player.play(trials, points, stream, arena_data=epochs, opening=epochs.burn_in)
                return Curves(outcome.regret, outcome.epochs, outcome.holds_best)
            except OutOfRoom:
                if capacity >= TAPE_LIMIT:
                    raise SweepError(
                        f"a set of arms is neither discarded nor certified after {capacity:,} plays"
                    ) from None
                capacity = min(horizon, 8 * capacity, TAPE_LIMIT)

    @cached_property
    def _players(self) -> dict[int, Player]:
        return {}

    def _player(self, horizon: int) -> Player:
        lanes, reservoir = self.loop(horizon).lanes, self.reservoir
        inferior = [gap > 0 for gap in reservoir.gaps]
        player = Player(
            self.policy,
            reservoir.families,
            reservoir.gaps,
            inferior,
            len(reservoir.types),
            lanes,
            EPOCHS_ARENA,
        )
        return self._players.setdefault(lanes, player)

    def _epochs(self, lanes: int, horizon: int, capacity: int) -> Epochs:
        families, count = self.reservoir.families, len(self.reservoir.types)
        return Epochs(
            burn_in=self.burn_in,
            guard=self.guard,
            history=int(min(horizon, max(1 << 16, 16 * self._taped(horizon)), TAPE_LIMIT)) * self.keep,
            horizon=horizon,
            capacity=capacity,
            regular_from=self.threshold.regular_from
            if all(pair.certifiable for pair in self.pairs)
            else math.inf,
            given=np.full(count, -1),
            source_count=len(families),
            source_slots=self.reservoir.slots,
            thetas=self.threshold.table(capacity),
            drifts=np.array(
                [drift_between(first, second) for first in families for second in families]
            ).ravel(),
            tapes=untouched(lanes * count * (capacity + 1)),
            walked=np.zeros(lanes * count * count, np.int64),
            verdicts=np.zeros(lanes * count * count, np.int64),
            due=np.zeros(lanes * count),
        )
