import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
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


def test_a_frame_of_every_type_passes_through():
    frame = planted(120, 2, shift=0).assign(
        day=pd.date_range("2024-01-01", periods=120, tz="UTC"),
        wait=pd.to_timedelta(np.arange(120) % 7, "h"),
        code=pd.Categorical([1, 2, 3, 4] * 30),
        flag=np.arange(120) % 3 == 0,
        count=pd.array([1, None, 3] * 40, "Int64"),
    )
    labels = frame.pop("class")
    selector = SwarmSelector(spec={"always_include": ["flag"]}, random_state=0).fit(frame, labels)
    assert selector.get_feature_names_out().tolist() == ["code", "flag"]
    assert list(selector.result_.features.excluded) == ["day"]
    assert selector.transform(frame).tolist() == frame[["code", "flag"]].to_numpy().tolist()


@pytest.mark.parametrize("classes", [["yes", "Yes", "no"], ["1", "1.0", "01"], ["a b", "a  b", "NA"]])
def test_it_never_merges_labels(classes):
    selector = SwarmSelector(spec={"validation": {"test_size": 0.3}}, random_state=0)
    selector.fit(noise(60, 2).drop(columns="class"), np.resize(classes, 60))
    assert selector.result_.metrics.labels == sorted(classes)


def test_groups_stay_whole_and_are_routed_to_it():
    frame, groups = planted(120, 3), np.arange(120) // 6
    labels = frame.pop("class")
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(SwarmSelector(random_state=0), SVC())
        fitted = cross_validate(
            pipeline, frame, labels, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
    for one, (train, _) in zip(fitted["estimator"], GroupKFold(2).split(frame, labels, groups)):
        assert pd.Series(one[0].result_.search.folds).groupby(groups[train]).nunique().max() == 1
        assert len(one[0].support_) == 3


def test_numbers_are_a_regression_and_rows_may_have_weights():
    frame, heavy = noise(300, 4).drop(columns="class"), np.arange(300) % 3 == 0
    amounts = np.where(heavy, frame.x1, frame.x0)
    selector = SwarmSelector(max_features=1, random_state=0)
    assert selector.fit(frame, amounts).get_feature_names_out().tolist() == ["x0"]
    selector.set_params(spec={"weight_by": "weight"})
    assert selector.fit(frame.assign(weight=1 + 30 * heavy), amounts).get_feature_names_out().tolist() == ["x1"]
    assert selector.result_.task == "regression"


def test_no_features_at_all_is_refused():
    with pytest.raises(ValueError, match="max_features"):
        SwarmSelector(max_features=0).fit(np.eye(8), [0, 1] * 4)


def test_in_a_pipeline():
    frame = planted(columns=30)
    pipeline = make_pipeline(SwarmSelector(max_features=2, random_state=0), SVC())
    assert cross_val_score(pipeline, frame.drop(columns="class").to_numpy(), frame["class"], cv=3).mean() > 0.9
