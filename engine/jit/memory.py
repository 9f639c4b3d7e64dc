"""Raw pointers for kernels. Unlike arrays they have no negative indices, which would block vectorising."""

import mmap
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Pointer = Any
"""A typed address inside a kernel, indexed like an array."""

FLOATS = types.CPointer(types.float64)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation that exists only in kernels. `definition` maps types to (signature, code generator)."""
    return numba_intrinsic(definition)  # type: ignore[no-any-return]


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(size + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]


@intrinsic
def pointers(_: Any, value: Any) -> Any:
    """An array as a pointer to its data; a named tuple with each of its arrays replaced so."""

    def lowered(kind: Any) -> Any:
        if isinstance(kind, types.BaseNamedTuple):
            return types.BaseTuple.from_types([lowered(member) for member in kind], kind.instance_class)
        return types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def convert(kind: Any, item: Any) -> Any:
            if isinstance(kind, types.BaseNamedTuple):
                members = [convert(member, builder.extract_value(item, i)) for i, member in enumerate(kind)]
                return context.make_tuple(builder, lowered(kind), members)
            return context.make_array(kind)(context, builder, item).data if kind != lowered(kind) else item

        return convert(value, args[0])

    return lowered(value)(value), generate


@intrinsic
def shifted(_: Any, pointer: Any, offset: Any) -> Any:
    """`pointer` moved on by `offset` items."""
    return pointer(pointer, types.int64), lambda _c, builder, _s, args: builder.gep(args[0], [args[1]], True)


@intrinsic
def scratch(_: Any, size: Any, kind: Any) -> Any:
    """Room on the stack for `size` items of `kind`, which LLVM knows to overlap nothing else."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(context.get_data_type(kind.dtype), size.literal_value)
        room.align = 64
        return room

    return types.CPointer(kind.dtype)(size, kind), generate


def _record_type(record_class: Any) -> Any:
    named = record_class.instance_class
    return types.NamedUniTuple(types.float64, len(named._fields), named)


@intrinsic
def load(_: Any, record_class: Any, pointer: Any, stride: Any) -> Any:
    """A named tuple of floats, read from every `stride`-th one."""
    record = _record_type(record_class)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, base, step = args
        places = (builder.gep(base, [builder.mul(step, step.type(i))], True) for i in range(len(record)))
        return context.make_tuple(builder, record, [builder.load(place) for place in places])

    return record(record_class, pointer, types.int64), generate


def _as_floats(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    items = zip(cgutils.unpack_tuple(builder, value), kind, strict=True)
    return [context.cast(builder, item, member, types.float64) for item, member in items]


@intrinsic
def store(_: Any, pointer: Any, stride: Any, record: Any) -> Any:
    """Write a tuple of numbers to every `stride`-th float."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        base, step, value = args
        for position, item in enumerate(_as_floats(context, builder, record, value)):
            builder.store(item, builder.gep(base, [builder.mul(step, step.type(position))], True))

    return types.void(pointer, types.int64, record), generate


@intrinsic
def store_if(_: Any, condition: Any, pointer: Any, stride: Any, record: Any) -> Any:
    """`store` where `condition` holds, by writing back the old numbers elsewhere.

    Adding 0 keeps LLVM from making this a masked store, which is very slow on AMD's AVX2.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        chosen, base, step, value = args
        for position, item in enumerate(_as_floats(context, builder, record, value)):
            place = builder.gep(base, [builder.mul(step, step.type(position))], True)
            blend = builder.select(chosen, item, builder.load(place))
            builder.store(builder.fadd(blend, blend.type(0.0)), place)

    return types.void(types.boolean, pointer, types.int64, record), generate


@intrinsic
def recast(_: Any, record_class: Any, source: Any) -> Any:
    """The numbers of a tuple as another named tuple, cut or padded with zeros to fit."""
    record = _record_type(record_class)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = _as_floats(context, builder, source, args[1]) + [ir.DoubleType()(0.0)] * len(record)
        return context.make_tuple(builder, record, items[: len(record)])

    return record(record_class, source), generate


@intrinsic
def select(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen if condition else otherwise` without a branch, for numbers or tuples of them."""
    kind = types.unliteral(chosen)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not isinstance(kind, types.BaseTuple):
            return builder.select(*args)
        pairs = zip(*(cgutils.unpack_tuple(builder, side) for side in args[1:]), strict=True)
        return context.make_tuple(builder, kind, [builder.select(args[0], *pair) for pair in pairs])

    return kind(types.boolean, kind, kind), generate


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.cttz(args[0], cgutils.true_bit)


CALLBACK = types.float64(FLOATS, types.CPointer(types.uint64), FLOATS, types.float64)
"""A family's routine: (its parameters, a generator's state, floats to read or write, a count)."""


@intrinsic
def call(_: Any, address: Any, parameters: Any, state: Any, data: Any, count: Any) -> Any:
    """Call the `CALLBACK` at `address`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        prototype = ir.FunctionType(ir.DoubleType(), [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], prototype.as_pointer()), args[1:])

    return types.float64(types.int64, parameters, state, data, types.float64), generate


def untouched(size: int) -> Floats:
    """Floats that take up memory only page by page as they are used, which NumPy's huge pages would not."""
    return np.frombuffer(mmap.mmap(-1, 8 * size), dtype=np.float64)
