"""The scalar loop: one trial at a time, playing the leader k times at once whenever that is safe.

A leap of k is safe if the leader's index, at the worst that k rewards can do to it, stays above every
rival's index k plays from now. The policy's own `index` decides, so no formula is repeated here.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.pools import take
from banditsweep.engine.jit.compiling import inline, kernel, routine
from banditsweep.engine.jit.memory import Pointer, load, pointers, recast, store
from banditsweep.engine.jit.packing import Callbacks, callbacks, invoke, unpack
from banditsweep.engine.jit.rng import Stream, stream
from banditsweep.engine.jit.vmath import log1p
from banditsweep.engine.loops.board import (
    ALARM,
    BENCH,
    CLOCK,
    EARNED,
    FORCED,
    IDLE,
    PULLS,
    RECORD,
    TAPED,
    WAKE,
    Arena,
    Board,
    Game,
    Layout,
    arm_row,
    challenge,
    source_of,
    tick,
    trial_row,
    write_point,
)
from banditsweep.engine.policies.base import Now
from banditsweep.engine.policies.leaping import Leap

_STEP_LIMIT = 4_000_000_000
_SHORTEST_LEAP = 4.0
_PATIENCE = 6  # Plain plays before leaping is tried again.
_SHORTEST_JUMP = 24.0  # Fewer rewards are cheaper one by one.


class Leaping(NamedTuple):
    """Each distribution's leap, and for each arm a ceiling that its index stays under until `expiry`."""

    worst: Callbacks
    jump: Callbacks
    ceiling: Pointer
    expiry: Pointer
    reach: Pointer
    level_from: Pointer
    """From this clock on the index equals its ceiling, as an infinite one does."""


def leap_callbacks(leaps: Sequence[Leap | None]) -> tuple[Callbacks, Callbacks]:
    jumping = [leap if leap and leap.jumps else None for leap in leaps]
    return callbacks(leaps, _worst_callback, "worst", "record"), callbacks(
        jumping, _jump_callback, "jump", "record"
    )


def _worst_callback(blueprint: Any) -> Callable[..., float]:
    def worst(numbers: Pointer, state: Pointer, record: Pointer, k: float) -> float:
        leap = unpack(blueprint, numbers)
        store(record, 1, leap.worst(load(leap.record, record, 1), k))
        return k

    return worst


def _jump_callback(blueprint: Any) -> Callable[..., float]:
    def jump(numbers: Pointer, state: Pointer, record: Pointer, k: float) -> float:
        leap = unpack(blueprint, numbers)
        store(record, 1, leap.jump(load(leap.record, record, 1), k, stream(state, 0)))
        return k

    return jump


def _referee(layout: Layout) -> tuple[Callable[..., None], Callable[..., int], Callable[..., bool]]:
    """Three questions to the policy: redo an arm's summary, choose an arm, and vouch for a leap."""
    record, summary, summary_row, compares = (
        layout.record,
        layout.summary,
        layout.summary_row,
        layout.compares,
    )

    @inline
    def summarise(policy: Any, board: Board, arm: int) -> None:
        seen = load(record, arm_row(board, arm, RECORD, 0), 1)
        store(arm_row(board, arm, summary_row, 0), 1, policy.summary(seen))

    @routine
    def index_at(policy: Any, board: Board, arm: int, clock: float, top: float, rng: Stream) -> float:
        level = policy.level(Now(clock, float(board.arms), top))
        return float(policy.index(load(summary, arm_row(board, arm, summary_row, 0), 1), level, rng))

    @inline
    def top_with(board: Board, leader: int, stand_in: int) -> float:
        top = -math.inf
        for arm in range(board.arms if compares else 0):
            top = max(top, arm_row(board, stand_in if arm == leader else arm, summary_row, 0)[0])
        return top

    @inline
    def ceiling(
        policy: Any,
        board: Board,
        leaping: Leaping,
        arm: int,
        end: float,
        top: float,
        floor: float,
        rng: Stream,
    ) -> float:
        """A bound on a rival's index up to clock `end`: either below `floor`, or its index at `end`."""
        if compares:
            return index_at(policy, board, arm, end, top, rng)
        known = (leaping.ceiling[arm] < floor) | (leaping.level_from[arm] <= end)
        if leaping.expiry[arm] >= end and known:
            return leaping.ceiling[arm]  # type: ignore[no-any-return]
        reach = leaping.reach[arm]
        reach = min(4.0 * reach + 4.0, end) if leaping.expiry[arm] < end else 0.25 * reach
        leaping.reach[arm], leaping.expiry[arm] = reach, end + reach
        bound = leaping.ceiling[arm] = index_at(policy, board, arm, end + reach, top, rng)
        value = bound if bound < floor else index_at(policy, board, arm, end, top, rng)
        leaping.level_from[arm] = end if floor <= bound == value else math.inf
        return value

    @inline
    def choose(policy: Any, board: Board, leaping: Leaping, last: int, rng: Stream) -> int:
        clock, top = trial_row(board, CLOCK, 0)[0], top_with(board, last, last)
        best, leader, ties = challenge(
            -math.inf, 0, 0.0, index_at(policy, board, last, clock, top, rng), last, rng
        )
        for arm in range(board.arms):
            if arm != last:
                value = ceiling(policy, board, leaping, arm, clock, top, best, rng)
                best, leader, ties = challenge(best, leader, ties, value, arm, rng)
        return leader  # type: ignore[no-any-return]

    @inline
    def is_safe(policy: Any, board: Board, game: Game, leaping: Leaping, leader: int, k: float) -> bool:
        worst, rng = arm_row(board, BENCH, RECORD, 0), stream(game.state, 0)
        store(worst, 1, load(record, arm_row(board, leader, RECORD, 0), 1))
        invoke(leaping.worst, source_of(board, leader, 0), game.state, worst, k)
        summarise(policy, board, BENCH)
        clock, top = trial_row(board, CLOCK, 0)[0], top_with(board, leader, BENCH)
        floor = index_at(policy, board, BENCH, clock, top, rng)
        for arm in range(board.arms):
            if (
                arm != leader
                and not ceiling(policy, board, leaping, arm, clock + k - 1.0, top, floor, rng) < floor
            ):
                return False
        return True

    return summarise, choose, is_safe


