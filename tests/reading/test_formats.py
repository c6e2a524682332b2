"""Every format gives the table that the CSV gives."""

import datetime
import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from swarmsift.errors import InvalidInput
from swarmsift.tables.labels import class_labels
from tests.support.tables import codes, meaning, people, read, saved

EXPECTED = meaning(read(people().to_csv(index=False)).table)
RECORDS = json.loads(people().to_json(orient="records"))


def workbook(file):
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"Read me": ["Notes on the survey"]}).to_excel(book, sheet_name="About", index=False)
        people().to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B1"] = "Survey of 2024"


def arff(ranges="", roles="", gap="?"):
    kinds = [f"real {ranges}", "numeric", "{red, green, blue}", "integer", "{yes, no}"]
    attributes = "".join(f"@ATTRIBUTE '{name}' {kind}\n" for name, kind in zip(people(), kinds))
    return f"% a comment\n@relation people\n{attributes}{roles}@data\n" + people().to_csv(
        index=False, header=False, na_rep=gap
    )


FILES = {
    "xlsx plain": saved(lambda file: people().to_excel(file, index=False)),
    "xlsx with a title and two sheets": saved(workbook),
    "xlsx with numbers as text": saved(lambda file: people().astype(str).to_excel(file, index=False)),
    "arff dense": arff(),
    "keel with outputs": arff("[150.0, 200.0]", "@inputs height, income\n@outputs class\n", " <null>"),
    "json records": json.dumps(RECORDS, indent=2),
    "json wrapped": json.dumps({"count": 40, "data": RECORDS}),
    "json without null keys": json.dumps(
        [{key: value for key, value in row.items() if value is not None} for row in RECORDS]
    ),
    "json with numbers as text": json.dumps([{key: str(value) for key, value in row.items()} for row in RECORDS]),
    "json by column": people().to_json(),
    "json split": people().to_json(orient="split"),
    "json in utf-16": json.dumps(RECORDS).encode("utf-16"),
    "jsonl with blank lines": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "parquet plain": saved(people().to_parquet),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_format_is_told_from_the_content(name, pack):
    reading = read(pack(FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]), "upload")
    assert (reading.format, reading.table.target) == (name.split()[0], "class")
    assert meaning(reading.table) == EXPECTED


@pytest.mark.parametrize("name", ["xlsx plain", "json records", "parquet plain"])
def test_a_file_that_broke_off_is_refused(name):
    with pytest.raises(InvalidInput, match=r"cannot be read|not JSON"):
        read(FILES[name][:-200])


def test_sheets():
    assert "other_sheets" in codes(read(saved(workbook)).warnings)
    assert read(saved(workbook), sheet="1").read_as["sheet"] == "Data"
    with pytest.raises(InvalidInput, match="'About', 'Data'"):
        read(saved(workbook), sheet="Dta")


def test_a_workbook_s_codes_keep_their_zeros():
    frame = people().assign(zip=["02139", "10027"] * 20)
    table = read(saved(lambda file: frame.to_excel(file, index=False))).table
    assert table.coded("zip")[1] == ["02139", "10027"]


@pytest.mark.parametrize("method", ["to_excel", "to_parquet"])
def test_native_dates_and_booleans(method):
    frame = people().assign(day=pd.date_range("1970-01-02", periods=40), flag=[True, False] * 20)
    table = read(saved(lambda file: getattr(frame, method)(file, index=False))).table
    assert [column.kind for column in table.columns[-2:]] == ["date", "categorical"]
    assert table.values[-2, 0] == datetime.timedelta(1).total_seconds()


def test_sparse_arff_leaves_out_zeros_and_first_categories():
    text = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@attribute d date\n@attribute c {p,q}\n"
    text += "@data\n{0 2.5,3 q}\n{1 y,2 2024-01-05}\n{0 ?}\n"
    reading = read(text)
    found = meaning(reading.table)
    assert (reading.format, found["a"][1], found["b"][1], found["c"][1]) == (
        "arff-sparse",
        ["2.5", "0", None],
        list("xyx"),
        list("qpp"),
    )
    assert found["d"][0] == "date"


@pytest.mark.parametrize("roles", ["", "@outputs class\n"])
def test_a_ragged_arff_row_is_refused_with_its_line(roles):
    text = arff(roles=roles) + "1,2,red\n"
    with pytest.raises(InvalidInput, match=f"ine {len(text.splitlines())}"):
        read(text)


def test_libsvm():
    table = read("# comment\n+1 1:0.5 3:2\n-1 2:1.5\n+1 3:1 # why\n-1\n", "heart").table
    assert table.values.T.tolist() == [[1, 0.5, 0, 2], [-1, 0, 1.5, 0], [1, 0, 0, 1], [-1, 0, 0, 0]]
    assert (table.target, class_labels(table, "c0")[1]) == ("c0", ["+1", "-1"])


@pytest.mark.parametrize("shape", [np.array, np.transpose, sparse.csc_array])
@pytest.mark.parametrize("labels", [np.arange(12) % 2, np.array(["0", "1"] * 6, object)])
def test_matlab(shape, labels):
    values = np.random.default_rng(0).random((12, 3))
    table = read(saved(lambda file: savemat(file, {"fea": shape(values), "gnd": labels, "note": "x"}))).table
    assert (table.values[:3] == values.T).all()
    assert (table.target, class_labels(table, "gnd")[0].tolist()) == ("gnd", [0, 1] * 6)


def test_nested_json_and_broken_lines():
    assert list(read(json.dumps([{"size": {"w": at % 3}, "y": at % 2} for at in range(8)])).table.positions) == [
        "size.w",
        "y",
    ]
    with pytest.raises(InvalidInput, match="Line 3"):
        read('{"a": 1, "y": 0}\n{"a": 2, "y": 1}\n{"a": 3, "y"\n')


