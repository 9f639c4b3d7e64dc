"""What the command line prints: a plan, a status and a short table."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from banditsweep.analysis.stopping import stopper_for
from banditsweep.progress import duration

if TYPE_CHECKING:
    import polars as pl

    from banditsweep.analysis.cells import Cell
    from banditsweep.journal import Journal
    from banditsweep.plan import Plan

_TABLE_ROWS = 48


def describe_plan(plan: "Plan", warnings: list[str]) -> str:
    lines, used = [], {name for cell in plan.cells for name in cell.keys}
    for grid in (grid for request in plan.requests for grid in request.grids):
        lines.append(f"experiment: {grid.kind}")
        lines += [f"  {name}: {_shortened(axis)}" for name, axis in grid.axes.items() if name in used]
        lines += [f"  {name}: {value}" for name, value in grid.budget.items()]
    invalid = Counter(cell.invalid for cell in plan.cells if cell.invalid)
    seconds = sum(
        cell.trial_ns * 1e-9 * (cell.budget.trials if cell.sizes.cap else 1) + 2e-4 for cell in plan.cells
    )
    at_most = "at most " if any(cell.budget.has_tolerance for cell in plan.cells) else ""
    lines.append(
        f"{len(plan.cells):,} cells, estimated cost {at_most}about {duration(seconds)} "
        "on one core, plus start-up"
    )
    lines += [f"{count:,} invalid: {reason}" for reason, count in invalid.most_common(5)]
    return "\n".join(lines + [f"warning: {warning}" for warning in warnings])


def _shortened(axis: list[Any]) -> str:
    shown = axis if len(axis) <= 24 else [*axis[:3], f"... {len(axis) - 4:,} more ...", axis[-1]]
    return ", ".join(str(value)[:200] for value in shown)


def describe_status(cells: "list[Cell]", journal: "Journal") -> tuple[str, bool]:
    """A summary of how far the cells have come, and whether all valid ones are finished."""
    states, trials = Counter[str](), 0
    for cell in cells:
        stored, count = journal.index.get(cell.id, {}), cell.block_count
        stopper = stopper_for(cell)
        block, converged = 0, False
        while block < count and not converged and (key := cell.block_key(block)) in stored:
            converged = bool(stopper and stopper.add(journal.read(cell.id, key)))
            block, trials = block + 1, trials + key[2]
        states[
            "invalid"
            if cell.invalid
            else "done"
            if converged or block == count
            else "partial"
            if block
            else "pending"
        ] += 1
    valid = len(cells) - states["invalid"]
    others = "".join(
        f", {states[state]:,} {state}" for state in ("partial", "pending", "invalid") if states[state]
    )
    damage = f"; {sum(journal.damaged.values())} damaged or unfinished record(s)" if journal.damaged else ""
    return f"{states['done']:,}/{valid:,} cells done{others}; {trials:,} trials{damage}", states[
        "done"
    ] == valid


def print_table(results: "pl.DataFrame") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from banditsweep.analysis.tables import headline, number_text

    rows = headline(results)
    notes = {
        note: mark
        for mark, note in enumerate(
            rows["note"].head(_TABLE_ROWS).drop_nulls().unique(maintain_order=True), 1
        )
    }
    table = Table(*rows.columns, box=None, pad_edge=False)
    for *values, note in rows.head(_TABLE_ROWS).iter_rows():
        table.add_row(
            *(Text(number_text(value)[:40]) for value in values), Text(f"[{notes[note]}]" if note else "")
        )
    console = Console(width=1000, markup=False, highlight=False)
    console.print(table)
    for note, mark in notes.items():
        console.print(f"[{mark}] {note}")
    if len(rows) > _TABLE_ROWS:
        console.print(f"... and {len(rows) - _TABLE_ROWS:,} more cells")
