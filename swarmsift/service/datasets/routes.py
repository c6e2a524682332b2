"""/v1/datasets"""

from fastapi import APIRouter, Response

from swarmsift.service.context import After, Calling, IdempotencyKey, Limit
from swarmsift.service.errors import documented
from swarmsift.service.jobs import submission as submissions
from swarmsift.service.uploads import Uploading, upload_schema
from swarmsift.service.views import Dataset, Page, json_response, page_response
from swarmsift.store import datasets, schema
from swarmsift.store.database import page

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


@router.post("", status_code=201, response_model=Dataset, openapi_extra=upload_schema())
def upload_dataset(caller: Calling, upload: Uploading, idempotency_key: IdempotencyKey = None) -> Response:
    """Store a table, and see how its columns were read."""
    row = datasets.get(
        caller.database,
        owner=caller.owner,
        dataset_id=submissions.once(caller, idempotency_key, submissions.create_dataset, upload),
    )
    return json_response(row.description, 201, {"Location": f"/v1/datasets/{row.id}"})


@router.get("", response_model=Page[Dataset])
def list_datasets(caller: Calling, limit: Limit = 50, after: After = None) -> Response:
    rows, cursor = page(caller.database, schema.datasets, caller.owner, limit, after)
    return page_response((row.description for row in rows), cursor)


@router.get("/{dataset_id}", response_model=Dataset)
def get_dataset(caller: Calling, dataset_id: str) -> Response:
    return json_response(datasets.get(caller.database, owner=caller.owner, dataset_id=dataset_id).description)


@router.delete("/{dataset_id}", status_code=204, responses=documented(409))
def delete_dataset(caller: Calling, dataset_id: str) -> None:
    """Remove the table. Finished jobs keep their results and models until they are deleted too."""
    datasets.delete(caller.database, owner=caller.owner, dataset_id=dataset_id)
