"""Runs one peer on one CSV, in that peer's own environment, and prints JSON. It imports nothing of swarmsift.

Usage: python peers.py PEER TABLE.csv SECONDS
"""

import json
import os
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC


def scored(svc, values, labels, position):
    """A position as swarmsift's swarms decode it."""
    mask = position[2:] > 0
    model = svc(C=2 ** (5 + 2 * position[0]), gamma=2 ** (-6 - 1.8 * position[1]))
    return (
        0.99 * (1 - cross_val_score(model, values[:, mask], labels).mean()) + 0.01 * mask.mean() if mask.any() else 1.0
    )


def random_candidates(svc, values, labels, seconds):
    deadline = time.perf_counter() + seconds

    def loop(seed):
        rng, done = np.random.default_rng(seed), 0
        while time.perf_counter() < deadline:
            scored(svc, values, labels, rng.uniform(-5, 5, values.shape[1] + 2))
            done += 1
        return done

    with ThreadPoolExecutor() as pool:
        return {"evaluations": sum(pool.map(loop, range(os.cpu_count())))}


def scikit_learn(values, labels, seconds):
    return random_candidates(SVC, values, labels, seconds)


def intelex(values, labels, seconds):
    return random_candidates(sys.modules["sklearnex.svm"].SVC, values, labels, seconds)


def niapy(values, labels, seconds):
    """PSO with 20 particles, until 2,000 evaluations or the time is up."""
    from niapy.algorithms.basic import ParticleSwarmAlgorithm
    from niapy.problems import Problem
    from niapy.task import Task

    class Selection(Problem):
        def _evaluate(self, position):
            if time.perf_counter() > deadline:
                task.max_evals = task.evals
            return scored(SVC, values, labels, position)

    deadline, task = time.perf_counter() + seconds, Task(Selection(values.shape[1] + 2, -5, 5), max_evals=2000)
    ParticleSwarmAlgorithm(population_size=20, seed=0).run(task)
    return {"evaluations": task.evals}


def genetic(values, labels, seconds):
    from sklearn_genetic import GAFeatureSelectionCV
    from sklearn_genetic.callbacks import TimerStopping

    search = GAFeatureSelectionCV(SVC(), cv=5, population_size=20, generations=20, n_jobs=-1, verbose=False)
    search.fit(values, labels, callbacks=TimerStopping(int(seconds)))
    return {"evaluations": len(search.cv_results_["features"])}


def mafese(values, labels, seconds):
    """Its evaluation is one split, not five folds."""
    from mafese import MhaSelector

    selector = MhaSelector(
        problem="classification",
        estimator="svm",
        optimizer_paras={"epoch": 100, "pop_size": 20},
        termination={"max_time": seconds},
        verbose=False,
    )
    selector.fit(values, labels)
    return {"evaluations": selector.optimizer.nfe_counter}


PEERS = {
    "scikit-learn": (scikit_learn, "sklearn"),
    "scikit-learn-intelex": (intelex, "sklearnex.svm"),
    "NiaPy": (niapy, "niapy.algorithms.basic"),
    "sklearn-genetic-opt": (genetic, "sklearn_genetic"),
    "mafese": (mafese, "mafese"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (peer, module), table = PEERS[sys.argv[1]], pd.read_csv(sys.argv[2])
    __import__(module)  # not timed
    labels = table.pop("class").factorize()[0]
    values, started = np.nan_to_num(minmax_scale(pd.get_dummies(table).astype(float))), time.perf_counter()
    found = peer(values, labels, float(sys.argv[3])) | {"seconds": time.perf_counter() - started}
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2]  # getrusage would count the parent's too
    print(json.dumps(found | {"megabytes": int(peak.split()[0]) // 1000}))
