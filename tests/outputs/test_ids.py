"""Predictions come back with the rows' ids, as they were written."""

import gzip

import pytest

from tests.support.servers import PATIENCE_S
from tests.support.tables import QUICK, planted, saved


def with_ids(ids):
    return planted(len(ids), 2).assign(patient_id=ids)[["patient_id", "x0", "x1", "class"]]


@pytest.fixture(scope="module")
def ids_of(embedded):
    dataset_id = embedded.dataset(with_ids(range(100, 160)))
    job = embedded.submit(dataset_id, wait=PATIENCE_S, **QUICK, group_by="patient_id")
    embedded.client.delete(f"/v1/datasets/{dataset_id}")

    def ask(**request):
        return embedded.client.post(job["links"]["predict"], **request).raise_for_status().json().get("ids", "absent")

    return ask


@pytest.mark.parametrize(
    "ids",
    [["007", "1.50", "1e3", "007"], ["NA", None, "=a,b", "中"], ["12345678901234567890", "12345678901234567891"]],
    ids=["numbers", "words", "long"],
)
def test_from_a_file(ids_of, ids):
    content = with_ids(ids).to_csv(index=False).encode()
    for file in (content, gzip.compress(content), content.decode().encode("utf-16")):
        assert ids_of(files={"file": file}) == ids
    assert ids_of(files={"file": saved(with_ids(ids).to_parquet)}) == ids


def test_many_rows_keep_their_order(ids_of):
    ids = [f"{number:05}" for number in range(1111)][::-1]
    assert ids_of(files={"file": with_ids(ids).to_csv(index=False)}) == ids


@pytest.mark.parametrize(
    ("sent", "expected"), [([7, None, 8], ["7", None, "8"]), (["007", "", "NA", 7], ["007", None, "NA", "7"])]
)
def test_from_json(ids_of, sent, expected):
    assert ids_of(json={"rows": [{"patient_id": one, "x0": 1, "x1": 2} for one in sent]}) == expected


def test_rows_need_no_id_and_may_name_their_own(ids_of):
    rows = {"file": "x0,x1,visit\n1,2,v1\n3,4,v2\n"}
    assert ids_of(files=rows) == "absent"
    assert ids_of(files=rows, data={"id_column": "visit"}) == ["v1", "v2"]
