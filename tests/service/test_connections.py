"""Clients that stall are dropped, and those that are only slow are not."""

import contextlib
import http.client
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import servers
from tests.support.servers import PATIENCE_S, Deployment, until
from tests.support.tables import QUICK, noise, planted

pytestmark = pytest.mark.xdist_group("connections")
TIMEOUT_S = 2
LONGER_S = 1.75 * TIMEOUT_S
STEPS = 35
STREAMED = "/static-offline-docs/swagger-ui-bundle.js"
UPLOAD = b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000000\r\n\r\n"


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("impatient"), slots=0, client_timeout_s=TIMEOUT_S) as service:
        yield service


@pytest.fixture(scope="module")
def downloads(impatient):
    """Two answers of over a megabyte: one is written piece by piece, and one at once."""
    wide = noise(4, 5000).add_suffix("_" * 200)
    return [STREAMED, f"/v1/datasets/{impatient.dataset(wide)}"]


def connect(service, first_bytes=b""):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16_384)  # or the kernel would take a whole download
    connection.settimeout(PATIENCE_S)
    connection.connect(("127.0.0.1", service.port))
    connection.sendall(first_bytes)
    return connection


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def answer_on(connection):
    answer = http.client.HTTPResponse(connection)
    answer.begin()
    return answer


def client_ports(service):
    return {held.raddr.port for held in psutil.Process(service.api.popen.pid).net_connections() if held.raddr}


def port_of(connection):
    return connection.getsockname()[1]


def test_every_kind_of_stall_is_closed(impatient, downloads):
    # What each sends first, and then again and again.
    stalls = {
        "silent": (b"", b""),
        "dripping headers": (b"GET /healthz HTTP/1.1\r\nX-Slow: ", b"x"),
        "dripping the second request": (get("/healthz") + b"GET /", b"x"),
        "stalled body": (UPLOAD + b"a,b\n" * 1000, b""),
        "dripping body": (UPLOAD, b"x"),
        "endless body of a refused request": (UPLOAD.replace(b"localhost", b"other.test"), b"x" * 2000),
        **{f"not reading {path}": (get(path), b"") for path in downloads},
    }
    with contextlib.ExitStack() as stack:
        connections = {name: stack.enter_context(connect(impatient, first)) for name, (first, _) in stalls.items()}
        answers = [answer_on(connections[f"not reading {path}"]) for path in downloads]

        def all_are_closed():
            for name, connection in connections.items():
                with contextlib.suppress(ConnectionError):
                    connection.send(stalls[name][1])
            return client_ports(impatient).isdisjoint(map(port_of, connections.values()))

        until(all_are_closed)
        for answer in answers:
            with pytest.raises((http.client.IncompleteRead, ConnectionError)):
                answer.read()
    assert not impatient.api.events("request failed")


def test_slow_clients_and_long_answers_outlast_the_timeout(impatient, downloads):
    job = impatient.submit(impatient.dataset(planted()), **QUICK)

    def upload_slowly():
        def pieces():
            lines = planted(20 * STEPS).to_csv(index=False).encode().splitlines(keepends=True)
            for start in range(0, len(lines), 20):
                time.sleep(LONGER_S / STEPS)
                yield b"".join(lines[start : start + 20])

        assert impatient.client.post("/v1/datasets", content=pieces()).json()["n_rows"] == 20 * STEPS

    def download_slowly(path):
        with connect(impatient, get(path)) as connection:
            answer = answer_on(connection)
            step = answer.length // STEPS
            while answer.read(step):
                time.sleep(LONGER_S / STEPS)
            assert answer.length == 0

    with impatient.client.stream("GET", job["links"]["events"]) as events, ThreadPoolExecutor() as pool:
        transfers = [pool.submit(upload_slowly), *(pool.submit(download_slowly, path) for path in downloads)]
        assert impatient.job(job, wait=LONGER_S)["status"] == "queued"
        impatient.client.post(job["links"]["cancel"])
        assert "event: cancelled" in events.iter_lines()
        for transfer in transfers:
            transfer.result()


def test_an_early_refusal_lets_a_last_request_finish_its_body(embedded):
    """As nginx sends it, which would turn a broken pipe into a 502."""
    piece, n_pieces = b"x" * 100_000, 100
    head = "POST /v1/datasets HTTP/1.1\r\nHost: other.test\r\nConnection: close\r\nContent-Length: {}\r\n\r\n"
    with connect(embedded, head.format(len(piece) * n_pieces).encode()) as connection:
        answer = answer_on(connection)
        assert (answer.status, bool(answer.read())) == (403, True)
        for _ in range(n_pieces):
            connection.sendall(piece)
        assert connection.recv(1) == b""


def test_headers_cannot_grow_without_end(embedded):
    with connect(embedded, b"GET /healthz HTTP/1.1\r\nX-Long: ") as connection, pytest.raises(ConnectionError):
        for _ in range(500):
            connection.sendall(b"x" * 100_000)


@pytest.fixture
def many_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("ulimit, first_bytes", [("-Sn", UPLOAD), ("-n", b"")], ids=["soft limit", "hard limit"])
def test_it_answers_with_more_stalled_clients_than_files(tmp_path, monkeypatch, many_files, ulimit, first_bytes):
    limited = tmp_path / "limited"
    limited.write_text(f'#!/bin/sh\nulimit {ulimit} 1024\nexec "{servers.SWARMSIFT}" "$@"\n')
    limited.chmod(0o755)
    monkeypatch.setattr(servers, "SWARMSIFT", limited)
    with Deployment(tmp_path, slots=0, client_timeout_s=10 * PATIENCE_S) as service, contextlib.ExitStack() as stack:
        job = service.submit(service.dataset(planted()), **QUICK)
        with service.client.stream("GET", job["links"]["events"]) as events:
            for _ in range(1030):
                stack.enter_context(connect(service, first_bytes))
            assert service.upload(planted()).status_code == 201
            service.client.post(job["links"]["cancel"])
            assert "event: cancelled" in events.iter_lines()
