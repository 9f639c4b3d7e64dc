"""The vector loop: many trials advance in step, one play at a time.

Each pass over the lanes is free of branches, so LLVM vectorises it. What a few lanes need beyond that
is marked in a bit mask and done for those lanes alone.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from banditsweep.engine.families.binomial import Bernoulli
from banditsweep.engine.families.pools import take
from banditsweep.engine.jit.compiling import inline, kernel
from banditsweep.engine.jit.memory import (
    Pointer,
    load,
    lowest_bit,
    pointers,
    recast,
    scratch,
    select,
    store,
    store_if,
)
from banditsweep.engine.jit.packing import unpack
from banditsweep.engine.jit.rng import LANES, STATE_WORDS, copy_state, stream
from banditsweep.engine.loops import duel
from banditsweep.engine.loops.board import (
    ALARM,
    BENCH,
    CHANCE,
    EARNED,
    IDLE,
    PULLS,
    RECORD,
    SOURCE,
    TAPED,
    Arena,
    Board,
    Game,
    Layout,
    arm_row,
    tick,
    trial_row,
    write_point,
)
from banditsweep.engine.loops.choosing import choose_by_duel, index_chooser
from banditsweep.engine.loops.listed import is_opening

FEW_ARMS = 8
"""Up to this many arms are compiled in, and reached by selects; more are gathered by number."""

_flip: Any = inline(Bernoulli.draw)


class _Coin(NamedTuple):
    mean: float


@inline
def _selected(board: Board, row: int, lane: int, choice: float) -> float:
    value = arm_row(board, 0, row, lane)[0]
    for arm in range(1, board.arms):
        value = select(choice == arm, arm_row(board, arm, row, lane)[0], value)
    return value  # type: ignore[no-any-return]


@inline
def _gathered(board: Board, row: int, lane: int, choice: float) -> float:
    return arm_row(board, int(choice), row, lane)[0]  # type: ignore[no-any-return]


def _rewarder(arena: Arena, few_arms: bool, coins: bool) -> Callable[..., int]:
    """Draw every lane's reward; the result marks the lanes whose play sets off an arm's alarm."""
    chosen = _selected if few_arms else _gathered
    replaces_arms, taped_reward = arena.replaces_arms, arena.taped_reward

    @inline
    def draw(board: Board, game: Game, data: Any, state: Pointer, choice: Pointer, rewards: Pointer) -> int:
        sources, pulls = scratch(LANES, np.int32), scratch(LANES, np.float64)
        playing, taped, alarms = -1 if board.lanes == 64 else (1 << board.lanes) - 1, 0, 0
        for lane in range(board.lanes):
            if coins:
                rewards[lane] = _flip(_Coin(chosen(board, CHANCE, lane, choice[lane])), stream(state, lane))
            else:
                sources[lane] = chosen(board, SOURCE, lane, choice[lane]) if replaces_arms else choice[lane]
            if replaces_arms:
                pulls[lane] = chosen(board, PULLS, lane, choice[lane])
                taped |= int(pulls[lane] < chosen(board, TAPED, lane, choice[lane])) << lane
                alarms |= int(pulls[lane] + 1.0 >= chosen(board, ALARM, lane, choice[lane])) << lane
        idlers = 0
        for lane in range(board.lanes if replaces_arms else 0):
            idlers += trial_row(board, IDLE, lane)[0] > 0.0
        if idlers:
            for lane in range(board.lanes):
                idle = trial_row(board, IDLE, lane)
                playing ^= int(idle[0] > 0.0) << lane
                choice[lane], idle[0] = (
                    select(idle[0] > 0.0, float(BENCH), choice[lane]),
                    max(idle[0] - 1.0, 0.0),
                )
        untaped, taped = 0 if coins else playing & ~taped, playing & taped
        while untaped:
            lane, untaped = lowest_bit(untaped), untaped & untaped - 1
            rewards[lane] = take(game.pools, sources[lane])
        while taped:
            lane, taped = lowest_bit(taped), taped & taped - 1
            rewards[lane] = taped_reward(board, data, lane, int(choice[lane]), pulls[lane])
        for arm in range(board.arms if replaces_arms else 0):
            for lane in range(board.lanes):
                arm_row(board, arm, EARNED, lane)[0] += select(choice[lane] == arm, rewards[lane], 0.0)
        return playing & alarms

    return draw


def _learner(layout: Layout, few_arms: bool, duels: bool) -> Callable[..., None]:
    """Add each lane's reward to its chosen arm's record, and redo that arm's summary."""
    record, summary, summary_row = layout.record, layout.summary, layout.summary_row
    summarises, record_end = summary_row != RECORD and not duels, RECORD + len(record._fields)

    @inline
    def replace(kind: Any, place: Pointer, lanes: int, chosen: bool, new: Any) -> None:
        store_if(chosen, place, lanes, recast(kind, new))

    @inline
    def learn_in_place(policy: Any, board: Board, state: Pointer, choice: Pointer, rewards: Pointer) -> None:
        for lane in range(board.lanes):
            old = load(record, arm_row(board, 0, RECORD, lane), board.lanes)
            for arm in range(1, board.arms):
                old = select(
                    choice[lane] == arm, load(record, arm_row(board, arm, RECORD, lane), board.lanes), old
                )
            new = recast(record, policy.observe(old, rewards[lane], stream(state, lane)))
            if duels:
                duel.update(board, lane, choice[lane], new[1] > old[1])
            summed_up = policy.summary(new)
            for arm in range(board.arms):
                replace(record, arm_row(board, arm, RECORD, lane), board.lanes, choice[lane] == arm, new)
                if summarises:
                    place = arm_row(board, arm, summary_row, lane)
                    replace(summary, place, board.lanes, choice[lane] == arm, summed_up)

    @inline
    def learn_on_bench(policy: Any, board: Board, state: Pointer, choice: Pointer, rewards: Pointer) -> None:
        for lane in range(board.lanes):
            for row in range(RECORD, record_end):
                arm_row(board, BENCH, row, lane)[0] = _gathered(board, row, lane, choice[lane])
        for lane in range(board.lanes):
            place = arm_row(board, BENCH, RECORD, lane)
            new = policy.observe(load(record, place, board.lanes), rewards[lane], stream(state, lane))
            store(place, board.lanes, new)
            store(arm_row(board, BENCH, summary_row, lane), board.lanes, policy.summary(recast(record, new)))
        for lane in range(board.lanes):
            for row in range(RECORD, board.arm_rows):
                arm_row(board, int(choice[lane]), row, lane)[0] = arm_row(board, BENCH, row, lane)[0]

    return learn_in_place if few_arms else learn_on_bench


