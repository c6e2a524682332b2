"""Least-squares boosting of small trees on binned columns (Friedman 2002), for all outputs at once.

LightGBM spends longer setting up a fit of this size than this takes to finish it.

A row's residuals lie in one vector of lanes, with 1 in the last, so that a weighted sum of rows holds their weight
too. Nodes are numbered as in a heap: the root is 1, and node n has the children 2n and 2n + 1.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.compiled import inline, inner, kernel
from swarmsift.models.kernels.arrays import peek
from swarmsift.models.kernels.draws import draw_to_front
from swarmsift.models.kernels.lanes import (
    WIDTH,
    Lanes,
    first_lanes,
    in_lane,
    load,
    splat,
    store,
    total,
)

from .columns import bands
from .ridge import Opinion

_TREES = 60
_LEARNING_RATE = 0.12
_DEPTH = 3
_FIRST_LEAF = 2**_DEPTH
_NODES = 2 * _FIRST_LEAF
_MOST_BINS = 32
_FEWEST_BINS = 12
_ROWS_PER_BIN = 20
_PRIOR_ROWS = 8.0  # a node's value is shrunk as if it had this many more rows, with no residual
_FEWEST_ROWS = 3.0  # on each side of a split
# The columns that a node tries.
_TRIED_SHARE = 0.3
_FEWEST_TRIED = 4
_MOST_TRIED = 90
_WEIGHT_LANE = WIDTH - 1


class _Workspace(NamedTuple):
    bins: np.ndarray  # uint8 (rows, columns)
    residuals: np.ndarray  # float32 (rows, WIDTH)
    weights: np.ndarray  # float32 (training rows,)
    rows: np.ndarray  # the training rows; a node is a range of these
    columns: np.ndarray  # those that a node tries come first
    histograms: np.ndarray  # float32 (tried columns, bins, WIDTH)
    random_state: np.ndarray
    # The tree that is being grown, by node.
    starts: np.ndarray
    ends: np.ndarray
    split_columns: np.ndarray
    last_left_bins: np.ndarray
    values: np.ndarray  # float32 (nodes, WIDTH)
    sums: np.ndarray  # float32 (nodes, WIDTH), over all the training rows


@inline
def _value(sums: Lanes, weight: float) -> Lanes:
    """What a node with these weighted sums predicts."""
    return first_lanes(sums, _WEIGHT_LANE, 0) * np.float32(1 / (weight + _PRIOR_ROWS))


@inline
def _fill_histograms(work: _Workspace, node: int) -> Lanes:
    """Returns the node's weighted sums."""
    n_tried, n_bins, _ = work.histograms.shape
    n_columns = len(work.columns)
    for cell in range(n_tried * n_bins):
        store(work.histograms, cell * WIDTH, 0)
    sums = splat(0)
    for at in range(work.starts[node], work.ends[node]):
        row = peek(work.rows, at)
        weighted = load(work.residuals, row * WIDTH) * peek(work.weights, row)
        sums = sums + weighted
        for tried in range(n_tried):
            cell = (tried * n_bins + peek(work.bins, row * n_columns + peek(work.columns, tried))) * WIDTH
            store(work.histograms, cell, load(work.histograms, cell) + weighted)
    return sums


@inner
def _choose_split(work: _Workspace, node: int) -> None:
    """Set the node's split and its children's values. Without a good split, every row goes left."""
    n_tried, n_bins, _ = work.histograms.shape
    draw_to_front(work.random_state, work.columns, n_tried)
    sums = _fill_histograms(work, node)
    weight = in_lane(sums, _WEIGHT_LANE)
    best_fit = total(_value(sums, weight) * sums)
    best_left, best_weight = sums, weight
    work.split_columns[node] = 0
    work.last_left_bins[node] = _MOST_BINS
    for tried in range(n_tried):
        left, left_weight = splat(0), np.float32(0)
        for number in range(n_bins - 1):
            cell = (tried * n_bins + number) * WIDTH
            added = peek(work.histograms, cell + _WEIGHT_LANE)
            if added == 0:
                continue
            left = left + load(work.histograms, cell)
            left_weight += added
            right, right_weight = sums - left, weight - left_weight
            if min(left_weight, right_weight) < _FEWEST_ROWS:
                continue
            fit = total(_value(left, left_weight) * left + _value(right, right_weight) * right)
            if fit > best_fit:
                best_fit, best_left, best_weight = fit, left, left_weight
                work.split_columns[node] = work.columns[tried]
                work.last_left_bins[node] = number
    store(work.values, 2 * node * WIDTH, _value(best_left, best_weight))
    store(work.values, (2 * node + 1) * WIDTH, _value(sums - best_left, weight - best_weight))


