"""Features as the panel sees them: a few columns each, as standardised numbers and as ranks.

A category with many levels becomes the mean target of its level, taken from other rows. Its many 0/1 columns would fit
noise, and so seem to matter.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from swarmsift.models.batch import Rows
from swarmsift.tables.scaling import standardised

_MOST_DUMMIES = 4
_MEAN_FOLDS = 5
_PRIOR_ROWS = 10  # a level's mean is shrunk as if it had this many more rows, all of them average
_LARGEST_RANK = 3**0.5  # ranks run evenly from minus this to this, which makes their variance 1


class Columns(NamedTuple):
    owners: np.ndarray  # the feature of each column
    numbers: np.ndarray  # float32 (columns, rows)
    ranks: np.ndarray

    @classmethod
    def of(cls, owners: np.ndarray, cells: np.ndarray) -> Self:
        ranks = np.empty(cells.shape, np.float32)
        for own_ranks, own_cells, order in zip(ranks, cells, cells.argsort(axis=1)):
            ranked = own_cells[order]
            own_ranks[order] = ranked.searchsorted(ranked, "left") + ranked.searchsorted(ranked, "right")
        ranks = (ranks / cells.shape[1] - 1) * _LARGEST_RANK
        return cls(owners, standardised(cells).astype(np.float32), ranks)

    def of_features(self, mask: np.ndarray) -> "Columns":
        kept = mask[self.owners]
        return self if kept.all() else Columns(self.owners[kept], self.numbers[kept], self.ranks[kept])

    def of_rows(self, rows: np.ndarray) -> "Columns":
        return Columns(self.owners, self.numbers.take(rows, axis=1), self.ranks.take(rows, axis=1))


def _joined(parts: list[Columns]) -> Columns:
    return Columns(*(np.concatenate(field) for field in zip(*parts)))


def bands(ranks: np.ndarray, count: int) -> np.ndarray:
    """Numbers from 0 for that many bands of about equal size."""
    return np.minimum((ranks + _LARGEST_RANK) * (count / 2 / _LARGEST_RANK), count - 1).astype(np.uint8)


def is_category(block: np.ndarray) -> bool:
    """Whether a feature's encoded columns are 0/1, with at most one of them set in any row."""
    return len(block) > 1 and bool(((block == 0) | (block == 1)).all() and block.sum(axis=0).max() == 1)


def _level_means(dummies: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(outputs, rows). The training rows come first, shuffled, and only they have `targets` and `weights`."""
    n_train = len(targets)
    parts = [slice(fold, n_train, _MEAN_FOLDS) for fold in range(_MEAN_FOLDS)]
    weighted = np.column_stack([targets * weights[:, None], weights])
    part_sums = [dummies[:, part] @ weighted[part] for part in parts]
    sums = np.sum(part_sums, axis=0)
    means = np.empty((targets.shape[1], dummies.shape[1]), np.float32)
    for rows, of_others in [*zip(parts, sums - part_sums), (slice(n_train, None), sums)]:
        totals, sizes = of_others[:, :-1], of_others[:, -1:]
        overall = totals.sum(axis=0) / (sizes.sum() or 1)
        means[:, rows] = ((totals - sizes * overall) / (sizes + _PRIOR_ROWS)).T @ dummies[:, rows]
    return means


@dataclass(frozen=True)
class ColumnSource:
    """Holds what is the same in every split of the rows."""

    fixed: Columns
    many_levels: dict[int, np.ndarray]  # the 0/1 columns of each such feature

    @classmethod
    def of(cls, rows: Rows) -> Self:
        widths = np.diff(rows.offsets)
        is_fixed = np.ones(len(rows.matrix), bool)
        many_levels = {}
        for feature in np.flatnonzero(widths > 1).tolist():
            start, end = rows.offsets[feature : feature + 2]
            block = rows.matrix[start:end]
            if not is_category(block):
                continue
            if len(block) > _MOST_DUMMIES:
                many_levels[feature] = block
                is_fixed[start:end] = False
            elif block.sum(axis=0).all():  # the other levels imply the commonest
                is_fixed[start + block.sum(axis=1).argmax()] = False
        owners = np.repeat(np.arange(len(widths)), widths)
        return cls(Columns.of(owners[is_fixed], rows.matrix[is_fixed]), many_levels)

    def for_split(self, mask: np.ndarray, order: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Columns:
        """The features in `mask`, for the rows in `order`. Those start with the training rows, shuffled."""
        parts = [self.fixed.of_features(mask).of_rows(order)]
        for feature, dummies in self.many_levels.items():
            if mask[feature]:
                means = _level_means(dummies.take(order, axis=1), targets, weights)
                parts.append(Columns.of(np.full(len(means), feature), means))
        return _joined(parts)

    def with_dummies(self) -> Columns:
        """With every category as 0/1 columns, which owe nothing to the target."""
        parts = [Columns.of(np.full(len(dummies), feature), dummies) for feature, dummies in self.many_levels.items()]
        return _joined([self.fixed, *parts])
