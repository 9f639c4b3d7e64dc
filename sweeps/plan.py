"""Requests become cells: each distinct, named by its content, and priced."""

import hashlib
import itertools
import json
from typing import Any, Self

from banditsweep.analysis.cells import Budget, Cell
from banditsweep.engine.blocks import KERNEL_VERSION, Sizes
from banditsweep.engine.errors import SweepError, Undefined
from banditsweep.engine.experiments.base import Experiment
from banditsweep.engine.experiments.catalogue import EXPERIMENTS
from banditsweep.engine.worker import explain
from banditsweep.keys import KEYS
from banditsweep.point import Instances, Point
from banditsweep.request import Grid, Request

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


_Origin = tuple[Request, Grid, tuple[Any, ...]]
_BATCH = 2000


class Plan:
    """The cells of some requests. A wide grid is planned a batch at a time, so that work can begin early."""

    def __init__(self, requests: list[Request]) -> None:
        self.requests, self.complete = requests, False
        self._cells: dict[str, Cell] = {}
        self._origins: dict[str, _Origin] = {}
        self._instances: Instances = {}
        self._ahead = (
            (request, grid, values)
            for request in requests
            for grid in request.grids
            for values in itertools.product(*grid.axes.values())
        )
        while all(cell.invalid for cell in self.extend()):
            if self.complete:
                reasons = "; ".join(list(dict.fromkeys(cell.invalid for cell in self.cells))[:3])
                raise SweepError(
                    f"no cell of this grid is valid: {reasons}. The first is {self.cells[0].name}"
                )

    @property
    def cells(self) -> list[Cell]:
        return list(self._cells.values())

    def extend(self) -> list[Cell]:
        """Plan the next batch, and return its new cells. Of two budgets for one cell, the larger counts."""
        batch, new = list(itertools.islice(self._ahead, _BATCH)), []
        for origin in batch:
            cell = _make_cell(origin[1], self._point(origin))
            if cell.id not in self._cells or self._cells[cell.id].budget.trials < cell.budget.trials:
                self._cells[cell.id], self._origins[cell.id] = cell, origin
                new.append(cell)
        self.complete = len(batch) < _BATCH
        return new

    def completed(self) -> Self:
        while not self.complete:
            self.extend()
        return self

    def experiment(self, cell: Cell) -> Experiment:
        """Built again on demand, since keeping every cell's would take far more memory."""
        return EXPERIMENTS[cell.keys["experiment"]](self._point(self._origins[cell.id]))

    def _point(self, origin: _Origin) -> Point:
        request, grid, values = origin
        return Point(dict(zip(grid.axes, values, strict=True)), request.plugins, self._instances)


def make_plan(requests: list[Request]) -> Plan:
    return Plan(requests).completed()


def idle_key_warnings(requests: list[Request], cells: list[Cell]) -> list[str]:
    used = set[str]().union(*(cell.keys for cell in cells))
    typed = (name for request in requests for name in request.typed)
    idle = (name for name in typed if name not in used and (name not in KEYS or KEYS[name].role == "model"))
    return [f"{name} affects no cell of this sweep" for name in idle]


def _make_cell(grid: Grid, point: Point) -> Cell:
    kind, budget = grid.kind, Budget(**grid.budget)
    point.put("experiment", kind)
    point.get("seed")
    sizes, trial_ns, invalid = Sizes(0, 0), 0.0, ""
    try:
        experiment = EXPERIMENTS[kind](point)
        sizes, trial_ns = experiment.sizes, experiment.loop.trial_ns
    except Undefined as reason:
        invalid = str(reason)
        _read_the_rest(kind, point)
    except SweepError:
        raise
    except Exception as error:
        raise SweepError(f"{explain(error)}, in the cell {Cell.describe(point.read)}") from error
    identity = hashlib.blake2b(_canonical(point.read).encode(), digest_size=10).hexdigest()
    return Cell(
        identity, point.read | point.labels, KERNEL_VERSION, sizes, budget, trial_ns, invalid, grid.preset
    )


def _read_the_rest(kind: str, point: Point) -> None:
    """An experiment stops reading at the first contradiction, but each invalid cell needs its own row."""
    for name in EXPERIMENTS[kind].usual_keys:
        if name not in point.read and (value := point.peek(name)) is not None:
            point.put(name, value["_target_"] if isinstance(value, dict) else value)
