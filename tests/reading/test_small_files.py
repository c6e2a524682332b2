"""A small file is cheap to read, or is refused before it has cost much."""

import gzip
import json
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse
from scipy.io import savemat

from swarmsift.errors import InvalidInput, TooLarge
from swarmsift.tables.readers.limits import DEEPEST_JSON, LONGEST_CELL, LONGEST_NAME
from tests.reading.cost import cpu_limit, memory_limit
from tests.support.tables import read, saved

MEGABYTES = 150  # most files here unfold into 400 or more
LONG = "x" * 32_000
ROWS = 15_000
SOME_ROWS = "2,b\n3,a\n" * 10


def workbook(text, rows, cell='<c r="A{0}" t="s"><v>0</v></c>'):
    """Every row uses the first shared string."""
    body = "".join(f'<row r="{row}">{cell.format(row)}<c><v>{row % 2}</v></c></row>' for row in range(1, rows + 1))
    parts = {
        "xl/sharedStrings.xml": f"<sst><si><t>{text}</t></si><si><t>short</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{body}</sheetData></worksheet>",
    }

    def write(file):
        openpyxl.Workbook().save(file)
        with zipfile.ZipFile(file) as empty:
            members = {name: empty.read(name) for name in empty.namelist()} | parts
        file.seek(0), file.truncate()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(write)


