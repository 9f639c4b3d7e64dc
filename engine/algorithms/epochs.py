"""The arena of ALG: sets of new arms that are discarded when the equality test fires.

The test depends on the reward streams alone, not on the rule. So each arm's stream is drawn ahead onto a
tape of prefix sums, and each pair's walk is followed until it fails or is certified. The rule reads its
rewards from the tapes. Past the tapes of a certified set it faces an ordinary bandit, in bounded memory.
"""

import math
from typing import NamedTuple

from banditsweep.engine.errors import OutOfRoom
from banditsweep.engine.families.pools import take
from banditsweep.engine.jit.alias import pick
from banditsweep.engine.jit.compiling import inline, routine
from banditsweep.engine.jit.memory import Pointer, load, shifted
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import exp
from banditsweep.engine.loops.board import (
    CLOCK,
    EPOCHS,
    FORCED,
    HOLDS_BEST,
    PULLS,
    REGRET,
    WAKE,
    WASTED,
    WATCH,
    Arena,
    Board,
    Game,
    arm_row,
    challenge,
    clear_trial,
    force_opening,
    seat,
    source_of,
    trial_row,
)
from banditsweep.engine.survival.certificate import Drift, safe_sum

_OPEN, _CERTIFIED = 0.0, -1.0  # Any other verdict is the step at which the pair fails.
_WALKED, _OPEN_PAIRS, _UNPLAYED, _FAILS = range(4)
LANE_SLOTS = 4
_REVIEW_EVERY = 16


class Epochs(NamedTuple):
    burn_in: int
    guard: bool
    keep: bool
    horizon: int
    capacity: int
    regular_from: float
    source_count: int
    source_slots: Pointer
    thetas: Pointer
    drifts: Pointer
    """A `Drift` for each ordered pair of distributions."""
    progress: Pointer
    """Per lane: steps walked, pairs still open, whether the set is unplayed, and whether a pair fails."""
    tapes: Pointer
    lengths: Pointer
    totals: Pointer
    verdicts: Pointer
    unresolved_after: Pointer
    """Per pair, the clock e^(S²/2m) beyond which the guard calls it unresolved."""


@inline
def _tape(board: Board, epochs: Epochs, lane: int, arm: int) -> Pointer:
    return shifted(epochs.tapes, (lane * board.arms + arm) * (epochs.capacity + 1))


@inline
def _pair(board: Board, lane: int, first: int, second: int) -> int:
    return (lane * board.arms + min(first, second)) * board.arms + max(first, second)


@inline
def _pulls(board: Board, arm: int, lane: int) -> int:
    return int(arm_row(board, arm, PULLS, lane)[0])


@inline
def _lead(board: Board, epochs: Epochs, lane: int, first: int, second: int, m: int) -> float:
    return _tape(board, epochs, lane, first)[m] - _tape(board, epochs, lane, second)[m]  # type: ignore[no-any-return]


@inline
def _extend(board: Board, game: Game, epochs: Epochs, lane: int, arm: int, m: int) -> None:
    """Make sure that the arm's m-th reward is on its tape, given that the one before is."""
    if epochs.lengths[lane * board.arms + arm] < m:
        tape = _tape(board, epochs, lane, arm)
        tape[m] = tape[m - 1] + take(game.pools, source_of(board, arm, lane))
        epochs.lengths[lane * board.arms + arm] = m


@routine
def _is_certified(epochs: Epochs, first_source: int, second_source: int, m: int, lead: float) -> bool:
    """With the guard on, the walk must also stay clear of √(2m ln horizon)."""
    better, worse = (first_source, second_source) if lead > 0.0 else (second_source, first_source)
    drift = load(Drift, shifted(epochs.drifts, (better * epochs.source_count + worse) * 4), 1)
    boundary = max(epochs.thetas[m], math.sqrt(2.0 * m * math.log(epochs.horizon)) if epochs.guard else 0.0)
    return bool(abs(lead) >= safe_sum(drift, float(m), boundary, m >= epochs.regular_from))


@inline
def _walk(board: Board, game: Game, epochs: Epochs, lane: int, until: int) -> None:
    progress = shifted(epochs.progress, lane * LANE_SLOTS)
    m, open_pairs = progress[_WALKED], progress[_OPEN_PAIRS]
    while open_pairs and m < until:
        m += 1
        if m > epochs.capacity:
            raise OutOfRoom
        for arm in range(board.arms):
            _extend(board, game, epochs, lane, arm, m)
        for first in range(board.arms if m >= epochs.burn_in else 0):
            for second in range(first + 1, board.arms):
                pair, lead = _pair(board, lane, first, second), _lead(board, epochs, lane, first, second, m)
                if epochs.verdicts[pair] != _OPEN:
                    continue
                if abs(lead) < epochs.thetas[m]:
                    epochs.verdicts[pair], progress[_FAILS], open_pairs = m, 1, open_pairs - 1
                elif m % _REVIEW_EVERY == 0 and _is_certified(
                    epochs, source_of(board, first, lane), source_of(board, second, lane), m, lead
                ):
                    epochs.verdicts[pair], open_pairs = _CERTIFIED, open_pairs - 1
    progress[_WALKED], progress[_OPEN_PAIRS] = m, open_pairs
    for arm in range(0 if open_pairs or progress[_FAILS] else board.arms):
        arm_row(board, arm, WATCH, lane)[0] = epochs.lengths[lane * board.arms + arm] + 1


