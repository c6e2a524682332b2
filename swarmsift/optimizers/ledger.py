"""What a search has scored: the cache, the winner, its history, and the best subset at each cost."""

import hashlib
from typing import NamedTuple

import numpy as np

from swarmsift.models.batch import PENDING, SOUND, UNCONVERGED
from swarmsift.models.tuning import Scored

from .fitness import Formula
from .problem import Scoring

_MOST_CACHED = 2_000_000
_LONGEST_KEY = 64  # bytes; a longer one is hashed
_MOST_COSTS = 10_000  # with uneven costs nearly every subset has its own
_NO_WINNER = (True, np.inf, 0)


class Candidate(NamedTuple):
    mask: np.ndarray
    parameters: np.ndarray
    score: float
    fitness: float
    cost: float
    on_job_folds: bool = True


class Record(NamedTuple):
    """A new winner, and the evaluation that found it."""

    evaluations: int
    fitness: float
    score: float
    n_features: int


def _keys(masks: np.ndarray, parameters: np.ndarray) -> list[bytes]:
    packed = np.concatenate([np.packbits(masks, axis=1), np.ascontiguousarray(parameters).view(np.uint8)], axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist()
    return keys if packed.shape[1] <= _LONGEST_KEY else [hashlib.blake2b(key, digest_size=16).digest() for key in keys]


def unmatched(candidates: list[Candidate]) -> list[Candidate]:
    """Those whose score no cheaper subset reaches, cheapest first. Of equals, the earliest stays."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: (candidate.cost, -candidate.score)):
        if not front or candidate.score > front[-1].score:
            front.append(candidate)
    return front


class Ledger:
    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._cache: dict[bytes, float] = {}
        self._winning_rank = _NO_WINNER
        self._records: list[Record] = []
        self.winner: Candidate | None = None
        self.best_by_cost: dict[float, Candidate] = {}
        self.evaluations = 0
        self.cache_hits = 0
        self.cached_fits = 0
        self.unconverged = 0

    def fitness(self, masks: np.ndarray, parameters: np.ndarray, scoring: Scoring) -> np.ndarray:
        """Scores the candidates that are new. NaN for any that the clock cut off."""
        if len(self._cache) > _MOST_CACHED:
            self._cache.clear()
        keys = _keys(masks, parameters)
        new: dict[bytes, int] = {}
        for place, key in enumerate(keys):
            if key not in self._cache and key not in new:
                new[key] = place
        n_cut_off = 0
        if new:
            places = list(new.values())
            new_masks = masks[places]
            scored = scoring.score(new_masks, parameters[places])
            cut_off = scored.status == PENDING
            fitness = np.where(cut_off, np.nan, self._formula(scored.scores, new_masks))
            self._cache.update(zip(new, fitness.tolist()))
            self._enter(new_masks, scored, fitness, places, scoring.on_job_folds)
            n_cut_off = int(np.count_nonzero(cut_off))
        self.evaluations += len(keys) - n_cut_off
        self.cache_hits += len(keys) - len(new)
        self.cached_fits += (len(keys) - len(new)) * scoring.fits
        return np.array([self._cache[key] for key in keys])

    def _enter(self, masks: np.ndarray, scored: Scored, fitness: np.ndarray, places: list[int], on_folds: bool) -> None:
        sizes = np.count_nonzero(masks, axis=1)
        columns = (sizes, self._formula.costs(masks), scored.scores, fitness, scored.status)
        for at, (size, cost, score, value, status) in enumerate(zip(*(column.tolist() for column in columns))):
            if status == PENDING:
                continue
            self.unconverged += status == UNCONVERGED
            # A score that scikit-learn might not repeat wins only when there is no other.
            rank = (status != SOUND, value, size)
            wins = rank < self._winning_rank
            leads_its_cost = status == SOUND and (
                cost not in self.best_by_cost or score > self.best_by_cost[cost].score
            )
            if not (wins or leads_its_cost):
                continue
            candidate = Candidate(masks[at].copy(), scored.parameters[at].copy(), score, value, cost, on_folds)
            if leads_its_cost:
                self.best_by_cost[cost] = candidate
            if wins:
                self._winning_rank = rank
                self.crown(candidate, self.evaluations + places[at] + 1)
        if len(self.best_by_cost) > _MOST_COSTS:
            self.best_by_cost = {one.cost: one for one in unmatched(list(self.best_by_cost.values()))}

    def crown(self, candidate: Candidate, evaluations: int) -> None:
        self.winner = candidate
        self._last_record = Record(evaluations, candidate.fitness, candidate.score, int(candidate.mask.sum()))
        if not self._records or candidate.fitness <= self._records[-1].fitness:
            self._records.append(self._last_record)

    @property
    def history(self) -> list[Record]:
        """Ends at the winner, though a method may have passed over something fitter."""
        last = self._last_record
        return [*(record for record in self._records if record.fitness > last.fitness), last]

    @property
    def winner_stands(self) -> bool:
        """False before the first score, and while `winner` only shows what led before `reopen`."""
        return self._winning_rank != _NO_WINNER

    def reopen(self) -> None:
        """Whatever is scored next wins."""
        self._cache.clear()
        self._winning_rank = _NO_WINNER

    def forget(self) -> None:
        """No earlier score holds any more."""
        self.reopen()
        self.best_by_cost = {}
