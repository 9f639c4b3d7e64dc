"""A sweep as it stands in its folder."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from banditsweep.analysis.cells import Budget, Cell
from banditsweep.analysis.frames import Analysis, analyse
from banditsweep.analysis.stopping import counted_records
from banditsweep.analysis.tables import csv_safe
from banditsweep.engine.blocks import KERNEL_VERSION, Sizes
from banditsweep.engine.errors import SweepError
from banditsweep.folder import Folder, Manifest
from banditsweep.journal import Journal
from banditsweep.presets import options

if TYPE_CHECKING:
    from banditsweep.plan import Plan

_STAMP = ".exported"


class Sweep:
    """What a folder holds, at the time when each part is first asked for."""

    def __init__(
        self, path: str | os.PathLike[str], manifest: Manifest | None = None, plan: "Plan | None" = None
    ) -> None:
        self._folder = Folder(path)
        self._manifest, self._given_plan = manifest or self._folder.manifest(), plan

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.cells):,} cells in {self.path}>"

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def command(self) -> str:
        """The command that reproduces the latest request."""
        return "\n".join(request["command"] for request in self._manifest.requests)

    @cached_property
    def _plan(self) -> "Plan":
        from banditsweep.plan import Plan
        from banditsweep.request import restore_request

        return (self._given_plan or Plan(restore_request(self._manifest.requests, {}))).completed()

    @property
    def cells(self) -> list[Cell]:
        return self._manifest.cells or self._plan.cells

    @cached_property
    def _analysis(self) -> Analysis:
        with self._folder.journal() as journal:
            return analyse((cell, stored_prefix(journal, cell)) for cell in self.cells)

    @cached_property
    def _full_analysis(self) -> Analysis:
        with self._folder.journal() as journal:
            shown = {cell.id: cell.keys for cell in self.cells}
            return analyse(_every_cell(journal, shown), with_kernel=True)

    @cached_property
    def results(self) -> pl.DataFrame:
        """The latest request: a row for each cell, metric and n."""
        if "_analysis" not in vars(self) and self._is_exported("results"):
            return pl.read_parquet(self.path / "results.parquet", glob=False)
        return self._analysis.results

    @property
    def all_results(self) -> pl.DataFrame:
        """Every cell ever stored here, with all its trials."""
        return self._full_analysis.results

    @property
    def finished(self) -> bool:
        return not self.results["status"].is_in(["partial", "pending"]).any()

    def fits(self, window: tuple[float, float] | None = None) -> dict[str, pl.DataFrame]:
        """Every fit that the grid allows. Slopes against ln n use `window`, or the last two decades."""
        from banditsweep.analysis.fits import all_fits

        return all_fits(self._analysis, window)

    def trials(self, **keys: Any) -> pl.DataFrame:
        """The values of each trial of the one cell that has these keys, simulated again."""
        from banditsweep.replay import replay

        matches = [
            cell for cell in self.cells if not cell.invalid and all(cell.has(*item) for item in keys.items())
        ]
        if len(matches) != 1:
            raise SweepError(f"{len(matches)} cells match {keys}; name one, by its keys or as cell=ID")
        cell = matches[0]
        if cell.kernel != KERNEL_VERSION or all(cell.id != planned.id for planned in self._plan.cells):
            raise SweepError(
                "this cell was computed by another kernel version, or by code that has since changed"
            )
        with self._folder.journal() as journal:
            blocks = [record["trials"] for record in counted_records(cell, stored_prefix(journal, cell))]
        return replay(cell.id, self._plan.experiment(cell), blocks)

    def export(self, figures: bool = True) -> None:
        """Write the results and, with `figures`, the figures and the report, unless they are current."""
        with self._folder.explaining_failures():
            if not self._is_exported("report" if figures else "results"):
                self._write_results()
                if figures:
                    self._write_report()
                self._folder.write(
                    _STAMP,
                    "\n".join(self._stamp(part) for part in ("results", "report")[: 1 + figures]).encode(),
                )

    def report(self, everything: bool = False) -> Path:
        """Draw the figures and write report.html, from the latest request or from `everything` stored."""
        with self._folder.explaining_failures():
            self._write_results()
            self._write_report(everything)
        return self.path / "report.html"

    def _stamp(self, part: str) -> str:
        names = (
            ["results.parquet", "results.csv"]
            if part == "results"
            else [
                "report.html",
                *sorted(f"figures/{file.name}" for file in (self.path / "figures").glob("*")),
            ]
        )
        return f"{part} {self._folder.stamp(names)}"

    def _is_exported(self, part: str) -> bool:
        stamps = (self.path / _STAMP).read_bytes().split(b"\n") if (self.path / _STAMP).is_file() else []
        return all(self._stamp(needed).encode() in stamps for needed in {"results", part})

    def _write_results(self) -> None:
        with self._folder.replacing("results.parquet") as scratch, scratch.open("wb") as file:
            self._analysis.results.write_parquet(file)
        with self._folder.replacing("results.csv") as scratch, scratch.open("wb") as file:
            csv_safe(self._analysis.results).write_csv(file)

    def _write_report(self, everything: bool = False) -> None:
        from banditsweep.analysis.figures import FIGURE_NAME, draw_all
        from banditsweep.analysis.fits import all_fits
        from banditsweep.analysis.report import render_report

        analysis = self._full_analysis if everything else self._analysis
        presets = {} if everything else {cell.id: cell.preset for cell in self.cells}
        figures = draw_all(analysis.results, presets)
        files = {
            f"{figure.name}.{suffix}": content
            for figure in figures
            for suffix, content in figure.files.items()
        }
        for name, content in files.items():
            self._folder.write(f"figures/{name}", content)
        # A figure of an earlier request would pass for this one's.
        for file in (self.path / "figures").glob("*"):
            ours = FIGURE_NAME.fullmatch(file.name)
            if ours and ours["preset"] in (None, *options("experiment")) and file.name not in files:
                file.unlink(missing_ok=True)
        title = self._manifest.settings.get("label") or self.path.resolve().name
        page = render_report(title, self._manifest.requests, analysis, all_fits(analysis), figures)
        self._folder.write("report.html", page.encode())


def stored_prefix(journal: Journal, cell: Cell) -> Iterator[dict[str, Any]]:
    """The cell's blocks in order, up to the first that is missing.

    Part-way through a top-up, the short block that a longer one will supersede still counts.
    """
    stored = journal.index.get(cell.id, {})
    for block in range(cell.block_count):
        if (key := cell.block_key(block)) not in stored:
            if shorter := [other for other in stored if other[:2] == key[:2] and other < key]:
                yield journal.read(cell.id, max(shorter))
            return
        yield journal.read(cell.id, key)


def _every_cell(
    journal: Journal, shown: dict[str, dict[str, Any]]
) -> Iterator[tuple[Cell, Iterator[dict[str, Any]]]]:
    for identity, stored in sorted(journal.index.items()):
        for kernel in sorted({kernel for kernel, _, _ in stored}):
            longest = {key[1]: key for key in sorted(stored) if key[0] == kernel}
            if 0 in longest:
                keys = shown.get(identity) or journal.read(identity, longest[0])["keys"]
                budget = Budget(sum(trials for _, _, trials in longest.values()))
                cell = Cell(identity, keys, kernel, Sizes(0, 0), budget, 0, "")
                yield cell, (journal.read(identity, key) for key in longest.values())
