"""Runs a plan: keeps a bounded number of tasks in flight and stores each as it ends."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from banditsweep.analysis.cells import Cell
from banditsweep.backends import Backend, Inline, Ray
from banditsweep.engine.blocks import KERNEL_VERSION
from banditsweep.engine.errors import SweepError
from banditsweep.engine.worker import Done, Job
from banditsweep.folder import Manifest
from banditsweep.journal import Journal
from banditsweep.plan import Plan
from banditsweep.progress import Progress, say
from banditsweep.schedule import Schedule

_CORES_PER_TASK_SECOND = 500
"""Tasks take a second, and longer beyond this many cores, so that one driver can keep them all fed."""
_WARM_UP_SECONDS = 20


@contextmanager
def computed(
    plan: Plan, journal: Journal, settings: dict[str, Any], earlier: Manifest | None
) -> Iterator[None]:
    """Compute what the journal lacks. The caller's block runs while Ray shuts down."""
    schedule = Schedule(plan.cells, journal, evenly="time_budget" in settings)
    if not schedule.unfinished:
        yield
        return
    for line in _reasons_to_recompute(schedule.open_cells, journal, earlier):
        say(line)
    ships_users_code = any(request.plugins.code for request in plan.requests)
    inline = settings.get("backend") == "inline"
    backend = Inline() if inline else Ray(settings.get("address"), settings.get("workers"), ships_users_code)
    try:
        try:
            _drive(plan, schedule, journal, backend, settings)
        finally:
            backend.stop()
        yield
    finally:
        backend.join()


def _drive(
    plan: Plan, schedule: Schedule, journal: Journal, backend: Backend, settings: dict[str, Any]
) -> None:
    progress, budget = (
        Progress(schedule, settings.get("progress", True)),
        settings.get("time_budget", float("inf")),
    )
    in_flight, deadline = 0, time.monotonic() + _WARM_UP_SECONDS + budget
    try:
        while schedule.unfinished and time.monotonic() < deadline:
            slots = max(1, backend.slots)
            longest = min(max(1.0, slots / _CORES_PER_TASK_SECOND), budget / 10)
            while in_flight < backend.capacity and (task := schedule.next_task(slots, longest)):
                backend.submit(
                    [Job(cell.id, cell.keys, plan.experiment(cell), blocks) for cell, blocks in task]
                )
                in_flight += 1
            if finished := backend.finished(timeout=0.1):
                # The budget runs from the first result, so that starting Ray and compiling do not use it up.
                deadline = min(deadline, time.monotonic() + budget)
                in_flight -= len(finished)
                _store(finished, plan, schedule, journal)
            progress.show(backend.slots)
    finally:
        progress.show(backend.slots, final=True)


def _store(finished: list[Done], plan: Plan, schedule: Schedule, journal: Journal) -> None:
    blocks = (block for done in finished for block in done.blocks)
    journal.add((cell, (KERNEL_VERSION, number, trials), record) for cell, number, trials, record in blocks)
    for done in finished:
        schedule.record([block[:3] for block in done.blocks], done.seconds)
        if done.failure:
            cell = next(cell for cell in plan.cells if cell.id == done.failure[0])
            raise SweepError(f"{done.failure[1]}\n  in the cell {cell.name}")


def _reasons_to_recompute(cells: list[Cell], journal: Journal, earlier: Manifest | None) -> Iterator[str]:
    for name, count in journal.damaged.items():
        yield f"blocks/{name} has {count} damaged or unfinished record(s); the blocks that are needed are computed again"
    before = {cell.name: cell.id for cell in (earlier.cells or [] if earlier else []) if "code" in cell.keys}
    reasons: dict[str, list[Cell]] = {}
    for cell in cells:
        kernels = Counter(kernel for kernel, _, _ in journal.index.get(cell.id, ()))
        if kernels and KERNEL_VERSION not in kernels:
            reasons.setdefault(
                f"stored by kernel version {max(kernels)}, and this is {KERNEL_VERSION}", []
            ).append(cell)
        elif before and before.get(cell.name, cell.id) != cell.id:
            reasons.setdefault("your code has changed", []).append(cell)
    for reason, affected in reasons.items():
        yield f"recomputing {len(affected):,} cell(s): {reason}. The old blocks are kept"
        yield from (f"  {cell.name}" for cell in affected[:10])
