"""Wakes Celery workers through Redis. A message only says "look for work"; SQL knows which job is next, so a
message that is lost or delivered twice does no harm."""

import threading

from celery import Celery
from kombu.exceptions import KombuError
from redis import ConnectionPool, Redis, RedisError

from swarmsift.logs import log

from .periodic import PeriodicTask
from .redis_transport import celery_settings, connection_options

QUEUE = "swarmsift"
TASK = "swarmsift.run_jobs"
_MOST_UNSENT = 64  # a woken slot runs jobs until none is left, so it needs no message for each


def celery_app(redis_url: str) -> Celery:
    app = Celery("swarmsift")
    app.conf.update(  # not through the constructor, which drops every None
        **celery_settings(redis_url, ack_emulation=False),
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_default_queue=QUEUE,
        task_publish_retry=False,
        # Leases redeliver. With late acks or prefetch, a worker can stay up and deaf after Redis restarts.
        task_acks_late=False,
        worker_disable_prefetch=True,
        worker_enable_prefetch_count_reduction=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,  # as when a failover turns the server into a replica
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=900,  # a first start compiles the kernels
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


class WorkerNotifier:
    """Publishes from its own thread, so that a frozen Redis holds up no request."""

    def __init__(self, redis_url: str) -> None:
        self._app = celery_app(redis_url)
        self._app.conf.broker_transport_options["max_retries"] = 0
        self._redis = Redis(connection_pool=ConnectionPool(**connection_options(redis_url)))
        self._unsent = 0
        self._lock = threading.Lock()
        self._publisher = PeriodicTask("notifier", self._publish, seconds=60)  # `notify` runs it sooner

    def notify(self, slots: int = 1) -> None:
        """Ask up to this many slots to look for work."""
        with self._lock:
            self._unsent = min(self._unsent + slots, _MOST_UNSENT)
        self._publisher.run_now()

    def _publish(self) -> None:
        with self._lock:
            count = self._unsent
            self._unsent = 0
        try:
            for _ in range(count):
                self._app.send_task(TASK, ignore_result=True)
        except (KombuError, RedisError) as error:
            log.warning("redis unavailable", cause=str(error))

    def pending_messages(self) -> int | None:
        """How many messages no slot has taken yet, or None when Redis cannot be reached."""
        try:
            return self._redis.llen(QUEUE)
        except RedisError:
            return None
