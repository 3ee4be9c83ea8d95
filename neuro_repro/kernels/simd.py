"""Vectors of 16 floats for numba.

Spelling out each fused multiply-add fixes the order of the arithmetic, so these run at the
CPU's peak and still give the same bits everywhere, which `fastmath` does not.
Nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16

_INT = ir.IntType(32)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
ZERO = ir.Constant(VECTOR, None)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


vector = VectorType()


def element(context: Any, builder: Any, array_type: Any, array: Any, *indices: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, view, indices, wraparound=False)


def vector_at(context: Any, builder: Any, array_type: Any, array: Any, *indices: Any) -> Any:
    return builder.bitcast(element(context, builder, array_type, array, *indices), VECTOR.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def spread(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(ZERO, value, _INT(0)), ZERO, [0] * LANES)


@intrinsic
def address(_: Any, array: Any, offset: Any) -> Any:
    """A pointer into a flat array. Views made from it cost no reference counting."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return element(context, builder, array, *args)

    return types.CPointer(array.dtype)(array, types.intp), build


@intrinsic
def prefetch(_: Any, flat: Any, offset: Any) -> Any:
    """Starts to bring an element's cache line in. An offset outside the array does no harm."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = builder.bitcast(element(context, builder, flat, *args), ir.IntType(8).as_pointer())
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])  # to read, to keep, as data

    return types.void(flat, types.intp), build


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(vector_at(context, builder, matrix, *args), align=4)

    return vector(matrix, types.intp, types.intp), build


@intrinsic
def load_within(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Like `load`, with zeros past the end of the row."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = vector_at(context, builder, matrix, *args)
        width = builder.extract_value(context.make_array(matrix)(context, builder, args[0]).shape, 1)
        left = spread(builder, builder.sitofp(builder.sub(width, args[2]), ir.FloatType()))
        inside = builder.fcmp_ordered("<", ir.Constant(VECTOR, list(map(float, range(LANES)))), left)
        return call(builder, "masked.load", [pointer, _INT(4), inside, ZERO], ".p0")

    return vector(matrix, types.intp, types.intp), build


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = vector_at(context, builder, matrix, *args[:3])
        # Unfenced, LLVM turns an in-place ReLU into masked stores, which are eight times slower on AMD.
        value = call(builder, "arithmetic.fence", [args[3]])
        builder.store(value, pointer, align=4)

    return types.void(matrix, types.intp, types.intp, vector), build


@intrinsic
def splat(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """One element in every lane."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return spread(builder, builder.load(element(context, builder, matrix, *args)))

    return vector(matrix, types.intp, types.intp), build


@intrinsic
def full(_: Any, value: Any) -> Any:
    return vector(types.float32), lambda _, builder, __, args: spread(builder, args[0])


@intrinsic
def zeros(_: Any) -> Any:
    return vector(), lambda *_: ZERO


def call(builder: Any, name: str, args: Any, suffix: str = "") -> Any:
    function_type = ir.FunctionType(VECTOR, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(
        builder.module, function_type, f"llvm.{name}.v{LANES}f32{suffix}"
    )
    return builder.call(function, args)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""
    return vector(vector, vector, vector), lambda _, builder, __, args: call(builder, "fma", args)


def _unary(name: str) -> Any:
    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        return vector(vector), lambda _, builder, __, args: call(builder, name, args)

    return apply


def _binary(operation: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return vector(vector, vector), lambda _, builder, __, args: operation(builder, *args)

    return apply


absolute, sqrt = _unary("fabs"), _unary("sqrt")
times = _binary(lambda builder, a, b: builder.fmul(a, b))
divide = _binary(lambda builder, a, b: builder.fdiv(a, b))
add = _binary(lambda builder, a, b: builder.fadd(a, b))
subtract = _binary(lambda builder, a, b: builder.fsub(a, b))
# A NaN in the second operand comes through, so a ReLU does not hide divergence.
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return vector(vector, vector, vector, vector), build


@intrinsic
def transpose_block(_: Any, source: Any, row: Any, column: Any, target: Any) -> Any:
    """Writes the 8x8 block of `source` at (row, column), transposed, to `target` at (column, row)."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def line(array_type: Any, array: Any, top: Any, left: Any, index: int) -> Any:
            pointer = element(context, builder, array_type, array, builder.add(top, top.type(index)), left)
            return builder.bitcast(pointer, ir.VectorType(ir.FloatType(), 8).as_pointer())

        lines = [builder.load(line(source, args[0], args[1], args[2], i), align=4) for i in range(8)]
        for size in (4, 2, 1):  # Swap the off-diagonal sub-blocks of each size.
            upper = [8 + lane - size if lane & size else lane for lane in range(8)]
            lower = [8 + lane if lane & size else lane + size for lane in range(8)]
            lines = [
                _shuffle(builder, lines[i & ~size], lines[i | size], lower if i & size else upper)
                for i in range(8)
            ]
        for i in range(8):
            builder.store(lines[i], line(target, args[3], args[2], args[1], i), align=4)

    return types.void(source, types.intp, types.intp, target), build