def leaps_kernel(layout: Layout, arena: Arena) -> Callable[[Game, Any, Leaping], None]:
    """The loop for one monotone policy and one arena."""
    blueprint, record, arm_rows, explores = layout.blueprint, layout.record, layout.arm_rows, layout.explores
    begin, taped_reward, after = arena.begin, arena.taped_reward, arena.after
    summarise, choose, is_safe = _referee(layout)

    @inline
    def pull(policy: Any, board: Board, game: Game, data: Any, leaping: Leaping, arm: int, k: float) -> bool:
        """Play `arm` k times; True if the arena must be told."""
        place, source, rng = arm_row(board, arm, RECORD, 0), source_of(board, arm, 0), stream(game.state, 0)
        taped, earned = arm_row(board, arm, TAPED, 0)[0], 0.0
        if k >= _SHORTEST_JUMP and place[0] >= taped and leaping.jump.addresses[source]:
            before = place[1]  # Where arms are replaced, only records of pulls and a total can jump.
            invoke(leaping.jump, source, game.state, place, k)
            earned = place[1] - before
        else:
            seen = load(record, place, 1)
            for _ in range(int(k)):
                reward = (
                    taped_reward(board, data, 0, arm, seen[0])
                    if seen[0] < taped
                    else take(game.pools, source)
                )
                seen, earned = recast(record, policy.observe(seen, reward, rng)), earned + reward
            store(place, 1, seen)
        arm_row(board, arm, EARNED, 0)[0] += earned
        summarise(policy, board, arm)
        leaping.expiry[arm] = -1.0
        return bool(tick(board, 0, k) or place[0] >= arm_row(board, arm, ALARM, 0)[0])

    @inline
    def leap_room(board: Board, leaping: Leaping, leader: int) -> float:
        """How many plays of the leader the arena allows without being asked."""
        if trial_row(board, FORCED, 0)[0] >= 0.0 or not leaping.worst.addresses[source_of(board, leader, 0)]:
            return 0.0
        until_alarm = arm_row(board, leader, ALARM, 0)[0] - arm_row(board, leader, PULLS, 0)[0]
        return float(min(until_alarm, trial_row(board, WAKE, 0)[0] - trial_row(board, CLOCK, 0)[0]))

    @kernel
    def play_leaps(arrays: Game, arena_arrays: Any, leaping_arrays: Leaping) -> None:
        game, data, leaping = pointers(arrays), pointers(arena_arrays), pointers(leaping_arrays)
        policy, rng = unpack(blueprint, game.policy), stream(game.state, 0)
        board = Board(game.cells, 1, arm_rows, game.arms)
        for trial in range(game.trials):
            begin(board, game, data, 0, trial, rng)
            plays, leader, stride, growth, wait, fresh = 0.0, 0, _SHORTEST_LEAP, 2.0, 0, True
            arm, waiting, steps = 0, False, 0
            # Explorations are thinned from candidates that come at the last, and so a higher, chance.
            candidate, chance = math.inf, 1.0
            for point in range(game.point_count):
                stop = game.points[trial % game.setups * game.point_count + point]
                while plays < stop:
                    steps += 1
                    if steps > _STEP_LIMIT:
                        raise SweepError(
                            "a trial is far slower than estimated, as it cannot leap; lower the horizon"
                        )
                    if waiting:
                        fresh, waiting = after(board, game, data, 0, arm, stop - plays, rng), False
                        plays, trial_row(board, IDLE, 0)[0] = plays + trial_row(board, IDLE, 0)[0], 0.0
                    clock = trial_row(board, CLOCK, 0)[0]
                    if fresh:
                        for arm in range(board.arms):
                            summarise(policy, board, arm)
                            leaping.expiry[arm], leaping.reach[arm] = -1.0, 0.0
                        candidate, chance, fresh = clock if explores else math.inf, 1.0, False
                    room = min(stop - plays, candidate - clock, leap_room(board, leaping, leader))
                    k = float(np.floor(min(stride, room)))
                    if wait > 0 or k < _SHORTEST_LEAP:
                        arm, k, wait = int(trial_row(board, FORCED, 0)[0]), 1.0, wait - 1
                        if clock >= candidate:
                            now = min(1.0, policy.explore(Now(clock, float(board.arms), 0.0)))
                            if rng.random() * chance < now and arm < 0:
                                arm = rng.integers(board.arms)
                            chance = now
                            candidate = clock + 1.0 + np.floor(rng.standard_exponential() / -log1p(-chance))
                        if arm < 0:
                            arm = choose(policy, board, leaping, leader, rng)
                            if arm != leader:
                                leader, stride, growth, wait = arm, _SHORTEST_LEAP, 2.0, _PATIENCE
                    elif is_safe(policy, board, game, leaping, leader, k):
                        arm, stride, growth = leader, max(stride, k * growth), min(2.0, growth + 0.02)
                    else:
                        wait = _PATIENCE if k < 2.0 * _SHORTEST_LEAP else 0
                        stride, growth = max(0.5 * k, _SHORTEST_LEAP), 1.04
                        continue
                    waiting = pull(policy, board, game, data, leaping, arm, k)
                    plays += k
                write_point(board, game, 0, trial, point)

    return play_leaps
