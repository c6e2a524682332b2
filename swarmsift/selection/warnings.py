"""What a reader should know before trusting a result."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from swarmsift.errors import counted, listing
from swarmsift.metrics.registry import metrics
from swarmsift.schemas import Notice
from swarmsift.tables import leaks
from swarmsift.tables.labels import merged_labels
from swarmsift.tables.tasks import Chance, Classification

from .plan import Plan
from .result import Result

_STABLE = 0.4  # below this, Nogueira, Sechidis and Brown call agreement poor
_MOST_OF_A_KIND = 3
_FEWEST_TEST_ROWS = 5
_TARGET_WARNINGS = {
    *("no_target", "target_guessed", "single_class", "too_many_classes", "continuous_target"),
    *("target_leak", "merged_labels", "unlabelled_rows"),
}


def _about_the_scores(plan: Plan, result: Result, chance: Chance | None) -> Iterator[Notice]:
    if chance:
        title, found = metrics()[chance.metric].title, getattr(result.metrics, chance.metric)
        message = (
            "The subset is no better than chance on unseen rows, as far as they can tell: "
            f"{title} is {found:.2f} and guessing gives {chance.score:.2f}."
        )
        yield Notice(code="no_better_than_chance", message=message)
    metric = plan.metric
    if result.baseline:
        low, high = result.baseline.difference.intervals[metric.name]
        if high < 0 if metric.greater_is_better else low > 0:
            loss = abs(getattr(result.baseline.difference, metric.name))
            side = "lower" if metric.greater_is_better else "higher"
            message = (
                f"The subset is clearly worse than all features: {metric.name} is {loss:.3f} {side} on unseen rows."
            )
            yield Notice(code="worse_than_all_features", message=message)
    if result.stability and result.stability.index is not None and result.stability.index < _STABLE:
        message = (
            f"The selection is unstable: other rows lead to other columns (index {result.stability.index:.2f}). "
            "Whether a column was kept says little about that column."
        )
        yield Notice(code="unstable_selection", message=message)


def _about_the_search(plan: Plan, result: Result) -> Iterator[Notice]:
    search = result.search
    if search.stop_reason == "time_limit":
        message = "The clock stopped the search, so the seed will not repeat this result. Raise time_limit_s."
        n_outer = len(plan.splits) - 1
        if result.metrics and len(result.metrics.per_fold) < n_outer:
            message += f" The metrics come from {len(result.metrics.per_fold)} of the {n_outer} outer folds."
        yield Notice(code="time_limit", message=message)
    if search.n_columns < (n_features := len(plan.candidates.features)):
        message = f"The search used the best {search.n_columns} of {n_features} columns by F-score (prefilter)."
        yield Notice(code="prefiltered", message=message)
    if search.unconverged:
        message = f"{counted(search.unconverged, 'candidate')} did not converge within the solver's limits. Lower C."
        yield Notice(code="unconverged", message=message)


def _about_the_classes(plan: Plan, task: Classification) -> Iterator[Notice]:
    labels = np.full(plan.table.n_rows, -1)
    labels[plan.rows] = plan.truth
    if leak := leaks.warning(plan.table, plan.candidates.positions, labels):
        yield Notice(code="target_leak", message=leak)
    if rare := [task.classes[at] for at in plan.row_set.unsplittable_strata()]:
        message = f"Too few rows to split, so trained on but left out of the metrics: class {listing(rare)}."
        yield Notice(code="rare_class", message=message)
    if plan.spec.validation.method == "holdout" and plan.metric.balances_classes:
        n_tested = np.bincount(plan.truth[np.unique(np.concatenate([split.test for split in plan.splits]))])
        if scarce := [task.classes[at] for at in np.flatnonzero((n_tested > 0) & (n_tested < _FEWEST_TEST_ROWS))]:
            message = f"Under {_FEWEST_TEST_ROWS} rows test class {listing(scarce)}, and each of them sways the metric."
            yield Notice(code="few_test_rows", message=f"{message} Nested validation tests every row.")
    if merged := merged_labels(plan.table, plan.spec.target, task.classes):
        yield Notice(code="merged_labels", message=merged)
    tested = plan.test.task if plan.test else task
    if isinstance(tested, Classification) and (unseen := tested.classes[len(task.classes) :]):
        message = f"Only the test table has {listing(unseen)}; those rows count as errors."
        yield Notice(code="unseen_classes", message=message)


def _about_the_target(plan: Plan) -> Iterator[Notice]:
    if isinstance(plan.task, Classification):
        yield from _about_the_classes(plan, plan.task)
    elif leak := leaks.warning_for_numbers(plan.table, plan.candidates.positions, plan.rows, plan.truth):
        yield Notice(code="target_leak", message=leak)
    if left_out := plan.table.n_rows - len(plan.rows):
        cause = "no label, or the weight 0" if plan.spec.weight_by else "no label"
        yield Notice(code="unlabelled_rows", message=f"Left out: {counted(left_out, 'row')} with {cause}.")


def _about_the_files(plan: Plan) -> Iterator[Notice]:
    """What reading them warned of. What it said of a target, the job says anew of its own."""
    messages = defaultdict(list)
    for notice in plan.table.warnings:
        still_holds = notice.code == "target_guessed" and plan.spec.target == plan.table.target
        if notice.code not in _TARGET_WARNINGS or still_holds:
            messages[notice.code].append(notice.message)
    for notice in plan.test.warnings if plan.test else ():
        if notice.code not in _TARGET_WARNINGS:
            messages[notice.code].append(f"In the test table: {notice.message}")
    for code, said in messages.items():
        more = f" And {len(said) - _MOST_OF_A_KIND} more like it." if len(said) > _MOST_OF_A_KIND else ""
        yield Notice(code=code, message=" ".join(said[:_MOST_OF_A_KIND]) + more)


def _about_the_rows(plan: Plan) -> Iterator[Notice]:
    split, n_rows, most_searched = plan.splits[0], len(plan.rows), int(plan.spec.max_search_rows)
    if plan.n_copied_rows:
        placed = "stayed on one side of every split"
        if plan.spec.repeated_rows == "apart":
            placed = "could be trained on and then tested, which flatters the scores (repeated_rows)"
        message = f"The table has {counted(plan.n_copied_rows, 'repeated row')}. Copies {placed}."
        yield Notice(code="repeated_rows", message=message)
    if plan.test and plan.test.n_repeated:
        message = f"Left out of the test table: {counted(plan.test.n_repeated, 'row')} that training also has."
        yield Notice(code="repeated_test_rows", message=message)
    if n_rows > most_searched:
        message = f"The search used a sample of {len(split.search)} of the {n_rows} rows (max_search_rows)."
        yield Notice(code="sampled_rows", message=message)
    if n_rows > len(split.fit):
        message = f"The model trains on a sample of {len(split.fit)} of the {n_rows} rows (max_fit_rows)."
        yield Notice(code="sampled_fit", message=message)
    if plan.spec.order_by and len(split.search) < min(n_rows, most_searched):
        message = "Rows whose group or copy began in an earlier period were left out of that split."
        yield Notice(code="straddling_groups", message=message)


def warnings_for(plan: Plan, result: Result, unbeaten_chance: Chance | None) -> list[Notice]:
    return [
        *_about_the_scores(plan, result, unbeaten_chance),
        *_about_the_search(plan, result),
        *_about_the_target(plan),
        *_about_the_rows(plan),
        *_about_the_files(plan),
    ]
