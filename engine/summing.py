"""A block's values per trial, reduced to sums that can be merged."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditsweep.engine.encoding import CROSS_POINTS, KEY_BITS, KEY_SHIFT, MOMENT_ROWS, encode
from banditsweep.engine.jit.compiling import kernel
from banditsweep.engine.jit.memory import Floats, pointers, shifted
from banditsweep.engine.outputs import Series


def summarise(series: Series, first_trial: int) -> dict[str, Any]:
    """The stored form of a series; docs/results.md describes it."""
    values = series.values
    trials, columns = values.shape
    described = {
        "n": series.n,
        "ceiling": series.ceiling,
        "log_scale": series.log_scale,
        "edges": series.edges,
    }
    stored: dict[str, Any] = {
        "metric": series.metric,
        "kind": series.kind,
        "columns": series.columns,
        "count": trials,
    }
    stored |= {name: value for name, value in described.items() if value is not None}
    crossed = min(columns, CROSS_POINTS) if series.detailed else 0
    moments, cross = np.zeros((MOMENT_ROWS, columns)), np.zeros((crossed, crossed))
    if series.kind in ("share", "upper") and columns == 1:
        moments[0] = np.count_nonzero(values) / trials
    else:
        values = np.ascontiguousarray(values, dtype=np.float64)
        _moments(values, moments, cross)
    stored["moments"] = encode(moments)
    if series.detailed:
        halves = values[first_trial % 2 :: 2, -1], values[1 - first_trial % 2 :: 2, -1]
        stored["halves"] = [[len(half), float(half.sum()), float((half * half).sum())] for half in halves]
        stored["cross"] = encode(cross[np.triu_indices(crossed)])
    if series.detailed or series.edges:
        found = np.empty((2, min(values.size, columns << KEY_BITS)), np.int32)
        size = _histogram(values.view(np.int64), np.zeros(1 << KEY_BITS, np.int32), found)
        stored["histogram"] = encode(found[:, :size], compress=True)
    return stored


@kernel
def _moments(values: Floats, moments: Floats, cross: Floats) -> None:
    """Per column: the mean, the 2nd to 4th central sums, the least and the greatest value."""
    trials, columns = values.shape
    mean, squares, cubes = pointers(moments[0]), pointers(moments[1]), pointers(moments[2])
    fourths, least, greatest = pointers(moments[3]), pointers(moments[4]), pointers(moments[5])
    first, crossed = pointers(values), len(cross)
    for column in range(columns):
        least[column] = greatest[column] = first[column]
    for trial in range(trials):
        row = shifted(first, trial * columns)
        for column in range(columns):
            mean[column] += row[column] - first[column]  # Exact if all trials agree.
            least[column], greatest[column] = (
                min(least[column], row[column]),
                max(greatest[column], row[column]),
            )
    for column in range(columns):
        mean[column] = first[column] + mean[column] / trials
    skipped = columns - crossed
    for trial in range(trials):
        row = shifted(first, trial * columns)
        for column in range(columns):
            step = row[column] - mean[column]
            squares[column] += step * step
            cubes[column] += step * step * step
            fourths[column] += step * step * step * step
        for i in range(crossed):
            step, products = row[skipped + i] - mean[skipped + i], pointers(cross[i])
            for j in range(i, crossed):
                products[j] += step * (row[skipped + j] - mean[skipped + j])


@kernel
def _histogram(bits: NDArray[np.int64], slots: NDArray[np.int32], found: NDArray[np.int32]) -> int:
    """Count each column's values, rounded to eight significant bits. Returns how many entries it wrote."""
    size, codes, counts, slot_of = 0, pointers(found[0]), pointers(found[1]), pointers(slots)
    for column in range(bits.shape[1]):
        start = size
        for trial in range(bits.shape[0]):
            key = (max(bits[trial, column], 0) + (1 << KEY_SHIFT - 1)) >> KEY_SHIFT & (1 << KEY_BITS) - 1
            if slot_of[key] <= start:
                codes[size], counts[size] = column << KEY_BITS | key, 0
                size += 1
                slot_of[key] = size
            counts[slot_of[key] - 1] += 1
    return size