@inline
def _goes_right(work: _Workspace, node: int, row: int) -> bool:
    cell = row * len(work.columns) + peek(work.split_columns, node)
    return peek(work.bins, cell) > peek(work.last_left_bins, node)


@inline
def _partition(work: _Workspace, node: int) -> None:
    middle = work.starts[node]
    for at in range(work.starts[node], work.ends[node]):
        row = peek(work.rows, at)
        work.rows[np.uint64(at)] = peek(work.rows, middle)
        work.rows[np.uint64(middle)] = row
        middle += 1 - _goes_right(work, node, row)
    work.starts[2 * node], work.ends[2 * node] = work.starts[node], middle
    work.starts[2 * node + 1], work.ends[2 * node + 1] = middle, work.ends[node]


@inner
def _apply_tree(work: _Workspace, importances: np.ndarray) -> None:
    """Take the tree's step off every residual, and credit each split with what it gains.

    The gain is over all training rows. Half of them had no say in the split, which tempers a lucky one.
    """
    for leaf in range(_FIRST_LEAF, _NODES):
        store(work.sums, leaf * WIDTH, 0)
    for row in range(len(work.residuals)):
        node = 1
        for _ in range(_DEPTH):
            node = 2 * node + _goes_right(work, node, row)
        residual = load(work.residuals, row * WIDTH)
        if row < len(work.weights):
            store(work.sums, node * WIDTH, load(work.sums, node * WIDTH) + residual * peek(work.weights, row))
        store(work.residuals, row * WIDTH, residual - load(work.values, node * WIDTH) * _LEARNING_RATE)
    for node in range(_FIRST_LEAF - 1, 0, -1):
        sums = splat(0)
        for child in (2 * node, 2 * node + 1):
            sums = sums + load(work.sums, child * WIDTH)
            step = load(work.values, child * WIDTH) - load(work.values, node * WIDTH)
            if work.last_left_bins[node] < _MOST_BINS:
                importances[work.split_columns[node]] += total(step * load(work.sums, child * WIDTH))
        store(work.sums, node * WIDTH, sums)


@kernel
def _boost(work: _Workspace, importances: np.ndarray) -> None:
    work.ends[1] = (len(work.rows) + 1) // 2
    for _ in range(_TREES):
        draw_to_front(work.random_state, work.rows, work.ends[1])
        for node in range(1, _FIRST_LEAF):
            _choose_split(work, node)
            if 2 * node < _FIRST_LEAF:
                _partition(work, node)
        _apply_tree(work, importances)


def stepped(ranks: np.ndarray, targets: np.ndarray, weights: np.ndarray, seed: int) -> tuple[Opinion, np.ndarray]:
    """As `linear`, and the residuals of the training rows."""
    n_columns, n_rows = ranks.shape
    n_train, n_outputs = targets.shape
    residuals = np.zeros((n_rows, WIDTH), np.float32)  # a held-out row ends at minus its prediction
    residuals[:n_train, :n_outputs] = targets
    residuals[:, _WEIGHT_LANE] = 1
    n_tried = min(max(int(n_columns * _TRIED_SHARE), _FEWEST_TRIED), _MOST_TRIED, n_columns)
    n_bins = min(max(n_train // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    work = _Workspace(
        bins=np.ascontiguousarray(bands(ranks, n_bins).T),
        residuals=residuals,
        weights=weights.astype(np.float32),
        rows=np.arange(n_train),
        columns=np.arange(n_columns),
        histograms=np.empty((n_tried, n_bins, WIDTH), np.float32),
        random_state=np.array([seed], np.uint64),
        starts=np.zeros(_NODES, np.int64),
        ends=np.zeros(_NODES, np.int64),
        split_columns=np.zeros(_NODES, np.int64),
        last_left_bins=np.zeros(_NODES, np.int64),
        values=np.zeros((_NODES, WIDTH), np.float32),
        sums=np.zeros((_NODES, WIDTH), np.float32),
    )
    importances = np.zeros(n_columns)
    _boost(work, importances)
    return Opinion(np.maximum(importances, 0), -residuals[n_train:, :n_outputs]), residuals[:n_train, :n_outputs]
