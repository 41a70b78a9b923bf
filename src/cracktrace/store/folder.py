"""The results folder: which files are ours, and leaving all others alone."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.sources.discovery import PhotoFile, printable
from cracktrace.sources.pairing import folded, stem_of
from cracktrace.store.database import NOT_REACHED, ImageRow

DATABASE = "inspection.sqlite"
REPORT = "report.html"
IMAGES_CSV = "images.csv"
CRACKS_CSV = "cracks.csv"
MASKS = "masks"
REPORT_FILES = "report"
INDEX_PAGE = "all-photos.html"

PHOTOS_PER_PAGE = 40

_PREVIEW_PX = 1400
_CRACK_FREE_PREVIEW_PX = 640
# File systems allow 255 bytes.
_MAX_STEM_BYTES = 230


def preview_name(image_id: int) -> str:
    return f"preview-{image_id}.jpg"


def page_count(photo_count: int) -> int:
    return max(1, -(-photo_count // PHOTOS_PER_PAGE))


def page_name(number: int) -> str:
    return f"page-{number}.html"


def is_our_output(folder: Path) -> bool:
    """Say whether a folder holds some run's masks or previews, which are not photos."""
    return folder.name in (MASKS, REPORT_FILES) and folder.with_name(DATABASE).is_file()


def planned_rows(photos: Sequence[PhotoFile]) -> list[ImageRow]:
    """Number the photos, and name their masks so that none overwrites another on any system."""
    stems = [stem_of(photo.name) for photo in photos]
    uses = Counter(map(folded, stems))
    # A folder named a.png is in the way of a mask too.
    folders = {
        folded(str(folder)) for photo in photos for folder in PurePosixPath(photo.name).parents
    }
    rows, taken = [], {name.removesuffix(".png") for name in folders if name.endswith(".png")}
    for number, (photo, stem) in enumerate(zip(photos, stems, strict=True), start=1):
        folder, slash, name = (stem if uses[folded(stem)] == 1 else photo.name).rpartition("/")
        mask = folder + slash + name.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
        while folded(mask) in taken:
            mask += f"~{number}"
        taken.add(folded(mask))
        rows.append(ImageRow(number, photo.name, printable(photo.path), f"{MASKS}/{mask}.png"))
    return rows


@dataclass(frozen=True, slots=True)
class ResultsFolder:
    root: Path

    def check_usable(self, read_from: Sequence[Path]) -> None:
        """Refuse a folder in which a run would overwrite its own input or someone's files."""
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"{self.root} is a file. --out takes a folder.")
        for path in read_from:
            if any(
                path.resolve().is_relative_to((self.root / name).resolve())
                for name in (MASKS, REPORT_FILES)
            ):
                raise UsageError(
                    f"This run would overwrite its input {path}. Choose another --out."
                )
        if not (self.root / DATABASE).exists():
            self._refuse_existing([REPORT, IMAGES_CSV, CRACKS_CSV, MASKS, REPORT_FILES])

    def clear_for(self, rows: Sequence[ImageRow], earlier: Sequence[ImageRow]) -> None:
        """Delete what the earlier run wrote, and nothing else."""
        finished = [row for row in earlier if row.error is None]
        # The photo at which a run was killed may have its pictures but not yet its result.
        earlier = finished + [row for row in earlier if row.error == NOT_REACHED][:1]
        ours = {folded(row.mask) for row in earlier}
        self._refuse_existing([row.mask for row in rows if folded(row.mask) not in ours])
        pages = self.root / REPORT_FILES
        # The database is a file that anyone can edit, so its paths are not trusted.
        inside = (self.root / MASKS).resolve()
        masks = [
            path
            for row in earlier
            if (path := self.root / row.mask).resolve().is_relative_to(inside)
        ]
        for path in (
            *(self.root / name for name in (REPORT, IMAGES_CSV, CRACKS_CSV)),
            pages / INDEX_PAGE,
            *(pages / page_name(number) for number in range(2, page_count(len(finished)) + 1)),
            *(pages / preview_name(row.id) for row in earlier),
            *masks,
        ):
            path.unlink(missing_ok=True)
        for folder in {path.parent for path in masks}:
            with suppress(OSError):  # It is not empty. The database keeps the root itself.
                os.removedirs(folder)
        for name in (MASKS, REPORT_FILES):
            (self.root / name).mkdir(exist_ok=True)

    def write_pictures(self, row: ImageRow, rgb: Rgb, mask: Mask) -> None:
        """Write the photo's mask, and the small copy of it that the report shows."""
        mask_path = self.root / row.mask
        mask_path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mask * np.uint8(255)).save(mask_path, "PNG", compress_level=3)
        shrink = (_PREVIEW_PX if mask.any() else _CRACK_FREE_PREVIEW_PX) / max(mask.shape)
        if shrink < 1:
            size = [max(1, round(side * shrink)) for side in mask.shape[::-1]]
            rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
        Image.fromarray(rgb).save(self.root / REPORT_FILES / preview_name(row.id), quality=82)

    def _refuse_existing(self, names: Sequence[str]) -> None:
        for path in (self.root / name for name in names):
            if path.is_file() or (path.is_dir() and any(path.iterdir())):
                raise UsageError(
                    f"{path} exists and is not from a cracktrace run. "
                    "Move it, or choose another --out."
                )
