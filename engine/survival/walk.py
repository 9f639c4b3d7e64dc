"""The test's random walk, for many paths at once.

Live paths are advanced in turn and packed together as others end, so the loop has no unpredictable branch.
At height d a path cannot cross within d/(reach + slope) steps, and for lattice rewards alias tables of
the k-step sums make such a leap one draw. Where leaps are short, coins are flipped as vectors.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from banditsweep.engine.families.base import Family
from banditsweep.engine.families.pools import Pools, fillers, open_pools, take
from banditsweep.engine.jit.alias import build_alias, pick
from banditsweep.engine.jit.compiling import inline, kernel
from banditsweep.engine.jit.memory import Floats, Pointer, pointers, scratch, shifted
from banditsweep.engine.jit.rng import LANES, STATE_WORDS, Entropy, copy_state, fresh_state, stream
from banditsweep.engine.survival.certificate import Drift, safe_sum
from banditsweep.engine.survival.pair import Pair

FAILED, CERTIFIED, ALIVE = 0, 1, 2
_BATCH = 2048
_TABLE_ENTRIES = 8192
_FINEST_LATTICE = 128
_FLIPS_PER_LEAP, _FLIPS_PER_TABLES = 10, 100_000
"""Costs, in steps of one path in a vector of coins."""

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
            thetas = pair.threshold.table(max(2 * end, int(min(8 * pair.certified_by, 1 << 14))))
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
            self._law = course.pair.step_law(better, worse)
            self._longest = min(longest, math.isqrt(_TABLE_ENTRIES // course.unit))
        else:
            self._fill = fillers([better, worse])

    @cached_property
    def _tables(self) -> Floats:
        tables = np.empty(_table_start(self._longest + 1, self._course.unit))
        _tabulate_sums(self._law, self._longest, tables, *np.empty((2, len(self._law) * self._longest)))
        return tables

    def _should_flip(self, sums: Floats, stretch: Stretch) -> bool:
        """If there is too little to do to pay for tables, or a typical path will be too low to leap far."""
        half = len(stretch.thetas) // 2
        if 2 * half * (len(sums) + LANES) < _FLIPS_PER_TABLES:
            return True
        drifted = float(sums[:LANES].mean()) + half * (self._law[2] - self._law[0]) - stretch.thetas[half]
        return bool(max(drifted, math.sqrt(half / 2)) * stretch.pace < _FLIPS_PER_LEAP)

    def advance(self, sums: Floats, stretch: Stretch, entropy: Entropy) -> Fates:
        """Walk each path through the stretch, updating `sums`."""
        fates = np.empty(len(sums), np.int8)
        if self._course.pair.lattice_steps == 1 and self._should_flip(sums, stretch):
            _flip(sums, fates, stretch, self._law[0], self._law[2], fresh_state(entropy))
        elif self._course.on_lattice:
            _leap(sums, fates, stretch, self._tables, self._course.unit, self._longest, fresh_state(entropy))
        else:
            _step(sums, fates, stretch, open_pools(self._fill, entropy))
        return fates


def survivors(course: Course, walker: Walker, trials: int, entropy: Entropy, cut: float = math.inf) -> Fates:
    """1 for each path that is certified, or still alive after `cut` steps; else 0."""
    survived, sums, step = np.zeros(trials, np.int8), np.zeros(trials), 0
    paths = np.arange(trials, dtype=np.int32)
    while len(paths) and step < cut:
        stop = int(min(max(8, 4 * step), cut))
        fates = walker.advance(sums, course.stretch(step, stop), entropy)
        alive = _retire(paths, sums, fates, survived)
        paths, sums, step = paths[:alive], sums[:alive], stop
    survived[paths] = 1
    return survived


@kernel
def _retire(paths: NDArray[np.int32], sums: Floats, fates: Fates, survived: Fates) -> int:
    """Mark the certified paths, move the live ones to the front, and count them."""
    alive = np.uint64(0)
    for slot in range(len(paths)):
        survived[np.uint64(paths[slot])] = fates[slot] == CERTIFIED
        paths[alive], sums[alive] = paths[slot], sums[slot]
        alive += np.uint64(fates[slot] == ALIVE)
    return int(alive)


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
def _flip(all_sums: Floats, fates: Fates, arrays: Stretch, down: float, up: float, seeds: Pointer) -> None:
    """Steps of −1, 0 or 1. A failed path is parked at NaN, which no boundary lets through."""
    stretch, last = pointers(arrays), len(arrays.thetas) - 1
    sums, state = scratch(LANES, np.float64), scratch(STATE_WORDS, np.uint64)
    copy_state(pointers(seeds), state)
    for first in range(0, len(all_sums), LANES):
        count, given = min(LANES, len(all_sums) - first), shifted(pointers(all_sums), first)
        for lane in range(LANES):
            sums[lane] = given[lane] if lane < count else math.nan
        for m in range(1, last + 1):
            theta = stretch.thetas[m]
            for lane in range(LANES):
                u = stream(state, lane).random()
                total = sums[lane] + (-1.0 if u < down else (1.0 if u > 1.0 - up else 0.0))
                sums[lane] = total if abs(total) >= theta else math.nan
        for lane in range(count):
            given[lane] = sums[lane]
            shifted(pointers(fates), first)[lane] = _judge(sums[lane], last, last, stretch)[0]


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
