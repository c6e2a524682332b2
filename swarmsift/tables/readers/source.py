"""Gets from an upload's bytes to plain UTF-8 bytes, within the size limit."""

import io
import re
import tempfile
from collections.abc import Iterator
from typing import IO

import chardet

from swarmsift.errors import InvalidInput
from swarmsift.settings import Limits

from .limits import too_large

BLOCK = 1 << 22
_WORDY_CELL = re.compile(rb'(?<![^,;\t\r\n"])[^,;\t\r\n"\x80-\xff]{0,200}[\x80-\xff][^,;\t\r\n"]*')
_ENOUGH_CELLS = 300


def blocks(file: IO[bytes], size: int = BLOCK) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(size):
        yield block


def head(file: IO[bytes], size: int) -> bytes:
    start = next(blocks(file, size), b"")
    file.seek(0)
    return start


def temporary() -> IO[bytes]:
    """It has no name, so nothing stays behind even after a crash."""
    return tempfile.SpooledTemporaryFile(BLOCK)


def unpack(packed: IO[bytes] | io.BufferedIOBase, limits: Limits, into: IO[bytes]) -> IO[bytes]:
    while block := packed.read(BLOCK):
        if into.tell() + len(block) > limits.max_upload_bytes:
            raise too_large("more bytes when unpacked", limits.max_upload_bytes, "MAX_UPLOAD_BYTES")
        into.write(block)
    into.seek(0)
    return into


def _evidence(file: IO[bytes]) -> bytes:
    """The distinct cells that are not ASCII. Among a table's digits, chardet loses sight of them."""
    start, cells, rest = head(file, 4096), dict[bytes, None](), b""
    if b"\0" in start or start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return start
    for block in blocks(file, 1 << 18):
        block = rest[-BLOCK:] + block
        cut = max(map(block.rfind, b"\n\r,;")) + 1  # never inside a character
        whole, rest = block[:cut], block[cut:]
        if not whole.isascii():
            cells |= dict.fromkeys(_WORDY_CELL.findall(whole) or [whole])
            if len(cells) >= _ENOUGH_CELLS or file.tell() > BLOCK:
                return b" ".join(cells)
    return b" ".join(cells | dict.fromkeys(_WORDY_CELL.findall(rest))) or start


def to_utf8(file: IO[bytes], encoding: str | None, into: IO[bytes]) -> tuple[IO[bytes], str]:
    """With plain line ends, and without the byte order marks of files that were joined. Also returns the encoding."""
    encoding = (
        encoding
        or chardet.detect(
            _evidence(file), encoding_era=chardet.EncodingEra.MODERN_WEB, compat_names=False, prefer_superset=False
        )["encoding"]
    )
    if encoding is None:
        detail = "The file is not a table in a known format: text, Excel, MATLAB, Parquet, Stata, SPSS or SAS."
        raise InvalidInput("unknown_format", detail)
    file.seek(0)
    if encoding == "ascii" and all(block.isascii() and b"\r" not in block for block in blocks(file)):
        file.seek(0)
        return file, encoding
    file.seek(0)
    text = io.TextIOWrapper(file, encoding)
    try:
        while block := text.read(BLOCK):
            into.write(block.replace("\ufeff", "").encode())
    except UnicodeError:
        detail = f"The file is not {encoding} throughout. Set encoding, or save it as UTF-8."
        raise InvalidInput("wrong_encoding", detail) from None
    finally:
        text.detach()
    into.seek(0)
    return into, encoding
