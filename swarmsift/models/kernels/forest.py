"""Gini importance from extremely randomised trees (Geurts, Ernst and Wehenkel 2006). No tree is kept.

A threshold lies midway between two rows drawn from the node. Unlike a uniform draw, that ignores outliers,
and it saves the pass that would find the node's range.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner, kernel

from .arrays import peek
from .draws import random_below
from .signals import is_halted

_MIN_ROWS_TO_SPLIT = 6  # smaller nodes are many, and their splits are mostly noise
_MIN_TRIES = 3  # at each node; the square root of a handful of columns would leave almost no choice
_RETRY_FACTOR = 3  # a node is a leaf once this many times the usual tries have all left one side empty
_NO_SPLIT = -1.0  # below any real gain


class _Workspace(NamedTuple):
    """The data, and the state of the tree that is being grown."""

    matrix: np.ndarray  # (columns, rows)
    labels: np.ndarray  # (rows,)
    class_weights: np.ndarray  # (classes,)
    rows: np.ndarray  # row numbers; a node is a range of these, made of one run for each class that it holds
    right_rows: np.ndarray  # the right child's rows, while a node is partitioned
    run_ends: np.ndarray  # where each run of the current node ends in `rows`
    run_weights: np.ndarray  # the weight of each run's class
    random_state: np.ndarray  # one uint64


@inline
def _find_runs(work: _Workspace, start: int, end: int) -> int:
    """Record the runs of the node `rows[start:end]`, and count them."""
    runs = 0
    for at in range(start, end):
        label = peek(work.labels, peek(work.rows, at))
        work.run_ends[runs] = at + 1
        work.run_weights[runs] = peek(work.class_weights, label)
        run_is_over = at + 1 == end or peek(work.labels, peek(work.rows, at + 1)) != label
        runs += run_is_over
    return runs


@inline
def _random_value(work: _Workspace, column_start: int, start: int, end: int) -> float:
    """A column's value in a random row of the node."""
    row = peek(work.rows, start + random_below(work.random_state, end - start))
    return peek(work.matrix, column_start + row)


@inline
def _gain(work: _Workspace, column_start: int, threshold: float, start: int, runs: int) -> float:
    """The fall in weighted Gini impurity from splitting the node there, or _NO_SPLIT if one side is empty."""
    left_total = right_total = 0.0
    left_squares = right_squares = node_squares = 0.0
    for run in range(runs):
        end = work.run_ends[run]
        above = 0
        for at in range(start, end):
            above += peek(work.matrix, column_start + peek(work.rows, at)) > threshold
        left = (end - start - above) * work.run_weights[run]
        right = above * work.run_weights[run]
        left_total += left
        right_total += right
        left_squares += left * left
        right_squares += right * right
        node_squares += (left + right) ** 2
        start = end
    if left_total == 0 or right_total == 0:
        return _NO_SPLIT
    return left_squares / left_total + right_squares / right_total - node_squares / (left_total + right_total)


@inline
def _partition(work: _Workspace, column_start: int, threshold: float, start: int, end: int) -> int:
    """Move the node's rows above `threshold` to its end, keeping their order. Returns where they start."""
    left_end = start
    right_count = 0
    for at in range(start, end):
        row = peek(work.rows, at)
        above = peek(work.matrix, column_start + row) > threshold
        # Writing to both sides and advancing one avoids a branch that the processor could not predict.
        work.rows[np.uint64(left_end)] = row
        work.right_rows[np.uint64(right_count)] = row
        left_end += 1 - above
        right_count += above
    for at in range(right_count):
        work.rows[left_end + at] = work.right_rows[at]
    return left_end


@inner
def _split(work: _Workspace, columns: np.ndarray, tries: int, start: int, end: int, gains: np.ndarray) -> int:
    """Partition a node by the best of `tries` random splits, and add its gain to its column in `gains`.

    Returns where the right child starts, or `start` for a leaf.
    """
    runs = _find_runs(work, start, end)
    if runs == 1:
        return start
    best_gain = _NO_SPLIT
    best_column = 0
    best_threshold = np.float32(0)
    for attempt in range(_RETRY_FACTOR * tries):
        if attempt >= tries and best_gain >= 0:
            break
        column = columns[random_below(work.random_state, len(columns))]
        column_start = column * work.matrix.shape[1]
        first = _random_value(work, column_start, start, end)
        second = _random_value(work, column_start, start, end)
        threshold = np.float32((first + second) / 2)
        gain = _gain(work, column_start, threshold, start, runs)
        if gain < 0:  # both rows held the node's largest value
            threshold = np.nextafter(threshold, np.float32(-np.inf))
            gain = _gain(work, column_start, threshold, start, runs)
        if gain > best_gain:
            best_gain = gain
            best_column = column
            best_threshold = threshold
    if best_gain < 0:
        return start
    gains[best_column] += best_gain
    return _partition(work, best_column * work.matrix.shape[1], best_threshold, start, end)


@kernel
def _grow(
    work: _Workspace,
    by_class: np.ndarray,
    columns: np.ndarray,
    trees: int,
    tries: int,
    node_ends: np.ndarray,
    halt: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Grow each tree depth first. `node_ends` is a stack: the ends of the nodes that are still to be split."""
    for _ in range(trees):
        if is_halted(halt):
            return
        for at in range(len(by_class)):
            work.rows[at] = by_class[at]
        start = 0
        depth = 0
        node_ends[0] = len(by_class)
        while depth >= 0:
            end = node_ends[depth]
            middle = start
            if end - start >= _MIN_ROWS_TO_SPLIT:
                middle = _split(work, columns, tries, start, end, gains)
            if middle > start:  # go on with the left child
                depth += 1
                node_ends[depth] = middle
            else:  # a leaf: the next node starts where it ends
                start = end
                depth -= 1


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
    """The total gain of each column of `matrix` (columns, rows), in trees on `rows` that may use `columns`.

    `weights` has one weight for each class.
    """
    work = _Workspace(
        matrix=matrix,
        labels=labels,
        class_weights=weights,
        rows=np.empty(len(rows) + 1, np.int64),
        right_rows=np.empty(len(rows) + 1, np.int64),
        run_ends=np.empty(len(weights), np.int64),
        run_weights=np.empty(len(weights)),
        random_state=np.array([seed], np.uint64),
    )
    by_class = rows[np.argsort(labels[rows], kind="stable")]
    tries = max(round(len(columns) ** 0.5), min(len(columns), _MIN_TRIES))
    node_ends = np.empty(len(rows) + 1, np.int64)
    gains = np.zeros(len(matrix))
    _grow(work, by_class, columns, trees, tries, node_ends, halt, gains)
    return gains
