"""The matrix product, in tiles that fill the CPU's registers.

Each element sums its products in order, so its bits depend neither on the tiles nor on the other rows.
"""

from itertools import product
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neuro_repro.kernels.simd import LANES, ZERO, call, element, spread, vector_at

# Rows and vectors of a tile, widest first. It takes eight sums under way at once to keep a core busy.
AVX512_TILES, OTHER_TILES = ((4, 4), (4, 2), (8, 1)), ((4, 1),)


@intrinsic
def multiply_in_tiles(_: Any, a: Any, b: Any, out: Any, accumulate: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def shape(index: int, array: Any) -> Any:
            return cgutils.unpack_tuple(
                builder, context.make_array(array)(context, builder, args[index]).shape
            )

        def tile(rows: list[Any], columns: list[Any]) -> None:
            targets = [
                vector_at(context, builder, out, args[2], row, column)
                for row, column in product(rows, columns)
            ]
            sums = [cgutils.alloca_once_value(builder, ZERO) for _ in targets]
            with builder.if_then(args[3]):
                for total, target in zip(sums, targets, strict=True):
                    builder.store(builder.load(target, align=4), total)
            with cgutils.for_range(builder, shape(1, b)[0]) as inner:
                lines = [
                    builder.load(vector_at(context, builder, b, args[1], inner.index, column), align=4)
                    for column in columns
                ]
                factors = [
                    spread(builder, builder.load(element(context, builder, a, args[0], row, inner.index)))
                    for row in rows
                ]
                for total, terms in zip(sums, product(factors, lines), strict=True):
                    builder.store(call(builder, "fma", [*terms, builder.load(total)]), total)
            for total, target in zip(sums, targets, strict=True):
                builder.store(builder.load(total), target, align=4)

        height, width = shape(2, out)
        number = height.type
        last, done = builder.sub(height, number(1)), number(0)
        _, _, features = context.codegen().magic_tuple()
        for rows, vectors in AVX512_TILES if "+avx512f" in features else OTHER_TILES:
            step = number(vectors * LANES)
            end = builder.sub(width, builder.urem(width, step))
            with (
                cgutils.for_range_slice(builder, done, end, step) as (left, _),
                cgutils.for_range_slice(builder, number(0), height, number(rows)) as (top, _),
            ):
                # Past the end the last row is repeated, which is cheaper than a second loop.
                wanted = [builder.add(top, number(row)) for row in range(rows)]
                tile(
                    [builder.select(builder.icmp_signed("<", row, last), row, last) for row in wanted],
                    [builder.add(left, number(vector * LANES)) for vector in range(vectors)],
                )
            done = end

    return types.void(a, b, out, types.boolean), build