def gene_table():
    values = np.random.default_rng(0).normal(size=(30, 12)).round(3)
    return pd.DataFrame(
        values, ["TP53", "MYC", "TP53", *(f"G{at}" for at in range(27))], [f"TCGA.{at}" for at in range(12)]
    )


@pytest.mark.parametrize("index_label", ["gene", "", False])
@pytest.mark.parametrize("header", ["sample,status\n", ""])
def test_a_gene_table_is_turned_and_joined_by_sample_id(index_label, header):
    labels = header + "".join(f"TCGA-{at},{'tumour' if at % 3 else 'normal'}\n" for at in [99, *range(11, 0, -1)])
    reading = read(gene_table().to_csv(sep="\t", index_label=index_label), labels=labels, transpose=True)
    table = reading.table
    assert [column.name for column in table.columns[1:4]] == ["TP53", "MYC", "TP53.1"]
    assert (table.values[1:-1] == gene_table().to_numpy()).all()
    assert meaning(table)[table.target][1] == [None, *("tumour" if at % 3 else "normal" for at in range(1, 12))]
    assert table.columns[0].kind == "identifier"
    assert {"repeated_names", "unmatched_samples", "unlabelled_rows"} <= set(codes(reading.warnings))


def test_a_gene_table_with_a_label_row_and_an_annotation_column():
    frame = gene_table().astype(object)
    frame.loc["class"] = ["a", "b"] * 6
    frame.insert(0, "Description", "a protein")
    reading = read(frame.to_csv(), transpose=True)
    assert (reading.table.n_rows, meaning(reading.table)["class"][1]) == (12, ["a", "b"] * 6)
    assert "skipped_columns" in codes(reading.warnings)


@pytest.mark.parametrize(
    "labels, named", [("id,y\nA,1\nB,0\n", "No sample id"), ("id,y\nTCGA.1,a\nTCGA.1,b\n", "two different")]
)
def test_labels_that_do_not_fit_are_refused(labels, named):
    with pytest.raises(InvalidInput, match=named):
        read(gene_table().to_csv(), labels=labels, transpose=True)


def test_an_arff_integer_keeps_its_fraction():
    text = "@relation r\n@attribute a integer\n@attribute class {p,q}\n@data\n1.5,p\n-0.25,q\n3,p\n"
    assert read(text).table.values[0].tolist() == [1.5, -0.25, 3]


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,'{7}',p,{2.5}\n% a note {9}\n0,x,q\n\n4,x,q, { 1e-1 } \n",
        "{0 1.5,1 '{7}'}, {2.5}\n{1 x,2 q}\n{0 4,1 x,2 q} {.1}\n",
    ],
)
def test_arff_weights_are_kept_apart(rows):
    reading = read("@relation r\n@attribute a real\n@attribute b string\n@attribute class {p,q}\n@data\n" + rows)
    found = meaning(reading.table)
    assert (found["a"][1], found["b"][1], found["class"][1]) == (["1.5", "0", "4"], ["{7}", "x", "x"], list("pqq"))
    assert (found["row_weight"], reading.table.target) == (("text", ["2.5", "1", "0.1"]), "class")
    assert "row_weights" in codes(reading.warnings)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(40) % 7 * 3),
        pd.Index(np.arange(40) / 7, name="depth"),
        pd.MultiIndex.from_product([["a", "b"], range(20)], names=["site", None]),
    ],
)
def test_a_pandas_index_in_parquet_names_the_rows(index):
    table = read(saved(people().set_axis(index).to_parquet)).table
    assert [column.kind for column in table.columns[5:]] == ["identifier"] * index.nlevels
    assert (table.target, dict(list(meaning(table).items())[:5])) == ("class", EXPECTED)


@pytest.mark.parametrize("shape", [np.array, sparse.csc_array])
@pytest.mark.parametrize("labels", [np.arange(12.0) % 2, np.array([["0"], ["1"]] * 6)])
def test_matlab_version_4(shape, labels):
    values = np.random.default_rng(0).random((12, 3))
    table = read(saved(lambda file: savemat(file, {"X": shape(values), "Y": labels}, format="4"))).table
    assert (table.values[:3] == values.T).all()
    assert (table.target, class_labels(table, "Y")[0].tolist()) == ("Y", [0, 1] * 6)


@pytest.mark.parametrize("name", ["PAR1", "MATLAB score"])
def test_a_header_that_starts_like_a_binary_file_is_text(name):
    assert read(people().rename(columns={"height": name}).to_csv(index=False)).table.columns[0].name == name


@pytest.mark.parametrize(
    "text, named",
    [
        ('// exported\n[{"a": 1}]', "Line 1 .* comment"),
        ('/* two\nlines */ {"a": 1}', "Line 1 .* comment"),
        ('[ // rows\n{"a": 1}]', "Line 1 .* comment"),
        ('{"a": 1}\n# note\n{"a": 2}', "Line 2 .* comment"),
        ('[{"a": 1},\n{"a": 2},\n]', "Line 2 .* trailing comma"),
        ('[{"a": 1,}]', "column 9: .* trailing comma"),
        ('{"a": 1},\n{"a": 2}', "Line 1 .* trailing comma"),
        ("{'a': 1}\n{'a': 2}", "single or curly quotes"),
        ("{a: 1}", "key without quotes"),
        ('[{"a": None}]', "true, false or null"),
        ('[{"a": 1}, {"a', "breaks off"),
    ],
)
def test_what_is_nearly_json_is_refused_with_the_cause(text, named):
    with pytest.raises(InvalidInput, match=named):
        read(text, "upload")
