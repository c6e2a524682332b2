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
_SURE = 2.0  # standard errors
# Rank correlations.
_ALIKE = 0.7
_RELATED = 0.3
_ORDER: tuple[Verdict, ...] = ("needed", "doubtful", "redundant", "no_signal")


def _verdicts(found: Findings, has_signal: np.ndarray, closest: np.ndarray) -> np.ndarray:
    """As places in `_ORDER`. `closest` is each feature's highest correlation with another that is kept."""
    adds_signal = found.beside_the_kept < _ANY_FALSE_ALARM / len(found.kept)
    is_needed = has_signal & ((found.sureness > _SURE) | adds_signal & (closest < _ALIKE))
    # No kept feature explains the signal of these, so it is what the subset lacks.
    stands_alone = ~found.kept & has_signal & (closest < _RELATED) & (found.beside_the_kept < _SIGNAL)
    is_clear = found.signal < _ANY_FALSE_ALARM / len(found.kept)
    is_redundant = has_signal & (~found.kept | (closest >= _ALIKE))
    is_doubtful = found.kept & (has_signal | (found.signal < _PERHAPS_SIGNAL) | np.isnan(found.importances))
    cases = {"needed": is_needed | stands_alone & is_clear, "redundant": is_redundant, "doubtful": is_doubtful}
    return np.select(list(cases.values()), [_ORDER.index(name) for name in cases], _ORDER.index("no_signal"))


def ranking(
    rows: TrainingRows, choice: Choice, by_rank: np.ndarray | None, most_trials: float, seconds: float
) -> list[RankedColumn]:
    """`by_rank` is the optimizer's own order, if it has one. Each trial is a cross-validation."""
    candidates = rows.plan.candidates
    with one_blas_thread():
        found = Findings(rows, choice)
        prior = np.argsort(found.alone, kind="stable")
        if by_rank is not None:
            prior = np.append(by_rank, prior[~np.isin(prior, by_rank)])
        found.measure(prior, most_trials, seconds)
        likest, correlations = found.likeness()
    has_signal = (found.signal < _SIGNAL) | (found.sureness > _SURE + 1)
    has_signal |= (has_signal[likest] & (correlations >= _ALIKE)).any(axis=1)  # a noisy copy of one that has
    verdicts = _verdicts(found, has_signal, correlations[:, 0])
    is_redundant = verdicts == _ORDER.index("redundant")
    is_named = (correlations >= _RELATED) & has_signal[:, None]
    is_named[is_redundant, 0] = correlations[is_redundant, 0] > 0
    importances = np.where(found.kept | (verdicts == 0), found.importances, found.importances * 0)

    places = np.argsort(np.lexsort((np.argsort(prior), verdicts, ~found.kept, -np.nan_to_num(importances))))
    entries = []
    for column in np.argsort(places[candidates.owners], kind="stable"):
        feature = candidates.owners[column]
        entries.append(
            RankedColumn(
                name=candidates.names[column],
                selected=found.kept[feature],
                importance=None if np.isnan(importances[feature]) else importances[feature],
                verdict=_ORDER[verdicts[feature]],
                similar_to=[name for one in likest[feature, is_named[feature]] for name in candidates.members[one]],
            )
        )
    return entries