@inline
def _reward(board: Board, game: Game, epochs: Epochs, lane: int, arm: int) -> float:
    m, progress = _pulls(board, arm, lane) + 1, shifted(epochs.progress, lane * LANE_SLOTS)
    if progress[_OPEN_PAIRS] and m > progress[_WALKED]:
        _walk(board, game, epochs, lane, min(2 * m + (64 if board.arms == 2 else 0), epochs.horizon))
    if m <= epochs.capacity:
        _extend(board, game, epochs, lane, arm, m)
        reward: float = _tape(board, epochs, lane, arm)[m] - _tape(board, epochs, lane, arm)[m - 1]
    else:
        reward = take(game.pools, source_of(board, arm, lane))
    epochs.totals[lane * board.arms + arm] += reward
    return reward


@inline
def _open_epoch(board: Board, game: Game, epochs: Epochs, lane: int, kept: int, rng: Stream) -> None:
    """Replace every arm but `kept`, and start the test again from each arm's first reward."""
    clock = 0.0
    for arm in range(board.arms):
        if arm == kept:
            clock += arm_row(board, arm, PULLS, lane)[0]
        else:
            source = int(pick(rng, epochs.source_slots, 2 * epochs.source_count))
            seat(board, game, lane, arm, source, arm, math.inf)
            epochs.lengths[lane * board.arms + arm], epochs.totals[lane * board.arms + arm] = 0, 0.0
            _tape(board, epochs, lane, arm)[0] = 0.0
        for other in range(arm):
            epochs.verdicts[_pair(board, lane, arm, other)] = _OPEN
    progress = shifted(epochs.progress, lane * LANE_SLOTS)
    progress[_WALKED], progress[_OPEN_PAIRS] = 0, board.arms * (board.arms - 1) // 2
    progress[_UNPLAYED], progress[_FAILS] = 1, 0
    trial_row(board, CLOCK, lane)[0] = clock
    force_opening(board, game, lane, -1)


@inline
def _begin(board: Board, game: Game, epochs: Epochs, lane: int, trial: int, rng: Stream) -> None:
    clear_trial(board, lane)
    _open_epoch(board, game, epochs, lane, -1, rng)


@inline
def _discard(board: Board, game: Game, epochs: Epochs, lane: int, rng: Stream) -> None:
    best, kept, ties = -math.inf, -1, 0.0
    for arm in range(board.arms if epochs.keep else 0):
        mean = epochs.totals[lane * board.arms + arm] / _pulls(board, arm, lane)
        best, kept, ties = challenge(best, kept, ties, mean, arm, rng)
    for arm in range(board.arms):
        pulls, source = 0 if arm == kept else _pulls(board, arm, lane), source_of(board, arm, lane)
        trial_row(board, REGRET, lane)[0] += pulls * game.gaps[source]
        trial_row(board, WASTED, lane)[0] += pulls * game.inferior[source]
    _open_epoch(board, game, epochs, lane, kept, rng)


@inline
def _guard(board: Board, epochs: Epochs, lane: int, rng: Stream) -> None:
    """Force the least-pulled arm of any unresolved pair, and note when a pair next becomes one."""
    clock, wake = trial_row(board, CLOCK, lane)[0], math.inf
    best, forced, ties = -math.inf, -1, 0.0
    for arm in range(board.arms):
        earliest = math.inf
        for other in range(board.arms):
            if other != arm:
                earliest = min(earliest, epochs.unresolved_after[_pair(board, lane, arm, other)])
        wake = min(wake, earliest)
        if clock > earliest:
            best, forced, ties = challenge(best, forced, ties, -arm_row(board, arm, PULLS, lane)[0], arm, rng)
    trial_row(board, FORCED, lane)[0], trial_row(board, WAKE, lane)[0] = forced, wake


@inline
def _after(board: Board, game: Game, epochs: Epochs, lane: int, arm: int, rng: Stream) -> bool:
    progress, m = shifted(epochs.progress, lane * LANE_SLOTS), _pulls(board, arm, lane)
    if progress[_UNPLAYED]:
        progress[_UNPLAYED], holds_best = 0, 0.0
        for held in range(board.arms):
            holds_best = max(holds_best, 1.0 - game.inferior[source_of(board, held, lane)])
        trial_row(board, EPOCHS, lane)[0] += 1.0
        trial_row(board, HOLDS_BEST, lane)[0] = holds_best
    for other in range(board.arms if epochs.guard else 0):
        if other != arm and m <= _pulls(board, other, lane):
            lead = _lead(board, epochs, lane, arm, other, m) if m <= progress[_WALKED] else math.inf
            epochs.unresolved_after[_pair(board, lane, arm, other)] = exp(lead * lead / (2.0 * m))
    opening = trial_row(board, WAKE, lane)[0] < 0.0
    if opening and force_opening(board, game, lane, arm):
        return False
    for first in range(board.arms if progress[_FAILS] else 0):
        for second in range(first + 1, board.arms):
            matched = min(arm_row(board, first, PULLS, lane)[0], arm_row(board, second, PULLS, lane)[0])
            if 0.0 < epochs.verdicts[_pair(board, lane, first, second)] <= matched:
                _discard(board, game, epochs, lane, rng)
                return True
    if epochs.guard:
        _guard(board, epochs, lane, rng)
    return False


EPOCHS_ARENA = Arena(_begin, _reward, _after, replaces_arms=True)
