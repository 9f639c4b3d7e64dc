"""The first half of a step in lanes: every lane's choice of arm."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.memory import Pointer, load, lowest_bit, scratch
from banditsweep.engine.jit.rng import LANES, stream
from banditsweep.engine.loops import duel
from banditsweep.engine.loops.board import CLOCK, FORCED, INDEX, Board, Layout, arm_row, challenge, trial_row
from banditsweep.engine.policies.base import Now

Chooser = Callable[[Any, Board, Pointer, float, Pointer], None]
"""(policy, board, generators, plays so far, where to write the choices)."""

_REDRAWS = 100


@inline
def choose_by_duel(policy: Any, board: Board, state: Pointer, plays: float, choice: Pointer) -> None:
    for lane in range(board.lanes):
        forced, drawn = trial_row(board, FORCED, lane)[0], duel.winner(board, lane, stream(state, lane))
        choice[lane] = forced if forced >= 0.0 else drawn


@inline
def _compare(board: Board, arm: int, lane: int, best: float, leader: float, doubt: float) -> Any:
    """A branch-free step of the search for the largest index. `doubt` is 1 after a tie and NaN after a NaN."""
    value = arm_row(board, arm, INDEX, lane)[0]
    ahead = value > best
    doubt = doubt * 0.0 if ahead else (1.0 + doubt * 0.0 if value == best else doubt)
    return value if ahead else best, arm if ahead else leader, doubt if value == value else value


@inline
def _leaders_of_few(board: Board, leaders: Pointer, doubts: Pointer) -> None:
    for lane in range(board.lanes):
        best, leader, doubt = -math.inf, 0.0, 0.0
        for arm in range(board.arms):
            best, leader, doubt = _compare(board, arm, lane, best, leader, doubt)
        leaders[lane], doubts[lane] = leader, doubt


@inline
def _leaders_of_many(board: Board, leaders: Pointer, doubts: Pointer) -> None:
    best = scratch(LANES, np.float64)
    for lane in range(board.lanes):
        best[lane], leaders[lane], doubts[lane] = -math.inf, 0.0, 0.0
    for arm in range(board.arms):
        for lane in range(board.lanes):
            best[lane], leaders[lane], doubts[lane] = _compare(
                board, arm, lane, best[lane], leaders[lane], doubts[lane]
            )


def index_chooser(layout: Layout, few_arms: bool, own_clocks: bool) -> Chooser:
    """Choose by the policy's index. Lanes with a tie or a rejected draw are settled one by one."""
    summary, summary_row, compares, explores = (
        layout.summary,
        layout.summary_row,
        layout.compares,
        layout.explores,
    )
    find_leaders = _leaders_of_few if few_arms else _leaders_of_many

    @inline
    def index_of(policy: Any, board: Board, state: Pointer, arm: int, lane: int, level: float) -> float:
        row = arm_row(board, arm, summary_row, lane)
        return float(policy.index(load(summary, row, board.lanes), level, stream(state, lane)))

    @inline
    def settle(policy: Any, board: Board, state: Pointer, lane: int, level: float) -> int:
        best, leader, ties = -math.inf, 0, 0.0
        for arm in range(board.arms):
            value, redraws = arm_row(board, arm, INDEX, lane)[0], 0
            while value != value and redraws < _REDRAWS:
                value, redraws = index_of(policy, board, state, arm, lane, level), redraws + 1
            best, leader, ties = challenge(best, leader, ties, value, arm, stream(state, lane))
        return leader

    @inline
    def choose(policy: Any, board: Board, state: Pointer, plays: float, choice: Pointer) -> None:
        top, level = scratch(LANES, np.float64), scratch(LANES, np.float64)
        explored, doubts = scratch(LANES, np.float64), scratch(LANES, np.float64)
        if compares:
            for lane in range(board.lanes):
                top[lane] = -math.inf
            for arm in range(board.arms):
                for lane in range(board.lanes):
                    top[lane] = max(top[lane], arm_row(board, arm, summary_row, lane)[0])
        for lane in range(board.lanes):
            clock = trial_row(board, CLOCK, lane)[0] if own_clocks else plays
            now = Now(clock, float(board.arms), top[lane] if compares else 0.0)
            level[lane] = policy.level(now)
            if explores:
                spot = stream(state, lane).random() / min(1.0, policy.explore(now))
                explored[lane] = np.floor(spot * board.arms) if spot < 1.0 else -1.0
        for arm in range(board.arms):
            for lane in range(board.lanes):
                arm_row(board, arm, INDEX, lane)[0] = index_of(policy, board, state, arm, lane, level[lane])
        find_leaders(board, choice, doubts)
        unsettled = 0
        for lane in range(board.lanes):
            forced = trial_row(board, FORCED, lane)[0]
            if explores:
                forced = forced if forced >= 0.0 else explored[lane]
            choice[lane] = forced if forced >= 0.0 else choice[lane]
            unsettled |= int((forced < 0.0) & (doubts[lane] != 0.0)) << lane
        while unsettled:
            lane = lowest_bit(unsettled)
            choice[lane] = settle(policy, board, state, lane, level[lane])
            unsettled &= unsettled - 1

    return choose
