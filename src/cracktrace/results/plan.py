"""Setting a run's inputs against what the folder holds. The lists stay in SQLite, not in memory.

A photo is known by its content, so it keeps its result under another name. A reviewed result is
never deleted: one that leaves the figures is set aside, and returns with its photo.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.names import element_of, fold_case
from cracktrace.core.wording import counted
from cracktrace.results.mask_names import name_masks
from cracktrace.results.masks import read_outlines
from cracktrace.results.matching import (
    PlannedItem,
    is_same_picture,
    keep_reviewed,
    match_inputs,
    planned_for,
    split_stamp,
)
from cracktrace.results.records import PENDING_ERROR, SCALING, PhotoRecord, Status, relate
from cracktrace.results.writer import Writer
from cracktrace.sources.originals import Original

_MOST_NAMED = 5


def adopt_plan(
    writer: Writer, items: Iterable[PlannedItem], method: str, *, overwrite: bool
) -> list[str]:
    """Make the database list these items, keeping the results of those that are unchanged.

    Nothing is deleted until it is sure that no one else's file is in the way. A result that this
    run cannot make again is dropped only with ``overwrite``. Return the names of the reviewed
    photos that were set aside.
    """
    match_inputs(writer, items)
    if not overwrite:
        keep_reviewed(writer)
    name_masks(writer.connection)
    _refuse_foreign_masks(writer)
    if not overwrite:
        _refuse_to_drop(writer)

    for record in writer.records(is_reviewed=True):
        store_outlines(writer, record)
    writer.commit()
    earlier = writer.read_run()
    writer.folder.remove_outputs(earlier.tables)
    writer.folder.make_folders()
    scaling = SCALING.dump_json(earlier.assessor.scaling).decode()
    writer.begin()
    writer.note_change()
    gone = [r for r in writer.records(is_reviewed=True) if planned_for(writer, r) is None]
    for record in gone:
        set_aside(writer, record, is_excluded=False)
    for record in (r for r in writer.removed_records() if planned_for(writer, r) is not None):
        writer.bring_back(record.id)
    for record in writer.records():
        _update_record(writer, record, method, scaling)
    _insert_records(writer, method)
    return [record.name for record in gone]


def set_aside(writer: Writer, record: PhotoRecord, *, is_excluded: bool) -> None:
    store_outlines(writer, record)
    if record.status != Status.FAILED:
        writer.folder.remove_pictures(record)
    writer.set_aside(record, is_excluded=is_excluded)


def store_outlines(writer: Writer, record: PhotoRecord) -> None:
    """Call it before a mask file goes: versions 1 and 2 kept the outlines only there."""
    outlines = read_outlines(writer, writer.folder, record, writer.sightings(record))
    writer.add_outlines(record.id, outlines)


def _refuse_foreign_masks(writer: Writer) -> None:
    sql = writer.connection
    for record in writer.records():
        # A pending photo may have its mask already, or still.
        if record.status != Status.FAILED:
            sql.execute("INSERT OR IGNORE INTO owned VALUES (?)", (fold_case(record.mask),))
    for (mask,) in sql.execute("SELECT mask FROM planned"):
        if not sql.execute("SELECT 1 FROM owned WHERE key = ?", (fold_case(mask),)).fetchone():
            writer.folder.refuse_existing([mask])


def _refuse_to_drop(writer: Writer) -> None:
    """Stop if a photo with a result has moved, is left out, or can no longer be read."""
    is_readable: dict[bytes, bool] = {}
    count, examples = 0, []
    for record in writer.records(status=Status.OK, is_reviewed=False):
        planned = planned_for(writer, record)
        if planned is None:
            cause = "not among this run's inputs"
        elif planned["error"] is not None:
            cause = planned["error"].rstrip(".")
        elif is_same_picture(record, planned):
            continue
        else:
            if record.path not in is_readable:  # One frame stands for its video.
                is_readable[record.path] = _is_readable(record)
            if is_readable[record.path]:
                continue
            cause = "it can no longer be read"
        count += 1
        if count <= _MOST_NAMED:
            examples.append(f"{record.source if record.frame is None else record.name} ({cause})")
    if count:
        raise UsageError(
            f"{writer.folder.root} holds results for {counted(count, 'photo')} that this run would "
            f"delete: {', '.join(examples)}{', ...' if count > _MOST_NAMED else ''}. No result "
            "was changed. Restore the inputs, choose another `out`, or pass `overwrite` to drop "
            "them."
        )


def _is_readable(record: PhotoRecord) -> bool:
    try:
        Original(record.source_at(record.file))
    except (CracktraceError, OSError):
        return False
    return True


def _update_record(writer: Writer, record: PhotoRecord, method: str, earlier_scaling: str) -> None:
    sql, folder, planned = writer.connection, writer.folder, planned_for(writer, record)
    has_files = record.status != Status.FAILED
    if planned is None:
        if has_files:
            folder.remove_pictures(record)
        writer.delete_result(record.id)
        sql.execute("DELETE FROM images WHERE id = ?", (record.id,))
        return
    is_current = (
        is_same_picture(record, planned)
        and split_stamp(planned["stamp"]).of_others == split_stamp(record.stamp).of_others
        and record.method == method
        and not (planned["error"] or planned["is_absent"])
    )
    is_kept = record.review is not None and not is_current
    if is_kept or (is_current and record.status == Status.OK):
        if planned["mask"] != record.mask:
            folder.remove_mask(record)
        has_mask = planned["mask"] == record.mask and (folder.root / record.mask).is_file()
        if not has_mask or folder.lacks_preview(replace(record, sequence=planned["sequence"])):
            writer.set_mask_stale(record.id, True)
    else:
        if has_files:
            folder.remove_pictures(record)
        if not is_current:
            sql.execute("DELETE FROM tiles WHERE image = ?", (record.id,))
        if planned["error"]:
            writer.set_failed(record.id, planned["error"])
        else:
            writer.set_pending(record.id)  # What failed is tried again.
    sql.execute(
        "UPDATE images SET name = ?, source = ?, path = ?, mask = ?, stamp = ?, method = ?,"
        " is_kept = ?, own_scaling = ? WHERE id = ?",
        (
            *(planned[column] for column in ("name", "source", "path", "mask")),
            *((record.stamp, record.method) if is_kept else (planned["stamp"], method)),
            is_kept,
            (record.own_scaling or earlier_scaling) if planned["is_absent"] else None,
            record.id,
        ),
    )


def _insert_records(writer: Writer, method: str) -> None:
    """Put the stored records in the new order, and add the rest under ids never given before."""
    sql, run = writer.connection, writer.read_run()
    sql.execute("UPDATE images SET sequence = (SELECT sequence FROM planned WHERE id = images.id)")
    last_id = run.last_image_id
    sql.create_function("element_of", 3, element_of)
    added = sql.execute(
        "INSERT INTO images (id, position, sequence, name, source, path, kind, frame, stamp, mask,"
        " method, was_searched, element, status, error)"
        " SELECT :last + row_number() OVER own, :last + row_number() OVER own, sequence, name,"
        " source, path, kind, frame, stamp, mask, :method, 0, element_of(name, source, frame),"
        " iif(error IS NULL, 'pending', 'failed'), coalesce(error, :pending)"
        " FROM planned WHERE id IS NULL WINDOW own AS (ORDER BY sequence)",
        {"last": last_id, "method": method, "pending": PENDING_ERROR},
    ).rowcount
    writer.set_run(run.model_copy(update={"last_image_id": last_id + added}))
    sql.create_function("relate", 1, partial(relate, root=writer.folder.root))
    sql.execute("UPDATE images SET relative_path = relate(path)")
