"""The results folder: which files are ours, and leaving all others alone."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.writing import write_atomically
from cracktrace.results.records import PhotoRecord

DATABASE = "inspection.sqlite"
REPORT = "report.html"
IMAGES_CSV = "images.csv"
CRACKS_CSV = "cracks.csv"
ELEMENTS_CSV = "elements.csv"
ELEMENT_CRACKS_CSV = "element_cracks.csv"
GRADES_CSV = "grades.csv"
SECTIONS_CSV = "sections.csv"
POTHOLES_CSV = "potholes.csv"
GAUGE_READINGS_CSV = "gauge_readings.csv"
FINDINGS_CSV = "findings.csv"
REJECTED_CSV = "rejected.csv"
DEFECTS_CSV = "defects.csv"
BILL_CSV = "bill.csv"
DECISIONS_CSV = "decisions.csv"
OPTIONAL_TABLES = (
    *(ELEMENTS_CSV, ELEMENT_CRACKS_CSV, DEFECTS_CSV, GRADES_CSV, SECTIONS_CSV, BILL_CSV),
    *(GAUGE_READINGS_CSV, FINDINGS_CSV, REJECTED_CSV, DECISIONS_CSV, POTHOLES_CSV),
)
ISSUED = "issued"
MASKS = "masks"
REPORT_FILES = "report"
INDEX_PAGE = "all-photos.html"

PHOTOS_PER_PAGE = 40
# The tables list every photo. More pages than this would take long to write, and go unread.
MOST_PICTURED = 400


def preview_name(record_id: int) -> str:
    return f"preview-{record_id}.jpg"


def page_name(number: int) -> str:
    return f"page-{number}.html"


def is_our_output(folder: Path) -> bool:
    """Say whether a folder holds some run's masks or previews, which are not photos."""
    return folder.name in (MASKS, REPORT_FILES, ISSUED) and folder.with_name(DATABASE).is_file()


def _is_our_page(path: Path) -> bool:
    return path.is_file() and b"<footer>\n  cracktrace " in path.read_bytes()[-600:].replace(
        b"\r", b""
    )


@dataclass(frozen=True, slots=True)
class ResultsFolder:
    root: Path

    def check_has_results(self) -> None:
        if not (self.root / DATABASE).is_file():
            raise UsageError(f"{self.root} is not a results folder: it has no {DATABASE}.")

    def check_usable(self, read_from: Sequence[Path]) -> None:
        """Refuse a folder in which a run would overwrite its own input or someone's files."""
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"{self.root} is a file. `out` takes a folder.")
        ours = [(self.root / name).resolve() for name in (MASKS, REPORT_FILES)]
        for path in read_from:
            if any(map(path.resolve().is_relative_to, ours)):
                raise UsageError(
                    f"This run would overwrite its input {path}. Choose another `out`."
                )
        if not (self.root / DATABASE).exists():
            self.refuse_existing([REPORT, IMAGES_CSV, CRACKS_CSV, MASKS, REPORT_FILES])

    def refuse_existing(self, names: Sequence[str]) -> None:
        for path in (self.root / name for name in names):
            if path.is_file() or (path.is_dir() and any(path.iterdir())):
                raise UsageError(
                    f"{path} exists and is not from a cracktrace run. "
                    "Move it, or choose another `out`."
                )

    def remove_outputs(self, tables: Sequence[str], kept: Collection[str] = ()) -> None:
        """Delete the pages and tables that no longer match the database, unless they are locked."""
        pages = self.root / REPORT_FILES
        names = [REPORT, IMAGES_CSV, CRACKS_CSV, *(set(OPTIONAL_TABLES) & set(tables))]
        numbered = takewhile(_is_our_page, (pages / page_name(number) for number in count(2)))
        for path in (
            *(self.root / name for name in names),
            pages / INDEX_PAGE,
            *reversed([*numbered]),
        ):
            with suppress(PermissionError):
                if path.name not in kept:
                    path.unlink(missing_ok=True)

    def list_report_files(self, tables: Sequence[str]) -> list[Path]:
        """Return its pages, their pictures and its tables. A link leads to none of ours."""
        names = (
            REPORT,
            IMAGES_CSV,
            CRACKS_CSV,
            *(name for name in OPTIONAL_TABLES if name in tables),
        )
        paths = [*(self.root / name for name in names), *(self.root / REPORT_FILES).iterdir()]
        return [p for p in paths if p.is_file() and p.resolve().is_relative_to(self.root.resolve())]

    def make_folders(self) -> None:
        for name in (MASKS, REPORT_FILES):
            (self.root / name).mkdir(exist_ok=True)

    def remove_pictures(self, record: PhotoRecord) -> None:
        self.preview_path(record.id).unlink(missing_ok=True)
        self.remove_mask(record)

    def remove_mask(self, record: PhotoRecord) -> None:
        if (path := self.mask_path(record)) is not None:
            path.unlink(missing_ok=True)
            with suppress(OSError):  # It is not empty.
                for parent in takewhile(lambda folder: folder != self.root / MASKS, path.parents):
                    os.rmdir(parent)

    def preview_path(self, record_id: int) -> Path:
        return self.root / REPORT_FILES / preview_name(record_id)

    def lacks_preview(self, record: PhotoRecord) -> bool:
        is_pictured = bool(record.cracks or record.group_id) or record.sequence <= MOST_PICTURED
        return is_pictured and not self.preview_path(record.id).is_file()

    def mask_path(self, record: PhotoRecord) -> Path | None:
        """The database is a file that anyone can edit, so a path that leads elsewhere is None."""
        path = self.root / record.mask
        return path if path.resolve().is_relative_to((self.root / MASKS).resolve()) else None

    def write_preview(self, record_id: int, jpeg: bytes) -> None:
        (self.root / REPORT_FILES).mkdir(exist_ok=True)
        with write_atomically(self.preview_path(record_id)) as path:
            path.write_bytes(jpeg)
