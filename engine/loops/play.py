"""From a policy and arms to trials: price the two loops, pick one, and run it."""

import math
from collections import namedtuple
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.base import Family
from banditsweep.engine.families.binomial import Bernoulli
from banditsweep.engine.families.pools import fillers, open_pools
from banditsweep.engine.jit.memory import Floats, Integers, aligned_zeros
from banditsweep.engine.jit.packing import Callbacks, pack
from banditsweep.engine.jit.rng import LANES, Entropy, fresh_state
from banditsweep.engine.loops.board import OUTPUTS, RECORD, TRIAL_ROWS, Arena, Game, Layout
from banditsweep.engine.loops.lanes import FEW_ARMS, lanes_kernel
from banditsweep.engine.loops.leaps import Leaping, leap_callbacks, leaps_kernel
from banditsweep.engine.loops.listed import LISTED
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.policies.ts_beta import BetaThompson
from banditsweep.engine.ranking.mixed import count_heads

LEAPS = 1
"""The lane count that stands for the scalar loop."""
_NARROW = 32  # For slow trials. With fewer lanes LLVM unrolls the loops, and does not vectorise them.
_SLOW_TRIAL_NS = 3e7
_TABLES_IN_LANES_BYTES = 1 << 26


class Loop(NamedTuple):
    lanes: int
    trial_ns: float


class Outcome(NamedTuple):
    """Curves have shape (trials, points), and `pulls`, taken at the last point, (trials, arms)."""

    regret: Floats
    suboptimal_pulls: Floats
    epochs: Floats
    holds_best: Floats
    pulls: Floats


def _duels(policy: Policy, arm_count: int) -> bool:
    return type(policy) is BetaThompson and arm_count == 2


def cheapest_loop(policy: Policy, arms: Sequence[Family], horizon: float, watched_plays: float = 0) -> Loop:
    """The loop to use and its rough cost a trial, from the parameters alone, so that results repeat.

    `watched_plays` is how many plays an arena must see one by one.
    """
    in_step = lanes_ns(policy, arms, horizon) + 12 * watched_plays
    lanes = Loop(LANES, in_step) if in_step < _SLOW_TRIAL_NS else Loop(_NARROW, 1.2 * in_step)
    crowded = lanes.lanes * len(arms) * policy.table_bytes > _TABLES_IN_LANES_BYTES
    if not policy.monotone or (in_step < 1e4 and not crowded):
        return lanes
    leaps = Loop(LEAPS, leaps_ns(policy, arms, horizon) + 30 * watched_plays)
    return leaps if crowded or leaps.trial_ns < lanes.trial_ns else lanes


def _draw_ns(arms: Sequence[Family]) -> float:
    return max(arm.draw_ns + (type(arm) is not Bernoulli) for arm in arms)


def lanes_ns(policy: Policy, arms: Sequence[Family], horizon: float) -> float:
    indices_ns = 0.3 if _duels(policy, len(arms)) else len(arms) * policy.index_ns
    return horizon * (0.7 + indices_ns + _draw_ns(arms) + (0 if len(arms) <= FEW_ARMS else 3))


def leaps_ns(policy: Policy, arms: Sequence[Family], horizon: float) -> float:
    """Each pull of a rival ends a run of the leader, and a run costs a power of its length's logarithm."""
    rivals = len(arms) * (20 * policy.index_ns if policy.compares else 1.5)
    step_ns = policy.leap_effort * (60 + 30 * policy.index_ns + rivals)
    rates = policy.pulls_per_log(arms)
    best = arms[rates.index(max(rates))]
    leap, tied_runs = policy.leap(best), policy.runs_when_tied(best, horizon)
    runs = sum(min(rate * math.log(horizon + 1), tied_runs) for rate in sorted(rates)[:-1]) + 1
    steps = min(horizon, runs * (2 + 0.3 * math.log1p(horizon / runs) ** 2)) if leap else horizon
    return step_ns * steps + (0 if leap and leap.jumps else horizon * (_draw_ns(arms) + 2))


