"""A user's own algorithm for countably many arms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload_method

from banditsweep.engine.algorithms.base import Curves
from banditsweep.engine.algorithms.reservoir import Reservoir
from banditsweep.engine.component import Component
from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.pools import Pools, fillers, open_pools, take
from banditsweep.engine.jit.alias import pick
from banditsweep.engine.jit.compiling import INLINED, inline, kernel
from banditsweep.engine.jit.memory import Floats, Pointer, pointers, shifted, untouched
from banditsweep.engine.jit.packing import Callbacks, pack, unpack
from banditsweep.engine.jit.rng import Entropy, Stream, fresh_state, stream
from banditsweep.engine.loops.play import LEAPS, Loop

HELD_LIMIT = 1 << 22
_PLAYS, _REGRET, _DRAWN, _BEST_HELD, _POINT, _USED, _FREE, _TRIAL = range(8)


class _World(NamedTuple):
    """What the algorithm must not see. A free place in `held` holds −2 − the next free place."""

    trials: int
    point_count: int
    points: Pointer
    gaps: Pointer
    source_count: int
    source_slots: Pointer
    pools: Pools
    state: Pointer
    counters: Pointer
    held: Pointer
    curves: Pointer


class Bandit(NamedTuple):
    """The algorithm's view of one trial. Arms are numbered from 0; a discarded arm's number is used again."""

    horizon: int
    hidden: _World

    def plays_left(self) -> int:
        return self.horizon - int(self.hidden.counters[_PLAYS])

    def draw(self) -> int:
        """Take a new arm from the reservoir, and return its number."""
        world, counters = self.hidden, self.hidden.counters
        arm = int(counters[_FREE] if counters[_FREE] >= 0 else counters[_USED])
        if arm >= HELD_LIMIT or counters[_DRAWN] > HELD_LIMIT + 10.0 * self.horizon:
            raise SweepError("the algorithm draws arms without end")
        counters[_FREE] = -2.0 - world.held[arm] if counters[_FREE] >= 0 else -1.0
        counters[_USED] = max(counters[_USED], arm + 1.0)
        world.held[arm] = pick(stream(world.state, 1), world.source_slots, 2 * world.source_count)
        counters[_DRAWN] += 1.0
        counters[_BEST_HELD] += world.gaps[int(world.held[arm])] == 0.0
        return arm

    def play(self, arm: int) -> float:
        """Play a held arm once, and return its reward."""
        world, counters, source = self.hidden, self.hidden.counters, _source(self.hidden, int(arm))
        if counters[_PLAYS] >= self.horizon:
            raise SweepError("the algorithm plays past the horizon; check bandit.plays_left()")
        counters[_PLAYS] += 1.0
        counters[_REGRET] += world.gaps[source]
        if counters[_PLAYS] == world.points[int(counters[_POINT])]:
            plane = world.trials * world.point_count
            out = shifted(world.curves, int(counters[_TRIAL] * world.point_count + counters[_POINT]))
            out[0], out[plane], out[2 * plane] = counters[_REGRET], counters[_DRAWN], counters[_BEST_HELD] > 0
            counters[_POINT] += 1.0
        return take(world.pools, source)

    def discard(self, arm: int) -> None:
        world, counters = self.hidden, self.hidden.counters
        counters[_BEST_HELD] -= world.gaps[_source(world, int(arm))] == 0.0
        world.held[int(arm)], counters[_FREE] = -2.0 - counters[_FREE], arm


@inline
def _source(world: _World, arm: int) -> int:
    if not 0 <= arm < world.counters[_USED] or world.held[arm] < 0:
        raise SweepError("the algorithm names an arm that it does not hold")
    return int(world.held[arm])


def _offer(method: Callable[..., Any]) -> None:
    resolve = wraps(method)(lambda self, *_: method if self.instance_class is Bandit else None)
    overload_method(types.NamedTuple, method.__name__, jit_options=INLINED)(resolve)


for _method in (Bandit.plays_left, Bandit.draw, Bandit.play, Bandit.discard):
    _offer(_method)


class Algorithm(Component):
    """Write `run`: it is compiled, may use NumPy arrays for its state, and must use every play."""

    play_ns: ClassVar[float] = 50.0

    def run(self, bandit: Bandit, rng: Stream) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs a method run(self, bandit, rng)")

    def rehearse(self) -> None:
        if type(self).run is Algorithm.run:
            raise SweepError(f"{type(self).__name__} needs a method run(self, bandit, rng)")


@dataclass(frozen=True)
class CustomStrategy:
    reservoir: Reservoir
    algorithm: Algorithm

    def loop(self, horizon: int) -> Loop:
        return Loop(LEAPS, horizon * self.algorithm.play_ns)

    def notes(self) -> list[str]:
        return []

    @cached_property
    def _fill(self) -> Callbacks:
        return fillers(self.reservoir.families)

    def simulate(self, trials: int, points: Floats, entropy: Entropy) -> Curves:
        blueprint, numbers = pack(self.algorithm, ["run"])
        curves, gaps = np.empty((3, trials, len(points))), np.array(self.reservoir.gaps)
        world = _World(
            trials=trials,
            point_count=len(points),
            points=points,
            gaps=gaps,
            source_count=len(gaps),
            source_slots=self.reservoir.slots,
            pools=open_pools(self._fill, entropy),
            state=fresh_state(entropy),
            counters=np.zeros(8),
            held=untouched(HELD_LIMIT),
            curves=curves.ravel(),
        )
        _runner(blueprint)(numbers, Bandit(int(points[-1]), world))
        return Curves(*curves)


def _runner(blueprint: Any) -> Callable[[Floats, Bandit], None]:
    @kernel
    def run_trials(numbers: Floats, arrays: Bandit) -> None:
        algorithm, bandit = unpack(blueprint, pointers(numbers)), pointers(arrays)
        counters = bandit.hidden.counters
        for trial in range(bandit.hidden.trials):
            for counter in range(_FREE):
                counters[counter] = 0.0
            counters[_FREE], counters[_TRIAL] = -1.0, trial
            algorithm.run(bandit, stream(bandit.hidden.state, 0))
            if bandit.plays_left() > 0:
                raise SweepError("the algorithm's run() returns with plays left")

    return run_trials
