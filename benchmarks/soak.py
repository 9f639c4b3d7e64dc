"""Kills a sweep at random moments, and checks that it ends with the results of an undisturbed one."""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import banditsweep

GRID = ["experiment=beta,regret,zero_gap", "delta=0.2,0.4", "method=mc,rare", "horizon=10000", "trials=30000"]


def start(out, backend):
    line = [sys.executable, "-m", "banditsweep", "run", *GRID, f"backend={backend}", f"out={out}"]
    return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True)


def finish(out, backend):
    """The seconds that a whole run takes."""
    began, process = time.perf_counter(), start(out, backend)
    if messages := process.communicate()[1] * bool(process.returncode):
        raise SystemExit(messages.decode())
    return time.perf_counter() - began


def soak(scratch, kills, rng):
    """Kills fall anywhere from start-up to the figures. A finished folder is followed by a new one."""
    finish(scratch / "warm-up", "inline")
    longest = {backend: 0.8 * finish(scratch / backend, backend) for backend in ("inline", "ray")}
    expected, folders = banditsweep.load(scratch / "inline").results, 1
    while kills:
        out, backend = scratch / str(folders), rng.choice(["inline", "inline", "ray"])
        with start(out, backend) as process:
            try:
                if process.wait(rng.uniform(0, longest[backend] / 2)):
                    raise SystemExit(process.stderr.read().decode())
                folders += 1
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                kills -= 1
    finish(scratch / str(folders), "ray")
    return [banditsweep.load(scratch / str(i + 1)).results.equals(expected) for i in range(folders)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.environ["TMPDIR"] = folder  # A killed Ray cannot remove its own files.
        same = soak(Path(folder), arguments.kills, random.Random(arguments.seed))
    print(f"{arguments.kills} kills over {len(same)} sweeps; {sum(same)} ended with identical results")
    raise SystemExit(not all(same))
