"""Starts the service, runs one job on scikit-learn's breast cancer table over HTTP, and keeps serving."""

import contextlib
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
from sklearn.datasets import load_breast_cancer


def run_sample_job(url: str, service: subprocess.Popen) -> None:
    table = load_breast_cancer(as_frame=True)
    frame = table.data.assign(diagnosis=table.target_names[table.target])
    while True:
        time.sleep(1)
        if service.poll() is not None:
            sys.exit("The service did not start. If the port is taken, try: make demo PORT=8001")
        with contextlib.suppress(httpx.TransportError):
            if httpx.get(f"{url}/readyz").is_success:
                break
    frame.to_csv("wdbc.csv", index=False)
    files = {"file": ("wdbc.csv", Path("wdbc.csv").read_bytes())}
    result = httpx.post(f"{url}/v1/select?wait=300", files=files, timeout=310).raise_for_status().json()["result"]
    features, metrics = result["features"], result["metrics"]
    print(f"\nKept {len(features['selected'])} of {len(features['mask'])} columns: {', '.join(features['selected'])}")
    print("Mask:", features["mask"])
    print("Tuned SVM: C = {C:.3g}, gamma = {gamma:.3g}".format(**result["parameters"]))
    print("On unseen rows: accuracy {accuracy:.3f}, F-measure {f_measure:.3f}, G-mean {g_mean:.3f}".format(**metrics))
    print(f"With all columns: accuracy {result['baseline']['accuracy']:.3f}")
    print(f"\nStill serving at {url} (Ctrl-C stops it). The sample table is in wdbc.csv.", flush=True)


def main(port: str = "8000") -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command = [Path(sys.executable).with_name("swarmsift"), "serve", "--port", port]
    with subprocess.Popen(command) as service, contextlib.suppress(KeyboardInterrupt):
        try:
            run_sample_job(f"http://127.0.0.1:{port}", service)
            service.wait()
        finally:
            service.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
