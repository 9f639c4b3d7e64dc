"""How a component crosses into a kernel: its numbers as one array, its shape and code as a blueprint."""

from collections import namedtuple
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from numbers import Real
from types import FunctionType
from typing import Any, NamedTuple, cast

import numpy as np
from numba import types
from numba.extending import models, overload_method, register_model
from numba.np.arrayobj import populate_array

from banditsweep.engine.component import Component
from banditsweep.engine.jit.compiling import INLINED, address_of, inline
from banditsweep.engine.jit.fingerprint import fingerprint, names_in
from banditsweep.engine.jit.memory import CALLBACK, Floats, Pointer, call, intrinsic, shifted

_Named = tuple[tuple[str, Any], ...]
_TABLE = types.Array(types.float64, 1, "C")


class _SelfType(types.NamedTuple):  # type: ignore[misc]
    """The type of `self` in a compiled method."""


register_model(_SelfType)(models.TupleModel)


class Packed(NamedTuple):
    blueprint: Any
    """A named tuple class, with the Numba type of its instances and their methods attached."""
    numbers: Floats
    """A slot per field. That of a table or a nested component holds the offset of its contents."""


def pack(component: Component, wanted: Iterable[str]) -> Packed:
    """The methods and attributes called `wanted`, and all that those methods mention in turn."""
    methods: dict[str, Any] = {}
    mentioned = set(wanted)
    while fresh := {name for name in mentioned - set(methods) if _method(component, name)}:
        methods |= {name: _method(component, name) for name in fresh}
        mentioned |= {name for method in fresh for name in names_in(methods[method].__code__)}

    kinds: dict[str, Any] = {"unused": types.float64}
    contents: list[Any] = [0.0]
    flags: dict[str, bool] = {}
    content: Any
    for name in sorted(name for name in mentioned - set(methods) if not name.startswith("_")):
        match value := getattr(component, name, None):
            case bool():  # Compiled in, so that the branch not taken costs a vector nothing.
                kinds[name], flags[name], content = types.boolean, value, 0.0
            case Real():
                kinds[name], content = types.float64, value
            case tuple() | list() | np.ndarray():
                kinds[name], content = _TABLE, np.concatenate([[np.size(value)], np.ravel(value)])
            case Component():
                nested, content = pack(value, mentioned)
                kinds[name] = nested.numba_type
            case type() if hasattr(value, "_fields"):
                kinds[name], content = types.NamedTupleClass(value), 0.0
            case _:
                continue
        contents.append(content)

    pieces = [np.zeros(len(contents))]
    for slot, content in enumerate(contents):
        apart = isinstance(content, np.ndarray)
        pieces[0][slot] = sum(map(len, pieces)) if apart else content
        pieces += [content] if apart else []
    code = tuple((name, inline(methods[name])) for name in sorted(methods))
    return Packed(_blueprint(tuple(kinds.items()), tuple(flags.items()), code), np.concatenate(pieces))


def _method(component: Component, name: str) -> Any:
    found = getattr(type(component), name, None)
    found = getattr(found, "py_func", found)
    return found if isinstance(found, FunctionType) else None


@cache
def _blueprint(fields: _Named, flags: _Named, methods: _Named) -> Any:
    shape = [(name, str(kind), getattr(kind, "instance_class", None)) for name, kind in fields]
    name = f"self_{fingerprint([shape, flags, [(name, code.__qualname__) for name, code in methods]])}"
    blueprint = cast(Any, namedtuple)(name, [name for name, _ in fields])
    blueprint.numba_type = _SelfType([kind for _, kind in fields], blueprint)
    blueprint.flags, blueprint.methods = dict(flags), dict(methods)
    for method, _ in methods:
        _offer(method)
    return blueprint


@cache
def _offer(name: str) -> None:
    def resolve(self: Any, *args: Any) -> Any:
        method = self.instance_class.methods.get(name)
        return method and _forwarder(method)

    overload_method(_SelfType, name, jit_options=INLINED, strict=False)(resolve)


def _forwarder(method: Any) -> Any:
    def forward(self: Any, *args: Any) -> Any:
        return method(self, *args)

    forward.__qualname__ = f"forward_{method.__qualname__}"
    return forward


@intrinsic
def unpack(_: Any, blueprint: Any, numbers: Any) -> Any:
    """The `self` that a blueprint and a pointer to its numbers describe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integer = context.get_value_type(types.int64)

        def member(owner: Any, base: Any, slot: int) -> Any:
            if (kind := owner[slot]) == types.boolean:
                return context.get_constant(kind, owner.instance_class.flags[owner.fields[slot]])
            value = builder.load(builder.gep(base, [integer(slot)]))
            if kind == types.float64:
                return value
            if isinstance(kind, types.NamedTupleClass):
                return context.get_dummy_value()
            contents = builder.gep(base, [builder.fptosi(value, integer)])
            return table(contents) if kind == _TABLE else component(kind, contents)

        def table(contents: Any) -> Any:
            array = context.make_array(_TABLE)(context, builder)
            length, data = (
                builder.fptosi(builder.load(contents), integer),
                builder.gep(contents, [integer(1)]),
            )
            return populate_array(array, data, [length], [integer(8)], integer(8), meminfo=None)._getvalue()

        def component(kind: Any, base: Any) -> Any:
            return context.make_tuple(builder, kind, [member(kind, base, slot) for slot in range(len(kind))])

        return component(signature.return_type, args[1])

    return blueprint.instance_class.numba_type(blueprint, numbers), generate


class Callbacks(NamedTuple):
    """A compiled routine and its numbers for each distribution. Address 0 means that it has none."""

    addresses: Pointer
    offsets: Pointer
    numbers: Pointer


@cache
def _address(wrap: Callable[[Any], Callable[..., float]], blueprint: Any) -> int:
    return address_of(wrap(blueprint), CALLBACK)


def callbacks(
    components: Sequence[Component | None], wrap: Callable[[Any], Callable[..., float]], *wanted: str
) -> Callbacks:
    """Compile `wrap(blueprint)`, a `CALLBACK` that uses the `wanted` members, for each component."""
    packed = [pack(part, wanted) if part else Packed(None, np.zeros(1)) for part in components]
    blueprints = {blueprint for blueprint, _ in packed if blueprint}
    compiled = {blueprint: _address(wrap, blueprint) for blueprint in blueprints}
    return Callbacks(
        np.array([compiled.get(blueprint, 0) for blueprint, _ in packed]),
        np.cumsum([0, *(len(numbers) for _, numbers in packed)]),
        np.concatenate([numbers for _, numbers in packed]),
    )


@inline
def invoke(table: Callbacks, source: int, state: Pointer, data: Pointer, count: float) -> float:
    numbers = shifted(table.numbers, table.offsets[source])
    return call(table.addresses[source], numbers, state, data, count)  # type: ignore[no-any-return]
