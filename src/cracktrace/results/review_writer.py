"""Storing a reviewer's edits, each as a step of one or more marks that can be undone and redone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from cracktrace.core.cracks import Tracing
from cracktrace.core.review import ElementNotes, PhotoReview
from cracktrace.defects.ids import assign_ids
from cracktrace.defects.marks import MARK, Mark, PhotoMark
from cracktrace.results.connection import connect_to_edit
from cracktrace.results.folder import DATABASE, ResultsFolder
from cracktrace.results.records import PhotoRecord
from cracktrace.results.steps import Step, insert_step, read_clock
from cracktrace.results.tracings import insert_tracings
from cracktrace.results.writer import Writer
from cracktrace.sources.originals import hash_content


class ReviewWriter(Writer):
    def add_sighting(self, record: PhotoRecord, tracing: Tracing) -> int:
        """Store a line that the reviewer has drawn, and return its number."""
        query = "SELECT min(coalesce(min(number), 0), 0) - 1 FROM cracks WHERE image = ?"
        drawn = replace(tracing, number=self._query(query, (record.id,))[0][0])
        named = assign_ids([drawn], [], self._is_id_taken, record.name, record.content_mark)
        insert_tracings(self._connection, record.id, named)
        return drawn.number

    def add_step(self, step: Step, record: PhotoRecord, marks: Mapping[int, Mark]) -> Step:
        """Store an edit with its marks by their keys. What was undone cannot then be redone."""
        number = self._query("SELECT coalesce(max(number), 0) + 1 FROM steps")[0][0]
        self._connection.execute("DELETE FROM steps WHERE is_undone")
        step = replace(step, number=number, at=read_clock())
        insert_step(self._connection, step, record.id, marks)
        self._follow_step(step)
        return step

    def replace_mark(self, key: int, mark: Mark) -> None:
        """It may now lie in more photos."""
        added = mark.strokes.keys() - self.read_mark(key).strokes.keys()
        query = "UPDATE marks SET content = ? WHERE key = ?"
        self._connection.execute(query, (MARK.dump_json(mark).decode(), key))
        for record in map(self.record, added):
            self._connection.execute("INSERT INTO marked VALUES (?, ?)", (record.id, key))
            self._update(record.id, review=self._sum_up(record))

    def swap_step(self, step: Step) -> None:
        """Undo a step or, if it is undone, redo it."""
        query = "UPDATE steps SET is_undone = NOT is_undone WHERE number = ?"
        self._connection.execute(query, (step.number,))
        self._follow_step(step)

    def set_element_notes(self, element: str, notes: ElementNotes) -> None:
        self._connection.execute(
            "INSERT INTO elements VALUES (NULL, ?1, ?2, ?3)"
            " ON CONFLICT (name) DO UPDATE SET findings = ?2, recommendations = ?3",
            (element, notes.findings, notes.recommendations),
        )
        self.note_change()

    def _follow_step(self, step: Step) -> None:
        """Bring up to date what the records of its photos say of their marks."""
        query = "SELECT DISTINCT image FROM marked JOIN marks ON key = mark WHERE step = ?"
        surfaces = {}
        for (record_id,) in self._query(query, (step.number,)):
            if (record := self.find_record(id=record_id)) is None:
                continue
            surfaces[record.group_id or record.id] = record
            self._update(record.id, review=self._sum_up(record))
            if record.content_mark is None and record.file.is_file():
                # Version 1 kept no mark, and a reviewed photo must be known under any name.
                self._update(record.id, content_mark=hash_content(record.file))
        for record in surfaces.values():
            self.expire_surface(record)
        self.note_change()

    def _sum_up(self, record: PhotoRecord) -> str | None:
        rows = self._query(
            "SELECT key, kind FROM marked JOIN marks ON key = mark JOIN steps ON step = number"
            " WHERE marked.image = ? AND NOT is_undone ORDER BY marks.rowid",
            (record.id,),
        )
        marks = (self.read_mark(key) for key, kind in rows if kind == "photo")
        return _sum_up_marks(marks).model_dump_json(exclude_defaults=True) if rows else None


def _sum_up_marks(marks: Iterable[Mark]) -> PhotoReview:
    review = PhotoReview()
    for mark in (one for one in marks if isinstance(one, PhotoMark)):
        review = PhotoReview(
            scale=mark.scale or review.scale,
            is_done=mark.is_done or review.is_done,
            last_scale=mark.last_scale or review.last_scale,
        )
    return review


@contextmanager
def open_review_writer(folder: ResultsFolder) -> Iterator[ReviewWriter]:
    """Make one transaction, even while a run is writing to the folder."""
    with connect_to_edit(folder.root / DATABASE) as connection:
        yield ReviewWriter(connection, folder)


@contextmanager
def mark_published(writer: Writer, locked: Sequence[str]) -> Iterator[None]:
    """Note that the outputs which this block writes show all changes that were made before it.

    That comes last, so that after a kill the next command knows that they are behind. So it does
    if the block leaves names in ``locked``.
    """
    sql, revision = writer.connection, writer.read_revision()
    photos = sql.execute("SELECT id, revision FROM images WHERE mask_is_stale").fetchall()
    yield
    sql.executemany("UPDATE images SET mask_is_stale = 0 WHERE id = ? AND revision = ?", photos)
    writer.set_published(0 if locked else revision)
    writer.commit()
