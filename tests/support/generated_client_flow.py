"""Goes from upload to deletion through a generated client. Its arguments are the service's URL and a table."""

import json
import sys
from io import BytesIO
from pathlib import Path

from generated import Client, models
from generated.api.comparisons import (
    cancel_comparison,
    create_comparison,
    delete_comparison,
    get_comparison,
    get_summary_csv,
    list_comparisons,
)
from generated.api.datasets import delete_dataset, get_dataset, list_datasets, upload_dataset
from generated.api.jobs import create_job, delete_job, get_job, get_result, list_jobs, select_features
from generated.api.outputs import get_held_out_predictions, get_model, get_reduced_table, predict
from generated.api.service import list_optimizers
from generated.types import File

WAIT_S = 240
client = Client(sys.argv[1], timeout=2 * WAIT_S, raise_on_unexpected_status=True)


def call(route, kind, *path, **arguments):
    answer = route.sync_detailed(*path, client=client, **arguments)
    assert isinstance(answer.parsed, kind), (route.__name__, answer.content[:500])
    return answer.parsed


def table():
    return File(BytesIO(Path(sys.argv[2]).read_bytes()), "table.csv")


dataset = call(upload_dataset, models.Dataset, body=models.UploadDatasetFilesBody(file=table(), target="class"))
assert call(get_dataset, models.Dataset, dataset.id).n_rows == 160
assert call(list_datasets, models.PageDataset).items[0].id == dataset.id
assert "random" in [optimizer.name for optimizer in call(list_optimizers, models.PageOptimizerView).items]

# A number in each field that also takes a word, and then the words.
numbers = {"cv": 3, "threshold": 0.4, "max_fits": 500, "max_search_rows": 100, "max_fit_rows": 150, "prefilter": 8}
spec = models.JobSpec(dataset.id, optimizer="random", max_evaluations=9, validation=models.Validation(folds=2))
job = call(create_job, models.Job, body=models.JobSpec.from_dict(spec.to_dict() | numbers))
job = call(get_job, models.Job, job.id, wait=WAIT_S)
assert job.status == models.Status.SUCCEEDED
assert job.spec.to_dict().items() >= numbers.items()
words = {"optimizer": "random", "max_evaluations": 2, "cv": "loo", "classifier": "knn", "max_fits": "auto"}
form = models.SelectFeaturesFilesBody(file=table(), spec=json.dumps(words))
other_job = call(select_features, models.Job, body=form, wait=WAIT_S)
assert other_job.spec.to_dict().items() >= words.items()

# The client hands over a plain dict where it fails to read an optional model.
result = call(get_result, models.Result, job.id)
assert isinstance(job.result, models.Result)
assert isinstance(result.metrics, models.Metrics)
assert isinstance(result.baseline, models.Baseline)
assert job.id in [listed.id for listed in call(list_jobs, models.PageJob, status=models.Status.SUCCEEDED).items]

rows = models.PredictJsonBody.from_dict({"rows": [dict.fromkeys(result.features.selected, 0.5)]})
assert call(predict, models.Predictions, job.id, body=rows).predictions[0] in ("a", "b")
for body in (table(), models.PredictFilesBody(file=table())):
    assert len(call(predict, models.Predictions, job.id, body=body).predictions) == 160
assert call(get_model, File, job.id).payload.read(2) == b"PK"
assert b"ai.onnx" in call(get_model, File, job.id, format_=models.GetModelFormat.ONNX).payload.read()
assert len(call(get_reduced_table, str, job.id).splitlines()) == 161
assert len(call(get_held_out_predictions, str, job.id).splitlines()) == 161

contenders = ["random", models.Contender("small", models.Spec(optimizer="pso", population=4))]
shared = models.JobOptions(max_evaluations=5, cv=2, validation=models.Validation(folds=2))
request = models.ComparisonRequest([dataset.id], contenders, runs=2, spec=shared)
comparison = call(create_comparison, models.Comparison, body=request)
assert isinstance(call(get_comparison, models.Comparison, comparison.id, wait=WAIT_S).summary, models.Summary)
assert call(list_comparisons, models.PageComparison).items[0].id == comparison.id
assert call(cancel_comparison, models.Comparison, comparison.id).status == models.Status.SUCCEEDED
assert "small" in call(get_summary_csv, str, comparison.id)

for route, made in ((delete_comparison, comparison), (delete_job, job), (delete_dataset, dataset)):
    assert route.sync_detailed(made.id, client=client).status_code == 204
assert call(get_job, models.Problem, job.id).code == "job_not_found"
assert call(create_job, models.Problem, body=models.JobSpec(dataset.id, cv=1)).code == "invalid_field"
