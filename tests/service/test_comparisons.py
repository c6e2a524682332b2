import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from swarmsift.selection.comparisons.summary import Run, holm, summarise
from tests.support.tables import planted

SPEC = {"max_evaluations": 40, "validation": {"test_size": 0.3}}


@pytest.fixture(scope="module")
def dataset_ids(service):
    return [service.dataset(planted(80, seed=seed, shift=1)) for seed in range(2)]


def compare(service, dataset_ids, optimizers, wait=120, runs=3, **spec):
    body = {"dataset_ids": dataset_ids, "optimizers": optimizers, "runs": runs, "spec": SPEC | spec}
    return service.client.post("/v1/comparisons", params={"wait": wait}, json=body)


def test_a_comparison_is_fair_and_sums_up_its_jobs(service, dataset_ids):
    optimizers = [
        "imfo",
        "qpaco",
        "aicsa",
        "all_features",
        {"label": "=big", "spec": {"optimizer": "pso", "population": 8}},
    ]
    comparison = compare(service, dataset_ids, optimizers).json()
    jobs = [service.job({"id": job_id}) for job_id in comparison["job_ids"]]
    assert (comparison["status"], len(jobs)) == ("succeeded", 30)
    shared = {
        (*(job["spec"][name] for name in ("classifier", "size_weight", "cv")), job["result"]["search"]["fits"])
        for job in jobs
    }
    assert shared == {("svm", 0.01, 5, 200)}  # 40 evaluations of 5 folds
    folds = [tuple(job["result"]["search"]["folds"]) for job in jobs]
    assert len(set(folds[:5])) == 1
    assert folds[0] != folds[10]

    first, own = comparison["summary"]["results"][0], [job["result"] for job in jobs[::10]]
    assert (first["optimizer"], first["runs"]) == ("imfo", 3)
    assert first["measures"]["fitness"]["best"] == min(result["search"]["fitness"] for result in own)
    assert first["measures"]["accuracy"]["mean"] == pytest.approx(
        np.mean([result["metrics"]["accuracy"] for result in own])
    )
    sheet = pd.read_csv(io.StringIO(service.client.get(comparison["links"]["summary_csv"]).text))
    assert sheet.optimizer.tolist() == ["imfo", "qpaco", "aicsa", "all_features", "'=big"] * 2
    assert sheet.fitness_std[0] == pytest.approx(first["measures"]["fitness"]["std"])
    for part, lines in (("ranks", 11), ("pairs", 21)):
        assert (
            len(service.client.get(comparison["links"]["summary_csv"], params={"part": part}).text.splitlines())
            == lines
        )

    for status, expected in (("succeeded", [comparison["id"]]), ("running", [])):
        listed = service.client.get("/v1/comparisons", params={"status": status, "dataset_id": dataset_ids[0]}).json()
        assert [item["id"] for item in listed["items"]] == expected
    assert service.client.delete(jobs[0]["links"]["self"]).status_code == 409
    assert service.client.delete(comparison["links"]["self"]).status_code == 204
    assert service.client.get(jobs[0]["links"]["self"]).status_code == 404


def amounts(service, seed):
    frame = planted(80, seed=seed)
    return service.dataset(frame.assign(**{"class": 1000 * (frame.x0 - frame.x1)}))


def test_tables_of_both_tasks_are_compared_each_by_its_own_metric(service):
    both = [service.dataset(planted(80)), amounts(service, 0)]
    comparison = compare(service, both, ["random", "pso"], runs=2).json()
    sheet = pd.read_csv(io.StringIO(service.client.get(comparison["links"]["summary_csv"]).text))
    assert sheet.metric.tolist() == ["accuracy", "accuracy", "r2", "r2"]
    assert sheet.held_out_mean.tolist() == [*sheet.accuracy_mean[:2], *sheet.r2_mean[2:]]
    assert sheet.rmse_mean.isna().tolist() == sheet.roc_auc_mean.notna().tolist() == [True, True, False, False]
    page = service.client.get(comparison["links"]["report"]).text
    assert "Accuracy on unseen rows" in page
    assert "R² on unseen rows" in page


def test_the_lowest_error_ranks_best(service):
    comparison = compare(service, [amounts(service, 1)], ["random", "all_features"], metric="rmse").json()
    errors = {cell["optimizer"]: cell["measures"]["held_out"] for cell in comparison["summary"]["results"]}
    assert [spread["best"] for spread in errors.values()] == [min(spread["values"]) for spread in errors.values()]
    ranks = comparison["summary"]["rankings"]["held_out"]["mean_ranks"]
    assert ranks[min(errors, key=lambda label: errors[label]["mean"])] == 1
    assert "RMSE (lower is better)" in service.client.get(comparison["links"]["report"]).text


def test_the_units_of_a_target_do_not_change_the_tests():
    errors = 1 + np.random.default_rng(0).random((8, 3))

    def ranking(units):
        runs = [
            Run(f"t{table}", label, 0, {"held_out": error * units[table]}, np.zeros(1), "rmse")
            for table in range(8)
            for label, error in zip("abc", errors[table])
        ]
        return summarise(runs, list("abc")).rankings["held_out"]

    assert ranking(np.logspace(-12, 9, 8)) == ranking(np.ones(8))


def test_cancelling_a_comparison_cancels_its_jobs(service, dataset_ids):
    comparison = compare(service, dataset_ids, ["random", "pso"], wait=0, max_evaluations=10**9).json()
    assert service.client.get(comparison["links"]["summary_csv"]).status_code == 409
    cancelled = service.client.post(comparison["links"]["cancel"]).json()
    assert (cancelled["status"], cancelled["jobs"], cancelled["summary"]["results"]) == (
        "cancelled",
        {"cancelled": 12},
        [],
    )


@pytest.mark.parametrize(
    "optimizers, spec, named",
    [
        (["imfo", {"label": "pso", "spec": {"classifier": "knn"}}], {}, "classifier"),
        (["imfo", "imfo"], {}, "distinct"),
        (["imfo", "svb_bpso"], {"classifier": "knn"}, "'svb_bpso' on"),
    ],
)
def test_an_unfair_or_senseless_comparison_is_refused(service, dataset_ids, optimizers, spec, named):
    response = compare(service, dataset_ids, optimizers, **spec)
    assert response.status_code == 422
    assert named in response.json()["detail"]


def test_ranks_and_tests_on_known_figures():
    fitness = np.random.default_rng(0).random((8, 1)) + np.outer(np.arange(1, 9), [0, 0.01, 0.02])
    runs = [
        Run(f"t{table}", label, 0, {"fitness": value}, np.zeros(1), "accuracy")
        for table in range(8)
        for label, value in zip("abc", fitness[table])
    ]
    ranking = summarise(
        [*runs, Run("unfinished", "a", 0, {"fitness": 0}, np.zeros(1), "accuracy")], list("abc")
    ).rankings["fitness"]
    assert (ranking.mean_ranks, ranking.blocks, ranking.n_blocks) == ({"a": 1, "b": 2, "c": 3}, "tables", 8)
    assert ranking.friedman.p_value == pytest.approx(stats.friedmanchisquare(*fitness.T).pvalue)
    assert [(pair.wins, pair.ties, pair.losses, pair.p_value, pair.p_holm) for pair in ranking.pairs] == [
        (8, 0, 0, 2 / 256, 6 / 256)
    ] * 3
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
