"""The model of a succeeded job, in a helper process."""

from cachetools import LRUCache

from swarmsift.control import Control
from swarmsift.logs import log
from swarmsift.models.storage import UnreadableModel
from swarmsift.selection.delivery import DeliveredModel
from swarmsift.service.datasets.lookup import load_table
from swarmsift.service.helpers.tasks import Account, Write
from swarmsift.store import results, specs, tables
from swarmsift.store.errors import Conflict
from swarmsift.store.job_spec import JobSpec

from .lookup import succeeded_job

NOT_STORED = "model_not_stored"
_MOST_CACHED_BYTES = 16 * 1024**2
_cache: LRUCache[str, tuple[DeliveredModel, int]] = LRUCache(_MOST_CACHED_BYTES, getsizeof=lambda entry: entry[1])


def stored_model(account: Account, job_id: str) -> DeliveredModel:
    """The caller has checked that the job is the owner's."""
    if job_id in _cache:
        return _cache[job_id][0]
    content = results.model(account.database, job_id)
    try:
        model = DeliveredModel.from_bytes(content)
    except UnreadableModel:
        raise Conflict(NOT_STORED, "Another version of swarmsift is serving this job. Try again.") from None
    if len(content) <= _MOST_CACHED_BYTES:
        _cache[job_id] = model, len(content)
    return model


def fit_if_missing(account: Account, job_id: str) -> Write[None] | None:
    """For a job that another version ran."""
    try:
        stored_model(account, job_id)
        return None
    except Conflict:
        job = succeeded_job(account, job_id)
    balanced = JobSpec.model_validate_json(specs.whole(account.database, job)).class_weight == "balanced"
    training = load_table(account, tables.stored(account.database, job_id))
    control = Control(account.settings.cores)
    content = DeliveredModel.fit(training, results.parse(job), balanced, control).to_bytes()
    log.info("model fitted", job_id=job_id)
    return Write(lambda: results.replace_model(account.database, job_id, content))
