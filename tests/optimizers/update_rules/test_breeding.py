"""The genetic algorithm, the forest and clonal selection."""

from math import sqrt

import numpy as np
import pytest
from pytest import approx

from swarmsift.optimizers.algorithms import bga
from tests.optimizers.update_rules.scripted import (
    Draws,
    assert_chances,
    bits,
    digits,
    masks_tried,
    run_on,
    setting,
    subset_search,
)


def test_bga_breeds_improves_and_replaces():
    ranks_1_and_2 = [0.43, 0.44]  # the wheel's weights are 1, 0.75 and 0.5625, so rank 1 ends at 0.4324
    cuts = [4, 1, 2]  # 000111 and 111000 give 010100
    mutation = [0.049, 0.101, 0.051, 0.099, 1, 1]  # ones flip below 0.1, and zeros below 0.1 * 2 / 4
    copy_of_the_best = [0.0, 0, 1.0]
    rng = Draws(setting("111000", "000111", "101010"), ranks_1_and_2, cuts, mutation, *copy_of_the_best)
    fitness = [[0.2, 0.1, 0.3], [0.5, 0.05, 0.5, 0.5], [0.5, 0.5, 0.4]]
    _, grown, shrunk, regrown = masks_tried("bga", rng, fitness, n_features=6)
    assert digits(grown) == ["111000", "110100", "110010", "110001"]  # 110000 is one short of D / 2
    assert digits(shrunk) == ["010100", "100100", "110000"]  # 110100 is the best now, and has the target size
    assert digits(regrown) == digits(grown)


@pytest.mark.parametrize(("child_fitness", "replaced"), [(0.05, 0), (0.15, 1), (0.25, 2)])
def test_bga_child_replaces_the_similar_parent_the_beaten_one_or_the_worst(child_fitness, replaced):
    members = bits("1100", "0011", "1111")
    fitness = np.array([0.1, 0.2, 0.3])
    assert bga.member_to_replace(members, fitness, np.array([1, 0]), bits("1000")[0], child_fitness) == replaced


def test_bga_ripples_overshoot_and_come_back():
    assert bga.ripple_moves(size=5, target_size=3, ripple=2) == [False, False, True] * 2


def forest(fitness, **params):
    """Ten features, so two children and five global flips. Every choice of bits falls on the first."""
    in_order = np.arange(10) / 10
    rng = Draws(5, in_order, *[in_order, 0, in_order] * 3)
    tried = masks_tried("ifsfoa", rng, [[0.3, 0.4, 0.5], *fitness], n_features=10, transfer=1, **params)
    return [[np.flatnonzero(mask).tolist() for mask in batch] for batch in tried]


def test_ifsfoa_seeds_greedily_and_sows_what_the_area_cannot_hold():
    # The second child is fitter, the fourth as fit but larger, and the fifth as fit and smaller.
    start, children, sown, grandchildren = forest([[0.9, 0.2, 0.9, 0.4, 0.5, 0.9], [0.8]], area=4)
    assert start == [[0], [0], [0, 1, 2, 3, 4, 5]]
    assert children == [[], [0, 1], [], [0, 1], [1, 2, 3, 4, 5], [0, 2, 3, 4, 5]]
    assert sown == [[5]]  # from the large tree, which lost the last place to its child
    assert grandchildren == [[1], [0], [0, 1, 2, 3, 4, 5], [2, 3, 4, 5], [0, 5], [1, 5]]


def test_ifsfoa_fells_old_trees_but_never_the_best():
    *_, children_of_the_best, sown = forest([[0.9] * 6, [0.9] * 2], lifetime=1)
    assert children_of_the_best == [[], [0, 1]]
    assert sown == [[1, 2, 3, 4], [5]]


def test_aicsa_affinity():
    # Between the classes the sums of squares are 16 and 0, and within them 4 and 16.
    values = [[0, 0], [2, 4], [4, 0], [6, 4]]
    for mask, affinity in [("10", 16 / 4 * sqrt(1 / 2)), ("11", 16 / 20)]:
        search = subset_search("aicsa", values, [0, 0, 1, 1], fitness="affinity")
        run_on(search, "aicsa", Draws(setting(mask), 1.0))
        assert search.winner.score == approx(affinity)


# Antibody i holds feature i alone, and the last is the best. Rank i gets 10 / 2i clones, rounded up.
ANTIBODIES = np.eye(10, dtype=bool)
FITNESS = list(range(9, -1, -1))
CLONED = np.repeat([9, 8, 7, 6, 5], [5, 3, 2, 2, 1])


def test_aicsa_clones_the_better_half_and_mutates_the_weaker_more():
    def flips(draws):
        rng = Draws(1.0 - ANTIBODIES, draws)
        return masks_tried("aicsa", rng, [FITNESS], n_features=10, iterations=4)[-1] ^ ANTIBODIES[CLONED]

    weakness = (9 - CLONED[:, None]) / 9
    assert_chances(flips, (1 + 2 * weakness * (1 - 1 / 4)) / 10)


def test_aicsa_keeps_the_best_clone_and_renews_the_worst():
    first_clones_gain_a_feature = 1.0 - np.eye(13, 10)
    rng = Draws(1.0 - ANTIBODIES, first_clones_gain_a_feature, setting("1110000000"), 1.0)
    clone_fitness = [-1, -2] + [9] * 11
    clones = masks_tried("aicsa", rng, [FITNESS, clone_fitness, [0.5]], n_features=10)[-1]
    assert digits(clones) == ["0100000001"] * 5 + ["1110000000"] * 3 + digits(ANTIBODIES[[8, 8, 7, 7, 6]])
