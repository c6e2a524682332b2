"""New rows are read as the training file was, and what is not recognised in them is reported."""

import io

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from swarmsift.errors import InvalidInput
from swarmsift.settings import Limits
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.readers.options import ReadOptions
from swarmsift.tables.readers.rows_to_predict import read_rows
from tests.support.servers import PATIENCE_S
from tests.support.tables import NO_VALIDATION, codes, people, read, saved, table_of


def to_predict(training, content, selected=None, **options):
    """The values that the model gets, as (rows, features), and the warnings' codes."""
    columns = [name for name in training.positions if name != training.target]
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    reading = read_rows(file, "rows", ReadOptions(**options), Limits(), training, columns, selected or columns)
    rows = read_new_rows(training, reading.table, selected or columns)
    return rows.values.T.tolist(), codes(reading.warnings + rows.warnings)


def as_test_table(training, content):
    rows = read_new_rows(training, read(content).table, list(training.positions)[1:])
    return rows.values.T.tolist(), codes(rows.warnings)


def sparse_values(n_rows, seed):
    rng = np.random.default_rng(seed)
    return (rng.random((n_rows, 6)) < 0.5) * rng.integers(1, 5, (n_rows, 6)) * np.arange(1.0, 7) ** 2


def libsvm(values, first):
    return saved(lambda file: dump_svmlight_file(values, np.arange(len(values)) % 2, file, zero_based=not first))


@pytest.mark.parametrize("reader", [to_predict, as_test_table])
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("unused", [[], [0], [5], [0, 4, 5]])
@pytest.mark.parametrize("recorded", [True, False])
def test_libsvm_indices_mean_what_they_did_in_training(reader, first, unused, recorded):
    training = read(libsvm(sparse_values(200, 0), first)).table
    if not recorded:
        training.read_as = {}
    new = sparse_values(60, 1)
    new[:, unused] = 0
    values, warnings = reader(training, libsvm(new, first))
    assert values == new.tolist()
    if recorded or not unused:
        assert warnings == []
    elif len(unused) > 1:
        assert warnings == ["sparse_indices"]


@pytest.mark.parametrize("reader", [to_predict, as_test_table])
@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_indices_that_training_lacks_are_left_out(reader, first):
    used = slice(1, None) if first else slice(None, -1)
    trained, new = sparse_values(200, 0), sparse_values(60, 1)
    training = read(libsvm(trained[:, used], first)).table
    assert reader(training, libsvm(new, 0)) == (new[:, used].tolist(), ["sparse_indices"])


@pytest.mark.parametrize("first", [0, 1])
def test_a_libsvm_file_that_plainly_counts_from_the_other_index(first):
    training, new = read(libsvm(sparse_values(200, 0), first)).table, sparse_values(60, 1)
    assert to_predict(training, libsvm(new, 1 - first)) == (new.tolist(), ["sparse_indices"])


@pytest.mark.parametrize(
    "trained, rows, expected",
    [
        ("a;b;y\n1,5;2;p\n2,5;3;q\n", "a;b\n1.234;1,234\n7;8\n", [[1234, 1.234], [7, 8]]),
        ("a;b;y\n1.5;2;p\n2.5;3;q\n", "a;b\n1.234;1,234\n7;8\n", [[1.234, 1234], [7, 8]]),
        ('a,b,y\n"1,5",2,p\n"2,5",3,q\n', 'a,b\n"1,234",8\n', [[1.234, 8]]),
        ('a,b,y\n"1,5",2,p\n"2,5",3,q\n', "a,b\n1.234,0.5\n", [[1.234, 0.5]]),
        ("a;b;y\n1,5;2;p\n2,5;3;q\n", "a;b\n1.234;0.5\n", [[1.234, 0.5]]),
        ("a;b;y\n1,5;2;p\n2,5;3;q\n", "a,b\n1.234,8\n", [[1.234, 8]]),
        ("a;b;y\n1,5;2;p\n2,5;3;q\n", '[{"a": "1.234", "b": 1.234}]', [[1.234, 1.234]]),
        ("a;b;y\n1,500;2;p\n2,500;3;q\n", "a;b\n1,234;8\n", [[1.234, 8]]),
        ("a;y\n1,5;p\n2,5;q\n", "a\n1,5\n2,25\n3,5\n", [[1.5], [2.25], [3.5]]),
    ],
)
def test_the_training_decimal_mark_holds_where_the_rows_show_none(trained, rows, expected):
    assert to_predict(read(trained).table, rows)[0] == expected


def test_the_training_code_page_holds_for_a_few_rows():
    training = read("miasto,y\nŁódź,p\nŁódź,q\nKraków,p\nKraków,q\n".encode("cp1250"), encoding="cp1250").table
    assert to_predict(training, "miasto,n\nŁódź,1\n".encode("cp1250")) == ([[1]], [])


