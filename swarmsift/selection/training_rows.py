"""The training rows of one split, as validators for a search and for tuning a fixed subset."""

import contextlib
import hashlib
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from swarmsift.control import Control, Stop
from swarmsift.models import tuning
from swarmsift.models.climbing import Climb
from swarmsift.models.contract import Model
from swarmsift.models.cross_validator import CrossValidator, FitCounter
from swarmsift.models.decision import Decision
from swarmsift.models.folded import FoldedRows, fewest_training_rows
from swarmsift.models.pipeline import Recipe
from swarmsift.models.space import Space
from swarmsift.tables.splits import sample

from .plan import Plan
from .splits import Split
from .streams import Stream


class Choice(NamedTuple):
    """A subset, as positions among the plan's features, and how to predict with it."""

    features: np.ndarray
    recipe: Recipe
    decision: Decision | None = None  # for classes


def fingerprint(split: Split, features: np.ndarray, model: Model, scaling: str) -> str:
    """Tells the checkpoint entries of one model on one matrix from all others of the job."""
    return f"{split.number}/{model.name}/{scaling}/{hashlib.blake2b(features.tobytes(), digest_size=8).hexdigest()}"


@dataclass(frozen=True)
class TrainingRows:
    plan: Plan
    split: Split
    control: Control
    trust: float = 1  # in what these rows say of a model's probabilities; see `tempering.py`

    def for_judge(self, model: Model) -> Self:
        """With no more rows than that model takes by default, if the job's own takes more."""
        own, split = self.plan.model, self.split
        rng = Stream.FIT_SAMPLE.generator(self.plan.spec.seed, split.number)
        strata = self.plan.row_set.strata
        if model.most_search_rows < own.most_search_rows:
            kept = sample(strata[split.search], model.most_search_rows, rng)
            folds = split.folds[kept]
            folds[folds >= 0] = np.unique(folds[folds >= 0], return_inverse=True)[1]
            split = split._replace(search=split.search[kept], folds=folds)
        if model.most_fit_rows < own.most_fit_rows:
            split = split._replace(fit=split.fit[sample(strata[split.fit], model.most_fit_rows, rng)])
        return replace(self, split=split)

    def scalings(self, model: Model) -> tuple[str, ...]:
        """Those to choose from, the likeliest first."""
        if self.plan.spec.scaling != "auto":
            return (self.plan.spec.scaling,)
        if not model.needs_scaling or self.plan.candidates.categorical.all():
            return ("standard",)
        return self.plan.optimizer.auto_scalings

    def space(self, model: Model) -> Space:
        n_rows = fewest_training_rows(self.split.folds, self.plan.spec.order_by is not None)
        return self.plan.space_of(model).for_rows(n_rows)

    def encoded(self, features: np.ndarray, model: Model | None, scaling: str) -> FoldedRows:
        """For that model, or without one in 0/1 columns and scaled numbers."""
        plan = self.plan
        examples = plan.examples(features, self.split.search)
        raw = model is not None and model.takes_raw_cells
        encoding, matrix = examples.matrix(raw, scaling)
        owners = plan.candidates.owners[plan.candidates.columns_of(features)]
        categorical = examples.categorical[np.argsort(owners, kind="stable")]  # as `by_feature` sorts a raw matrix
        return FoldedRows.of(
            plan.task,
            *encoding.by_feature(matrix, np.searchsorted(features, owners)),
            examples.truth,
            balanced=plan.balanced,
            weights=examples.weights,
            folds=self.split.folds,
            ordered=plan.spec.order_by is not None,
            has_raw_cells=raw,
            category_columns=tuple(np.flatnonzero(categorical).tolist()) if raw else (),
        )

    def validator(
        self, features: np.ndarray, model: Model, scaling: str, fits: FitCounter | None = None
    ) -> CrossValidator:
        name = fingerprint(self.split, features, model, scaling)
        data = self.encoded(features, model, scaling)
        return CrossValidator(name, data, model, self.plan.metric, self.control, fits or FitCounter())

    def choice(self, features: np.ndarray, model: Model, scaling: str, parameters: np.ndarray) -> Choice:
        balanced = self.plan.balanced and model.has_class_weights
        return Choice(features, Recipe(model, model.space.named(parameters), scaling, balanced))

    def tuned(self, features: np.ndarray, model: Model, seconds: float) -> Choice:
        """The best scaling and parameters for a fixed subset; if the clock allows none to be tried, the likeliest."""
        space, scalings = self.space(model), self.scalings(model)
        if not len(space.searched) and len(scalings) == 1:
            return self.choice(features, model, scalings[0], space.low)
        mask = np.ones(len(features), bool)
        if self.plan.optimizer.tunes_by_climbing:
            climb = Climb(partial(self.validator, features, model), scalings, space, mask)
            with contextlib.suppress(Stop), self.control.deadline(seconds):
                climb.run()
            return self.choice(features, model, climb.best.scaling, climb.parameters(climb.best))
        validator = self.validator(features, model, scalings[0])
        best_scaling = scalings[0]
        best = tuning.Tuned(tuning.coarse_grid(validator.data, space, mask)[0], -np.inf)
        with contextlib.suppress(Stop), self.control.deadline(seconds):
            for scaling in scalings:
                if scaling != scalings[0]:
                    validator = self.validator(features, model, scaling)
                found = tuning.tune(validator, space, mask)
                if found.score > best.score:
                    best_scaling, best = scaling, found
        return self.choice(features, model, best_scaling, best.parameters)
