"""A sweep's folder: whose it is, who may write, and the latest request with its cells."""

import errno
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import banditsweep
from banditsweep.analysis.cells import Budget, Cell
from banditsweep.engine.blocks import Sizes
from banditsweep.engine.errors import SweepError
from banditsweep.journal import Journal, sealed, sync_folder, unsealed

FORMAT = 1
_REQUEST, _CELLS, _BLOCKS, _LOCK = "sweep.json", "cells.log", "blocks", ".lock"


@dataclass
class Manifest:
    """The latest request. It is several only after a merge."""

    requests: list[dict[str, Any]]
    settings: dict[str, Any]
    cells: list[Cell] | None
    """None while a wide grid is planned, or if their file is damaged; they then follow from the requests."""


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def journal(self) -> Journal:
        return Journal(self.path / _BLOCKS)

    def manifest(self) -> Manifest:
        if (manifest := self.manifest_if_any()) is not None:
            return manifest
        if self._holds_blocks():
            raise SweepError(
                f"the request in {self.path} is damaged; repeat the run command, which keeps its blocks"
            )
        raise SweepError(f"{self.path} is not a sweep's folder: it has no {_REQUEST}")

    def manifest_if_any(self) -> Manifest | None:
        """The request is in two files, so that damage to either loses nothing."""
        request, cells = self._read_json(_REQUEST), self._read_json(_CELLS)
        for found in (request, cells):
            if found and found["format"] != FORMAT:
                raise SweepError(
                    f"{self.path} is in format {found['format']}, "
                    f"written by banditsweep {found['banditsweep']}; "
                    f"this version ({banditsweep.__version__}) reads format {FORMAT}. Upgrade banditsweep"
                )
        if not cells:
            return request and Manifest(request["requests"], request["settings"], None)
        budgets = [Budget(*budget) for budget in cells["budgets"]]
        listed = [
            Cell(identity, keys, kernel, Sizes(first, cap), budgets[budget], *rest)
            for identity, keys, kernel, first, cap, budget, *rest in cells["cells"]
        ]
        return Manifest(cells["requests"], cells["settings"], listed)

    def _read_json(self, name: str) -> Any:
        try:
            raw = (self.path / name).read_bytes()
            found = json.loads(unsealed(raw) or b"" if name == _CELLS else raw)
        except FileNotFoundError, NotADirectoryError, ValueError:
            return None
        return found if isinstance(found, dict) and found.keys() >= {"banditsweep", "format"} else None

    def _holds_blocks(self) -> bool:
        with self.journal() as journal:
            return bool(journal.index)

    def write_manifest(self, manifest: Manifest) -> None:
        head: dict[str, Any] = {"banditsweep": banditsweep.__version__, "format": FORMAT}
        head |= {"requests": manifest.requests, "settings": manifest.settings}
        if cells := manifest.cells:
            budgets = {budget: i for i, budget in enumerate(dict.fromkeys(cell.budget for cell in cells))}
            rows = [
                [c.id, c.keys, c.kernel, *c.sizes, budgets[c.budget], round(c.trial_ns), c.invalid, c.preset]
                for c in cells
            ]
            listed = head | {"budgets": list(budgets), "cells": rows}
            self.write(_CELLS, sealed(json.dumps(listed, separators=(",", ":")).encode()))
        self.write(_REQUEST, json.dumps(head, indent=1).encode())

    def stamp(self, derived: list[str]) -> str:
        """Changes whenever what is stored does, or one of the files `derived` from it."""
        files = [
            *(self.path / name for name in (_CELLS, *derived)),
            *sorted((self.path / _BLOCKS).glob("*.log")),
        ]
        return repr(
            [
                (file.name, (status := file.stat()).st_size, status.st_mtime_ns)
                for file in files
                if file.exists()
            ]
        )

    def write(self, name: str, content: bytes) -> None:
        if not (self.path / name).is_file() or (self.path / name).read_bytes() != content:
            with self.replacing(name) as scratch:
                scratch.write_bytes(content)

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """A scratch path that takes the place of `name`, atomically and durably, once it is written."""
        target, scratch = self.path / name, self.path / f".{uuid.uuid4().hex}.part"
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            target.parent.mkdir(exist_ok=True)
            scratch.replace(target)
            sync_folder(target.parent)
        finally:
            scratch.unlink(missing_ok=True)

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "No space left" in str(error):
                raise SweepError(
                    f"the disk that holds {self.path} is full. What is stored is safe: free some space, "
                    "then repeat the command or use banditsweep resume"
                ) from None
            raise SweepError(f"cannot write to {self.path}: {error.strerror or error}") from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder's lock, which dies with this process."""
        with self.explaining_failures():
            self._refuse_strangers()
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(self.path / _LOCK, timeout=0):
                    yield
            except Timeout:
                raise SweepError(
                    f"another sweep is writing to {self.path}; wait for it, or choose another out"
                ) from None

    def _refuse_strangers(self) -> None:
        if self.path.is_file():
            raise SweepError(f"{self.path} is a file; out must name a folder")
        names = sorted(entry.name for entry in self.path.iterdir()) if self.path.is_dir() else []
        others = [
            name
            for name in names
            if name not in (_LOCK, ".DS_Store", "lost+found") and not name.endswith(".part")
        ]
        if others and not (self._read_json(_REQUEST) or self._read_json(_CELLS) or self._holds_blocks()):
            raise SweepError(
                f"{self.path} holds other files (such as {others[0]}) and is not a sweep; choose another out"
            )
