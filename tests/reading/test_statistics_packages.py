"""Stata, SPSS and SAS files keep their labels, gaps and dates."""

import gzip
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from swarmsift.errors import InvalidInput, TooLarge
from swarmsift.settings import Limits
from swarmsift.tables.readers.formats import binary_format
from swarmsift.tables.readers.options import ReadOptions
from swarmsift.tables.readers.reader import read_table
from tests.support.tables import codes, meaning, people, read, saved

WRITERS = {
    "dta": (pyreadstat.write_dta, {}),
    "dta of Stata 8": (pyreadstat.write_dta, {"version": 8}),
    "sav": (pyreadstat.write_sav, {}),
    "sav compressed": (pyreadstat.write_sav, {"compress": True}),
    "por": (pyreadstat.write_por, {}),
    "xpt": (pyreadstat.write_xport, {}),
    "xpt version 5": (pyreadstat.write_xport, {"file_format_version": 5}),
}
PEOPLE = people().rename(columns=str.upper)  # the oldest formats have no lower case


@pytest.fixture
def written(tmp_path):
    def write(form, frame, **options):
        writer, own_options = WRITERS[form]
        writer(frame, tmp_path / "table", **own_options, **options)
        return (tmp_path / "table").read_bytes()

    return write


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_it_reads_as_the_csv_does(written, form, pack):
    frame = PEOPLE.assign(DAY=pd.date_range("1970-01-02", periods=40).date)
    reading = read(pack(written(form, frame)), "upload")
    expected = read(frame.to_csv(index=False)).table
    assert reading.format == form.split()[0]
    assert [(column.name, column.kind) for column in reading.table.columns] == [
        (column.name, column.kind) for column in expected.columns
    ]
    assert reading.table.levels == expected.levels
    np.testing.assert_allclose(reading.table.values, expected.values)


def test_a_sas_data_set_is_told_by_its_magic_number():
    assert binary_format(bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")) == "SAS"


@pytest.mark.parametrize("form", ["dta", "sav"])
def test_value_labels_make_categories_but_not_of_measurements(written, form):
    frame = pd.DataFrame(
        {
            "region": [1, 2, 3, 4] * 3,
            "age": [*range(20, 31), 999],
            "alter": [*range(20, 31), -9],
            "oldest": [*range(20, 31), 99],
            "rating": [1, 2, 3, 4, 5, 3] * 2,
        }
    )
    labels = {
        "region": {1: "north", 2: "other", 3: "other"},
        "age": {999: "Don't know"},
        "alter": {-9: "keine Angabe"},
        "oldest": {99: "99 or older"},
        "rating": {1: "poor", 5: "good"},
    }
    reading = read(written(form, frame, variable_value_labels=labels))
    found = meaning(reading.table)
    assert found["region"] == ("categorical", ["north", "other (2)", "other (3)", "4"] * 3)
    assert [found[name][1][-1] for name in ("age", "alter", "oldest", "rating")] == [None, None, "99", "3"]
    assert found["rating"][0] == "numeric"
    assert "missing_codes" in codes(reading.warnings)


def test_declared_missing_values_are_gaps(written):
    frame = pd.DataFrame({"pay": [1.5, 77, 2.5, 80], "vote": [1, 2, 7, 1], "town": ["a", "b", "zz", "a"]})
    missing = {"pay": [{"lo": 70, "hi": 90}], "vote": [7], "town": ["zz"]}
    labels = {"vote": {1: "yes", 2: "no", 7: "away"}}
    found = meaning(read(written("sav", frame, missing_ranges=missing, variable_value_labels=labels)).table)
    assert found["pay"] == ("numeric", ["1.5", None, "2.5", None])
    assert (found["vote"][1], found["town"][1]) == (["yes", "no", None, "yes"], ["a", "b", None, "a"])

    frame["pay"] = [1.5, "a", 2.5, 3.5]
    found = meaning(read(written("dta", frame, missing_user_values={"pay": ["a"]})).table)
    assert found["pay"] == ("numeric", ["1.5", None, "2.5", "3.5"])


@pytest.mark.parametrize("unit", ["tc", "td", "tw", "tm", "tq", "th", "ty"])
def test_stata_dates_in_every_unit(unit):
    days = pd.to_datetime(["1955-01-01", None, "2024-01-01", "2024-01-01" if unit == "ty" else "2023-07-02"])
    if unit in ("tm", "tq", "th"):
        days = days.to_period("M").to_timestamp()
    frame = pd.DataFrame({"seen": days, "y": [0, 1, 0, 1]})
    table = read(saved(lambda file: frame.to_stata(file, write_index=False, convert_dates={"seen": unit}))).table
    assert table.columns[0].kind == "date"
    np.testing.assert_array_equal(table.values[0], (days - pd.Timestamp(0)).total_seconds())


@pytest.mark.parametrize(
    "form, shown_as, value", [("dta", "%tdDD/NN/CCYY", 3653), ("xpt", "MONYY7.", 3653), ("sav", "MOYR8", 12219379200)]
)
def test_a_date_in_a_rare_display_format(written, form, shown_as, value):
    frame = pd.DataFrame({"seen": [value, 2.0 * value], "y": [0, 1]})
    table = read(written(form, frame, variable_format={"seen": shown_as})).table
    assert (table.columns[0].kind, table.values[0, 0]) == ("date", 0)


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("limit", [{"max_rows": 39}, {"max_columns": 4}, {"max_cells": 1000}])
def test_the_limits_hold(written, form, limit):
    with pytest.raises(TooLarge):
        read_table(io.BytesIO(written(form, PEOPLE)), "upload", ReadOptions(), Limits(**limit))


@pytest.mark.parametrize("form", ["dta", "sav", "sav compressed"])
def test_a_file_that_broke_off_is_refused(written, form):
    with pytest.raises(InvalidInput, match="cannot be read"):
        read(written(form, PEOPLE)[:-300])
