"""What several test files share."""

import contextlib
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import plain
import polars as pl

from banditsweep.analysis.columns import at_horizon

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-P", "-m", "banditsweep"]
REFERENCE = json.loads((ROOT / "tests/data/reference.json").read_text())
TOLERANCE = 4
"""In combined standard errors."""


def final(sweep, metric=None, **keys):
    """The one row at the horizon that has these keys."""
    rows = at_horizon(sweep.results, metric)
    (row,) = (rows.filter(**keys) if keys else rows).iter_rows(named=True)
    return SimpleNamespace(**row)


def curve(sweep, metric):
    return sweep.results.filter(metric=metric).select("n", "estimate").to_numpy().T


def errors_apart(row, value, stderr=0.0):
    return abs(row.estimate - value) / (math.hypot(row.stderr, stderr) or 1e-12)


def errors_from_plain(row, keys, trials):
    values = plain.simulate(keys, trials, seed=1)
    return errors_apart(row, values.mean(), values.std(ddof=1) / math.sqrt(trials))


def assert_identical(first, second):
    ordered = (frame.results.sort("cell", "metric", "n") for frame in (first, second))
    assert pl.DataFrame.equals(*ordered)


def command(*words, **options):
    return subprocess.run(
        [*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=300, **options
    )


@contextlib.contextmanager
def started(*words, prefix=(), **options):
    """A command in the background, which does not outlive the test."""
    line = [*prefix, *COMMAND, *map(str, words)]
    with subprocess.Popen(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def stored_blocks(folder):
    return sum(path.read_bytes().count(b"\n") for path in Path(folder).glob("blocks/*.log"))


def wait_for_blocks(folder, count, process):
    deadline = time.monotonic() + 120
    while stored_blocks(folder) < count:
        assert process.poll() is None, f"the sweep ended early: {process.stderr.read()}"
        assert time.monotonic() < deadline, "the sweep makes no progress"
        time.sleep(0.02)


def is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0
