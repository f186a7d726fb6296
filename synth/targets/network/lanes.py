"""Operations on rows of 512 bits, as LLVM vectors.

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

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)
_FLAGS = ir.VectorType(ir.IntType(1), WORDS)


def _row(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    words = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(words, _VECTOR.as_pointer()), [row])


def _two_rows(context: Any, builder: Any, array_type: Any, arguments: Any) -> tuple[Any, Any]:
    """The addresses and the values of the rows that follow the array in `arguments`."""
    rows = [_row(context, builder, array_type, arguments[0], row) for row in arguments[1:3]]
    return rows, [builder.load(row, align=8) for row in rows]


def _inverted_words(builder: Any, first: Any, second: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.and_(first, builder.not_(second)), _VECTOR(None))


def _any(builder: Any, flags: Any) -> Any:
    mask = ir.IntType(WORDS)
    return builder.icmp_unsigned("!=", builder.bitcast(flags, mask), mask(0))


def _inverted(_: Any, wires: Any, low: Any, high: Any) -> Any:
    """Whether any lane has 1 on wire `low` and 0 on wire `high`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        _, values = _two_rows(context, builder, wires, arguments)
        return _any(builder, _inverted_words(builder, *values))

    return types.boolean(wires, types.intp, types.intp), emit


def _inverted_bytes(_: Any, wires: Any, low: Any, high: Any) -> Any:
    """The same for each word, as a byte of 0 or 1. Adding results counts for all words at once."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        _, values = _two_rows(context, builder, wires, arguments)
        flags = _inverted_words(builder, *values)
        return builder.bitcast(builder.zext(flags, ir.VectorType(ir.IntType(8), WORDS)), _WORD)

    return types.int64(wires, types.intp, types.intp), emit


def _exchange(_: Any, wires: Any, low: Any, high: Any) -> Any:
    """Apply a comparator in every lane, and say whether it moved anything."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows, values = _two_rows(context, builder, wires, arguments)
        builder.store(builder.and_(*values), rows[0], align=8)
        builder.store(builder.or_(*values), rows[1], align=8)
        return _any(builder, _inverted_words(builder, *values))

    return types.boolean(wires, types.intp, types.intp), emit


def _exchange_in(_: Any, wires: Any, low: Any, high: Any, words: Any, always: Any) -> Any:
    """Apply a comparator, or swap the wires `always`, in the words whose bits `words` has set."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows, (first, second) = _two_rows(context, builder, wires, arguments)
        words, always = builder.bitcast(arguments[3], _FLAGS), arguments[4]
        lower = builder.select(always, second, builder.and_(first, second))
        higher = builder.select(always, first, builder.or_(first, second))
        builder.store(builder.select(words, lower, first), rows[0], align=8)
        builder.store(builder.select(words, higher, second), rows[1], align=8)
        return context.get_dummy_value()

    return types.none(wires, types.intp, types.intp, types.uint8, types.boolean), emit


def _copy_row(_: Any, source: Any, source_row: Any, target: Any, target_row: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = builder.load(_row(context, builder, source, *arguments[:2]), align=8)
        builder.store(value, _row(context, builder, target, *arguments[2:]), align=8)
        return context.get_dummy_value()

    return types.none(source, types.intp, target, types.intp), emit


def _fill_row(_: Any, target: Any, row: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        one = builder.insert_element(_VECTOR(None), arguments[2], _WORD(0))
        every = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WORDS)(None))
        builder.store(every, _row(context, builder, target, *arguments[:2]), align=8)
        return context.get_dummy_value()

    return types.none(target, types.intp, types.uint64), emit


inverted, inverted_bytes = intrinsic(_inverted), intrinsic(_inverted_bytes)
exchange, exchange_in = intrinsic(_exchange), intrinsic(_exchange_in)
copy_row, fill_row = intrinsic(_copy_row), intrinsic(_fill_row)
