"""A cell's values per trial, simulated again from the streams of its blocks."""

from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from banditsweep.engine.errors import SweepError
from banditsweep.engine.experiments.base import Experiment
from banditsweep.engine.outputs import Series
from banditsweep.engine.worker import simulate_block

ROW_LIMIT = 200_000_000


def replay(cell: str, experiment: Experiment, blocks: list[int]) -> pl.DataFrame:
    """Columns trial, metric, n and value, for blocks with these numbers of trials."""
    if not sum(blocks):
        raise SweepError("this cell has no trials: it is exact, or has not begun")
    if sum(blocks) * experiment.floats_per_trial > ROW_LIMIT:
        raise SweepError(f"this cell's trials could fill over {ROW_LIMIT:,} rows; run it with fewer trials")
    frames = [
        _long_form(series, first)
        for number, (first, trials) in enumerate(zip(accumulate([0, *blocks]), blocks, strict=False))
        for series in simulate_block(cell, experiment, number, first, trials)
        if not series.edges
    ]
    return pl.concat(frames)


def _long_form(series: Series, first: int) -> pl.DataFrame:
    trials, columns = series.values.shape
    numbered = series.columns == "arms" or (series.columns == "least" and columns > 1)
    names = pl.Series(
        [f"{series.metric}_{column + 1}" if numbered else series.metric for column in range(columns)]
    )
    known: list[Any] = series.n or [None]
    plays = pl.Series(known * (1 if series.columns == "points" else columns), dtype=pl.Int64)
    column = np.tile(np.arange(columns), trials)
    return pl.DataFrame(
        {
            "trial": np.repeat(np.arange(first, first + trials), columns),
            "metric": names.gather(column),
            "n": plays.gather(column),
            "value": (series.values * np.exp(series.log_scale or 0.0)).ravel(),
        }
    )
