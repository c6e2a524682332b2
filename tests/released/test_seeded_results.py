"""A seed gives the result that it gave in the released version.

A change that alters results on purpose records them anew: `python -m tests.released.test_seeded_results`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.tables import bundled, planted, run

RECORD = Path(__file__).with_name("seeded_results.json")
OPTIMIZERS = """abaco acofs aicsa all_features auto bga bpso bpso_svm catfish_bpso de fafs gwo ibgsa ifsfoa imfo issa
mfo nofafs pso psofs qpaco random sbboa ssa sv_rfe svb_bpso svm_rfe woa""".split()
SMALL = {"population": 8, "iterations": 6, "validation": {"test_size": 0.3}}


def mixed():
    rng = np.random.default_rng(1)
    frame = planted(150, 6, shift=1.5)
    frame.insert(2, "colour", np.where(rng.random(150) < 0.3, frame["class"], rng.choice(["c", "d", "e"], 150)))
    return frame.assign(site=rng.integers(0, 25, 150), day=rng.permutation(150) // 2)


TABLES = {"wine": lambda: bundled("wine"), "cancer": lambda: bundled("breast_cancer"), "mixed": mixed}
CASES = {name: ("wine", {"optimizer": name, **SMALL}) for name in OPTIMIZERS} | {
    "default": ("cancer", {}),
    "default, mixed": ("mixed", {"group_by": "site", "exclude": ["day"]}),
    "default, ordered": ("mixed", {"order_by": "day", "metric": "g_mean"}),
    "default, knn": ("wine", {"classifier": "knn"}),
    "default, linear": ("wine", {"classifier": "linear_svm", "metric": "f_measure"}),
    "default, cart": ("wine", {"classifier": "cart", "validation": {"test_size": 0.3}}),
    "budget": ("cancer", {"optimizer": "imfo", "max_evaluations": 150, "scaling": "auto"}),
    "limits": ("wine", {"optimizer": "bpso", "max_features": 4, "always_include": ["ash"], "prefilter": 9, **SMALL}),
    "preset": ("wine", {"optimizer": "nofafs", "preset": "nofafs", "iterations": 3}),
}


def outcome(case):
    table, spec = CASES[case]
    result = run(TABLES[table](), **spec)
    search = result.search
    return {
        "exact": {
            "selected": result.features.selected,
            "scaling": result.scaling,
            "search": [search.evaluations, search.cache_hits, search.stop_reason],
            "confusion": [one.confusion_matrix for one in (result.metrics, result.baseline, *result.judges.values())],
        },
        "close": [*result.parameters.values(), search.score, search.fitness, *result.metrics.intervals["g_mean"]],
    }


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_recorded_result(case):
    found, recorded = outcome(case), json.loads(RECORD.read_text())[case]
    assert found["exact"] == recorded["exact"]
    assert found["close"] == pytest.approx(recorded["close"], rel=1e-4)


if __name__ == "__main__":
    lines = [f"{json.dumps(case)}: {json.dumps(outcome(case))}" for case in CASES]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
