"""Three operations on rows of 512 bits, as LLVM vectors.

Numba leaves a loop over eight words as eight operations. Written as one vector, a comparator is a
handful of instructions with AVX-512, and LLVM splits it to suit any narrower processor.
Arrays are C-ordered uint64, [row, WORDS], and rows are not bounds-checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORDS = 8
LANES = 64 * WORDS

_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


def _row(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    words = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(words, _VECTOR.as_pointer()), [row])


def _any_descent(builder: Any, first: Any, second: Any) -> Any:
    words = builder.icmp_unsigned("!=", builder.and_(first, builder.not_(second)), _VECTOR(None))
    return builder.icmp_unsigned(
        "!=", builder.bitcast(words, ir.IntType(WORDS)), ir.IntType(WORDS)(0)
    )


def _inverted(_: Any, wires: Any, low: Any, high: Any) -> Any:
    """Whether any lane has 1 on wire `low` and 0 on wire `high`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows = [_row(context, builder, wires, arguments[0], row) for row in arguments[1:]]
        return _any_descent(builder, *(builder.load(row, align=8) for row in rows))

    return types.boolean(wires, types.intp, types.intp), emit


def _exchange(_: Any, wires: Any, low: Any, high: Any) -> Any:
    """Apply a comparator in every lane, and say whether it moved anything."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows = [_row(context, builder, wires, arguments[0], row) for row in arguments[1:]]
        first, second = (builder.load(row, align=8) for row in rows)
        builder.store(builder.and_(first, second), rows[0], align=8)
        builder.store(builder.or_(first, second), rows[1], align=8)
        return _any_descent(builder, first, second)

    return types.boolean(wires, types.intp, types.intp), emit


def _copy_row(_: Any, source: Any, source_row: Any, target: Any, target_row: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = builder.load(_row(context, builder, source, *arguments[:2]), align=8)
        builder.store(value, _row(context, builder, target, *arguments[2:]), align=8)
        return context.get_dummy_value()

    return types.none(source, types.intp, target, types.intp), emit


inverted, exchange, copy_row = intrinsic(_inverted), intrinsic(_exchange), intrinsic(_copy_row)
