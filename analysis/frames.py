"""Stored records become the results frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from banditsweep.analysis.cells import Cell, as_text
from banditsweep.analysis.columns import (
    COUNTS,
    DOMINATED,
    MAIN_METRICS,
    MODEL_COLUMNS,
    NAMES,
    NUMBERS,
    VALUE_COLUMNS,
)
from banditsweep.analysis.intervals import Interval, edge_intervals, interval, log_unit, quantile_intervals
from banditsweep.analysis.stopping import counted_records
from banditsweep.analysis.tally import Floats, Tally

_NOWHERE = [math.nan]
_SMALLEST = 5e-324
_UNDER_RANGE = "under the range of a float: see the metric log_beta"


class Curve(NamedTuple):
    """What fits need of a cell's main metric, beyond its rows."""

    n: Floats
    mean: Floats
    covariance: Floats
    halves: Floats
    """Count, sum and sum of squares at the horizon, of the even trials and of the odd."""


@dataclass
class Analysis:
    results: pl.DataFrame
    curves: dict[str, Curve]
    versions: dict[str, list[str]]


@dataclass
class _Rows:
    """Rows in runs that share a cell and a metric. `numbers` holds n, the four values and a flag."""

    heads: list[tuple[int, str, int]] = field(default_factory=list)
    numbers: list[Floats] = field(default_factory=list)

    def add(self, cell: int, metric: str, trials: int, n: list[Any] | None, values: Iterable[Any]) -> None:
        self.heads.append((cell, metric, trials))
        self.numbers.append(np.array([n or _NOWHERE, *values], dtype=float))

    def frame(self) -> pl.DataFrame:
        heads = pl.DataFrame(
            self.heads, schema={"row": COUNTS, "metric": NAMES, "trials": COUNTS}, orient="row"
        )
        lengths = [numbers.shape[1] for numbers in self.numbers]
        names = ("n", "estimate", "stderr", "ci_low", "ci_high", "dominated")
        values = pl.DataFrame(
            dict(zip(names, np.concatenate(self.numbers or [np.empty((6, 0))], axis=1), strict=True))
        )
        repeated = heads[np.repeat(np.arange(len(lengths)), lengths)]
        return repeated.hstack(values.fill_nan(None)).with_columns(pl.col("n").cast(COUNTS))


def analyse(cells: Iterable[tuple[Cell, Iterable[dict[str, Any]]]], with_kernel: bool = False) -> Analysis:
    """`cells` pairs each cell with its records in block order."""
    rows, described, curves = _Rows(), list[dict[str, Any]](), dict[str, Curve]()
    libraries, kernels = set[tuple[str, str]](), set[int]()
    for position, (cell, records) in enumerate(cells):
        tallies, first, last, trials = dict[str, Tally](), dict[str, Any](), dict[str, Any](), 0
        for last in () if cell.invalid else counted_records(cell, records):
            first, trials = first or last, trials + last["trials"]
            libraries.update(last["libraries"].items())
            for stored in last["series"]:
                if (known := tallies.setdefault(stored["metric"], tally := Tally(stored))) is not tally:
                    known.add(tally)
        notes, before = list(first.get("notes", [cell.invalid] if cell.invalid else [])), len(rows.heads)
        for tally in tallies.values():
            notes += _add_tally(rows, position, tally)
            if tally.halves is not None:
                covariance = tally.covariance_of_means()
                n, mean = (
                    np.array(tally.stored["n"][-len(covariance) :], float),
                    tally.moments[0, -len(covariance) :],
                )
                curves[cell.id] = Curve(n, mean, covariance, tally.halves)
        for constant in first.get("constants", ()):
            notes += _add_constant(rows, position, **constant)
        if len(rows.heads) == before:
            horizon = [cell.keys["horizon"]] if "horizon" in cell.keys else None
            rows.add(position, MAIN_METRICS[cell.keys["experiment"]], 0, horizon, [_NOWHERE] * 5)
        kernels.add(cell.kernel)
        outcome = {"cell": cell.id, "status": _status(cell, last, trials), "note": "; ".join(notes) or None}
        described.append(cell.keys | ({"kernel": cell.kernel} if with_kernel else {}) | outcome)
    versions = {"kernel": [str(kernel) for kernel in sorted(kernels)]}
    for name, version in sorted(libraries):
        versions.setdefault(name, []).append(version)
    return Analysis(_joined(described, rows.frame()), curves, versions)


