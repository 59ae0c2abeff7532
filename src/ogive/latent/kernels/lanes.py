"""SIMD for the kernels: a *tile* is eight neighbouring floats, handled as one value whose parts are its *lanes*.

A person's posterior covers only a dozen or two nodes. numba does not vectorise loops that short, so the kernels say
outright that they work a tile at a time. LLVM maps that onto whatever vectors the processor has. `load` and `store`
take a flat index into an array, and do not check it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from ogive.arrays import Floats

LANES = 8

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def table_width(at_least: float) -> int:
    """A number of columns that the kernels can work on: a whole number of tiles."""
    tiles = int(np.ceil(at_least / LANES))
    # With an even number of tiles, the rows of a wide table would crowd into a few sets of the cache.
    return LANES * (tiles | 1 if tiles > 11 else tiles)


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line, so that no load of eight straddles two."""
    spare = np.zeros(rows * columns + LANES)
    start = -spare.ctypes.data % (8 * LANES) // 8
    return spare[start : start + rows * columns].reshape(rows, columns)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any, emit: Callable[..., Any], *arguments: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        plain = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, given, strict=True)
        ]
        value = emit(builder, *plain)
        return context.get_dummy_value() if result is types.void else value

    return result(*arguments), generate


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), LANES), order))


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


def _fold(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    for distance in (4, 2, 1):
        vector = combine(builder, vector, _shuffle(builder, vector, [lane ^ distance for lane in range(LANES)]))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _load(_: Any, array: Any, index: Any) -> Any:
    return _operation(_lanes, lambda builder, *at: builder.load(_address(builder, *at), align=8), array, types.intp)


def _gather(_: Any, array: Any, starts: Any, first: Any, offset: Any) -> Any:
    """One number from each of eight rows: `array[starts[first + lane] + offset]`."""

    def emit(builder: Any, data: Any, starts: Any, first: Any, offset: Any) -> Any:
        vector = _VECTOR(None)
        for lane in range(LANES):
            start = builder.load(builder.gep(starts, [builder.add(first, first.type(lane))]))
            number = builder.load(builder.gep(data, [builder.add(start, offset)]))
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return vector

    return _operation(_lanes, emit, array, starts, types.intp, types.intp)


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(builder: Any, data: Any, index: Any, vector: Any) -> None:
        builder.store(vector, _address(builder, data, index), align=8)

    return _operation(types.void, emit, array, types.intp, _lanes)


def _repeat(_: Any, number: Any) -> Any:
    def emit(builder: Any, number: Any) -> Any:
        return _shuffle(builder, builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0)), [0] * LANES)

    return _operation(_lanes, emit, types.float64)


load = intrinsic(_load)
gather = intrinsic(_gather)
store = intrinsic(_store)
repeat = intrinsic(_repeat)
larger = intrinsic(lambda _, one, other: _operation(_lanes, _larger, _lanes, _lanes))
largest = intrinsic(
    lambda _, vector: _operation(types.float64, lambda builder, tile: _fold(builder, tile, _larger), _lanes)
)
total = intrinsic(
    lambda _, vector: _operation(types.float64, lambda builder, tile: _fold(builder, tile, ir.IRBuilder.fadd), _lanes)
)


def _define(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    def emit(builder: Any, one: Any, other: Any) -> Any:
        return instruction(builder, one, other, flags=["contract"])

    apply = intrinsic(lambda _, one, other: _operation(_lanes, emit, _lanes, _lanes))
    overload(symbol)(lambda one, other: (lambda one, other: apply(one, other)) if one == other == _lanes else None)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