def parquet_of(kind, text=LONG, rows=ROWS, **options):
    chunk = pa.array([text] * 100, kind)
    table = pa.table({"a": pa.chunked_array([chunk] * (rows // 100)), "y": np.arange(rows) % 2})
    return saved(partial(parquet.write_table, table, compression="zstd", **options))


def stata(frame, **options):
    return saved(partial(frame.to_stata, version=118, write_index=False, **options))


def long_strings(texts):
    return stata(pd.DataFrame({"a": pd.Series(texts, dtype=object), "y": 1}), convert_strl=["a"])


def arff(attributes, rows):
    return (
        "@relation r\n" + "".join(f"@attribute a{at} {kind}\n" for at, kind in enumerate(attributes)) + f"@data\n{rows}"
    )


def geo(traits, samples):
    lines = [
        ["!Sample_characteristics_ch1", *traits],
        ["!series_matrix_table_begin"],
        ["ID_REF", *samples],
        ["probe", *["1"] * len(samples)],
        ["!series_matrix_table_end"],
    ]
    return "".join("\t".join(line) + "\n" for line in lines)


def nested(depth):
    return '[{"y": 1, "a": ' + '{"a": ' * (depth - 1) + "1" + "}" * depth + "]"


def keys(count):
    return {str(at): 1 for at in range(count)}


DELTA = {"use_dictionary": False, "column_encoding": {"a": "DELTA_BYTE_ARRAY"}}
REFUSED = {
    "xlsx, a shared string": lambda: workbook(LONG, ROWS),
    "xlsx, one used in an odd way": lambda: workbook(LONG, ROWS, "<c r='A{0}' t = 's'><f>1</f><v>0</v></c>"),
    "xlsx, a far cell": lambda: workbook("a", 1, "<c r='A1'><v>1</v></c><c r='ALL20000'><v>1</v></c>"),
    "xlsx, a far row": lambda: workbook("a", 1, "<c><v>1</v></c>" * 1_000 + "</row><row r='20000'>"),
    "parquet, fixed size": lambda: parquet_of(pa.binary(len(LONG))),
    "parquet, JSON": lambda: parquet_of(pa.json_()),
    "parquet, delta": lambda: parquet_of(pa.string(), **DELTA, data_page_size=2**30),
    "parquet, compressed": lambda: parquet_of(pa.string(), rows=3_000, use_dictionary=False),
    "json, a long key": lambda: json.dumps([{"k" * 100_000: keys(4_000)}]),
    "json, a key over many": lambda: gzip.compress(json.dumps([{"k" * 4_900: keys(90_000)}]).encode()),
    "json, sparse records": lambda: gzip.compress(json.dumps([{f"k{at}": 1} for at in range(7_000)]).encode()),
    "json, sparse columns": lambda: gzip.compress(
        json.dumps({key: {} for key in keys(7_000)} | {"0": keys(7_000)}).encode()
    ),
    "libsvm": lambda: "1 1:1 190000:1\n" + "0 1:1\n" * 1_000,
    "sparse arff": lambda: gzip.compress(arff(["real"] * 2_000, "{}\n" * 25_000).encode()),
    "sparse arff, a long default": lambda: arff([f"{{{LONG},b}}", "real"], "{}\n" * ROWS),
    "sparse mat": lambda: saved(partial(savemat, mdict={"X": sparse.eye(9_000, format="csc")}, do_compression=True)),
    "stata, a strL": lambda: long_strings([LONG] * 5_000),
    "geo, a trait for each sample": lambda: geo([f"{at}: 1" for at in range(9_000)], list(keys(9_000))),
    "geo, one sample many times": lambda: geo([f"a: {LONG}"], ["s"] * ROWS),
}
READ = {
    **{
        f"parquet, {kind}": partial(parquet_of, kind)
        for kind in (pa.string(), pa.binary(), pa.large_binary(), pa.string_view(), pa.binary_view())
    },
    "stata, a value label": lambda: stata(
        pd.DataFrame({"a": np.zeros(ROWS, np.int8), "y": 1}), value_labels={"a": {0: LONG[:-10]}}
    ),
    "csv, spellings of a long category": lambda: (
        "a,y\n" + f"a{' ' * 400_000}b,0\n" * 2 + "".join(f"a{' ' * width}b,1\n" for width in range(1, 1_100))
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_unfolds_too_far_is_refused_first(name):
    content = REFUSED[name]()
    with memory_limit(MEGABYTES), pytest.raises(TooLarge) as refusal:
        read(content)
    assert len(refusal.value.detail) < 300


@pytest.mark.parametrize("name", READ)
def test_a_repeated_text_is_held_once(name):
    content = READ[name]()
    with memory_limit(MEGABYTES):
        reading = read(content)
    assert len(reading.table.levels["a"]) == 1
    assert all(len(warning.message) < 2_000 for warning in reading.warnings)


@pytest.mark.parametrize(
    "content",
    [
        lambda: workbook(LONG, 2_000, '<c r="A{0}" t="s"><v>1</v></c>'),
        lambda: parquet_of(pa.string(), "short", 2_000, **DELTA),
        lambda: parquet_of(pa.binary(5), "short", 2_000),
        lambda: long_strings(["x" * 500_000] + ["short"] * 1_999),
    ],
    ids=["xlsx", "parquet, delta", "parquet, fixed size", "stata"],
)
def test_a_short_text_may_be_repeated(content):
    table = read(content()).table
    codes, texts = table.coded(table.columns[0].name)
    assert "short" in texts[codes[-1]]
    assert table.n_rows == 2_000


@pytest.mark.parametrize(
    ("content", "limit", "cause"),
    [
        (
            lambda length: f"a,y\n{'x' * length},a\n{SOME_ROWS}",
            LONGEST_CELL,
            "a cell of 1,000,001 characters",
        ),
        (lambda length: f"{'x' * length},y\n{SOME_ROWS}", LONGEST_NAME, "a column name of 5,001 characters"),
        (lambda length: json.dumps([{"a": {"x" * (length - 2): 1}, "y": 1}]), LONGEST_NAME, "a column name of"),
        (nested, DEEPEST_JSON, "levels of objects or lists"),
        (lambda depth: '[{"y": 1, "a": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}]", DEEPEST_JSON, "levels"),
    ],
    ids=["cell", "name", "nested name", "objects", "lists"],
)
def test_a_file_is_read_up_to_a_fixed_limit(content, limit, cause):
    assert len(read(content(limit)).table.columns) == 2
    with pytest.raises(TooLarge, match=cause):
        read(content(limit + 1))


def test_json_too_deep_for_the_parser_gets_the_same_refusal():
    with pytest.raises(TooLarge, match="levels of objects or lists"):
        read(nested(200_000))


def test_a_long_run_of_zeros_is_no_layout_for_other_numbers():
    rows = "".join(f"{number:0{100}},{number % 2}\n" for number in range(30))
    assert not any(spelling.layout for spelling in read(f"id,y\n{rows}").table.spellings.values())


RUN = 400_000
STALLING = {
    "digits": lambda: f"a,y\n{SOME_ROWS}{'1' * RUN}x,a\n",
    "orange flags": lambda: f"a\tb\nc\td\n{'x' * RUN}\tclass\n1\ta\n2\tb\n",
    "geo, spaces": lambda: geo([f"a{' ' * RUN}b"], ["s"]),
    "geo, one key many times": lambda: geo(["a: 1;" * 250_000], ["s"]),
    "arff, a weight": lambda: arff(["real", "real"], f"1,2,{{{'1' * RUN}x}}\n"),
    "arff, broken categories": lambda: arff(["{" + "a," * 60 + "b c}", "real"], "a,1\n"),
    "arff, commas in a category": lambda: arff(["{x,'" + "a," * 60 + "b c'}", "real"], "x,1\n"),
    "json, spaces": lambda: '[{"a": 1 "' + " " * RUN + "\nx",
}


@pytest.mark.parametrize("name", STALLING)
def test_a_long_cell_or_line_does_not_stall_the_reader(name):
    content = STALLING[name]()
    with cpu_limit(name):
        try:
            messages = [warning.message for warning in read(content).warnings]
        except InvalidInput as refusal:
            messages = [refusal.detail]
    assert all(len(message) < 1_000 for message in messages)
