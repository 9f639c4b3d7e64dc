"""The columns of the results, and which of them vary."""

from collections.abc import Iterable

import polars as pl

NAMES, NUMBERS, COUNTS = pl.String(), pl.Float64(), pl.Int64()
MODEL_COLUMNS: dict[str, pl.DataType] = {
    **dict.fromkeys(("experiment", "algorithm", "policy", "family", "score", "method"), NAMES),
    **dict.fromkeys(("delta", "mid", "alpha", "m0", "gamma", "rho", "separation", "concentration"), NUMBERS),
    "draws": COUNTS,
    "kappa": NUMBERS,
    **dict.fromkeys(("types", "arms"), NAMES),
    **dict.fromkeys(("horizon", "seed"), COUNTS),
}
"""Always present. Any other key has a column if some cell reads it."""

VALUE_COLUMNS = ("metric", "n", "estimate", "stderr", "ci_low", "ci_high", "trials", "status", "note")
MAIN_METRICS = {"beta": "beta", "regret": "regret", "zero_gap": "imbalance", "finite": "suboptimal_pulls"}
DOMINATED = "a few trials dominate this mean, so its interval is widened"


def key_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in (*VALUE_COLUMNS, "cell", "code")]


def varying(frame: pl.DataFrame, besides: Iterable[str] = ()) -> list[str]:
    """The keys that take two values or more, leaving out a separation that only follows Δ."""
    names = [name for name in key_columns(frame) if name not in set(besides)]
    counts = frame.select(pl.col(name).drop_nulls().n_unique() for name in names).row(0) if names else ()
    found = [name for name, count in zip(names, counts, strict=True) if count > 1]
    return [name for name in found if name != "separation" or not _follows_delta(frame)]


def _follows_delta(frame: pl.DataFrame) -> bool:
    return bool(frame.select(((pl.col("separation") - 0.8 * pl.col("delta")).abs() < 1e-9).all()).item()) and frame["delta"].null_count() == 0


def at_horizon(results: pl.DataFrame, metric: str | None = None) -> pl.DataFrame:
    """One row a cell: `metric`, by default the experiment's main one, at the horizon."""
    wanted = pl.lit(metric) if metric else pl.col("experiment").replace(MAIN_METRICS)
    return results.filter((pl.col("metric") == wanted) & (pl.col("n").is_null() | (pl.col("n") == pl.col("horizon"))))
