"""The sums of one series over some blocks, merged in block order."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditsweep.engine.encoding import KEY_BITS, KEY_SHIFT, MOMENT_ROWS, decode_floats, decode_histogram

Floats = NDArray[np.float64]
_COMPACT_EVERY = 64


@cache
def _upper_triangle(size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    return np.triu_indices(size)


class Tally:
    """`moments` has rows: the mean, the central sums of powers 2 to 4, the least and the greatest."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.stored = stored
        self.count: int = stored["count"]
        self.moments: Floats = decode_floats(stored["moments"]).reshape(MOMENT_ROWS, -1)
        self.cross = decode_floats(stored["cross"]) if "cross" in stored else None
        self.halves: Any = np.array(stored["halves"]) if "halves" in stored else None
        self._histograms = [decode_histogram(stored["histogram"])] if "histogram" in stored else []

    def add(self, other: "Tally") -> None:
        """Pébay's formulas: each side's central sums are moved to the joint mean, and added."""
        count = self.count + other.count
        step = other.moments[0] - self.moments[0]
        merged = np.zeros_like(self.moments)
        merged[0] = self.moments[0] + step * (other.count / count)
        if self.stored["kind"] == "mean":
            for side, shift in ((self, -step * (other.count / count)), (other, step * (self.count / count))):
                _, squares, cubes, fourths = side.moments[:4]
                merged[1] += squares + side.count * shift**2
                merged[2] += cubes + shift * (3 * squares + side.count * shift**2)
                merged[3] += fourths + shift * (4 * cubes + shift * (6 * squares + side.count * shift**2))
            merged[4], merged[5] = (
                np.minimum(self.moments[4], other.moments[4]),
                np.maximum(self.moments[5], other.moments[5]),
            )
        if self.cross is not None and other.cross is not None:
            rows, columns = _upper_triangle(self._crossed)
            tail = step[-self._crossed :]
            self.cross = (
                self.cross + other.cross + tail[rows] * tail[columns] * (self.count * other.count / count)
            )
            self.halves = self.halves + other.halves
        self._histograms += other._histograms
        if len(self._histograms) > _COMPACT_EVERY:
            self._histograms = [self._merged_histogram()]
        self.count, self.moments = count, merged

    @property
    def _crossed(self) -> int:
        return int(np.sqrt(2 * len(self.cross))) if self.cross is not None else 0

    def covariance_of_means(self) -> Floats:
        """For the last points of the curve, which share their trials."""
        assert self.cross is not None
        matrix, (rows, columns) = np.zeros((self._crossed, self._crossed)), _upper_triangle(self._crossed)
        matrix[rows, columns] = matrix[columns, rows] = self.cross / (self.count * (self.count - 1) or np.nan)
        return matrix

    def _merged_histogram(self) -> NDArray[Any]:
        codes, counts = np.concatenate(self._histograms, axis=1, dtype=np.int64)
        order = np.argsort(codes)
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        return np.stack([codes[order][starts], np.add.reduceat(counts[order], starts)])

    def histogram(self) -> tuple[NDArray[np.int64], Floats, NDArray[np.int64]]:
        """(column, value, count) of every occupied bucket, sorted by column and then value."""
        codes, counts = self._merged_histogram()
        return codes >> KEY_BITS, ((codes & (1 << KEY_BITS) - 1) << KEY_SHIFT).view(np.float64), counts
