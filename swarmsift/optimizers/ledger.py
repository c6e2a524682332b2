"""What a search has scored: the cache, the winner, its history, and the best subset of each size."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swarmsift.models.batch import PENDING, SOUND, UNCONVERGED
from swarmsift.selection.result import Improvement

_MOST_CACHED = 2_000_000
_LONGEST_KEY = 64


class Candidate(NamedTuple):
    mask: np.ndarray
    parameters: np.ndarray
    score: float
    fitness: float


class Verdicts(NamedTuple):
    parameters: np.ndarray
    scores: np.ndarray
    status: np.ndarray


Judge = Callable[[np.ndarray, np.ndarray], Verdicts]  # (masks, parameters)


def _keys(masks: np.ndarray, parameters: np.ndarray) -> list[bytes]:
    packed = np.concatenate([np.packbits(masks, axis=1), np.ascontiguousarray(parameters).view(np.uint8)], axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist()
    return keys if packed.shape[1] <= _LONGEST_KEY else [hashlib.blake2b(key, digest_size=16).digest() for key in keys]


class Ledger:
    def __init__(self, formula: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        self._formula: Callable[[np.ndarray, np.ndarray], np.ndarray] = formula
        self._cache: dict[bytes, float] = {}
        self._winning_rank = (True, np.inf, 0)
        self.winner: Candidate | None = None
        self.by_size: dict[int, Candidate] = {}
        self._records: list[Improvement] = []
        self.entries = self.cache_hits = self.unconverged = 0

    def fitness(self, masks: np.ndarray, parameters: np.ndarray, judge: Judge) -> np.ndarray:
        """Has `judge` score the candidates that are new. NaN for any that the clock cut off."""
        if len(self._cache) > _MOST_CACHED:
            self._cache.clear()
        keys, new = _keys(masks, parameters), {}
        for at, key in enumerate(keys):
            if key not in self._cache and key not in new:
                new[key] = at
        if new:
            places = list(new.values())
            fresh = masks[places]
            verdicts = judge(fresh, parameters[places])
            fitness = np.where(verdicts.status == PENDING, np.nan, self._formula(verdicts.scores, fresh))
            self._cache.update(zip(new, fitness.tolist()))
            self._record(fresh, verdicts, fitness, places)
            self.entries -= int(np.count_nonzero(verdicts.status == PENDING))
        self.entries += len(keys)
        self.cache_hits += len(keys) - len(new)
        return np.array([self._cache[key] for key in keys])

    def _record(self, masks: np.ndarray, verdicts: Verdicts, fitness: np.ndarray, places: list[int]) -> None:
        sizes = np.count_nonzero(masks, axis=1).tolist()
        for at, (size, score, value, status) in enumerate(
            zip(sizes, verdicts.scores.tolist(), fitness.tolist(), verdicts.status.tolist())
        ):
            if status == PENDING:
                continue
            self.unconverged += status == UNCONVERGED
            # A score that scikit-learn might not repeat wins only when there is no other.
            rank = (status != SOUND, value, size)
            wins = rank < self._winning_rank
            leads_its_size = status == SOUND and (size not in self.by_size or score > self.by_size[size].score)
            if wins or leads_its_size:
                candidate = Candidate(masks[at].copy(), verdicts.parameters[at].copy(), score, value)
                if leads_its_size:
                    self.by_size[size] = candidate
                if wins:
                    self._winning_rank = rank
                    self.crown(candidate, self.entries + places[at] + 1)

    def crown(self, candidate: Candidate, evaluations: int) -> None:
        self.winner, size = candidate, int(candidate.mask.sum())
        self._crowned = Improvement(
            evaluations=evaluations, fitness=candidate.fitness, score=candidate.score, n_features=size
        )
        if not self._records or candidate.fitness <= self._records[-1].fitness:
            self._records.append(self._crowned)

    @property
    def history(self) -> list[Improvement]:
        """Ends at the winner, though a method may have passed over something fitter."""
        return [*(step for step in self._records if step.fitness > self._crowned.fitness), self._crowned]

    @property
    def has_winner(self) -> bool:
        return self._winning_rank[1] < np.inf

    def dethrone(self) -> None:
        """Whatever is scored next wins."""
        self._cache.clear()
        self._winning_rank = (True, np.inf, 0)

    def forget(self) -> None:
        self.dethrone()
        self.by_size = {}

    def close(self) -> None:
        """Keep the counts and the history, and let go of the search."""
        del self._formula, self._cache, self.by_size
