"""Which blocks to compute next, and how many to put in a task. Timing shapes tasks, never results."""

import heapq
import math
from dataclasses import dataclass

from banditsweep.analysis.cells import Cell
from banditsweep.analysis.stopping import LEAST_TRIALS, Stopper, stopper_for
from banditsweep.journal import Journal

Blocks = list[tuple[int, int, int]]
"""(number, first trial, trials) of each block."""

_BLOCK_SECONDS = 2e-4
_FIRST_TASK_SECONDS = 0.05


@dataclass(slots=True)
class _Work:
    cell: Cell
    count: int
    """The blocks that the cell needs at most."""
    stopper: Stopper | None
    stored: int = 0
    """The unbroken prefix of blocks that is stored."""
    offered: int = 0
    slowness: float | None = None
    """Measured over estimated time."""
    queued: bool = False
    estimated: float = 0.0

    def seconds(self, first: int, end: int) -> float:
        """The estimated time of blocks `first` up to `end`."""
        sizes, cap = self.cell.sizes, self.cell.budget.trials
        trials = min(sizes.start(end), cap) - min(sizes.start(first), cap) if sizes.cap else end - first
        return trials * self.cell.trial_ns * 1e-9 + (end - first) * _BLOCK_SECONDS

    @property
    def wanted(self) -> int:
        """The blocks worth asking for now: with a tolerance, as many as it now seems to need."""
        if not self.stopper:
            return self.count
        trials = max(LEAST_TRIALS, min(self.stopper.trials_needed, 4 * self.stopper.trials))
        return min(self.count, max(self.stored + 1, self.cell.sizes.count(int(trials))))


class Schedule:
    """With `evenly`, the cell with the fewest trials goes first; otherwise cells finish one by one."""

    def __init__(self, journal: Journal, evenly: bool) -> None:
        self._journal, self._evenly = journal, evenly
        self._open: dict[str, _Work] = {}
        self._queue: list[tuple[int, int, str]] = []
        self._slowness, self._longest_task, self._tickets = 1.0, _FIRST_TASK_SECONDS, 0
        self._estimated = 0.0
        self.total = self.trials_done = self.tasks_done = 0

    def add(self, cells: list[Cell]) -> None:
        for cell in cells:
            if not cell.invalid:
                self.total += 1
                work = self._open[cell.id] = _Work(cell, cell.block_count, stopper_for(cell))
                self._advance(work)

    @property
    def unfinished(self) -> int:
        return len(self._open)

    @property
    def open_cells(self) -> list[Cell]:
        return [work.cell for work in self._open.values()]

    @property
    def cpu_seconds_left(self) -> float:
        return max(0.0, self._estimated * self._slowness)

    def _has(self, cell: Cell, block: int) -> bool:
        return cell.block_key(block) in self._journal.index.get(cell.id, ())

    def _advance(self, work: _Work) -> None:
        cell, converged = work.cell, False
        while work.stored < work.count and not converged and self._has(cell, work.stored):
            if work.stopper:
                converged = work.stopper.add(self._journal.read(cell.id, cell.block_key(work.stored)))
            work.stored += 1
        self._estimated -= work.estimated
        if converged or work.stored == work.count:
            del self._open[cell.id]
            return
        work.offered, work.estimated = max(work.offered, work.stored), work.seconds(work.stored, work.wanted)
        self._estimated += work.estimated
        self._enqueue(work)

    def _enqueue(self, work: _Work) -> None:
        if not work.queued and work.offered < work.wanted:
            work.queued, self._tickets = True, self._tickets + 1
            trials = work.cell.sizes.start(work.offered) if self._evenly else 0
            # Without `evenly`, a cell that has begun goes before those that have not.
            ticket = self._tickets if self._evenly or not work.offered else -self._tickets
            heapq.heappush(self._queue, (trials, ticket, work.cell.id))

    def next_task(self, slots: int, longest: float) -> list[tuple[Cell, Blocks]]:
        """Blocks for about `longest` seconds, or less near the end so that all slots finish together."""
        seconds = min(longest, self._longest_task, max(0.02, self.cpu_seconds_left / (4 * slots)))
        task: dict[str, tuple[Cell, Blocks]] = {}
        while self._queue and seconds > 0:
            if (work := self._open.get(heapq.heappop(self._queue)[2])) is None:
                continue
            cell, block = work.cell, work.offered
            work.offered, work.queued = block + 1, False
            if block < work.count and not self._has(cell, block):
                task.setdefault(cell.id, (cell, []))[1].append(cell.block(block))
                seconds -= work.seconds(block, block + 1) * (work.slowness or self._slowness)
            self._enqueue(work)
        return list(task.values())

    def record(self, blocks: list[tuple[str, int, int]], seconds: float) -> None:
        """Take note of a task's (cell, block, trials), which the journal now holds."""
        touched = {cell: self._open[cell] for cell, _, _ in blocks if cell in self._open}
        estimated = sum(
            touched[cell].seconds(block, block + 1) for cell, block, _ in blocks if cell in touched
        )
        self.tasks_done += 1
        self.trials_done += sum(trials for _, _, trials in blocks)
        self._longest_task *= 1.5 if self._longest_task < 1e3 else 1
        if estimated:
            # A first task also compiles, so one measurement may only move the estimate so far.
            measured = min(max(seconds / estimated, self._slowness / 4), self._slowness * 4)
            self._slowness = self._slowness**0.7 * measured**0.3
            for work in touched.values():
                work.slowness = math.sqrt((work.slowness or measured) * seconds / estimated)
        for work in touched.values():
            self._advance(work)
