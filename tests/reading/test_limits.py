"""Past a limit, a quick refusal that takes little memory and leaves nothing behind."""

import gzip
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from tests.support.servers import PATIENCE_S, Deployment
from tests.support.tables import people, planted, saved

LIMITS = {"max_upload_bytes": 20_000_000, "max_rows": 100_000, "max_categories": 20}
MEMORY_ROOM = 1024**3


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("capped"), slots=0, request_memory_bytes=MEMORY_ROOM, **LIMITS) as service:
        yield service


def far_cell(file):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD90000"] = "a", 1
    book.save(file)


BOMBS = {
    "bytes": lambda: b"1,2\n" * 6_000_000,
    "unpacked": lambda: gzip.compress(b"0" * 10**7) * 500,
    "rows": lambda: b"a,y\n" + b"1,2\n" * 200_000,
    "columns": lambda: (b"1," * 300_000 + b"1\n") * 3,
    "libsvm index": lambda: b"1 1:1\n0 2000000000:1\n",
    "libsvm cells": lambda: b"1 1:1 150000:1\n" * 90_000,
    "sparse arf": lambda: (
        "@relation r\n" + "".join(f"@attribute a{at} real\n" for at in range(50_000)) + "@data\n" + "{0 1}\n" * 90_000
    ),
    "json keys": lambda: json.dumps([{f"k{at}": 1} for at in range(90_000)]),
    "xlsx": lambda: saved(far_cell),
    "sparse mat": lambda: saved(lambda file: savemat(file, {"X": sparse.eye(90_000, format="csc")})),
    "parquet": lambda: saved(pd.DataFrame({"a": np.zeros(2_000_000), "y": 1}).to_parquet),
}


@pytest.mark.parametrize("name", BOMBS)
def test_past_a_limit_the_answer_is_413(capped, name):
    response = capped.upload(BOMBS[name]())
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
    assert "SWARMSIFT_MAX_" in response.json()["detail"]
    assert capped.client.get("/v1/datasets").json()["items"] == []


def test_a_stream_of_unknown_length_is_cut_off(capped):
    response = capped.client.post("/v1/datasets", content=(b"1,2\n" * 250_000 for _ in range(21)))
    assert (response.status_code, response.headers["content-type"]) == (413, "application/problem+json")


def test_too_many_categories(capped):
    frame = planted().assign(town=[f"town {at % 30}" for at in range(160)])
    assert capped.upload(frame, kinds='{"town": "categorical"}').status_code == 413
    dataset = capped.upload(frame).json()
    capped.client.delete(f"/v1/datasets/{dataset['id']}")
    assert "limit of 20 categories" in dataset["columns"][-1]["reason"]


def test_upload_fields_and_a_labels_file_arrive_over_http(embedded):
    samples = planted(20, 3).drop(columns="class").rename(index="s{}".format)
    files = {
        "file": ("genes.txt", samples.T.to_csv(sep=";")),
        "labels": "id,group\n" + "".join(f"s{at},{at % 2}\n" for at in range(20)),
    }
    job = embedded.client.post(
        f"/v1/select?wait={PATIENCE_S}&delimiter=;", files=files, data={"transpose": "true"}
    ).json()
    assert (job["spec"]["target"], job["result"]["features"]["columns"]) == ("group", ["sample", "x0", "x1", "x2"])
    assert "taget" in embedded.upload(people(), taget="class").json()["detail"]