def _status(cell: Cell, last: dict[str, Any], trials: int) -> str:
    if cell.invalid or not last:
        return "invalid" if cell.invalid else "pending"
    if last.get("converged"):
        return "converged"
    if trials and trials < cell.budget.trials:
        return "partial"
    return "capped" if trials and cell.budget.has_tolerance else "done"


def _add_constant(
    rows: _Rows, cell: int, metric: str, estimate: list[Any], n: Any, low: Any, high: Any
) -> list[str]:
    stderr = [None if value is None else 0.0 for value in estimate]
    rows.add(cell, metric, 0, n, [estimate, stderr, low or estimate, high or estimate, [0] * len(estimate)])
    return [_UNDER_RANGE] if metric == "log_beta" else []


def _add_tally(rows: _Rows, cell: int, tally: Tally) -> list[str]:
    stored, trials = tally.stored, tally.count
    metric, n = stored["metric"], stored.get("n")
    if "edges" in stored:
        for edge, found in edge_intervals(tally).items():
            rows.add(cell, f"{metric}_{edge:g}", trials, n, found)
    elif stored["columns"] == "arms":
        for arm, values in enumerate(np.array(interval(tally)).T[:, :, None], start=1):
            rows.add(cell, f"{metric}_{arm}", trials, n, values)
    elif "log_scale" in stored:
        return _add_scaled(rows, cell, tally, interval(tally))
    else:
        rows.add(cell, metric, trials, n, interval(tally))
        for name, found in quantile_intervals(tally).items() if "histogram" in stored else ():
            rows.add(cell, f"{metric}_{name}", trials, n, found)
    return []


def _add_scaled(rows: _Rows, cell: int, tally: Tally, found: Interval) -> list[str]:
    """A positive value is never shown as 0: under the float range its logarithm gets a row."""
    metric = tally.stored["metric"]
    if math.isnan(found.estimate[0]):
        rows.add(cell, metric, tally.count, None, [*found[:3], [1.0], [0]])
        return ["no path survived, so nothing is known yet: use more trials"]
    with np.errstate(divide="ignore"):
        logarithms = np.log(found[:4]) + log_unit(tally)
    values = np.minimum(np.exp(logarithms), 1.0)
    values[[0, 3]] = np.maximum(values[[0, 3]], _SMALLEST)
    rows.add(cell, metric, tally.count, None, [*values, found.dominated])
    if logarithms[0, 0] > -700:
        return []
    logarithms[1] = found.stderr / found.estimate
    rows.add(cell, f"log_{metric}", tally.count, None, [*logarithms, found.dominated])
    return [_UNDER_RANGE]


def _joined(described: list[dict[str, Any]], rows: pl.DataFrame) -> pl.DataFrame:
    examples = {name: value for keys in described for name, value in keys.items()}
    kinds = {bool: pl.Boolean(), int: NUMBERS, float: NUMBERS}
    extra = {
        name: kinds.get(type(examples[name]), NAMES) for name in sorted(examples) if name not in MODEL_COLUMNS
    }
    last = dict.fromkeys(("cell", "status", "note"), NAMES)
    schema = MODEL_COLUMNS | {name: kind for name, kind in extra.items() if name not in last} | last

    def column(name: str, kind: pl.DataType) -> pl.Series:
        values = [keys.get(name) for keys in described] if name in examples else [None] * len(described)
        listed = isinstance(examples.get(name), list)
        return pl.Series(name, list(map(as_text, values)) if listed else values, kind, strict=False)

    cells = pl.DataFrame([column(name, kind) for name, kind in schema.items()])
    flag = pl.when(pl.col("dominated") > 0).then(pl.lit(DOMINATED))
    note = pl.concat_str("note", flag, separator="; ", ignore_nulls=True).replace("", None)
    joined = cells[rows["row"]].hstack(rows).with_columns(note=note)
    return joined.select(*(name for name in schema if name not in VALUE_COLUMNS), *VALUE_COLUMNS)
