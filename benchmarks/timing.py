"""Times one cell with banditsweep and with each baseline, on one core."""

import json
import math
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import plain
from numba.core import event

import banditsweep
from banditsweep.analysis.columns import at_horizon

PEER_POLICIES = {"jax": ("ucb", "ts_beta", "ts_gauss", "moss"), "smpybandits": ("ucb", "ts_beta", "kl_ucb")}
LONGEST_BASELINE = 10**6
"""Beyond this horizon a baseline's time is extrapolated in proportion."""


class Timing(NamedTuple):
    seconds: float
    """Per trial."""
    estimate: float
    stderr: float
    trials: int


def pin_to_one_core():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next(
        (line.partition(":")[2].strip() for line in lines if "model name" in line), platform.processor()
    )
    return f"{model}, Python {platform.python_version()}, Numba {version('numba')}"


def _for_about(seconds, run, trials):
    """Compile, then raise the trials until one call takes long enough, and report that call."""
    run(trials)
    while True:
        started = time.perf_counter()
        with event.install_recorder("numba:compile") as compiles:
            estimate, stderr = run(trials)
        if compiles.buffer:  # More trials can bring in another kernel.
            continue
        if (elapsed := time.perf_counter() - started) > 0.6 * seconds:
            return Timing(elapsed / trials, estimate, stderr, trials)
        trials = math.ceil(trials * min(30, seconds / elapsed) / (64 if trials >= 64 else 1)) * (
            64 if trials >= 64 else 1
        )


def _mean_and_stderr(values):
    return values.mean(), values.std(ddof=1) / math.sqrt(len(values))


def time_banditsweep(keys, seconds):
    """A whole call of the Python API: planning, simulating every metric, storing and analysing."""

    def run(trials):
        with tempfile.TemporaryDirectory() as out:
            sweep = banditsweep.run(
                **keys, trials=trials, out=out, backend="inline", figures=False, progress=False
            )
            return at_horizon(sweep.results).select("estimate", "stderr").row(0)

    return _for_about(seconds, run, 64)


def time_plain(keys, seconds):
    commits = keys.get("algorithm", "").startswith("etc") and keys.get("commit") != "eps_greedy"
    shrink = 1 if commits else max(1, keys.get("horizon", 1) / LONGEST_BASELINE)
    shortened = keys | ({"horizon": LONGEST_BASELINE} if shrink > 1 else {})
    timing = _for_about(seconds, lambda trials: _mean_and_stderr(plain.simulate(shortened, trials)), 2)
    return Timing(timing.seconds * shrink, math.nan, math.nan, 0) if shrink > 1 else timing


def time_peer(python, library, keys):
    """None where the peer does not apply: it runs classic rules on a few Bernoulli arms."""
    means = keys.get("arms") or [keys.get("mid", 0.5)] * 2
    classic = keys["experiment"] in ("finite", "zero_gap") and keys.get("family", "bernoulli") == "bernoulli"
    if not (python and classic and keys["policy"] in PEER_POLICIES[library] and keys["horizon"] <= 10**5):
        return None
    if len(means) > 16 or any(isinstance(mean, dict) for mean in means):
        return None
    arguments = [library, keys["policy"], keys["horizon"], keys.get("rho", 2), *means]
    command = [python, Path(__file__).with_name("peers.py"), *map(str, arguments)]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    pulls = np.array(found["pulls"], float)
    at_zero_gap = keys["experiment"] == "zero_gap"
    values = (
        np.abs(pulls[:, 0] / keys["horizon"] - 0.5)
        if at_zero_gap
        else pulls[:, np.array(means) < max(means)].sum(axis=1)
    )
    return Timing(found["seconds"] / len(pulls), *_mean_and_stderr(values), len(pulls))


def disagreement(ours, other):
    """In standard errors. A baseline with few trials may miss a rare outcome, so our spread counts too."""
    if not other.trials:
        return 0.0
    theirs = max(other.stderr, ours.stderr * math.sqrt(ours.trials / other.trials))
    return abs(ours.estimate - other.estimate) / (math.hypot(ours.stderr, theirs) or 1e-12)


def words(keys):
    """Keys as command-line arguments."""
    return [
        f"{name}={json.dumps(value, separators=(',', ':')).replace(chr(34), '')}"
        for name, value in keys.items()
    ]


def time_command(*arguments, cache=None):
    environment = os.environ | ({"BANDITSWEEP_CACHE": cache} if cache else {})
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "banditsweep", *arguments], env=environment, capture_output=True, check=True
    )
    return time.perf_counter() - started
