"""Blocks on disk: append-only files of checksummed lines, one file for each run that computed any.

A line is `crc32 cell kernel block trials record`. Damage costs only the lines that it touches.
"""

import json
import os
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

BlockKey = tuple[int, int, int]
"""(kernel version, block number, trials)."""


def sealed(content: bytes) -> bytes:
    return b"%08x %s\n" % (zlib.crc32(content), content)


def unsealed(line: bytes) -> bytes | None:
    content = line[9:].rstrip(b"\r\n")
    return content if line[:9] == b"%08x " % zlib.crc32(content) and content else None


def sync_folder(folder: Path) -> None:
    """A new name is durable only once its folder is."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Journal:
    """An index of every sound block in a folder. A block stored twice counts once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.index: dict[str, dict[BlockKey, tuple[Path, int]]] = {}
        self.damaged: dict[str, int] = {}
        """How many lines of each file fail their checksum."""
        self._readers: dict[Path, BinaryIO] = {}
        self._writer: tuple[Path, BinaryIO] | None = None
        for path in sorted(folder.glob("*.log")):
            with path.open("rb") as file:
                offset = 0
                for line in file:
                    if content := unsealed(line):
                        self._note(content, path, offset)
                    else:
                        self.damaged[path.name] = self.damaged.get(path.name, 0) + 1
                    offset += len(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in [*self._readers.values(), *(self._writer or ())[1:]]:
            file.close()

    def _note(self, content: bytes, path: Path, offset: int) -> None:
        cell, kernel, block, trials, _ = content[:96].split(b" ", 4)
        self.index.setdefault(cell.decode(), {})[int(kernel), int(block), int(trials)] = path, offset

    def _content(self, cell: str, key: BlockKey) -> bytes:
        path, offset = self.index[cell][key]
        if path not in self._readers:
            if len(self._readers) > 64:
                self._readers.popitem()[1].close()
            self._readers[path] = path.open("rb")
        self._readers[path].seek(offset)
        return self._readers[path].readline()[9:].rstrip(b"\r\n")

    def read(self, cell: str, key: BlockKey) -> dict[str, Any]:
        return json.loads(self._content(cell, key).split(b" ", 4)[4])  # type: ignore[no-any-return]

    def add(self, blocks: Iterable[tuple[str, BlockKey, bytes]]) -> None:
        """Append blocks durably."""
        self._append(b"%s %d %d %d %s" % (cell.encode(), *key, record) for cell, key, record in blocks)

    def absorb(self, other: "Journal") -> int:
        """Copy the blocks that only `other` has, and say how many there were."""
        new = [
            (cell, key)
            for cell, keys in other.index.items()
            for key in keys
            if key not in self.index.get(cell, ())
        ]
        self._append(other._content(cell, key) for cell, key in new)
        return len(new)

    def _append(self, contents: Iterator[bytes]) -> None:
        for content in contents:
            path, file = self._writer = self._writer or self._start_file()
            offset = file.tell()
            file.write(sealed(content))
            self._note(content, path, offset)
        if self._writer:
            self._writer[1].flush()
            os.fsync(self._writer[1].fileno())

    def _start_file(self) -> tuple[Path, BinaryIO]:
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{uuid.uuid4().hex[:8]}.log"
        file = path.open("xb")
        sync_folder(self._folder)
        sync_folder(self._folder.parent)
        return path, file
