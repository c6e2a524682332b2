"""Callbacks, to real receivers. A cancelled job calls back too, so most of these need no worker."""

import base64
import contextlib
import http.server
import ssl
import subprocess
import threading
import time
from email.utils import formatdate
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from swarmsift.service.jobs.callback_retries import retry_delay_s
from tests.support.servers import PATIENCE_S, Deployment, until
from tests.support.tables import QUICK, planted

pytestmark = pytest.mark.xdist_group("callbacks")
SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
SETTINGS = {"callback_hosts": "127.0.0.1", "callback_secret": SECRET}
HOUR_S = 3600


class Call(NamedTuple):
    path: str
    body: bytes
    headers: dict


class Handler(http.server.BaseHTTPRequestHandler):
    """The URL's query gives the answer's status and headers. `/drip` never finishes its headers."""

    def do_POST(self):
        url = urlsplit(self.path)
        self.server.calls.append(Call(url.path, self.rfile.read(int(self.headers["content-length"])), self.headers))
        if url.path == "/drip":
            return self.drip()
        headers = dict(parse_qsl(url.query))
        self.send_response(int(headers.pop("status", 204)))
        for name, value in headers.items():
            self.send_header(name, value)
        return self.end_headers()

    def drip(self):
        with contextlib.suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.closing.wait(0.1):
                self.wfile.write(b"x")


