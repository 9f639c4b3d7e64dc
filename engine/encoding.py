"""Arrays as text inside a stored block. Readers import this without loading Numba."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOMENT_ROWS = 6
CROSS_POINTS = 21
"""Cross-products are kept for this many last points of a curve: its last four decades."""
KEY_SHIFT, KEY_BITS = 45, 18
"""A histogram's key is the top bits of a float64: the exponent and seven bits of the fraction."""


def encode(array: NDArray[Any], compress: bool = False) -> str:
    raw = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return base64.b64encode(zlib.compress(raw, 1) if compress else raw).decode()


def decode_floats(text: str) -> NDArray[np.float64]:
    return np.frombuffer(base64.b64decode(text), "<f8")


def decode_histogram(text: str) -> NDArray[np.int32]:
    """Row 0 holds column << KEY_BITS | key, and row 1 the counts."""
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i4").reshape(2, -1)
