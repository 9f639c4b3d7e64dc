"""From requests to a finished folder: record the request, compute what is missing, and export."""

import shlex
import warnings
from typing import Any

from banditsweep.analysis.cells import Cell
from banditsweep.driver import computed
from banditsweep.engine.blocks import KERNEL_VERSION
from banditsweep.engine.errors import SweepError
from banditsweep.folder import Folder, Manifest
from banditsweep.journal import Journal
from banditsweep.plan import Plan, idle_key_warnings
from banditsweep.progress import say
from banditsweep.request import Request
from banditsweep.schedule import Schedule
from banditsweep.sweep import Sweep

_KEPT_SETTINGS = ("label", "backend", "workers", "address", "figures")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a sweep. The message says how to go on."""


def execute(requests: list[Request], folder: Folder, settings: dict[str, Any]) -> Sweep:
    if settings.get("backend") == "inline" and "address" in settings:
        raise SweepError("address names a Ray cluster, so it cannot go with backend=inline")
    plan, kept = Plan(requests), {name: settings[name] for name in _KEPT_SETTINGS if name in settings}
    manifest, evenly = (
        Manifest([request.stored() for request in requests], kept, None),
        "time_budget" in settings,
    )

    def record(cells: list[Cell]) -> None:
        for message in idle_key_warnings(requests, cells):
            warnings.warn(message, stacklevel=4)
        manifest.cells = cells
        folder.write_manifest(manifest)

    with folder.writing(), folder.journal() as journal:
        earlier = folder.manifest_if_any()
        schedule = Schedule(journal, evenly)
        if earlier and earlier.cells and not plan.complete and _is_finished(earlier, manifest, journal):
            record(earlier.cells)
        elif plan.complete or earlier or journal.index or evenly or sum(len(r.grids) for r in requests) > 1:
            record(plan.completed().cells)
            schedule.add(plan.cells)
        else:  # A new, wide grid is planned while it runs.
            folder.write_manifest(manifest)
            schedule.add(plan.cells)
        for line in _reasons_to_recompute(schedule.open_cells, journal, earlier):
            say(line)

        def plan_more() -> bool:
            if manifest.cells is None:
                schedule.add(plan.extend())
                if plan.complete:
                    record(plan.cells)
            return manifest.cells is None

        try:
            with computed(plan, schedule, journal, settings, plan_more):
                sweep = Sweep(folder.path, manifest, plan)
                sweep.export(settings.get("figures", True))
        except KeyboardInterrupt:
            raise Interrupted(
                f"interrupted; to go on: banditsweep resume {shlex.quote(str(folder.path))}"
            ) from None
    return sweep


def _is_finished(earlier: Manifest, wanted: Manifest, journal: Journal) -> bool:
    """Whether the folder holds all of this very request, so that planning it again is needless."""
    cells, schedule = earlier.cells or [], Schedule(journal, evenly=False)
    if earlier.requests != wanted.requests or any(
        c.kernel != KERNEL_VERSION or "code" in c.keys for c in cells
    ):
        return False
    schedule.add(cells)
    return not schedule.unfinished


def _reasons_to_recompute(cells: list[Cell], journal: Journal, earlier: Manifest | None) -> list[str]:
    lines = [
        f"blocks/{name} has {count} damaged or unfinished record(s); those that are needed are computed again"
        for name, count in (journal.damaged.items() if cells else ())
    ]
    before = {cell.name: cell.id for cell in (earlier and earlier.cells) or [] if "code" in cell.keys}
    reasons: dict[str, list[Cell]] = {}
    for cell in cells:
        kernels = {kernel for kernel, _, _ in journal.index.get(cell.id, ())}
        if kernels and KERNEL_VERSION not in kernels:
            reason = f"stored by kernel version {max(kernels)}, and this is {KERNEL_VERSION}"
            reasons.setdefault(reason, []).append(cell)
        elif before and before.get(cell.name, cell.id) != cell.id:
            reasons.setdefault("your code has changed", []).append(cell)
    for reason, affected in reasons.items():
        lines.append(f"recomputing {len(affected):,} cell(s): {reason}. The old blocks are kept")
        lines += [f"  {cell.name}" for cell in affected[:10]]
    return lines
