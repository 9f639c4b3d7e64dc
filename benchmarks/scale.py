"""Wide grids, more trials, a second worker, and the driver's cost per task."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import timing

import banditsweep
from banditsweep.schedule import Schedule

LONG = ["experiment=zero_gap", "policy=ucb", "horizon=1e5"]


def watched(words, out):
    """Seconds to the first stored block and to the end, and the peak megabytes of the command itself."""
    line = [
        sys.executable,
        "-m",
        "banditsweep",
        "run",
        *words,
        "figures=false",
        "progress=false",
        f"out={out}",
    ]
    began, process, first = time.perf_counter(), subprocess.Popen(line, stdout=subprocess.DEVNULL), None
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        first = first or (any(Path(out).glob("blocks/*")) and time.perf_counter() - began)
        time.sleep(0.05)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    assert process.returncode == 0
    return first or 0, time.perf_counter() - began, ended[2].ru_maxrss / 1024


def wide_grids(scratch):
    for m0_values in (1, 10, 100):
        words = ["experiment=beta", "method=mc", "trials=100", "delta=range(0.4,0.9,0.0005)"]
        words += [f"m0=range(4000,{4000 + m0_values})"]
        first, whole, megabytes = watched(words, out := f"{scratch}/wide{m0_values}")
        print(f"{1000 * m0_values:,} β cells: first block at {first:.1f} s, done at {whole:.1f} s,", end=" ")
        print(f"{megabytes:.0f} MB, rerun {watched(words, out)[1]:.1f} s")


def more_trials_and_workers(scratch):
    tenth = 64 * round(
        6
        / timing.time_banditsweep(dict(word.split("=") for word in LONG) | {"horizon": 10**5}, 2).seconds
        / 64
    )
    for trials, workers in ((tenth, 1), (10 * tenth, 1), (10 * tenth, 2)):
        first, whole, _ = watched(
            [*LONG, f"trials={trials}", f"workers={workers}"], f"{scratch}/{trials}-{workers}"
        )
        print(
            f"{trials:,} trials on {workers} worker(s): {whole:.1f} s,",
            f"of which {first:.1f} s to the first block",
        )


def driver_cpu(out, blocks_per_task):
    """CPU seconds a task, of this process and of the one that holds Ray. Each block is a new, tiny cell."""
    next_task, marks = Schedule.next_task, []

    def fixed_size(schedule, *_):
        task = [job for _ in range(blocks_per_task) for job in next_task(schedule, 1, 1e-9)]
        if task:
            ours = (psutil.Process(), *psutil.Process().children()) if len(marks) % 100 == 0 else ()
            marks.append(np.array([sum(process.cpu_times()[:2]) for process in ours]))
        return task

    with mock.patch.object(Schedule, "next_task", fixed_size):
        keys = {"experiment": "regret", "algorithm": "alg", "policy": "ucb", "trials": 64, "horizon": 1000}
        banditsweep.run(**keys, seed=range(1201 * blocks_per_task), figures=False, progress=False, out=out)
    return (marks[1200] - marks[400]) / 800


def cost_per_task(scratch):
    """Real blocks take about 0.4 s. Beyond 100 cores tasks lengthen, so that 100 end each second."""
    one, eight = (driver_cpu(f"{scratch}/tasks{count}", count) for count in (1, 8))
    blocks = np.maximum(eight - one, 1e-9) / 7
    for name, task, block in zip(
        ("the sweep's process", "its Ray session"), one - blocks, blocks, strict=True
    ):
        print(f"{name}: {task * 1e3:.2f} ms of CPU a task and {block * 1e3:.2f} ms a block")
    print(f"one driver can feed {min((1 - 100 * (one - blocks)) * 0.4 / blocks):,.0f} cores")


if __name__ == "__main__":
    print(timing.machine())
    with tempfile.TemporaryDirectory() as folder:
        for measure in (wide_grids, more_trials_and_workers, cost_per_task):
            if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                measure(folder)
