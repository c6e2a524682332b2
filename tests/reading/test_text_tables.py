"""A table as people save it reads as the clean one does, or is refused with the cause."""

import csv
import gzip
import io
import re
import zipfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmsift.errors import InvalidInput
from swarmsift.tables.readers import delimited, records
from tests.support.tables import codes, meaning, people, read

CLEAN = people().to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("folder/table.csv", text)
    return packed.getvalue()


def dressed(layout, sep=","):
    return people().assign(income=lambda frame: frame.income.map(layout)).to_csv(index=False, sep=sep)


SAME = {
    "semicolons": people().to_csv(index=False, sep=";"),
    "decimal commas": people().to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": people().to_csv(index=False, decimal=","),
    "tabs": people().to_csv(index=False, sep="\t"),
    "pipes": people().to_csv(index=False, sep="|"),
    "aligned columns": people().to_string(index=False, na_rep="NA"),
    "aligned with decimal commas": people().to_string(index=False, na_rep="NA", decimal=","),
    "all quoted": people().to_csv(index=False, quoting=csv.QUOTE_ALL),
    "padded": CLEAN.replace(",", "  , "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-le"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": lines("Survey of 2024, second wave", "", CLEAN),
    "title from a spreadsheet": lines("Survey,,,,", "Exported,2024-01-05,,,", ",,,,", CLEAN),
    "comments": lines("# made by a script", "# version 2", CLEAN),
    "sep line": lines("sep=;", CLEAN.replace(",", ";")),
    "group names": lines("Body,,Other,,", CLEAN),
    "units": lines(HEADER, "cm,EUR,,-,", *ROWS),
    "totals": lines(HEADER, *ROWS, "Total,1234.5,,77,"),
    "blank rows": lines(HEADER, "", *ROWS[:5], "", "   ", ",,,,", *ROWS[5:9], " ", *ROWS[9:], ",,,,", ""),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "a trailing comma in the header": lines(HEADER + ",", *ROWS),
    "trailing commas in the rows": lines(HEADER, *(row + "," for row in ROWS)),
    "a trailing comma in one row": lines(HEADER, *ROWS[:3], ROWS[3] + ",,", *ROWS[4:]),
    **{
        f"missing as {token}": people().to_csv(index=False, na_rep=token)
        for token in ("?", "NA", "<null>", "#N/A", "None", "-", "inf")
    },
    "label case and spaces": lines(HEADER, ROWS[0].replace("yes", "YES"), ROWS[1].replace("no", " No "), *ROWS[2:]),
    "a full stop after a label": CLEAN.replace(",yes\n", ",yes.\n", 3),
    "category case": CLEAN.replace("red", "Red", 2),
    "thousands commas": dressed("{:,.2f}".format),
    "thousands points": people()
    .assign(income=lambda frame: [f"{value:,.2f}".translate({44: 46, 46: 44}) for value in frame.income])
    .to_csv(index=False, sep=";", decimal=","),
    "currency": dressed(lambda value: f"(${-value:.2f})" if value < 0 else f"${value:.2f}"),
    "unit": dressed("{:.2f} EUR".format),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


@pytest.mark.parametrize("form", SAME)
def test_it_reads_as_the_clean_file(form):
    assert meaning(read(SAME[form]).table) == meaning(read(CLEAN).table)


def test_the_clean_file_reads_as_it_is_written():
    reading, frame = read(CLEAN), people()
    assert [(column.kind, column.missing) for column in reading.table.columns] == [
        ("numeric", 2),
        ("numeric", 0),
        ("categorical", 0),
        ("numeric", 0),
        ("categorical", 0),
    ]
    np.testing.assert_allclose(reading.table.values[[0, 1, 3]], frame[["height", "income", "children"]].T)
    assert meaning(reading.table)["colour"][1] == frame.colour.tolist()
    assert (reading.table.target, reading.warnings) == ("class", [])


@pytest.mark.parametrize(
    "encoding, names, labels",
    [
        ("cp1252", ["Größe", "Année"], ["gültig", "ungültig"]),
        ("gbk", ["身高", "收入"], ["良性", "恶性"]),
        ("big5", ["溫度", "濕度"], ["合格", "不合格"]),
    ],
)
def test_code_pages(encoding, names, labels):
    frame = people().rename(columns=dict(zip(["height", "income"], names))).replace(dict(zip(["yes", "no"], labels)))
    assert meaning(read(frame.to_csv(index=False).encode(encoding)).table) == meaning(
        read(frame.to_csv(index=False)).table
    )


def test_an_accent_far_into_the_file_and_an_encoding_by_name():
    content = lines(HEADER, *ROWS * 9000, ROWS[0].replace("red", "crème brûlée")).encode("cp1252")
    assert "crème brûlée" in read(content).table.levels["colour"]
    assert "crčme brűlée" in read(content, encoding="cp1250").table.levels["colour"]
    with pytest.raises(InvalidInput, match="not utf-8"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("sep", [",", " ", "\t"])
def test_a_header_that_is_one_name_short_has_row_names(sep):
    text = people().set_axis([f"s{at}" for at in range(40)]).to_csv(index_label=False, sep=sep, na_rep="NA")
    found = meaning(read(text).table)
    assert found.pop("c0")[0] == "identifier"
    assert found == meaning(read(CLEAN).table)


@pytest.mark.parametrize("columns", [list(people()), ["height", "income", "children"], ["colour", "class"]])
def test_a_file_without_a_header_loses_no_row(columns):
    reading = read(people()[columns].to_csv(index=False, header=False))
    assert (reading.table.n_rows, list(reading.table.positions)) == (40, [f"c{at}" for at in range(len(columns))])
    assert "no_header" in codes(reading.warnings)


def test_a_first_row_with_a_label_of_its_own_is_still_data():
    assert read(lines("5.1,3.5,1.4,0.2,odd", *["4.9,3,1.4,0.2,a", "7,3.2,4.7,1.4,b"] * 9)).table.n_rows == 19


@pytest.mark.parametrize(
    "names", [[0, 1, 2, "class"], [400, 402.5, 405, "variety"], [0, 1, 2, 3], ["a", "b", "c", "d"]]
)
def test_a_header_of_numbers_is_still_a_header(names):
    table = read(people()[["height", "income", "children", "class"]].set_axis(names, axis=1).to_csv(index=False)).table
    assert (table.n_rows, list(table.positions)) == (40, [str(name) for name in names])


def test_a_table_of_words_alone_has_its_header_found_and_header_overrules():
    text = people()[["colour", "class"]].to_csv(index=False)
    assert list(read(text).table.positions) == ["colour", "class"]
    assert read(text, header=False).table.n_rows == 41
    assert read(lines(*ROWS), header=True).table.n_rows == 39


@pytest.mark.parametrize("at", [0, 1, 17, 39])
@pytest.mark.parametrize("broken", ["170,1.5,red,yes", "170,1,5,red,2,yes", "170"])
@pytest.mark.parametrize("top", [[HEADER], []])
def test_a_ragged_row_is_refused_with_its_line(at, broken, top):
    with pytest.raises(InvalidInput, match=f"Line {at + 1 + len(top)} has {broken.count(',') + 1} fields"):
        read(lines(*top, *ROWS[:at], broken, *ROWS[at + 1 :]))


def test_line_numbers_count_blank_lines_and_breaks_inside_quotes():
    with pytest.raises(InvalidInput, match="Line 7 has"):
        read(lines(HEADER, "", ROWS[0].replace("red", '"dark\r\nred"'), *ROWS[1:3], "1,2", *ROWS[3:]))
    with pytest.raises(InvalidInput, match="quote opens in line 4"):
        read(lines(HEADER, *ROWS[:2], '170,1.5,"red,2,yes', *ROWS[3:]))


@pytest.mark.parametrize("row", [0, 20])
@pytest.mark.parametrize("column", ["height", "children"])
def test_a_stray_word_is_named_and_the_column_stays_numeric(row, column, monkeypatch):
    monkeypatch.setattr(delimited, "_FEWEST_PIECE_ROWS", 7)
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 14)
    frame = people().astype({column: object})
    frame.loc[row, column] = "about 3"
    reading = read(frame.to_csv(index=False))
    np.testing.assert_allclose(
        reading.table.values[reading.table.positions[column]], pd.to_numeric(frame[column], errors="coerce")
    )
    assert re.search(f"'{column}'.*line {row + 2}.*'about 3'", reading.warnings[0].message)


def test_a_number_that_could_be_read_two_ways_is_not_guessed():
    text = lines(
        "amount;class", *(f"{amount};{'ab'[at % 2]}" for at, amount in enumerate(["1,234", "987", "2,500", "12"] * 3))
    )
    with pytest.raises(InvalidInput, match="decimal"):
        read(text)
    assert read(text, decimal=",").table.values[0, :2].tolist() == [1.234, 987]
    assert read(text, decimal=".").table.values[0, :2].tolist() == [1234, 987]


@pytest.mark.parametrize(
    "content, named",
    [
        (b"", "empty"),
        (HEADER, "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        ("<!DOCTYPE html><p>", "web page"),
        (f"```csv\n{CLEAN}```\n", "code fence"),
        (gzip.compress(CLEAN.encode())[:-30], "compressed"),
        ("a\n1\n2\n", "one column"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(content, named):
    with pytest.raises(InvalidInput, match=named):
        read(content)


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.text('ab1 ,"\n\r', max_size=4), min_size=1, max_size=4), min_size=1, max_size=6),
    st.integers(1, 30),
)
def test_the_scanner_counts_fields_as_the_csv_module_does(rows, block):
    rows, written = [["x", *row] for row in rows], []
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(row)
        written.append(line.getvalue()[:-2])
    with mock.patch.object(records, "_BLOCK", block):
        found = records.scan(io.BytesIO("\n".join(written).encode()), ",", 100)
    assert found.widths.tolist() == [len(row) for row in rows]


@settings(max_examples=400)
@given(st.text('ab1.,;"\n\r\t -#\0é{[:@%', max_size=60), st.booleans())
def test_any_text_is_read_or_refused_with_a_reason(text, transpose):
    try:
        table = read(text, transpose=transpose).table
    except InvalidInput as refusal:
        assert refusal.detail
    else:
        assert table.values.shape == (len(table.positions), table.n_rows)


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("stripe_width", [1, 2, 3])
def test_a_table_that_is_cut_between_columns_reads_the_same(delimiter, stripe_width, monkeypatch):
    frame = people().assign(note=np.resize([f'a{delimiter}"b"', "two\nlines", "c"], 40))
    frame = frame.assign(flag=np.resize(["TRUE", "FALSE"], 40), last=np.resize([1.5, 2, 3, np.nan], 40))
    text = frame.to_csv(index=False, sep=delimiter, na_rep="NA" if delimiter == " " else "")
    whole = meaning(read(text, delimiter=delimiter).table)
    monkeypatch.setattr(delimited, "_FEWEST_PIECE_ROWS", 20)
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 20 * stripe_width)
    assert meaning(read(text, delimiter=delimiter).table) == whole


def test_pandas_parses_each_column_of_a_short_wide_table_once(monkeypatch):
    widths, read_csv = [], pd.read_csv

    def counted(*arguments, names, **options):
        widths.append(len(names))
        return read_csv(*arguments, names=names, **options)

    monkeypatch.setattr(pd, "read_csv", counted)
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 1_000)
    read(("1," * 49 + "1\n") * 100)
    assert widths == [10] * 5
