"""Slopes and exponents, as frames. Every row has an estimate with its 95% interval."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from banditsweep.analysis.columns import at_horizon, varying, without_default_separation
from banditsweep.analysis.comparisons import best_settings, policy_differences
from banditsweep.analysis.frames import Analysis, Curve
from banditsweep.analysis.regression import (
    Slope,
    exponent,
    linear_from,
    slope_of_correlated,
    slope_of_independent,
)
from banditsweep.analysis.tally import Floats

LINEAR_TOLERANCE = 0.02
"""β counts as near-linear where it is within this share of its largest value of a straight line."""
LINEAR_GROWTH = 0.8
"""A curve that grows faster than this power of n over its last decade is flagged as still linear."""

Fit = Callable[[Floats, Floats, Floats], Iterator[dict[str, Any]]]


def all_fits(analysis: Analysis, window: tuple[float, float] | None = None) -> dict[str, pl.DataFrame]:
    results = analysis.results
    finals, slopes = at_horizon(results), log_slopes(results, analysis.curves, window)
    fits = {
        "beta_shape": beta_shape(finals),
        "log_slopes": slopes,
        "exponents": _stacked([exponents(finals), _slope_exponents(finals, slopes)]),
        "worst_regret": worst_regret(results),
        "policy_differences": policy_differences(finals),
        "best_settings": best_settings(finals, analysis.curves),
    }
    return {name: frame for name, frame in fits.items() if len(frame)}


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    filled = [frame for frame in frames if len(frame)]
    return pl.concat(filled, how="diagonal_relaxed") if filled else pl.DataFrame()


def _along(rows: pl.DataFrame, axis: str, fit: Fit) -> pl.DataFrame:
    """`fit` of (x, estimate, stderr) along one key, for each combination of the others."""
    rows = without_default_separation(
        rows.filter(pl.col(axis) > 0, pl.col("estimate") > 1e-300, pl.col("stderr").is_not_null())
    )
    others = ["experiment", *varying(rows, besides=[axis, "experiment"])]
    lines = rows.sort(axis, "stderr").unique([*others, axis], keep="first", maintain_order=True)
    lines = (
        lines.group_by(others, maintain_order=True)
        .agg(axis, "estimate", "stderr")
        .filter(pl.col(axis).list.len() > 1)
    )
    found = [
        dict(zip(others, line, strict=False)) | fitted
        for line in lines.iter_rows()
        for fitted in fit(*(np.array(values, float) for values in line[-3:]))
    ]
    return pl.DataFrame(found, infer_schema_length=None)


def _row(quantity: str, axis: str, x: Floats, slope: Slope) -> dict[str, Any]:
    return {
        "quantity": quantity,
        "against": axis,
        "from": x[0],
        "to": x[-1],
        "points": len(x),
    } | slope._asdict()


def _beta_rows(results: pl.DataFrame) -> pl.DataFrame:
    """Without `method`, so that a curve along which `auto` changes method stays one curve."""
    return at_horizon(results, "beta").drop("method")


def beta_shape(results: pl.DataFrame) -> pl.DataFrame:
    """β against Δ: the slope and range of its near-linear part, and its exponent of decay below that."""

    def fit(delta: Floats, beta: Floats, stderr: Floats) -> Iterator[dict[str, Any]]:
        first = linear_from(delta, beta, stderr, LINEAR_TOLERANCE * beta.max())
        if first < len(delta):
            yield _row(
                "near-linear slope",
                "delta",
                delta[first:],
                slope_of_independent(delta[first:], beta[first:], stderr[first:]),
            )
        if (last := int(np.sum(beta[:first] < 0.1 * delta[:first]))) > 1:
            yield _row(
                "decay exponent", "delta", delta[:last], exponent(delta[:last], beta[:last], stderr[:last])
            )

    return _along(_beta_rows(results), "delta", fit)


def _power_of(quantity: str, axis: str) -> Fit:
    return lambda x, y, stderr: iter([_row(quantity, axis, x, exponent(x, y, stderr))])


def exponents(results: pl.DataFrame) -> pl.DataFrame:
    """p in regret ∝ Δᵖ and ∝ αᵖ at the horizon, and in 1/(βΔ) ∝ Δᵖ where β is near-linear.

    β does not depend on α, so the exponent of 1/(βΔ) in α is exactly 0 and has no row.
    """

    def factor(delta: Floats, beta: Floats, stderr: Floats) -> Iterator[dict[str, Any]]:
        first = linear_from(delta, beta, stderr, LINEAR_TOLERANCE * beta.max())
        for start in sorted({0, first if first < len(delta) else 0}):
            x, y = delta[start:], 1 / (beta[start:] * delta[start:])
            yield _row("1/(beta·delta)", "delta", x, exponent(x, y, y * (stderr[start:] / beta[start:])))

    regret = at_horizon(results, "regret").filter(experiment="regret")
    fitted = [_along(regret, axis, _power_of("regret", axis)) for axis in ("delta", "alpha")]
    return _stacked([*fitted, _along(_beta_rows(results), "delta", factor)])


def _slope_exponents(finals: pl.DataFrame, slopes: pl.DataFrame) -> pl.DataFrame:
    """If α enters only the constant term, the slope against ln n has the exponent 0 in α."""
    if not len(slopes):
        return slopes
    rows = (
        finals.filter(experiment="regret")
        .drop("estimate", "stderr")
        .join(slopes.select("cell", "estimate", "stderr"), on="cell")
    )
    return _stacked(
        [_along(rows, axis, _power_of("slope against ln n", axis)) for axis in ("delta", "alpha")]
    )


def log_slopes(
    results: pl.DataFrame, curves: dict[str, Curve], window: tuple[float, float] | None = None
) -> pl.DataFrame:
    """The main metric's slope against ln n, beside its limit where one is known.

    `window` is the range of n, within the last four decades; by default it is the last two.
    """
    finals = at_horizon(results).filter(pl.col("experiment").is_in(["regret", "finite"]))
    limits = dict(
        results.filter(pl.col("metric").is_in(["slope_limit", "asymptotic_rate"]))
        .select("cell", "estimate")
        .iter_rows()
    )
    rows = []
    for keys in finals.select(*varying(finals), "cell", "metric").iter_rows(named=True):
        if (curve := curves.get(keys["cell"])) is None:
            continue
        low, high = window or (curve.n[-1] / 100, curve.n[-1])
        inside = np.flatnonzero((curve.n >= low) & (curve.n <= high))
        if len(inside) > 1:
            n, mean = curve.n[inside], curve.mean[inside]
            slope = slope_of_correlated(np.log(n), mean, curve.covariance[np.ix_(inside, inside)])
            earlier = min(int(np.searchsorted(n, n[-1] / 10)), len(n) - 2)
            still_linear = bool(mean[-1] > mean[earlier] * (n[-1] / n[earlier]) ** LINEAR_GROWTH)
            rows.append(
                keys
                | {"from": n[0], "to": n[-1]}
                | slope._asdict()
                | {"limit": limits.get(keys["cell"]), "still_linear": still_linear}
            )
    return pl.DataFrame(rows, infer_schema_length=None)


def worst_regret(results: pl.DataFrame) -> pl.DataFrame:
    """The largest regret over Δ at each n, and its exponent in n.

    The interval of a maximum runs from the largest lower end to the largest upper end. The exponent uses the
    n at which the worst Δ lies inside the grid, if there are two; elsewhere the grid sets it.
    """
    rows = results.filter(
        pl.col("delta").is_not_null(), pl.col("stderr").is_not_null(), experiment="regret", metric="regret"
    )
    rows = without_default_separation(rows)
    others = ["experiment", *varying(rows, besides=["delta"])]
    rows = rows.filter(pl.col("delta").n_unique().over(others) > 1)
    if rows.is_empty():
        return pl.DataFrame()
    worst = pl.col("estimate").arg_max()
    frame = rows.group_by(*others, "n", maintain_order=True).agg(
        pl.col("delta").get(worst).alias("worst_delta"),
        pl.col("estimate", "stderr").get(worst),
        pl.col("ci_low", "ci_high").max(),
        inside=pl.col("delta")
        .get(worst)
        .is_between(pl.col("delta").min(), pl.col("delta").max(), closed="none"),
    )
    return _stacked([_with_growth(group) for group in frame.partition_by(others)])


def _with_growth(worst: pl.DataFrame) -> pl.DataFrame:
    inside = worst.filter(pl.col("inside") & (pl.col("estimate") > 0))
    growth: tuple[float | None, ...] = (None,) * 4
    if len(inside) > 1:
        n, regret, stderr = (inside[name].to_numpy() for name in ("n", "estimate", "stderr"))
        # The points may share trials, so their errors are taken to add up in the worst way.
        signed = stderr / regret * np.sign(np.log(n) - np.log(n).mean())
        growth = slope_of_correlated(np.log(n), np.log(regret), np.outer(signed, signed))
    named = {"exponent": growth[0], "exponent_low": growth[2], "exponent_high": growth[3]}
    return worst.with_columns(**{name: pl.lit(value, pl.Float64) for name, value in named.items()})
