"""Plots of a results frame. Each takes matplotlib axes, or makes them, and returns them."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from banditsweep.analysis.columns import DOMINATED, at_horizon, varying
from banditsweep.analysis.drawing import Line, columns, finish, key_entry, lines_of, new_axes, plain, use_log
from banditsweep.analysis.tables import SYMBOLS, number_text

__all__ = [
    "against",
    "beta_curve",
    "by_cell",
    "curves",
    "heat_map",
    "pulls_per_log",
    "quantile_bands",
    "share_histogram",
    "tails",
]

_TITLES = {
    "beta": "β",
    "imbalance": "E |N₁(n)/n − ½|",
    "suboptimal_pulls": "sub-optimal pulls",
    "holds_best": "share holding the best type",
    "best_share": "share of plays on a best arm",
    "epochs": "epochs used",
}
_COMPANIONS = {
    "theorem2_bound": ("Theorem 2's bound with f = 0", (0, (5, 2))),
    "theorem3_leading": ("min(Δn, Theorem 3's leading term)", (0, (5, 1.5, 1, 1.5))),
    "finite_regret": ("the same rule, given one arm of each type", (0, (1, 1.5))),
}
_MOST_WITH_COMPANIONS = 8


def _title(name: str) -> str:
    return _TITLES.get(name) or SYMBOLS.get(name, name.replace("_", " "))


def _known(results: pl.DataFrame, metric: str) -> pl.DataFrame:
    """The first nine plays of a long run are left out: they show only the order of the opening round."""
    early = ((pl.col("n") < 10) & (pl.col("horizon") >= 1000)).fill_null(False)
    return results.filter(pl.col("metric") == metric, pl.col("estimate").is_not_null(), ~early)


def _dominated(rows: pl.DataFrame) -> Any:
    return rows["note"].str.contains(DOMINATED, literal=True).fill_null(False).to_numpy()


def _curve(axes: Axes, line: Line, x: Any, estimate: Any, low: Any, high: Any) -> None:
    """A line with its interval. Crosses mark a mean that a few trials dominate."""
    axes.plot(
        x, estimate, color=line.colour, label=line.label, linewidth=1.4, marker="o" if len(x) < 3 else ""
    )
    axes.fill_between(x, low, high, color=line.colour, alpha=0.18, linewidth=0)
    if (dominated := _dominated(line.rows)).any():
        axes.plot(x[dominated], estimate[dominated], "x", color=line.colour, markersize=4)
        key_entry(axes, "a few trials dominate the mean", marker="x", linestyle="", markersize=4)


def _bars(axes: Axes, line: Line, rows: pl.DataFrame, x: Any, **style: Any) -> None:
    estimate, low, high = columns(rows, "estimate", "ci_low", "ci_high")
    axes.plot(
        x,
        estimate,
        **({"color": line.colour, "marker": line.marker, "markersize": 3.5, "linewidth": 1} | style),
    )
    axes.vlines(x, low, high, color=line.colour, linewidth=0.9)


def _most_precise(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("delta", pl.col("ci_high") - pl.col("ci_low")).unique(
        "delta", keep="first", maintain_order=True
    )


def beta_curve(
    results: pl.DataFrame, axes: Axes | None = None, *, log: bool = False, legend: bool = True
) -> Axes:
    """β against Δ: a line through the best value at each Δ, and markers with intervals for sampled values."""
    axes = new_axes(axes)
    rows = at_horizon(results, "beta").filter(pl.col("delta").is_not_null(), pl.col("ci_high").is_not_null())
    rows = (
        rows.filter(pl.col("delta") > 0, pl.col("ci_high") > 0)
        if log and (rows["ci_high"] > 0).any()
        else rows
    )
    seen = pl.col("estimate").fill_null(0) > 0 if log else pl.col("estimate").is_not_null()
    for line in lines_of(rows, axes, besides=["delta", "method"]):
        best = _most_precise(line.rows.filter(seen))
        text = f"{line.label} (exact)" if set(best["method"]) == {"exact"} else line.label
        lone: dict[str, Any] = {"marker": "_", "markersize": 10} if len(best) == 1 else {}
        axes.plot(*columns(best, "delta", "estimate"), color=line.colour, label=text, linewidth=1.3, **lone)
        sampled, bounded = (
            line.rows.filter(seen, pl.col("trials") > 0),
            line.rows.filter(~seen, pl.col("ci_high") > 0),
        )
        if len(sampled):
            _bars(
                axes,
                line,
                sampled,
                *columns(sampled, "delta"),
                marker="o",
                linestyle="",
                markerfacecolor="white",
            )
            key_entry(
                axes,
                "Monte Carlo, with 95% interval",
                marker="o",
                linestyle="",
                markerfacecolor="white",
                markersize=3.5,
            )
        if len(bounded):
            axes.plot(*columns(bounded, "delta", "ci_high"), "v", color=line.colour, markersize=4)
            key_entry(axes, "upper bound only", marker="v", linestyle="", markersize=4)
    if log:
        use_log(axes, "x", *columns(rows, "delta"))
        use_log(axes, "y", *columns(rows, "ci_high"))
    return finish(axes, "Δ", "β", legend)


def curves(
    results: pl.DataFrame,
    metric: str = "regret",
    axes: Axes | None = None,
    *,
    log: bool = False,
    legend: bool = True,
) -> Axes:
    """A metric against n, with its interval. Beside a few regret curves stand their bounds."""
    axes, rows = new_axes(axes), _known(results, metric)
    lines = lines_of(rows, axes)
    for line in lines:
        _curve(axes, line, *columns(line.rows, "n", "estimate", "ci_low", "ci_high"))
    if log:
        use_log(axes, "y", *columns(rows, "estimate"))
    for name, (text, dashes) in (
        _COMPANIONS.items() if metric == "regret" and len(lines) <= _MOST_WITH_COMPANIONS else ()
    ):
        companions = _known(results, name)
        for line in lines if len(companions) else ():
            own = companions.filter(cell=line.rows["cell"][0])
            axes.plot(*columns(own, "n", "estimate"), color=line.colour, linestyle=dashes, linewidth=0.9)
            key_entry(axes, text, linestyle=dashes, linewidth=0.9)
    use_log(axes, "x", *columns(rows, "n"))
    return finish(axes, "plays n", _title(metric), legend)


def quantile_bands(
    results: pl.DataFrame, metric: str = "regret", axes: Axes | None = None, *, legend: bool = True
) -> Axes:
    """The median against n, in bands from 25% to 75% and from 5% to 95% of the trials."""
    axes, rows = new_axes(axes), _known(results, f"{metric}_median")
    lines = lines_of(rows, axes)
    shown = results.filter(pl.col("cell").is_in([line.rows["cell"][0] for line in lines]))
    for line in lines:
        n, median = columns(line.rows, "n", "estimate")
        axes.plot(
            n, median, color=line.colour, label=line.label, linewidth=1.4, marker="o" if len(n) < 3 else ""
        )
        own = shown.filter(cell=line.rows["cell"][0])
        for edges, alpha in ((("q25", "q75"), 0.2), (("q05", "q95"), 0.07)):
            low, high = (_known(own, f"{metric}_{edge}")["estimate"] for edge in edges)
            axes.fill_between(n, low, high, color=line.colour, alpha=alpha, linewidth=0)
    use_log(axes, "x", *columns(rows, "n"))
    ends = [line.rows["estimate"][-1] for line in lines]
    if ends and 0 < 20 * min(ends) < max(ends):
        use_log(axes, "y", *columns(rows, "estimate"))
    return finish(axes, "plays n", f"{_title(metric)}: median, 25–75%, 5–95%", legend)


def against(
    results: pl.DataFrame,
    key: str,
    axes: Axes | None = None,
    *,
    metric: str | None = None,
    legend: bool = True,
) -> Axes:
    """A metric at the horizon, by default the main one, against any key."""
    axes = new_axes(axes)
    rows = at_horizon(results, metric).filter(pl.col(key).is_not_null(), pl.col("estimate").is_not_null())
    numeric, names = rows[key].dtype.is_numeric(), rows[key].unique(maintain_order=True).to_list()
    for line in lines_of(rows, axes, besides=[key, *([] if key == "method" else ["method"])]):
        own = line.rows.sort(key) if numeric else line.rows
        x = own[key].to_numpy() if numeric else np.array([names.index(name) for name in own[key]])
        _bars(axes, line, own, x, label=line.label, linestyle="-" if numeric else "")
    if not numeric:
        axes.set_xticks(range(len(names)), [plain(number_text(name)[:18]) for name in names], fontsize=8)
        axes.margins(x=0.2)
    for which, name in (("x", key), ("y", "estimate"))[not numeric :]:
        (values,) = columns(rows, name)
        if len(values) and 0 < 50 * min(values) <= max(values):
            use_log(axes, which, values)
    return finish(axes, _title(key), _title(rows["metric"][0]) if len(rows) else "", legend)


def by_cell(results: pl.DataFrame, axes: Axes | None = None) -> Axes:
    """The main metric at the horizon, one cell to a row."""
    axes, rows = new_axes(axes), at_horizon(results)
    lines = lines_of(rows, axes, limit=12)
    for position, line in enumerate(lines):
        estimate, low, high = columns(line.rows.head(1), "estimate", "ci_low", "ci_high")
        axes.plot(estimate, position, "o", color=line.colour, markersize=4)
        axes.hlines(position, low, high, color=line.colour)
        axes.text(0.01, position - 0.12, line.label, transform=axes.get_yaxis_transform(), fontsize=8)
    axes.set(yticks=[], ylim=(len(lines) - 0.5, -0.8))
    return finish(axes, _title(rows["metric"][0]) if len(rows) else "", "", legend=False)


def heat_map(
    results: pl.DataFrame, x: str, y: str, axes: Axes | None = None, *, metric: str | None = None
) -> Axes:
    """A metric at the horizon over two keys, for the first combination of any others that vary."""
    axes = new_axes(axes)
    rows = at_horizon(results, metric).filter(pl.all_horizontal(pl.col(x, y, "estimate").is_not_null()))
    for line in lines_of(rows, axes, besides=[x, y, "method"], limit=1):
        ticks = [line.rows[key].unique().sort() for key in (x, y)]
        grid = np.full((len(ticks[1]), len(ticks[0])), np.nan)
        across, up = (
            values.search_sorted(line.rows[key]).to_numpy() for values, key in zip(ticks, (x, y), strict=True)
        )
        grid[up, across] = line.rows["estimate"].to_numpy()
        spread = 0 < 50 * np.nanmin(grid) < np.nanmax(grid)
        image = axes.imshow(
            np.log10(grid) if spread else grid, origin="lower", aspect="auto", interpolation="nearest"
        )
        axes.figure.colorbar(
            image, ax=axes, label=f"{'log₁₀ ' if spread else ''}{_title(line.rows['metric'][0])}"
        )
        for axis, values in zip((axes.xaxis, axes.yaxis), ticks, strict=True):
            shown = range(0, len(values), 1 + (len(values) - 1) // 8)
            axis.set_ticks(shown, [plain(number_text(values[i])[:14]) for i in shown], fontsize=8)
        axes.set_title(line.label if varying(rows, [x, y, "method"]) else "", loc="left", fontsize=8)
    axes.set(xlabel=plain(_title(x)), ylabel=plain(_title(y)))
    return axes


def share_histogram(results: pl.DataFrame, axes: Axes | None = None, *, legend: bool = True) -> Axes:
    """The density of N₁(n)/n at the horizon."""
    axes = new_axes(axes)
    lines = lines_of(results.filter(pl.col("metric").str.starts_with("share_bin_")), axes)
    for line in lines:
        density = line.rows["estimate"].to_numpy() * len(line.rows)
        axes.stairs(
            density,
            np.linspace(0, 1, len(density) + 1),
            color=line.colour,
            label=line.label,
            fill=len(lines) == 1,
        )
    axes.set_xlim(0, 1)
    return finish(axes, "N₁(n)/n", "density", legend)


def tails(
    results: pl.DataFrame, epsilon: float = 0.45, axes: Axes | None = None, *, legend: bool = True
) -> Axes:
    """P(|N₁(n)/n − ½| ≥ ε) against n, beside Theorem 4's bound. ε is 0.1, 0.2, 0.3, 0.4 or 0.45."""
    axes, rows = new_axes(axes), _known(results, f"tail_{epsilon:g}")
    bounds = _known(results, f"theorem4_{epsilon:g}")
    for line in lines_of(rows, axes):
        n, estimate, low, high = columns(line.rows, "n", "estimate", "ci_low", "ci_high")
        _curve(axes, line, n, np.where(estimate > 0, estimate, np.nan), low, high)
        if len(bound := bounds.filter(cell=line.rows["cell"][0])):
            axes.plot(*columns(bound, "n", "estimate"), color=line.colour, linestyle="--", linewidth=0.9)
            key_entry(axes, "Theorem 4's bound, at most 1", linestyle="--", linewidth=0.9)
    use_log(axes, "x", *columns(rows, "n"))
    use_log(axes, "y", [*rows["ci_high"], 1.0])
    axes.set_ylim(min(0.1, *rows["ci_high"], *bounds["estimate"].clip(1e-12)) / 8 if len(rows) else 0.01, 1.5)
    return finish(axes, "plays n", f"P(|N₁(n)/n − ½| ≥ {epsilon:g})", legend)


def pulls_per_log(results: pl.DataFrame, axes: Axes | None = None, *, legend: bool = True) -> Axes:
    """Sub-optimal pulls / ln n against n, with the asymptotic lower bound Σ 1/M."""
    axes, rows = new_axes(axes), _known(results, "suboptimal_pulls").filter(pl.col("n") > 1)
    rates = dict(_known(results, "asymptotic_rate").select("cell", "estimate").iter_rows())
    for line in lines_of(rows, axes):
        n, *values = columns(line.rows, "n", "estimate", "ci_low", "ci_high")
        _curve(axes, line, n, *(value / np.log(n) for value in values))
        if (rate := rates.get(line.rows["cell"][0])) is not None:
            axes.axhline(
                rate,
                color=line.colour if len(set(rates.values())) > 1 else "0.35",
                linestyle="--",
                linewidth=0.9,
            )
            key_entry(axes, "asymptotic lower bound Σ 1/M", linestyle="--", linewidth=0.9)
    use_log(axes, "x", *columns(rows, "n"))
    axes.set_ylim(bottom=0)
    return finish(axes, "plays n", "sub-optimal pulls / ln n", legend)
