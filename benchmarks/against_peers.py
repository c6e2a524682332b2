"""Swarm searches through HTTP against other tools, each in its own environment.

A peer gets a few seconds of its own search, and the figure is evaluations a second. Ours is a whole
20 x 100 search with 5 folds, cache hits included, as at equal evaluations.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.support.tables import NO_VALIDATION

from .common import deployment, heading, load, parser, row, timed

TABLES = "sonar wdbc vehicle segment spambase dermatology australian keel-pima".split()
PEERS = ["scikit-learn", "scikit-learn-intelex", "NiaPy", "sklearn-genetic-opt", "mafese"]


def peer_rate(python: str, peer: str, table: Path, seconds: float) -> tuple[float, int]:
    printed = subprocess.check_output(
        [python, "-P", Path(__file__).with_name("peers.py"), peer, table, str(seconds)], stderr=subprocess.DEVNULL
    )
    found = json.loads(printed.splitlines()[-1])
    return found["evaluations"] / found["seconds"], found["megabytes"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--peers", help="a Python with scikit-learn-intelex, niapy, sklearn-genetic-opt and pandas")
    options.add_argument("--mafese", help="a Python with mafese, plotly<6 and kaleido==0.2.1")
    options.add_argument("--tables", nargs="+", default=TABLES)
    options.add_argument("--seconds", type=float, default=4)
    arguments, _ = options.parse_known_args()
    pythons = {peer: python for peer in PEERS if (python := arguments.mafese if peer == "mafese" else arguments.peers)}
    heading("Evaluations a second (peak MB)", "imfo", "pso", *pythons, *["imfo, pso over NiaPy"] * ("NiaPy" in pythons))
    with deployment() as service, tempfile.TemporaryDirectory() as folder:
        for name in arguments.tables:
            frame, path, ours = load(arguments.data, name), Path(folder, "table.csv"), []
            frame.to_csv(path, index=False)
            for optimizer in ("imfo", "pso"):
                dataset_id, spec = (
                    service.dataset(frame),
                    {"max_evaluations": 2000, "validation": NO_VALIDATION, "seed": 0},
                )
                seconds, job = timed(service.submit, dataset_id, wait=600, optimizer=optimizer, **spec)
                ours.append((job["result"]["search"]["evaluations"] / seconds, service.peak_megabytes()))
            # The two whose generations cannot be cut short would take minutes on a tall table.
            skipped = ("sklearn-genetic-opt", "mafese") if len(frame) > 2500 else ()
            theirs = {
                peer: None
                if peer in skipped
                else peer_rate(python, peer, path, arguments.seconds * (1 + len(frame) / 1000))
                for peer, python in pythons.items()
            }
            cells = ["{:,.1f} ({})".format(*found) if found else "not run" for found in (*ours, *theirs.values())]
            ratios = (
                [", ".join(f"**{rate / theirs['NiaPy'][0]:.0f}x**" for rate, _ in ours)] if "NiaPy" in theirs else []
            )
            row(f"{name}, {len(frame):,} x {frame.shape[1] - 1}", *cells, *ratios)


if __name__ == "__main__":
    main()