class Receiver(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls = []
        self.closing = threading.Event()
        self.scheme = "https" if certificate else "http"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url(self, path="/hook", **answer):
        return f"{self.scheme}://127.0.0.1:{self.server_port}{path}?{urlencode(answer)}"

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture(scope="module")
def certificates(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    addresses = {"trusted": "127.0.0.1", "unknown": "127.0.0.1", "misnamed": "127.0.0.2"}
    for name, address in addresses.items():
        command = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", f"/CN={name}"]
        command += ["-addext", f"subjectAltName=IP:{address}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "bundle.pem").write_text((folder / "trusted.pem").read_text() + (folder / "misnamed.pem").read_text())
    return folder


@pytest.fixture(scope="module")
def keyed(certificates, tmp_path_factory):
    """Its deadline is never reached, so a receiver that drips holds its sender for good."""
    settings = SETTINGS | {"api_keys": "ann:ann-key,bob:bob-key", "callback_timeout_s": 10 * PATIENCE_S}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(certificates / "bundle.pem"))
        service = Deployment(tmp_path_factory.mktemp("keyed"), slots=0, **settings)
    with service:
        yield act_as(service, "bob")


def act_as(service, owner):
    service.client.headers["Authorization"] = f"Bearer {owner}-key"
    return service


def call_back(service, url):
    job = service.submit(service.dataset(planted()), callback_url=url, **QUICK)
    service.client.post(job["links"]["cancel"]).raise_for_status()
    return job


def first_outcome(service, job):
    return until(lambda: service.events("callback sent", job))[0]["outcome"]


def next_try(service, job):
    """When the callback is due again, or None, once its first attempt is recorded."""

    def recorded():
        rows = service.sql(f"SELECT callback_due FROM jobs WHERE id = '{job['id']}' AND callback_attempts = 1")
        return [due for (due,) in rows if due is None or due > time.time() + HOUR_S]  # later than a claim

    return until(recorded)[0]


def test_a_callback_is_signed_retried_and_follows_no_redirect(tmp_path, receiver):
    host = f"127.0.0.1:{receiver.server_port}"
    with Deployment(tmp_path, slots=1, callback_hosts=host, callback_secret=SECRET) as service:
        dataset_id = service.dataset(planted())
        for url in (
            f"http://localhost:{receiver.server_port}/",
            f"http://{host}@127.0.0.1:{service.port}/",
            f"ftp://{host}/",
            "http://[x",
        ):
            refusal = service.client.post("/v1/jobs", json={"dataset_id": dataset_id, "callback_url": url})
            assert refusal.json()["code"] == "callback_not_allowed"
        job = service.submit(dataset_id, callback_url=receiver.url(status=307, Location="/elsewhere"), **QUICK)
        until(lambda: len(receiver.calls) >= 2)
        assert service.client.get("/v1/callback-secret").json()["code"] == "no_owner_secret"
    assert {(call.path, call.headers["webhook-id"]) for call in receiver.calls} == {("/hook", f"msg_{job['id']}")}
    _, body, headers = receiver.calls[1]
    message = Webhook(SECRET).verify(body, dict(headers))
    assert (message["type"], message["data"]["id"]) == ("job.succeeded", job["id"])
    assert len(headers["webhook-signature"].split()) == 1


def test_by_default_no_host_may_be_called_back(embedded):
    spec = {"dataset_id": embedded.dataset(planted()), "callback_url": f"{embedded.url}/healthz"}
    assert embedded.client.post("/v1/jobs", json=spec).json()["code"] == "callback_not_allowed"
    assert embedded.client.get("/v1/callback-secret").json()["code"] == "no_callbacks"


def test_the_deadline_ends_a_dripping_answer_and_a_silent_handshake(postgres, tmp_path, receiver):
    with (
        http.server.HTTPServer(("127.0.0.1", 0), Handler) as silent,  # listens, and never accepts
        Deployment(tmp_path, postgres, slots=0, callback_timeout_s=0.5, **SETTINGS) as service,
    ):
        jobs = [call_back(service, url) for url in (receiver.url("/drip"), f"https://127.0.0.1:{silent.server_port}")]
        assert [first_outcome(service, job) for job in jobs] == ["TimeoutError", "TimeoutError"]


def test_one_owner_s_backlog_holds_up_no_other(keyed, receiver):
    act_as(keyed, "ann")
    spec = {"max_evaluations": 5, "callback_url": receiver.url("/drip")}
    body = {"dataset_ids": [keyed.dataset(planted())], "optimizers": ["random"], "runs": 300, "spec": spec}
    links = keyed.client.post("/v1/comparisons", json=body).json()["links"]
    keyed.client.post(links["cancel"])
    until(lambda: len(receiver.calls) >= 8)

    assert first_outcome(keyed, call_back(act_as(keyed, "bob"), receiver.url())) == "204"
    assert [call.path for call in receiver.calls] == ["/drip"] * 8 + ["/hook"]
    keyed.client.delete(links["self"], headers={"Authorization": "Bearer ann-key"}).raise_for_status()


def test_each_owner_has_a_secret_that_signs_no_other_s_callbacks(keyed, receiver):
    anns, bobs = (act_as(keyed, owner).client.get("/v1/callback-secret").json()["secret"] for owner in ("ann", "bob"))
    job = call_back(keyed, receiver.url())
    _, body, headers = until(lambda: receiver.calls)[0]
    for secret in (bobs, SECRET):
        assert Webhook(secret).verify(body, dict(headers))["data"]["id"] == job["id"]
    with pytest.raises(WebhookVerificationError):
        Webhook(anns).verify(body, dict(headers))
    assert len({anns, bobs, SECRET}) == 3


@pytest.mark.parametrize(
    "name, outcome", [("trusted", "204"), ("unknown", "ConnectError"), ("misnamed", "ConnectError")]
)
def test_a_receiver_s_certificate_is_checked_by_the_system_s_settings(keyed, certificates, name, outcome):
    with Receiver(certificates / f"{name}.pem") as receiver:
        job = call_back(keyed, receiver.url())
        assert first_outcome(keyed, job) == outcome
        assert len(receiver.calls) == (name == "trusted")
        keyed.client.delete(job["links"]["self"])


@pytest.mark.parametrize("status", [204, 410])
def test_success_and_gone_end_the_tries(keyed, receiver, status):
    assert next_try(keyed, call_back(keyed, receiver.url(status=status))) is None


@pytest.mark.parametrize("form", ["seconds", "date", "too long"])
def test_retry_after_is_obeyed_up_to_ten_hours(keyed, receiver, form):
    started = time.time()
    header, expected_s = {
        "seconds": (2 * HOUR_S, 2 * HOUR_S),
        "date": (formatdate(started + 2 * HOUR_S, usegmt=True), 2 * HOUR_S),
        "too long": ("9" * 400, 10 * HOUR_S),
    }[form]
    due = next_try(keyed, call_back(keyed, receiver.url(status=429, **{"Retry-After": header})))
    assert started - 1 <= due - expected_s <= time.time() + 1


@pytest.mark.parametrize(
    "header", ["", "0", "-5", "nan", "soon", "Thu, 01 Jan 1970 00:00:00 GMT", "Thu, 01 Jan 99999999999 00:00:00 GMT"]
)
def test_a_senseless_retry_after_leaves_the_schedule(header):
    answer = httpx.Response(503, headers={"Retry-After": header})
    assert [retry_delay_s(attempts, answer) for attempts in (1, 8, 9)] == [2, 10 * HOUR_S, None]
