"""Many photos into a results folder. The same call carries a stopped run on."""

import json
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Unpack

from cracktrace.batch.features import add_missing_features
from cracktrace.batch.inputs import Inputs
from cracktrace.batch.options import AnyPath, CheckedOptions, ReportOptions
from cracktrace.batch.publishing import claim_tables, publish
from cracktrace.batch.runners import runner_for
from cracktrace.batch.work import Work
from cracktrace.core.errors import CancelledError, CracktraceError, UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.progress import Progress, silent
from cracktrace.core.region import Region
from cracktrace.core.wording import counted, first_few
from cracktrace.export.totals import Totals
from cracktrace.pipeline.jobs import Examiner
from cracktrace.pipeline.unused_options import unused_on_mosaic, unused_options
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.plan import adopt_plan
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer, open_writer
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import Model, ModelLike, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.discovery import printable
from cracktrace.sources.originals import Kind
from cracktrace.survey.search import find_overlaps
from cracktrace.workers.local import core_count


@dataclass(frozen=True, slots=True)
class Summary:
    """``reused`` counts the photos whose results an earlier run had stored."""

    run: RunInfo
    totals: Totals
    failed: list[PhotoRecord]
    reused: int

    @property
    def inspected(self) -> int:
        return self.totals.inspected

    @property
    def cracks(self) -> int:
        return self.totals.cracks


def inspect_files(
    inputs: AnyPath | Sequence[AnyPath],
    out: AnyPath,
    *,
    model: ModelLike | None = None,
    masks: AnyPath | None = None,
    roi: str | Sequence[float] | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    frame_step: int = 1,
    overlaps: bool = True,
    workers: int | None = None,
    ray: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    cancel: Event | None = None,
    warn: Callable[[str], None] = warnings.warn,
    **options: Unpack[ReportOptions],
) -> Summary:
    """Inspect photos, videos, mosaics and folders of them, and write a results folder.

    The arguments are the options of ``cracktrace inspect``, such as ``mm_per_px`` and
    ``standard``. A photo that cannot be inspected raises nothing: it is listed in the tables and
    in the summary's ``failed``.

    Args:
        overlaps: Find the photos of an element that overlap, and count their cracks once.
        progress: Called with the items done, the items in all, and the latest one's name. The
            search for overlaps then counts anew.
        cancel: Once this is set, the run stops after the photo in hand.
        warn: Told of files and rows that were passed over.

    Raises:
        CancelledError: What was finished is stored and reported, and the same call carries on.
    """
    choices, region = CheckedOptions(options, warn), None if roi is None else Region.parse(roi)
    _check_call(model, masks, frame_step, workers, ray)
    sensitivity = checked_sensitivity(sensitivity)
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    masks = None if masks is None else Path(masks)
    folder = ResultsFolder(Path(out))
    folder.check_usable(read_from=paths if masks is None else [*paths, masks])
    items = Inputs(paths, folder.root, masks, frame_step, warn)
    loaded = load_model(model) if masks is None else None
    run = choices.apply_to(_new_run(loaded, region, sensitivity, overlaps))

    def watch(done: int, total: int, note: str) -> None:
        progress(done, total, note)
        if cancel is not None and cancel.is_set() and done < total:
            raise CancelledError(f"The run was cancelled after {done:,} of {total:,} items.")

    folder.root.mkdir(parents=True, exist_ok=True)
    with open_writer(folder) as writer:
        _begin_run(writer, run, items, overwrite, warn)
        reused, with_marker = writer.count(status=Status.OK), run.marker_mm is not None
        examiner = Examiner(loaded, region, with_marker, sensitivity)
        try:
            choices.match_tables(writer, afresh=True)
            writer.commit()
            work = Work(writer, items.masks, with_marker=with_marker)
            with runner_for(examiner, items, work.count, workers, ray) as runner:
                work.run(runner, watch)
            choices.place_frames(writer, afresh=True)
            _search(writer, watch, workers or core_count())
        except (KeyboardInterrupt, CracktraceError):
            # What was done can be seen meanwhile. The first error is the one to tell.
            with suppress(OSError):
                publish(writer)
            raise
        if frame_step != 1 and not writer.count(kind=Kind.FRAME):
            warn("`frame_step` applies only to videos, and there is none.")
        _warn_of_unused_options(writer, warn)
        return _summarise(writer, reused)


