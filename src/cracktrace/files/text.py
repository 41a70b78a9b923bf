"""A user's text file, in whatever encoding it was saved."""

import io
from pathlib import Path

import chardet

from cracktrace.core.errors import UsageError


def read_text(path: Path) -> str:
    """Return the text, with every kind of line end as a newline."""
    content = path.read_bytes()
    encoding = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) + 1
    )["encoding"]
    if encoding is None:
        raise UsageError(f"{path} is not text. Save it as plain text in UTF-8.")
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()
