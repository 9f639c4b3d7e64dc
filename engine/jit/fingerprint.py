"""Names for code that change whenever its behaviour can."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def digest(text: str | bytes) -> str:
    return hashlib.blake2b(text.encode() if isinstance(text, str) else text, digest_size=10).hexdigest()


@cache
def engine_digest() -> str:
    """A hash of every source file of the engine."""
    return digest(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


def is_ours(thing: Any) -> bool:
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "banditsweep"


def is_users(module_name: str | None) -> bool:
    """Whether a module is neither this package, the standard library nor an installed library."""
    top = (module_name or "").partition(".")[0]
    if top == "banditsweep" or top in sys.stdlib_module_names:
        return False
    path = getattr(sys.modules.get(top), "__file__", None) or ""
    return top == "__main__" or not path.startswith(_LIBRARY_FOLDERS)


def is_users_file(path: str) -> bool:
    ours = (
        f"{folder}{os.sep}" for folder in (Path(__file__).parents[1], *sys.modules["banditsweep"].__path__)
    )
    return not (
        path.startswith(("<frozen", "<string>"))
        or os.path.abspath(path).startswith((*_LIBRARY_FOLDERS, *ours))
    )


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> list[str]:
    """Every global and attribute name that `code` or a function nested in it mentions."""
    nested = (name for const in code.co_consts if isinstance(const, CodeType) for name in names_in(const))
    return sorted({*code.co_names, *nested})


def fingerprint(thing: Any) -> str:
    """A hash of a function or class, with the values and the user's helpers that it refers to.

    It reads the loaded bytecode. The file on disk may have been edited since it was imported, and
    hashing that would file the old code's results under the new code's name.
    """
    return digest("\0".join(_describe(thing, set(), [])))


def _describe(thing: Any, seen: set[int], names: list[str]) -> Iterator[str]:
    thing = getattr(thing, "py_func", thing)
    if isinstance(thing, FunctionType | type | ModuleType):
        yield getattr(thing, "__qualname__", thing.__name__)
        if id(thing) in seen:
            return
        seen = seen | {id(thing)}
    for part in _parts(thing, names):
        if isinstance(part, str):
            yield part
        else:
            yield from _describe(part, seen, names_in(thing.__code__) if _is_function(thing) else names)


def _is_function(thing: Any) -> bool:
    return isinstance(thing, FunctionType)


def _parts(thing: Any, names: list[str]) -> list[Any]:
    match thing:
        case FunctionType():
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            if is_ours(thing):
                return [thing.__module__, thing.__code__.co_firstlineno, *cells]
            scope = thing.__globals__
            used = {name: scope[name] for name in names_in(thing.__code__) if name in scope}
            helpers = {name: _follow(value, thing.__module__) for name, value in used.items()}
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, helpers, *cells]
        case CodeType():
            return [thing.co_code.hex(), thing.co_names, thing.co_consts]
        case type() if not is_ours(thing) and (
            is_users(thing.__module__) or any(map(is_ours, thing.__mro__))
        ):
            members = {name: value for name, value in vars(thing).items() if not name.startswith("__")}
            return [members, vars(thing).get("__post_init__"), thing.__bases__]
        case type():
            return [thing.__module__, getattr(thing, "_fields", None)]
        case ModuleType():
            mentioned = {name: vars(thing)[name] for name in names if name in vars(thing)}
            return [mentioned] if is_users(thing.__name__) else []
        case property():
            return [thing.fget]
        case cached_property():
            return [thing.func]
        case partial():
            return [thing.func, thing.args, thing.keywords]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case dict():
            return ["{", *(part for key in sorted(thing, key=repr) for part in (repr(key), thing[key])), "}"]
        case tuple() | list():
            return ["(", *thing, ")"]
        case set() | frozenset():
            return sorted(map(repr, thing))
        case np.ndarray():
            return [f"{thing.dtype}{thing.shape}", digest(thing.tobytes())]
        case _ if is_users(type(thing).__module__) and hasattr(thing, "__dict__"):
            return [type(thing), vars(thing)]
        case _:
            return [repr(thing).partition(" at 0x")[0]]


def _follow(value: Any, home: str) -> Any:
    """A library's function stands for itself by name; a helper of the user's is read in full."""
    if isinstance(value, FunctionType) and value.__module__ != home and not is_users(value.__module__):
        return f"{value.__module__}.{value.__qualname__}"
    return value
