"""Forward and backward of one network's layers, on rows of distinct patches.

A layer's input is a matrix with one row for each distinct vector, and its `weights` a matrix
[taps * inputs + 1, outputs] whose last row is the bias. A tap is one position in the kernel.
"""

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.layout import OFFSET, OUTPUTS, WEIGHT_ROWS
from neuro_repro.kernels.matrix import (
    clear,
    gather_rows,
    multiply,
    repeat_row,
    scatter_rows,
    sum_groups,
    sum_rows,
    transpose,
    view,
)
from neuro_repro.kernels.simd import (
    LANES,
    absolute,
    add,
    full,
    load,
    maximum,
    store,
    subtract,
    times,
    where_greater,
    zeros,
)

ROUNDING = 2.0**-20  # of a sum, as a share of the sizes of its terms: 16 times that of one addition


@kernel
def layer_weights(flat: Array, table: Array, layer: int) -> Array:
    return view(flat, table[layer, OFFSET], table[layer, WEIGHT_ROWS], table[layer, OUTPUTS])


@kernel
def dense_forward(x: Array, weights: Array, y: Array) -> None:
    repeat_row(weights[-1:], y)
    multiply(x, weights[:-1], y, True)


@kernel
def input_gradient(weights: Array, dy: Array, dx: Array, scratch: Array) -> None:
    transposed = view(scratch, 0, weights.shape[1], weights.shape[0])
    transpose(weights, transposed)
    multiply(dy, transposed, dx, False)


@kernel
def dense_backward(x: Array, weights: Array, dy: Array, dweights: Array, dx: Array, scratch: Array) -> None:
    multiply(x.T, dy, dweights[:-1], False)
    sum_rows(dy, dweights[-1:])
    input_gradient(weights[:-1], dy, dx, scratch)


@kernel
def _pair_matrices(x: Array, y: Array, pairs: int, scratch: Array) -> tuple[Array, Array, Array]:
    """Room for each pair's input and product, and the rest of `scratch`."""
    inputs = view(scratch, 0, pairs, x.shape[1])
    products = view(scratch, inputs.size, pairs, y.shape[1])
    return inputs, products, scratch[inputs.size + products.size :]


@kernel
def patch_forward(
    x: Array, weights: Array, taps: Array, pair_rows: Array, terms: Array, y: Array, scratch: Array
) -> None:
    """A convolution, or a linear layer over a whole feature map.

    Each distinct pair of input row and tap is multiplied once: pairs taps[k]:taps[k + 1] belong to
    tap k, the most common first. Every output starts as the sum of the most common pairs, and
    `terms` groups, by output, the pairs that differ from it.
    """
    inputs, products, _ = _pair_matrices(x, y, len(pair_rows), scratch)
    gather_rows(x, pair_rows, inputs)
    width = (len(weights) - 1) // (len(taps) - 1)
    repeat_row(weights[-1:], y[:1])
    for tap in range(len(taps) - 1):
        first, end = taps[tap], taps[tap + 1]
        multiply(inputs[first:end], weights[tap * width : (tap + 1) * width], products[first:end], False)
        for j in range(0, y.shape[1], LANES):
            common = load(products, first, j)
            store(y, 0, j, add(load(y, 0, j), common))
            for pair in range(first + 1, end):
                store(products, pair, j, subtract(load(products, pair, j), common))
    sum_groups(products, terms, y, y)


@kernel
def _common_gradients(taps: Array, dy: Array, dbias: Array, dproducts: Array) -> None:
    """Fills `dbias`, and for each tap's most common pair what the others leave of it.

    If that is no more than rounding, it is 0. Adam would scale such a trace up, and move a weight that has no
    gradient.
    """
    for j in range(0, dy.shape[1], LANES):
        total = size = zeros()
        for row in range(len(dy)):
            total, size = add(total, load(dy, row, j)), add(size, absolute(load(dy, row, j)))
        store(dbias, 0, j, total)
        rounding = times(full(ROUNDING), size)
        for tap in range(len(taps) - 1):
            rest = total
            for pair in range(taps[tap] + 1, taps[tap + 1]):
                rest = subtract(rest, load(dproducts, pair, j))
            store(dproducts, taps[tap], j, where_greater(rounding, absolute(rest), zeros(), rest))


@kernel
def patch_backward(
    x: Array,
    weights: Array,
    taps: Array,
    pair_rows: Array,
    users: Array,
    dy: Array,
    dweights: Array,
    dx: Array,
    scratch: Array,
) -> None:
    """`users` groups the same terms by pair. A `dx` without rows asks for no gradient of the input."""
    inputs, dproducts, rest = _pair_matrices(x, dy, len(pair_rows), scratch)
    gather_rows(x, pair_rows, inputs)
    width = (len(weights) - 1) // (len(taps) - 1)
    dbias = dweights[-1:]
    clear(dbias)
    sum_groups(dy, users, dbias, dproducts)
    _common_gradients(taps, dy, dbias, dproducts)
    for tap in range(len(taps) - 1):
        first, end = taps[tap], taps[tap + 1]
        top, bottom = tap * width, (tap + 1) * width
        multiply(inputs[first:end].T, dproducts[first:end], dweights[top:bottom], False)
        if len(dx):  # This tap's inputs are spent, so their gradients take their place.
            input_gradient(weights[top:bottom], dproducts[first:end], inputs[first:end], rest)
    if len(dx):
        clear(dx)
        scatter_rows(inputs, pair_rows, dx)


@kernel
def pool_forward(x: Array, windows: Array, y: Array) -> None:
    for j in range(0, y.shape[1], LANES):
        for row in range(len(y)):
            largest = load(x, windows[row, 0], j)
            for tap in range(1, windows.shape[1]):
                largest = maximum(largest, load(x, windows[row, tap], j))
            store(y, row, j, largest)


@kernel
def pool_backward(x: Array, windows: Array, y: Array, dy: Array, dx: Array) -> None:
    """As in torch, the first of several equal maxima gets the gradient."""
    clear(dx)
    for j in range(0, y.shape[1], LANES):
        for row in range(len(y)):
            largest, unspent = load(y, row, j), load(dy, row, j)
            for tap in range(windows.shape[1]):
                source = windows[row, tap]
                value = load(x, source, j)
                share = where_greater(largest, value, zeros(), unspent)
                store(dx, source, j, add(load(dx, source, j), share))
                unspent = where_greater(largest, value, unspent, zeros())
