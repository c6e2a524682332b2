"""A whole job: the search on all rows, then the same procedure tested on rows that it never saw."""

import contextlib
import time

import numpy as np

from swarmsift.control import Control, Stop
from swarmsift.models.work import NEGLIGIBLE_WORK
from swarmsift.progress import Progress
from swarmsift.tables.table import Table
from swarmsift.threads import release_large_buffers

from .held_out_metrics import assess
from .plan import Plan, make_plan
from .result import VERSION, Features, Result
from .searching import Outcome, SplitSearch
from .spec import Spec
from .stability import stability
from .training_rows import Choice, TrainingRows
from .validation import HeldOut, hold_out, rival_choices
from .warnings import warnings_for

_SEARCH_SHARE = 0.8  # of an outer fold's time; tuning the baseline and the judges gets the rest


def select(table: Table, spec: Spec, test_table: Table | None = None, control: Control | None = None) -> Result:
    """Raises InvalidInput for a spec that the table cannot meet, and Cancelled after `control.cancel()`."""
    return run_plan(make_plan(table, spec, test_table), control or Control())


def run_plan(plan: Plan, control: Control) -> Result:
    try:
        return _Job(plan, control).run()
    finally:
        release_large_buffers()


def _features(plan: Plan, choice: Choice) -> Features:
    columns = [name for name in plan.table.positions if name != plan.spec.target]
    selected = plan.names[choice.features].tolist()
    kept = set(selected)
    mask = [int(name in kept) for name in columns]
    return Features(
        columns=columns,
        mask=mask,
        selected=selected,
        indices=np.flatnonzero(mask).tolist(),
        reduction_rate=1 - len(selected) / len(columns),
        excluded=plan.excluded,
    )


class _Job:
    """Shares the time among the splits. Once it is up, only what the first metrics need is still fitted."""

    def __init__(self, plan: Plan, control: Control) -> None:
        self.plan = plan
        self.control = control
        self.started = time.perf_counter() - control.spent_s
        self.rows = [TrainingRows(plan, split, control) for split in plan.splits]
        self.searches = [SplitSearch(rows) for rows in self.rows]
        self.held_out: list[HeldOut] = []
        self.outer_subsets: list[np.ndarray] = []
        self.holding_out_s = 0.0  # what the last fold's pipelines took to fit and predict
        control.progress = self.progress

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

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
        return self.seconds_left / (len(self.searches) - number) - self.holding_out_s

    def _search_and_hold_out(self, number: int) -> Outcome:
        rows, seconds = self.rows[number], self._share_of_time(number)
        end = self.elapsed + seconds
        outcome = self.searches[number].run(seconds * _SEARCH_SHARE)
        rivals = rival_choices(rows, outcome.choice, end - self.elapsed)
        before = self.elapsed
        with contextlib.nullcontext() if self._must_finish(number) else self.control.deadline(self.seconds_left):
            self.held_out.append(hold_out(rows, outcome.choice, rivals))
        self.holding_out_s = self.elapsed - before
        return outcome

    def _must_finish(self, number: int) -> bool:
        """Whether the clock spares this fold: there are no metrics yet, or its fits take next to no time."""
        work = self.plan.model.work(len(self.plan.splits[number].fit), self.plan.n_encoded_columns, 1)
        return not self.held_out or work <= NEGLIGIBLE_WORK

    def _run_outer_folds(self) -> None:
        for number in range(1, len(self.searches)):
            if self.seconds_left <= 0 and not self._must_finish(number):
                self.control.out_of_time = True
                return
            with contextlib.suppress(Stop):
                self.outer_subsets.append(self._search_and_hold_out(number).choice.features)

    def run(self) -> Result:
        plan = self.plan
        final = self._search_and_hold_out(0) if plan.test else self.searches[0].run(self._share_of_time(0))
        self._run_outer_folds()
        if self.control.out_of_time:
            final.report.stop_reason = "time_limit"
        assessment = assess(plan, self.held_out) if self.held_out else None
        result = Result(
            version=VERSION,
            target=plan.spec.target,
            classifier=plan.spec.classifier,
            scaling=final.choice.recipe.scaling,
            positive_label=plan.spec.positive_label,
            seed=plan.spec.seed,
            features=_features(plan, final.choice),
            parameters=final.choice.recipe.parameters,
            metrics=assessment and assessment.metrics,
            baseline=assessment and assessment.baseline,
            judges=assessment.judges if assessment else {},
            search=final.report,
            tradeoff=final.tradeoff,
            stability=stability(plan.names, self.outer_subsets) if self.outer_subsets else None,
            warnings=[],
            seconds=self.elapsed,
        )
        result.warnings = warnings_for(plan, result, assessment is None or assessment.beats_chance)
        return result