@cache
def _summary_class(size: int) -> Any:
    return namedtuple(f"Summary{size}", [f"entry{i}" for i in range(size)])


@dataclass(frozen=True)
class Player:
    """A policy compiled for a set of reward distributions.

    With listed arms each distribution is an arm. An arena that replaces arms draws `arm_count` of them.
    """

    policy: Policy
    families: Sequence[Family]
    gaps: Sequence[float]
    inferior: Sequence[bool]
    arm_count: int
    lanes: int
    arena: Arena = LISTED

    @cached_property
    def _packed(self) -> tuple[Layout, Floats]:
        policy = self.policy.with_room_for(self.arm_count * self.lanes)
        if policy.record._fields[0] != "pulls":
            raise SweepError(f"the record of {type(policy).__name__} must start with the field pulls")
        blueprint, numbers = pack(policy, ["level", "summary", "index", "observe", "explore"])
        end = RECORD + len(policy.record._fields)
        summary, row = policy.record, RECORD
        if policy.overrides("summary"):
            summary, row = _summary_class(policy.summary_size()), end
            end += len(summary._fields)
        explores, heads = policy.overrides("explore"), count_heads(policy)
        layout = Layout(blueprint, policy.record, summary, row, end, policy.compares, explores, heads)
        return layout, numbers

    @cached_property
    def _fill(self) -> Callbacks:
        return fillers([self.policy.source(family) for family in self.families])

    @cached_property
    def _leaps(self) -> tuple[Callbacks, Callbacks]:
        return leap_callbacks([self.policy.leap(family) for family in self.families])

    @cached_property
    def _kernel(self) -> Any:
        layout = self._packed[0]
        if self.lanes == LEAPS:
            return leaps_kernel(layout, self.arena)
        coins = all(type(family) is Bernoulli for family in self.families)
        duels = _duels(self.policy, self.arm_count)
        return lanes_kernel(layout, self.arena, self.arm_count, self.lanes, coins, duels)

    def play(
        self,
        trials: int,
        points: Floats,
        entropy: Entropy,
        *,
        arena_data: Any = 0,
        opening: int | None = None,
        resume: tuple[Integers, Floats] | None = None,
    ) -> Outcome:
        """Play `trials` trials, recording after each of `points` plays.

        The scalar loop can `resume` trials from their own arms and records, each with its row of `points`.
        """
        (layout, numbers), policy, count = self._packed, self.policy, self.arm_count
        held = [self.families[arm % len(self.families)] for arm in range(count)]
        setups = self.lanes if policy.table_bytes else 1  # Lanes must not share tables.
        fresh = [policy.start(arm, position) for position, arm in enumerate(held * setups)]
        sources, starts = resume or (np.tile(np.arange(count), setups), fresh)
        curves, pulls = np.empty((trials, points.shape[-1], OUTPUTS)), np.empty((trials, count))
        game = Game(
            trials=trials,
            arms=count,
            record_size=len(layout.record._fields),
            setups=sources.size // count,
            point_count=points.shape[-1],
            policy=numbers.copy(),
            starts=np.array(starts, dtype=float).ravel(),
            sources=sources.ravel(),
            points=np.array(points, dtype=float).ravel(),
            openings=np.array([opening or policy.opening(arm) for arm in held], dtype=float),
            gaps=np.array(self.gaps, dtype=float),
            inferior=np.array(self.inferior, dtype=float),
            means=np.array([family.mean for family in self.families], dtype=float),
            pools=open_pools(self._fill, entropy),
            state=fresh_state(entropy),
            cells=aligned_zeros((TRIAL_ROWS + (count + 1) * layout.arm_rows) * self.lanes),
            curves=curves.ravel(),
            final_pulls=pulls.ravel(),
        )
        if self.lanes == LEAPS:
            self._kernel(game, arena_data, Leaping(*self._leaps, *np.zeros((4, count))))
        else:
            self._kernel(game, arena_data)
        return Outcome._make((*np.moveaxis(curves, 2, 0), pulls))
