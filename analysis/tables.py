"""Frames as text: short tables, Markdown, LaTeX and CSV. Users' text stays text in each."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from banditsweep.analysis.columns import VALUE_COLUMNS, at_horizon, varying

SYMBOLS = {
    "delta": "Δ",
    "alpha": "α",
    "gamma": "γ",
    "rho": "ρ",
    "separation": "δ",
    "kappa": "κ",
    "horizon": "n",
}
_SELF_EXPLAINING = ("experiment", "algorithm", "policy", "family", "method", "score", "arms", "types")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
}
_LATEX |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"} | {
    char: f"\\{char}" for char in "&%$#_{}"
}
_LATEX |= {
    "Δ": r"$\Delta$",
    "δ": r"$\delta$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "γ": r"$\gamma$",
    "ρ": r"$\rho$",
}
_LATEX |= {
    "θ": r"$\theta$",
    "₁": "$_1$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "½": "1/2",
    "−": "$-$",
    "·": r"$\cdot$",
    "κ": r"$\kappa$",
}


def number_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e7 else f"{value:.5g}"
    if isinstance(value, int) and value >= 1e7 and float(short := f"{value:.4g}") == value:
        return short
    return "" if value is None else str(value)


def headline(results: pl.DataFrame) -> pl.DataFrame:
    """One row a cell: the keys that vary, and the main metric at the horizon."""
    rows = at_horizon(results)
    values = [
        name for name in VALUE_COLUMNS if name != "stderr" and (name != "n" or rows["n"].is_not_null().any())
    ]
    return rows.select(*varying(rows, besides=["horizon"]), *values)


def _cells(frame: pl.DataFrame) -> list[list[str]]:
    return [
        frame.columns,
        *([" ".join(number_text(value).splitlines()) for value in row] for row in frame.iter_rows()),
    ]


def markdown(frame: pl.DataFrame) -> str:
    head, *rows = (
        [re.sub(r"([\\`*|<>\[\]$&~]|(?<!\w)_|_(?!\w))", r"\\\1", text) for text in row]
        for row in _cells(frame)
    )
    rule = ["--:" if kind.is_numeric() else ":--" for kind in frame.dtypes]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def latex(frame: pl.DataFrame) -> str:
    """A tabular that needs no package."""
    head, *rows = (
        " & ".join(text.translate(str.maketrans(_LATEX)) for text in row) + r" \\" for row in _cells(frame)
    )
    alignment = "".join("r" if kind.is_numeric() else "l" for kind in frame.dtypes)
    return "\n".join(
        [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    )


def csv_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return frame.with_columns(pl.col(pl.String).str.replace(r"^[=+\-@\t\r]", "'$0"))


def label(row: Mapping[str, Any], names: Iterable[str]) -> str:
    """A short name for a cell among others that differ from it in `names`."""
    parts = []
    for name in (name for name in names if row.get(name) is not None):
        text = number_text(row[name])
        text = text if len(text) <= 44 else f"{text[:32]}…{text[-11:]}"
        parts.append(text if name in _SELF_EXPLAINING else f"{SYMBOLS.get(name, name)}={text}")
    return ", ".join(parts)
