"""Two-armed Beta Thompson sampling without Beta draws.

For X ~ Beta(a, b) and Y ~ Beta(c, d), keep g = P(X > Y) and h = B(a + c, b + d)/(B(a, b)·B(c, d)).
Raising a, b, c or d by one changes g by +h/a, −h/b, −h/c or +h/d. Both g and 1 − g are kept and the
smaller one decides, since late changes are too small to register on a number near 1.
"""

from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.memory import load, store_if
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.loops.board import DUEL, RECORD, Board, arm_row, trial_row
from banditsweep.engine.policies.records import Totals

_FIRST, _SECOND, _OVERLAP = DUEL, DUEL + 1, DUEL + 2


@inline
def _shapes(board: Board, arm: int, lane: int) -> tuple[float, float]:
    record = load(Totals, arm_row(board, arm, RECORD, lane), board.lanes)
    return 1.0 + record.total, 1.0 + record.pulls - record.total


@inline
def restart(board: Board, lane: int) -> None:
    """Start from two arms of which at least one is unplayed, and so uniform."""
    (a, b), (c, d) = _shapes(board, 0, lane), _shapes(board, 1, lane)
    ahead, behind = (a, b) if c + d == 2.0 else (d, c)
    total = ahead + behind
    trial_row(board, _FIRST, lane)[0], trial_row(board, _SECOND, lane)[0] = ahead / total, behind / total
    trial_row(board, _OVERLAP, lane)[0] = ahead * behind / (total * (total + 1.0))


@inline
def winner(board: Board, lane: int, rng: Stream) -> int:
    first, second = trial_row(board, _FIRST, lane)[0], trial_row(board, _SECOND, lane)[0]
    return int((rng.random() < min(first, second)) != (first < second))


@inline
def update(board: Board, lane: int, arm: float, won: bool) -> None:
    """Account for a success or a failure of `arm`, before its record does. A negative arm is none."""
    (a, b), (c, d) = _shapes(board, 0, lane), _shapes(board, 1, lane)
    raised = (a if won else b) if arm == 0 else (c if won else d)
    total = a + b + c + d
    overlap = trial_row(board, _OVERLAP, lane)
    scaled = overlap[0] / (raised * total) if arm >= 0 else 0.0
    change = scaled * total if won == (arm == 0) else -scaled * total
    trial_row(board, _FIRST, lane)[0] += change
    trial_row(board, _SECOND, lane)[0] -= change
    updated = scaled * (a + c if won else b + d) * (a + b if arm == 0 else c + d)
    store_if(arm >= 0, overlap, 0, (updated,))
