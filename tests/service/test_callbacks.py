"""Callbacks, to real receivers."""

import base64
import http.server
import threading

from standardwebhooks import Webhook

from tests.support.servers import Deployment, until
from tests.support.tables import QUICK, planted

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append((self.path, self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
        self.send_response(307 if len(self.server.calls) == 1 else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


def test_a_callback_is_signed_retried_and_follows_no_redirect(tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        receiver.calls, host = [], f"127.0.0.1:{receiver.server_port}"
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        with Deployment(tmp_path, slots=1, callback_hosts=host, callback_secret=SECRET) as service:
            dataset_id = service.dataset(planted())
            for url in (
                f"http://localhost:{receiver.server_port}/",
                f"http://{host}@127.0.0.1:{service.port}/",
                f"ftp://{host}/",
                "http://[x",
            ):
                assert (
                    service.client.post("/v1/jobs", json={"dataset_id": dataset_id, "callback_url": url}).json()["code"]
                    == "callback_not_allowed"
                )
            job = service.submit(dataset_id, callback_url=f"http://{host}/hook", **QUICK)
            until(lambda: len(receiver.calls) == 2 and service.sql("SELECT 1 FROM jobs WHERE callback_due IS NULL"))
        receiver.shutdown()
    assert {(path, headers["webhook-id"]) for path, _, headers in receiver.calls} == {("/hook", f"msg_{job['id']}")}
    message = Webhook(SECRET).verify(*receiver.calls[1][1:])
    assert (message["type"], message["data"]["id"]) == ("job.succeeded", job["id"])


def test_by_default_no_host_may_be_called_back(embedded):
    spec = {"dataset_id": embedded.dataset(planted()), "callback_url": f"{embedded.url}/healthz"}
    assert embedded.client.post("/v1/jobs", json=spec).json()["code"] == "callback_not_allowed"
