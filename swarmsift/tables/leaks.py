"""Finds a single column that gives the target away, as a copy of it or something recorded after it would."""

import math

import numpy as np

from swarmsift.errors import listing

from .splits import sample
from .table import Table

_MOST_CELLS = 2_000_000
_MOST_ROWS = 2000
_PURE = 0.99


def _classes_do_not_overlap(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row of `values`, setting aside the outermost half percent at each end of each class."""
    lows, highs = [], []
    for label in np.unique(labels):
        members = values[:, labels == label]
        if spare := int(members.shape[1] * (1 - _PURE) / 2):
            members = np.sort(members, axis=1)[:, spare:-spare]
        lows.append(np.fmin.reduce(members, axis=1))
        highs.append(np.fmax.reduce(members, axis=1))
    return (np.sort(lows, axis=0)[1:] > np.sort(highs, axis=0)[:-1]).min(axis=0)


def _each_category_has_one_class(codes: np.ndarray, labels: np.ndarray) -> bool:
    distinct, category = np.unique(codes, return_inverse=True)
    if 4 * len(distinct) > len(codes):
        return False
    counts = np.bincount(category * (labels.max() + 1) + labels, minlength=len(distinct) * (labels.max() + 1))
    wrong = len(codes) - counts.reshape(len(distinct), -1).max(axis=1).sum()
    return bool(wrong <= (1 - _PURE) * 2 * (len(codes) - np.bincount(labels).max()))


def warning(table: Table, features: np.ndarray, labels: np.ndarray) -> str | None:
    """`labels` has -1 for a row without one."""
    rows = np.flatnonzero(labels >= 0)
    rows = rows[:: max(len(rows) // (50 * _MOST_ROWS), 1)]
    rows = rows[
        sample(labels[rows], min(max(_MOST_CELLS // max(len(features), 1), 100), _MOST_ROWS), np.random.default_rng(0))
    ]
    labels, sizes = labels[rows], np.bincount(labels[rows])
    arrangements = math.lgamma(len(rows) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if not len(features) or arrangements < math.log(10_000 * len(features)):  # so few rows can line up by chance
        return None
    values, names = table.values[np.ix_(features, rows)], [table.columns[at].name for at in features]
    leaking = _classes_do_not_overlap(values, labels) & (np.isnan(values).mean(axis=1) < 0.5)
    for at in (at for at, name in enumerate(names) if name in table.levels):
        leaking[at] = _each_category_has_one_class(values[at], labels)
    if not leaking.any():
        return None
    found = listing(name for name, leaks in zip(names, leaking) if leaks)
    return f"A single column gives the target away: {found}. If it is not known before the label is, exclude it."
