"""A whole job: the search on all rows, then the same procedure judged on rows that it never saw."""

import time
from collections import defaultdict
from typing import Any

import numpy as np

from swarmsift.control import Control
from swarmsift.progress import Best, Progress
from swarmsift.tables.table import Table
from swarmsift.threads import release_large_buffers

from . import warnings as cautions
from .assessment import Assessment, Predicted
from .plan import REPORT, Plan, make_plan
from .result import Features, Result, SearchReport, Subset
from .runner import Outcome, Runner
from .spec import Spec

_SEARCH_SHARE = 0.8  # of an outer fold's time; tuning the baseline and the judges gets the rest
_SUBSET, _BASELINE = "subset", "all features"


def select(table: Table, spec: Spec, test_table: Table | None = None, control: Control | None = None) -> Result:
    """Raises InvalidInput for a spec that the table cannot meet, and Cancelled after `control.cancel()`."""
    return run_plan(make_plan(table, spec, test_table), control or Control())


def run_plan(plan: Plan, control: Control) -> Result:
    try:
        return _Job(plan, control).run()
    finally:
        release_large_buffers()


class _Job:
    def __init__(self, plan: Plan, control: Control) -> None:
        self.plan, self.spec = plan, plan.spec
        self.started = time.perf_counter() - control.spent_s
        self.runners = [Runner(plan, design, control) for design in plan.designs]
        self.predictions: defaultdict[str, list[Predicted]] = defaultdict(list)
        self.predicting_s = 0.0  # what the last fold's fits took, which the clock cannot cut short
        control.progress = self.progress

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def progress(self) -> Progress:
        fractions, evaluations = zip(*(runner.standing() for runner in self.runners))
        fraction, best = min(max(sum(fractions) / len(fractions), self.elapsed / self.spec.time_limit_s), 0.99), None
        if leader := self.runners[0].leader():
            best = Best(score=leader[1], selected=self.plan.names[leader[0]].tolist())
        eta = self.elapsed * (1 - fraction) / fraction if any(fractions) else None
        return Progress(fraction=fraction, eta_s=eta, evaluations=sum(evaluations), best=best)

    def _search_and_judge(self, number: int) -> Outcome:
        runner = self.runners[number]
        share = (self.spec.time_limit_s - self.elapsed) / (len(self.runners) - number) - self.predicting_s
        if not len(runner.design.test) and not self.plan.test:
            return runner.run(share)
        end = self.elapsed + share
        outcome = runner.run(share * _SEARCH_SHARE)
        others = {_BASELINE: (np.arange(len(self.plan.features)), self.spec.classifier)}
        others |= {name: (outcome.choice.features, name) for name in self.spec.validation.classifiers}
        choices = {_SUBSET: outcome.choice}
        for done, (name, (features, classifier)) in enumerate(others.items()):
            choices[name] = runner.tuned(features, classifier, (end - self.elapsed) / (len(others) - done))
        before = self.elapsed
        for name, choice in choices.items():
            self.predictions[name].append(Predicted(runner.predict(choice), len(choice.features)))
        self.predicting_s = self.elapsed - before
        return outcome

    def run(self) -> Result:
        final, *outer = (self._search_and_judge(number) for number in range(len(self.runners)))
        plan, spec = self.plan, self.spec
        clock_stopped = any(runner.clock_stopped for runner in self.runners)
        assessed, beats_chance = self._assess()
        result = Result(
            target=spec.target,
            classifier=spec.classifier,
            scaling=final.choice.scaling,
            positive_label=spec.positive_label,
            seed=spec.seed,
            features=self._features(final),
            parameters=final.box.named(final.winner.parameters),
            search=self._search_report(final, clock_stopped),
            tradeoff=[
                Subset(
                    n_features=int(candidate.mask.sum()),
                    score=candidate.score,
                    selected=plan.names[final.searched[candidate.mask]].tolist(),
                    parameters=final.box.named(candidate.parameters),
                )
                for candidate in final.front
            ],
            stability=cautions.stability(plan, [outcome.choice.features for outcome in outer]) if outer else None,
            warnings=[],
            seconds=self.elapsed,
            **assessed,
        )
        result.warnings = cautions.warnings(plan, result, clock_stopped, beats_chance)
        return result

    def _assess(self) -> tuple[dict[str, Any], bool]:
        plan, predictions = self.plan, self.predictions
        if not predictions:
            return {"metrics": None, "baseline": None, "judges": {}}, True
        if plan.test:
            truths, groups = [plan.test.labels], np.arange(len(plan.test.labels))
        else:
            tests = [design.test for design in plan.designs[1:]]
            truths, groups = (
                [plan.population.strata[rows] for rows in tests],
                plan.population.groups[np.concatenate(tests)],
            )
        classes = [*plan.classes, *plan.unseen_classes]
        assessment = Assessment(
            truths, groups, classes, plan.positive, self.spec.validation.method, plan.generator(REPORT)
        )
        subset, everything = predictions.pop(_SUBSET), predictions.pop(_BASELINE)
        drawn, baseline_drawn = assessment.draws(subset, everything)
        metrics = assessment.metrics(subset, drawn)
        # Folds share training rows, so their errors are not independent: a plain 95% bound would be too kind.
        beats_chance = np.sort(drawn["balanced_accuracy"])[2] > 1 / len(metrics.per_class)
        return {
            "metrics": metrics,
            "baseline": assessment.baseline(everything, baseline_drawn, metrics, drawn),
            "judges": {
                name: assessment.metrics(folds, *assessment.draws(folds)) for name, folds in predictions.items()
            },
        }, bool(beats_chance)

    def _features(self, final: Outcome) -> Features:
        columns = [name for name in self.plan.table.positions if name != self.spec.target]
        selected = self.plan.names[final.choice.features].tolist()
        kept = set(selected)
        mask = [int(name in kept) for name in columns]
        return Features(
            columns=columns,
            mask=mask,
            selected=selected,
            indices=np.flatnonzero(mask).tolist(),
            reduction_rate=1 - len(selected) / len(columns),
            excluded=self.plan.excluded,
        )

    def _search_report(self, final: Outcome, clock_stopped: bool) -> SearchReport:
        design, ledger = self.plan.designs[0], final.ledger
        folds = np.full(self.plan.table.n_rows, None)
        folds[self.plan.rows[design.search]] = design.folds
        return SearchReport(
            metric=self.spec.metric,
            score=final.winner.score,
            fitness=final.winner.fitness,
            folds=folds.tolist(),
            n_rows=len(design.search),
            n_columns=len(final.searched),
            evaluations=ledger.entries,
            cache_hits=ledger.cache_hits,
            unconverged=ledger.unconverged,
            seconds=final.seconds,
            stop_reason="time_limit" if clock_stopped else final.stop_reason,
            history=ledger.history,
        )
