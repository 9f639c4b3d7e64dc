"""Elementary functions that LLVM can vectorise, accurate to a few units in the last place.

The C library's versions are calls, which keep a loop scalar. These use only IEEE arithmetic, so they
also give the same bits on every machine. From Python they are NumPy's.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload

from banditsweep.engine.jit.compiling import INLINED, inline
from banditsweep.engine.jit.memory import intrinsic

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in the low bits.
_ROUNDER_BITS = 0x4338000000000000
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_ATANH_SERIES = tuple(2 / (2 * k + 3) for k in range(10))
_EXP_SERIES = tuple(1 / math.factorial(k + 2) for k in range(12))
_SINE_SERIES = tuple((-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11))


@intrinsic
def as_float(_: Any, bits: Any) -> Any:
    return types.float64(bits), lambda _c, builder, _s, args: builder.bitcast(args[0], ir.DoubleType())


@intrinsic
def _as_bits(_: Any, value: Any) -> Any:
    return types.int64(types.float64), lambda _c, builder, _s, args: builder.bitcast(args[0], ir.IntType(64))


@intrinsic
def _polynomial(_: Any, x: Any, coefficients: Any) -> Any:
    """Σ cₖ xᵏ, as two interleaved Horner chains to halve the latency."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        terms, square = cgutils.unpack_tuple(builder, args[1]), builder.fmul(args[0], args[0])

        def horner(chain: list[Any]) -> Any:
            return chain[0] if len(chain) == 1 else builder.fma(horner(chain[1:]), square, chain[0])

        return builder.fma(horner(terms[1::2]), args[0], horner(terms[::2]))

    return types.float64(types.float64, coefficients), generate


def _in_python(reference: Any) -> Callable[[Callable[[float], float]], Callable[[float], float]]:
    """Use the decorated body in kernels, and NumPy's `reference` everywhere else."""

    def decorate(body: Callable[[float], float]) -> Callable[[float], float]:
        def function(x: float) -> float:
            with np.errstate(all="ignore"):
                return reference(np.float64(x))  # type: ignore[no-any-return]

        function.__name__ = function.__qualname__ = body.__name__
        function.__doc__ = body.__doc__
        overload(function, jit_options=INLINED, strict=False)(lambda x: body)
        return function

    return decorate


@_in_python(np.log)
def log(x: float) -> float:
    """ln x = e ln 2 + 2 atanh((m − 1)/(m + 1)), where x = 2ᵉm. Subnormal x counts as 0."""
    bits = _as_bits(x)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = as_float(bits - (exponent << 52))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    e = as_float(_ROUNDER_BITS + exponent) - _ROUNDER
    value: float = e * 0.6931471805599453 + s * (2.0 + s * s * _polynomial(s * s, _ATANH_SERIES))
    value = value if x < math.inf else x
    return value if x >= 2.2250738585072014e-308 else (-math.inf if x >= 0.0 else math.nan)


@_in_python(np.log1p)
def log1p(x: float) -> float:
    """ln(1 + x), with the rounding error of 1 + x put back."""
    u = 1.0 + x
    correction = (x - (u - 1.0)) / u
    return log(u) + (correction if correction == correction else 0.0)


@inline
def _split_exponential(x: float) -> tuple[float, float]:
    """(2ᵏ, eʳ − 1) for x = k ln 2 + r. The power is 0 below the float range and ∞ above it."""
    x = -709.0 if x < -709.0 else (710.0 if x > 710.0 else x)
    rounded = x * 1.4426950408889634 + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return as_float((_as_bits(rounded) + 1023) << 52), r + r * r * _polynomial(r, _EXP_SERIES)


@_in_python(np.exp)
def exp(x: float) -> float:
    """eˣ."""
    power, rest = _split_exponential(x)
    return power * (1.0 + rest)


@_in_python(np.expm1)
def expm1(x: float) -> float:
    """eˣ − 1, accurate near 0."""
    power, rest = _split_exponential(x)
    return power * rest + (power - 1.0) if power < math.inf else power


@inline
def sine_of_half_turns(x: float) -> float:
    """sin(πx) for |x| ≤ ½."""
    return x * _polynomial(x * x, _SINE_SERIES)  # type: ignore[no-any-return]
