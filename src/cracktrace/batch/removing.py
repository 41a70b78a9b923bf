"""Taking photos out of a results folder's figures, and bringing them back."""

from collections.abc import Iterable, Mapping, Sequence

from cracktrace.core.errors import UsageError
from cracktrace.core.wording import first_few
from cracktrace.files.photo_rows import PhotoRows
from cracktrace.files.spreadsheet import Row
from cracktrace.pipeline.pictures import encode_preview
from cracktrace.results.documents import CAPTIONS
from cracktrace.results.handing_on import hand_on_edits
from cracktrace.results.originals import open_original
from cracktrace.results.plan import set_aside
from cracktrace.results.reading import Results
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.writer import Writer
from cracktrace.sources.discovery import printable
from cracktrace.sources.photo import read_photo


def remove_photos(writer: Writer, names: Sequence[str]) -> None:
    for record in _find_named(writer, "remove", names, writer.records()):
        _exclude(writer, record)


def restore_photos(writer: Writer, names: Sequence[str]) -> None:
    removed = [record for record in writer.removed_records() if record.is_excluded]
    for record in _find_named(writer, "restore", names, removed):
        if writer.count(name=record.name) or writer.count(mask=record.mask):
            raise UsageError(
                f"Another photo has taken the name of {record.name}. Rename that first."
            )
        writer.bring_back(record.id)
        CAPTIONS.write(writer, {record.name: None})
        writer.set_attachment(f"view {record.name}", None)


def keep_general_views(writer: Writer, captions: Mapping[str, str]) -> None:
    """Set photos aside to be shown with their captions, and not measured."""
    shown = CAPTIONS.read(writer)
    for name, caption in captions.items():
        views = (record for record in writer.removed_records() if record.name in shown)
        for record in _find_named(writer, "show", [name], [*writer.records(), *views]):
            if record.name not in shown:
                is_read = record.status == Status.OK  # Until then, its size is not known.
                rgb = (
                    open_original(record, None).read_overview()
                    if is_read
                    else read_photo(record.file)
                )
                writer.set_attachment(f"view {record.name}", encode_preview(rgb))
                _exclude(writer, record)
            CAPTIONS.write(writer, {record.name: printable(caption.strip())})


def _exclude(writer: Writer, record: PhotoRecord) -> None:
    if record.group_id is not None and record.status == Status.OK:
        surface = Results(writer, writer.folder).read_surface(record.image_id)
        hand_on_edits(ReviewWriter(writer.connection, writer.folder), surface, record.id)
    set_aside(writer, writer.record(record.id), is_excluded=True)


def _find_named(
    writer: Writer, option: str, names: Sequence[str], records: Iterable[PhotoRecord]
) -> list[PhotoRecord]:
    if not names:
        return []
    by_id = {record.id: record for record in records}
    listed = [names] if isinstance(names, str) else names
    table = PhotoRows([Row({"photo": name}, f"`{option}`") for name in listed])
    found = [by_id[key] for key, _ in table.matches(by_id.values())]
    if unknown := table.unmatched():
        raise UsageError(f"{writer.folder.root} has no photo to {option}: {first_few(unknown)}.")
    return found
