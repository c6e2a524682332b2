"""A whole job: the search on all rows, then the same procedure tested on rows that it never saw."""

import contextlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmsift.control import Control, Stop
from swarmsift.models.decision import Decision
from swarmsift.models.work import NEGLIGIBLE_WORK
from swarmsift.progress import Progress
from swarmsift.tables.table import Table
from swarmsift.threads import release_large_buffers

from .calibrating import calibrated
from .evidence.ranking import ranking
from .held_out_metrics import assess
from .held_out_predictions import predictions_table
from .plan import Plan, make_plan
from .result import VERSION, Features, Probabilities, RankedColumn, Result
from .searching import Outcome, SplitSearch
from .sizes import size_curve
from .spec import Spec
from .stability import stability
from .tempering import overconfidence, retested
from .training_rows import Choice, TrainingRows
from .validation import OuterFold, all_calibrated, hold_out, tuned_rivals
from .warnings import warnings_for

_SEARCH_SHARE = 0.8  # of an outer fold's time; tuning the baseline and the judges gets the rest
_EVIDENCE_SHARE = 0.3  # of one split's time, which is kept back for what follows the last
_TRIAL_SHARE = 0.04  # of the searches' evaluations, at least, that the ranking may add
_TRIALS_AFTER_A_RANKING = 8  # an optimizer that ranks makes few evaluations, and takes longer than they tell


class Finished(NamedTuple):
    result: Result
    predictions: Table | None  # for the held-out rows, if there were any


def select(table: Table, spec: Spec, test_table: Table | None = None, control: Control | None = None) -> Result:
    """Raises InvalidInput for a spec that the table cannot meet, and Cancelled after `control.cancel()`."""
    return run_plan(make_plan(table, spec, test_table), control or Control()).result


def run_plan(plan: Plan, control: Control) -> Finished:
    try:
        return _Job(plan, control).run()
    finally:
        release_large_buffers()


def _features(plan: Plan, choice: Choice, ranked: list[RankedColumn]) -> Features:
    columns = [name for name in plan.table.positions if name != plan.spec.target]
    selected = plan.candidates.names_of(choice.features)
    kept = set(selected)
    mask = [int(name in kept) for name in columns]
    return Features(
        columns=columns,
        mask=mask,
        selected=selected,
        indices=np.flatnonzero(mask).tolist(),
        reduction_rate=1 - len(selected) / len(columns),
        excluded=plan.candidates.excluded,
        ranking=ranked,
    )


def _probabilities(decision: Decision) -> Probabilities:
    slope, biases = decision.calibration
    shifts = None if decision.shifts is None else decision.shifts.tolist()
    return Probabilities(slope=slope, biases=biases.tolist(), shifts=shifts)


