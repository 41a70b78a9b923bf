"""Something to tell the owner of a data set."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.research.datasets.layout import Split
from cracktrace.research.datasets.sample import DatasetSample

_MOST_LISTED = 200


@dataclass(frozen=True, slots=True)
class DatasetFinding:
    """
    Attributes:
        kind: A fixed word for scripts, such as ``unpaired``.
        is_fault: The set is not fit to use as it stands. Otherwise this is a warning.
        samples: The photos to look at.
        split: The only split that it concerns, if there is one.
        folder: The folder that it is about, if it is about one.
    """

    kind: str
    message: str
    is_fault: bool = True
    samples: tuple[DatasetSample, ...] = ()
    split: Split | None = None
    folder: Path | None = None


def stop_on(faults: Iterable[DatasetFinding], heading: str) -> None:
    messages = [fault.message for fault in faults]
    if len(messages) > _MOST_LISTED:
        more = len(messages) - _MOST_LISTED
        messages[_MOST_LISTED:] = [f"And {more:,} more, which 'cracktrace audit' lists."]
    if messages:
        raise UsageError("\n  ".join([heading, *messages]))
