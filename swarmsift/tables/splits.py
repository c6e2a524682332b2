"""Deals rows to folds: stratified, whole groups at a time, or in order of time.

scikit-learn's splitters cannot keep a tiny class in training or join groups with an order, and its grouped
one loops over the groups in Python.
"""

from dataclasses import dataclass

import numpy as np

from swarmsift.compiled import kernel

TRAIN_ONLY = -1
UNUSED = -2
_FEWEST_SAMPLED_PER_CLASS = 30


@dataclass(frozen=True)
class RowSet:
    """Rows to split. Those with one number in `groups` stay together."""

    strata: np.ndarray
    groups: np.ndarray
    order: np.ndarray | None

    def __getitem__(self, rows: np.ndarray) -> "RowSet":
        return RowSet(self.strata[rows], self.groups[rows], None if self.order is None else self.order[rows])

    def unsplittable_strata(self) -> np.ndarray:
        """Those whose rows all lie in one group."""
        sizes = np.bincount(self.strata)
        some_group = np.zeros(len(sizes), np.int64)
        some_group[self.strata] = self.groups
        elsewhere = np.bincount(self.strata, self.groups != some_group[self.strata])
        return np.flatnonzero((sizes > 0) & (elsewhere == 0))


@kernel
def _deal(
    labels: np.ndarray,
    rows: np.ndarray,
    ends: np.ndarray,
    shares: np.ndarray,
    held: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give each group to the fold that is furthest short of its share of the group's classes."""
    start = 0
    for end in ends:
        best, least, emptiest = 0, np.inf, np.inf
        for fold in range(len(shares)):
            fill, total = 0.0, held[fold, -1] / shares[fold]
            for row in rows[start:end]:
                have = held[fold, labels[row]]
                fill += (have + 0.5) / shares[fold] / held[-1, labels[row]] if have else 0
            if fill < least or (fill == least and total < emptiest):
                best, least, emptiest = fold, fill, total
        for row in rows[start:end]:
            out[row] = best
            held[best, labels[row]] += 1
            held[best, -1] += 1
        start = end


def _stratified(population: RowSet, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    _, group, sizes = np.unique(population.groups, return_inverse=True, return_counts=True)
    labels, class_sizes = population.strata, np.bincount(population.strata)
    group_class = np.zeros(len(sizes), np.int64)
    group_class[group] = labels
    turn = np.lexsort((rng.random(len(sizes)), group_class, -sizes))
    held = np.zeros((len(shares) + 1, len(class_sizes) + 1))
    held[-1, :-1] = class_sizes
    folds = np.empty(len(labels), np.int64)
    _deal(labels, np.argsort(np.argsort(turn)[group], kind="stable"), sizes[turn].cumsum(), shares, held, folds)
    return folds


def _in_order(order: np.ndarray, groups: np.ndarray, scheme: int | float | str) -> np.ndarray:
    earlier = np.searchsorted(np.sort(order), order)  # equal times share a rank, and so a block
    if isinstance(scheme, str):
        blocks = earlier
    elif isinstance(scheme, int):
        blocks = earlier * (scheme + 1) // len(order)
    else:
        blocks = (earlier >= round(len(order) * (1 - scheme))).astype(np.int64)
    first_block = np.full(groups.max() + 1, blocks.max())
    np.minimum.at(first_block, groups, blocks)
    # A group that goes on into a later block can be neither tested there nor trained on before its time.
    return np.where(blocks > first_block[groups], UNUSED, np.where(blocks > 0, blocks, TRAIN_ONLY))


def split(population: RowSet, scheme: int | float | str, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, TRAIN_ONLY or UNUSED. `scheme` is a fold count, one fold's share of the rows, or "loo"."""
    if population.order is not None:
        folds = _in_order(population.order, population.groups, scheme)
    else:
        rare = np.isin(population.strata, population.unsplittable_strata())
        movable = ~np.isin(population.groups, population.groups[rare])
        folds = np.full(len(rare), TRAIN_ONLY)
        if isinstance(scheme, str) or not movable.any():
            folds[movable] = population.groups[movable]
        elif isinstance(scheme, int):
            folds[movable] = _stratified(population[movable], np.ones(scheme), rng)
        else:
            folds[movable] = _stratified(population[movable], np.array([1 - scheme, scheme]), rng) - 1
    folds[folds >= 0] = np.unique(folds[folds >= 0], return_inverse=True)[1]
    return folds


def sample(labels: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` row numbers, in order, with the classes in proportion but no small one lost."""
    if len(labels) <= most:
        return np.arange(len(labels))
    sizes = np.bincount(labels)
    floor = np.minimum(sizes, min(_FEWEST_SAMPLED_PER_CLASS, most // (2 * len(sizes))))
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    urgency = np.where(rank < np.repeat(floor, sizes), -1, rank / np.repeat(sizes, sizes))
    return np.sort(by_class[np.argsort(urgency, kind="stable")[:most]])
