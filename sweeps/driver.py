"""Runs a plan: keeps a bounded number of tasks in flight and stores each as it ends."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from banditsweep.backends import Inline, Ray
from banditsweep.engine.blocks import KERNEL_VERSION
from banditsweep.engine.errors import SweepError
from banditsweep.engine.worker import Done, Job
from banditsweep.journal import Journal
from banditsweep.plan import Plan
from banditsweep.progress import Progress
from banditsweep.schedule import Schedule

_TASK_SECONDS, _CORES_PER_DRIVER = 1.0, 100
"""Beyond this many cores tasks grow longer in proportion, so that the driver's load stays the same."""


@contextmanager
def computed(
    plan: Plan, schedule: Schedule, journal: Journal, settings: dict[str, Any], plan_more: Callable[[], bool]
) -> Iterator[None]:
    """Compute what the schedule lacks. The caller's block runs while Ray shuts down.

    `plan_more` adds to the schedule, and says whether still more is to come.
    """
    if not schedule.unfinished:
        yield
        return
    ships_users_code = any(request.plugins.code for request in plan.requests)
    inline = settings.get("backend") == "inline"
    backend = Inline() if inline else Ray(settings.get("address"), settings.get("workers"), ships_users_code)
    progress, budget = (
        Progress(schedule, settings.get("progress", True)),
        settings.get("time_budget", math.inf),
    )
    in_flight, deadline = 0, math.inf
    try:
        try:
            while ((planning := plan_more()) or schedule.unfinished) and time.monotonic() < deadline:
                slots = max(1, backend.slots)
                longest = min(_TASK_SECONDS * max(1.0, slots / _CORES_PER_DRIVER), budget / 10)
                while in_flight < backend.capacity and (task := schedule.next_task(slots, longest)):
                    backend.submit([Job(c.id, c.keys, plan.experiment(c), blocks) for c, blocks in task])
                    in_flight += 1
                if finished := backend.finished(timeout=0 if planning else 0.1):
                    # The budget runs from the first result, so starting Ray and compiling do not use it up.
                    deadline = min(deadline, time.monotonic() + budget)
                    in_flight -= len(finished)
                    _store(finished, plan, schedule, journal)
                progress.show(backend.slots)
        finally:
            backend.stop()
            progress.show(backend.slots, final=True)
        yield
    finally:
        backend.join()


def _store(finished: list[Done], plan: Plan, schedule: Schedule, journal: Journal) -> None:
    blocks = (block for done in finished for block in done.blocks)
    journal.add((cell, (KERNEL_VERSION, number, trials), record) for cell, number, trials, record in blocks)
    for done in finished:
        schedule.record([block[:3] for block in done.blocks], done.seconds)
        if done.failure:
            cell = next(cell for cell in plan.cells if cell.id == done.failure[0])
            raise SweepError(f"{done.failure[1]}\n  in the cell {cell.name}")
