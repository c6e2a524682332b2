"""Gives every column its place and its verdict."""

import numpy as np

from swarmsift.models.pipeline import one_blas_thread
from swarmsift.selection.result import RankedColumn, Verdict
from swarmsift.selection.training_rows import Choice, TrainingRows

from .findings import Findings

# P-values. Together they let under one noise column in twenty escape `no_signal`.
_SIGNAL = 0.015
_PERHAPS_SIGNAL = 0.04
_ANY_FALSE_ALARM = 0.01  # for `needed`, among all the columns
# Standard errors of the rise in the loss without a feature.
_SURELY_NEEDED = 2.0
_SIGNAL_BY_ITSELF = 3.0  # however the other tests came out
# Rank correlations.
_ALIKE = 0.7
_RELATED = 0.3
_VERDICTS: tuple[Verdict, ...] = ("needed", "doubtful", "redundant", "no_signal")  # best first
_NEEDED, _DOUBTFUL, _REDUNDANT, _NO_SIGNAL = range(len(_VERDICTS))


def _verdicts(found: Findings, has_signal: np.ndarray, closest: np.ndarray) -> np.ndarray:
    """`closest` is each feature's highest correlation with another that is kept."""
    beyond_chance = _ANY_FALSE_ALARM / len(found.kept)
    adds_signal = (found.beside_the_kept < beyond_chance) & (closest < _ALIKE)
    is_needed = has_signal & ((found.sureness > _SURELY_NEEDED) | adds_signal)
    # Where no kept feature could carry a clear signal, weaker evidence that it adds something will do.
    is_unlike_the_kept = ~found.kept & (closest < _RELATED)
    is_needed |= is_unlike_the_kept & (found.signal < beyond_chance) & (found.beside_the_kept < _SIGNAL)
    is_redundant = has_signal & (~found.kept | (closest >= _ALIKE))
    is_doubtful = found.kept & (has_signal | (found.signal < _PERHAPS_SIGNAL) | np.isnan(found.importances))
    return np.select([is_needed, is_redundant, is_doubtful], [_NEEDED, _REDUNDANT, _DOUBTFUL], _NO_SIGNAL)


def ranking(
    rows: TrainingRows, choice: Choice, by_rank: np.ndarray | None, most_trials: float, seconds: float
) -> list[RankedColumn]:
    """`by_rank` is the optimizer's own order, if it has one. Each trial is a cross-validation."""
    candidates = rows.plan.candidates
    with one_blas_thread():
        found = Findings(rows, choice)
        likeliest_first = np.argsort(found.alone, kind="stable")
        if by_rank is not None:
            likeliest_first = np.append(by_rank, likeliest_first[~np.isin(likeliest_first, by_rank)])
        found.measure(likeliest_first, most_trials, seconds)
        likest, correlations = found.likeness()

    has_signal = (found.signal < _SIGNAL) | (found.sureness > _SIGNAL_BY_ITSELF)
    has_signal |= (has_signal[likest] & (correlations >= _ALIKE)).any(axis=1)  # a noisy copy of one that has
    verdicts = _verdicts(found, has_signal, correlations[:, 0])
    is_named = (correlations >= _RELATED) & has_signal[:, None]
    is_named[:, 0] |= (verdicts == _REDUNDANT) & (correlations[:, 0] > 0)
    importances = found.importances.copy()
    importances[~found.kept & (verdicts != _NEEDED) & (importances > 0)] = 0  # what adding it gained was luck

    best_first = np.lexsort((np.argsort(likeliest_first), verdicts, ~found.kept, -np.nan_to_num(importances)))
    return [
        RankedColumn(
            name=name,
            selected=found.kept[feature],
            importance=None if np.isnan(importances[feature]) else importances[feature],
            verdict=_VERDICTS[verdicts[feature]],
            similar_to=[other for one in likest[feature, is_named[feature]] for other in candidates.members[one]],
        )
        for feature in best_first.tolist()
        for name in candidates.members[feature]
    ]
