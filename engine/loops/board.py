"""The state of the trials in play, and what both loops do with it.

The board is one array of rows, each with an entry per lane. First come the rows of the trial, then the
rows of each arm. The scalar loop uses the same layout with one lane.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.pools import Pools
from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.memory import Pointer, shifted, store_if
from banditsweep.engine.jit.rng import Stream

# Rows of a trial.
CLOCK = 0  # Plays of the arms now held.
FORCED = 1  # The arm that must be played next, or −1. After a play it passes to the next arm in turn.
WAKE = 2  # The arena is told of every play that leaves the clock above this.
OPENING = 3  # 1 during the opening round.
IDLE = 4  # Plays to sit out, because the arena has already accounted for them.
REGRET, WASTED = 5, 6  # The regret and the sub-optimal pulls of arms no longer held.
EPOCHS, HOLDS_BEST = 7, 8
DUEL = 9  # Three rows for two-armed Beta Thompson sampling.
LEVELS = 12  # If all lanes share a clock: the policy's level at each of the next plays.
TRIAL_ROWS = 13

# Rows of an arm. The policy's record, which starts with the pulls, is followed by its summary.
SOURCE = 0  # The number of its distribution.
TAPED = 1  # The arena has drawn this many of its first rewards ahead.
ALARM = 2  # The arena is told of every play that brings the pulls to this or beyond.
EARNED = 3  # The sum of its rewards, if the arena replaces arms.
CHANCE = 4  # Its mean, for Bernoulli arms.
INDEX = 5
RECORD = PULLS = 6

BENCH = -1
"""A spare arm, where each lane's chosen arm is gathered when there are many."""
OUTPUTS = 4
"""Recorded at each point: regret, sub-optimal pulls, epochs, and whether a best arm is held."""


class Board(NamedTuple):
    cells: Pointer
    lanes: int
    arm_rows: int
    arms: int


class Game(NamedTuple):
    """A kernel's inputs and outputs. `starts`, `sources` and `points` have `setups` rows, used in turn."""

    trials: int
    arms: int
    record_size: int
    setups: int
    point_count: int
    policy: Pointer
    starts: Pointer
    sources: Pointer
    points: Pointer
    openings: Pointer
    gaps: Pointer
    inferior: Pointer
    means: Pointer
    pools: Pools
    state: Pointer
    cells: Pointer
    curves: Pointer
    final_pulls: Pointer


class Arena(NamedTuple):
    """Where arms come from. Each function takes (board, game, the arena's own data, lane, ...)."""

    begin: Callable[..., None]
    taped_reward: Callable[..., float]
    after: Callable[..., bool]
    """Reacts to a play just before the next one, and says whether it replaced arms. It may account for
    fewer than `room` further plays by itself."""
    replaces_arms: bool


class Layout(NamedTuple):
    """What a loop is compiled for, of the policy."""

    blueprint: Any
    record: Any
    summary: Any
    summary_row: int
    arm_rows: int
    compares: bool
    explores: bool
    heads: int
    """For a list of models, how many come before the last."""


@inline
def trial_row(board: Board, row: int, lane: int) -> Pointer:
    return shifted(board.cells, row * board.lanes + lane)


@inline
def arm_row(board: Board, arm: int, row: int, lane: int) -> Pointer:
    return shifted(board.cells, (TRIAL_ROWS + (arm + 1) * board.arm_rows + row) * board.lanes + lane)


@inline
def source_of(board: Board, arm: int, lane: int) -> int:
    return int(arm_row(board, arm, SOURCE, lane)[0])


@inline
def clear_trial(board: Board, lane: int) -> None:
    for row in range(TRIAL_ROWS):
        trial_row(board, row, lane)[0] = 0.0


@inline
def seat(board: Board, game: Game, lane: int, arm: int, source: int, start: int) -> None:
    """Put a new arm in place, with record number `start` of `game.starts`."""
    arm_row(board, arm, SOURCE, lane)[0] = source
    arm_row(board, arm, TAPED, lane)[0] = arm_row(board, arm, EARNED, lane)[0] = 0.0
    arm_row(board, arm, ALARM, lane)[0] = math.inf
    arm_row(board, arm, CHANCE, lane)[0] = game.means[source]
    for field in range(game.record_size):
        arm_row(board, arm, RECORD + field, lane)[0] = game.starts[start * game.record_size + field]


@inline
def force_opening(board: Board, game: Game, lane: int, last: int) -> bool:
    """Force the next arm in turn after `last` that has not had its opening plays, if there is one.

    At the start, `last` is −1, and the arena sleeps through the rounds that all arms take part in.
    """
    arm, rounds = last, math.inf if last < 0 else 0.0
    for held in range(board.arms if last < 0 else 0):
        rounds = min(rounds, game.openings[held] - arm_row(board, held, PULLS, lane)[0])
    forced, wake = -1, math.inf
    for _ in range(board.arms):
        arm = arm + 1 if arm + 1 < board.arms else 0
        if arm_row(board, arm, PULLS, lane)[0] < game.openings[arm]:
            forced, wake = arm, trial_row(board, CLOCK, lane)[0] + rounds * board.arms - 1.0
            break
    trial_row(board, FORCED, lane)[0], trial_row(board, WAKE, lane)[0] = forced, wake
    trial_row(board, OPENING, lane)[0] = forced >= 0
    return forced >= 0


@inline
def tick(board: Board, lane: int, plays: float) -> bool:
    """Count plays, and say whether the arena must be told."""
    clock, forced = trial_row(board, CLOCK, lane), trial_row(board, FORCED, lane)
    clock[0] += plays
    following = forced[0] + 1.0 if forced[0] + 1.0 < board.arms else 0.0
    store_if((forced[0] >= 0.0) & (plays > 0.0), forced, 0, (following,))
    return bool((plays > 0.0) & (clock[0] > trial_row(board, WAKE, lane)[0]))


@inline
def refuse_nan(index: float) -> None:
    if index != index:
        raise SweepError("the policy's index() returns NaN")


@inline
def challenge(best: float, leader: int, ties: float, value: float, arm: int, rng: Stream) -> Any:
    """One step of finding the largest value with ties uniformly at random: the new (best, leader, ties)."""
    refuse_nan(value)
    if value > best:
        return value, arm, 1.0
    if value == best:
        return best, arm if rng.random() * (ties + 1.0) < 1.0 else leader, ties + 1.0
    return best, leader, ties


@inline
def write_point(board: Board, game: Game, lane: int, trial: int, point: int) -> None:
    out = shifted(game.curves, (trial * game.point_count + point) * OUTPUTS)
    regret, wasted = trial_row(board, REGRET, lane)[0], trial_row(board, WASTED, lane)[0]
    for arm in range(board.arms):
        pulls, source = arm_row(board, arm, PULLS, lane)[0], source_of(board, arm, lane)
        regret += pulls * game.gaps[source]
        wasted += pulls * game.inferior[source]
        game.final_pulls[trial * board.arms + arm] = pulls
    out[0], out[1] = regret, wasted
    out[2], out[3] = trial_row(board, EPOCHS, lane)[0], trial_row(board, HOLDS_BEST, lane)[0]
