"""What a cell means: limits, units, gaps, ids and dates, and text that comes back as written."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InvalidInput
from swarmsift.models.exports.patterns import number_rewrites
from swarmsift.service.spreadsheets import escape_formula
from swarmsift.settings import Limits
from swarmsift.store import table_format
from swarmsift.tables.readers import delimited
from swarmsift.tables.readers.options import ReadOptions
from swarmsift.tables.readers.rows_to_predict import read_rows
from tests.support.tables import NO_VALIDATION, codes, meaning, noise, read, run, saved

ROWS = 60
RNG = np.random.default_rng(0)
SHUFFLED = RNG.permutation(ROWS)


def frame_with(cells, name="v", rows=ROWS):
    frame = noise(rows, 2).sort_values("class")
    frame.insert(1, name, np.resize(np.array(cells, object), rows))
    return frame


def reading_of(cells, name="v", rows=ROWS, **options):
    return read(frame_with(cells, name, rows).to_csv(index=False), **options)


def alone(table, *cells):
    file = io.BytesIO(pd.DataFrame({"x0": 1, "v": cells}).to_csv(index=False).encode())
    rows = read_rows(file, "rows.csv", ReadOptions(), Limits(), table, ["x0", "v", "x1"], ["v"]).table
    return table.read_like(rows, ["v"])[0]


def stored(table):
    return table_format.StoredTable(list(table_format.encode(table)).__getitem__).load()


def test_one_or_blank_is_a_feature_that_can_tell_the_classes():
    frame = frame_with(["1"] * 30 + [""] * 30)
    result = run(frame, optimizer="all_features", exclude=["x0", "x1"], validation=NO_VALIDATION)
    assert (result.features.selected, result.search.score) == (["v"], 1)


AMOUNTS = [
    {"<5": 4.5, "< 5": 4.5, "5": 5, "7.5": 7.5, ">1000": 1000.5, "1000": 1000},
    {"<0.5": 0.45, "0.5": 0.5, "<0.010": 0.0095, "<1e-5": 5e-6, "<100": 99.5, "<1,000": 999.5, ">2.5": 2.55},
    {"<-20": -20.5, "-3": -3, "<0": -0.5, ">0": 0.5, ">-10": -9.5},
    {"≤5": 5, "<=5": 5, "6": 6, "≥9": 9, ">= 9": 9, "9 or more": 9, "under 3": 2.5, "Over 9": 9.5},
    {"ND": 0, "n.d.": 0, "BDL": 0, "< LOD": 0, "<LOQ": 0, "Not detected": 0, "0.2": 0.2},
    {"0": 0, "1": 1, "2": 2, "3+": 3},
    {" 36 months": 36, "60 months": 60},
    {"< 1 year": 0.5, "1 year": 1, "5 years": 5, "7 Yrs": 7, "10+ years": 10},
    {"3.5 miles": 3.5, "1 mile": 1, "12": 12},
    {"1 bedroom": 1, "2 bedrooms": 2},
    {"900 sq ft": 900, "1,200 sq ft": 1200},
    {"<0.5 mg/L": 0.45, "2 mg/l": 2},
    {"5kg": 5, "10kg": 10},
    {"1": 1, "2": 2, **dict.fromkeys([".", ".a", ".z", ".A", "._", "#NULL!", ".."], np.nan)},
]


@pytest.mark.parametrize("amounts", AMOUNTS, ids=lambda amounts: next(iter(amounts)))
def test_an_amount_is_the_same_number_in_training_alone_and_in_an_export(amounts):
    reading = reading_of(list(amounts))
    assert (reading.table.columns[1].kind, reading.warnings) == ("numeric", [])
    np.testing.assert_array_equal(reading.table.values[1, : len(amounts)], list(amounts.values()))
    for text, number in amounts.items():
        np.testing.assert_array_equal(alone(reading.table, text), [number])
        for pattern, replacement in number_rewrites("."):
            text = re.sub(pattern, replacement, text)
        np.testing.assert_array_equal(float(text), number)


@pytest.mark.parametrize(
    "cells", [["<=50K", ">50K"], ["<25", "25-50", ">50"], ["ND", "SD", "MN"], ["1 Low", "2 High"], ["1st", "2nd"]]
)
def test_words_that_look_a_little_like_amounts_are_categories(cells):
    reading = reading_of(cells)
    assert (reading.table.levels["v"], reading.warnings) == (sorted(cells), [])


@pytest.mark.parametrize("cells", [["6 months", "1 year", "2 years"], ["$5", "€5"], ["900", "1.5K", "2.5K"]])
def test_different_units_are_not_mixed(cells):
    reading = reading_of(cells)
    assert (reading.table.levels["v"], codes(reading.warnings)) == (sorted(cells), ["mixed_units"])


def test_new_rows_in_another_unit_are_refused():
    table = stored(reading_of(["1 year", "2 years"]).table)
    with pytest.raises(InvalidInput, match="is in 'month', but was in 'year'"):
        alone(table, "6 months")
    with pytest.raises(InvalidInput, match="6 months"):
        alone(table, "1 year", "2 years", "6 months")


def test_a_missing_mark_is_no_class():
    assert reading_of(["0", "1", ".", ".a"], target="v").table.coded("v")[1] == ["0", "1"]


@pytest.mark.parametrize(
    "name, cells, kind",
    [
        ("id_01", RNG.integers(0, 100, ROWS), "numeric"),
        ("id_02", RNG.integers(1000, 900_000, ROWS), "numeric"),
        ("ID score", RNG.integers(0, 100, ROWS), "numeric"),
        ("Platelet number", RNG.integers(150_000, 400_000, ROWS), "numeric"),
        ("Rank", SHUFFLED + 1, "numeric"),
        ("Revenue to date", RNG.normal(35_000, 2000, ROWS).round(2), "numeric"),
        ("sales_to_date", RNG.integers(30_000, 45_000, ROWS), "numeric"),
        ("run time", RNG.integers(30_000, 45_000, ROWS), "numeric"),
        ("price", RNG.integers(19_500_000, 20_500_000, ROWS), "numeric"),
        ("id_client", RNG.integers(0, 100, ROWS), "identifier"),
        ("patient_id", np.repeat(RNG.integers(0, 10**6, 30), 2), "identifier"),
        ("Account number", RNG.integers(150_000, 400_000, ROWS), "identifier"),
        ("Widget no", np.sort(RNG.integers(1, 10**6, ROWS)), "identifier"),
        ("id2", 5000 + SHUFFLED, "identifier"),
        ("Order date", RNG.integers(41_000, 42_000, ROWS), "date"),
        ("timestamp", RNG.normal(1.7e9, 1e6, ROWS), "date"),
        ("created_at", RNG.integers(17 * 10**11, 18 * 10**11, ROWS), "date"),
        ("month", ["Jan", "Feb", "May"], "categorical"),
        ("version", ["1.2.10", "1.3.11"], "categorical"),
    ],
)
def test_the_values_must_agree_with_the_name(name, cells, kind):
    assert reading_of(cells, name).table.columns[1].kind == kind


DAYS = (
    "%Y%m%d|%Y%m%dT%H%M%S|%Y%m%d%H%M%S|%Y/%m/%d|%m/%d/%y|%d/%m/%y|%d.%m.%y|%d-%b-%y|%d%b%Y|%B %d, %Y|%dth %B %Y|"
    "%Y-%b-%d|%a, %d %b %Y %H:%M:%S +0000|%a %b %d %H:%M:%S %Y|%m/%d/%Y %I:%M %p|%Y年%m月%d日|%d%b%Y:%H:%M:%S"
).split("|")


@pytest.mark.parametrize(
    "name, layout, step",
    [("sold", layout, "11D") for layout in DAYS]
    + [("sold", layout, "MS") for layout in ("%Y%m", "%b-%y", "%B %Y", "%m/%Y", "%Y-%m")]
    + [("sold", "%y-%m-%d", "D"), ("sold", "%d/%m/%Y %I:%M %p", "7h"), ("date", "%d%m%Y", "11D")],
)
def test_dates_are_no_features_and_keep_their_time(name, layout, step):
    moments = pd.date_range("1999-12-01", periods=ROWS, freq=step)[SHUFFLED]
    table = reading_of(moments.strftime(layout), name).table
    assert table.columns[1].kind == "date"
    assert table.values[1].tolist() == [moment.timestamp() for moment in moments]


@pytest.mark.parametrize(
    "cells",
    [["2013Q4", "2014Q1", "Q2 2014"], ["2013-W52", "2014-W02"], ["1/13/35", "1/13/68", "1/13/70", "1/13/99"]],
)
def test_quarters_weeks_and_early_years_are_in_order(cells):
    table = reading_of([*cells, "-"]).table
    assert (table.columns[1].kind, table.levels.get("v")) == ("date", None)
    assert (np.diff(table.values[1, : len(cells)]) > 0).all()


@pytest.mark.parametrize(
    "cells, reason",
    [
        (["01/02/14", "03/01/14", "02/03/14"], "day or the month first"),
        (["14-01-03", "14-02-20", "14-03-07"], "year first or last"),
        (["13/01/2014", "01/13/2014"], "cannot be read"),
    ],
)
def test_dates_in_doubt_cannot_order_rows(cells, reason):
    with pytest.raises(InvalidInput, match=reason):
        run(frame_with(cells), order_by="v")


def test_a_kind_of_problem_gets_one_warning():
    frame = noise(ROWS, 30).astype(object)
    frame.iloc[5, :30] = "broken"
    frame = frame.assign(p=["Red", "red", "blue"] * 20, q=["Big", "big", "small"] * 20)
    stray, merged = read(frame.to_csv(index=False), target="class").warnings
    assert re.search("'x0'.*line 7 has 'broken'.*'x1', 'x2'.* and 21 more", stray.message)
    assert re.search("'p'.*same goes for 'q'", merged.message)


@pytest.mark.parametrize(
    "labels",
    [
        ["1.0", "0.0"],
        ["+1", "-1", "0"],
        ["007", "120"],
        ["1e3", "10", "5000"],
        ["0.25", "0.50", "1"],
        ["<5", "7"],
        ["TRUE", "FALSE"],
        ["True", "False"],
        ["1.0", "0.25"],
        ["1.000000000000000000e+00", "2.000000000000000000e+00"],
    ],
)
def test_any_column_comes_back_as_written(labels):
    assert meaning(stored(reading_of(labels).table))["v"][1] == np.resize(labels, ROWS).tolist()


def test_a_rare_spelling_in_a_tall_table_and_labels_amid_a_wide_one():
    cells = ["12345"] * 29_999 + ["02139"]
    assert reading_of(cells, rows=30_000).table.coded("v")[1] == ["02139", "12345"]
    wide = pd.DataFrame(RNG.integers(0, 3, (ROWS, 3000))).add_prefix("g").assign(g1500=["+1", "-1"] * 30)
    assert read(wide.to_csv(index=False)).table.coded("g1500")[1] == ["-1", "+1"]


def test_json_tells_a_decimal_from_a_whole_number():
    rows = [{"a": at % 2, "b": float(at % 2), "c": f"0{at % 2}"} for at in range(10)]
    table = read(json.dumps(rows), "rows.json").table
    assert [table.coded(name)[1] for name in "abc"] == [["0", "1"], ["0.0", "1.0"], ["00", "01"]]


def test_codes_made_categorical_keep_their_text_in_training_and_alone():
    table = reading_of(["02139", "1.10", "1.1"], kinds={"v": "categorical"}).table
    assert table.levels["v"] == ["02139", "1.1", "1.10"]
    assert alone(table, "1.10", "2139", "1.1").tolist() == [2, 0, 1]


def test_codes_keep_their_zeros_in_chunks_that_hold_no_word(monkeypatch):
    monkeypatch.setattr(delimited, "_FEWEST_PIECE_ROWS", 7)
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 14)
    assert reading_of(["02139"] * 40 + ["K1A 0B1", "02139"] * 10).table.levels["v"] == ["02139", "K1A 0B1"]


@pytest.mark.parametrize("layout", ["{:05}", "0{}"])
def test_ids_come_back_as_written(layout):
    ids = [layout.format(number) for number in RNG.permutation(20_000)]
    table = stored(reading_of(ids, "id", rows=len(ids)).table)
    assert (table.id_column, meaning(table)["id"][1]) == ("id", ids)


def test_the_named_id_column_beats_the_first():
    text = frame_with(SHUFFLED, "id").to_csv(index=False)
    assert stored(read(text, id_column="x1").table).id_column == "x1"


def test_declared_categories_are_never_merged():
    frame = frame_with(["Red", "red", "blue"]).astype({"v": "category"})
    arff = "@relation r\n@attribute x numeric\n@attribute v {Red,red,blue}\n@data\n" + "1,Red\n2,red\n3,blue\n" * 5
    for content in (arff, saved(frame.to_parquet)):
        table = read(content).table
        assert (table.verbatim, table.levels["v"]) == (["v"], ["Red", "blue", "red"])


@pytest.mark.parametrize("piece", ["1", "1,", "1 ", "-1", "jan "])
def test_a_very_long_cell_is_read(piece):
    """A pattern that backtracks would take hours."""
    cell = piece * (900_000 // len(piece)) + "x"
    assert cell in reading_of([cell, "b", "c", "b"], rows=4).table.levels["v"]
    assert escape_formula("+" + cell).startswith("'")
