"""One results folder under review.

It is opened to write only for the length of an edit, so a run or another command can go on
meanwhile.
"""

import getpass
import os
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from cracktrace.batch.publishing import publish
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.review import ElementNotes
from cracktrace.files.writing import describe_lock
from cracktrace.results.connection import is_current
from cracktrace.results.documents import TEMPLATE
from cracktrace.results.folder import DATABASE
from cracktrace.results.originals import find_original
from cracktrace.results.reading import Results, open_results
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.review_writer import ReviewWriter, open_review_writer
from cracktrace.results.steps import Step
from cracktrace.results.writer import open_writer
from cracktrace.review import annotations, drawing, edits, erasing, findings, verdicts
from cracktrace.review.draft import Draft
from cracktrace.review.index import ReviewIndex
from cracktrace.review.maps import SurfaceMap
from cracktrace.review.originals import RecentOriginals
from cracktrace.review.register import RegisterEditor
from cracktrace.review.sheets import DrawingEditor
from cracktrace.sources.originals import Original

_HANDLERS: dict[type, Callable[[Draft, Any], Step]] = {
    edits.Accept: verdicts.accept,
    edits.Reject: verdicts.reject,
    edits.DismissWidth: verdicts.dismiss_width,
    edits.AcceptRest: verdicts.accept_rest,
    edits.Draw: drawing.draw,
    edits.TakeIn: drawing.take_in,
    edits.Join: drawing.join,
    edits.Erase: erasing.erase,
    edits.Split: erasing.split,
    edits.Note: annotations.note,
    edits.EnterGauge: annotations.enter_gauge,
    edits.RemoveGauge: annotations.remove_gauge,
    edits.OverrideGrade: annotations.override_grade,
    edits.OutlineFinding: findings.outline_finding,
    edits.ChangeFinding: findings.change_finding,
    edits.RemoveFinding: findings.remove_finding,
    edits.SetScale: annotations.set_scale,
}

_STALE = (
    "This photo was changed in another tab or by another command, so your last edit was not "
    "saved. It is now shown as it is stored."
)


class StaleError(CracktraceError):
    """The caller was looking at an older state than the stored one."""


