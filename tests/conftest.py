import os
import threading
from collections import Counter

import pytest
from hypothesis import settings

from swarmsift.models.batch import PENDING
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.panel.panel import Panel
from swarmsift.models.svm.model import SupportVectorMachine
from swarmsift.optimizers.ledger import Ledger
from swarmsift.selection.evidence.ablation import Ablation
from tests.support.servers import Deployment, Postgres, find_program

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
MODES = ["embedded", "celery"]


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, but in CI it fails."""

    def find(name):
        return find_program(name) or (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {name}")

    return find


@pytest.fixture(scope="session")
def postgres(program, tmp_path_factory):
    program("initdb"), program("redis-server")
    server = Postgres(tmp_path_factory.mktemp("postgres"))
    yield server
    server.remove()


@pytest.fixture(scope="session", params=[pytest.param(mode, marks=pytest.mark.xdist_group(mode)) for mode in MODES])
def backend(request):
    """None for embedded mode on SQLite, or the PostgreSQL server of a Celery deployment."""
    return request.getfixturevalue("postgres") if request.param == "celery" else None


@pytest.fixture(scope="session")
def service(backend, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("service"), backend) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def without_workers(backend, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("api"), backend, slots=0) as deployment:
        yield deployment


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A service takes seconds to start, so all the tests that share one go to one process."""
    for item in items:
        shared = [name for name in ("embedded", "keyed", "capped", "impatient") if name in item.fixturenames]
        if shared and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(shared[0]))


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """For what does not depend on where jobs run."""
    with Deployment(tmp_path_factory.mktemp("embedded"), slots=1) as deployment:
        yield deployment


@pytest.fixture
def fits(monkeypatch):
    """The models that were really trained, in cross-validation and singly, but for those of `features.ranking`."""
    counts, predict = Counter(), CrossValidator.predict

    def counted_predict(self, *arguments):
        batch = predict(self, *arguments)
        counts["validator"] += int((batch.status != PENDING).sum()) * (int(self.data.rows.folds.max()) + 1)
        return batch

    def counted(kind, fit):
        def counted_fit(*arguments):
            with lock:
                counts[kind] += 1
            return fit(*arguments)

        return counted_fit

    def uncounted_trials(*arguments):
        before, found = counts["validator"], trials(*arguments)
        counts["validator"] = before
        return found

    lock, trials = threading.Lock(), Ablation.trials
    monkeypatch.setattr(CrossValidator, "predict", counted_predict)
    monkeypatch.setattr(SupportVectorMachine, "solve", counted("single", SupportVectorMachine.solve))
    monkeypatch.setattr(Panel, "opinion", counted("panel", Panel.opinion))
    monkeypatch.setattr(Ablation, "trials", uncounted_trials)
    return counts


@pytest.fixture
def scored(monkeypatch):
    """Every mask that reaches the ledger."""
    masks, original = [], Ledger.fitness
    monkeypatch.setattr(
        Ledger, "fitness", lambda self, some, *rest: masks.extend(some.copy()) or original(self, some, *rest)
    )
    return masks
