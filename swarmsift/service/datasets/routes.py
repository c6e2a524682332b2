"""/v1/datasets"""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import NonNegativeInt

from swarmsift.service.bodies import ReceivedBody
from swarmsift.service.context import CurrentCaller
from swarmsift.service.errors import documented_errors
from swarmsift.service.parameters import After, IdempotencyKey, Limit
from swarmsift.service.responses import Page, json_response, page_response, public_path
from swarmsift.service.uploads import upload_schema
from swarmsift.store import datasets
from swarmsift.store.queries import Paging

from .lookup import dataset_json
from .samples import samples_of
from .schemas import Dataset, Samples
from .submission import submit_dataset

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])
Positions = Annotated[list[NonNegativeInt], Query(min_length=1, max_length=100, description="Of a column, from 0.")]


@router.post("", status_code=201, response_model=Dataset, openapi_extra=upload_schema())
async def upload_dataset(caller: CurrentCaller, body: ReceivedBody, idempotency_key: IdempotencyKey = None) -> Response:
    """Store a table, and see how its columns were read."""
    dataset_id = await caller.in_helper(submit_dataset, body, idempotency_key, expected_bytes=body.expected_bytes)
    description = await asyncio.to_thread(dataset_json, caller.account, dataset_id)
    return json_response(description, 201, {"Location": public_path(f"/v1/datasets/{dataset_id}")})


@router.get("", response_model=Page[Dataset])
def list_datasets(caller: CurrentCaller, limit: Limit = 50, after: After = None) -> Response:
    return page_response(*datasets.page(caller.database, Paging(caller.owner, limit, after)))


@router.get("/{dataset_id}", response_model=Dataset)
def get_dataset(caller: CurrentCaller, dataset_id: str) -> Response:
    return json_response(dataset_json(caller.account, dataset_id))


@router.get("/{dataset_id}/samples")
async def get_samples(caller: CurrentCaller, dataset_id: str, position: Positions = [0]) -> Page[Samples]:  # noqa: B006
    """A few values of some columns, in the table's order."""
    return Page(items=await caller.in_helper(samples_of, dataset_id, position), next=None)


@router.delete("/{dataset_id}", status_code=204, responses=documented_errors(409))
def delete_dataset(caller: CurrentCaller, dataset_id: str) -> None:
    """Remove the table. Finished jobs keep their results and models until they are deleted too."""
    datasets.delete(caller.database, owner=caller.owner, dataset_id=dataset_id)