class ReviewSession:
    """Every edit is stored at once. Leaving a ``with`` block brings the report up to date.

    Attributes:
        photos: The folder that holds the photos now, if they have moved.
    """

    def __init__(self, results: Results, photos: Path | None = None, reviewer: str = "") -> None:
        self._results, self.photos, self._reviewer = results, photos, reviewer
        self._index, self._originals = ReviewIndex(), RecentOriginals()

    @property
    def results(self) -> Results:
        """A folder of an earlier version is read from a copy, until anything upgrades it."""
        if self._results.database.is_copy and is_current(self._results.folder.root / DATABASE):
            self._results = open_results(self._results.folder.root)
        return self._results

    def edit(self, photo: int | str, edit: edits.Edit, *, revision: str | None = None) -> Step:
        """Correct the surface that a photo shows, and say what was done.

        Args:
            photo: Its ``image_id`` or its name.
            revision: The ``revision`` of the photo as the caller last saw it.

        Raises:
            StaleError: The photo has changed since that revision.
            UsageError: The edit makes no sense there. Nothing was changed.
        """
        record = self.find_record(photo)
        with self.write() as writer:
            return self.edit_within(writer, record.image_id, edit, revision)

    def edit_within(
        self, writer: ReviewWriter, image_id: int, edit: edits.Edit, revision: str | None = None
    ) -> Step:
        """Make one of several edits that are stored all together, or not at all."""
        seen = Results(writer, writer.folder, self.results.cache).photo(
            image_id, with_rejected=True
        )
        if seen.status != Status.OK or revision not in (None, seen.record.state):
            raise StaleError(_STALE)
        draft = Draft(writer, seen, self.open_original)
        step = replace(_HANDLERS[type(edit)](draft, edit), by=self.reviewer)
        return writer.add_step(step, seen.record, draft.marks)

    @property
    def reviewer(self) -> str:
        """Who decisions are recorded under: as given, the report's inspector, or the login name."""
        return self._reviewer or self.results.run.inspector or getpass.getuser()

    @property
    def register(self) -> RegisterEditor:
        return RegisterEditor(self)

    @property
    def drawings(self) -> DrawingEditor:
        return DrawingEditor(self)

    def set_template(self, path: str | os.PathLike[str] | None) -> None:
        """Keep the firm's Word file for this report, and for the next visit's. None drops it."""
        from cracktrace.export.word_template import read_template  # Slow to import.

        content = None if path is None else read_template(Path(path))
        with self.write() as writer:
            writer.set_attachment(TEMPLATE, content)

    def edit_map(self, photo: int | str, edit: edits.Edit, *, revision: str | None = None) -> Step:
        """Make an edit whose points are pixels of the map that this photo is a part of."""
        record = self.find_record(photo)
        if revision not in (None, record.state):
            raise StaleError(_STALE)
        record, edit = SurfaceMap(self.results.read_surface(record.image_id)).translate(edit)
        return self.edit(record.image_id, edit)

    @property
    def next_undo(self) -> Step | None:
        return self.results.database.find_step(is_undone=False)

    @property
    def next_redo(self) -> Step | None:
        return self.results.database.find_step(is_undone=True)

    def undo(self, number: int | None = None) -> Step:
        """Take back the folder's latest edit. With a step's ``number``, only if it is that one."""
        return self._swap(number, is_undone=False)

    def redo(self, number: int | None = None) -> Step:
        return self._swap(number, is_undone=True)

    def write_notes(self, element: str, *, findings: str = "", recommendations: str = "") -> None:
        """Replace what the report says of an element in the inspector's own words."""
        notes = ElementNotes(findings=findings, recommendations=recommendations)
        with self.write() as writer:
            writer.set_element_notes(element, notes)

    def read_index(self, budget_s: float | None = None) -> ReviewIndex:
        """Return a line on each photo, and the queue of cracks that await a verdict.

        Args:
            budget_s: Spend only this long on photos that have no stored summary yet.
        """
        self._index = self._index.refresh(self.results, budget_s)
        return self._index

    def find_record(self, photo: int | str) -> PhotoRecord:
        database = self.results.database
        record = (
            database.find_record(name=photo, status=Status.OK)
            if isinstance(photo, str)
            else database.find_record(image_id=photo, status=Status.OK)
        )
        if record is None:
            raise UsageError(f"These results have no inspected photo {photo!r}.")
        return record

    def find_file(self, record: PhotoRecord) -> Path:
        return find_original(record, self.photos)

    def open_original(self, record: PhotoRecord) -> Original:
        """Return the photo itself. The last few stay decoded."""
        return self._originals.open(record, self.photos)

    @property
    def is_published(self) -> bool:
        """Whether the masks, the tables and the report show every change."""
        return self.results.database.is_published()

    def publish(self, *, always: bool = False) -> list[str]:
        """Write them again if they do not, or ``always``. Return the files that were locked."""
        return publish_folder(self.results.folder.root) if always or not self.is_published else []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self.results:
            # Looking at an earlier version's changes nothing.
            if not self.results.database.is_copy and (locked := self.publish()):
                warnings.warn(describe_lock(", ".join(locked)), stacklevel=2)

    def _swap(self, number: int | None, *, is_undone: bool) -> Step:
        with self.write() as writer:
            if (step := writer.find_step(is_undone=is_undone)) is None:
                raise UsageError(f"There is nothing to {'redo' if is_undone else 'undo'}.")
            if number not in (None, step.number):
                raise StaleError(f"Another tab has made changes. The last is: {step.description}.")
            writer.swap_step(step)
            return step

    def write(self) -> AbstractContextManager[ReviewWriter]:
        """Open one transaction."""
        return open_review_writer(self.results.folder)


def open_review(
    folder: str | os.PathLike[str],
    *,
    photos: str | os.PathLike[str] | None = None,
    reviewer: str = "",
) -> ReviewSession:
    """Open a results folder to correct it. Nothing in it changes until the first edit.

    Args:
        photos: The folder that holds the photos now, if they have moved.
        reviewer: Whose decisions these are. By default, the report's inspector's.
    """
    if photos is not None and not Path(photos).is_dir():
        raise UsageError(f"{os.fspath(photos)} is not a folder.")
    return ReviewSession(open_results(folder), None if photos is None else Path(photos), reviewer)


def publish_folder(root: Path) -> list[str]:
    with open_results(root) as results, open_writer(results.folder) as writer:
        return publish(writer).locked
