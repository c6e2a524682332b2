"""Gini importance from extremely randomised trees (Geurts, Ernst and Wehenkel 2006). No tree is kept.

A cut lies midway between two rows drawn from the node. Unlike a uniform draw, that ignores outliers, and it
saves the pass that would find the node's range.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner, kernel

from .lanes import fetch_add, peek

_SMALLEST_NODE = 6


class _Grove(NamedTuple):
    matrix: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # per class
    rows: np.ndarray  # each node is a stretch of these, sorted by class
    spare: np.ndarray
    class_ends: np.ndarray
    class_weights: np.ndarray
    state: np.ndarray


@inline
def _draw(state: np.ndarray, below: int) -> np.int64:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(below) >> np.uint64(32))


@inline
def _gain(grove: _Grove, base: int, cut: float, start: int, classes: int) -> float:
    """The fall in weighted Gini impurity, or -1 when one side is empty."""
    left = right = left_squares = right_squares = squares = 0.0
    for which in range(classes):
        end, above = grove.class_ends[which], 0
        for at in range(start, end):
            above += peek(grove.matrix, base + peek(grove.rows, at)) > cut
        high, low = above * grove.class_weights[which], (end - start - above) * grove.class_weights[which]
        left, right, start = left + low, right + high, end
        left_squares, right_squares, squares = (
            left_squares + low * low,
            right_squares + high * high,
            squares + (low + high) ** 2,
        )
    return left_squares / left + right_squares / right - squares / (left + right) if left and right else -1.0


@inner
def _split(grove: _Grove, columns: np.ndarray, tries: int, start: int, end: int, gains: np.ndarray) -> int:
    """Credit the best of `tries` random cuts, and partition the node by it. Returns where, or `start` for a leaf."""
    rows, classes = grove.rows, 0
    for at in range(start, end):
        label = peek(grove.labels, peek(rows, at))
        grove.class_ends[classes], grove.class_weights[classes] = at + 1, peek(grove.weights, label)
        classes += at + 1 == end or peek(grove.labels, peek(rows, at + 1)) != label
    best, best_column, best_cut = -1.0, 0, np.float32(0)
    for attempt in range(3 * tries if classes > 1 else 0):
        if attempt >= tries and best >= 0:
            break
        column = columns[_draw(grove.state, len(columns))]
        base = column * grove.matrix.shape[1]
        a = peek(grove.matrix, base + peek(rows, start + _draw(grove.state, end - start)))
        b = peek(grove.matrix, base + peek(rows, start + _draw(grove.state, end - start)))
        cut = np.float32((a + b) / 2)
        gain = _gain(grove, base, cut, start, classes)
        if gain < 0:  # both rows held the node's largest value
            cut = np.nextafter(cut, np.float32(-np.inf))
            gain = _gain(grove, base, cut, start, classes)
        if gain > best:
            best, best_column, best_cut = gain, column, cut
    if best < 0:
        return start
    gains[best_column] += best
    low, high = start, 0
    for at in range(start, end):
        row = peek(rows, at)
        above = peek(grove.matrix, best_column * grove.matrix.shape[1] + row) > best_cut
        rows[np.uint64(low)] = grove.spare[np.uint64(high)] = row
        low, high = low + 1 - above, high + above
    for at in range(high):
        rows[low + at] = grove.spare[at]
    return low


@kernel
def _grow(
    grove: _Grove,
    by_class: np.ndarray,
    columns: np.ndarray,
    trees: int,
    tries: int,
    stack: np.ndarray,
    halt: np.ndarray,
    gains: np.ndarray,
) -> None:
    for _ in range(trees):
        if fetch_add(halt, 0, 0):
            return
        for at in range(len(by_class)):
            grove.rows[at] = by_class[at]
        start, depth, stack[0] = 0, 0, len(by_class)
        while depth >= 0:
            middle = start
            if stack[depth] - start >= _SMALLEST_NODE:
                middle = _split(grove, columns, tries, start, stack[depth], gains)
            if middle > start:
                depth += 1
                stack[depth] = middle
            else:
                start, depth = stack[depth], depth - 1


def importances(
    matrix: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    trees: int,
    seed: int,
    halt: np.ndarray,
) -> np.ndarray:
    """For each column of `matrix`, from trees on `rows` that may use `columns`."""
    room = np.empty((3, len(rows) + 1), np.int64)
    grove = _Grove(
        matrix,
        labels,
        weights,
        room[0],
        room[1],
        np.empty(len(weights), np.int64),
        np.empty(len(weights)),
        np.array([seed], np.uint64),
    )
    gains, by_class = np.zeros(len(matrix)), rows[np.argsort(labels[rows], kind="stable")]
    _grow(grove, by_class, columns, trees, max(round(len(columns) ** 0.5), min(len(columns), 3)), room[2], halt, gains)
    return gains
