"""What all plots share: series and their styles, axes and legends. Nothing here touches global settings."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from banditsweep.analysis.columns import varying, without_default_separation
from banditsweep.analysis.tables import label, number_text

SERIES_LIMIT = 48
"""Of more series than this, an evenly spaced selection is drawn, and the plot says so."""

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
_MARKERS = "osD^v<>P"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Line(NamedTuple):
    label: str
    colour: Any
    marker: str
    rows: pl.DataFrame


def plain(text: str) -> str:
    """Text that matplotlib will not read as mathematics, nor leave out of a legend."""
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")


def new_axes(axes: Axes | None) -> Axes:
    if axes is not None:
        return axes
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def lines_of(
    rows: pl.DataFrame, axes: Axes, besides: Iterable[str] = (), limit: int = SERIES_LIMIT
) -> list[Line]:
    """One line for each combination of the keys that vary, other than `besides`."""
    names = varying(rows, besides)
    numbered = rows.with_columns(_line=_line_numbers(without_default_separation(rows), names))
    total = numbered["_line"].n_unique()
    if total > limit:
        numbered = numbered.filter(
            pl.col("_line").is_in(np.linspace(0, total - 1, limit).round().astype(int).tolist())
        )
        axes.set_title(f"{limit} of {total:,} series", loc="right", fontsize=7)
    groups = [group.drop("_line") for group in numbered.partition_by("_line")]
    many = (
        colormaps["turbo"](np.linspace(0.03, 0.97, len(groups))) if len(groups) > len(_COLOURS) else _COLOURS
    )
    return [
        Line(plain(_named(group, names)), many[i], _MARKERS[i % len(_MARKERS)], group)
        for i, group in enumerate(groups)
    ]


def _line_numbers(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    if not names:
        return pl.zeros(len(rows), pl.Int64, eager=True)
    first_row = rows.select(names).with_row_index().select(pl.col("index").min().over(names))["index"]
    return first_row.rank("dense").cast(pl.Int64) - 1


def _named(rows: pl.DataFrame, names: list[str]) -> str:
    first = rows.row(0, named=True)
    shown = (
        names
        or [name for name in ("algorithm", "policy") if rows[name].n_unique() == 1 and first[name]]
        or ["family"]
    )
    text = label(first, [name for name in shown if name != "separation"])
    if first["separation"] is None:
        return text
    told = number_text(first["separation"]) if rows["separation"].n_unique() == 1 else "0.8Δ"
    return f"{text or first['algorithm']} (told δ={told})"


def columns(rows: pl.DataFrame, *names: str) -> list[Any]:
    return [rows[name].cast(pl.Float64).to_numpy() for name in names]


def _power_text(value: float, _: Any) -> str:
    exponent = math.floor(math.log10(value) + 1e-9) if value > 0 else 0
    if -2 <= exponent <= 2:
        return f"{value:g}"
    lead = f"{value / 10.0**exponent:.3g}×".removeprefix("1×")
    return f"{lead}10{str(exponent).translate(_RAISED)}"


def use_log(axes: Axes, which: str, values: Any) -> None:
    """A logarithmic axis, unless nothing is positive. Plain-text ticks draw far faster than mathtext."""
    positive = np.asarray(values)[np.asarray(values) > 0]
    if len(positive):
        axes.set(**{f"{which}scale": "log"})
        axis = axes.xaxis if which == "x" else axes.yaxis
        decades = math.log10(positive.max()) - math.log10(positive.min())
        axis.set_major_locator(LogLocator(numticks=8, subs=(1,) if decades >= 2.5 else (1, 2, 5)))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(_power_text))


def finish(axes: Axes, x: str, y: str, legend: bool) -> Axes:
    axes.set(xlabel=plain(x), ylabel=plain(y))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25, linewidth=0.5)
    if legend and axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize="small", frameon=False)
    return axes


def key_entry(axes: Axes, text: str, **style: Any) -> None:
    """A legend entry for a line style that several series share."""
    axes.plot([], [], color="0.35", label=text, **style)


def panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure()
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def lay_out(figure: Figure, panels: list[Axes], caption: list[str]) -> None:
    """Size the figure, with one legend and the caption below. Fixed margins spare an extra draw."""
    entries = {
        text: handle
        for axes in panels
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    spec: Any = panels[0].get_subplotspec()
    rows, columns = spec.get_gridspec().get_geometry()
    width, panel_height = figure_width(columns), 3.1 if rows == 1 else 2.5
    across = max(1, min(len(entries), int((width - 0.3) / (0.6 + 0.062 * max(map(len, entries), default=0)))))
    below = 0.12 + 0.14 * len(caption)
    legend_height = 0.175 * math.ceil(len(entries) / across) + 0.1
    height = rows * panel_height + 0.3 + legend_height + below
    figure.set_size_inches(width, height)
    right = 1 - (0.15 if len(figure.axes) == len(panels) else 0.5) / width
    figure.subplots_adjust(
        0.8 / width, (0.55 + legend_height + below) / height, right, 1 - 0.3 / height, 0.3, 0.45
    )
    if entries:
        anchor = (0.5, below / height)
        figure.legend(
            entries.values(),
            entries,
            loc="lower center",
            bbox_to_anchor=anchor,
            ncols=across,
            fontsize=8,
            frameon=False,
            borderaxespad=0,
        )
    figure.text(
        0.15 / width, 0.08 / height, plain("\n".join(caption)), fontsize=7.5, color="0.25", va="bottom"
    )


def figure_width(columns: int) -> float:
    return {1: 6.0, 2: 8.6}.get(columns, 3.5 * columns)
