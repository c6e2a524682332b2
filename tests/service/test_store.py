"""Leases and migrations, on SQLite and PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.progress import Progress
from swarmsift.settings import Settings
from swarmsift.store import comparisons, datasets, jobs, leases, results, retention, schema, table_format, tables
from swarmsift.store.database import Database, new_id
from swarmsift.store.errors import Unavailable
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.specs import LargeValues
from tests.support.tables import planted, table_of


@pytest.fixture
def database(backend, tmp_path):
    database = Database(Settings(data_dir=tmp_path, database_url=backend.new_database() if backend else None))
    database.migrate()
    yield database
    database.engine.dispose()


def storing(database, dataset_id, table=None):
    return datasets.storing(
        database, owner="", dataset_id=dataset_id, table=table or table_of(planted()), description="{}"
    )


def submission_of(job_id):
    large_values = LargeValues()
    return jobs.Submission("", {job_id: jobs.NewJob.of(JobSpec(dataset_id="ds"), 0, large_values)}, large_values, 1, 10)


def saving(job_id, result_json):
    both = {"training": table_of(planted()), "model": b"model", "predictions": table_of(planted(30))}
    return partial(results.add, job_id=job_id, result_json=result_json, **both)


@pytest.fixture
def job_id(database):
    job_id = new_id("job")
    with storing(database, "ds") as connection:
        jobs.add(connection, submission_of(job_id))
    return job_id


def test_the_migrations_build_the_schema(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_job_delivered_many_times_is_claimed_once(database, job_id):
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda node: leases.claim(database, job_id, node=str(node), seconds=10), range(16)))
    assert [lease.job_id for lease in claims if lease] == [job_id]


def test_a_worker_that_was_given_up_on_changes_nothing(database, job_id):
    late = leases.claim(database, job_id, node="a", seconds=-1)
    assert leases.reap(database) == {job_id: "queued"}
    current = leases.claim(database, job_id, node="b", seconds=10)
    assert not leases.reap(database)
    assert not leases.renew(database, late, progress=Progress(), spent_s=1)
    assert not leases.succeed(database, late, progress=Progress(), save_output=saving(job_id, "1"))
    assert leases.succeed(database, current, progress=Progress(), save_output=saving(job_id, "2"))
    assert not leases.fail(database, current, code="late", detail="")
    row = jobs.get_with_result(database, owner="", job_id=job_id)
    assert (row.status, row.attempts, row.result) == ("succeeded", 2, "2")


def succeed(database, job_id, save_output):
    lease = leases.claim(database, job_id, node="a", seconds=10)
    return leases.succeed(database, lease, progress=Progress(), save_output=save_output)


def n_parts(database, holder_id):
    return len(database.rows(schema.parts.select().where(schema.parts.c.holder_id == holder_id)))


@pytest.mark.parametrize("path", ["job", "comparison", "retention", "sweep"])
def test_both_tables_of_a_job_last_as_long_as_it_does(database, monkeypatch, path):
    monkeypatch.setattr(table_format, "PART_CELLS", 100)
    monkeypatch.setattr(retention, "_LONGEST_UPLOAD_S", 0)
    job_id = new_id("job")
    submission = submission_of(job_id)
    with storing(database, "ds") as connection:
        if path == "comparison":
            comparisons.add(connection, submission, comparison_id="cmp", description="{}")
        else:
            jobs.add(connection, submission)
    assert succeed(database, job_id, saving(job_id, "1"))
    datasets.delete(database, owner="", dataset_id="ds")
    retention.sweep(database)
    np.testing.assert_array_equal(tables.stored(database, job_id).load().values, table_of(planted()).values)
    np.testing.assert_array_equal(results.predictions(database, job_id).load().values, table_of(planted(30)).values)
    match path:
        case "job":
            jobs.delete(database, owner="", job_id=job_id)
        case "comparison":
            comparisons.delete(database, owner="", comparison_id="cmp")
        case "retention":
            retention.expire(database, days=-1)
        case "sweep":  # after a crash between deleting the job and erasing its tables
            database.change(schema.jobs.delete())
            retention.sweep(database)
    assert n_parts(database, job_id) == 0


def test_a_job_whose_predictions_cannot_be_saved_has_not_succeeded(database, job_id):
    broken = replace(table_of(planted()), read_as={"no JSON": object()})
    with pytest.raises(TypeError):
        succeed(database, job_id, partial(saving(job_id, "1"), predictions=broken))
    row = jobs.get_with_result(database, owner="", job_id=job_id)
    assert (row.status, row.result, n_parts(database, job_id)) == ("running", None, 0)


def test_a_table_of_many_parts_comes_back_whole(database, monkeypatch):
    monkeypatch.setattr(table_format, "PART_CELLS", 10)
    table = table_of(planted().assign(x3=np.resize(["中", None, "b"], 160)))
    with storing(database, "ds", table):
        pass
    loaded = tables.stored(database, "ds").load()
    np.testing.assert_array_equal(loaded.values, table.values)
    assert (loaded.columns, loaded.levels, loaded.target) == (table.columns, table.levels, table.target)


def test_some_columns_are_read_alone(database, monkeypatch):
    monkeypatch.setattr(table_format, "PART_CELLS", 70)
    table = table_of(planted())
    with storing(database, "ds", table):
        pass
    some = tables.stored(database, "ds").load_columns(["class", "x0", "x4"])
    assert list(some.positions) == ["x0", "x4", "class"]
    np.testing.assert_array_equal(some.values, table.values[[0, 4, 10]])


def test_a_table_in_an_unknown_format_is_refused(database, monkeypatch):
    with monkeypatch.context() as newer_version:
        newer_version.setattr(table_format, "FORMAT", 99)
        with storing(database, "ds"):
            pass
    with pytest.raises(Unavailable, match=r"format '99'.*upgrade") as refusal:
        tables.stored(database, "ds").load()
    assert refusal.value.code == "unknown_table_format"


@given(
    st.lists(
        st.floats(allow_infinity=False)
        | st.just(np.nan)
        | st.decimals(-300, 300, places=2).map(float)
        | st.integers(-200, 200).map(float),
        min_size=1,
    )
)
def test_no_stored_number_is_rounded(numbers):
    np.testing.assert_array_equal(table_format.decode_cells(table_format.encode_cells(np.array(numbers))), numbers)


@pytest.mark.parametrize("part_cells", [10, 100_000])
def test_a_failed_store_leaves_nothing(database, monkeypatch, part_cells):
    monkeypatch.setattr(table_format, "PART_CELLS", part_cells)
    with pytest.raises(ZeroDivisionError), storing(database, "ds"):
        raise ZeroDivisionError
    assert not database.rows(schema.parts.select())
    assert not database.rows(schema.datasets.select())
