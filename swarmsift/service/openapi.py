"""Completes FastAPI's OpenAPI document, and words it so that client generators read it rightly."""

from collections.abc import Iterator
from typing import Any

from .comparisons.schemas import ComparisonRequest
from .errors import Problem

# Names that mean the same in every request. A parameter's or field's own description goes first.
_MEANINGS = {
    "comparison_id": "The `id` of a comparison.",
    "dataset_id": "The `id` of a dataset.",
    "dataset_ids": "The `id` of each dataset to run on.",
    "file": "The table.",
    "format": "The model's file format.",
    "job_id": "The `id` of a job.",
    "label": "Its name in the summary.",
    "part": "Which of the summary's tables.",
    "rows": "Each row's cells, by column name.",
    "spec": "What all the jobs share.",
    "status": "Only those in this status.",
}


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every JSON object in `value`, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _objects(inner)


def _request_objects(value: Any, schemas: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """As `_objects`, and those of the schemas that they refer to."""
    for found in _objects(value):
        yield found
        if "$ref" in found:
            yield from _request_objects(schemas[found["$ref"].rpartition("/")[2]], schemas)


def _describe_request(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    inputs = [(parameter["name"], parameter) for parameter in operation.get("parameters", [])]
    for schema in _request_objects(operation.get("requestBody"), schemas):
        inputs += schema.get("properties", {}).items()
    for name, entry in inputs:
        # Generators look for a parameter's description beside its schema, not in it.
        if description := entry.get("schema", {}).get("description", _MEANINGS.get(name)):
            entry.setdefault("description", description)


def complete(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    for model in (Problem, ComparisonRequest):  # FastAPI parses neither, and so does not list them
        schemas[model.__name__] = model.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas[model.__name__].pop("$defs", None)
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{}, {"key": []}]  # only where the operator has set keys
    for operations in document["paths"].values():
        for operation in operations.values():
            _describe_request(operation, schemas)
    for schema in _objects(document):
        if "const" in schema:  # in a union, a generated client would refuse every other member
            schema["enum"] = [schema.pop("const")]
    return document
