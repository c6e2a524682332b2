"""What a search that has ended returns: its winner, and the best subset at each cost."""

import contextlib

import numpy as np

from swarmsift.control import Stop
from swarmsift.models import tuning
from swarmsift.models.batch import PENDING
from swarmsift.models.work import NEGLIGIBLE_WORK
from swarmsift.optimizers.ledger import Candidate, unmatched
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import TRAIN_ONLY


def _untuned(search: SubsetSearch, mask: np.ndarray, needs_score: bool) -> Candidate:
    """With the likeliest parameters. The time is up, so unless folds cost nothing, one fit gives the score."""
    validator = search.validator
    parameters = tuning.coarse_grid(search.data, search.space, mask)[0]
    score = 0.0
    if needs_score:
        if validator.work > NEGLIGIBLE_WORK:
            last_fifth = search.data.rows.folds >= validator.n_folds * 4 // 5
            validator = validator.on("last fifth", search.data.refolded(np.where(last_fifth, 0, TRAIN_ONLY)))
        score = float(validator.score(mask[None], parameters[None]).values[0])
    return Candidate(mask, parameters, score, 1 - score, float(search.formula.costs(mask[None])[0]))


def _on_job_folds(search: SubsetSearch, others: list[Candidate], seconds: float, needs_score: bool) -> list[Candidate]:
    """The winner, tuned, then the others with its parameters, for a method that scored them some other way."""
    winner, data, space = search.winner, search.data, search.space
    rescored = []
    with contextlib.suppress(Stop), search.validator.control.deadline(seconds):
        parameters, score = tuning.tune(search.validator, space, winner.mask)
        rescored.append(winner._replace(parameters=parameters, score=score))
        if others:
            masks = np.array([other.mask for other in others])
            each = tuning.to_absolute(data, space, masks, tuning.to_relative(data, space, winner.mask, parameters))
            for other, own, score, status in zip(others, *search.score_on_job_folds(masks, each)):
                if status != PENDING:
                    rescored.append(other._replace(parameters=own, score=float(score)))
    rescored = rescored or [_untuned(search, winner.mask, needs_score)._replace(fitness=winner.fitness)]
    if search.problem.size_weight is not None:
        fitness = search.formula(np.array([rescored[0].score]), winner.mask[None])
        rescored[0] = rescored[0]._replace(fitness=float(fitness[0]))
    return rescored


def conclude(search: SubsetSearch, seconds: float) -> tuple[Candidate, list[Candidate]]:
    """Only the search that gives the answer needs its scores and its trade-off."""
    ledger, gives_the_answer = search.ledger, search.problem.gives_the_answer
    if not ledger.winner_stands:  # a mask must come back, however little was allowed
        mask = ledger.winner.mask if ledger.winner else search.widest_mask
        ledger.evaluations += 1
        ledger.crown(_untuned(search, mask, gives_the_answer), ledger.evaluations)
    winner = search.winner
    others = unmatched(list(ledger.best_by_cost.values())) if gives_the_answer else []
    if not winner.on_job_folds:
        winner, *others = _on_job_folds(search, others, seconds, gives_the_answer)
    front = unmatched([winner, *others])
    if np.ptp(search.constraints.costs) and not any((one.mask == winner.mask).all() for one in front):
        # Costs are a ladder of their own, on which the answer must be found even if a cheaper subset matches it.
        front = sorted([*front, winner], key=lambda one: one.cost)
    return winner, front
