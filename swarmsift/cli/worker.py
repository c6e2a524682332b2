"""`swarmsift worker`: job slots that Redis wakes."""

import argparse

from swarmsift.errors import InvalidInput, SwarmsiftError
from swarmsift.logs import configure_logs
from swarmsift.settings import load_settings
from swarmsift.store.database import FAILURES, Database, unusable
from swarmsift.worker.capacity import Capacity
from swarmsift.worker.node import has_live_slot


def _check(database: Database) -> None:
    try:
        is_ready = has_live_slot(database)
    except FAILURES as error:
        raise unusable(error) from None
    if not is_ready:
        raise SwarmsiftError("no_workers", "No job slot on this host is ready.")


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings()
    configure_logs(settings.log_level)
    if arguments.check:
        _check(Database(settings))
        return
    if not settings.redis_url:
        detail = "A worker needs SWARMSIFT_REDIS_URL. Without Redis, `swarmsift serve` runs the jobs."
        raise InvalidInput("invalid_setting", detail)
    from swarmsift.optimizers.registry import optimizers  # a health check need not load these
    from swarmsift.worker.celery_pool import work

    optimizers()  # a faulty plug-in stops the start
    work(settings, settings.redis_url.get_secret_value(), Capacity.of(settings, arguments.concurrency or None))
