"""One self-contained HTML page for a sweep."""

import base64
import platform
from importlib.resources import files
from typing import Any

import jinja2
import polars as pl

import banditsweep
from banditsweep.analysis.columns import at_horizon
from banditsweep.analysis.figures import Drawn
from banditsweep.analysis.frames import Analysis
from banditsweep.analysis.tables import headline, latex, markdown, number_text

ROW_LIMIT = 500

_FITS = {
    "beta_shape": ("β against Δ", "The slope of the near-linear part, and p in β ∝ Δᵖ over the collapse."),
    "log_slopes": ("Slopes against ln n", "Over the stated range of n, beside the limit where one is known."),
    "exponents": ("Exponents", "p in quantity ∝ keyᵖ, over the stated range."),
    "worst_regret": (
        "Worst regret over Δ",
        "The exponent in n uses the rows whose worst Δ is inside the grid.",
    ),
    "policy_differences": ("Differences", "first − second, on one instance."),
    "best_settings": ("Best settings", "Chosen on half of the trials, and estimated on the other half."),
}


def _table(title: str, about: str, frame: pl.DataFrame) -> dict[str, Any]:
    shown = frame.head(ROW_LIMIT).select(
        name for name in frame.columns if name != "cell" and frame[name].is_not_null().any()
    )
    rows = [
        [
            (
                number_text(value),
                value if isinstance(value, float | int) and not isinstance(value, bool) else None,
            )
            for value in row
        ]
        for row in shown.iter_rows()
    ]
    exports = {"Markdown": markdown(shown), "LaTeX": latex(shown)}
    return {
        "title": title,
        "about": about,
        "columns": shown.columns,
        "rows": rows,
        "total": len(frame),
        "exports": exports,
    }


def render_report(
    title: str,
    requests: list[dict[str, Any]],
    analysis: Analysis,
    fits: dict[str, pl.DataFrame],
    figures: list[Drawn],
) -> str:
    finals = at_horizon(analysis.results)
    parts = finals.partition_by("experiment", as_dict=True).items()
    tables = [
        _table(f"Results: {name}", "The main metric at the horizon, with its 95% interval.", headline(rows))
        for (name,), rows in parts
    ]
    versions = {
        "banditsweep": [banditsweep.__version__],
        "python": [platform.python_version()],
    } | analysis.versions
    template = files("banditsweep.analysis").joinpath("report.html").read_text("utf-8")
    page: jinja2.Template = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined)
    return page.render(
        title=title,
        requests=requests,
        versions=versions,
        statuses=finals["status"].value_counts().sort("status").rows(),
        notes=finals["note"]
        .drop_nulls()
        .value_counts()
        .sort("count", "note", descending=True)
        .head(ROW_LIMIT)
        .rows(),
        figures=[
            (figure.name, figure.caption, base64.b64encode(figure.files["png"]).decode())
            for figure in figures
        ],
        tables=tables + [_table(*_FITS[name], frame) for name, frame in fits.items()],
    )
