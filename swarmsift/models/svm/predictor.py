"""A fitted SVM. Its one-against-one decisions are matrix products, which is several times faster than libsvm."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from swarmsift.models.contract import Outputs, Predictor
from swarmsift.models.folded import FoldedRows
from swarmsift.models.kernels.distances import LINEAR

from .support import SupportVectors


def _class_pairs(n_classes: int) -> np.ndarray:
    """(pairs, 2), in libsvm's order."""
    return np.array(list(itertools.combinations(range(n_classes), 2)))


@dataclass(frozen=True)
class SvmPredictor(Predictor):
    """In libsvm's layout: a support vector has one coefficient against each other class, and a pair's decision,
    positive for its first class, adds the sums of both classes against one another."""

    classes: tuple[str, ...]
    C: float
    balanced: bool
    support: SupportVectors  # sorted by class
    ends: np.ndarray  # where each class's support vectors end
    coefficients: np.ndarray  # (support vectors, classes - 1)
    intercepts: np.ndarray  # (pairs,)

    @classmethod
    def of(cls, data: FoldedRows, C: float, multipliers: np.ndarray, intercepts: np.ndarray, gamma: float) -> Self:
        """From the solver's solution."""
        n_classes = len(data.task.classes)
        support = np.flatnonzero(multipliers.any(axis=1))
        support = support[np.argsort(data.truth[support], kind="stable")]
        labels = data.truth[support]
        vectors = SupportVectors.of(data, support, gamma)
        against_others = np.arange(n_classes) != labels[:, None]
        coefficients = multipliers[support][against_others].reshape(len(support), n_classes - 1).astype(float)
        ends = np.bincount(labels, minlength=n_classes).cumsum()
        pair_intercepts = intercepts[tuple(_class_pairs(n_classes).T)]
        fitted = cls(data.task.classes, C, data.balanced, vectors, ends, coefficients, pair_intercepts)
        fitted._move_to_the_usual_kernel()
        return fitted

    def _move_to_the_usual_kernel(self) -> None:
        """The solver's kernels differ from the usual ones by terms that cancel when a pair's coefficients sum to
        zero. Rounded to float32 they do not quite, which a large C would show, so the largest takes up the rest."""
        for pair, (first, second) in enumerate(self._pairs):
            own = self.coefficients[self._spans[first], second - 1]
            other = self.coefficients[self._spans[second], first]
            if len(own):
                own[own.argmax()] -= own.sum() + other.sum()
            if self.support.gamma == LINEAR:  # it solved with minus half the squared distance
                norms = self.support.norms
                self.intercepts[pair] -= (own @ norms[self._spans[first]] + other @ norms[self._spans[second]]) / 2

    @cached_property
    def _pairs(self) -> np.ndarray:
        return _class_pairs(len(self.classes))

    @cached_property
    def _spans(self) -> list[slice]:
        return [slice(start, end) for start, end in itertools.pairwise([0, *self.ends])]

    @cached_property
    def _sums_of_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each pair's two sums lie when all the classes' sums stand side by side."""
        first, second = self._pairs.T
        n_others = len(self.classes) - 1
        return first * n_others + second - 1, second * n_others + first

    @cached_property
    def _votes(self) -> tuple[np.ndarray, csr_array]:
        """The votes if the second class of every pair wins, and (pairs, classes): what a first class's win changes."""
        n_classes, n_pairs = len(self.classes), len(self._pairs)
        signs = np.tile([1.0, -1.0], n_pairs)
        changes = csr_array((signs, self._pairs.ravel(), 2 * np.arange(n_pairs + 1)), shape=(n_pairs, n_classes))
        return np.arange(n_classes, dtype=float), changes

    def _decisions(self, kernel: np.ndarray) -> np.ndarray:
        sums = np.hstack([kernel[:, span] @ self.coefficients[span] for span in self._spans])
        of_first, of_second = self._sums_of_pairs
        return sums[:, of_first] + sums[:, of_second] + self.intercepts

    def predict(self, matrix: np.ndarray) -> Outputs[np.ndarray]:
        """The scores are scikit-learn's: for more than two classes, the votes plus a squeezed sum of the decisions."""
        n_pairs = len(self._pairs)
        if n_pairs == 1:
            return Outputs(-np.concatenate([self._decisions(kernel) for kernel in self.support.kernels(matrix)]))
        base_votes, vote_changes = self._votes
        votes, sums = [], []
        for kernel in self.support.kernels(matrix, n_pairs):
            decisions = self._decisions(kernel)
            votes.append((decisions > 0) @ vote_changes + base_votes)
            sums.append(decisions @ vote_changes)
        all_votes, all_sums = np.concatenate(votes), np.concatenate(sums)
        return Outputs(all_votes + all_sums / (3 * (np.abs(all_sums) + 1)), all_votes / n_pairs)

    def estimator(self) -> Any:
        """An SVC that is fitted on a row of each class, to set it up, and then given this solution."""
        from sklearn.svm import SVC

        svc = SVC(C=self.C, class_weight="balanced" if self.balanced else None, **self.support.kernel_arguments)
        svc.fit(np.zeros((len(self.classes), self.support.vectors.shape[1])), np.array(self.classes, object))
        self.support.give_to(svc)
        svc._n_support = np.diff(self.ends, prepend=0).astype(np.int32)
        svc._dual_coef_ = np.ascontiguousarray(self.coefficients.T)
        svc._intercept_ = self.intercepts
        sign = -1 if len(self.classes) == 2 else 1  # scikit-learn shows libsvm's sign flipped for two classes
        svc.dual_coef_ = sign * svc._dual_coef_
        svc.intercept_ = sign * svc._intercept_
        return svc

    def onnx(self, op: Any, matrix: str) -> Outputs[str]:
        kernels = self.support.onnx_kernels(op, matrix, self._spans)
        sums = [op("MatMul", kernel, self.coefficients[span]) for kernel, span in zip(kernels, self._spans)]
        side_by_side = op("Concat", *sums, axis=1)
        decisions = op("Add", *(op("Gather", side_by_side, places, axis=1) for places in self._sums_of_pairs))
        decisions = op("Add", decisions, self.intercepts)
        if len(self._pairs) == 1:
            return Outputs(op("Neg", decisions))
        base_votes, vote_changes = self._votes[0], self._votes[1].toarray()
        votes = op("Add", op("MatMul", op.double(op("Greater", decisions, 0.0)), vote_changes), base_votes)
        total = op("MatMul", decisions, vote_changes)
        squeezed = op("Div", total, op("Mul", op("Add", op("Abs", total), 1.0), 3.0))
        return Outputs(op("Add", votes, squeezed), op("Div", votes, float(len(self._pairs))))
