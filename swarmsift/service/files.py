"""An answer that a helper process has written to a temporary file. A slow reader of it holds no memory."""

import os
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from fastapi import Response
from fastapi.responses import StreamingResponse

from .helpers.channel import IN_MEMORY_BYTES, spooled_file
from .responses import disposition

_BLOCK_BYTES = 256 * 1024


class FileAnswer(NamedTuple):
    file: IO[bytes]
    media_type: str
    download_name: str | None = None

    def response(self) -> Response:
        size = self.file.seek(0, os.SEEK_END)
        self.file.seek(0)
        headers = {"Content-Length": str(size)} | (disposition(self.download_name) if self.download_name else {})
        if size <= IN_MEMORY_BYTES:
            return Response(self.file.read(), headers=headers, media_type=self.media_type)
        return StreamingResponse(self._blocks(), headers=headers, media_type=self.media_type)

    def _blocks(self) -> Iterator[bytes]:
        with self.file:
            while block := self.file.read(_BLOCK_BYTES):
                yield block


def file_of(chunks: Iterable[str | bytes]) -> IO[bytes]:
    file = spooled_file()
    for chunk in chunks:
        file.write(chunk.encode() if isinstance(chunk, str) else chunk)
    return file
