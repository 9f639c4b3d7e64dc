"""Stopping at a precision. It is decided on prefixes of blocks, so the driver and every reader agree."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from banditsweep.analysis.cells import Budget, Cell
from banditsweep.analysis.intervals import interval, log_unit
from banditsweep.analysis.tally import Tally

LEAST_TRIALS = 1024
"""Regret is skewed: intervals that stop on fewer trials miss far more often than 5% of the time."""


class Stopper:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._tally: Tally | None = None
        self.trials = 0
        self.trials_needed = math.inf
        """A forecast from the present width."""

    def add(self, record: dict[str, Any]) -> bool:
        """Count the next block, and say whether the main metric at the horizon is now precise enough."""
        stored = {
            name: part for name, part in record["series"][0].items() if name not in ("histogram", "cross")
        }
        if self._tally:
            self._tally.add(Tally(stored))
        tally = self._tally = self._tally or Tally(stored)
        self.trials = tally.count
        if self.trials < LEAST_TRIALS:
            return False
        estimate, stderr, low, high, dominated = (float(part[-1]) for part in interval(tally))
        allowed = max(self._budget.rtol * estimate, self._budget.atol * math.exp(min(-log_unit(tally), 600)))
        varies = stderr > 1e-12 * estimate  # By more than rounding.
        if not (varies and allowed > 0) or (dominated and "ceiling" in stored):
            self.trials_needed = math.inf
            return False
        self.trials_needed = self.trials * ((high - low) / 2 / allowed) ** 2
        return (high - low) / 2 <= allowed


def stopper_for(cell: Cell) -> Stopper | None:
    return Stopper(cell.budget) if cell.budget.has_tolerance and cell.sizes.cap else None


def counted_records(cell: Cell, records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The records up to the one at which the cell converges, which is marked so."""
    stopper = stopper_for(cell)
    for record in records:
        if stopper and stopper.add(record):
            yield record | {"converged": True}
            return
        yield record
