"""Redis as a doorbell. A message only says "look for work"; SQL knows which job is next, so a message that is
lost or delivered twice does no harm."""

import threading

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from swarmsift.logs import log

from .repeating import Repeating

QUEUE = "swarmsift"
TASK = "swarmsift.run_jobs"
_TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}
_MOST_RINGS = 64


def celery_app(redis_url: str) -> Celery:
    return Celery(
        "swarmsift",
        broker=redis_url,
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
        broker_transport_options={"ack_emulation": False, **_TIMEOUTS},
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=900,  # a first start compiles the kernels
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )


class Doorbell:
    """Publishes from its own thread, so that a frozen Redis holds up no request."""

    def __init__(self, redis_url: str) -> None:
        self._app, self._redis = celery_app(redis_url), Redis.from_url(redis_url, retry=None, **_TIMEOUTS)
        self._app.conf.broker_transport_options["max_retries"] = 0
        self._owed, self._lock = 0, threading.Lock()
        self._publisher = Repeating("doorbell", self._publish, 60)

    def ring(self, times: int = 1) -> None:
        with self._lock:
            self._owed = min(self._owed + times, _MOST_RINGS)
        self._publisher.hurry()

    def _publish(self) -> None:
        with self._lock:
            owed, self._owed = self._owed, 0
        try:
            for _ in range(owed):
                self._app.send_task(TASK, ignore_result=True)
        except (KombuError, RedisError) as error:
            log.warning("redis unavailable", cause=type(error).__name__)

    def unanswered(self) -> int | None:
        """None when Redis cannot be reached."""
        try:
            return self._redis.llen(QUEUE)
        except RedisError:
            return None