def _begin_run(
    writer: Writer, run: RunInfo, items: Inputs, overwrite: bool, warn: Callable[[str], None]
) -> None:
    earlier, run = writer.read_run(), claim_tables(run, writer)
    is_redone = earlier.method != run.method and writer.count(status=Status.OK, is_reviewed=False)
    adopt_plan(writer, items, run.method, overwrite=overwrite)
    started = earlier.started if earlier.method == run.method else run.started
    last_id = writer.read_run().last_image_id
    _set_run(writer, run.model_copy(update={"started": started, "last_image_id": last_id}))
    writer.commit()
    if is_redone:
        warn("The model, its settings or cracktrace has changed, so photos are inspected again.")
    if kept := [record.name for record in writer.records(is_kept=True)]:
        warn(
            f"The results of {counted(len(kept), 'reviewed photo')} stay as they are, although the "
            f"files or the model have changed: {first_few(kept)}. They count in the totals. "
            "For results without them, choose another `out`."
        )


def report_again(
    results: AnyPath,
    *,
    warn: Callable[[str], None] = warnings.warn,
    **options: Unpack[ReportOptions],
) -> Summary:
    """Write a results folder's tables and report again, without the photos or the model.

    The arguments are the options of ``cracktrace report``. Those not given stay as they were.
    """
    choices, folder = CheckedOptions(options, warn), ResultsFolder(Path(results))
    folder.check_has_results()
    with open_writer(folder) as writer:
        run = claim_tables(choices.apply_to(writer.read_run()), writer)
        if run.marker_mm and not writer.count(was_searched=True):
            raise UsageError(
                "These photos have not been searched for a marker card. Run the same 'cracktrace "
                "inspect' command with `marker_mm`: it reads the photos again, but runs no model."
            )
        _set_run(writer, run)
        choices.match_tables(writer, afresh=False)
        choices.place_frames(writer, afresh=False)
        if choices.changes_elements:
            _search(writer, silent, core_count())
        if choices.changes_scale:
            _warn_of_unused_options(writer, warn)
        return _summarise(writer, reused=0)


def _set_run(writer: Writer, run: RunInfo) -> None:
    if run.plane != writer.read_run().plane:  # Other cracks may now be too far off.
        OverlapWriter(writer).expire_masks()
    writer.set_run(run)


def _search(writer: Writer, progress: Progress, threads: int) -> None:
    writer.commit()
    add_missing_features(writer, progress, threads)
    find_overlaps(writer, progress, threads)


def _warn_of_unused_options(writer: Writer, warn: Callable[[str], None]) -> None:
    run, has_any_map = writer.read_run(), False
    scaling = run.assessor.scaling
    names: dict[str, list[str]] = {}
    for record in writer.records(status=Status.OK, kind=Kind.MOSAIC):
        has_map = record.read_facts().map is not None
        has_any_map |= has_map
        for sentence in unused_on_mosaic(scaling, has_region=bool(run.region), has_map=has_map):
            names.setdefault(sentence, []).append(record.name)
    for sentence, mosaics in names.items():
        warn(f"{first_few(mosaics)}: {sentence}")
    has_masks = run.model is None
    for sentence in unused_options(
        scaling, run.sensitivity, has_masks=has_masks, has_map=has_any_map
    ):
        warn(sentence)


def _summarise(writer: Writer, reused: int) -> Summary:
    totals = publish(writer)
    return Summary(writer.read_run(), totals, list(writer.records(is_inspected=False)), reused)


def _check_call(
    model: object, masks: object, frame_step: int, workers: int | None, ray: str | None
) -> None:
    if model is not None and masks is not None:
        raise UsageError("Give `model` or `masks`, not both.")
    if workers is not None and ray is not None:
        raise UsageError("Give `workers` or `ray`, not both.")
    checked_number(frame_step, "`frame_step`", (1, 100_000), "frames")
    if workers is not None:
        checked_number(workers, "`workers`", (1, 1024), "processes")


def _new_run(
    model: Model | None, region: Region | None, sensitivity: float, overlaps: bool
) -> RunInfo:
    sha256 = None if model is None else model.sha256
    method = [version("cracktrace"), sha256, sensitivity, region and astuple(region)]
    return RunInfo(
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        version=version("cracktrace"),
        model=None if model is None else printable(model.name),
        model_sha256=sha256,
        region=region,
        sensitivity=sensitivity,
        overlaps=overlaps,
        method=json.dumps(method),
    )
