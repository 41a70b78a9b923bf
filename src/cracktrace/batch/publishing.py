"""Bringing a folder's masks, tables and report up to date with its database."""

from collections.abc import Container, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from cracktrace.core.errors import ImageError
from cracktrace.export.blocks import TruthTable
from cracktrace.export.outputs import optional_tables, write_outputs
from cracktrace.export.totals import Totals
from cracktrace.pipeline.pictures import encode_preview
from cracktrace.results.documents import LISTED
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.masks import write_mask
from cracktrace.results.originals import open_original
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.photo import Photo
from cracktrace.results.plan import store_outlines
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.review_writer import mark_published
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer
from cracktrace.survey.groups import update_groups
from cracktrace.survey.road import Road
from cracktrace.workers.local import core_count


def claim_tables(run: RunInfo, writer: Writer) -> RunInfo:
    """Note the optional tables that this run may write, unless someone's file has such a name."""
    wanted, owned = optional_tables(run), writer.read_run().tables
    writer.folder.refuse_existing([name for name in wanted if name not in owned])
    left = [name for name in owned if (writer.folder.root / name).exists()]
    return run.model_copy(update={"tables": tuple(dict.fromkeys(wanted + left))})


def publish(writer: Writer, truth: TruthTable | None = None) -> Totals:
    run, results = claim_tables(writer.read_run(), writer), Results(writer, writer.folder)
    writer.set_run(run)
    writer.commit()
    update_groups(writer, results)
    if (road := Road.read(results)) is not None:
        run = run.model_copy(update={"deciding_frames": road.list_deciding_frames()})
        writer.set_run(run)
    locked: list[str] = []
    with mark_published(writer, locked), ThreadPoolExecutor(core_count()) as pool:
        writer.folder.make_folders()
        refresh = partial(_write_masks, writer.folder, _list_stale(writer), pool)
        outputs = write_outputs(results, road, refresh, truth)
        locked += outputs.totals.locked
        writer.set_run(run.model_copy(update={"tables": tuple(outputs.tables)}))
        OverlapWriter(writer).set_element_summaries(outputs.elements)
        writer.set_summaries(outputs.photos)
        outputs.numbering.store(writer)
        LISTED.replace(writer, outputs.listed)
    return outputs.totals


def _list_stale(writer: Writer) -> set[int]:
    """Return whose masks are out of date, once the outlines that only those hold are stored."""
    for record in writer.records(status=Status.OK, mask_is_stale=True, has_outlines=False):
        store_outlines(writer, record)
        writer.commit()
    return {record.id for record in writer.records(status=Status.OK, mask_is_stale=True)}


def _write_masks(
    folder: ResultsFolder, stale: Container[int], pool: Executor, photos: Iterable[Photo]
) -> None:
    """Other threads compress the masks, while this one outlines the next."""
    writing = []
    for photo in (one for one in photos if one.record.id in stale):
        record = photo.record
        writing.append(
            pool.submit(write_mask, folder, record, photo.outline, photo.size_px, photo.facts)
        )
        if folder.lacks_preview(record):
            with suppress(ImageError):  # The photo has gone too, and the report shows a blank.
                rgb = open_original(record, None).read_overview()
                is_large = bool(photo.cracks or record.group_id)
                folder.write_preview(record.id, encode_preview(rgb, has_cracks=is_large))
    for future in writing:
        future.result()
