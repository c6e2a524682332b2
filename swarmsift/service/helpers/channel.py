"""Messages between the API and its own helpers. A large file in one travels as its descriptor, and is not copied."""

import io
import os
import pickle
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from tempfile import SpooledTemporaryFile
from typing import IO, Any

IN_MEMORY_BYTES = 1024**2


def spooled_file() -> IO[bytes]:
    """Once it is large it goes to disk, without a name, so that nothing stays behind even after a crash."""
    return SpooledTemporaryFile(IN_MEMORY_BYTES)


class _Packer(pickle.Pickler):
    def __init__(self, out: IO[bytes]) -> None:
        super().__init__(out)
        self.descriptors: list[int] = []

    def persistent_id(self, value: Any) -> bytes | int | None:
        if not isinstance(value, SpooledTemporaryFile):
            return None
        size = value.seek(0, os.SEEK_END)
        value.seek(0)
        if size <= IN_MEMORY_BYTES:
            return value.read()
        self.descriptors.append(value.fileno())
        return len(self.descriptors)


class _Unpacker(pickle.Unpickler):
    def __init__(self, connection: Connection) -> None:
        super().__init__(io.BytesIO(connection.recv_bytes()))
        self._connection = connection

    def persistent_load(self, content: bytes | int) -> IO[bytes]:
        if isinstance(content, bytes):
            return io.BytesIO(content)
        descriptor = recv_handle(self._connection)
        os.lseek(descriptor, 0, os.SEEK_SET)
        return open(descriptor, "rb")


def send(connection: Connection, message: Any) -> None:
    packed = io.BytesIO()
    packer = _Packer(packed)
    packer.dump(message)
    connection.send_bytes(packed.getbuffer())
    for descriptor in packer.descriptors:
        send_handle(connection, descriptor, None)


def receive(connection: Connection) -> Any:
    """Raises EOFError if the other side is gone."""
    return _Unpacker(connection).load()
