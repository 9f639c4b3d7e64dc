"""Decorators that turn plain functions into kernels.

`inline` and `routine` functions stay callable from Python, so a formula is written once for kernels,
theory and tests. The engine's kernels allocate nothing: without reference counts LLVM can vectorise them.
"""

from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any, cast

import numba
from numba.core.ccallback import CFunc
from numba.extending import register_jitable

from banditsweep.engine.jit.cache import KernelCache
from banditsweep.engine.jit.deferring import DeferringCompiler, KernelCompiler
from banditsweep.engine.jit.fingerprint import fingerprint, is_ours, is_users, names_in

_OURS = {"error_model": "numpy", "_nrt": False}
INLINED = {**_OURS, "forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": DeferringCompiler}
_USERS = {"_nrt": True, "boundscheck": True}
_made: dict[tuple[str, str], Any] = {}


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`, always inlined."""
    return _callable_from_kernels(function, forceinline=True)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`, which is too large or too rarely run to inline."""
    return _callable_from_kernels(function, forceinline=False)


def _callable_from_kernels[Function: Callable[..., Any]](given: Function, forceinline: bool) -> Function:
    function: Any = getattr(given, "py_func", given)
    make: Callable[[], Any]
    if is_ours(function) and "." not in function.__qualname__:
        key, make = (function.__module__, function.__name__), lambda: function
    elif is_ours(function) and not function.__closure__:
        key, make = (function.__module__, function.__qualname__), lambda: _uniquely_named(function)
    else:
        key, make = ("inline", fingerprint(function)), lambda: _uniquely_named(function)
    if key not in _made:
        options = {**INLINED, "forceinline": forceinline, **({} if is_ours(function) else _USERS)}
        _made[key] = register_jitable(**options)(make())
        if not is_ours(function):
            _compile_helpers(_made[key])
    return cast(Function, _made[key])


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call from Python, or load it from the cache. It releases the GIL."""
    key = ("kernel", fingerprint(function))
    if key not in _made:
        dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, pipeline_class=KernelCompiler, **_OURS)(
            _uniquely_named(function)
        )
        dispatcher._cache = KernelCache(key[1])
        _made[key] = dispatcher
    return cast(Function, _made[key])


def address_of(function: Callable[..., Any], signature: Any) -> int:
    """The address of `function` as a C function, so that one kernel can serve any family."""
    key = ("address", fingerprint(function))
    if key not in _made:
        callback = CFunc(
            _uniquely_named(function),
            (signature.args, signature.return_type),
            {},
            dict(_OURS),
            KernelCompiler,
        )
        callback._cache = KernelCache(key[1])
        callback.compile()
        _made[key] = callback
    return int(_made[key].address)


def _uniquely_named(function: Any) -> FunctionType:
    """A copy whose symbol no other closure shares: LLVM links cached code by name."""
    ours = is_ours(function)
    scope = function.__globals__ if ours else {"__name__": "__main__", **function.__globals__}
    cells = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    copy.__qualname__ = f"{function.__name__}_{fingerprint(function)}"
    copy.__module__ = function.__module__ if ours else "__main__"
    return copy


def _compile_helpers(copy: FunctionType) -> None:
    """Point a copy of a user's function at compiled copies of the user's helpers."""
    names = names_in(copy.__code__)

    def compiled(value: Any) -> Any:
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and is_users(value.__module__):
            return inline(value)
        if isinstance(value, ModuleType) and is_users(value.__name__):
            stand_in = ModuleType(value.__name__)
            vars(stand_in).update(
                {name: compiled(vars(value)[name]) for name in names if name in vars(value)}
            )
            return stand_in
        return value

    scope = copy.__globals__
    scope.update({name: compiled(scope[name]) for name in names if name in scope})
    for cell in copy.__closure__ or ():
        cell.cell_contents = compiled(cell.cell_contents)
