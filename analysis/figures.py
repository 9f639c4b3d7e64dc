"""The figures that a sweep's results call for, as PNG and PDF."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from banditsweep.analysis import plots
from banditsweep.analysis.columns import at_horizon, key_columns, varying
from banditsweep.analysis.drawing import columns, figure_width, finish, lay_out, lines_of, panels, use_log
from banditsweep.analysis.fits import worst_regret
from banditsweep.analysis.tables import label

FIGURE_NAME = re.compile(
    r"((?P<preset>\w+)-)?(beta_vs_delta|regret_(curves|epochs|worst_case)|zero_gap_(histogram|imbalance)"
    r"|finite_(rate|regret)|(beta|regret|zero_gap|finite)_(final|heat_map))\.(png|pdf)"
)
"""The files that are this module's to replace."""

_MOST_HISTOGRAMS = 12
_MOST_FINAL_PANELS = 6

Panel = Callable[..., Any]
"""Draws on the axes that it is given as `axes`."""
Sketches = Iterator[tuple[str, str, list[Panel]]]
"""Each figure's name, caption and panels."""


class Drawn(NamedTuple):
    name: str
    caption: str
    files: dict[str, bytes]


def draw_all(results: pl.DataFrame, presets: dict[str, str]) -> list[Drawn]:
    """`presets` maps cells to their presets. Several of one experiment are drawn apart, as PRESET-NAME."""
    known = results.filter(pl.col("ci_high").is_not_null() | (pl.col("trials") > 0))
    groups = known.group_by(
        "experiment", preset=pl.col("cell").replace_strict(presets, default=""), maintain_order=True
    )
    parts = [(str(experiment), preset, rows) for (experiment, preset), rows in groups]
    drawn = []
    for experiment, preset, rows in parts:
        prefix = f"{preset}-" if sum(part[0] == experiment for part in parts) > 1 else ""
        finals = at_horizon(rows)
        for name, about, plotters in (*_FIGURES[experiment](rows), *_over_the_grid(experiment, finals)):
            drawn.append(_draw(prefix + name, f"{about} {_fixed_keys(finals)}", plotters))
    return drawn


def _draw(name: str, caption: str, parts: list[Panel]) -> Drawn:
    across = 2 if len(parts) == 4 else min(len(parts), 3)
    figure, grid = panels(math.ceil(len(parts) / across), across)
    files = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of empty axes, and of a user's glyphs that the font lacks.
        for axes, part in zip(grid, parts, strict=False):
            part(axes=axes)
        for axes in grid[len(parts) :]:
            axes.set_visible(False)
        lay_out(figure, grid, textwrap.wrap(caption, int(17.5 * figure_width(across))))
        for suffix, options in (
            ("png", {"pil_kwargs": {"compress_level": 3}}),
            ("pdf", {"metadata": {"CreationDate": None}}),
        ):
            figure.savefig(buffer := io.BytesIO(), format=suffix, dpi=160, **options)
            files[suffix] = buffer.getvalue()
    return Drawn(name, caption, files)


def _fixed_keys(finals: pl.DataFrame) -> str:
    hidden = (*varying(finals), "experiment", "seed", "threshold", "commit", "separation", "method")
    fixed = {
        name: next(iter(finals[name].drop_nulls()), None)
        for name in key_columns(finals)
        if name not in hidden
    }
    fixed = {name: value for name, value in fixed.items() if (name, value) != ("burn_in", 1)}
    counts = finals["trials"].filter(finals["trials"] > 0)
    trials = (
        ""
        if counts.is_empty()
        else f"; {'up to ' * (counts.n_unique() > 1)}{counts.sort()[-1]:,} trials a cell"
    )
    return f"({label(fixed, fixed)}{trials})"


def _panel(plot: Panel, *arguments: Any, **options: Any) -> Panel:
    return partial(plot, *arguments, legend=False, **options)


def _beta(rows: pl.DataFrame) -> Sketches:
    if rows["delta"].is_not_null().any():
        about = "β against Δ, on linear and on logarithmic axes, for type means mid ± Δ/2."
        yield (
            "beta_vs_delta",
            about,
            [_panel(plots.beta_curve, rows), _panel(plots.beta_curve, rows, log=True)],
        )


