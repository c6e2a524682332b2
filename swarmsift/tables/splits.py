"""Assigns rows to folds: stratified, whole groups at a time, or in order of time.

scikit-learn's splitters cannot keep a tiny class in training or join groups with an order, and its grouped
one loops over the groups in Python.
"""

from dataclasses import dataclass

import numpy as np

from swarmsift.compiled import kernel

TRAIN_ONLY = -1  # in place of a fold: the row is never held out
UNUSED = -2  # the row is neither trained on nor held out
_MIN_SAMPLED_PER_STRATUM = 30  # so that a rare class still has several rows in each fold


@dataclass(frozen=True)
class RowSet:
    """Rows to split. Each array is (rows,)."""

    strata: np.ndarray  # numbers from 0, such as classes, which folds get in proportion
    groups: np.ndarray  # rows with the same number stay together
    order: np.ndarray | None  # times, if a fold may train on earlier rows only

    def __getitem__(self, rows: np.ndarray) -> "RowSet":
        return RowSet(self.strata[rows], self.groups[rows], None if self.order is None else self.order[rows])

    def unsplittable_strata(self) -> np.ndarray:
        """The strata whose rows all lie in one group, so that holding out any would leave none to train on."""
        sizes = np.bincount(self.strata)
        one_group = np.zeros(len(sizes), np.int64)  # any one of each stratum's groups
        one_group[self.strata] = self.groups
        rows_elsewhere = np.bincount(self.strata, self.groups != one_group[self.strata])
        return np.flatnonzero((sizes > 0) & (rows_elsewhere == 0))


@kernel
def _assign_groups(
    strata: np.ndarray,
    stratum_sizes: np.ndarray,
    rows: np.ndarray,
    group_ends: np.ndarray,
    shares: np.ndarray,
    counts: np.ndarray,
    fold_sizes: np.ndarray,
    folds: np.ndarray,
) -> None:
    """Give each group in turn to the fold that is furthest short of its share of the group's strata.

    `rows` lists the groups one after another. Ties go to the fold with the fewest rows for its share.
    `counts` (folds, strata) and `fold_sizes` start at zero.
    """
    start = 0
    for end in group_ends:
        best_fold = 0
        best_fill = best_size = np.inf
        for fold in range(len(shares)):
            fill = 0.0
            for row in rows[start:end]:
                count = counts[fold, strata[row]]
                # The half rounds to the nearest share. A fold with none of the stratum comes first.
                if count > 0:
                    fill += (count + 0.5) / shares[fold] / stratum_sizes[strata[row]]
            size = fold_sizes[fold] / shares[fold]
            if fill < best_fill or (fill == best_fill and size < best_size):
                best_fold = fold
                best_fill = fill
                best_size = size
        for row in rows[start:end]:
            folds[row] = best_fold
            counts[best_fold, strata[row]] += 1
            fold_sizes[best_fold] += 1
        start = end


def _stratified(rows: RowSet, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, for folds whose sizes are in proportion to `shares`."""
    _, group_of_row, group_sizes = np.unique(rows.groups, return_inverse=True, return_counts=True)
    group_strata = np.zeros(len(group_sizes), np.int64)
    group_strata[group_of_row] = rows.strata
    # Largest first, so that small groups can even out the folds; then by stratum; then at random.
    group_order = np.lexsort((rng.random(len(group_sizes)), group_strata, -group_sizes))
    turn_of_group = np.argsort(group_order)
    row_order = np.argsort(turn_of_group[group_of_row], kind="stable")
    group_ends = group_sizes[group_order].cumsum()
    stratum_sizes = np.bincount(rows.strata)
    counts = np.zeros((len(shares), len(stratum_sizes)))
    fold_sizes = np.zeros(len(shares))
    folds = np.empty(len(rows.strata), np.int64)
    _assign_groups(rows.strata, stratum_sizes, row_order, group_ends, shares, counts, fold_sizes, folds)
    return folds


def _in_order(order: np.ndarray, groups: np.ndarray, scheme: int | float | str) -> np.ndarray:
    """Cut time into periods. The first is only trained on, and each later one is a fold."""
    earlier_rows = np.searchsorted(np.sort(order), order)  # equal times share a count, and so a period
    if isinstance(scheme, str):
        periods = earlier_rows
    elif isinstance(scheme, int):
        periods = earlier_rows * (scheme + 1) // len(order)
    else:
        training_size = round(len(order) * (1 - scheme))
        periods = (earlier_rows >= training_size).astype(np.int64)
    folds = np.where(periods > 0, periods, TRAIN_ONLY)
    # A group that goes on into a later period can be neither tested there nor trained on before its time.
    first_period = np.full(groups.max() + 1, periods.max())
    np.minimum.at(first_period, groups, periods)
    folds[periods > first_period[groups]] = UNUSED
    return folds


def _at_random(rows: RowSet, scheme: int | float | str, rng: np.random.Generator) -> np.ndarray:
    """Stratified folds of whole groups. A group that holds an unsplittable stratum is only trained on."""
    unsplittable = np.isin(rows.strata, rows.unsplittable_strata())
    movable = ~np.isin(rows.groups, rows.groups[unsplittable])
    folds = np.full(len(movable), TRAIN_ONLY)
    if not movable.any():
        return folds
    if isinstance(scheme, str):
        folds[movable] = rows.groups[movable]
    elif isinstance(scheme, int):
        folds[movable] = _stratified(rows[movable], np.ones(scheme), rng)
    else:
        held_out = _stratified(rows[movable], np.array([1 - scheme, scheme]), rng) == 1
        folds[movable] = np.where(held_out, 0, TRAIN_ONLY)
    return folds


def split(rows: RowSet, scheme: int | float | str, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, TRAIN_ONLY or UNUSED. `scheme` is a fold count, one fold's share of the rows, or "loo"."""
    folds = _at_random(rows, scheme, rng) if rows.order is None else _in_order(rows.order, rows.groups, scheme)
    held_out = folds >= 0
    _, folds[held_out] = np.unique(folds[held_out], return_inverse=True)  # numbered from 0, with none empty
    return folds


def training_rows(folds: np.ndarray, fold: int, ordered: bool) -> np.ndarray:
    """A mask of the rows that `fold` trains on: the other folds, or if they are `ordered` the earlier ones."""
    return (folds != UNUSED) & (folds < fold if ordered else folds != fold)


def sample(strata: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` row numbers, in order, with the strata in proportion but no small one lost."""
    if len(strata) <= most:
        return np.arange(len(strata))
    sizes = np.bincount(strata)
    guaranteed = min(_MIN_SAMPLED_PER_STRATUM, most // (2 * len(sizes)))  # together, half the sample at most
    shuffled = rng.permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    stratum_starts = sizes.cumsum() - sizes
    rank_in_stratum = np.arange(len(strata)) - np.repeat(stratum_starts, sizes)
    # The guaranteed rows come first. After them, every stratum is used up at the same rate.
    turn = np.where(rank_in_stratum < guaranteed, -1, rank_in_stratum / np.repeat(sizes, sizes))
    chosen = by_stratum[np.argsort(turn, kind="stable")[:most]]
    return np.sort(chosen)
