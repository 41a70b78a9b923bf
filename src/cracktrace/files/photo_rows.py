"""Finding the row of a user's table that is about a photo, and never another photo's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from cracktrace.core.errors import UsageError
from cracktrace.core.names import Named, pair_names, split_path
from cracktrace.core.numbers import typed_number
from cracktrace.files.spreadsheet import Row

PHOTO_COLUMN = (
    "(image|photo|picture|file|frame|img)(file)?(name|path)?|name|path|frame(number|no|id)"
)


class NamedPhoto(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def frame(self) -> int | None: ...


class _Target(NamedTuple):
    """What a row can be about: a photo or frame, or without an id, a whole video."""

    name: str
    id: int | None


class PhotoRows:
    """Rows by their ``photo`` cell: a name, with or without folders and extension, in any case.

    A video's frame is known by its number, and by the video's name.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = [row for row in rows if row.cells.get("photo")]
        self._unused: Iterable[int] = range(len(self._rows))

    def matches(self, photos: Iterable[NamedPhoto]) -> Iterator[tuple[int, Row]]:
        """Yield the photos' ids with their rows."""
        frame_ids: dict[str, list[int]] = defaultdict(list)
        pairing = pair_names(
            _targets(photos, frame_ids),
            {number: [row.cells["photo"]] for number, row in enumerate(self._rows)},
            simplify=_drop_leading_zeros,
        )
        self._unused = pairing.unused
        for number, (one, other, *_) in pairing.unclear:
            row = self._rows[number]
            raise UsageError(
                f"{row.where}: {row.cells['photo']} could be {one.name} or {other.name}. "
                "Give the name with its folder and extension."
            )
        chosen: dict[int, Row] = {}
        for target, numbers in pairing.references.items():
            row, *others = (self._rows[number] for number in numbers)
            for rival in others:
                if _values(rival) != _values(row):
                    raise UsageError(f"{row.where} and {rival.where} disagree about {target.name}.")
            if target.id is not None:
                chosen[target.id] = row
            else:  # A frame's own row comes before its video's.
                for frame_id in frame_ids[target.name]:
                    chosen.setdefault(frame_id, row)
        yield from chosen.items()

    def unmatched(self) -> list[str]:
        return [self._rows[number].cells["photo"] for number in self._unused]


def _targets(
    photos: Iterable[NamedPhoto], frame_ids: dict[str, list[int]]
) -> Iterator[Named[_Target]]:
    """Yield each photo, frame and video once, and list each video's frames on the way."""
    for photo in photos:
        file_name = photo.name if photo.frame is None else photo.name.rpartition("/")[0]
        above = "/".join(split_path(photo.source)[: -len(split_path(file_name))])
        yield Named(_Target(photo.name, photo.id), photo.name, above)
        if photo.frame is not None:
            if file_name not in frame_ids:
                yield Named(_Target(file_name, None), file_name, above)
            frame_ids[file_name].append(photo.id)


def _drop_leading_zeros(name: str) -> str:
    """A spreadsheet turns 0012 into 12."""
    return name.lstrip("0") if name.isdecimal() else name


def _values(row: Row) -> dict[str, object]:
    return {
        column: typed_number(text) or text
        for column, text in row.cells.items()
        if column != "photo"
    }
