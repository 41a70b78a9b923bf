"""Finding the row of a user's table that is about a photo, and never another photo's."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath, PureWindowsPath
from typing import Protocol

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number
from cracktrace.files.spreadsheet import Row

PHOTO_COLUMN = (
    "(image|photo|picture|file|frame|img)(file)?(name|path)?|name|path|frame(number|no|id)"
)


class Photo(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def frame(self) -> int | None: ...


class PhotoRows:
    """Rows by their ``photo`` cell: a name, with or without folders and extension, in any case.

    A video's frame is known by its number, and by the video's name.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows: dict[str, list[tuple[Row, list[str]]]] = defaultdict(list)
        self._unmatched = {row.where: row for row in rows if row.cells.get("photo")}
        self._folders: set[str] = set()
        for row in self._unmatched.values():
            *folders, name = _parts(row.cells["photo"]) or [""]
            self._rows[_key(name)].append((row, folders))
            self._folders.update(folders)

    def matches(self, photos: Iterable[Photo]) -> Iterator[tuple[int, Row]]:
        """Yield the photos' ids with their rows."""
        claims: dict[str, list[tuple[bool, int, str, Row]]] = defaultdict(list)
        for photo in photos:
            photo_id, name, parts = photo.id, photo.name, _parts(photo.name)
            is_frame = photo.frame is not None
            above = _parts(photo.source)[: is_frame - len(parts)]
            own = self._rows_for(parts, above)
            if is_frame and not own:
                for row, _ in self._rows_for(parts[:-1], above)[:1]:
                    self._unmatched.pop(row.where, None)
                    yield photo_id, row
            for row, is_exact in own:
                self._unmatched.pop(row.where, None)
                claims[row.where].append((is_exact, photo_id, name, row))
        chosen: dict[int, tuple[bool, Row]] = {}
        for claimants in claims.values():
            claimants = [claim for claim in claimants if claim[0]] or claimants
            is_exact, photo_id, name, row = claimants[0]
            if len(claimants) > 1:
                raise UsageError(
                    f"{row.where}: {row.cells['photo']} could be {name} or {claimants[1][2]}. "
                    "Give the name with its folder and extension."
                )
            was_exact, other = chosen.setdefault(photo_id, (is_exact, row))
            if was_exact == is_exact and _values(other) != _values(row):
                raise UsageError(f"{other.where} and {row.where} disagree about {name}.")
            chosen[photo_id] = (is_exact, row) if is_exact > was_exact else (was_exact, other)
        yield from ((photo_id, row) for photo_id, (_, row) in chosen.items())

    def unmatched(self) -> list[str]:
        return [row.cells["photo"] for row in self._unmatched.values()]

    def _rows_for(self, parts: list[str], above: list[str]) -> list[tuple[Row, bool]]:
        *folders, name = parts
        return [
            (row, own_folders == folders and key == _key(name))
            for key in dict.fromkeys(map(_key, (name, PurePosixPath(name).stem)))
            for row, own_folders in self._rows.get(key, ())
            if self._may_be_same(own_folders, folders, above)
        ]

    def _may_be_same(self, listed: list[str], folders: list[str], above: list[str]) -> bool:
        """north/a is never south/a. Only a full path may be another machine's."""
        on_disk = (above + folders)[::-1]
        for depth, (one, other) in enumerate(zip(listed[::-1], on_disk, strict=False)):
            if one != other:
                is_full = PureWindowsPath(listed[0]).anchor != "" or listed[0] == ".."
                return depth >= len(folders) and is_full and other not in self._folders
        return True


def _parts(name: str) -> list[str]:
    return list(PureWindowsPath(unicodedata.normalize("NFKC", name).casefold()).parts)


def _key(name: str) -> str:
    """A spreadsheet turns 0012 into 12."""
    return name.lstrip("0") if name.isdecimal() else name


def _values(row: Row) -> dict[str, object]:
    return {
        column: typed_number(text) or text
        for column, text in row.cells.items()
        if column != "photo"
    }
