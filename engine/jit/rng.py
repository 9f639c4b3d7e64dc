"""Random streams for kernels: one SFC64 generator per lane, inlined so that lanes draw as a vector."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numba import types
from numba.extending import models, overload_method, register_model
from numpy.typing import NDArray

from banditsweep.engine.jit.compiling import INLINED, inline
from banditsweep.engine.jit.memory import Pointer, intrinsic
from banditsweep.engine.jit.vmath import as_float

LANES = 64
STATE_WORDS = 4 * LANES

type Stream = np.random.Generator
"""What the `rng` argument of a policy, family or algorithm offers: a few methods of NumPy's Generator."""
type Entropy = np.random.BitGenerator
"""A block's source of seeds."""


def fresh_state(entropy: Entropy) -> NDArray[np.uint64]:
    """The states of `LANES` independent generators: word w of lane l is at w·LANES + l."""
    return entropy.random_raw(STATE_WORDS)


class _StreamType(types.CPointer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(types.uint64)
        self.name = "rng"


register_model(_StreamType)(models.PointerModel)


@intrinsic
def stream(_: Any, state: Any, lane: Any) -> Any:
    """The generator of one lane."""
    return _StreamType()(state, types.int64), lambda _c, builder, _s, args: builder.gep(
        args[0], [args[1]], True
    )


def stream_method(name: str, function: Callable[..., Any]) -> None:
    """Offer `function(rng, ...)` as `rng.name(...)`."""
    overload_method(_StreamType, name, jit_options=INLINED)(wraps(function)(lambda *_: function))


@inline
def next_bits(rng: Pointer) -> Any:
    """One step of Doty-Humphrey's SFC64, as in NumPy."""
    a, b, c, counter = rng[0], rng[LANES], rng[2 * LANES], rng[3 * LANES]
    result = a + b + counter
    rng[0] = b ^ (b >> np.uint64(11))
    rng[LANES] = c + (c << np.uint64(3))
    rng[2 * LANES] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + result
    rng[3 * LANES] = counter + np.uint64(1)
    return result


@inline
def uniform(rng: Stream) -> float:
    """Uniform on the open interval (0, 1), in steps of 2⁻⁵²."""
    one_to_two: float = as_float((next_bits(rng) >> np.uint64(12)) | np.uint64(0x3FF0000000000000))
    return one_to_two - (1.0 - 2.0**-53)


@inline
def copy_state(source: Pointer, target: Pointer) -> None:
    for word in range(STATE_WORDS):
        target[word] = source[word]
