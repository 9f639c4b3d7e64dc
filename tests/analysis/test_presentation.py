"""Figures, tables and the report."""

import html
import json
import re
import shutil
import subprocess

import matplotlib
import polars as pl
import pytest
from matplotlib.figure import Figure
from support import is_root

import banditsweep
from banditsweep.analysis.tables import csv_safe, latex, markdown

HOSTILE = "<script>document.title='ran'</script> $x^$ & 100%"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PROBE = """<script>addEventListener("load", () => {
  const table = document.querySelector("table");
  const heading = [...table.querySelectorAll("th")].find(th => th.textContent === "estimate");
  const column = () => [...table.tBodies[0].rows].map(row => +row.cells[heading.cellIndex].textContent);
  const sorted = [0, 1].map(() => (heading.click(), column()));
  const seen = {sorted, title: document.title, heading: document.querySelector("h1").textContent,
    cells: table.textContent, widths: [...document.images].map(image => image.naturalWidth),
    requests: performance.getEntriesByType("resource").length};
  document.body.textContent = JSON.stringify(seen);
})</script>"""


@pytest.mark.parametrize(
    "keys",
    [
        {"experiment": "beta", "delta": 0.3},
        {"experiment": "beta", "delta": 0},
        {"experiment": "beta", "delta": [0, 0.001, 0.02], "method": "mc", "trials": 10},
        {"experiment": "beta", "delta": [0.5, 0.7], "m0": "range(100,4100,100)"},
        {"experiment": "beta", "types": [{"mean": 0.7}, {"mean": 0.3}]},
        {"experiment": "regret", "horizon": 1, "trials": 1, "policy": "ucb"},
        {
            "experiment": "regret",
            "horizon": 100,
            "trials": 9,
            "alpha": [0, 1],
            "delta": [0, 0.2],
            "policy": "ucb",
        },
        {"experiment": ["zero_gap", "finite"], "horizon": [2, 50], "trials": 2, "policy": "ucb"},
    ],
    ids=str,
)
def test_figures_survive_awkward_results(keys, sweep):
    found = sweep(**keys, figures=True)
    pictures = list(found.path.glob("figures/*.png"))
    assert pictures and all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in pictures)
    assert (found.path / "report.html").read_text().count("<img") == len(pictures)


def test_plots_use_the_given_axes_and_no_global_style(sweep):
    results, before = sweep(experiment="beta", delta=[0.2, 0.3, 0.4]).results, dict(matplotlib.rcParams)
    axes = Figure().subplots()
    assert banditsweep.plots.beta_curve(results, axes) is axes and dict(matplotlib.rcParams) == before
    assert axes.lines[0].get_ydata().tolist() == results["estimate"].to_list()


def test_text_stays_text_in_tables():
    frame = pl.DataFrame({"policy": ["a|b $x$ <i> 5%_", "=1+1"], "estimate": [-1.5, 2e-9]})
    assert r"| a\|b \$x\$ \<i\> 5%\_ | -1.5 |" in markdown(frame)
    assert r"a\textbar{}b \$x\$ \textless{}i\textgreater{} 5\%\_ & -1.5 \\" in latex(frame)
    assert csv_safe(frame).row(1) == ("'=1+1", 2e-9)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_report_in_a_browser(sweep, tmp_path):
    policies = [{"_target_": "ucb", "label": HOSTILE}, "ts_gauss", "moss"]
    found = sweep(experiment="finite", policy=policies, horizon=300, trials=100, label=HOSTILE, figures=True)
    page = (found.path / "report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)
    (probed := tmp_path / "probed.html").write_text(page.replace("</body>", f"{PROBE}</body>"))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * is_root()
    no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND"
    line = [BROWSER, *flags.split(), no_lookups, f"--user-data-dir={tmp_path}/profile", probed.as_uri()]
    shown = subprocess.run(line, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.DOTALL)[1]))
    assert seen["title"] == seen["heading"] == HOSTILE and HOSTILE in seen["cells"]
    assert seen["sorted"][0] == sorted(seen["sorted"][0]) == seen["sorted"][1][::-1]
    assert seen["requests"] == 0 and len(seen["widths"]) == 3 and min(seen["widths"]) > 500
