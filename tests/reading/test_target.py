"""A target is taken unasked only when it is plain."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InvalidInput
from swarmsift.selection.job import select
from swarmsift.selection.spec import Spec
from swarmsift.tables.labels import class_labels
from swarmsift.tables.likely_targets import likely_targets
from tests.support.tables import QUICK, bundled, codes, noise, planted, read, run

RNG = np.random.default_rng(0)
CELLS = {
    "2": lambda: RNG.choice(["no", "yes"], 60),
    "3": lambda: RNG.choice(["C", "Q", "S"], 60),
    "0": lambda: RNG.integers(0, 2, 60),
    "x": lambda: RNG.normal(size=60).round(4),
    "i": lambda: np.arange(1, 61),
}


def table_with(columns, header=True):
    """Each column is written as its name, a colon and its kind of cells."""
    frame = pd.DataFrame({column[:-2]: CELLS[column[-1]]() for column in columns.split(",")})
    return read(frame.to_csv(index=False, header=header)).table


@pytest.mark.parametrize(
    "columns, target",
    [
        ("a:x,port:3,class:2", "class"),
        ("a:x,port:3,Outcome:0", "Outcome"),
        ("label:0,a:x,port:3", "label"),
        ("id:i,TARGET:0,a:x,port:3", "TARGET"),
        ("Class:3,a:x,label:2", "label"),
        ("class:2,port:3,a:x", "class"),
        ("a:x,sick:2,b:x", "sick"),
        ("sick:2,x:x,y:x", "sick"),
    ],
)
def test_a_plain_target_is_taken(columns, target):
    assert table_with(columns).target == target


@pytest.mark.parametrize(
    "columns, best",
    [
        ("Survived:0,a:x,Port:3", "Survived"),
        ("PassengerId:i,Survived:0,Sex:2,a:x,Port:3", "Survived"),
        ("Class:3,a:x,satisfaction:2", "satisfaction"),
        ("sex:2,Class:3,a:x,satisfaction:2", "satisfaction"),
        ("sex:2,a:x,label:3,port:3", "label"),
        ("label:2,a:x,target:3", "label"),
    ],
)
def test_otherwise_the_table_is_kept_and_the_job_refused_with_the_likeliest_first(columns, best):
    table = table_with(columns)
    assert (table.target, likely_targets(table)[0], codes(table.warnings)) == (None, best, ["no_target"])
    with pytest.raises(InvalidInput, match=f"best first: '{best}', '"):
        select(table, Spec())
    result = select(table, Spec.parse({"target": best, **QUICK}))
    assert result.target == best
    assert "no_target" not in codes(result.warnings)


def test_without_a_header_it_is_the_last_column_or_the_only_one_with_classes():
    assert table_with("a:0,b:x,c:3", header=False).target == "c2"
    assert table_with("a:0,b:x,c:x", header=False).target == "c0"
    assert table_with("a:0,b:3,c:x", header=False).target is None


def test_the_only_classes_are_found_in_the_middle_of_a_wide_table():
    frame = noise(30, 700).rename(columns={"class": "tissue"})
    frame.insert(350, "tissue", frame.pop("tissue"))
    table = read(frame.to_csv(index=False)).table
    assert (table.target, codes(table.warnings)) == ("tissue", ["target_guessed"])


@pytest.mark.parametrize(
    "labels, classes",
    [
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["AABB", "AaBb", "aabb"], ["AABB", "AaBb", "aabb"]),
        (["AAA", "Aaa", "Baa"], ["AAA", "Aaa", "Baa"]),
        (["A", "a", "b"], ["A", "a", "b"]),
        (["Word", "word"], ["Word", "word"]),
        (["yes", "yes", "Yes", "no", "no", "NO"], ["no", "yes"]),
        (["<=50K", "<=50K", "<=50K.", ">50K"], ["<=50K", ">50K"]),
    ],
)
def test_codes_keep_their_case_and_words_do_not(labels, classes):
    table = read(noise(60, 2).assign(**{"class": np.resize(labels, 60)}).to_csv(index=False)).table
    assert class_labels(table, "class")[1] == classes


def test_a_class_of_one_row_is_named_when_it_leaves_nothing_to_test():
    frame = noise(30, 2).assign(**{"class": ["common"] * 29 + ["odd"]})
    with pytest.raises(InvalidInput, match="class 'odd' of 'class' has only one row"):
        run(frame)


def leak_warning(frame):
    warnings = read(frame.to_csv(index=False)).warnings
    return next((notice.message for notice in warnings if notice.code == "target_leak"), "")


@pytest.mark.parametrize("share_positive", [0.5, 0.1])
@pytest.mark.parametrize(
    "cells",
    [
        lambda hint, rng: np.where(hint, rng.choice(list("ABCD"), len(hint)), None),
        lambda hint, rng: np.where(hint, rng.normal(size=len(hint)), np.nan),
        lambda hint, rng: hint * 9 + rng.normal(size=len(hint)),
        lambda hint, rng: np.where(hint, 5, rng.choice([1, 9], len(hint))),
    ],
)
def test_a_column_that_gives_nearly_all_the_labels_is_named(cells, share_positive):
    rng = np.random.default_rng(0)
    truth = np.arange(1000) < 1000 * share_positive
    hint = truth ^ (np.arange(1000) % 100 < 3)
    frame = noise(1000, 40).assign(**{"class": truth, "later": cells(hint, rng)})
    frame["class"] = frame.pop("class")
    assert "'later' (97% of the labels)." in leak_warning(frame)


def test_strong_honest_columns_and_many_categories_are_no_leak():
    rare = noise(2000, 3).assign(town=np.random.default_rng(0).integers(0, 400, 2000).astype(str))
    rare["class"] = rare.pop("class").where(rare.index < 20, "usual")
    for frame in (bundled("iris"), bundled("wine"), bundled("breast_cancer"), planted(shift=3), rare, noise(40, 3000)):
        assert not leak_warning(frame)
