"""Writing a file so that a kill or a full disk never leaves half of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# On Windows, a virus scanner or a syncing client holds a new file for a moment.
_WAITS_S = 0.05, 0.2, 0.8


@contextmanager
def write_atomically(path: Path, locked: list[str] | None = None) -> Iterator[Path]:
    """Give a path to write to, which takes the real one's place only if all goes well.

    Args:
        locked: If another program holds the file, its name is added here, and nothing is raised.
    """
    partial = path.with_name(f".{path.stem[:200]}.partial{path.suffix}")
    try:
        yield partial
        if _replace(path, partial):
            return
        if locked is None:
            raise PermissionError(describe_lock(str(path)))
        locked.append(path.name)
    finally:
        partial.unlink(missing_ok=True)


def describe_lock(names: str) -> str:
    return (
        f"{names} could not be replaced, and is out of date. Another program, such as Excel, may "
        "have it open. Close it there, and try again."
    )


def _replace(path: Path, partial: Path) -> bool:
    for wait_s in (*_WAITS_S, 0):
        try:
            partial.replace(path)
            return True
        except PermissionError:
            time.sleep(wait_s)
    return False
