"""What a search is about, which is fixed before it starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.space import Space
from swarmsift.tables.splits import RowSet

from .constraints import Constraints

Tuner = Callable[[CrossValidator, Space, np.ndarray, float], tuning.Tuned]  # as `tuning.tune`


@dataclass(frozen=True)
class Problem:
    """The job's part. The fields of one name are the spec's."""

    validator_under: Callable[[str], CrossValidator]  # on the job's folds, for each of `scalings`
    scalings: tuple[str, ...]
    space: Space
    constraints: Constraints
    rows: RowSet  # for a method that draws folds of its own
    gives_the_answer: bool  # if not, the search only tests the procedure, and no one sees its trade-off
    select_features: bool
    encoding: str
    fitness: str
    size_weight: float | None


class Setup(NamedTuple):
    """The optimizer's part."""

    threshold: float | None = None  # replaces the draws of the probability encoding
    target_share: float = 0.5  # of the features, at which the target_size formula aims
    tune_reference: Tuner = tuning.tune  # finds the parameters for masks that come without any
    has_iterations: bool = True  # if not, population times iterations caps its evaluations


class Scoring(NamedTuple):
    """A method's own way to score masks, and perhaps to choose their parameters."""

    score: Callable[[np.ndarray, np.ndarray], tuning.Scored]  # (masks, parameters)
    fits: int  # for each mask
    on_job_folds: bool = True  # if not, the job tunes and scores the winner on them afterwards
