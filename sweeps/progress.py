"""Progress on stderr: one line that rewrites itself on a terminal, and plain lines elsewhere."""

import sys
import time

from banditsweep.schedule import Schedule


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


class Progress:
    def __init__(self, schedule: Schedule, enabled: bool) -> None:
        self._schedule, self._enabled, self._terminal = schedule, enabled, sys.stderr.isatty()
        self._started, self._due = time.monotonic(), 0.0

    def show(self, slots: int, final: bool = False) -> None:
        elapsed, schedule = time.monotonic() - self._started, self._schedule
        if not self._enabled or (elapsed < self._due and not final):
            return
        self._due = elapsed + (0.2 if self._terminal else min(60, max(2, elapsed / 5)))
        if final or not (slots and schedule.tasks_done):
            outlook = f"took {duration(elapsed)}" if final else "starting" if slots else "waiting for workers"
        else:
            outlook = f"{duration(schedule.cpu_seconds_left / slots)} left"
        rate = f"{schedule.trials_done / max(elapsed, 1e-3):,.0f} trials/s"
        line = f"{schedule.total - schedule.unfinished:,}/{schedule.total:,} cells done, {rate}, {outlook}"
        print(
            f"\r{line}\x1b[K" if self._terminal else line,
            end="" if self._terminal and not final else "\n",
            file=sys.stderr,
            flush=True,
        )
