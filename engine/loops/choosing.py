"""The first half of a step in lanes: every lane's choice of arm."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.memory import Pointer, load, lowest_bit, scratch, select
from banditsweep.engine.jit.rng import LANES, stream
from banditsweep.engine.loops import duel
from banditsweep.engine.loops.board import CLOCK, FORCED, INDEX, Board, Layout, arm_row, refuse_nan, trial_row
from banditsweep.engine.policies.base import Now

Chooser = Callable[[Any, Board, Pointer, float, Pointer], None]
"""(policy, board, generators, plays so far, where to write the choices)."""

_REDRAWS = 1000


@inline
def choose_by_duel(policy: Any, board: Board, state: Pointer, plays: float, choice: Pointer) -> None:
    for lane in range(board.lanes):
        forced, drawn = trial_row(board, FORCED, lane)[0], duel.winner(board, lane, stream(state, lane))
        choice[lane] = forced if forced >= 0.0 else drawn


@inline
def _break_ties(board: Board, state: Pointer, best: Pointer, ties: Pointer, choice: Pointer) -> None:
    """Choose uniformly among the `ties` arms whose index is `best`."""
    for lane in range(board.lanes):
        ties[lane] = np.floor(stream(state, lane).random() * ties[lane])
    for arm in range(board.arms):
        for lane in range(board.lanes):
            tied = arm_row(board, arm, INDEX, lane)[0] == best[lane]
            choice[lane] = select(tied & (ties[lane] == 0.0), float(arm), choice[lane])
            ties[lane] -= 1.0 if tied else 0.0


def index_chooser(layout: Layout, own_clocks: bool) -> Chooser:
    """Choose by the policy's index."""
    summary, summary_row = layout.summary, layout.summary_row
    compares, explores = layout.compares, layout.explores

    @inline
    def index_of(policy: Any, board: Board, state: Pointer, arm: int, lane: int, level: float) -> float:
        row = arm_row(board, arm, summary_row, lane)
        return float(policy.index(load(summary, row, board.lanes), level, stream(state, lane)))

    @inline
    def write_indices(policy: Any, board: Board, state: Pointer, arm: int, level: Pointer) -> None:
        """The few lanes whose draw is rejected repeat it one by one."""
        indices, rejected = arm_row(board, arm, INDEX, 0), 0
        for lane in range(board.lanes):
            value = indices[lane] = index_of(policy, board, state, arm, lane, level[lane])
            rejected += value != value
        if rejected:
            rejected = 0
            for lane in range(board.lanes):
                free = trial_row(board, FORCED, lane)[0] < 0.0
                rejected |= int(free & (indices[lane] != indices[lane])) << lane
        while rejected:
            lane, value, redraws = lowest_bit(rejected), math.nan, 0
            while value != value and redraws < _REDRAWS:
                value, redraws = index_of(policy, board, state, arm, lane, level[lane]), redraws + 1
            refuse_nan(value)
            indices[lane], rejected = value, rejected & rejected - 1

    @inline
    def choose(policy: Any, board: Board, state: Pointer, plays: float, choice: Pointer) -> None:
        best, ties = scratch(LANES, np.float64), scratch(LANES, np.float64)
        level, given = scratch(LANES, np.float64), scratch(LANES, np.float64)
        if compares:
            for lane in range(board.lanes):
                best[lane] = -math.inf
            for arm in range(board.arms):
                for lane in range(board.lanes):
                    best[lane] = max(best[lane], arm_row(board, arm, summary_row, lane)[0])
        free = 0
        for lane in range(board.lanes):
            clock = trial_row(board, CLOCK, lane)[0] if own_clocks else plays
            now = Now(clock, float(board.arms), best[lane] if compares else 0.0)
            forced = trial_row(board, FORCED, lane)[0]
            if explores:
                spot = stream(state, lane).random() / min(1.0, policy.explore(now))
                forced = np.floor(spot * board.arms) if (forced < 0.0) & (spot < 1.0) else forced
            level[lane], given[lane], best[lane], ties[lane] = policy.level(now), forced, -math.inf, 0.0
            free += forced < 0.0
        for arm in range(board.arms if free else 0):
            write_indices(policy, board, state, arm, level)
            for lane in range(board.lanes):
                value = arm_row(board, arm, INDEX, lane)[0]
                ahead = value > best[lane]
                ties[lane] = select(ahead, 1.0, ties[lane] + (1.0 if value == best[lane] else 0.0))
                choice[lane] = select(value >= best[lane], float(arm), choice[lane])
                best[lane] = select(ahead, value, best[lane])
        tied = 0
        for lane in range(board.lanes):
            tied += (ties[lane] > 1.0) & (given[lane] < 0.0)
        if tied:
            _break_ties(board, state, best, ties, choice)
        for lane in range(board.lanes):
            choice[lane] = select(given[lane] >= 0.0, given[lane], choice[lane])

    return choose