def lanes_kernel(
    layout: Layout, arena: Arena, arm_count: int, lanes: int, coins: bool, duels: bool
) -> Callable[[Game, Any], None]:
    """The loop for one policy and arena. `coins` says that all arms are Bernoulli."""
    few_arms = arm_count <= FEW_ARMS
    fixed_arms = arm_count if few_arms else 0
    blueprint, arm_rows, begin, after = layout.blueprint, layout.arm_rows, arena.begin, arena.after
    replaces_arms = arena.replaces_arms
    choose = choose_by_duel if duels else index_chooser(layout, replaces_arms, fixed_arms or 1)
    draw, learn = _rewarder(arena, few_arms, coins), _learner(layout, few_arms, duels)

    @kernel
    def play_lanes(arrays: Game, arena_arrays: Any) -> None:
        game, data = pointers(arrays), pointers(arena_arrays)
        policy = unpack(blueprint, game.policy)
        board = Board(game.cells, lanes, arm_rows, fixed_arms if few_arms else game.arms)
        state = scratch(STATE_WORDS, np.uint64)
        choice, rewards = scratch(LANES, np.float64), scratch(LANES, np.float64)
        copy_state(game.state, state)
        last = game.points[game.point_count - 1] - 1.0
        for first in range(0, game.trials, lanes):
            for lane in range(lanes):
                begin(board, game, data, lane, first + lane, stream(state, lane))
                if duels:
                    duel.restart(board, lane)
            plays, waiting = 0.0, 0
            for point in range(game.point_count):
                while plays < game.points[point]:
                    while waiting:
                        lane, waiting = lowest_bit(waiting), waiting & waiting - 1
                        room, rng = game.points[point] - plays, stream(state, lane)
                        if after(board, game, data, lane, int(choice[lane]), room, rng) and duels:
                            duel.restart(board, lane)
                    choose(policy, board, state, plays, last, choice)
                    waiting = draw(board, game, data, state, choice, rewards)
                    learn(policy, board, state, choice, rewards)
                    plays += 1.0
                    for lane in range(lanes if replaces_arms or is_opening(board) else 0):
                        waiting |= (
                            int(tick(board, lane, 0.0 if replaces_arms and choice[lane] < 0.0 else 1.0))
                            << lane
                        )
                for lane in range(min(lanes, game.trials - first)):
                    write_point(board, game, lane, first + lane, point)

    return play_lanes
