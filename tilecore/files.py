"""Reading text however it was saved, and writing files that are whole or absent."""

import codecs
import os
import uuid
from pathlib import Path


def encoding_of(start: bytes) -> str:
    """The encoding of a text file, from its first four bytes."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[1:2] == b"\0":
        return "utf-16-le"
    return "utf-16-be" if start[:1] == b"\0" else "utf-8-sig"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
