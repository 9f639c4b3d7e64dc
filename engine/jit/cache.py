"""Compiled kernels on disk.

Numba's own cache misses on closures, goes stale when a callee changes, and numbers its files without
a lock. Here each kernel is one file, named by everything that decides its machine code and put in
place atomically, so workers that start together can only write the same thing twice.
"""

import contextlib
import os
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from banditsweep.engine.jit.fingerprint import digest, engine_digest


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("BANDITSWEEP_CACHE") or Path(base, "banditsweep"))


class KernelCache(NullCache):  # type: ignore[misc]
    """The cache protocol of Numba's dispatchers, for the kernel called `name`."""

    def __init__(self, name: str) -> None:
        self._kernel = name

    def _path(self, signature: Any, codegen: Any) -> Path:
        toolchain = (numba.__version__, llvmlite.__version__, sys.version, codegen.magic_tuple())
        return cache_folder() / engine_digest() / digest(f"{self._kernel}{signature}{toolchain}")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            checksum, _, payload = self._path(sig, target_context.codegen()).read_bytes().partition(b"\n")
        except OSError:
            return None
        if checksum != digest(payload).encode():
            return None
        rtsys.initialize(target_context)  # All that loading needs; a full refresh takes half a second.
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses that die with this process.
            return
        payload = dumps(cres._reduce())
        path = self._path(sig, cres.codegen)
        scratch = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # A read-only or full disk only costs the next run a compile.
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            scratch.write_bytes(digest(payload).encode() + b"\n" + payload)
            scratch.replace(path)
