"""Finding the row of a user's table that is about a photo, and never another photo's."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath, PureWindowsPath

from cracktrace.core.errors import UsageError
from cracktrace.files.spreadsheet import Row

PHOTO_COLUMN = (
    "(image|photo|picture|file|frame|img)(file)?(name|path)?|name|path|frame(number|no|id)"
)


class PhotoRows:
    """Rows by their ``photo`` cell: a name, with or without folders and extension, in any case.

    A video's frame is known by its number, and by the video's name.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows: dict[str, list[tuple[Row, list[str]]]] = defaultdict(list)
        self._unmatched = {row.where: row for row in rows if row.cells.get("photo")}
        for row in self._unmatched.values():
            *folders, name = _parts(row.cells["photo"]) or [""]
            self._rows[_key(name)].append((row, folders))

    def matches(self, photos: Iterable[tuple[int, str, bool]]) -> Iterator[tuple[int, Row]]:
        """Take each photo's id, its name and whether it is a frame; yield ids with their rows."""
        claims: dict[str, list[tuple[bool, int, str, Row]]] = defaultdict(list)
        for photo_id, name, is_frame in photos:
            parts = _parts(name)
            own = self._rows_for(parts)
            if is_frame and not own:
                for row, _ in self._rows_for(parts[:-1])[:1]:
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

    def _rows_for(self, parts: list[str]) -> list[tuple[Row, bool]]:
        *folders, name = parts
        return [
            (row, own_folders == folders and key == _key(name))
            for key in dict.fromkeys(map(_key, (name, PurePosixPath(name).stem)))
            for row, own_folders in self._rows.get(key, ())
            # One's folders must end with the other's: north/a is never south/a.
            if all(a == b for a, b in zip(own_folders[::-1], folders[::-1], strict=False))
        ]


def _parts(name: str) -> list[str]:
    return list(PureWindowsPath(unicodedata.normalize("NFC", name).casefold()).parts)


def _key(name: str) -> str:
    """A spreadsheet turns 0012 into 12."""
    return name.lstrip("0") if name.isdecimal() else name


def _values(row: Row) -> dict[str, str]:
    return {column: text for column, text in row.cells.items() if column != "photo"}
