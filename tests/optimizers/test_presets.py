"""A preset runs its paper's method, and a comparison under one is its paper's experiment."""

import pandas as pd
import pytest

from swarmsift.optimizers.presets import PRESETS
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from tests.support.servers import PATIENCE_S
from tests.support.tables import NO_VALIDATION, noise, planted, run, table_of


def settled(**spec):
    return make_plan(table_of(planted(60, 4)), Spec.parse(spec)).spec


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_alone_runs_its_method_and_its_spec_repeats_the_job(preset):
    spec = settled(preset=preset)
    assert (spec.optimizer, settled(**spec.model_dump())) == (preset, spec)


@pytest.mark.parametrize(
    "preset, optimizer, expected",
    [
        ("qpaco", "bga", {"fitness": "target_size", "size_weight": None, "population": 50}),
        ("svb_bpso", "aicsa", {"fitness": "affinity"}),
        ("svb_bpso", "sv_rfe", {"fitness": "weighted", "size_weight": 0}),
        ("svb_bpso", "svm_rfe", {"optimizer_params": {"refit": False, "singly_below": 100}}),
        ("svb_bpso", "bpso", {"fitness": "support_vector"}),
        ("issa", "pso", {"population": 20, "iterations": 200}),
        (None, "bpso_svm", {"fitness": "support_vector"}),
        (None, "nofafs", {"classifier": "knn", "k": 1, "cv": "loo", "repeated_rows": "together"}),
    ],
)
def test_a_rival_keeps_its_fitness_and_gets_its_settings(preset, optimizer, expected):
    assert settled(preset=preset, optimizer=optimizer).model_dump(include=set(expected)) == expected


def test_the_request_outranks_a_rival_s_settings():
    spec = settled(preset="svb_bpso", optimizer="svm_rfe", size_weight=0.5, optimizer_params={"singly_below": 2})
    assert (spec.size_weight, spec.optimizer_params) == (0.5, {"refit": False, "singly_below": 2})


def test_under_a_preset_copies_are_split_and_the_result_says_so():
    twice = pd.concat([noise(100, 3)] * 2)
    spec = {"preset": "qpaco", "optimizer": "all_features", "cv": "loo", "validation": NO_VALIDATION}
    apart, together = run(twice, **spec), run(twice, **spec, repeated_rows="together")
    assert (apart.search.score, together.search.score < 0.7) == (1, True)
    assert any("flatters" in notice.message for notice in apart.warnings)


@pytest.mark.parametrize("name", ["nofafs", "fafs", "psofs"])
def test_a_position_always_decodes_to_the_same_subset(name, scored):
    still = {"inertia_start": 0, "cognitive": 0, "social": 0} if name == "psofs" else {"alpha": 0, "beta0": 0}
    run(planted(40, 30), optimizer=name, optimizer_params=still, population=4, iterations=3, validation=NO_VALIDATION)
    assert len({mask.tobytes() for mask in scored}) <= 8 < len(scored)


def test_a_plain_svm_has_libsvm_s_defaults_and_a_result_gives_sigma():
    result = run(planted(60, 8), optimizer="all_features", optimizer_params={"tune": False}, validation=NO_VALIDATION)
    assert (result.parameters, result.sigma) == (pytest.approx({"C": 1, "gamma": 1 / 8}), pytest.approx(2))


def test_a_paper_is_judged_by_the_model_s_own_labels():
    """With this C every row goes to the larger class, which a calibrated threshold would mend."""
    frame = planted(200, 2, shift=4).drop(index=range(0, 150, 2))
    spec = {"preset": "issa", "optimizer": "all_features", "C": 1e-4}
    assert (run(frame, **spec).metrics.g_mean, run(frame, **spec, threshold="auto").metrics.g_mean > 0.5) == (0, True)


def experiment(service, preset, **fields):
    spec = {"preset": preset, "iterations": 2, "population": 4, "validation": NO_VALIDATION}
    body = {"dataset_ids": [service.dataset(planted(60, 4))], "spec": spec, **fields}
    comparison = service.client.post("/v1/comparisons", params={"wait": PATIENCE_S}, json=body).json()
    assert service.client.get(comparison["links"]["report"]).is_success
    return comparison


def test_imfo_s_experiment_gives_all_the_same_evaluations(embedded):
    comparison = experiment(embedded, "imfo", runs=1)
    assert [cell["optimizer"] for cell in comparison["summary"]["results"]] == [*PRESETS["imfo"].entrants, "random"]
    jobs = [embedded.job({"id": job_id}) for job_id in comparison["job_ids"]]
    assert {job["result"]["search"]["evaluations"] for job in jobs} == {12}


def test_entrants_with_formulas_of_their_own_are_ranked_by_score(embedded):
    comparison = experiment(embedded, "svb_bpso", runs=1)
    formulas = [embedded.job({"id": job_id})["spec"]["fitness"] for job_id in comparison["job_ids"]]
    assert formulas == ["support_vector"] * 3 + ["weighted"] * 2 + ["affinity", "support_vector"]
    assert list(comparison["summary"]["rankings"]) == ["search_score"]
