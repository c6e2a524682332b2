"""Header lines never become rows: neither a header's copies, nor the lines in which Orange declares its columns."""

import csv
import io

import pandas as pd
import pytest

from swarmsift.errors import InvalidInput
from swarmsift.tables.readers import delimited, records
from tests.support.tables import codes, meaning, people, read, saved

CLEAN = people().to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()
EXPECTED = meaning(read(CLEAN).table)


def parts(frame=None, size=10, **options):
    frame = people() if frame is None else frame
    return [frame[start : start + size].to_csv(index=False, **options) for start in range(0, len(frame), size)]


def sheet(text):
    rows = pd.DataFrame(csv.reader(io.StringIO(text)))
    return saved(lambda file: rows.to_excel(file, index=False, header=False))


JOINED = {
    "plain": "".join(parts()),
    "one row each": "".join(parts(size=1)),
    "an empty first file": f"{HEADER}\n" + "".join(parts()),
    "an empty last file": f"{CLEAN}{HEADER}\n",
    "whitespace": "".join(parts(sep=" ", na_rep="NA")),
    "boms": b"".join(part.encode("utf-8-sig") for part in parts(quoting=csv.QUOTE_ALL)),
    "a later bom only": parts(size=20)[0].encode() + parts(size=20)[1].encode("utf-8-sig"),
    "utf-16": b"".join(part.encode("utf-16") for part in parts()),
    "other quoting": parts(size=20)[0] + parts(size=20, quoting=csv.QUOTE_ALL)[1],
    "other case and padding": parts(size=20)[0] + parts(size=20)[1].replace(HEADER, HEADER.upper().replace(",", ", ")),
    "titles": "".join(f"Survey, page {page}\n\n{part}" for page, part in enumerate(parts())),
    "units": "".join(part.replace("\n", "\ncm,EUR,,-,\n", 1) for part in parts()),
    "workbook": sheet("".join(f"Page {page}\n{part}" for page, part in enumerate(parts()))),
}


@pytest.mark.parametrize("form", JOINED)
def test_joined_files_read_as_one(form):
    reading = read(JOINED[form])
    assert meaning(reading.table) == EXPECTED
    assert "repeated_header" in codes(reading.warnings)


@pytest.mark.parametrize("block", [7, 64, 1000])
def test_a_copy_is_found_in_any_block_and_chunk(block, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK", block)
    monkeypatch.setattr(delimited, "_FEWEST_PIECE_ROWS", 7)
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 35)
    reading = read(JOINED["plain"])
    assert meaning(reading.table) == EXPECTED
    assert "12, 23, 34." in reading.warnings[0].message


@pytest.mark.parametrize(
    "frame",
    [
        people()[["colour", "class"]],
        people()[["income", "class"]],
        people().set_axis(["身高", "收入", "颜色", "子女", "类别"], axis=1),
        people().set_axis([0, 1, 2, 3, "class"], axis=1),
        people()[["height", "income", "children"]].set_axis([0, 1, 2], axis=1),
    ],
)
def test_any_kind_of_header_may_be_repeated(frame):
    assert meaning(read("".join(parts(frame))).table) == meaning(read(frame.to_csv(index=False)).table)


def test_rows_that_equal_the_first_by_chance_stay():
    assert read("0,1,2\n" + "0,1,2\n2,1,0\n1,1,1\n2,2,0\n0,0,1\n1,0,0\n" * 5, header=True).table.n_rows == 30
    assert read("\n".join(ROWS * 2)).table.n_rows == 80
    assert read("\n".join(ROWS * 2), header=True).table.n_rows == 79
    assert read("red,yes\nblue,no\n" * 9).table.n_rows == 18


def test_joined_files_with_their_columns_in_another_order_are_refused():
    swapped = people()[["income", "height", "colour", "children", "class"]]
    with pytest.raises(InvalidInput, match="Line 42 repeats the header with the columns in another order"):
        read(CLEAN + swapped.to_csv(index=False))


def test_joined_files_with_a_renamed_column_are_refused():
    with pytest.raises(InvalidInput, match="header recurs in line 42, but with some other names"):
        read(CLEAN + CLEAN.replace("class", "label"))


def orange(*header, sep="\t"):
    return "\n".join([*header, *ROWS]).replace(",", sep)


@pytest.mark.parametrize("sep", ["\t", ","])
@pytest.mark.parametrize(
    "header",
    [
        [HEADER, "c,c,d,d,d", ",meta,class,,ignore"],
        [HEADER, "continuous,,red green blue,0 1 2 3,discrete", "unit=cm,m,c,,i"],
        ["C#height,mC#income,cD#colour,D#children,i#class"],
    ],
)
def test_orange_declares_kinds_and_roles(header, sep):
    table = read(orange(*header, sep=sep)).table
    assert table.target == "colour"
    assert [column.kind for column in table.columns] == ["numeric", "text", "categorical", "categorical", "text"]
    assert {name: cells for name, (_, cells) in meaning(table).items()} == {
        name: cells for name, (_, cells) in EXPECTED.items()
    }
    assert meaning(read(orange(*header, sep=sep), kinds={"income": "numeric"}).table)["income"] == EXPECTED["income"]


@pytest.mark.parametrize("flags", ["", ",,,,", ",,,,class"])
def test_orange_without_roles_and_joined(flags):
    text = orange(HEADER, "c,c,d,c,d", flags)
    assert meaning(read(text).table) == EXPECTED
    assert meaning(read(f"Survey of 2024\n\n{text}").table) == EXPECTED
    assert read(f"{text}\n{text}").table.n_rows == 80


def test_orange_with_a_short_line_of_flags_and_weights():
    reading = read(orange(HEADER, "c,c,d,c,d", "weight"))
    assert (reading.table.n_rows, reading.table.columns[0].kind) == (40, "text")
    assert "row_weights" in codes(reading.warnings)


def test_what_only_resembles_orange_is_left_alone():
    assert read("cap,stem,class\n" + "c,d,s\nc,m,w\nd,d,s\n" * 5).table.n_rows == 15
    assert read(CLEAN.replace("height", "C#jobs")).table.columns[0].name == "C#jobs"
    assert read("skill,other,class\n" + "C#web,C#games,a\nJava,Go,b\n" * 5).table.columns[0].name == "skill"
