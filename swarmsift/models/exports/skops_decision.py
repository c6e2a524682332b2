"""A classifier with its calibration and its threshold, made of scikit-learn's parts."""

from operator import methodcaller
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from swarmsift.models.decision import Decision


def _softmax_over(estimator: Any, classes: np.ndarray, slope: float, biases: np.ndarray) -> Pipeline:
    """The estimator's scores, then a logistic regression that is given its numbers."""
    has_decisions = hasattr(estimator, "decision_function")
    slopes = slope * (classes[:, None] == estimator.classes_)
    if len(classes) == 2:  # it then has one row of coefficients, for the second class against the first
        slopes = slopes[1:, 1:] if has_decisions else slopes[1:]
        biases = biases[1:] - biases[:1]
    softmax = LogisticRegression()
    softmax.classes_ = classes
    softmax.coef_ = slopes
    softmax.intercept_ = biases
    softmax.n_features_in_ = slopes.shape[1]
    scores = FunctionTransformer(estimator.decision_function if has_decisions else estimator.predict_proba)
    return make_pipeline(scores, FunctionTransformer(methodcaller("reshape", -1, slopes.shape[1])), softmax)


def calibrated_classifier(estimator: Any, labels: tuple[str, ...], decision: Decision) -> Pipeline:
    """No classifier of scikit-learn's predicts other than its likeliest class, so this one borrows its `predict`."""
    classes = np.array(labels, object)
    slope, biases = decision.calibration
    estimator = make_pipeline(estimator)  # skops cannot load a method that a class inherits from another module
    classifier = _softmax_over(estimator, classes, slope, biases)
    if decision.shifts is None:
        classifier.predict = estimator.predict
    elif decision.shifts.any():
        classifier.predict = _softmax_over(estimator, classes, slope, biases + decision.shifts).predict
    return classifier
