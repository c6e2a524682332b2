"""Runs the optimizer on the training rows of one split."""

from typing import NamedTuple

import numpy as np

from swarmsift.control import Stop
from swarmsift.models.cross_validator import CrossValidator, FitCounter
from swarmsift.optimizers.problem import Problem
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.progress import Best

from .conclusion import conclude
from .result import Improvement, SearchReport, Subset
from .steadying import steady
from .streams import Stream
from .training_rows import Choice, TrainingRows

_SCALING_SHARE = 0.25  # of the search's time, at most, goes on choosing a scaling for it


class Outcome(NamedTuple):
    choice: Choice
    report: SearchReport
    tradeoff: list[Subset]
    by_rank: np.ndarray | None  # the features, best first, if the optimizer ranks them


class Standing(NamedTuple):
    """How far a search has come."""

    fraction: float = 0.0
    evaluations: int = 0
    best: Best | None = None


class SplitSearch:
    def __init__(self, rows: TrainingRows) -> None:
        self._rows = rows
        self._plan = rows.plan
        self._features = rows.plan.candidates.features  # those that the masks refer to
        self._search: SubsetSearch | None = None
        self._standing = Standing()
        self._validators: dict[str, CrossValidator] = {}  # by scaling
        self._fits = FitCounter()
        self._to_steady: SubsetSearch | None = None

    def standing(self) -> Standing:
        """Any thread may ask."""
        search = self._search
        return self._standing if search is None else self._standing_of(search)

    def _standing_of(self, search: SubsetSearch) -> Standing:
        winner = search.ledger.winner
        best = winner and Best(score=search.validator.in_metric_units(winner.score), selected=self._names(winner.mask))
        return Standing(search.fraction, search.ledger.evaluations, best)

    def run(self, seconds: float) -> Outcome:
        started = self._rows.control.clock()
        plan, optimizer = self._plan, self._plan.optimizer
        params = optimizer.params.model_validate(plan.spec.optimizer_params)
        handle_rng, optimizer_rng = Stream.SEARCH.generator(plan.spec.seed, self._rows.split.number).spawn(2)
        problem = self._problem(seconds)
        self._validator_under(problem.scalings[0])  # encoded here, not by the thread that asks for the standing
        search = self._search = SubsetSearch(
            problem, optimizer.setup(params), plan.budget(self._rows.split), handle_rng
        )
        stop_reason = "completed"
        try:
            with self._rows.control.deadline(seconds - (self._rows.control.clock() - started)):
                if search.dimension:
                    optimizer.run(search, optimizer_rng, params)
                else:
                    search.evaluate(np.empty((1, 0)))
        except Stop as stop:
            stop_reason = stop.reason
        outcome = self._concluded(search, seconds, started, stop_reason=stop_reason, fits=search.fits)
        self._search = None
        if problem.gives_the_answer and search.ranking is not None:
            self._to_steady = search
        else:
            self._validators.clear()  # their matrices are large, and the handle waits for the cycle collector
        return outcome

    def steadied(self, outcome: Outcome, outer_subsets: list[np.ndarray], seconds: float) -> Outcome | None:
        """What `run` gave, brought into line with the outer searches; None if it stands as it is."""
        search, self._to_steady = self._to_steady, None
        started = self._rows.control.clock() - outcome.report.seconds
        steadied = None
        if search and outer_subsets:
            shares = np.mean([np.isin(self._features, subset) for subset in outer_subsets], axis=0)
            if steady(search, shares, seconds):
                steadied = self._concluded(search, 0, started, outcome.report.stop_reason, outcome.report.fits)
        self._validators.clear()
        return steadied

    def _concluded(
        self, search: SubsetSearch, seconds: float, started: float, stop_reason: str, fits: int | None
    ) -> Outcome:
        plan, gives_the_answer = self._plan, search.problem.gives_the_answer
        winner, front = conclude(search, seconds - (self._rows.control.clock() - started))
        self._standing = self._standing_of(search)._replace(fraction=1.0)
        in_units = search.validator.in_metric_units
        ledger = search.ledger
        report = SearchReport(
            metric=plan.spec.metric,
            score=in_units(winner.score),
            fitness=winner.fitness,
            folds=self._fold_of_each_row() if gives_the_answer else [],
            n_rows=search.data.n_rows,
            n_columns=search.n_features,
            evaluations=ledger.evaluations,
            cache_hits=ledger.cache_hits,
            fits=fits,
            cached_fits=ledger.cached_fits,
            unconverged=ledger.unconverged,
            seconds=self._rows.control.clock() - started,
            stop_reason=stop_reason,
            history=[
                Improvement(**record._replace(score=in_units(record.score))._asdict()) for record in ledger.history
            ],
        )
        tradeoff = [
            Subset(
                n_features=int(one.mask.sum()),
                cost=one.cost,
                score=in_units(one.score),
                selected=self._names(one.mask),
                parameters=search.space.named(one.parameters),
            )
            for one in front
        ]
        choice = self._rows.choice(self._features[winner.mask], plan.model, search.scaling, winner.parameters)
        by_rank = None if search.ranking is None else self._features[np.argsort(search.ranking)]
        return Outcome(choice, report, tradeoff, by_rank)

    def _problem(self, seconds: float) -> Problem:
        rows, plan, spec = self._rows, self._plan, self._plan.spec
        scalings = rows.scalings(plan.model)
        self._features = self._prefiltered(scalings[0])
        if len(scalings) > 1 and not plan.optimizer.chooses_scaling:
            scalings = (rows.tuned(self._features, plan.model, _SCALING_SHARE * seconds).recipe.scaling,)
        return Problem(
            validator_under=self._validator_under,
            scalings=scalings,
            space=rows.space(plan.model),
            constraints=plan.constraints.among(self._features),
            rows=plan.row_set[rows.split.search],
            gives_the_answer=rows.split.number == 0,
            select_features=spec.select_features,
            encoding=spec.encoding,
            fitness=spec.fitness,
            size_weight=spec.size_weight,
        )

    def _validator_under(self, scaling: str) -> CrossValidator:
        if scaling not in self._validators:
            self._validators[scaling] = self._rows.validator(self._features, self._plan.model, scaling, self._fits)
        return self._validators[scaling]

    def _prefiltered(self, scaling: str) -> np.ndarray:
        """The features with the best univariate scores, and those without which the constraints cannot be met."""
        most, limits = self._plan.spec.prefilter, self._plan.constraints
        if isinstance(most, str) or len(self._features) <= most or not self._plan.spec.select_features:
            return self._features
        merit = self._rows.encoded(self._features, None, scaling).univariate_scores()
        needed = limits.cheapest() if limits.max_cost < np.inf else np.flatnonzero(limits.forced)
        merit[needed] = np.inf
        return np.sort(np.argsort(-merit, kind="stable")[: max(most, len(needed), limits.fewest)])

    def _names(self, mask: np.ndarray) -> list[str]:
        return self._plan.candidates.names_of(self._features[mask])

    def _fold_of_each_row(self) -> list[int | None]:
        split = self._rows.split
        folds = np.full(self._plan.table.n_rows, None)
        folds[self._plan.rows[split.search]] = split.folds
        return folds.tolist()
