"""What a worker does: (cell, block) → sums."""

import json
import re
import time
import traceback
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from numba.core.errors import NumbaError

from banditsweep.engine.errors import SweepError
from banditsweep.engine.experiments.base import Experiment
from banditsweep.engine.jit.fingerprint import is_users_file
from banditsweep.engine.outputs import Series
from banditsweep.engine.summing import summarise


class Job(NamedTuple):
    """Some blocks of one cell, as (number, first trial, trials)."""

    cell: str
    keys: dict[str, Any]
    experiment: Experiment
    blocks: list[tuple[int, int, int]]


class Done(NamedTuple):
    """Each block as (cell, number, trials, its JSON record), and what stopped the task, if anything."""

    blocks: list[tuple[str, int, int, bytes]]
    seconds: float
    failure: tuple[str, str] | None


_prepared: dict[str, Experiment] = {}
"""The last few cells met, which keep their tables and pilot runs."""


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("numpy", "numba", "scipy")}


def simulate_block(cell: str, experiment: Experiment, number: int, first: int, trials: int) -> list[Series]:
    """The block's values per trial. Its random stream follows from the cell and the block number alone."""
    return experiment.simulate(first, trials, np.random.SFC64([int(cell, 16), number])) if trials else []


def run_jobs(jobs: list[Job]) -> Done:
    done, started = [], time.perf_counter()
    for cell, keys, fresh, blocks in jobs:
        experiment = _prepared.pop(cell, fresh)
        try:
            for number, first, trials in blocks:
                record = {
                    "trials": trials,
                    "libraries": library_versions(),
                    "series": [
                        summarise(s, first) for s in simulate_block(cell, experiment, number, first, trials)
                    ],
                }
                if number == 0:
                    constants = [constant._asdict() for constant in experiment.constants()]
                    record |= {"keys": keys, "notes": experiment.notes(), "constants": constants}
                done.append((cell, number, trials, json.dumps(record, separators=(",", ":")).encode()))
        except Exception as error:
            return Done(done, time.perf_counter() - started, (cell, explain(error)))
        _prepared[cell] = experiment
        if len(_prepared) > 4:
            _prepared.pop(next(iter(_prepared)), None)
    return Done(done, time.perf_counter() - started, None)


def explain(error: BaseException) -> str:
    """A short account of an error, pointing at the user's own line if there is one."""
    if isinstance(error, SweepError):
        return str(error)
    if isinstance(error, NumbaError):
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        places = [
            place for place in re.finditer(r'File "([^"]+)", line (\d+)', text) if is_users_file(place[1])
        ]
        noise = r"\s*(Failed in|No implementation of function Function\(<function"
        noise += r"|There are|- Of|- Resol|Overload|With arg|Rejected|>>>|$)"
        causes = (
            line.split("Error: ")[-1].strip() for line in text.splitlines() if not re.match(noise, line)
        )
        cause = next((line for line in causes if not line.startswith("Failed in")), "unsupported code")
        where = f"{places[0][1]}, line {places[0][2]}: " if places else ""
        return f"{where}cannot be compiled: {cause[:200]}"
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if is_users_file(frame.filename)), None)
    where = f"{frame.filename}, line {frame.lineno}: " if frame else ""
    return f"{where}{type(error).__name__}: {error}"
