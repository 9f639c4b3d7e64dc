"""ETC-∞(K): Kalvit and Zeevi's Algorithm 1, and its horizon-free form by doubling.

An epoch is one sum per arm, and a commitment one multiplication. The epoch length depends on the horizon,
so each point of a curve is a run of its own. A trial's runs meet the same arms with the same rewards,
which makes the whole curve cost little more than its last point.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from banditsweep.engine.algorithms.base import Curves
from banditsweep.engine.algorithms.reservoir import TYPE_LIMIT, Reservoir
from banditsweep.engine.families.pools import Pools, fillers, open_pools, take_sum
from banditsweep.engine.jit.alias import pick
from banditsweep.engine.jit.compiling import inline, kernel
from banditsweep.engine.jit.memory import Floats, Pointer, pointers, scratch, shifted
from banditsweep.engine.jit.packing import Callbacks, callbacks, invoke, unpack
from banditsweep.engine.jit.rng import Entropy, fresh_state, stream
from banditsweep.engine.loops.play import LEAPS, Loop, Player, leaps_ns
from banditsweep.engine.policies.base import Policy

_MOST_RUNS = 128
_SHORTEST_SUM = 48


class _Runs(NamedTuple):
    """Run r is told the horizon `horizons[r]` and is observed after `cuts[r]` plays."""

    trials: int
    run_count: int
    arms: int
    separation: float
    horizons: Pointer
    cuts: Pointer
    lengths: Pointer
    gaps: Pointer
    source_count: int
    source_slots: Pointer
    pools: Pools
    sums_at_once: Callbacks
    state: Pointer
    curves: Pointer
    hands_over: bool
    handed: Pointer
    """If `hands_over`, for each run that commits: plays left, m, then each arm's distribution and sum."""


def epoch_length(horizon: Any, separation: float) -> Any:
    """L = ⌈2 ln n / δ²⌉."""
    return np.maximum(1.0, np.ceil(2 * np.log(horizon) / separation**2))


@dataclass(frozen=True)
class ExploreThenCommit:
    reservoir: Reservoir
    separation: float
    doubling: bool = False
    commit: Policy | None = None
    """Plays the set that passed the test, in place of committing to its best arm."""

    def loop(self, horizon: int) -> Loop:
        reservoir, arms = self.reservoir, len(self.reservoir.types)
        length = min(float(epoch_length(horizon, self.separation)), horizon / arms + 1)
        variance = 2 * max(min(family.variance, 1e9) for family in reservoir.families) + 1e-300
        passing = 0.5 * math.erfc(
            (self.separation - reservoir.least_gap) * math.sqrt(length / (2 * variance))
        )
        epochs = min(horizon / (arms * length) + 1, 1 / max(reservoir.chance_of_all_types * passing, 1e-300))
        sum_ns = max(
            min(length, 100 if family.sums_at_once else math.inf) * family.draw_ns
            for family in reservoir.families
        )
        runs = 3 * math.log10(horizon) + 1
        trial_ns = (runs / 2 if self.doubling else 1) * epochs * arms * (sum_ns + 100) + 100 * runs
        if self.commit:
            trial_ns += 3 * leaps_ns(self.commit, [kind.families[0] for kind in reservoir.types], horizon)
        return Loop(LEAPS, trial_ns)

    def notes(self) -> list[str]:
        gap = self.reservoir.least_gap
        if self.separation > gap * (1 + 1e-9):
            return ["outside Theorem 2's conditions: δ > Δ"]
        return ["Theorem 2 can fail at δ = Δ"] if self.separation > gap * (1 - 1e-9) else []

    def simulate(self, trials: int, points: Floats, entropy: Entropy) -> Curves:
        if not self.doubling:
            return Curves(*self._run(trials, points, points, entropy))
        curves, earlier = np.empty((3, trials, len(points))), np.zeros((3, trials, 1))
        start, horizon = 0.0, 2.0
        while start < points[-1]:
            inside = (points > start) & (points <= start + horizon)
            cuts = np.append(points[inside] - start, min(horizon, points[-1] - start))
            phase = earlier + self._run(trials, np.full(len(cuts), horizon), cuts, entropy)
            curves[:, :, inside], earlier[:2] = phase[:, :, :-1], phase[:2, :, -1:]
            start, horizon = start + horizon, 2 * horizon
        return Curves(*curves)

    @cached_property
    def _samplers(self) -> tuple[Callbacks, Callbacks]:
        families = self.reservoir.families
        return fillers(families), callbacks(
            [f if f.sums_at_once else None for f in families], _summer, "sum_of"
        )

    @cached_property
    def _committed_player(self) -> Player:
        assert self.commit
        families, gaps = self.reservoir.families, self.reservoir.gaps
        return Player(
            self.commit, families, gaps, [gap > 0 for gap in gaps], len(self.reservoir.types), LEAPS
        )

    def _run(self, trials: int, horizons: Floats, cuts: Floats, entropy: Entropy) -> Floats:
        """Regret, epochs and holding the best type, with shape (3, trials, runs)."""
        arms, gaps = len(self.reservoir.types), np.array(self.reservoir.gaps)
        curves = np.zeros((3, trials, len(cuts)))
        handed = np.zeros((trials * len(cuts) if self.commit else 1, 2 + 2 * arms))
        _explore(
            _Runs(
                trials=trials,
                run_count=len(cuts),
                arms=arms,
                separation=self.separation,
                horizons=horizons,
                cuts=cuts,
                lengths=epoch_length(horizons, self.separation),
                gaps=gaps,
                source_count=len(gaps),
                source_slots=self.reservoir.slots,
                pools=open_pools(self._samplers[0], entropy),
                sums_at_once=self._samplers[1],
                state=fresh_state(entropy),
                curves=curves.ravel(),
                hands_over=self.commit is not None,
                handed=handed.ravel(),
            )
        )
        if len(committed := np.flatnonzero(handed[:, 0])):
            left, m, sources, sums = np.split(handed[committed], [1, 2, 2 + arms], axis=1)
            resume = sources.astype(np.int64), np.stack([np.broadcast_to(m, sums.shape), sums], axis=2)
            pulls = self._committed_player.play(len(committed), left, entropy, resume=resume).pulls
            curves[0].ravel()[committed] += ((pulls - m) * gaps[resume[0]]).sum(axis=1)
        return curves


