"""The test's random walk, for many paths at once.

Live paths are advanced in turn and packed together as others end, so the loop has no unpredictable branch.
At height d a path cannot cross within d/(reach + slope) steps, and for lattice rewards alias tables of
the k-step sums make such a leap one draw.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from banditsweep.engine.families.base import Family
from banditsweep.engine.families.pools import Pools, fillers, open_pools, take
from banditsweep.engine.jit.alias import build_alias, pick
from banditsweep.engine.jit.compiling import inline, kernel
from banditsweep.engine.jit.memory import Floats, Pointer, pointers, scratch, shifted
from banditsweep.engine.jit.rng import LANES, STATE_WORDS, Entropy, fresh_state, stream
from banditsweep.engine.survival.certificate import Drift, safe_sum
from banditsweep.engine.survival.pair import Pair

FAILED, CERTIFIED, ALIVE = 0, 1, 2
_BATCH = 2048
_TABLE_ENTRIES = 8192
_FINEST_LATTICE = 128

Fates = NDArray[np.int8]


class Stretch(NamedTuple):
    """The boundary and the certifying sum at each step of a stretch, in the walk's units."""

    thetas: Floats
    safe: Floats
    pace: float
    """Steps that are certain to be survived, per unit of height."""


class Course:
    """A pair's boundary, tabulated as far as it is needed. Sums are counted in units of 1/`unit`."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.on_lattice = 0 < pair.lattice_steps <= _FINEST_LATTICE
        self.unit = pair.lattice_steps if self.on_lattice else 1
        self._thetas = self._safe = np.zeros(0)

    def stretch(self, start: int, end: int, certify: bool = True) -> Stretch:
        pair = self.pair
        if end >= len(self._thetas):
            thetas = pair.threshold.table(max(2 * end, min(int(2 * min(pair.certified_by, 1e9)), 1 << 14)))
            safe = np.empty(len(thetas))
            _tabulate_safe(
                thetas, pair.drift, pair.threshold.regular_from if pair.certifiable else math.inf, safe
            )
            self._thetas, self._safe = thetas * self.unit, safe * self.unit
        first = max(start, 1)
        speed = pair.reach * self.unit + self._thetas[first] / first
        pace = (1 - 1e-12) / speed if first >= pair.threshold.regular_from else 0.0
        safe = self._safe[start : end + 1] if certify else np.full(end - start + 1, math.inf)
        return Stretch(self._thetas[start : end + 1], safe, pace)


class Walker:
    """Draws steps from a pair's own distributions, or from tilts of them."""

    def __init__(self, course: Course, better: Family, worse: Family, longest: int = _TABLE_ENTRIES) -> None:
        self._course = course
        if course.on_lattice:
            self._longest = min(longest, math.isqrt(_TABLE_ENTRIES // course.unit))
            self._tables = np.empty(_table_start(self._longest + 1, course.unit))
            room = np.empty((2, 2 * course.unit * self._longest + 1))
            _tabulate_sums(course.pair.step_law(better, worse), self._longest, self._tables, room[0], room[1])
        else:
            self._fill = fillers([better, worse])

    def advance(self, sums: Floats, stretch: Stretch, entropy: Entropy) -> Fates:
        """Walk each path through the stretch, updating `sums`."""
        fates = np.empty(len(sums), np.int8)
        if self._course.on_lattice:
            _leap(sums, fates, stretch, self._tables, self._course.unit, self._longest, fresh_state(entropy))
        else:
            _step(sums, fates, stretch, open_pools(self._fill, entropy))
        return fates


def next_stop(step: int) -> int:
    return max(64, 2 * step)


def survivors(course: Course, walker: Walker, trials: int, entropy: Entropy, cut: float = math.inf) -> Floats:
    """1 for each path that is certified, or still alive after `cut` steps; else 0."""
    survived, paths, sums, step = np.zeros(trials), np.arange(trials), np.zeros(trials), 0
    while len(paths) and step < cut:
        stop = int(min(next_stop(4 * step), cut))
        fates = walker.advance(sums, course.stretch(step, stop), entropy)
        ongoing = np.flatnonzero(fates)
        survived[paths[ongoing[fates[ongoing] == CERTIFIED]]] = 1.0
        alive = ongoing[fates[ongoing] == ALIVE]
        paths, sums, step = paths[alive], sums[alive], stop
    survived[paths] = 1.0
    return survived


@kernel
def _tabulate_safe(thetas: Floats, drift: Drift, regular_from: float, safe: Floats) -> None:
    safe[0] = math.inf
    for m in range(1, len(thetas)):
        safe[m] = safe_sum(drift, float(m), thetas[m], m >= regular_from)


@inline
def _table_start(k: int, unit: int) -> int:
    """Where the table of k-step sums begins; that of j steps has 2·unit·j + 1 slots of two floats."""
    return 2 * (k - 1) * (unit * k + 1)


@kernel
def _tabulate_sums(law: Floats, longest: int, tables: Floats, front: Floats, back: Floats) -> None:
    mass, following, size = pointers(front), pointers(back), 1
    mass[0] = 1.0
    for k in range(1, longest + 1):
        for i in range(size + len(law) - 1):
            following[i] = 0.0
        for tap in range(len(law)):
            chance = law[tap]
            for i in range(size):
                following[i + tap] += chance * mass[i]
        mass, following, size = following, mass, size + len(law) - 1
        slots = shifted(pointers(tables), _table_start(k, len(law) // 2))
        for i in range(size):
            slots[2 * i] = mass[i] * size
        build_alias(slots, size)


@inline
def _judge(total: float, m: int, last: int, stretch: Stretch) -> tuple[int, int]:
    """A path's fate at step m of the stretch, and 1 if it goes on."""
    alive, certified = abs(total) >= stretch.thetas[m], total >= stretch.safe[m]
    return int(alive) * (ALIVE - int(certified)), int(alive & (not certified) & (m < last))


@kernel
def _leap(
    all_sums: Floats,
    all_fates: Fates,
    arrays: Stretch,
    tables: Floats,
    unit: int,
    longest: int,
    seeds: Pointer,
) -> None:
    stretch, last = pointers(arrays), len(arrays.thetas) - 1
    paths, steps, state = (
        scratch(_BATCH, np.int32),
        scratch(_BATCH, np.int32),
        scratch(STATE_WORDS, np.uint64),
    )
    for word in range(0, STATE_WORDS, LANES):
        state[word] = seeds[word]
    for first in range(0, len(all_sums), _BATCH):
        sums, fates = shifted(pointers(all_sums), first), shifted(pointers(all_fates), first)
        live = min(_BATCH, len(all_sums) - first)
        for slot in range(live):
            paths[slot], steps[slot] = slot, 0
        while live:
            kept = 0
            for slot in range(live):
                path, m = paths[slot], int(steps[slot])
                k = min(1 + int((abs(sums[path]) - stretch.thetas[m]) * stretch.pace), longest, last - m)
                slots = shifted(pointers(tables), _table_start(k, unit))
                sums[path] += pick(stream(state, 0), slots, 2 * (2 * unit * k + 1)) - unit * k
                fates[path], goes_on = _judge(sums[path], m + k, last, stretch)
                paths[kept], steps[kept] = path, m + k
                kept += goes_on
            live = kept


@kernel
def _step(all_sums: Floats, all_fates: Fates, arrays: Stretch, pool_arrays: Pools) -> None:
    stretch, last, pools = pointers(arrays), len(arrays.thetas) - 1, pointers(pool_arrays)
    paths = scratch(_BATCH, np.int32)
    for first in range(0, len(all_sums), _BATCH):
        sums, fates = shifted(pointers(all_sums), first), shifted(pointers(all_fates), first)
        live, m = min(_BATCH, len(all_sums) - first), 0
        for slot in range(live):
            paths[slot] = slot
        while live:
            kept, m = 0, m + 1
            for slot in range(live):
                path = paths[slot]
                total = sums[path] + (take(pools, 0) - take(pools, 1))
                sums[path] = total
                fates[path], goes_on = _judge(total, m, last, stretch)
                paths[kept] = path
                kept += goes_on
            live = kept
