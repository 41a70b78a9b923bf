"""A finished comparison, as programs and its report read it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias

from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.names import split_path
from cracktrace.core.wording import counted, first_few
from cracktrace.export.units import Units
from cracktrace.results.folder import DATABASE
from cracktrace.results.reading import open_results
from cracktrace.results.rows import Cells
from cracktrace.visits import rows
from cracktrace.visits.aligning import align
from cracktrace.visits.pictures import Picture
from cracktrace.visits.values import Box, Change, ChangeStatus, Pair, PhotoRef, VisitInfo
from cracktrace.visits.visit import find_sources
from cracktrace.visits.wording import summarise

AnyPath: TypeAlias = str | os.PathLike[str]

STORED = "comparison.json"


class Comparison(BaseModel):
    """What has changed between visits.

    Attributes:
        changes: One for each crack, the most pressing first.
        left_out: How many doubtful or rejected lines have not changed, and so are not among them.
        places: Folders to which the original photos have moved.
    """

    format: Literal[1, 2] = 2
    folder: Path = Field(default=Path(), exclude=True)
    visits: list[VisitInfo]
    pairs: list[Pair] = Field(repr=False)
    changes: list[Change] = Field(repr=False)
    left_out: int
    units: Literal["mm", "in"]
    project: str
    inspector: str
    places: list[Path]

    @property
    def counts(self) -> Counter[ChangeStatus]:
        return Counter(change.status for change in self.changes)

    @property
    def is_outdated(self) -> bool:
        """Either visit's results have changed since, or can no longer be checked."""
        for visit in self.visits:
            try:
                with open_results(visit.folder) as results:
                    if results.read_fingerprint() != visit.fingerprint:
                        return True
            except (UsageError, OSError):
                return True
        return False

    @property
    def warnings(self) -> list[str]:
        """Sentences on what could not be compared, or not in millimetres."""
        sentences = []
        for visit in self.visits:
            faults = {"could not be read": visit.unread, "found no pair": visit.unpaired}
            sentences += [
                f"In {visit.label}, {counted(len(names), 'photo')} {fault}: {first_few(names, 5)}."
                for fault, names in faults.items()
                if names
            ]
        if same := [pair.later.name for pair in self.pairs if pair.is_same_photo]:
            sentences.append(
                f"Both visits have the same photo, which shows no change: {first_few(same, 5)}."
            )
        if conflicts := [pair for pair in self.pairs if pair.scale_ratio]:
            first = conflicts[0]
            sentences.append(
                f"The visits' scales disagree in {counted(len(conflicts), 'pair')}: things are "
                f"{first.scale_ratio:.2f} times as large in {first.later.name} as in "
                f"{first.earlier.name}. The later scale was used. Check both."
            )
        if any(one.status.is_measured and one.traced.mm is None for one in self.changes):
            sentences.append("Where no visit has a scale, sizes are in the latest photo's pixels.")
        return sentences

    def describe(self, change: Change) -> str:
        """Say in a line how much a crack has changed."""
        return summarise(change, Units(self.units))

    def change_rows(self) -> Iterator[Cells]:
        """Yield a dict per crack with the columns of changes.csv. What is unknown is None."""
        return (rows.change_cells(change, self.pairs, self.units) for change in self.changes)

    def pair_rows(self) -> Iterator[Cells]:
        return map(rows.pair_cells, self.pairs)

    def read_aligned(
        self, pair: Pair, box: Box | None = None, longest_px: int = 1600
    ) -> tuple[Image.Image, Image.Image]:
        """Return the earlier photo laid on the later one, and the later one, at one size.

        ``box`` is the part of the later photo to show, by default all of it.

        Raises:
            ImageError: An original photo is gone.
        """
        return align(
            self.open_picture(pair.earlier), self.open_picture(pair.later), pair, box, longest_px
        )

    def open_picture(self, photo: PhotoRef) -> Picture:
        with open_results(self.visits[photo.visit].folder) as results:
            record = results.database.find_record(image_id=photo.image_id)
        for source in find_sources([record] if record else [], self.places).values():
            return Picture(source)
        raise ImageError(
            f"{photo.name} has moved or changed. Name the folder that holds it with `photos`."
        )


def open_comparison(
    folder: AnyPath, *, photos: AnyPath | Sequence[AnyPath] | None = None
) -> Comparison:
    """Open what ``compare`` wrote. ``photos`` names where the originals are, if they have moved.

    Raises:
        UsageError: The folder holds no comparison that this version can read.
    """
    path = Path(folder).absolute() / STORED
    if not path.is_file():
        raise UsageError(f"{path.parent} holds no comparison: it has no {STORED}.")
    try:
        comparison = Comparison.model_validate_json(path.read_bytes())
    except ValidationError:
        raise UsageError(
            f"{path} is damaged, or from another version. Compare the visits again."
        ) from None
    places = [*list_places(photos), *comparison.places]
    visits = [_find_again(visit, path.parent) for visit in comparison.visits]
    return comparison.model_copy(update={"folder": path.parent, "places": places, "visits": visits})


def _find_again(visit: VisitInfo, folder: Path) -> VisitInfo:
    """A visit may have moved with the comparison. Version 1 kept only its whole path."""
    parts = split_path(visit.folder)
    ways = [visit.relative_folder] if visit.relative_folder else []
    if not visit.fingerprint and not os.path.isdir(visit.folder):
        ways = [os.path.join(*[".."] * up, *parts[-up:]) for up in range(2, 0, -1)]
    places = (os.path.normpath(folder.resolve() / way) for way in ways)
    found = next(
        (one for one in places if os.path.isfile(os.path.join(one, DATABASE))), visit.folder
    )
    return replace(visit, folder=found)


def list_places(photos: AnyPath | Sequence[AnyPath] | None) -> list[Path]:
    given = [photos] if isinstance(photos, str | os.PathLike) else photos or []
    places = [Path(place).absolute() for place in given]
    for place in places:
        if not place.is_dir():
            raise UsageError(f"`photos` takes a folder, and {place} is none.")
    return places
