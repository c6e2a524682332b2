"""GEO series matrices and featureCounts tables are turned without being asked, and joined to their labels."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InvalidInput
from swarmsift.tables.likely_targets import likely_targets
from swarmsift.tables.table import TRAIT
from tests.support.tables import meaning, read

SAMPLES = [f"S{number}" for number in range(1, 13)]
STATES = ["case", "control"] * 6
COUNTS = np.random.default_rng(0).integers(0, 5000, (8, 12))
LABELS = pd.DataFrame({"sample": SAMPLES, "state": STATES})[::-1]


def geo_line(tag, cells):
    return "\t".join([tag, *(f'"{cell}"' for cell in cells)])


def series_matrix(probes):
    # Every third sample lists its keys the other way round, and the first has no age.
    pairs = [[f"state: {state}", f"age: {30 + 3 * at}" if at else ""] for at, state in enumerate(STATES)]
    pairs = [pair[::-1] if at % 3 == 2 else pair for at, pair in enumerate(pairs)]
    lines = [
        '!Series_title\t"A 5" disk, with an open quote',
        "",
        geo_line("!Sample_title", [f"biopsy {sample}" for sample in SAMPLES]),
        geo_line("!Sample_geo_accession", SAMPLES),
        geo_line("!Sample_source_name_ch1", ["liver", "liver", "lung"] * 4),
        *(geo_line("!Sample_characteristics_ch1", cells) for cells in zip(*pairs)),
        geo_line("!Sample_characteristics_ch1", ["sex: F; TP53: mutant", "sex: M; TP53: wild", "sex: M"] * 4),
        geo_line("!Sample_data_row_count", [8] * 12),
        "!series_matrix_table_begin",
        geo_line('"ID_REF"', SAMPLES),
        *("\t".join([f'"{probe}"', *map(str, row / 8)]) for probe, row in zip(probes, COUNTS)),
        "!series_matrix_table_end",
    ]
    return "\n".join(lines) + "\n"


MATRIX = series_matrix(["TP53", *(f"{number}_at" for number in range(7))])


@pytest.mark.parametrize("transpose", [False, True])
def test_a_series_matrix_gives_samples_with_traits_that_are_no_features(transpose):
    table = read(gzip.compress(MATRIX.encode()), target="state", transpose=transpose).table
    found = meaning(table)
    assert found["sample"] == ("identifier", SAMPLES)
    assert (table.values[1:9] == COUNTS / 8).all()
    assert [column.kind for column in table.columns[1:9]] == ["numeric"] * 8
    assert list(found)[9:] == ["title", "source_name", "state", "sex", "TP53.1", "age"]
    assert {column.kind for column in table.columns[10:]} == {"text"}
    assert (table.target, found["state"][1]) == ("state", STATES)
    assert table.columns[table.positions["state"]].reason == TRAIT
    assert likely_targets(table) == ["source_name", "state", "sex", "TP53.1", "age"]
    assert found["age"][1] == [None, *map(str, range(33, 66, 3))]
    assert found["TP53.1"][1] == ["mutant", "wild", None] * 4


def test_kinds_makes_a_trait_a_feature_and_probes_may_be_numbers():
    found = meaning(read(series_matrix(range(7001, 7009)), kinds={"age": "numeric", "sex": "categorical"}).table)
    assert [found[name][0] for name in ("7001", "age", "sex", "state")] == ["numeric", "numeric", "categorical", "text"]


@pytest.mark.parametrize("text, named", [(series_matrix([]), "no measurements"), (MATRIX[:-60], "breaks off")])
def test_a_series_matrix_without_its_table_is_refused(text, named):
    with pytest.raises(InvalidInput, match=named):
        read(text)


def feature_counts(file_name="{}", chromosome="chr1;chr1"):
    genes = {"Geneid": [f"G{at}" for at in range(8)], "Chr": chromosome, "Start": 11, "End": 911, "Strand": "+"}
    frame = pd.DataFrame(genes | {"Length": range(900, 908)} | dict(zip(map(file_name.format, SAMPLES), COUNTS.T)))
    return '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "x.gtf"\n' + frame.to_csv(
        sep="\t", index=False
    )


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("chromosome", ["chr1;chr1", 1])
@pytest.mark.parametrize(
    "file_name", ["{}", "path/{}.bam", "/data/{}.sorted.bam", "{}Aligned.out.bam", "out/{}/hits.bam", "C:\\x\\{}.sam"]
)
def test_feature_counts_are_turned_and_matched_by_file_name(file_name, chromosome, transpose):
    table = read(feature_counts(file_name, chromosome), labels=LABELS.to_csv(index=False), transpose=transpose).table
    assert list(table.positions) == ["sample", *(f"G{at}" for at in range(8)), "state"]
    assert (table.values[1:-1] == COUNTS).all()
    assert (table.target, meaning(table)["state"][1]) == ("state", STATES)


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame.drop(columns=["Chr", "Strand"]),
        lambda frame: frame.assign(symbol="a gene"),
        lambda frame: frame.rename(columns=str.upper),
    ],
)
def test_feature_counts_that_were_edited(edit):
    frame = pd.read_csv(io.StringIO(feature_counts()), sep="\t", comment="#")
    table = read(edit(frame).to_csv(index=False)).table
    assert meaning(table)["sample"][1] == SAMPLES
    assert (table.values[1:] == COUNTS).all()


def test_a_labels_file_with_several_columns_is_not_guessed_at():
    several = LABELS.assign(batch=["a", "b", "c"] * 4).to_csv(index=False)
    with pytest.raises(InvalidInput, match="'state', 'batch'"):
        read(feature_counts(), labels=several)
    assert read(feature_counts(), labels=several, target="state").table.target == "state"
    assert read(feature_counts(), labels=several, target_index=2).table.target == "batch"
    assert read(feature_counts(), labels=several.replace("state", "label")).table.target == "label"
    one_with_classes = LABELS.assign(purity=np.linspace(0.1, 0.9, 12)).to_csv(index=False)
    assert read(feature_counts(), labels=one_with_classes).table.target == "state"
