"""Which columns are features, and which is the target."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InvalidInput
from swarmsift.tables.labels import class_labels
from tests.support.tables import NO_VALIDATION, codes, noise, people, planted, read, run, table_of

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-01-01", periods=40, freq="3D")


def kind_of(name, values, **options):
    frame = people()
    frame.insert(2, name, values)
    return read(frame.to_csv(index=False), **options).table.columns[2].kind


@pytest.mark.parametrize(
    "name, values, kind",
    [
        ("PatientID", RNG.integers(0, 10**6, 40), "identifier"),
        ("Sample code number", RNG.integers(0, 10**6, 40), "identifier"),
        ("n", np.arange(40) + 1, "identifier"),
        ("n", RNG.permutation(40), "identifier"),
        ("ref", [f"A-{at * 7919 % 1000}" for at in range(40)], "identifier"),
        ("ref", 10**18 + np.arange(40) * 3, "identifier"),
        ("note", [f"called back on day {at}" for at in range(40)], "text"),
        ("seen", DAYS, "date"),
        ("seen", DAYS.strftime("%d/%m/%Y"), "date"),
        ("seen", DAYS.strftime("%d %b %Y %H:%M"), "date"),
        ("visit_date", DAYS.strftime("%Y%m%d"), "date"),
        ("site", "Leeds", "constant"),
        ("gap", np.nan, "constant"),
        ("lipid", RNG.integers(0, 10**6, 40), "numeric"),
        ("body mass index", RNG.normal(25, 3, 40), "numeric"),
        ("store_id", RNG.integers(0, 4, 40), "numeric"),
        ("doors", ["2", "3", "4", "5more"] * 10, "categorical"),
        ("network", ["3G", "4G"] * 20, "categorical"),
        ("smoker", ["x", None] * 20, "categorical"),
    ],
)
def test_kinds(name, values, kind):
    assert kind_of(name, values) == kind


def test_the_request_overrules_a_kind():
    assert kind_of("n", np.arange(40), kinds='{"n": "numeric"}') == "numeric"
    assert kind_of("zip", [1010, 2020] * 20, kinds={"zip": "categorical"}) == "categorical"
    assert kind_of("code", RNG.normal(size=40), id_column="code") == "identifier"
    with pytest.raises(InvalidInput, match="Did you mean 'zip'"):
        kind_of("zip", 1, kinds={"zipp": "text"})


def test_ids_in_a_file_without_a_header_and_row_numbers_within_each_class():
    frame = noise(60, 2).sort_values("class")
    for ids in (RNG.integers(10**5, 10**7, 60), np.tile(np.arange(30), 2)):
        assert read(frame.set_axis(ids).to_csv(header=False)).table.columns[0].kind == "identifier"


def test_columns_that_are_not_features_are_listed_and_never_selected():
    frame = (
        planted(60, 3)
        .sort_values("class")
        .assign(row=range(60), site="Leeds", seen=pd.date_range("2024-01-01", periods=60))
    )
    features = run(frame, optimizer="all_features", validation=NO_VALIDATION).features
    assert features.mask == [1, 1, 1, 0, 0, 0]
    assert [reason.partition(":")[0] for reason in features.excluded.values()] == ["identifier", "constant", "date"]


def test_genotypes_keep_their_case():
    assert read(people().assign(snp=["AA", "Aa", "aa", "AA"] * 10).to_csv(index=False)).table.levels["snp"] == [
        "AA",
        "Aa",
        "aa",
    ]


def test_shuffled_dates_order_the_splits_unless_they_are_ambiguous():
    days = pd.Series(pd.date_range("2023-12-01", periods=120)).sample(frac=1, random_state=0).to_numpy()
    frame = planted(120).assign(day=pd.DatetimeIndex(days).strftime("%d.%m.%Y"))
    folds = pd.Series(run(frame, optimizer="all_features", order_by="day").search.folds, days)
    assert folds.sort_index().is_monotonic_increasing
    with pytest.raises(InvalidInput, match="day or the month first"):
        run(frame.assign(day=[f"0{1 + at % 9}/0{1 + at % 7}/2024" for at in range(120)]), order_by="day")


@pytest.mark.parametrize(
    "labels, classes",
    [
        (["1", "1.0", "0", " 0"], ["0", "1"]),
        (["+1", "-1"] * 2, ["+1", "-1"]),
        (["Cat", "cat", "cat ", "dog"], ["cat", "dog"]),
        (["None", "Mild"] * 2, ["Mild", "None"]),
        (["TRUE", "FALSE"] * 2, ["FALSE", "TRUE"]),
    ],
)
@pytest.mark.parametrize("name", ["class", "outcome"])
def test_labels(labels, classes, name):
    table = read(people().drop(columns="class").assign(**{name: labels * 10}).to_csv(index=False)).table
    assert class_labels(table, table.target)[1] == classes


def test_rows_without_a_label_are_left_out_and_counted():
    frame = planted(60)
    frame.loc[[3, 8], "class"] = ["?", None]
    assert "2 rows have no label" in read(frame.to_csv(index=False)).warnings[0].message
    result = run(frame, optimizer="all_features")
    assert (np.sum(result.metrics.confusion_matrix), result.search.folds[3]) == (58, None)


def test_the_target_can_be_named_by_position():
    assert read(people().to_csv(index=False), target_index=2).table.target == "colour"


@pytest.mark.parametrize(
    "leak", [lambda labels: labels.str.upper() + "!", lambda labels: (labels == "a") * 5 + RNG.random(160)]
)
def test_a_column_that_gives_the_target_away_is_named(leak):
    frame = planted().assign(refund=lambda frame: leak(frame["class"]))
    for notices in (table_of(frame).warnings, run(frame, optimizer="all_features").warnings):
        assert [notice.code for notice in notices if "'refund'" in notice.message] == ["target_leak"]
    assert "target_leak" not in codes(run(frame, optimizer="all_features", exclude=["refund"]).warnings)
