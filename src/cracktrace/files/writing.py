"""Writing a file so that a kill or a full disk never leaves half of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the real one's place only if all goes well."""
    partial = path.with_name(f".{path.stem[:200]}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
