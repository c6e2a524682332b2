"""Chooses the ranker, the scaling and the subset size. Each fold ranks on its own training rows, so no size
is flattered by rows that helped to pick its features."""

from typing import NamedTuple

import numpy as np

from swarmsift.models import tuning
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import sample, split
from swarmsift.threads import map_on

from .race import Race
from .ranking import Ranker
from .soft_scores import credits

FOLDS = 5
SIZE_WEIGHT = 0.03
_FREE_SHARE = 0.4
_FEW, _PLENTY = 16, 400  # columns
_MOST_ROWS = 2000
_LARGEST_SIZE = 2000
_BUDGET_SHARE = 0.6
_CLIFF = 0.025
# C and gamma relative to the subset's variance, or k. A small budget takes the first few.
_POINTS: dict[str, list[tuple[float, float]]] = {
    "svm": [(8, 0.25), (1, 1), (64, 0.25), (8, 1), (4, 0.06), (1, 0.25), (256, 0.06), (8, 3), (4096, 0.25)],
    "linear_svm": [(1, 0), (0.1, 0), (10, 0), (0.01, 0)],
    "knn": [(5, 0), (11, 0), (1, 0), (3, 0)],
    "cart": [(0, 0)],
}


class Route(NamedTuple):
    ranker: str
    scaling: str


class Study(NamedTuple):
    route: Route
    rank: np.ndarray
    size: int
    points: dict[int, np.ndarray]  # the best relative parameters for each size


def routes(search: SubsetSearch) -> list[Route]:
    first, *others = search.scalings
    found = [Route("blend", scaling) for scaling in (first, *others)]
    found += [Route("thrifty", first)] * bool(np.ptp(search.constraints.costs))
    return found + [Route("margin", first)] * (search.spec.classifier != "cart")


def ladder(search: SubsetSearch, distinct: int) -> list[int]:
    """Sizes to try, closer together where they are small."""
    limits = search.constraints
    fewest = max(limits.fewest, int(limits.forced.sum()))
    sizes = [max(min(limits.most, distinct, _LARGEST_SIZE), fewest)]
    while (size := sizes[-1]) > fewest:
        sizes.append(max(min(size - 1, round(size * (0.78 if size <= 64 else 0.6 if size < 200 else 0.4))), fewest))
    return sizes[::-1]


def first_point(search: SubsetSearch) -> np.ndarray:
    return np.array(_POINTS[search.spec.classifier][0])


def leading(search: SubsetSearch, rank: np.ndarray, sizes: list[int]) -> np.ndarray:
    """The best features for each size, within the constraints."""
    masks = rank < np.array(sizes)[:, None]
    search.constraints.repair(masks, np.broadcast_to(-rank.astype(float), masks.shape))
    return masks


