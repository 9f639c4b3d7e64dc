"""The arena of a finite bandit: the same arms from start to end."""

from typing import Any

from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.loops.board import (
    CLOCK,
    FORCED,
    PULLS,
    Arena,
    Board,
    Game,
    arm_row,
    clear_trial,
    force_opening,
    seat,
    trial_row,
)


@inline
def _begin(board: Board, game: Game, _: Any, lane: int, trial: int, rng: Stream) -> None:
    clear_trial(board, lane)
    first = trial % game.setups * board.arms
    for arm in range(board.arms):
        seat(board, game, lane, arm, game.sources[first + arm], first + arm)
        trial_row(board, CLOCK, lane)[0] += arm_row(board, arm, PULLS, lane)[0]
    force_opening(board, game, lane, -1)


@inline
def is_opening(board: Board) -> bool:
    """All lanes end the opening at the same play. After it, no arm is forced and no clock is read."""
    return bool(trial_row(board, FORCED, 0)[0] >= 0.0)


@inline
def _no_tape(board: Board, _: Any, lane: int, arm: int, pulls: float) -> float:
    return 0.0


@inline
def _after(board: Board, game: Game, _: Any, lane: int, arm: int, room: float, rng: Stream) -> bool:
    force_opening(board, game, lane, arm)
    return False


LISTED = Arena(_begin, _no_tape, _after, replaces_arms=False)
