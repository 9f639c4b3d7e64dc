"""The arena of ALG: sets of new arms that are discarded when the equality test fires.

The test depends on the reward streams alone, not on the rule. So each arm's stream is drawn ahead onto a
tape of prefix sums, and each pair's walk is followed until it fails or is certified. The rule reads its
rewards from the tapes. Past the tapes of a certified set it faces an ordinary bandit, in bounded memory.
"""

import math
from typing import NamedTuple

from banditsweep.engine.algorithms.reservoir import TYPE_LIMIT
from banditsweep.engine.errors import OutOfRoom, SweepError
from banditsweep.engine.families.pools import take_running_sums
from banditsweep.engine.jit.alias import pick
from banditsweep.engine.jit.compiling import inline, routine
from banditsweep.engine.jit.memory import Pointer, load, select, shifted
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import exp, log
from banditsweep.engine.loops.board import (
    ALARM,
    CLOCK,
    EARNED,
    EPOCHS,
    FORCED,
    HOLDS_BEST,
    IDLE,
    OPENING,
    PULLS,
    REGRET,
    SOURCE,
    TAPED,
    WAKE,
    WASTED,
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

_OPEN, _CERTIFIED, _FAILS = range(3)
_REVIEW_EVERY = 16


class Epochs(NamedTuple):
    burn_in: int
    guard: bool
    history: int
    """How many rewards are taped of an arm that may be kept; 0 if none is."""
    horizon: int
    capacity: int
    regular_from: float
    given: Pointer
    """Each arm's distribution, for a set that is never tested; −1 to draw them."""
    source_count: int
    source_slots: Pointer
    thetas: Pointer
    drifts: Pointer
    """A `Drift` for each ordered pair of distributions."""
    tapes: Pointer
    walked: Pointer
    """Per pair, the last step tested."""
    verdicts: Pointer
    due: Pointer
    """Per arm, the pulls at which its pairs are next reviewed."""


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
def _taped_reward(board: Board, epochs: Epochs, lane: int, arm: int, pulls: float) -> float:
    tape = shifted(_tape(board, epochs, lane, arm), int(pulls))
    return float(tape[1] - tape[0])


@inline
def _mean(board: Board, arm: int, lane: int) -> float:
    return float(arm_row(board, arm, EARNED, lane)[0] / arm_row(board, arm, PULLS, lane)[0])


@inline
def _draw_ahead(game: Game, epochs: Epochs, source: int, tape: Pointer, length: int, wanted: int) -> None:
    if wanted > epochs.capacity:
        raise OutOfRoom
    take_running_sums(game.pools, source, shifted(tape, length), wanted - length)


@inline
def _record(board: Board, game: Game, epochs: Epochs, lane: int, arm: int, wanted: int) -> None:
    """Make sure that the arm's tape is this long."""
    taped, tape = arm_row(board, arm, TAPED, lane), _tape(board, epochs, lane, arm)
    if wanted > taped[0]:
        if taped[0] < arm_row(board, arm, PULLS, lane)[0]:
            raise SweepError("a test reaches further back into a kept arm's rewards than they are stored")
        _draw_ahead(game, epochs, source_of(board, arm, lane), tape, int(taped[0]), wanted)
        taped[0] = wanted


@routine
def _is_certified(epochs: Epochs, first_source: int, second_source: int, m: int, lead: float) -> bool:
    """With the guard on, the walk must also stay clear of √(2m ln horizon)."""
    better, worse = (first_source, second_source) if lead > 0.0 else (second_source, first_source)
    drift = load(Drift, shifted(epochs.drifts, (better * epochs.source_count + worse) * 4), 1)
    boundary = max(epochs.thetas[m], math.sqrt(2.0 * m * math.log(epochs.horizon)) if epochs.guard else 0.0)
    return bool(abs(lead) >= safe_sum(drift, float(m), boundary, m >= epochs.regular_from))


@inline
def _walk(board: Board, game: Game, epochs: Epochs, lane: int, first: int, second: int, until: int) -> None:
    """Test a pair's steps, up to `until` or a little beyond, unless it fails or is certified before."""
    pair, ours, theirs = (
        _pair(board, lane, first, second),
        _tape(board, epochs, lane, first),
        _tape(board, epochs, lane, second),
    )
    m, verdict = epochs.walked[pair], _OPEN
    while verdict == _OPEN and m < until:
        # Young walks mostly fail soon, and then rewards drawn further ahead may go unused.
        end = min(max(m + 1, epochs.burn_in) + min(m, _REVIEW_EVERY + (m >> 3)), epochs.horizon)
        _record(board, game, epochs, lane, first, end)
        _record(board, game, epochs, lane, second, end)
        m = max(m + 1, epochs.burn_in)
        while m < end and abs(ours[m] - theirs[m]) >= epochs.thetas[m]:
            m += 1
        lead, sources = ours[m] - theirs[m], (source_of(board, first, lane), source_of(board, second, lane))
        if abs(lead) < epochs.thetas[m]:
            verdict = _FAILS
        elif m >= _REVIEW_EVERY and _is_certified(epochs, *sources, m, lead):
            verdict = _CERTIFIED
    epochs.walked[pair], epochs.verdicts[pair] = m, verdict


@inline
def _review(board: Board, game: Game, epochs: Epochs, lane: int, arm: int) -> bool:
    """Whether the test fires on a pair with this arm. If not, set the alarm for when that can next change."""
    pulls, alarm = _pulls(board, arm, lane), math.inf
    for other in range(board.arms):
        if other == arm:
            continue
        pair, matched = _pair(board, lane, arm, other), min(pulls, _pulls(board, other, lane))
        if epochs.verdicts[pair] == _OPEN and epochs.walked[pair] <= pulls:
            until = 2 * pulls + (64 if board.arms == 2 else 0)  # Of more, another pair may fail first.
            _walk(board, game, epochs, lane, arm, other, min(until, epochs.horizon))
        walked, verdict = epochs.walked[pair], epochs.verdicts[pair]
        if verdict == _FAILS and walked <= matched:
            return True
        if pulls < walked and verdict != _CERTIFIED:
            alarm = min(alarm, walked)
        if pulls < epochs.history and verdict != _CERTIFIED:
            if pulls >= arm_row(board, arm, TAPED, lane)[0]:
                _record(board, game, epochs, lane, arm, min(pulls + 4 + (pulls >> 2), epochs.history))
            alarm = min(alarm, arm_row(board, arm, TAPED, lane)[0])
    arm_row(board, arm, ALARM, lane)[0] = epochs.due[lane * board.arms + arm] = alarm
    return False


@inline
def _fails_at_once(board: Board, epochs: Epochs, lane: int, kept: int) -> bool:
    """Whether the first test discards exactly the new arms, so that the rule never sees them."""
    m, fails, replaced = epochs.burn_in, False, True
    for arm in range(board.arms):
        total = _tape(board, epochs, lane, arm)[m]
        for other in range(arm):
            fails |= abs(total - _tape(board, epochs, lane, other)[m]) < epochs.thetas[m]
        if kept >= 0 and arm != kept:
            replaced &= total / m < _mean(board, kept, lane)
    return fails & replaced


@inline
def _open_epoch(
    board: Board, game: Game, epochs: Epochs, lane: int, kept: int, room: float, rng: Stream
) -> None:
    """Replace every arm but `kept`, and start the test again from each arm's first reward.

    Sets that fail at once are charged for here and not played, as long as they fit in `room`.
    """
    idle, cost = 0.0, (board.arms - (kept >= 0)) * epochs.burn_in
    while True:
        regret, wasted = 0.0, 0.0
        for arm in range(board.arms):
            if arm != kept:
                source = int(pick(rng, epochs.source_slots, 2 * epochs.source_count))
                source = source if epochs.given[arm] < 0 else epochs.given[arm]
                _draw_ahead(
                    game,
                    epochs,
                    source,
                    _tape(board, epochs, lane, arm),
                    0,
                    min(epochs.burn_in, epochs.horizon),
                )
                arm_row(board, arm, SOURCE, lane)[0] = source
                regret, wasted = regret + game.gaps[source], wasted + game.inferior[source]
        trial_row(board, EPOCHS, lane)[0] += 1.0
        if not (idle + cost < room and _fails_at_once(board, epochs, lane, kept)):
            break
        idle += cost
        trial_row(board, REGRET, lane)[0] += epochs.burn_in * regret
        trial_row(board, WASTED, lane)[0] += epochs.burn_in * wasted
    holds_best = 0.0
    for arm in range(board.arms):
        if arm != kept:
            seat(board, game, lane, arm, source_of(board, arm, lane), arm)
            arm_row(board, arm, TAPED, lane)[0] = epochs.burn_in
        holds_best = max(holds_best, 1.0 - game.inferior[source_of(board, arm, lane)])
        for other in range(arm):
            pair = _pair(board, lane, arm, other)
            epochs.walked[pair], epochs.verdicts[pair] = 0, _OPEN if epochs.given[0] < 0 else _CERTIFIED
    trial_row(board, CLOCK, lane)[0] = _pulls(board, kept, lane) if kept >= 0 else 0
    trial_row(board, HOLDS_BEST, lane)[0], trial_row(board, IDLE, lane)[0] = holds_best, idle
    force_opening(board, game, lane, -1)


@inline
def _begin(board: Board, game: Game, epochs: Epochs, lane: int, trial: int, rng: Stream) -> None:
    clear_trial(board, lane)
    _open_epoch(board, game, epochs, lane, -1, 0.0, rng)


@inline
def _discard(board: Board, game: Game, epochs: Epochs, lane: int, room: float, rng: Stream) -> None:
    best, kept, ties = -math.inf, -1, 0.0
    for arm in range(board.arms if epochs.history else 0):
        best, kept, ties = challenge(best, kept, ties, _mean(board, arm, lane), arm, rng)
    for arm in range(board.arms):
        pulls, source = 0 if arm == kept else _pulls(board, arm, lane), source_of(board, arm, lane)
        trial_row(board, REGRET, lane)[0] += pulls * game.gaps[source]
        trial_row(board, WASTED, lane)[0] += pulls * game.inferior[source]
    _open_epoch(board, game, epochs, lane, kept, room, rng)


@inline
def _matched(board: Board, epochs: Epochs, lane: int, first: int, second: int) -> tuple[float, float]:
    """A pair's S² and 2m, for the guard; 2m is 0 once the pair is past its certified step."""
    walked = epochs.walked[_pair(board, lane, first, second)]
    m = min(_pulls(board, first, lane), _pulls(board, second, lane), walked)
    lead = _tape(board, epochs, lane, first)[m] - _tape(board, epochs, lane, second)[m]
    return lead * lead, select(m < walked, 2.0 * m, 0.0)


@inline
def _guard(board: Board, epochs: Epochs, lane: int) -> None:
    """Force the least-pulled arm of any pair with S² < 2m ln(clock), or note when there may next be one.

    Ties go to the first arm, which is a random one since all are drawn alike.
    """
    level, unresolved = log(trial_row(board, CLOCK, lane)[0]), 0
    for arm in range(board.arms):
        for other in range(arm):
            square, steps = _matched(board, epochs, lane, arm, other)
            unresolved |= select(square < steps * level, 1 << arm | 1 << other, 0)
    least = 1 << 62
    for arm in range(board.arms):
        rank = _pulls(board, arm, lane) * TYPE_LIMIT + arm
        least = min(least, select(unresolved >> arm & 1 > 0, rank, least))
    trial_row(board, FORCED, lane)[0], trial_row(board, WAKE, lane)[0] = least % TYPE_LIMIT, 0.0
    if unresolved:
        return
    weakest, lagging = math.inf, 0
    for arm in range(board.arms):
        for other in range(arm):
            square, steps = _matched(board, epochs, lane, arm, other)
            weakest = min(weakest, select(steps > 0.0, square / steps, math.inf))
            ahead = _pulls(board, arm, lane) - _pulls(board, other, lane)
            lagging |= select(steps > 0.0, int(ahead <= 0) << arm | int(ahead >= 0) << other, 0)
    for arm in range(board.arms):  # Only a play of a pair's less-pulled arm moves its m.
        pulls, due = arm_row(board, arm, PULLS, lane)[0], epochs.due[lane * board.arms + arm]
        arm_row(board, arm, ALARM, lane)[0] = select(lagging >> arm & 1 > 0, pulls + 1.0, due)
    trial_row(board, FORCED, lane)[0], trial_row(board, WAKE, lane)[0] = -1.0, exp(weakest)


@inline
def _after(
    board: Board, game: Game, epochs: Epochs, lane: int, played: int, room: float, rng: Stream
) -> bool:
    opening = trial_row(board, OPENING, lane)[0] > 0.0
    if opening and force_opening(board, game, lane, played):
        return False
    for arm in range(0 if opening else played, board.arms if opening else played + 1):
        due = opening or _pulls(board, arm, lane) >= epochs.due[lane * board.arms + arm]
        if due and _review(board, game, epochs, lane, arm):
            _discard(board, game, epochs, lane, room, rng)
            return True
    if epochs.guard:
        _guard(board, epochs, lane)
    return False


EPOCHS_ARENA = Arena(_begin, _taped_reward, _after, replaces_arms=True)
