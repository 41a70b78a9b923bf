"""Messages and progress, on standard error."""

import math
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from cracktrace.core.progress import Progress

_LOG_EVERY_S = 15
_PARAMETER = re.compile(r"`([a-z]+(?:_[a-z]+)*)`")


def say(message: str) -> None:
    print(inert(spell_flags(message)), file=sys.stderr, flush=True)


def spell_flags(message: str) -> str:
    """Spell the parameters that a message names in backticks as flags."""
    return _PARAMETER.sub(lambda name: "--" + name[1].replace("_", "-"), message)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay out a table with names on the left and figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


@contextmanager
def progress_shown(action: str) -> Iterator[Progress]:
    """Show a bar on a terminal, and an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _log_progress(action)
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn(inert(action).replace("{", "{{").replace("}", "}}"), markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, note: bar.update(
            task, completed=done, total=total, description=inert(note)[-40:]
        )


def _log_progress(action: str) -> Progress:
    due_s, previous = 0.0, math.inf
    first_s, first_done = 0.0, 0

    def log(done: int, total: int, note: str) -> None:
        nonlocal due_s, previous, first_s, first_done
        now_s = time.monotonic()
        if done < previous:  # A new count has begun.
            first_s, first_done = now_s, done
        previous = done
        if now_s >= due_s:
            due_s, left = now_s + _LOG_EVERY_S, ""
            if done > first_done:
                left_s = (now_s - first_s) / (done - first_done) * (total - done)
                left = f", {timedelta(seconds=round(left_s))} left"
            say(f"{action} {done}/{total}{left}: {note}")

    return log


def inert(text: str) -> str:
    """Keep control characters in a file's name from acting on the terminal."""
    return "".join("?" if letter < " " and letter != "\n" else letter for letter in text)
