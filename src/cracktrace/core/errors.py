"""The errors that cracktrace raises on purpose. Each message names a cause and a way out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class CracktraceError(Exception):
    """The root of every error below."""


class UsageError(CracktraceError, ValueError):
    """The call itself is wrong: a missing path, an impossible value, an unsafe folder."""


class ImageError(CracktraceError):
    """One photo or mask cannot be used. Other photos are not affected."""


class MissingExtraError(CracktraceError):
    """An optional part of cracktrace is not installed."""


class CancelledError(CracktraceError):
    """A run was cancelled. What it had finished is stored, and the same call carries it on."""


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """Return a sentence to append to a message, or nothing if no choice is close."""
    nearest = get_close_matches(typed.lower(), list(choices), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into one line with the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra. "
            f'In the cracktrace source folder, run: pip install ".[{extra}]"'
        ) from error
