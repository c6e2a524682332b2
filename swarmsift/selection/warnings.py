"""What a reader should know before trusting a result: its stability, and plain warnings."""

from collections.abc import Iterator

import numpy as np

from swarmsift.errors import listing
from swarmsift.schemas import Notice
from swarmsift.tables import leaks

from .plan import Plan
from .result import Result, Stability

_STABLE = 0.4  # below this, Nogueira, Sechidis and Brown call agreement poor


def stability(plan: Plan, subsets: list[np.ndarray]) -> Stability:
    share = np.bincount(np.concatenate(subsets), minlength=len(plan.names)) / len(subsets)
    index, by_chance = None, share.mean() * (1 - share.mean())
    if len(subsets) > 1:
        variance = (share * (1 - share)).mean() * len(subsets) / (len(subsets) - 1)
        index = 1 - variance / by_chance if by_chance else 1.0
    return Stability(frequency=dict(zip(plan.names, share.tolist())), index=index)


def _about_the_rows(plan: Plan) -> Iterator[tuple[str, str]]:
    design, labelled = plan.designs[0], len(plan.rows)
    labels = np.full(plan.table.n_rows, -1)
    labels[plan.rows] = plan.population.strata
    if leak := leaks.warning(plan.table, plan.features, labels):
        yield "target_leak", leak
    if rare := [plan.classes[at] for at in plan.population.unsplittable_strata()]:
        yield (
            "rare_class",
            f"Too few rows to split, so trained on but left out of the metrics: class {listing(rare)}.",
        )
    if unlabelled := plan.table.n_rows - labelled:
        yield "unlabelled_rows", f"{unlabelled} rows have no label and were left out."
    if plan.copied_rows:
        yield (
            "repeated_rows",
            f"{plan.copied_rows} rows repeat earlier ones. Copies stayed on one side of every split.",
        )
    if plan.unseen_classes:
        yield (
            "unseen_classes",
            f"Only the test table has {listing(plan.unseen_classes)}; those rows count as errors.",
        )
    if labelled > plan.spec.max_search_rows:
        yield (
            "sampled_rows",
            f"The search used a sample of {len(design.search)} of the {labelled} rows (max_search_rows).",
        )
    if labelled > len(design.fit):
        yield (
            "sampled_fit",
            f"The model trains on a sample of {len(design.fit)} of the {labelled} rows (max_fit_rows).",
        )
    if plan.spec.order_by and len(design.search) < min(labelled, plan.spec.max_search_rows):
        yield (
            "straddling_groups",
            "Rows whose group or copy began in an earlier period were left out of that split.",
        )


def _about_the_search(plan: Plan, result: Result, clock_stopped: bool) -> Iterator[tuple[str, str]]:
    search = result.search
    if clock_stopped:
        yield (
            "time_limit",
            "The clock stopped the search, so the seed will not repeat this result. Raise time_limit_s.",
        )
    if search.n_columns < len(plan.names):
        yield (
            "prefiltered",
            f"The search used the best {search.n_columns} of {len(plan.names)} columns by F-score (prefilter).",
        )
    if search.unconverged:
        yield (
            "unconverged",
            f"{search.unconverged} candidates did not converge within the solver's limits. Lower C.",
        )


def _about_the_scores(result: Result, beats_chance: bool) -> Iterator[tuple[str, str]]:
    if result.metrics and not beats_chance:
        chance, found = 1 / len(result.metrics.per_class), result.metrics.balanced_accuracy
        yield (
            "no_better_than_chance",
            (
                f"The subset is no better than chance on unseen rows, as far as they can tell: balanced accuracy is "
                f"{found:.2f} and guessing gives {chance:.2f}."
            ),
        )
    metric = result.search.metric
    if result.baseline and result.baseline.difference.intervals[metric][1] < 0:
        loss = -getattr(result.baseline.difference, metric)
        yield (
            "worse_than_all_features",
            (f"The subset is clearly worse than all features: {metric} is {loss:.3f} lower on unseen rows."),
        )
    if result.stability and result.stability.index is not None and result.stability.index < _STABLE:
        yield (
            "unstable_selection",
            (
                f"The selection is unstable: other rows lead to other columns (index {result.stability.index:.2f}). "
                "It may predict well, but is not the only subset that does."
            ),
        )


def warnings(plan: Plan, result: Result, clock_stopped: bool, beats_chance: bool) -> list[Notice]:
    found = (
        *_about_the_scores(result, beats_chance),
        *_about_the_search(plan, result, clock_stopped),
        *_about_the_rows(plan),
    )
    return [Notice(code=code, message=message) for code, message in found]
