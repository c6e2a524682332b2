"""The cache of fitted models."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from swarmsift.service.jobs import fitted_models
from swarmsift.service.jobs.fitted_models import FittedModels


def job(job_id):
    return SimpleNamespace(id=job_id)


@pytest.fixture
def fits(monkeypatch):
    """Records each fit. That of the job "slow" lasts until `release` is set."""
    fits = SimpleNamespace(job_ids=[], begun=threading.Event(), release=threading.Event())

    def fit(database, job):
        fits.job_ids.append(job.id)
        if job.id == "slow":
            fits.begun.set()
            assert fits.release.wait(60)
        return object()

    monkeypatch.setattr(fitted_models, "FittedModel", fit)
    return fits


def test_concurrent_first_requests_share_one_fit_and_hold_up_no_other_job(fits):
    models = FittedModels(database=None)
    with ThreadPoolExecutor(8) as pool:
        requests = [pool.submit(models.of, job("slow")) for _ in range(8)]
        assert fits.begun.wait(60)
        models.of(job("other"))
        fits.release.set()
    assert len({request.result() for request in requests}) == 1
    assert fits.job_ids == ["slow", "other"]


def test_a_model_is_fitted_again_once_forgotten_or_crowded_out(fits):
    models = FittedModels(database=None)
    first = models.of(job("a"))
    assert models.of(job("a")) is first
    models.forget("a")
    second = models.of(job("a"))
    assert second is not first
    for number in range(100):
        models.of(job(number))
    assert models.of(job("a")) is not second