def _regret(rows: pl.DataFrame) -> Sketches:
    about = "Mean regret with its 95% interval, and the spread over trials."
    about += " Each point of ETC is a run with that horizon." * ("etc" in rows["algorithm"])
    yield "regret_curves", about, [_panel(plots.curves, rows, log=True), _panel(plots.quantile_bands, rows)]
    counted = "epochs" if (rows["metric"] == "epochs").any() else "arms_drawn"
    about = "How many sets of arms are tried, and how often the last holds the best type."
    parts = [_panel(plots.curves, rows, counted, log=True), _panel(plots.curves, rows, "holds_best")]
    yield "regret_epochs", about, parts
    if len(worst := worst_regret(rows)):
        yield "regret_worst_case", "The largest mean regret over the grid's Δ.", [partial(_worst_case, worst)]


def _worst_case(worst: pl.DataFrame, axes: Any) -> None:
    names = worst.columns[1 : worst.columns.index("n")]
    for group in worst.partition_by("experiment", *names)[:12]:
        text = label(group.row(0, named=True), names).replace("$", r"\$") or "worst over Δ"
        (line,) = axes.plot(*columns(group, "n", "estimate"), label=text)
        axes.fill_between(
            *columns(group, "n", "ci_low", "ci_high"), color=line.get_color(), alpha=0.18, linewidth=0
        )
    use_log(axes, "x", *columns(worst, "n"))
    use_log(axes, "y", *columns(worst, "estimate"))
    finish(axes, "plays n", "worst regret", legend=False)


def _zero_gap(rows: pl.DataFrame) -> Sketches:
    finals = at_horizon(rows)

    def histogram(position: int, axes: Any) -> None:
        line = lines_of(finals, axes, limit=_MOST_HISTOGRAMS)[position]
        plots.share_histogram(rows.filter(cell=line.rows["cell"][0]), axes, legend=False)
        axes.patches[0].set(label="", color=line.colour, linewidth=0)
        axes.set_title(line.label, loc="left", fontsize=9)

    parts: list[Panel] = [
        partial(histogram, position) for position in range(min(len(finals), _MOST_HISTOGRAMS))
    ]
    yield "zero_gap_histogram", "The share of plays that go to the first of two arms with one mean.", parts
    parts = [
        _panel(plots.curves, rows, "imbalance"),
        _panel(plots.tails, rows, 0.2),
        _panel(plots.tails, rows, 0.45),
    ]
    yield (
        "zero_gap_imbalance",
        "Imbalance and its tails, with 95% intervals. Where no trial reached ε, only the interval shows.",
        parts,
    )


def _finite(rows: pl.DataFrame) -> Sketches:
    yield (
        "finite_rate",
        "Sub-optimal pulls per ln n, with 95% intervals.",
        [_panel(plots.pulls_per_log, rows)],
    )
    about = "Regret in the score, and the share of plays on a best arm."
    yield "finite_regret", about, [_panel(plots.curves, rows), _panel(plots.curves, rows, "best_share")]


def _over_the_grid(experiment: str, finals: pl.DataFrame) -> Sketches:
    """The main metric at the horizon against each swept key, and over the two with the most values."""
    swept = varying(finals, besides=["seed"])
    numeric = sorted(
        (name for name in swept if finals[name].dtype.is_numeric()), key=lambda name: -finals[name].n_unique()
    )
    along_delta = experiment == "beta" and finals["delta"].is_not_null().any()
    parts = [
        _panel(plots.against, finals, name)
        for name in numeric[:_MOST_FINAL_PANELS]
        if not (along_delta and name == "delta")
    ]
    if parts:
        about = "The main metric against each swept key, with 95% intervals."
        yield (
            f"{experiment}_final",
            about,
            [partial(_with_own_legend, part) for part in parts] if len(parts) > 1 else parts,
        )
    elif not along_delta and (swept or experiment == "beta"):
        yield (
            f"{experiment}_final",
            "The main metric of each cell, with its 95% interval.",
            [partial(plots.by_cell, finals)],
        )
    if len(numeric) > 1:
        yield (
            f"{experiment}_heat_map",
            "The main metric over two swept keys.",
            [partial(plots.heat_map, finals, numeric[0], numeric[1])],
        )


def _with_own_legend(part: Panel, axes: Any) -> None:
    """Panels along different keys have different series, so one legend cannot serve them all."""
    part(axes=axes)
    handles, texts = axes.get_legend_handles_labels()
    if len(handles) <= 12:
        axes.legend(fontsize=6, framealpha=0.6, edgecolor="none")
    else:
        axes.legend(
            [handles[0], handles[-1]],
            [texts[0], texts[-1]],
            title="first and last series",
            title_fontsize=6,
            fontsize=6,
            framealpha=0.6,
            edgecolor="none",
        )
    for handle in handles:
        handle.set_label("")


_FIGURES = {"beta": _beta, "regret": _regret, "zero_gap": _zero_gap, "finite": _finite}
