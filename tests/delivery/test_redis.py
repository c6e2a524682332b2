"""Redis as operators run it: behind TLS or a socket, and sometimes gone."""

import sys

import pytest
from kombu.exceptions import OperationalError
from redis import Redis

from swarmsift.errors import InvalidInput
from swarmsift.worker.broker import QUEUE, TASK, WorkerNotifier, celery_app
from tests.support.network import GuardedRedis
from tests.support.servers import Process, clean_environment, until

IMPATIENT_WORKER = """
import time, kombu.utils.functional
from swarmsift.cli.main import main
kombu.utils.functional.sleep = lambda seconds: time.sleep(seconds / 1000)
main()
"""


@pytest.fixture
def redis(program):
    program("redis-server")
    server = GuardedRedis(program("openssl"))
    yield server
    server.remove()


def assert_a_message_arrives(redis, url):
    notifier = WorkerNotifier(url)
    assert notifier.pending_messages() == 0
    notifier.notify()
    until(notifier.pending_messages)
    assert Redis.from_url(redis.socket_url()).llen(QUEUE) == 1


def test_tls_trusts_the_authority_in_the_url(redis):
    assert_a_message_arrives(redis, redis.tls_url(f"ssl_ca_certs={redis.certificate}"))


def test_tls_trusts_the_system_s_authorities(redis, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(redis.certificate))
    assert_a_message_arrives(redis, redis.tls_url())


def test_tls_refuses_an_unknown_authority_and_a_wrong_name(redis):
    wrong_name = redis.tls_url(f"ssl_ca_certs={redis.certificate}", host="localhost")
    for url, fault in ((redis.tls_url(), "self.signed"), (wrong_name, "Hostname mismatch")):
        assert WorkerNotifier(url).pending_messages() is None
        with pytest.raises(OperationalError, match=fault), celery_app(url).connection() as connection:
            connection.ensure_connection(max_retries=0)


def test_a_socket_and_query_options_hold_for_every_connection(redis):
    url = redis.socket_url("client_name=ours&socket_timeout=30")
    notifier, app = WorkerNotifier(url), celery_app(url)
    app.send_task(TASK)
    assert notifier.pending_messages() == 1
    clients = Redis.from_url(redis.socket_url("client_name=test")).client_list()
    assert {(client["name"], client["db"]) for client in clients} == {("ours", "3"), ("test", "3")}


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "redis://:hunter/2@127.0.0.1:1", "redis://127.0.0.1:1?hunter=2", "redis://127.0.0.1:1?db=x"]
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(InvalidInput, match="SWARMSIFT_REDIS_URL") as refusal:
        WorkerNotifier(url)
    assert "hunter" not in refusal.value.detail


def test_a_worker_outlasts_a_long_absence_and_a_failover_of_redis(redis, tmp_path):
    url = redis.tls_url(f"ssl_ca_certs={redis.certificate}")
    admin = Redis.from_url(redis.socket_url())
    redis.kill()
    command = [sys.executable, "-c", IMPATIENT_WORKER, "worker", "--concurrency", 1]
    worker = Process(command, tmp_path / "log", env=clean_environment(data_dir=tmp_path, redis_url=url))

    def while_it_lives(condition):
        until(lambda: worker.popen.poll() is not None or condition())
        assert worker.popen.poll() is None, worker.log.read_text()[-3000:]

    def break_off_its_wait():
        """A server that becomes a replica does the same."""
        return any(admin.client_unblock(client["id"], error=True) for client in admin.client_list())

    try:
        while_it_lives(lambda: worker.log.read_text().count("Cannot connect") > 150)  # Celery's default is 100 tries
        redis.start()
        while_it_lives(break_off_its_wait)
        celery_app(url).send_task(TASK)
        while_it_lives(lambda: admin.llen(QUEUE) == 0)
        assert "Trying again in 4" not in worker.log.read_text()
        assert "w;rd" not in worker.log.read_text()
        assert worker.terminate() == 0
    finally:
        worker.kill()
