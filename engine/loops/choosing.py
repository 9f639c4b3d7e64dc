"""The first half of a step in lanes: every lane's choice of arm."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.interleaving import interleave
from banditsweep.engine.jit.memory import Pointer, load, lowest_bit, scratch, select
from banditsweep.engine.jit.rng import LANES, stream
from banditsweep.engine.loops import duel
from banditsweep.engine.loops.board import (
    CLOCK,
    FORCED,
    INDEX,
    LEVELS,
    RECORD,
    Board,
    Layout,
    arm_row,
    refuse_nan,
    trial_row,
)
from banditsweep.engine.loops.listed import is_opening
from banditsweep.engine.policies.base import Now
from banditsweep.engine.ranking.mixed import Tagged

Chooser = Callable[[Any, Board, Pointer, float, float, Pointer], None]
"""(policy, board, generators, plays so far, plays before the last one, where to write the choices)."""

_REDRAWS = 1000
_TAG = RECORD + Tagged._fields.index("tag")


@inline
def choose_by_duel(
    policy: Any, board: Board, state: Pointer, plays: float, last: float, choice: Pointer
) -> None:
    for lane in range(board.lanes):
        forced, drawn = trial_row(board, FORCED, lane)[0], duel.winner(board, lane, stream(state, lane))
        choice[lane] = forced if forced >= 0.0 else drawn


@inline
def _break_ties(board: Board, state: Pointer, best: Pointer, choice: Pointer) -> None:
    """Choose uniformly among the arms whose index is `best`."""
    ties = scratch(LANES, np.float64)
    for lane in range(board.lanes):
        ties[lane] = 0.0
    for arm in range(board.arms):
        for lane in range(board.lanes):
            ties[lane] += 1.0 if arm_row(board, arm, INDEX, lane)[0] == best[lane] else 0.0
    for lane in range(board.lanes):
        ties[lane] = np.floor(stream(state, lane).random() * ties[lane])
    for arm in range(board.arms):
        for lane in range(board.lanes):
            tied = arm_row(board, arm, INDEX, lane)[0] == best[lane]
            choice[lane] = select(tied & (ties[lane] == 0.0), float(arm), choice[lane])
            ties[lane] -= 1.0 if tied else 0.0


def _by_model(write_indices: Callable[..., None], heads: int) -> Callable[..., None]:
    """An arm has the same model in all lanes. Picking it outside their loop lets that loop vectorise."""
    if not heads:
        return write_indices
    write_rest = _by_model(write_indices, heads - 1)

    @inline
    def write_by_model(policy: Any, board: Board, state: Pointer, arm: int, level: Pointer) -> None:
        if arm_row(board, arm, _TAG, 0)[0] == policy.tag:
            write_indices(policy.head, board, state, arm, level)
        else:
            write_rest(policy.rest, board, state, arm, level)

    return write_by_model


def index_chooser(layout: Layout, own_clocks: bool, together: int) -> Chooser:
    """Choose by the policy's index. Each pass compares `together` arms, which stay in registers."""
    summary, summary_row = layout.summary, layout.summary_row
    compares, explores = layout.compares, layout.explores
    forces_lanes_apart, shared_level = own_clocks or explores, not (own_clocks or compares)

    @inline
    def index_of(policy: Any, board: Board, state: Pointer, arm: int, lane: int, levels: Pointer) -> float:
        row, level = arm_row(board, arm, summary_row, lane), levels[0 if shared_level else lane]
        return float(policy.index(load(summary, row, board.lanes), level, stream(state, lane)))

    @inline
    def write_indices(policy: Any, board: Board, state: Pointer, arm: int, level: Pointer) -> None:
        """The few lanes whose draw is rejected repeat it one by one."""
        indices, any_rejected, rejected = arm_row(board, arm, INDEX, 0), False, 0
        for lane in range(board.lanes):
            value = indices[lane] = index_of(policy, board, state, arm, lane, level)
            any_rejected |= value != value
            interleave()
        if any_rejected:
            for lane in range(board.lanes):
                free = trial_row(board, FORCED, lane)[0] < 0.0
                rejected |= int(free & (indices[lane] != indices[lane])) << lane
        while rejected:
            lane, value, redraws = lowest_bit(rejected), math.nan, 0
            while value != value and redraws < _REDRAWS:
                value, redraws = index_of(policy, board, state, arm, lane, level), redraws + 1
            refuse_nan(value)
            indices[lane], rejected = value, rejected & rejected - 1

    write_arm = _by_model(write_indices, layout.heads)

    @inline
    def now_of(board: Board, lane: int, plays: float, top: Pointer) -> Now:
        clock = trial_row(board, CLOCK, lane)[0] if own_clocks else plays
        return Now(clock, float(board.arms), top[lane] if compares else 0.0)

    @inline
    def write_levels(
        policy: Any, board: Board, plays: float, last: float, top: Pointer, level: Pointer
    ) -> None:
        """A level that all lanes share is computed ahead, for as many plays as there are lanes."""
        if not shared_level:
            for lane in range(board.lanes):
                level[lane] = policy.level(now_of(board, lane, plays, top))
            return
        ahead = int(plays) % board.lanes
        for lane in range(0 if ahead else board.lanes):
            trial_row(board, LEVELS, lane)[0] = policy.level(
                now_of(board, lane, min(plays + lane, last), top)
            )
        level[0] = trial_row(board, LEVELS, ahead)[0]

    @inline
    def pick_largest(
        policy: Any, board: Board, state: Pointer, level: Pointer, given: Pointer, choice: Pointer
    ) -> None:
        best, second = scratch(LANES, np.float64), scratch(LANES, np.float64)
        for start in range(0, board.arms, together):
            for arm in range(start, start + together):
                write_arm(policy, board, state, arm, level)
            for lane in range(board.lanes):
                lead, runner_up, leader = select(
                    start == 0, (-math.inf, -math.inf, 0.0), (best[lane], second[lane], choice[lane])
                )
                for arm in range(start, start + together):
                    value = arm_row(board, arm, INDEX, lane)[0]
                    beaten = select(lead < value, lead, value)
                    runner_up = select(beaten > runner_up, beaten, runner_up)
                    leader, lead = select(value > lead, float(arm), leader), select(value > lead, value, lead)
                best[lane], second[lane], choice[lane] = lead, runner_up, leader
        tied = False
        for lane in range(board.lanes):
            tied |= (second[lane] == best[lane]) & (not forces_lanes_apart or given[lane] < 0.0)
        if tied:
            _break_ties(board, state, best, choice)

    @inline
    def choose(policy: Any, board: Board, state: Pointer, plays: float, last: float, choice: Pointer) -> None:
        top, level, given = scratch(LANES, np.float64), scratch(LANES, np.float64), scratch(LANES, np.float64)
        if compares:
            for lane in range(board.lanes):
                top[lane] = -math.inf
            for arm in range(board.arms):
                for lane in range(board.lanes):
                    top[lane] = max(top[lane], arm_row(board, arm, summary_row, lane)[0])
        write_levels(policy, board, plays, last, top, level)
        forcing, any_free = forces_lanes_apart or is_opening(board), False
        for lane in range(board.lanes if forcing else 0):
            forced = trial_row(board, FORCED, lane)[0]
            if explores:
                chance = min(1.0, policy.explore(now_of(board, lane, plays, top)))
                spot = stream(state, lane).random() / chance
                forced = np.floor(spot * board.arms) if (forced < 0.0) & (spot < 1.0) else forced
            given[lane] = forced
            any_free |= forced < 0.0
        if any_free or not forcing:
            pick_largest(policy, board, state, level, given, choice)
        for lane in range(board.lanes if forcing else 0):
            choice[lane] = select(given[lane] >= 0.0, given[lane], choice[lane])

    return choose
