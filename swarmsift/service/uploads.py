"""Finds the file in a request's body, which is multipart or the file itself."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import IO, Any

from starlette.datastructures import FormData, Headers, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from swarmsift.errors import InvalidInput
from swarmsift.tables.readers.options import ReadOptions

from .bodies import Body

_BLOCK_BYTES = 4 * 1024**2
MOST_SPEC_BYTES = 16 * 1024**2  # a spec may name every column of a wide table
_FILE_FIELDS = ("file", "labels")
_HOW_TO_SEND = "Send it as curl -F file=@table.csv, or as the body with --data-binary @table.csv."


@dataclass
class Upload:
    file: IO[bytes]
    name: str
    fields: dict[str, str]
    labels: UploadFile | None = None

    def digest(self) -> str:
        """A text that stands for the whole upload. Stored fingerprints depend on its exact form."""
        files = [self.file, self.labels.file] if self.labels else [self.file]
        digests = [hashlib.file_digest(file, "sha256").hexdigest() for file in files]  # type: ignore[call-overload]
        for file in files:
            file.seek(0)
        return ascii([self.name, digests, sorted(self.fields.items())])

    def options(self) -> ReadOptions:
        return ReadOptions.parse({name: value for name, value in self.fields.items() if name != "spec" and value != ""})


def _form(body: Body) -> FormData:
    async def blocks() -> AsyncIterator[bytes]:
        while block := body.file.read(_BLOCK_BYTES):
            yield block

    headers = Headers({"content-type": body.content_type})
    parser = MultiPartParser(headers, blocks(), max_files=4, max_fields=32, max_part_size=MOST_SPEC_BYTES)  # type: ignore[arg-type]
    try:
        return asyncio.run(parser.parse())
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None


def _field_text(value: UploadFile | str) -> str:
    """A field may come as a file, as in `curl -F spec=@spec.json`."""
    return value if isinstance(value, str) else value.file.read(MOST_SPEC_BYTES).decode("utf-8-sig", "replace")


def _from_form(form: FormData, fields: dict[str, str]) -> Upload:
    file = form.get("file")
    labels = form.get("labels")
    if labels == "" or (isinstance(labels, UploadFile) and not labels.filename and not labels.size):
        labels = None  # as a browser sends an input that was left empty
    if not isinstance(file, UploadFile) or isinstance(labels, str) or len(form.getlist("file")) > 1:
        raise InvalidInput(
            "file_required", f"file: one uploaded file is required, and labels must be one too. {_HOW_TO_SEND}"
        )
    for name, value in form.items():
        if name not in _FILE_FIELDS and ((text := _field_text(value)) or name not in fields):
            fields[name] = text
    file_name = PureWindowsPath(file.filename or "upload").name  # without folders of either kind
    return Upload(file.file, fields.pop("name", "") or file_name, fields, labels)


@contextmanager
def open_upload(body: Body) -> Iterator[Upload]:
    fields = {name: value for name, value in body.query.items() if name != "wait"}
    with ExitStack() as files:
        files.enter_context(body.file)
        if body.content_type.lower().startswith("multipart/"):
            form = _form(body)
            for _, value in form.multi_items():
                if isinstance(value, UploadFile):
                    files.enter_context(value.file)
            yield _from_form(form, fields)
        elif body.size:
            yield Upload(body.file, fields.pop("name", "upload"), fields)
        else:
            raise InvalidInput("empty_file", f"The request has no file, or an empty one. {_HOW_TO_SEND}")


def upload_schema(**extra_fields: Any) -> dict[str, Any]:
    """The OpenAPI request of a route that takes an `Upload`."""
    options = ReadOptions.model_json_schema()["properties"]
    binary = {"type": "string", "format": "binary"}
    # A form has no null, so an optional field shows only its first type.
    fields = {
        name: {**schema.get("anyOf", [schema])[0], "description": schema["description"]}
        for name, schema in options.items()
    }
    fields["kinds"] = {"type": "string", "description": options["kinds"]["description"]}
    fields["labels"] = {**binary, "description": "A second table, of sample ids and their labels."}
    fields |= {"name": {"type": "string", "description": "By default the file's."}, **extra_fields}
    form = {"type": "object", "required": ["file"], "properties": {"file": binary, **fields}}
    return {
        "parameters": [
            {"name": name, "in": "query", "schema": schema}
            for name, schema in fields.items()
            if schema.get("format") != "binary"
        ],
        "requestBody": {
            "required": True,
            "content": {
                "multipart/form-data": {"schema": form},
                "application/octet-stream": {"schema": binary},
            },
        },
    }
