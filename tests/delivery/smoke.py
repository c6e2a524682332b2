"""Tries an installation: serves, then runs a job, a predict and both exports. It needs only swarmsift's own libraries.

python smoke.py [--port PORT] [--read-only] [--user ID] [--health-check COMMAND] SERVE_COMMAND...
"""

import argparse
import contextlib
import json
import os
import secrets
import subprocess
import sys
import time

import httpx
import onnx
import skops.io
from sklearn.datasets import load_iris

PATIENCE_S = 900  # a first start compiles the kernels


def wait_until_ready(client, service):
    give_up = time.monotonic() + PATIENCE_S
    while service.poll() is None and time.monotonic() < give_up:
        with contextlib.suppress(httpx.TransportError):
            if client.get("/readyz").is_success:
                return
        time.sleep(0.2)
    sys.exit("The service did not become ready.")


def run_a_job(client):
    iris = load_iris(as_frame=True)
    species = iris.target_names[iris.target]
    files = {"file": ("iris.csv", iris.data.assign(species=species).to_csv(index=False))}
    job = client.post("/v1/select", params={"wait": 600}, files=files).raise_for_status().json()
    assert job["status"] == "succeeded", job

    def output(name, **query):
        return client.get(f"/v1/jobs/{job['id']}/{name}", params=query).raise_for_status().content

    rows = {"rows": iris.data.to_dict("records")}
    predicted = client.post(f"/v1/jobs/{job['id']}/predict", json=rows).raise_for_status().json()["predictions"]
    assert (species == predicted).mean() > 0.9
    exported = output("model", format="skops")
    model = skops.io.loads(exported, trusted=skops.io.get_untrusted_types(data=exported))
    assert list(model.predict(iris.data)) == predicted
    onnx.checker.check_model(onnx.load_from_string(output("model", format="onnx")))
    assert b"<svg" in output("report")


def passes(health_check):
    return subprocess.run(health_check, capture_output=True).returncode == 0


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", default="8000")
    parser.add_argument("--read-only", action="store_true", help="insist that the root is read-only")
    parser.add_argument("--user", type=int, default=os.getuid(), help="insist on this user id")
    parser.add_argument("--health-check", type=json.loads, help="a JSON list; it must fail before and pass after")
    parser.add_argument("serve", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    assert os.getuid() == arguments.user
    if arguments.read_only:
        assert os.statvfs(sys.prefix).f_flag & os.ST_RDONLY
        assert not any(os.access(folder, os.W_OK) for folder in ("/", "/var/tmp"))
    assert not arguments.health_check or not passes(arguments.health_check)

    client = httpx.Client(base_url=f"http://127.0.0.1:{arguments.port}", timeout=PATIENCE_S, trust_env=False)
    key = secrets.token_hex()
    client.headers["authorization"] = f"Bearer {key}"
    started = time.monotonic()
    with subprocess.Popen(arguments.serve, env=os.environ | {"SWARMSIFT_API_KEYS": f"smoke:{key}"}) as service:
        try:
            wait_until_ready(client, service)
            print(f"Ready after {time.monotonic() - started:.0f} s.", flush=True)
            assert not arguments.health_check or passes(arguments.health_check)
            run_a_job(client)
        finally:
            service.terminate()
    assert service.returncode == 0
    print(f"Passed on Python {sys.version.split()[0]} as user {os.getuid()}.")


if __name__ == "__main__":
    main()
