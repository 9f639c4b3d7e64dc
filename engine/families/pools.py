"""Rewards drawn ahead, a vector at a time.

Kernels take rewards from one pool per distribution and refill it through a function pointer. So scalar
loops get vectorised sampling, arms may be of any mix of families, and a kernel compiles once for all.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.base import Family
from banditsweep.engine.jit import samplers  # noqa: F401  (gives `rng` its methods)
from banditsweep.engine.jit.compiling import inline, kernel, routine
from banditsweep.engine.jit.fingerprint import is_ours
from banditsweep.engine.jit.interleaving import interleave
from banditsweep.engine.jit.memory import Floats, Pointer, pointers, scratch, shifted
from banditsweep.engine.jit.packing import Callbacks, callbacks, invoke, unpack
from banditsweep.engine.jit.rng import LANES, STATE_WORDS, Entropy, copy_state, fresh_state, stream

POOL = 4 * LANES


class Pools(NamedTuple):
    fill: Callbacks
    state: Pointer
    rewards: Pointer
    left: Pointer


def _filler(blueprint: Any) -> Callable[..., float]:
    def fill(parameters: Pointer, state: Pointer, out: Pointer, count: float) -> float:
        family = unpack(blueprint, parameters)
        lanes, drawn = scratch(STATE_WORDS, np.uint64), scratch(POOL, np.float64)
        copy_state(state, lanes)
        rejected = 0
        for start in range(0, POOL, LANES):
            for lane in range(LANES):
                reward = family.draw(stream(lanes, lane))
                drawn[start + lane] = reward
                rejected += reward != reward
                interleave()
        copy_state(lanes, state)
        if rejected == 0:
            for position in range(POOL):
                out[position] = drawn[position]
            return float(POOL)
        kept = 0
        for position in range(POOL):
            out[kept] = drawn[position]
            kept += drawn[position] == drawn[position]
        return float(kept)

    return fill


def fillers(families: Sequence[Family]) -> Callbacks:
    """The routines that fill the pools. A user's family is first checked against what it declares."""
    for family in families:
        if not is_ours(type(family)):
            _audit(family)
    return callbacks(families, _filler, "draw")


def open_pools(fill: Callbacks, entropy: Entropy) -> Pools:
    count = len(fill.addresses)
    return Pools(fill, fresh_state(entropy), np.empty(count * POOL), np.zeros(count, np.int64))


@routine
def refill(pools: Pools, source: int) -> int:
    for _ in range(1000):
        count = int(invoke(pools.fill, source, pools.state, shifted(pools.rewards, source * POOL), 0.0))
        if count > 0:
            return count
    raise SweepError("the family's draw() fails, or returns only NaN")


@inline
def take(pools: Pools, source: int) -> float:
    """The next reward of distribution number `source`."""
    left = pools.left[source]
    if left == 0:
        left = refill(pools, source)
    pools.left[source] = left - 1
    return pools.rewards[source * POOL + left - 1]  # type: ignore[no-any-return]


@inline
def take_sum(pools: Pools, source: int, count: int) -> float:
    """The sum of the next `count` rewards, in two chains so that the additions overlap."""
    even, odd, rewards = 0.0, 0.0, shifted(pools.rewards, source * POOL)
    while count > 0:
        left = pools.left[source] or refill(pools, source)
        first = max(0, left - count)
        for position in range(first, left - 1, 2):
            even, odd = even + rewards[position], odd + rewards[position + 1]
        even += rewards[left - 1] * ((left - first) & 1)
        pools.left[source], count = first, count - (left - first)
    return even + odd


@inline
def take_running_sums(pools: Pools, source: int, sums: Pointer, count: int) -> None:
    """Continue from sums[0] to sums[count], each time adding the next reward."""
    left, total, rewards = pools.left[source], sums[0], shifted(pools.rewards, source * POOL)
    for position in range(1, count + 1):
        left = (left or refill(pools, source)) - 1
        sums[position] = total = total + rewards[left]
    pools.left[source] = left


@kernel
def _take_many(arrays: Pools, out: Floats) -> None:
    pools = pointers(arrays)
    for position in range(len(out)):
        out[position] = take(pools, 0)


def sample(family: Family, count: int, entropy: Entropy) -> Floats:
    """`count` rewards, as kernels draw them."""
    out = np.empty(count)
    _take_many(open_pools(callbacks([family], _filler, "draw"), entropy), out)
    return out


def _audit(family: Family) -> None:
    """Certificates and regret trust the declared bounds and mean, so a slip there would be silent."""
    rewards = sample(family, 1 << 16, np.random.SFC64(0))
    low, high = family.bounds
    if rewards.min() < low or rewards.max() > high:
        found = f"[{rewards.min():g}, {rewards.max():g}]"
        raise SweepError(f"{family} declares bounds [{low:g}, {high:g}] but draws rewards in {found}")
    slack = 8 * math.sqrt(family.variance / len(rewards)) + 20 * (high - low) / len(rewards) + 1e-9
    if abs(rewards.mean() - family.mean) > slack:
        raise SweepError(
            f"{family} declares the mean {family.mean:g} but its draws average {rewards.mean():g}"
        )
    if rewards.var() > 1.5 * family.variance + slack**2:
        raise SweepError(f"{family} declares the variance {family.variance:g} but draws {rewards.var():g}")
