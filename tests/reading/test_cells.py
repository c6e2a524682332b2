"""What cells mean: numbers in disguise, ids, dates, and text that must come back as it was written."""

import json

import numpy as np
import pandas as pd
import pytest

from swarmsift.store import table_format
from swarmsift.tables.labels import class_labels
from tests.support.tables import NO_VALIDATION, codes, noise, read, run

RNG = np.random.default_rng(0)
N = 80
DAYS = pd.DatetimeIndex(RNG.permutation(pd.date_range("1998-11-20", periods=N, freq="17D")))
MONTHS = pd.DatetimeIndex(RNG.permutation(pd.date_range("1995-01-01", periods=N, freq="3MS")))


def reading(cells, name="cells", **options):
    frame = noise(N, 2)
    frame.insert(1, name, np.resize(np.array(cells, object), N))
    return read(frame.to_csv(index=False), **options)


def test_one_or_blank_is_a_feature():
    frame = noise(N, 3)
    frame.insert(1, "ticked", np.where(frame["class"] == "a", 1, np.nan))
    assert run(frame, validation=NO_VALIDATION).features.selected == ["ticked"]


@pytest.mark.parametrize(
    "cells, numbers",
    [
        (["<5", "<5", "5", "64.1", "> 100", "≤7"], [0.5, 0.5, 5, 64.1, 100, 7]),
        (["<LOD", "BDL", "not detected", "0.7", "ND"], [0, 0, 0, 0.7, np.nan]),
        (["<0.5 mg/dL", "1.2 mg/dL", "3 mg/dL"], [0.05, 1.2, 3]),
        (["< 1 year", "1 year", "2 years", "10+ years"], [0.1, 1, 2, 10]),
        (["36 months", "60 Months"], [36, 60]),
        (["3.5 kilometres", "1,200 kilometres"], [3.5, 1200]),
        (["1", ".", ".a", ".Z", "._", "#NULL!", "2"], [1, *[np.nan] * 5, 2]),
    ],
)
def test_numbers_stay_numbers(cells, numbers):
    found = reading(cells)
    assert found.table.columns[1].kind == "numeric"
    np.testing.assert_equal(found.table.values[1, : len(cells)], numbers)
    assert "stray_text" not in codes(found.warnings)


@pytest.mark.parametrize(
    "cells",
    [
        ["<30", ">30"],
        ["<=50K", ">50K"],
        ["<18", "18-40", ">40"],
        ["6 months", "1 year", "2 years"],
        ["1 low", "2 high"],
    ],
)
def test_bands_and_mixed_units_stay_categories(cells):
    assert reading(cells).table.levels["cells"] == sorted(cells)


@pytest.mark.parametrize(
    "name, cells, kind",
    [
        ("id_01", RNG.integers(1, 80, N), "numeric"),
        ("Revenue to date", RNG.normal(33_000, 3000, N).round(), "numeric"),
        ("sales on date", RNG.normal(90_000, 9000, N).round(2), "numeric"),
        ("Platelet number", RNG.normal(250_000, 50_000, N).round(), "numeric"),
        ("Rank", RNG.permutation(N) + 1, "numeric"),
        ("budget", RNG.integers(19_100_000, 21_000_000, N), "numeric"),
        ("Account number", RNG.integers(10**5, 10**6, N), "identifier"),
        ("patient_id", RNG.integers(1, 40, N), "identifier"),
        ("id_patient", np.arange(N) // 3, "identifier"),
        ("order date", RNG.integers(41_000, 43_000, N), "date"),
        ("timestamp", RNG.integers(1.6e12, 1.7e12, N), "date"),
    ],
)
def test_the_values_must_agree_with_the_name(name, cells, kind):
    assert reading(cells, name).table.columns[1].kind == kind


@pytest.mark.parametrize(
    "moments, layout",
    [
        *((DAYS, layout) for layout in ("%Y%m%d", "%Y%m%dT%H%M%S", "%Y%m%d%H%M%S", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d")),
        *((DAYS, layout) for layout in ("%d.%m.%y", "%m/%d/%y %H:%M", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%d %B %Y")),
        *((DAYS, layout) for layout in ("%a, %d %b %Y %H:%M:%S", "%d%b%Y:%H:%M:%S")),
        *((MONTHS, layout) for layout in ("%b-%Y", "%b-%y", "%B %Y", "%m/%Y", "%Y-%m")),
        (MONTHS.to_period("Q"), "%YQ%q"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dates_are_no_features_and_keep_their_order(moments, layout):
    table = reading(moments.strftime(layout)).table
    assert (table.columns[1].kind, table.columns[1].reason if "cells" in table.levels else None) == ("date", None)
    assert np.argsort(table.values[1]).tolist() == np.argsort(moments).tolist()


def test_a_kind_of_problem_gets_one_warning():
    frame = noise(N, 30).astype(object)
    frame.iloc[3, :30] = "lost"
    [warning] = read(frame.to_csv(index=False)).warnings
    assert "'x2'" in warning.message
    assert warning.message.endswith("And 27 more like it.")


@pytest.mark.parametrize("labels", [["0.0", "1.0"], ["+1", "-1"], ["007", "012"], ["0.50", "1.00"], ["1e3", "2e3"]])
def test_labels_come_back_as_written_whichever_column_is_named_later(labels):
    parts = list(table_format.encode(reading(labels).table))
    assert class_labels(table_format.decode(parts.__getitem__), "cells")[1] == sorted(labels)


def test_json_labels_too():
    table = read(json.dumps([{"x": row / 7, "label": float(row % 2)} for row in range(20)]), "rows.json").table
    assert class_labels(table, "label")[1] == ["0.0", "1.0"]


@pytest.mark.parametrize("kinds", [{}, {"zip": "categorical"}])
def test_a_code_keeps_its_zeros(kinds):
    zips = [*RNG.integers(10_000, 99_999, 70).astype(str), "02139"]
    positions, texts = reading(zips, "zip", kinds=kinds).table.coded("zip")
    assert [texts[at] for at in positions[:71]] == zips


def test_a_very_long_cell_is_no_number():
    assert reading(["1" * 20_000 + "x", "a", "b"]).table.columns[1].kind == "categorical"
