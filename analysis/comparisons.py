"""Cells on one instance, against each other."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from banditsweep.analysis.columns import at_horizon, varying
from banditsweep.analysis.frames import Curve
from banditsweep.analysis.intervals import MISS, Z, student
from banditsweep.analysis.tables import label

_INSTANCE = {"experiment", "family", "score", "delta", "mid", "alpha", "types", "arms", "horizon", "seed"}
_INSTANCE |= {"concentration", "draws", "values", "weights", "kappa"}
_ALL_PAIRS_UP_TO = 8


def _instances(
    rows: pl.DataFrame, also: tuple[str, ...] = ()
) -> tuple[list[str], list[str], list[list[dict[str, Any]]]]:
    """The varying keys of the instance, the other ones, and the rows of each instance that has several."""
    keys = varying(rows)
    instance = [name for name in keys if name.partition(".")[0] in _INSTANCE or name in also]
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows.select(*keys, "cell", "metric", "estimate", "stderr", "ci_high", "note").iter_rows(
        named=True
    ):
        groups.setdefault(tuple(row[name] for name in instance), []).append(row)
    return (
        instance,
        [name for name in keys if name not in instance],
        [group for group in groups.values() if len(group) > 1],
    )


def _played(results: pl.DataFrame) -> pl.DataFrame:
    return at_horizon(results).filter(pl.col("experiment") != "beta", pl.col("stderr").is_not_null())


def policy_differences(results: pl.DataFrame) -> pl.DataFrame:
    """first − second in the main metric, for each pair on one instance; of over eight, against the least.

    Cells are independent. `beyond_noise` allows for all the pairs of the instance (Bonferroni), and for the
    widened interval of a mean that a few trials dominate.
    """
    instance, settings, groups = _instances(_played(results))
    rows = []
    for group in groups:
        group.sort(key=lambda row: row["estimate"])
        strict = student(10**9, MISS / math.comb(len(group), 2))
        for second, first in (
            combinations(group, 2)
            if len(group) <= _ALL_PAIRS_UP_TO
            else ((group[0], row) for row in group[1:])
        ):
            difference, stderr = (
                first["estimate"] - second["estimate"],
                math.hypot(first["stderr"], second["stderr"]),
            )
            above, below = (
                max(0.0, row["ci_high"] - row["estimate"] - Z * row["stderr"]) for row in (first, second)
            )
            rows.append(
                {name: first[name] for name in instance}
                | {
                    "first": label(first, settings),
                    "second": label(second, settings),
                    "metric": first["metric"],
                }
                | {"estimate": difference, "stderr": stderr}
                | {"ci_low": difference - Z * stderr - below, "ci_high": difference + Z * stderr + above}
                | {"beyond_noise": difference - below > strict * stderr}
            )
    return pl.DataFrame(rows, infer_schema_length=None)


def best_settings(results: pl.DataFrame, curves: dict[str, Curve]) -> pl.DataFrame:
    """For each instance, algorithm and policy, the settings (m0, γ, ρ, ...) with the least main metric.

    They are chosen on the even-numbered trials and estimated on the odd ones, which the choice never saw.
    """
    enough = [cell for cell, curve in curves.items() if curve.halves[1, 0] > 1]
    instance, settings, groups = _instances(
        _played(results).filter(pl.col("cell").is_in(enough)), ("algorithm", "policy")
    )
    rows = []
    for group in groups:
        choosing = [curves[row["cell"]].halves[0] for row in group]
        chosen = group[int(np.argmin([total / count for count, total, _ in choosing]))]
        count, total, squares = curves[chosen["cell"]].halves[1]
        mean, stderr = (
            total / count,
            math.sqrt(max(0.0, squares - total * total / count) / (count * (count - 1))),
        )
        half = student(int(count) - 1) * stderr
        rows.append(
            {name: chosen[name] for name in (*instance, *settings, "metric")}
            | {
                "candidates": len(group),
                "estimate": mean,
                "stderr": stderr,
                "ci_low": mean - half,
                "ci_high": mean + half,
            }
            | {"fresh_trials": int(count), "note": chosen["note"]}
        )
    return pl.DataFrame(rows, infer_schema_length=None)
