import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from swarmsift import SwarmSelector
from tests.support.tables import NO_VALIDATION, noise, planted, run


def test_it_passes_scikit_learn_s_checks():
    assert "failed" not in {check["status"] for check in check_estimator(SwarmSelector())}


def test_it_keeps_names_reads_text_and_agrees_with_the_service_s_search():
    frame = noise(120, 3).assign(
        colour=["red", "blue", "grey", "pink"] * 30, day=pd.date_range("2024-01-01", periods=120)
    )
    features = frame.drop(columns="class")
    selector = SwarmSelector(random_state=3).set_output(transform="pandas").fit(features, frame["class"])
    assert selector.transform(features).equals(features[["colour"]])
    assert selector.best_params_ == run(frame, seed=3, validation=NO_VALIDATION).parameters


def test_in_a_pipeline():
    frame = planted(columns=30)
    pipeline = make_pipeline(SwarmSelector(max_features=2, random_state=0), SVC())
    assert cross_val_score(pipeline, frame.drop(columns="class").to_numpy(), frame["class"], cv=3).mean() > 0.9
