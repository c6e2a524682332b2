"""Runs one search of a plan on its training rows, and predicts held-out rows with what it found."""

import contextlib
import hashlib
import time
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from swarmsift.control import Control, Stop
from swarmsift.models import tuning
from swarmsift.models.batch import Rows
from swarmsift.models.scorer import Scorer, one_split
from swarmsift.models.space import ANY_GAMMA, DEFAULT_RANGES, ParameterBox
from swarmsift.optimizers.ledger import Candidate, Ledger
from swarmsift.optimizers.registry import find
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.encoding import prepare
from swarmsift.tables.separation import f_scores

from .plan import SEARCH, Design, Plan


@dataclass
class Choice:
    """A subset, as positions among the plan's features, and how to classify with it."""

    features: np.ndarray
    classifier: str
    scaling: str
    parameters: np.ndarray


@dataclass
class Outcome:
    choice: Choice
    winner: Candidate
    front: list[Candidate]
    searched: np.ndarray  # the features that the masks refer to
    box: ParameterBox
    ledger: Ledger
    stop_reason: str
    seconds: float


class Runner:
    def __init__(self, plan: Plan, design: Design, control: Control) -> None:
        self.plan, self.spec, self.design, self.control = plan, plan.spec, design, control
        self.search: SubsetSearch | None = None
        self.searched = np.arange(len(plan.features))
        self.clock_stopped = False
        self._outcome: Outcome | None = None

    def standing(self) -> tuple[float, int]:
        """The share of the search that is done, and its evaluations."""
        if self._outcome:
            return 1.0, self._outcome.ledger.entries
        search = self.search
        return (search.fraction, search.ledger.entries) if search else (0.0, 0)

    def leader(self) -> tuple[np.ndarray, float] | None:
        search = self.search
        winner = self._outcome.winner if self._outcome else search.ledger.winner if search else None
        return (self.searched[winner.mask], winner.score) if winner else None

    def _scorer(
        self, name: str, choice: Choice, values: np.ndarray, n_train: int, truth: np.ndarray, layout: dict
    ) -> Scorer:
        matrix, offsets = prepare(values, self.plan.categorical[choice.features], n_train, choice.scaling)
        variances = matrix[:, :n_train].var(axis=1).astype(float)
        rows = Rows(matrix, offsets, variances, n_classes=len(self.plan.classes), **layout)
        digest = hashlib.blake2b(choice.features.tobytes(), digest_size=8).hexdigest()
        name = f"{self.design.number}/{name}/{choice.classifier}/{choice.scaling}/{digest}"
        balanced = self.spec.class_weight == "balanced"
        return Scorer(
            name, rows, truth, choice.classifier, balanced, self.spec.metric, self.plan.positive, self.control
        )

    def _cross_validator(self, features: np.ndarray, classifier: str, scaling: str) -> tuple[Scorer, ParameterBox]:
        design, labels = self.design, self.plan.population.strata[self.design.search]
        layout = {
            "labels": labels,
            "folds": design.folds,
            "n_folds": int(design.folds.max()) + 1,
            "ordered": self.spec.order_by is not None,
        }
        choice = Choice(features, classifier, scaling, np.zeros(2))
        scorer = self._scorer("search", choice, self.plan.values(features, design.search), len(labels), labels, layout)
        bounds = dict(DEFAULT_RANGES[classifier])
        if classifier == self.spec.classifier:
            bounds = {name: getattr(self.spec, name) for name in bounds}
        elif classifier == "svm":
            bounds["gamma"] = ANY_GAMMA
        return scorer, ParameterBox.of(bounds, scorer.largest_k)

    def _prefilter(self, scaling: str) -> np.ndarray:
        most, limits = self.spec.prefilter, self.plan.constraints
        if isinstance(most, str) or len(self.searched) <= most or not self.spec.select_features:
            return self.searched
        merit = f_scores(self._cross_validator(self.searched, self.spec.classifier, scaling)[0].rows)
        needed = limits.cheapest() if limits.max_cost < np.inf else np.flatnonzero(limits.forced)
        merit[needed] = np.inf
        return np.sort(np.argsort(-merit, kind="stable")[: max(most, len(needed), limits.fewest)])

    def run(self, seconds: float) -> Outcome:
        started, method, classifier = time.perf_counter(), find(self.spec.optimizer), self.spec.classifier
        scalings = self._scalings(classifier)
        self.searched = self._prefilter(scalings[0])
        if len(scalings) > 1 and not method.chooses_scaling:
            scalings = [self.tuned(self.searched, classifier, seconds / 4).scaling]
        validator = cache(partial(self._cross_validator, self.searched, classifier))
        box, limits = validator(scalings[0])[1], self.plan.constraints.among(self.searched)
        own_rng, method_rng = self.plan.generator(SEARCH, self.design.number).spawn(2)
        rows = self.plan.population[self.design.search]
        search = self.search = SubsetSearch(
            self.spec, lambda scaling: validator(scaling)[0], scalings, box, limits, rows, own_rng
        )
        reason = "completed"
        try:
            with self.control.deadline(seconds - (time.perf_counter() - started)):
                if search.dimension:
                    method.run(search, method_rng, method.params.model_validate(self.spec.optimizer_params))
                    search.spend_the_rest(method_rng)
                else:
                    search.evaluate(np.empty((1, 0)))
        except Stop as stop:
            reason = stop.reason
        self.clock_stopped |= reason == "time_limit"
        winner, front = self._conclude(search, seconds - (time.perf_counter() - started))
        choice = Choice(self.searched[winner.mask], classifier, search.scaling, winner.parameters)
        self._outcome = Outcome(
            choice, winner, front, self.searched, box, search.ledger, reason, time.perf_counter() - started
        )
        self.search = None  # its matrix and cache can be large
        search.ledger.close()
        return self._outcome

    def _conclude(self, search: SubsetSearch, seconds: float) -> tuple[Candidate, list[Candidate]]:
        """The winner and the best of each size, all with scores from the job's own folds."""
        scorer, box, ledger = search.scorer, search.box, search.ledger
        if not ledger.has_winner:  # the clock allowed nothing, and a mask must still come back
            mask = ledger.winner.mask if ledger.winner else search.widest_mask
            parameters = tuning.coarse_grid(scorer, box, mask)[0]
            score = float(scorer.score(mask[None], parameters[None]).values[0])
            ledger.entries += 1
            ledger.crown(Candidate(mask, parameters, score, 1 - score), ledger.entries)
            search.scores_off_the_folds = False
        winner = search.winner
        others = _unmatched(list(ledger.by_size.values())) if self.design.number == 0 else []
        if search.scores_off_the_folds:
            parameters = self._tune(scorer, box, winner.mask, seconds)[0]
            masks = np.array([candidate.mask for candidate in (winner, *others[: 0 if self.clock_stopped else None])])
            each = tuning.absolute(scorer, box, masks, tuning.to_relative(scorer, winner.mask, parameters))
            scores = scorer.score(masks, each).values.tolist()
            winner, *others = (
                old._replace(parameters=new, score=score) for old, new, score in zip((winner, *others), each, scores)
            )
            if self.spec.size_weight is not None:
                winner = winner._replace(fitness=float(search.formula(np.array(scores[:1]), masks[:1])[0]))
        return winner, _unmatched([winner, *others])

    def _tune(self, scorer: Scorer, box: ParameterBox, mask: np.ndarray, seconds: float) -> tuple[np.ndarray, float]:
        with contextlib.suppress(Stop), self.control.deadline(seconds):
            return tuning.tune(scorer, box, mask)
        self.clock_stopped = True
        return tuning.coarse_grid(scorer, box, mask)[0], 0.0

    def _scalings(self, classifier: str) -> list[str]:
        if self.spec.scaling != "auto":
            return [self.spec.scaling]
        return ["standard"] if classifier == "cart" or self.plan.categorical.all() else ["standard", "quantile"]

    def tuned(self, features: np.ndarray, classifier: str, seconds: float) -> Choice:
        """The best scaling and parameters for a fixed subset."""
        scalings, options = self._scalings(classifier), []
        for scaling in scalings:
            scorer, box = self._cross_validator(features, classifier, scaling)
            parameters, score = box.low, 0.0
            if len(box.searched) or len(scalings) > 1:
                parameters, score = self._tune(scorer, box, np.ones(len(features), bool), seconds / len(scalings))
            options.append((score, Choice(features, classifier, scaling, parameters)))
        return max(options, key=lambda option: option[0])[1]

    def predict(self, choice: Choice) -> np.ndarray:
        """The classes of the design's held-out rows. They teach nothing: not even the scaler sees them."""
        plan, fit = self.plan, self.design.fit
        held = plan.test.values[choice.features] if plan.test else plan.values(choice.features, self.design.test)
        layout = one_split(plan.population.strata[fit], held.shape[1], len(plan.classes))
        values = np.hstack([plan.values(choice.features, fit), held])
        scorer = self._scorer("test", choice, values, len(fit), layout["labels"], layout)

        def compute() -> np.ndarray:
            mask = np.ones((1, len(choice.features)), bool)
            return scorer.predict(mask, choice.parameters[None]).predictions[0, len(fit) :]

        return self.control.recall(compute, key=(scorer.name, choice.parameters))


def _unmatched(candidates: list[Candidate]) -> list[Candidate]:
    """Those whose score no smaller subset reaches."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: (candidate.mask.sum(), -candidate.score)):
        if not front or candidate.score > front[-1].score:
            front.append(candidate)
    return front
