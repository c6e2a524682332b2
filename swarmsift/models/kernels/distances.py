"""Squared distances and kernel values between rows, for a block of 16 rows at a time.

A candidate's columns are first packed as (blocks, dims, 16), so that a pass over the rows reads memory in
order. `dims` is the number of packed columns, and a block goes by the number of its first row.
"""

import numpy as np

from swarmsift.compiled import inline, inner

from .arrays import local_array, peek
from .lanes import (
    SUMS_AT_ONCE,
    WIDTH,
    Lanes,
    if_less,
    largest,
    load,
    maximum,
    multiply_add,
    power_of_two,
    splat,
    store,
)

LINEAR = 0.0  # the gamma that asks for the linear kernel
_SUM_CELLS = SUMS_AT_ONCE * WIDTH
_SMALLEST_EXPONENT = -60.0  # smaller kernel values would turn into slow denormal numbers
_LOG2_E = 1.44269504
_LN_2 = 0.69314718056
_ROUNDER = 1.5 * 2**23  # a float32 of this size has no fraction, so adding it and taking it off rounds


@inline
def padded(count: int) -> int:
    """`count` rounded up to whole blocks."""
    return (count + WIDTH - 1) & -WIDTH


@inner
def selected_columns(mask: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> int:
    """List the matrix columns of the features in `mask` (a categorical one has several) and count them."""
    count = 0
    for feature in range(len(mask)):
        if mask[feature]:
            for column in range(offsets[feature], offsets[feature + 1]):
                out[count] = column
                count += 1
    return count


@inner
def pack(matrix: np.ndarray, columns: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Pack these columns and rows of `matrix` (columns, rows) into `out`. Spare lanes repeat the last row."""
    dims = len(columns)
    last = len(rows) - 1
    for dim in range(dims):
        source = columns[dim] * matrix.shape[1]
        for block in range(0, len(rows), WIDTH):
            target = np.uint64(block * dims + dim * WIDTH)
            if block + WIDTH <= last:
                for lane in range(WIDTH):
                    out[target + np.uint64(lane)] = peek(matrix, source + peek(rows, block + lane))
            else:
                for lane in range(WIDTH):
                    out[target + np.uint64(lane)] = peek(matrix, source + peek(rows, min(block + lane, last)))


@inline
def _row_start(row: int, dims: int) -> int:
    """Where a packed row's first value is. Its others follow WIDTH apart."""
    block = row & -WIDTH
    lane = row & (WIDTH - 1)
    return block * dims + lane


@inline
def _add_square(difference: Lanes, total: Lanes) -> Lanes:
    return multiply_add(difference, difference, total)


@inline
def to_one_row(blocks: np.ndarray, block: int, rows: np.ndarray, row: int, dims: int) -> Lanes:
    """Squared distances from a block of `blocks` to a row of `rows`. Both arrays are packed."""
    start = _row_start(row, dims)
    total = splat(0)
    for step in range(0, dims * WIDTH, WIDTH):
        total = _add_square(load(blocks, block * dims + step) - peek(rows, start + step), total)
    return total


@inline
def to_several_rows(
    packed: np.ndarray, block: int, which: np.ndarray, dims: int, out: np.ndarray, cell: int, stride: int
) -> None:
    """Bit for bit what `to_one_row` gives for each of the SUMS_AT_ONCE rows `which`, with far fewer loads.

    They are written to `out` from that cell on, `stride` apart.
    """
    totals = local_array(_SUM_CELLS, np.float32)
    for step in range(0, dims * WIDTH, WIDTH):
        values = load(packed, block * dims + step)
        for at in range(SUMS_AT_ONCE):
            difference = values - peek(packed, _row_start(peek(which, at), dims) + step)
            store(totals, at * WIDTH, _add_square(difference, load(totals, at * WIDTH)))
    for at in range(SUMS_AT_ONCE):
        store(out, cell + at * stride, load(totals, at * WIDTH))


@inner
def square_norms(packed: np.ndarray, size: int, dims: int, out: np.ndarray) -> float:
    """Write the squared norm of each of the `size` packed rows to `out`, and return the largest."""
    longest = splat(0)
    for block in range(0, size, WIDTH):
        norms = splat(0)
        for step in range(0, dims * WIDTH, WIDTH):
            norms = _add_square(load(packed, block * dims + step), norms)
        store(out, block, norms)
        longest = maximum(norms, longest)
    return largest(longest)


@inline
def _from_dot_products(
    packed: np.ndarray, block: int, first: int, dims: int, norms: np.ndarray, out: np.ndarray, cell: int, stride: int
) -> None:
    """As `to_several_rows` for the rows from `first` on, as |x|² + |y|² - 2 x·y."""
    start = _row_start(first, dims)
    products = local_array(_SUM_CELLS, np.float32)
    for step in range(0, dims * WIDTH, WIDTH):
        values = load(packed, block * dims + step)
        for at in range(SUMS_AT_ONCE):
            product = multiply_add(values, peek(packed, start + step + at), load(products, at * WIDTH))
            store(products, at * WIDTH, product)
    for at in range(SUMS_AT_ONCE):
        squared = multiply_add(load(products, at * WIDTH), -2, load(norms, block) + peek(norms, first + at))
        store(out, cell + at * stride, maximum(squared, 0))  # rounding could take it below


@inline
def measure_tile(
    packed: np.ndarray, block: int, other: int, dims: int, norms: np.ndarray, out: np.ndarray, cell: int, stride: int
) -> None:
    """Squared distances between two blocks: from that cell of `out` on, a line for each row of `other`.

    Unless `norms` is empty it works from dot products: faster, but exact only to a millionth of the squared norms.
    """
    which = local_array(SUMS_AT_ONCE, np.int64)
    for line in range(0, WIDTH, SUMS_AT_ONCE):
        if len(norms) > 0:
            _from_dot_products(packed, block, other + line, dims, norms, out, cell + line * stride, stride)
        else:
            for at in range(SUMS_AT_ONCE):
                which[at] = other + line + at
            to_several_rows(packed, block, which, dims, out, cell + line * stride, stride)


@inline
def _expm1_near_zero(x: Lanes) -> Lanes:
    """exp(x) - 1 by Taylor's series up to x⁷, which is enough for float32 while |x| <= ln(2) / 2."""
    series = multiply_add(x, 1 / 5040, 1 / 720)
    series = multiply_add(series, x, 1 / 120)
    series = multiply_add(series, x, 1 / 24)
    series = multiply_add(series, x, 1 / 6)
    series = multiply_add(series, x, 1 / 2)
    return multiply_add(series * x, x, x)


@inline
def similarity(squared: Lanes, gamma: float, shift: float) -> Lanes:
    """Kernel values from squared distances: exp(-gamma * squared) - shift, or -squared / 2 for the linear kernel.

    An SVM's multipliers sum to zero, so a constant changes no decision, and -squared / 2 decides as the dot
    product does. A shift of 1 keeps the digits of a kernel that is close to 1 everywhere.
    """
    if gamma == LINEAR:
        return squared * -0.5
    exponent = maximum(squared * -gamma, _SMALLEST_EXPONENT)
    # exp(exponent) is 2^whole * exp(remainder).
    whole = multiply_add(exponent, _LOG2_E, _ROUNDER) - _ROUNDER
    remainder = multiply_add(whole, -_LN_2, exponent)
    scale = if_less(_SMALLEST_EXPONENT, exponent, power_of_two(whole), 0)
    return multiply_add(_expm1_near_zero(remainder), scale, scale - shift)
