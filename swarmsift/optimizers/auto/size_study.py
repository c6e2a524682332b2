"""Scores each ranking criterion, scaling and subset size. Each fold ranks on its own training rows, so no size
is flattered by rows that helped to pick its features."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmsift.models import tuning
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import TRAIN_ONLY, sample
from swarmsift.threads import map_on

from . import size_choice
from .folds import FOLDS, MOST_REPEATS, repeated_folds, spare_evaluations
from .race import Race
from .ranking import BLEND, MODEL, TREES, Criterion, Ranker
from .soft_scores import SoftScores

_ROW_SHARE = 1 / 3  # of the most rows that the model searches on by default, since this stage makes the most fits
_LARGEST_SIZE = 2000
_BUDGET_SHARE = 0.6  # the rest is for refinement
_RANKING_SHARE = 0.5  # of max_fits; if the model's rankings would take more, trees alone rank

Ranks = dict[Criterion, np.ndarray]


class Route(NamedTuple):
    criterion: Criterion
    scaling: str


class Study(NamedTuple):
    scaling: str
    rank: np.ndarray
    size: int
    points: dict[int, np.ndarray]  # the best relative parameters for each size


def criteria_of(routes: list[Route]) -> list[Criterion]:
    return list(dict.fromkeys(route.criterion for route in routes))


def affordable_routes(search: SubsetSearch, ranker: Ranker) -> list[Route]:
    """The likeliest first."""
    scalings = search.problem.scalings
    usual = MODEL if ranker.model_ranks_alone else BLEND
    routes = [Route(usual, scaling) for scaling in scalings]
    if np.ptp(search.constraints.costs):
        routes.append(Route(usual._replace(per_cost=True), scalings[0]))
    if usual != MODEL and search.validator.model.needs_scaling:  # it measures distances, as a margin does
        routes.append(Route(MODEL, scalings[0]))
    n_rankings = 1 + MOST_REPEATS * FOLDS
    if n_rankings * ranker.fits(criteria_of(routes)) <= _RANKING_SHARE * search.fits_left:
        return routes
    return list(dict.fromkeys(Route(TREES._replace(per_cost=one.per_cost), scaling) for one, scaling in routes))


def ladder(search: SubsetSearch, n_distinct: int) -> list[int]:
    """Sizes to try, closer together where they are small."""
    limits = search.constraints
    fewest = max(limits.fewest, int(limits.forced.sum()))
    sizes = [max(min(limits.most, n_distinct, _LARGEST_SIZE), fewest)]
    while (size := sizes[-1]) > fewest:
        ratio = 0.78 if size <= 64 else 0.6 if size < 200 else 0.4
        sizes.append(max(min(size - 1, round(size * ratio)), fewest))
    return sizes[::-1]


def leading(search: SubsetSearch, rank: np.ndarray, sizes: list[int]) -> np.ndarray:
    """The best features for each size, within the constraints."""
    masks = rank < np.array(sizes)[:, None]
    search.constraints.repair(masks, np.broadcast_to(-rank.astype(float), masks.shape))
    return masks


def _shortened(allowed: float, *axes: list) -> list[list]:
    """Cuts the axes, first to last, until their product is allowed. The last is thinned evenly."""
    lengths = [len(axis) for axis in axes]
    for at in range(len(axes)):
        while lengths[at] > 1 and np.prod(lengths) > allowed:
            lengths[at] -= 1
    spread = np.linspace(len(axes[-1]) - 1, 0, lengths[-1]).round().astype(int)[::-1]
    return [*(axis[:length] for axis, length in zip(axes[:-1], lengths)), [axes[-1][at] for at in spread]]


def _splits(rows: np.ndarray, repeats: list[np.ndarray], ordered: bool) -> list[tuple[np.ndarray, np.ndarray]]:
    """(training rows, held-out rows) of every fold."""
    splits = [
        (rows[folds < fold if ordered else folds != fold], rows[folds == fold])
        for folds in repeats
        for fold in np.unique(folds[folds >= 0])
    ]
    return [(train, held) for train, held in splits if len(train)]


def _agreed(rank: np.ndarray, fold_ranks: list[np.ndarray]) -> np.ndarray:
    """The folds' rankings steady the one from all rows, which can miss by chance what most of them found."""
    return np.argsort(np.argsort(np.log1p(rank) + np.log1p(fold_ranks).mean(axis=0), kind="stable"))


def _credits_in_fold(
    search: SubsetSearch,
    name: str,
    scaling: str,
    split: tuple[np.ndarray, np.ndarray],
    masks: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    train, held = split
    whole = search.problem.validator_under(scaling)
    data = whole.data.refolded(np.repeat([TRAIN_ONLY, 0], [len(train), len(held)]), np.append(train, held))
    return SoftScores(whole).credits(whole.on(name, data), masks, tuning.to_absolute(data, search.space, masks, points))


def study(
    search: SubsetSearch, ranker: Ranker, ranks: Ranks, routes: list[Route], sizes: list[int], rng: np.random.Generator
) -> Study:
    """`ranker` and its `ranks` are of all the search's rows."""
    data = search.data
    rows = sample(data.task.strata(data.truth), round(_ROW_SHARE * search.validator.model.most_search_rows), rng)
    repeats = repeated_folds(search, rows, rng)
    ranking_fits = len(repeats) * FOLDS * ranker.fits(criteria_of(routes))
    allowed = _BUDGET_SHARE * spare_evaluations(search, other_fits=ranking_fits)
    repeats, points, routes, sizes = _shortened(
        allowed, repeats, list(search.validator.model.trial_points()), routes, sizes
    )
    splits = _splits(rows, repeats, data.rows.ordered)
    if allowed < 1 or not splits:
        return Study(routes[0].scaling, ranks[routes[0].criterion], sizes[-1], dict.fromkeys(sizes, points[0]))

    criteria = criteria_of(routes)
    rankers = [
        replace(ranker, train=train, trees=ranker.trees // 3, seed=int(rng.integers(2**62))) for train, _ in splits
    ]
    fold_ranks = map_on(search.validator.control.threads, lambda one: one.ranks(criteria), rankers)
    search.charge(fits=len(rankers) * ranker.fits(criteria))
    ranks = {criterion: _agreed(ranks[criterion], [own[criterion] for own in fold_ranks]) for criterion in criteria}

    masks = np.array([leading(search, ranks[route.criterion], sizes) for route in routes])
    race = Race(search, masks, len(points))
    for number, (split, own_ranks) in enumerate(zip(splits, fold_ranks)):
        search.report_progress(0.3 + 0.6 * number / len(splits))
        credits = []
        for route, running in zip(routes, race.running):
            if running.any():
                which_size, which_point = np.nonzero(running)
                subsets = leading(search, own_ranks[route.criterion], sizes)[which_size]
                own_points = np.array(points)[which_point]
                credits.append(_credits_in_fold(search, f"size{number}", route.scaling, split, subsets, own_points))
        race.add_fold(np.concatenate(credits), split[1])
    search.charge(evaluations=race.fits // FOLDS)

    best, size = size_choice.choose(search, race.scores.max(axis=2), race.running.max(axis=2), masks, len(rows))
    scores = race.scores[best]
    with_neighbours = [scores[max(at - 1, 0) : at + 2].mean(axis=0) + scores[at] for at in range(len(sizes))]
    best_points = {count: points[row.argmax()] for count, row in zip(sizes, with_neighbours)}
    return Study(routes[best].scaling, ranks[routes[best].criterion], sizes[size], best_points)
