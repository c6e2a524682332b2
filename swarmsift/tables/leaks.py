"""Finds a single column that gives the target away, as a copy of it or something recorded after it would."""

import itertools
import math

import numpy as np

from swarmsift.errors import quoted

from .splits import sample
from .table import Table

_MOST_CELLS = 2_000_000
_FEWEST_ROWS, _MOST_ROWS = 100, 2000
_MOST_SUSPECTS = 30
_LEAK = 0.96  # a column must give more of the labels than this, which the best honest one of iris just reaches
_SHARE_OF_ERRORS_LEFT = 0.1  # of those that guessing the largest class makes
_ROWS_PER_VALUE = 4  # from this many, numbers may be codes, whose order need not be that of the classes
_ODDS_AGAINST_CHANCE = 10_000
_LEAKING_CORRELATION = 0.99
_FEWEST_RANKED_ROWS = 15  # fewer can reach that by chance


def _suspects(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The columns along whose sorted values the label changes least, if that is half as often as by chance."""
    in_order = labels[np.argsort(values, axis=1, kind="stable")]
    changes = (in_order[:, 1:] != in_order[:, :-1]).mean(axis=1)
    by_chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    least = np.argsort(changes, kind="stable")[:_MOST_SUSPECTS]
    return least[changes[least] < by_chance / 2]


def _stretches(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Numbers cut where that best parts each class from the next. Gaps get a stretch of their own."""
    known = ~np.isnan(cells)
    members = sorted((np.sort(cells[known & (labels == label)]) for label in np.unique(labels[known])), key=np.median)
    cuts = []
    for low, high in itertools.pairwise(members):
        margins = np.arange(1, len(low) + 1) / len(low) - np.searchsorted(high, low, "right") / len(high)
        cuts.append(low[margins.argmax()])
    return np.where(known, np.searchsorted(np.sort(cuts), cells), -1)


def _recalls(counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each class, when a row gets the weightiest class of the other rows in its group."""
    weighted = counts * weights
    second, best = np.sort(weighted, axis=1)[:, -2:].T
    best_rival = np.where(weighted == best[:, None], second[:, None], best[:, None])
    return (counts * (weighted - weights > best_rival)).sum(axis=0) / counts.sum(axis=0)


def _groupings(cells: np.ndarray, is_text: bool, labels: np.ndarray) -> list[np.ndarray]:
    """The ways in which a column may be read: numbers as amounts, and if they repeat enough as codes too."""
    if is_text:
        return [cells]
    may_be_codes = _ROWS_PER_VALUE * len(np.unique(cells)) <= len(cells)
    return [_stretches(cells, labels), cells] if may_be_codes else [_stretches(cells, labels)]


def _share_given_away(cells: np.ndarray, labels: np.ndarray) -> float:
    """The share of the labels, by rows or by classes, that the cells give; 0 if that is no leak."""
    groups = np.unique(cells, return_inverse=True)[1]
    sizes = np.bincount(labels)
    counts = np.zeros((groups.max() + 1, len(sizes)))
    np.add.at(counts, (groups, labels), 1)
    by_rows = _recalls(counts, np.ones(len(sizes))) @ sizes / len(labels)
    if round(by_rows, 9) > _LEAK and 1 - by_rows <= _SHARE_OF_ERRORS_LEFT * (1 - sizes.max() / len(labels)):
        return by_rows
    by_classes = _recalls(counts, 1 / sizes).mean()
    return by_classes if round(by_classes, 9) > _LEAK else 0.0


def _message(found: list[str]) -> str | None:
    if not found:
        return None
    named = ", ".join(found[:12])
    return f"A single column gives the target away: {named}. If it is not known before the target is, exclude it."


def _ranks(cells: np.ndarray) -> np.ndarray:
    """Along the last axis, centred and of length 1. Ties and gaps keep their order, which must be random."""
    ranks = np.argsort(np.argsort(cells, kind="stable")) - (cells.shape[-1] - 1) / 2
    return ranks / np.linalg.norm(ranks, axis=-1, keepdims=True)


def warning_for_numbers(table: Table, features: np.ndarray, rows: np.ndarray, truth: np.ndarray) -> str | None:
    """Of a column that rises or falls with a numeric target all but perfectly, as it would in another unit."""
    features = features[[table.columns[at].name not in table.levels for at in features]]
    if not len(features):
        return None
    some = np.random.default_rng(0).permutation(len(rows))[: _affordable_rows(len(features))]
    some = some[np.sort(np.unique(truth[some], return_index=True)[1])]  # ties would line up by their order alone
    if len(some) < _FEWEST_RANKED_ROWS:
        return None
    correlations = _ranks(table.values[np.ix_(features, rows[some])]) @ _ranks(truth[some])
    leaking = np.flatnonzero(np.abs(correlations) > _LEAKING_CORRELATION)
    return _message(
        [f"{quoted(table.columns[features[at]].name)} (rank correlation {correlations[at]:.3f})" for at in leaking]
    )


def _affordable_rows(n_features: int) -> int:
    return min(max(_MOST_CELLS // n_features, _FEWEST_ROWS), _MOST_ROWS)


def warning(table: Table, features: np.ndarray, labels: np.ndarray) -> str | None:
    """Of a column that gives nearly all the labels. `labels` has -1 for a row without one."""
    if not len(features):
        return None
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(labels >= 0)
    rows = rows[:: max(len(rows) // (50 * _MOST_ROWS), 1)]
    n_rows = _affordable_rows(len(features))
    rows = rng.permutation(rows[sample(labels[rows], n_rows, rng)])  # or a file sorted by label would sort ties
    _, labels, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    log_arrangements = math.lgamma(len(rows) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if log_arrangements < math.log(_ODDS_AGAINST_CHANCE * len(features)):  # so few rows can line up by chance
        return None
    values = table.values[np.ix_(features, rows)]
    found = []
    for at in _suspects(values, labels):
        name = table.columns[features[at]].name
        groupings = _groupings(values[at], name in table.levels, labels)
        if share := max(_share_given_away(cells, labels) for cells in groupings):
            found.append(f"{quoted(name)} ({share:.0%} of the labels)")
    return _message(found)
