"""Squared distances and kernel values between rows, 16 at a time.

A candidate's columns are first packed as [block of 16 rows][column][lane], so that a pass over the
rows reads memory in order.
"""

import numpy as np

from swarmsift.compiled import inline, inner

from .lanes import WIDTH, Lanes, if_less, largest, load, maximum, multiply_add, peek, power_of_two, splat, store

LINEAR = 0.0  # the gamma that asks for the linear kernel
_SMALLEST_EXPONENT = -60.0  # smaller kernel values would turn into slow denormal numbers


@inline
def padded(count: int) -> int:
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
    """Spare lanes repeat the last row."""
    dims, last = len(columns), len(rows) - 1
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
def row_start(row: int, dims: int) -> int:
    return (row & -WIDTH) * dims + (row & (WIDTH - 1))


@inline
def to_one_row(blocks: np.ndarray, block: int, rows: np.ndarray, row: int, dims: int) -> Lanes:
    total, start = splat(0), row_start(row, dims)
    for step in range(0, dims * WIDTH, WIDTH):
        gap = load(blocks, block * dims + step) - peek(rows, start + step)
        total = multiply_add(gap, gap, total)
    return total


@inline
def to_four_rows(
    blocks: np.ndarray, block: int, rows: np.ndarray, which: tuple[int, int, int, int], dims: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Bit for bit what `to_one_row` gives, with a quarter of the loads."""
    a, b = row_start(which[0], dims), row_start(which[1], dims)
    c, d = row_start(which[2], dims), row_start(which[3], dims)
    to_a = to_b = to_c = to_d = splat(0)
    for step in range(0, dims * WIDTH, WIDTH):
        values = load(blocks, block * dims + step)
        gap = values - peek(rows, a + step)
        to_a = multiply_add(gap, gap, to_a)
        gap = values - peek(rows, b + step)
        to_b = multiply_add(gap, gap, to_b)
        gap = values - peek(rows, c + step)
        to_c = multiply_add(gap, gap, to_c)
        gap = values - peek(rows, d + step)
        to_d = multiply_add(gap, gap, to_d)
    return to_a, to_b, to_c, to_d


@inner
def square_norms(packed: np.ndarray, size: int, dims: int, out: np.ndarray) -> float:
    """Returns the largest."""
    longest = splat(0)
    for block in range(0, size, WIDTH):
        norms = splat(0)
        for step in range(0, dims * WIDTH, WIDTH):
            values = load(packed, block * dims + step)
            norms = multiply_add(values, values, norms)
        store(out, block, norms)
        longest = maximum(norms, longest)
    return largest(longest)


@inline
def _from_product(product: Lanes, norms: np.ndarray, block: int, row: int) -> Lanes:
    return maximum(multiply_add(product, -2, load(norms, block) + peek(norms, row)), 0)


@inline
def to_next_four(
    packed: np.ndarray, block: int, row: int, dims: int, norms: np.ndarray
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """From a block to four rows in a run. Given `norms`, it works from dot products: twice as fast, but
    exact only to about a millionth of the norms."""
    if not len(norms):
        return to_four_rows(packed, block, packed, (row, row + 1, row + 2, row + 3), dims)
    start = row_start(row, dims)
    a = b = c = d = splat(0)
    for step in range(0, dims * WIDTH, WIDTH):
        values, at = load(packed, block * dims + step), start + step
        a, b = multiply_add(values, peek(packed, at), a), multiply_add(values, peek(packed, at + 1), b)
        c, d = multiply_add(values, peek(packed, at + 2), c), multiply_add(values, peek(packed, at + 3), d)
    return (
        _from_product(a, norms, block, row),
        _from_product(b, norms, block, row + 1),
        _from_product(c, norms, block, row + 2),
        _from_product(d, norms, block, row + 3),
    )


@inline
def similarity(squared: Lanes, gamma: float, shift: float) -> Lanes:
    """exp(-gamma * squared) - shift, or -squared / 2 for the linear kernel.

    An SVM's multipliers sum to zero, so a constant changes no decision, and -squared / 2 decides as the dot
    product does. A shift of 1 keeps the digits of a kernel that is close to 1 everywhere.
    """
    if gamma == LINEAR:
        return squared * -0.5
    power = maximum(squared * -gamma, _SMALLEST_EXPONENT)
    twos = multiply_add(power, 1.44269504, 12582912.0) - 12582912.0  # adding 1.5 * 2^23 rounds to a whole number
    rest = multiply_add(twos, -0.69314718056, power)
    series = multiply_add(rest, 1 / 5040, 1 / 720)
    series = multiply_add(multiply_add(series, rest, 1 / 120), rest, 1 / 24)
    series = multiply_add(multiply_add(series, rest, 1 / 6), rest, 1 / 2)
    scale = if_less(_SMALLEST_EXPONENT, power, power_of_two(twos), 0)
    return multiply_add(multiply_add(series * rest, rest, rest), scale, scale - shift)