class _Job:
    """Shares the time among the splits. Once it is up, only what the first metrics need is still fitted."""

    def __init__(self, plan: Plan, control: Control) -> None:
        self.plan = plan
        self.control = control
        self.started = control.clock() - control.spent_s
        self.rows = [TrainingRows(plan, split, control) for split in plan.splits]
        self.searches = [SplitSearch(rows) for rows in self.rows]
        self.folds: list[OuterFold] = []
        self.holding_out_s = 0.0  # what the last fold's pipelines took to fit and predict
        control.progress = self.progress

    @property
    def elapsed(self) -> float:
        return self.control.clock() - self.started

    @property
    def seconds_left(self) -> float:
        return self.plan.spec.time_limit_s - self.elapsed

    def progress(self) -> Progress:
        standings = [search.standing() for search in self.searches]
        searched = sum(standing.fraction for standing in standings) / len(standings)
        fraction = min(max(searched, self.elapsed / self.plan.spec.time_limit_s), 0.99)
        return Progress(
            fraction=fraction,
            eta_s=self.elapsed * (1 - fraction) / fraction if searched else None,
            evaluations=sum(standing.evaluations for standing in standings),
            best=standings[0].best,
        )

    def _share_of_time(self, number: int) -> float:
        return self.seconds_left / (len(self.searches) - number + _EVIDENCE_SHARE) - self.holding_out_s

    def _search_and_hold_out(self, number: int) -> Outcome:
        rows, seconds = self.rows[number], self._share_of_time(number)
        end = self.elapsed + seconds
        outcome = self.searches[number].run(seconds * _SEARCH_SHARE)
        rivals = tuned_rivals(rows, outcome.choice, end - self.elapsed)
        before, must_finish = self.elapsed, self._must_finish(number)
        choices = all_calibrated(rows, [outcome.choice, *rivals], self.seconds_left, must_finish)
        with contextlib.nullcontext() if must_finish else self.control.deadline(self.seconds_left):
            self.folds.append(OuterFold(rows, choices[0], outcome.by_rank, hold_out(rows, choices)))
        self.holding_out_s = self.elapsed - before
        return outcome._replace(choice=choices[0])

    def _final_search(self) -> Outcome:
        if self.plan.test:
            return self._search_and_hold_out(0)
        return self._calibrated(self.searches[0].run(self._share_of_time(0)))

    def _calibrated(self, outcome: Outcome) -> Outcome:
        return outcome._replace(choice=calibrated(self.rows[0], outcome.choice, self.seconds_left))

    def _must_finish(self, number: int) -> bool:
        """Whether the clock spares this fold: there are no metrics yet, or its fits take next to no time."""
        work = self.plan.model.work(len(self.plan.splits[number].fit), self.plan.n_encoded_columns, 1)
        return not self.folds or work <= NEGLIGIBLE_WORK

    def _run_outer_folds(self) -> None:
        for number in range(1, len(self.searches)):
            if self.seconds_left <= 0 and not self._must_finish(number):
                self.control.out_of_time = True
                return
            with contextlib.suppress(Stop):
                self._search_and_hold_out(number)

    def _tempered(self, final: Outcome) -> Outcome:
        """The folds and the answer change together, or not at all."""
        if found := overconfidence(self.plan, self.folds):
            with contextlib.suppress(Stop):
                folds = [retested(fold, found, self.seconds_left) for fold in self.folds]
                rows = replace(self.rows[0], trust=found.best_trust())
                final = final._replace(choice=calibrated(rows, final.choice, self.seconds_left, must_finish=False))
                self.folds = folds
        return final

    def _ranking(self, final: Outcome) -> list[RankedColumn]:
        evaluations = sum(search.standing().evaluations for search in self.searches)
        most_trials = _TRIAL_SHARE * evaluations
        if final.by_rank is not None:
            most_trials = max(most_trials, _TRIALS_AFTER_A_RANKING)
        return ranking(self.rows[0], final.choice, final.by_rank, most_trials, self.seconds_left)

    def run(self) -> Finished:
        plan = self.plan
        final = self._final_search()
        self._run_outer_folds()
        # A test table is held out against the final search itself, which is no outer one.
        outer_subsets = [fold.choice.features for fold in self.folds if fold.rows.split.number > 0]
        if steadied := self.searches[0].steadied(final, outer_subsets, self.seconds_left):
            final = self._calibrated(steadied)
        final = self._tempered(final)
        decision = final.choice.decision
        ranked = self._ranking(final)
        sizes = None
        if ranked_folds := [fold for fold in self.folds if fold.by_rank is not None]:
            sizes = size_curve(plan, ranked_folds, len(final.choice.features), self.seconds_left)
        outer_columns = [plan.candidates.columns_of(features) for features in outer_subsets]
        if self.control.out_of_time:
            final.report.stop_reason = "time_limit"
        held_out = [fold.held_out for fold in self.folds]
        assessment = assess(plan, held_out) if held_out else None
        result = Result(
            version=VERSION,
            target=plan.spec.target,
            task=plan.task.name,
            threshold=decision and decision.threshold,
            calibration=decision and _probabilities(decision),
            classifier=plan.spec.classifier,
            scaling=final.choice.recipe.scaling,
            positive_label=plan.spec.positive_label,
            seed=plan.spec.seed,
            features=_features(plan, final.choice, ranked),
            parameters=final.choice.recipe.parameters,
            metrics=assessment and assessment.metrics,
            baseline=assessment and assessment.baseline,
            judges=assessment.judges if assessment else {},
            search=final.report,
            tradeoff=final.tradeoff,
            sizes=sizes,
            stability=stability(plan.candidates.names, outer_columns) if outer_columns else None,
            warnings=[],
            seconds=self.elapsed,
        )
        result.warnings = warnings_for(plan, result, assessment and assessment.unbeaten_chance)
        return Finished(result, predictions_table(plan, held_out) if held_out else None)
