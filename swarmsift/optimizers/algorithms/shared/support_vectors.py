"""What the methods that work from an SVM's support vectors share."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from swarmsift.models import tuning
from swarmsift.models.scorer import Scorer
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.schemas import Strict

SVMS = ("svm", "linear_svm")
_NO_ROWS = np.empty(0, np.int64)


class EliminationParams(Strict):
    singly_below: int = Field(100, ge=1, description="With more features than this left, a tenth go in each round.")


def fitter(search: SubsetSearch, name: str, rows: np.ndarray | None = None) -> Scorer:
    """For `coefficients` of an SVM that trains on all of `rows`, by default the search's."""
    return search.scorer.trained_on(name, np.arange(len(search.scorer.truth)) if rows is None else rows, _NO_ROWS)


def support_rows(search: SubsetSearch) -> np.ndarray:
    """Of an SVM tuned on LIBSVM's grid with every feature, which also becomes the search's reference."""
    everything = np.ones(search.n_features, bool)
    search.reference = tuning.best_on_grid(
        search.scorer, search.widest_mask, tuning.libsvm_grid(search.scorer, search.box, 2)
    )
    coefficients = fitter(search, "all").coefficients(everything, search.usual_parameters(everything[None])[0])
    rows = np.flatnonzero(coefficients.any(axis=1))
    return rows if len(rows) else np.arange(len(coefficients))


def merit(scorer: Scorer, mask: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    return scorer.control.recall(scorer.sensitivities, mask, parameters, key=(scorer.name, "merit", mask, parameters))


def eliminate(
    search: SubsetSearch, merit_within: Callable[[np.ndarray], np.ndarray], params: EliminationParams
) -> None:
    """Drop the features of least merit round by round, then evaluate the nested subsets."""
    limits, mask, sizes = search.constraints, np.ones(search.n_features, bool), []
    survived, fewest = np.zeros(search.n_features), max(limits.fewest, int(limits.forced.sum()))
    while (size := int(mask.sum())) > fewest:
        sizes.append(size)
        merit = np.where(limits.forced | ~mask, np.inf, merit_within(mask))
        dropped = np.argsort(merit, kind="stable")[
            : min(max(size // 10, 1) if size > params.singly_below else 1, size - fewest)
        ]
        mask[dropped], survived[dropped] = False, np.arange(len(dropped)) - size
    rank = np.argsort(np.argsort(-survived, kind="stable"))
    allowed = np.unique(np.minimum([*sizes, fewest], limits.most))
    spread = np.linspace(0, len(allowed) - 1, min(len(allowed), search.max_evaluations or len(allowed)))
    masks = rank < allowed[spread.round().astype(int), None]
    limits.repair(masks, np.tile(survived, (len(masks), 1)))
    search.evaluate_masks(masks)