def _summer(blueprint: Any) -> Callable[..., float]:
    def sum_of(numbers: Pointer, state: Pointer, _: Pointer, k: float) -> float:
        return float(unpack(blueprint, numbers).sum_of(k, stream(state, 0)))

    return sum_of


@inline
def _sum(runs: _Runs, source: int, k: float) -> float:
    if k >= _SHORTEST_SUM and runs.sums_at_once.addresses[source]:
        return invoke(runs.sums_at_once, source, runs.state, runs.gaps, k)
    return take_sum(runs.pools, source, int(k))


@inline
def _winner(sums: Pointer, arms: int, margin: float) -> int:
    """The arm with the largest sum, or −1 if any two sums are closer than `margin`."""
    best = 0
    for arm in range(arms):
        for other in range(arm):
            if abs(sums[arm] - sums[other]) < margin:
                return -1
        best = arm if sums[arm] > sums[best] else best
    return best


@kernel
def _explore(arrays: _Runs) -> None:
    runs = pointers(arrays)
    arms, plane = runs.arms, runs.trials * runs.run_count
    sources, sums = scratch(TYPE_LIMIT, np.int64), scratch(TYPE_LIMIT, np.float64)
    active, played, plays_each = (
        scratch(_MOST_RUNS, np.int64),
        scratch(_MOST_RUNS, np.float64),
        scratch(_MOST_RUNS, np.float64),
    )
    for trial in range(runs.trials):
        out, live = shifted(runs.curves, trial * runs.run_count), runs.run_count
        for run in range(live):
            active[run], played[run] = run, 0.0
        while live:
            set_gap, drawn, holds_best = 0.0, 0.0, 0.0
            for arm in range(arms):
                sources[arm], sums[arm] = (
                    int(pick(stream(runs.state, 0), runs.source_slots, 2 * runs.source_count)),
                    0.0,
                )
                set_gap += runs.gaps[sources[arm]]
                holds_best = 1.0 if runs.gaps[sources[arm]] == 0.0 else holds_best
            for slot in range(live):  # Sort by m, so that each run extends the sums of the one before.
                run = active[slot]
                plays_each[run] = max(
                    1.0, min(runs.lengths[run], np.floor((runs.horizons[run] - played[run]) / arms))
                )
                while slot > 0 and plays_each[active[slot - 1]] > plays_each[run]:
                    active[slot], slot = active[slot - 1], slot - 1
                active[slot] = run
            kept = 0
            for slot in range(live):
                run = active[slot]
                m, left = plays_each[run], runs.cuts[run] - played[run]
                out[plane + run], out[2 * plane + run] = out[plane + run] + 1.0, holds_best
                if left <= arms * m:  # The arms take turns until the run is cut.
                    rounds = np.floor(left / arms)
                    out[run] += rounds * set_gap
                    for arm in range(int(left - rounds * arms)):
                        out[run] += runs.gaps[sources[arm]]
                    continue
                for arm in range(arms if m > drawn else 0):
                    sums[arm] += _sum(runs, sources[arm], m - drawn)
                drawn, played[run], out[run] = m, played[run] + arms * m, out[run] + m * set_gap
                # Equality commits, also where δ·m is an integer that rounding has raised.
                best = _winner(sums, arms, runs.separation * m * (1.0 - 1e-12))
                if best < 0:
                    active[kept], kept = run, kept + 1
                elif runs.hands_over:
                    handed = shifted(runs.handed, (trial * runs.run_count + run) * (2 + 2 * arms))
                    handed[0], handed[1] = left - arms * m, m
                    for arm in range(arms):
                        handed[2 + arm], handed[2 + arms + arm] = sources[arm], sums[arm]
                else:
                    out[run] += (left - arms * m) * runs.gaps[sources[best]]
            live = kept
