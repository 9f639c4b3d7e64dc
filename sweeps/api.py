"""The Python interface. The command line is a thin layer over it."""

import json
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from banditsweep.engine.errors import SweepError
from banditsweep.folder import Folder, Manifest
from banditsweep.sweep import Sweep

PathName = str | os.PathLike[str]


class Estimate(NamedTuple):
    estimate: float | None
    """None if only bounds are known."""
    stderr: float | None
    ci_low: float
    ci_high: float
    trials: int
    method: str
    note: str | None


def run(file: PathName | None = None, /, **keys: Any) -> Sweep:
    """Run the sweep that a YAML file and the keys describe, computing only what its folder lacks.

    A list is an axis. Raises `SweepError` for anything that the command line would refuse.
    """
    from banditsweep.execution import execute
    from banditsweep.grammar import read_file
    from banditsweep.request import make_request

    request = make_request((read_file(Path(file)) if file else {}) | keys)
    return execute([request], Folder(request.settings.get("out") or request.default_folder), request.settings)


def resume(folder: PathName, /, **changes: Any) -> Sweep:
    """Finish the folder's latest request. `changes` may set the budget and the backend."""
    from banditsweep.execution import execute
    from banditsweep.request import restore_request

    manifest = Folder(folder).manifest()
    requests = restore_request(manifest.requests, changes)
    changed = requests[0].settings
    replaced = {"address", "workers", "backend"} if changed.keys() & {"backend", "address"} else set()
    kept = {name: value for name, value in manifest.settings.items() if name not in replaced}
    return execute(requests, Folder(folder), kept | changed)


def load(folder: PathName, /) -> Sweep:
    """Open a sweep, finished or not. It needs neither Ray nor the code that made it."""
    return Sweep(folder)


def merge(target: PathName, /, *sources: PathName) -> Sweep:
    """Copy into `target` the blocks that it lacks, and make its request the union of all the folders'."""
    folder, manifests = Folder(target), [Folder(source).manifest() for source in sources]
    with folder.writing():
        sweeps = [Sweep(source, manifest) for source, manifest in zip(sources, manifests, strict=True)]
        if own := folder.manifest_if_any():
            manifests, sweeps = [own, *manifests], [Sweep(target, own), *sweeps]
        listed = [cell for sweep in sweeps for cell in sweep.cells]
        cells = {cell.id: cell for cell in listed}
        cells |= {
            cell.id: cell for cell in sorted(listed, key=lambda cell: (cell.kernel, cell.budget.trials))
        }
        requests = {
            json.dumps(request["grids"]): request for manifest in manifests for request in manifest.requests
        }
        folder.write_manifest(
            Manifest(list(requests.values()), own.settings if own else {}, list(cells.values()))
        )
        with folder.journal() as journal:
            for source in sources:
                with Folder(source).journal() as other:
                    journal.absorb(other)
        sweep = Sweep(target)
        sweep.export()
    return sweep


def beta(delta: float | None = None, **keys: Any) -> Estimate:
    """β of one cell, in this process and with no folder. It equals that cell's row in any sweep."""
    from banditsweep.analysis.frames import analyse
    from banditsweep.engine.worker import Job, run_jobs
    from banditsweep.plan import idle_key_warnings, make_plan
    from banditsweep.request import make_request

    plan = make_plan([make_request({"experiment": "beta", "delta": delta} | keys)])
    if len(plan.cells) != 1:
        raise SweepError(f"beta() takes one cell, not {len(plan.cells)}; give delta or types, or use run()")
    for message in idle_key_warnings(plan.requests, plan.cells):
        warnings.warn(message, stacklevel=2)
    cell, experiment = plan.cells[0], plan.experiment(plan.cells[0])

    def record(block: int) -> Any:
        done = run_jobs([Job(cell.id, cell.keys, experiment, [cell.block(block)])])
        if done.failure:
            raise SweepError(done.failure[1])
        return json.loads(done.blocks[0][3])

    results = analyse([(cell, map(record, range(cell.block_count)))]).results
    return Estimate(*results.select(Estimate._fields).row(0))
