"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cracktrace.core.progress import Progress

_LOG_EVERY_S = 15


def say(message: str) -> None:
    print(_inert(message), file=sys.stderr, flush=True)


@contextmanager
def progress_shown(action: str) -> Iterator[Progress]:
    """Show a bar on a terminal, and an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _logged(action)
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn(_inert(action).replace("{", "{{").replace("}", "}}"), markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, note: bar.update(
            task, completed=done, total=total, description=_inert(note)[-40:]
        )


def _logged(action: str) -> Progress:
    due_s = 0.0

    def log(done: int, total: int, note: str) -> None:
        nonlocal due_s
        if time.monotonic() >= due_s:
            due_s = time.monotonic() + _LOG_EVERY_S
            say(f"{action} {done}/{total}: {note}")

    return log


def _inert(text: str) -> str:
    """Keep control characters in a file's name from acting on the terminal."""
    return "".join("?" if letter < " " and letter != "\n" else letter for letter in text)
