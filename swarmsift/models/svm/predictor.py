"""A fitted SVC's one-against-one decisions as matrix products, which is several times faster than libsvm."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

_KERNEL_CELLS = 250_000


class Duels(NamedTuple):
    """Each class's support vectors give one sum for each opponent. A duel adds two of the sums."""

    vectors: list[np.ndarray]
    coefficients: list[np.ndarray]  # (support vectors, opponents)
    first_sums: np.ndarray
    second_sums: np.ndarray
    intercepts: np.ndarray
    first_wins: np.ndarray  # (duels, classes): what a win of the first class adds to the votes
    default_votes: np.ndarray  # when the second class wins every duel
    gamma: float | None

    @classmethod
    def of(cls, svc: Any) -> "Duels":
        k, cuts = len(svc.classes_), svc.n_support_.cumsum()[:-1]
        first, second = np.array(list(itertools.combinations(range(k), 2))).T
        sign = -1 if k == 2 else 1  # scikit-learn flips libsvm's sign for two classes
        return cls(
            vectors=np.split(svc.support_vectors_, cuts),
            coefficients=np.split(sign * svc.dual_coef_.T, cuts),
            first_sums=first * (k - 1) + second - 1,
            second_sums=second * (k - 1) + first,
            intercepts=sign * svc.intercept_,
            first_wins=np.eye(k)[first] - np.eye(k)[second],
            default_votes=np.arange(k, dtype=float),
            gamma=svc.gamma if svc.kernel == "rbf" else None,
        )

    def _decisions(self, rows: np.ndarray) -> np.ndarray:
        vectors = np.vstack(self.vectors)
        kernel = linear_kernel(rows, vectors) if self.gamma is None else rbf_kernel(rows, vectors, self.gamma)
        blocks = np.split(kernel, np.cumsum([len(own) for own in self.vectors])[:-1], axis=1)
        sums = np.hstack([block @ own for block, own in zip(blocks, self.coefficients)])
        return sums[:, self.first_sums] + sums[:, self.second_sums] + self.intercepts

    def judge(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class, and its scores: decision values for two classes, shares of the votes for more."""
        step = max(_KERNEL_CELLS // max(sum(map(len, self.vectors)), len(self.intercepts)), 128)
        winners, scores = [], []
        for start in range(0, len(rows), step):
            decisions = self._decisions(rows[start : start + step])
            votes = (decisions > 0) @ self.first_wins + self.default_votes
            winners.append(votes.argmax(axis=1))
            scores.append(decisions * [1, -1] if len(self.intercepts) == 1 else votes / len(self.intercepts))
        return np.concatenate(winners), np.concatenate(scores)