def repeated_folds(search: SubsetSearch, rows: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Fewer rows get more repeats. Folds in order of time cannot be drawn anew."""
    own = search.scorer.rows
    if own.ordered:
        return [np.where(own.folds < 0, -1, own.folds * min(FOLDS, own.n_folds) // own.n_folds)[rows]]
    return [split(search.rows[rows], FOLDS, rng) for _ in range(1 + (len(rows) <= 1000) + (len(rows) <= 200))]


def _within_budget(search: SubsetSearch, *axes: list) -> list[list]:
    """Shortens the axes, first to last, until their product is affordable."""
    lengths, allowed = (
        [len(axis) for axis in axes],
        _BUDGET_SHARE * search.evaluations_left,
    )
    for at in range(len(axes)):
        while lengths[at] > 1 and np.prod(lengths) > allowed:
            lengths[at] -= 1
    spread = np.linspace(len(axes[-1]) - 1, 0, lengths[-1]).round().astype(int)[::-1]
    return [*(axis[:length] for axis, length in zip(axes[:-1], lengths)), [axes[-1][at] for at in spread]]


def _leaning(search: SubsetSearch, scores: np.ndarray, masks: np.ndarray, n_rows: int) -> np.ndarray:
    """What each subset's size adds to its fitness beyond the size term.

    The curve is noisy, and too few features do more harm than too many. So, unless errors are all but gone, few
    rows argue for more features, and where none seems to do harm the first share of them comes free.
    """
    share, width = masks @ search.constraints.costs / search.constraints.total_cost, search.n_features
    doubt = min((1 - scores.max()) / 0.02, 1)
    harmless = max(1 - (scores.max() - scores[:, -1].max()) / 0.01, 0)
    free = min(_FREE_SHARE, _PLENTY / width)
    price = share + np.maximum(share - free, 0) * 2 / 3 - doubt * harmless * np.minimum(share, free)
    price *= min(width / _FEW, 1)  # in a narrow table one column would otherwise cost a point of score
    for_more = doubt * 0.5 / n_rows * np.log2(np.minimum(masks.sum(axis=1), _PLENTY) + 3)
    return min(search.spec.size_weight or 0, SIZE_WEIGHT) * (price - share) - for_more


def _choose(
    search: SubsetSearch, scores: np.ndarray, finished: np.ndarray, masks: np.ndarray, n_rows: int
) -> tuple[int, int]:
    """`scores` is (routes, sizes), and `masks` holds their subsets from all rows."""
    padded = np.pad(scores, ((0, 0), (1, 1)), "edge")
    # Neighbouring sizes share the noise away, but a cliff next door must not count against a size.
    beside = np.array([padded[:, :-2], padded[:, 2:]])
    neighbours = np.where(beside < scores - _CLIFF, np.fmin(beside.max(axis=0), scores), beside).mean(axis=0)
    flat = masks.reshape(-1, masks.shape[-1])
    fitness = search.formula((scores + neighbours).ravel() / 2, flat)
    fitness += _leaning(search, scores, flat, n_rows)
    route, size = np.unravel_index(np.where(finished.ravel(), fitness, np.inf).argmin(), scores.shape)
    return int(route), int(size)


def _agreed(rank: np.ndarray, fold_ranks: list[np.ndarray]) -> np.ndarray:
    """The folds' rankings steady the one from all rows, which can miss by chance what most of them found."""
    return np.argsort(np.argsort(np.log1p(rank) + np.log1p(fold_ranks).mean(axis=0), kind="stable"))


def study(
    search: SubsetSearch, whole: Ranker, ranks: dict[str, np.ndarray], sizes: list[int], rng: np.random.Generator
) -> Study:
    rows, ordered = sample(search.scorer.truth, _MOST_ROWS, rng), search.scorer.rows.ordered
    repeats, points, tried, sizes = _within_budget(
        search, repeated_folds(search, rows, rng), _POINTS[search.spec.classifier], routes(search), sizes
    )
    splits = [
        (rows[folds < fold if ordered else folds != fold], rows[folds == fold])
        for folds in repeats
        for fold in np.unique(folds[folds >= 0])
    ]
    splits = [(train, held) for train, held in splits if len(train)]
    if not splits:
        return Study(tried[0], ranks[tried[0].ranker], sizes[-1], dict.fromkeys(sizes, first_point(search)))
    names = list(dict.fromkeys(route.ranker for route in tried))
    rankers = [
        Ranker(whole.scorer, whole.limits, whole.repeated, train, whole.trees // 3, int(rng.integers(2**62)))
        for train, _ in splits
    ]
    fold_ranks = map_on(search.scorer.control.threads, lambda ranker: ranker.ranks(names), rankers)

    ranks = {name: _agreed(ranks[name], [own[name] for own in fold_ranks]) for name in names}
    masks = np.array([leading(search, ranks[route.ranker], sizes) for route in tried])
    race = Race(search, masks, len(points))
    for number, ((train, held), own_ranks) in enumerate(zip(splits, fold_ranks)):
        search.fraction = 0.3 + 0.6 * number / len(splits)
        folds, earned = np.repeat([-1, 0], [len(train), len(held)]), []
        for route, running in zip(tried, race.running):
            if running.any():
                scorer = search.scorer_under(route.scaling).refolded(f"size{number}", folds, np.append(train, held))
                which_size, which_point = np.nonzero(running)
                subsets = leading(search, own_ranks[route.ranker], sizes)[which_size]
                earned.append(
                    credits(
                        scorer, subsets, tuning.absolute(scorer, search.box, subsets, np.array(points)[which_point])
                    )
                )
        race.add_fold(np.concatenate(earned), search.scorer.truth[held])
    search.charge(race.fits // FOLDS)

    scores = race.scores
    route, size = _choose(search, scores.max(axis=2), race.running.max(axis=2), masks, len(rows))
    nearby = [scores[route, max(at - 1, 0) : at + 2].mean(axis=0) + scores[route, at] for at in range(len(sizes))]
    return Study(
        tried[route],
        ranks[tried[route].ranker],
        sizes[size],
        {count: np.array(points[row.argmax()]) for count, row in zip(sizes, nearby)},
    )