def test_after_a_transposed_table_rows_may_come_either_way():
    training = read("gene,s1,s2,s3,s4\ng1,1,2,3,4\ng2,5,6,7,9\nclass,0,1,0,1\n", transpose=True).table
    for rows in ("gene,n1,n2\ng2,7,8\ng1,1,2\n", "g2,g1\n7,1\n8,2\n", '[{"g1": 1, "g2": 7}, {"g1": 2, "g2": 8}]'):
        assert to_predict(training, rows, ["g1", "g2"])[0] == [[1, 7], [2, 8]]
    with pytest.raises(InvalidInput, match="'g2'"):
        to_predict(training, "g1,g3\n1,2\n", ["g1", "g2"])


def test_after_a_table_without_a_header_an_odd_first_row_is_a_row():
    training = read("red,big,p\nblue,small,q\n" * 6, header=False, target_index=2).table
    values, _ = to_predict(training, "mauve,big\n" + "red,small\nblue,small\n" * 3)
    assert (len(values), values[0][1]) == (7, 0)
    assert to_predict(training, "c1,c0\nsmall,blue\nbig,red\n")[0] == [[0, 1], [1, 0]]


def checked(training, rows):
    return read_new_rows(table_of(training), table_of(rows), ["height", "colour"]).warnings


def test_one_warning_for_each_kind_names_columns_counts_and_values():
    rows = people()
    rows.loc[:3, "colour"] = "teal", "mauve", "mauve", None
    unseen, gaps = checked(people(), rows)
    assert (unseen.code, gaps.code) == ("unseen_categories", "filled_gaps")
    assert "'colour' in 3 of 40 rows ('mauve', 'teal')" in unseen.message
    assert "'height' in 2 of 40 rows; 'colour' in 1 of 40 rows" in gaps.message
    assert checked(people(), people().dropna().replace("red", "RED ")) == []


@pytest.mark.parametrize(
    "change, detail",
    [
        ({"height": np.nan}, "'height' is empty, but training had numbers from 149.1 to 183.4"),
        ({"colour": None}, "'colour' is empty, but training had 'blue', 'green', 'red'"),
        ({"colour": ["R", "G"] * 20}, "'colour' has 'G', 'R', but training had 'blue', 'green', 'red'"),
        ({"colour": [1, None] * 20}, "'colour' has '1.0', but"),
    ],
)
def test_a_column_of_which_nothing_is_recognised_is_refused_from_ten_rows(change, detail):
    rows = people().assign(**change)
    with pytest.raises(InvalidInput, match=detail):
        checked(people(), rows[:10])
    assert checked(people(), rows[:9])


def test_a_column_that_was_mostly_empty_may_be_empty_but_not_recoded():
    training = people()
    training.loc[6:, ["height", "colour"]] = None
    assert codes(checked(training, people().assign(height=np.nan, colour=None))) == ["filled_gaps"]
    with pytest.raises(InvalidInput, match="'colour' has 'R'"):
        checked(training, people().assign(colour=["R", None] * 20))


def test_the_route_warns_and_refuses(embedded):
    spec = {"optimizer": "all_features", "validation": NO_VALIDATION}
    job = embedded.submit(embedded.dataset(people()), wait=PATIENCE_S, **spec)

    def predict(rows):
        return embedded.client.post(job["links"]["predict"], files={"file": rows.to_csv(index=False)})

    recoded = people().assign(colour="R")
    assert codes(predict(recoded[4:5]).json()["warnings"]) == ["unseen_categories", "filled_gaps"]
    refusal = predict(recoded)
    assert (refusal.status_code, refusal.json()["code"]) == (422, "unrecognised_column")


def test_the_stored_training_table_keeps_how_it_was_read(embedded):
    values = sparse_values(120, 0)
    values[:, 1] = np.arange(120) % 2 * 9
    spec = {"optimizer": "all_features", "validation": NO_VALIDATION, "classifier": "cart"}
    dataset = embedded.client.post("/v1/datasets", files={"file": libsvm(values, 0)}).json()
    job = embedded.submit(dataset["id"], wait=PATIENCE_S, **spec)
    answer = embedded.client.post(job["links"]["predict"], files={"file": "0 2:9\n1 1:9\n"}).json()
    assert (answer["predictions"], answer["warnings"]) == (["0", "1"], [])


def test_rows_without_a_header_that_end_in_a_gap_are_not_shifted():
    training = read("".join(f"{row / 7},{row / 3},{row % 9 / 2},{'xy'[row % 2]}\n" for row in range(40))).table
    with pytest.raises(InvalidInput, match="Add a header"):
        to_predict(training, "0.5,1.5,\n0.6,1.6,\n", ["c1", "c2"])
    assert to_predict(training, "0.5,1.5,\n0.6,1.6,\n", ["c0", "c1"])[0] == [[0.5, 1.5], [0.6, 1.6]]
