"""From a name in a request to the class that it stands for, built in or the user's own."""

import dataclasses
import importlib
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from banditsweep.engine.algorithms.custom import Algorithm
from banditsweep.engine.component import Component
from banditsweep.engine.errors import SweepError
from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.fingerprint import fingerprint, is_ours, is_users
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.ranking.scores import Score
from banditsweep.engine.survival.threshold import Threshold
from banditsweep.engine.worker import explain
from banditsweep.presets import group_option, options

BASES = {"algorithm": Algorithm, "policy": Policy, "family": Family, "score": Score, "threshold": Threshold}
_importing = threading.RLock()
_helpers: set[str] = set()
"""The user's modules that were imported on behalf of a request."""


@contextmanager
def _searching(folders: list[str], afresh: bool) -> Iterator[None]:
    """Let the user's files import each other. Bytecode files could hide an edit made within a second."""
    with _importing:
        while afresh and _helpers:
            sys.modules.pop(_helpers.pop(), None)
        importlib.invalidate_caches()
        known, before = set(sys.modules), (sys.path, sys.dont_write_bytecode)
        sys.path, sys.dont_write_bytecode = sys.path + folders, True
        try:
            yield
        finally:
            sys.path, sys.dont_write_bytecode = before
            _helpers.update(name for name in set(sys.modules) - known if _is_in(name, folders))


def _is_in(module: str, folders: list[str]) -> bool:
    file = getattr(sys.modules[module], "__file__", None) or ""
    return file.startswith(tuple(folders)) and is_users(module)


def spec_of(choice: Any) -> dict[str, Any]:
    """A choice as a mapping with `_target_`, whether it is a name, a mapping, a class or an instance."""
    if isinstance(choice, Mapping):
        return dict(choice)
    if isinstance(choice, Component):
        kind: type = type(choice)
        return {"_target_": kind} | {name: getattr(choice, name) for name in parameters(kind)}
    return {"_target_": choice}


@cache
def parameters(kind: type) -> dict[str, Any]:
    """Each parameter of a component, and its default or `dataclasses.MISSING`."""
    return {field.name: field.default for field in dataclasses.fields(kind)}


def takes_list(kind: type, name: str) -> bool:
    field = next(field for field in dataclasses.fields(kind) if field.name == name)
    return isinstance(field.default, tuple) or any(
        word in str(field.type).lower() for word in ("tuple", "list", "seq", "array")
    )


class Plugins:
    """The classes of one request. `folders` are searched for the user's files."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = folders
        self.code: dict[str, str] = {}
        """The hash of each of the user's classes, by name."""
        self._classes: dict[tuple[str, str], Any] = {}
        self._modules: dict[Path, ModuleType] = {}

    def name(self, group: str, target: Any) -> str:
        """Check a name or a class, and return the name under which `kind` gives it."""
        if isinstance(target, str) and target in options(group):
            return target
        kind = self._find(group, target) if isinstance(target, str) else target
        if not (isinstance(kind, type) and issubclass(kind, BASES[group])):
            raise SweepError(f"{group}={target} is not a subclass of banditsweep.{BASES[group].__name__}")
        if is_ours(kind) and (
            known := next((n for n in options(group) if self.kind(group, n) is kind), None)
        ):
            return known
        name = target if isinstance(target, str) else f"{kind.__module__}.{kind.__name__}"
        if self._classes.setdefault((group, name), kind) is not kind:
            raise SweepError(f"two different classes are both called {name}")
        self.code[name] = fingerprint(kind)[:12]
        return name

    def kind(self, group: str, name: str) -> Any:
        """The class, or for a built-in algorithm its name."""
        if (group, name) not in self._classes:
            if name not in options(group):
                return self.kind(group, self.name(group, name))
            option = group_option(group, name)
            self._classes[group, name] = option.get("built_in") or self._find(group, option["_target_"])
        return self._classes[group, name]

    def _find(self, group: str, target: str) -> Any:
        module_name, _, attribute = target.rpartition(".")
        if not module_name:
            raise SweepError(
                f"{group}={target} is not allowed: {group} must be one of {', '.join(options(group))}, "
                "or your own class as file.Class"
            )
        if not hasattr(module := self._module(module_name, target), attribute):
            raise SweepError(
                f"cannot find {target}: {getattr(module, '__file__', module_name)} defines no {attribute}"
            )
        return getattr(module, attribute)

    def _module(self, name: str, target: str) -> ModuleType:
        files = (Path(folder, *name.split(".")).with_suffix(".py") for folder in self.folders)
        file = next((file for file in files if file.is_file()), None)
        with _searching(self.folders, afresh=not self._modules):
            try:
                return self._run_file(name, file) if file else importlib.import_module(name)
            except Exception as error:
                if isinstance(error, ModuleNotFoundError) and name.startswith(error.name or "?"):
                    places = " or ".join(dict.fromkeys(self.folders))
                    raise SweepError(f"cannot find {target}: there is no {name}.py in {places}") from None
                where = (
                    f"{error.filename}, line {error.lineno}: {error.msg}"
                    if isinstance(error, SyntaxError)
                    else None
                )
                raise SweepError(where or explain(error)) from None

    def _run_file(self, name: str, file: Path) -> ModuleType:
        """Each request reads the file afresh, so that an edit counts even in a long-lived session."""
        if file not in self._modules:
            module = ModuleType(f"user_{name.replace('.', '_')}")
            module.__file__ = str(file)
            sys.modules[module.__name__] = module
            exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
            self._modules[file] = module
        return self._modules[file]
