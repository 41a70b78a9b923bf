"""cracktrace review."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cracktrace.cli.terminal import say, spell_flags
from cracktrace.core.errors import UsageError, needs_extra


def review(
    results: Path,
    /,
    *,
    port: int = 0,
    photos: Path | None = None,
    browser: Annotated[bool | None, Parameter(negative="--no-browser")] = None,
) -> int:
    """Check and correct results in the browser. Every edit is saved at once.

    Args:
        results: A folder from `cracktrace inspect`.
        port: The port on this machine. The default is any that is free.
        photos: The folder that holds the photos now, if they have moved.
        browser: Open the page. That is the default in a terminal.
    """
    import sys
    import webbrowser

    with needs_extra("review", "Reviewing"):
        from cracktrace.review.server import serve
    from cracktrace.review.session import ReviewSession

    if photos is not None and not photos.is_dir():
        raise UsageError(f"{photos} is not a folder.")

    def announce(address: str) -> None:
        say(f"Review at {address} and stop with Ctrl-C.")
        if sys.stderr.isatty() if browser is None else browser:
            webbrowser.open(address)

    serve(ReviewSession(results, photos), port, announce, spell_flags)
    say("The tables, the masks and the report show every edit.")
    return 0
