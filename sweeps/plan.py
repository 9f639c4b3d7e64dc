"""Requests become cells: each distinct, named by its content, and priced."""

import hashlib
import itertools
import json
from dataclasses import dataclass, field
from typing import Any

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


@dataclass
class Plan:
    requests: list[Request]
    cells: list[Cell] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _origins: dict[str, tuple[Request, Grid, tuple[Any, ...]]] = field(default_factory=dict)
    _instances: Instances = field(default_factory=dict)

    def experiment(self, cell: Cell) -> Experiment:
        """Built again on demand, since keeping every cell's would take far more memory."""
        request, grid, values = self._origins[cell.id]
        return EXPERIMENTS[grid.kind](
            Point(dict(zip(grid.axes, values, strict=True)), request.plugins, self._instances)
        )


def make_plan(requests: list[Request]) -> Plan:
    plan, cells = Plan(requests), dict[str, Cell]()
    for request in requests:
        used = set[str]()
        for grid in request.grids:
            budget = Budget(**grid.budget)
            for values in itertools.product(*grid.axes.values()):
                point = Point(dict(zip(grid.axes, values, strict=True)), request.plugins, plan._instances)
                cell = _make_cell(grid.kind, point, budget)
                used.update(cell.keys)
                if cell.id not in cells or cells[cell.id].budget.trials < budget.trials:
                    cells[cell.id], plan._origins[cell.id] = cell, (request, grid, values)
        idle = [
            name
            for name in request.typed
            if name not in used and (name not in KEYS or KEYS[name].role == "model")
        ]
        plan.warnings += [f"{name} affects no cell of this sweep" for name in idle]
    plan.cells = list(cells.values())
    if all(cell.invalid for cell in plan.cells):
        reasons = list(dict.fromkeys(cell.invalid for cell in plan.cells))
        raise SweepError(
            f"no cell of this grid is valid: {'; '.join(reasons[:3])}. The first is {plan.cells[0].name}"
        )
    return plan


def _make_cell(kind: str, point: Point, budget: Budget) -> Cell:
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
    return Cell(identity, point.read | point.labels, KERNEL_VERSION, sizes, budget, trial_ns, invalid)


def _read_the_rest(kind: str, point: Point) -> None:
    """An experiment stops reading at the first contradiction, but each invalid cell still needs its own row."""
    for name in EXPERIMENTS[kind].usual_keys:
        if name not in point.read and (value := point.peek(name)) is not None:
            point.put(name, value["_target_"] if isinstance(value, dict) else value)
