"""The methods that train SVMs in their own way, against the same steps in scikit-learn."""

from itertools import product

import numpy as np
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from swarmsift.optimizers.algorithms import svb_bpso
from swarmsift.optimizers.algorithms.shared import support_vectors
from tests.optimizers.update_rules.scripted import Draws, digits, run_on, setting, subset_search

FIXED = {"C": 5, "gamma": 2}


def table(n_classes=2):
    """Six features. The classes differ in all of them, and two are nearly the same, so refitting matters."""
    rng = np.random.default_rng(4)
    labels = np.arange(120) // 2 % n_classes
    values = rng.normal(size=(120, 6)) + labels[:, None] * [1.2, 0.9, 0.7, 0.5, 0.3, 0]
    values[:, 5] = values[:, 0] + 0.1 * values[:, 5]
    return (values - values.min(axis=0)) / np.ptp(values, axis=0), labels


VALUES, LABELS = table()


def recorded(search):
    """A list that gains the (masks, parameters) of each batch."""
    batches = []
    fitness = search.ledger.fitness

    def record(masks, parameters, scoring):
        batches.append((masks.copy(), parameters.copy()))
        return fitness(masks, parameters, scoring)

    search.ledger.fitness = record
    return batches


def accuracy(values, C, gamma):
    return cross_val_score(SVC(C=C, gamma=gamma), values, LABELS, cv=PredefinedSplit(np.arange(120) % 2)).mean()


def guyon_criterion(values, labels):
    """(c'Kc - c'K(-j)c) / 2 for each feature j."""
    model = SVC(**FIXED).fit(values, labels)
    c = model.dual_coef_[0]
    kernel = rbf_kernel(model.support_vectors_, gamma=2)
    without = [rbf_kernel(np.delete(model.support_vectors_, j, axis=1), gamma=2) for j in range(values.shape[1])]
    return np.array([c @ (kernel - reduced) @ c / 2 for reduced in without])


def nested_subsets(merit_of):
    """From the smallest, when the feature of least merit leaves in each round."""
    masks = [np.ones(6, bool)]
    while masks[0].sum() > 1:
        mask = masks[0].copy()
        mask[np.flatnonzero(mask)[merit_of(mask).argmin()]] = False
        masks.insert(0, mask)
    return digits(masks)


def subsets_tried(name, **params):
    search = subset_search(name, VALUES, LABELS, fixed=FIXED, fewest=1)
    batches = recorded(search)
    run_on(search, name, None, **params)
    [(masks, _)] = batches
    return digits(masks)


def test_svm_rfe_drops_the_feature_that_the_margin_misses_least():
    refitted = nested_subsets(lambda mask: guyon_criterion(VALUES[:, mask], LABELS))
    ranked_once = nested_subsets(lambda mask: guyon_criterion(VALUES, LABELS)[mask])
    assert refitted != ranked_once
    assert subsets_tried("svm_rfe") == refitted
    assert subsets_tried("svm_rfe", refit=False) == ranked_once


def test_svm_rfe_sums_its_criterion_over_class_pairs():
    values, labels = table(n_classes=3)
    search = subset_search("svm_rfe", values, labels)
    merit = support_vectors.margin_merit(search, support_vectors.fitter_on_all_rows(search), np.ones(6, bool), FIXED)
    expected = sum(guyon_criterion(values[labels != absent], labels[labels != absent]) for absent in range(3))
    assert merit == approx(expected, rel=0.02, abs=0.02)


def test_sv_rfe_drops_the_least_weight_of_a_linear_svm_on_the_support_vectors():
    def by_weights_on(rows):
        return nested_subsets(lambda mask: SVC(kernel="linear").fit(VALUES[rows][:, mask], LABELS[rows]).coef_[0] ** 2)

    expected = by_weights_on(SVC(**FIXED).fit(VALUES, LABELS).support_)
    assert expected != by_weights_on(slice(None))
    assert subsets_tried("sv_rfe") == expected


def winner_of_one_mask(name, **params):
    """A swarm of one particle that stays on the first three features."""
    search = subset_search(name, VALUES, LABELS)
    mask = setting("111000")
    run_on(search, name, Draws(mask, 0.5, (0.5, 0.5, mask)), **params)
    return search


def test_bpso_svm_tunes_every_mask_on_the_grid():
    grid = product(2.0 ** np.arange(-5, 16, 4), 2.0 ** np.arange(-15, 4, 4))
    scores = {point: accuracy(VALUES[:, :3], *point) for point in grid}
    winner = winner_of_one_mask("bpso_svm").winner
    assert winner.score == approx(max(scores.values()))
    assert winner.score == approx(scores[tuple(winner.parameters)])


def test_untuned_bpso_svm_takes_the_defaults_of_libsvm():
    winner = winner_of_one_mask("bpso_svm", tune=False).winner
    assert winner.parameters == approx([1, 1 / 3])
    assert winner.score == approx(accuracy(VALUES[:, :3], 1, 1 / 3))


def test_svb_bpso_trains_on_the_support_vectors_and_scores_every_row():
    search = winner_of_one_mask("svb_bpso")
    support = SVC(**search.space.named(search.reference.parameters)).fit(VALUES, LABELS).support_
    vectors = VALUES[support, :3]
    labels = LABELS[support]
    gamma = 1 / (2 * cdist(vectors[labels == 0], vectors[labels == 1]).mean() ** 2)
    scores = [SVC(C=C, gamma=gamma).fit(vectors, labels).score(VALUES[:, :3], LABELS) for C in (1, 10, 100, 1000)]
    assert search.winner.parameters[1] == approx(gamma, rel=1e-4)
    assert search.winner.score == approx(max(scores))


def test_svb_bpso_kernel_width():
    # From (0, 0): 5 and 10 with both columns, 3 and 6 with the first. The last row is no support vector.
    rows = subset_search("svb_bpso", [[3, 4], [0, 0], [6, 8], [50, 50]], [1, 0, 1, 0]).data.rows
    found = svb_bpso.gammas(rows, np.arange(3), np.array([[True, True], [True, False]]))
    assert found == approx([1 / (2 * 7.5**2), 1 / (2 * 4.5**2)])


def test_all_features_tries_a_coarse_grid_then_the_neighbours_of_its_best_point():
    search = subset_search("all_features", VALUES, LABELS, fixed={"gamma": [1e-6, 1e6]})
    batches = recorded(search)
    run_on(search, "all_features", None)
    [(coarse_masks, coarse), (fine_masks, fine)] = batches
    assert coarse_masks.all() and fine_masks.all()
    gammas = np.array([1, 1 / 4, 1 / 16, 4, 1 / 64]) / VALUES.var(axis=0).sum()
    assert coarse == approx(np.array(list(product([8, 1, 64, 1024], gammas))), rel=1e-5)
    C, gamma = max(coarse, key=lambda point: round(accuracy(VALUES, *point), 9))
    assert fine == approx(np.array(list(product([C, C / 3, C * 3], [gamma, gamma / 2, gamma * 2]))))
