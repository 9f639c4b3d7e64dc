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
_FOLLOWERS = ("burn_in", "d_tilde", "floor")
DOMINATED = "a few trials dominate this mean, so its interval is widened"


def key_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in (*VALUE_COLUMNS, "cell", "code")]


def without_default_separation(frame: pl.DataFrame) -> pl.DataFrame:
    """ETC's δ emptied if it is 0.8Δ throughout, so that a line along Δ is not split by it."""
    follows = ((pl.col("separation") - 0.8 * pl.col("delta")).abs() < 1e-9).fill_null(
        pl.col("separation").is_null()
    )
    return frame.with_columns(pl.when(~follows.all()).then("separation"))


def varying(frame: pl.DataFrame, besides: Iterable[str] = ()) -> list[str]:
    """The keys that take two values or more, unless they only follow the others as defaults do."""
    names = [name for name in key_columns(frame) if name not in set(besides)]
    cells = without_default_separation(frame.filter(pl.col("cell").is_first_distinct()))
    names = [name for name in names if cells[name].drop_nulls().n_unique() > 1]
    chosen = [name for name in names if name not in _FOLLOWERS]
    follow = chosen and chosen != names and cells.n_unique(chosen) == cells.n_unique(names)
    return chosen if follow else names


def at_horizon(results: pl.DataFrame, metric: str | None = None) -> pl.DataFrame:
    """One row a cell: `metric`, by default the experiment's main one, at the horizon."""
    wanted = pl.lit(metric) if metric else pl.col("experiment").replace(MAIN_METRICS)
    return results.filter(
        (pl.col("metric") == wanted) & (pl.col("n").is_null() | (pl.col("n") == pl.col("horizon")))
    )
