"""The results folder: which files are ours, and leaving all others alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.core.outcome import Outcome
from cracktrace.files.writing import written_whole
from cracktrace.store.database import Database, ImageRow, open_database

DATABASE = "inspection.sqlite"
REPORT = "report.html"
IMAGES_CSV = "images.csv"
CRACKS_CSV = "cracks.csv"
GRADES_CSV = "grades.csv"
SECTIONS_CSV = "sections.csv"
MASKS = "masks"
REPORT_FILES = "report"
INDEX_PAGE = "all-photos.html"

PHOTOS_PER_PAGE = 40
# The tables list every photo. More pages than this would take long to write, and go unread.
MOST_PICTURED = 400


def preview_name(image_id: int) -> str:
    return f"preview-{image_id}.jpg"


def page_name(number: int) -> str:
    return f"page-{number}.html"


def is_our_output(folder: Path) -> bool:
    """Say whether a folder holds some run's masks or previews, which are not photos."""
    return folder.name in (MASKS, REPORT_FILES) and folder.with_name(DATABASE).is_file()


def _is_our_page(path: Path) -> bool:
    return path.is_file() and b"<footer>\n  cracktrace " in path.read_bytes()[-600:].replace(
        b"\r", b""
    )


@dataclass(frozen=True, slots=True)
class ResultsFolder:
    root: Path

    @contextmanager
    def finished_results(self) -> Iterator[Database]:
        if not (self.root / DATABASE).is_file():
            raise UsageError(f"{self.root} is not a results folder: it has no {DATABASE}.")
        # A review holds the database for moments at a time.
        with open_database(self.root / DATABASE, wait_s=5) as database:
            yield database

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

    def remove_outputs(self, tables: Sequence[str]) -> None:
        """Delete the report and the tables, which no longer match the database."""
        pages = self.root / REPORT_FILES
        names = [REPORT, IMAGES_CSV, CRACKS_CSV, *({GRADES_CSV, SECTIONS_CSV} & set(tables))]
        numbered = takewhile(_is_our_page, (pages / page_name(number) for number in count(2)))
        for path in (
            *(self.root / name for name in names),
            pages / INDEX_PAGE,
            *reversed([*numbered]),
        ):
            path.unlink(missing_ok=True)
        for name in (MASKS, REPORT_FILES):
            (self.root / name).mkdir(exist_ok=True)

    def remove_pictures(self, row: ImageRow) -> None:
        self.preview_path(row.id).unlink(missing_ok=True)
        # The database is a file that anyone can edit, so its paths are not trusted.
        masks, path = (self.root / MASKS).resolve(), (self.root / row.mask).resolve()
        if path.is_relative_to(masks):
            path.unlink(missing_ok=True)
            with suppress(OSError):  # It is not empty.
                for parent in takewhile(lambda folder: folder != masks, path.parents):
                    os.rmdir(parent)

    def preview_path(self, image_id: int) -> Path:
        return self.root / REPORT_FILES / preview_name(image_id)

    def mask_path(self, row: ImageRow) -> Path:
        path = self.root / row.mask
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_pictures(self, row: ImageRow, outcome: Outcome) -> None:
        if outcome.mask_png is not None:
            with written_whole(self.mask_path(row)) as path:
                path.write_bytes(outcome.mask_png)
        if outcome.preview_jpeg is not None:
            with written_whole(self.preview_path(row.id)) as path:
                path.write_bytes(outcome.preview_jpeg)
