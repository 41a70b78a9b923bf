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
from cracktrace.batch.frame_choice import FrameChooser
from cracktrace.batch.inputs import Inputs
from cracktrace.batch.options import AnyPath, CheckedOptions, ReportOptions
from cracktrace.batch.previous import PreviousVisit, find_previous, open_previous
from cracktrace.batch.publishing import claim_tables, publish
from cracktrace.batch.removing import remove_photos, restore_photos
from cracktrace.batch.runners import runner_for
from cracktrace.batch.work import Work
from cracktrace.core.errors import CancelledError, CracktraceError, UsageError
from cracktrace.core.numbers import checked_number, is_none
from cracktrace.core.progress import Progress, silent
from cracktrace.core.region import Region
from cracktrace.core.wording import counted, first_few
from cracktrace.export.totals import Totals
from cracktrace.files.writing import describe_lock
from cracktrace.pipeline.jobs import Examiner
from cracktrace.pipeline.plug_in import Detector, name_detector
from cracktrace.pipeline.unused_options import unused_on_mosaic, unused_options
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.plan import adopt_plan
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer, open_writer
from cracktrace.segment.model import ModelLike, bundled_model, load_model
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
    detector: Detector | None = None,
    roi: str | Sequence[float] | None = None,
    sensitivity: float | None = None,
    frame_step: int | None = None,
    overlaps: bool | None = None,
    workers: int | None = None,
    ray: str | None = None,
    overwrite: bool = False,
    previous: AnyPath | None = None,
    progress: Progress = silent,
    cancel: Event | None = None,
    warn: Callable[[str], None] = warnings.warn,
    **options: Unpack[ReportOptions],
) -> Summary:
    """Inspect photos, videos, mosaics and folders of them, and write a results folder.

    The arguments are the options of ``cracktrace inspect``, such as ``mm_per_px`` and
    ``standard``. A photo that cannot be inspected raises nothing: it is listed in the tables and
    in the summary's ``failed``. What is not given of the set-up stays as the folder has it.

    Args:
        detector: Your own model, as an object that gives probability maps. Unless ``workers`` or
            ``ray`` is given, it runs in this process.
        overlaps: Find the photos of an element that overlap, and count their cracks once. A new
            folder does.
        previous: The last visit's results, whose set-up, numbers, scales, rejected lines,
            findings and drawings this one starts from.
        progress: Called with the items done, the items in all, and the latest one's name. The
            search for overlaps then counts anew.
        cancel: Once this is set, the run stops after the photo in hand.
        warn: Told of files and rows that were passed over.

    Raises:
        CancelledError: What was finished is stored and reported, and the same call carries on.
    """
    choices, finding = CheckedOptions(options, warn), _check_finding(roi, sensitivity, overlaps)
    _check_call([model, masks, detector], frame_step, workers, ray)
    paths, masks = _list_paths(inputs), None if masks is None else Path(masks)
    folder = ResultsFolder(Path(out))
    folder.check_usable(read_from=paths if masks is None else [*paths, masks])
    # Given masks are of frames that someone has chosen already.
    chooser = FrameChooser(frame_step or (None if masks is None else 1))
    items = Inputs(paths, folder.root, masks, chooser, warn)
    loaded = None if model is None else load_model(model)
    name = None if detector is None else name_detector(detector)

    def watch(done: int, total: int, note: str) -> None:
        progress(done, total, note)
        if cancel is not None and cancel.is_set() and done < total:
            raise CancelledError(f"The run was cancelled after {done:,} of {total:,} items.")

    folder.root.mkdir(parents=True, exist_ok=True)
    with (
        open_writer(folder) as writer,
        open_previous(writer, Path(previous) if previous else None, warn) as last,
    ):
        set_up = last.lend_set_up(writer.read_run()) if last else writer.read_run()
        run = choices.apply_to(set_up).model_copy(update=finding)
        if loaded is None and masks is None and detector is None:
            loaded = bundled_model(for_roads=run.is_on_road)
        run = _describe_run(run, *((loaded.name, loaded.sha256) if loaded else (name, None)))
        if run.has_track and choices.find_route(run).track is None:
            _refuse_new_files(writer, items)
        run = _choose_frames(chooser, run, choices, items, writer, warn)
        _begin_run(writer, run, items, overwrite, warn)
        reused, with_marker = writer.count(status=Status.OK), run.marker_mm is not None
        examiner = Examiner(
            loaded, run.region, with_marker, run.sensitivity, detector, run.is_on_road, run.lane
        )
        try:
            choices.match_tables(writer)
            writer.commit()
            work = Work(writer, items.masks, with_marker=with_marker)
            with runner_for(examiner, items, work.count, workers, ray) as runner:
                work.run(runner, watch)
            choices.place_frames(writer)
            _search(writer, watch, workers or core_count())
            _start_from(
                last, writer, watch, warn, has_new_photos=writer.count(status=Status.OK) > reused
            )
        except (KeyboardInterrupt, CracktraceError):
            # What was done can be seen meanwhile. The first error is the one to tell.
            with suppress(OSError):
                publish(writer)
            raise
        if frame_step not in (None, 1) and not writer.count(kind=Kind.FRAME):
            warn("`frame_step` applies only to videos, and there is none.")
        _warn_of_unused_options(writer, warn)
        return _summarise(writer, reused, warn)


def _begin_run(
    writer: Writer, run: RunInfo, items: Inputs, overwrite: bool, warn: Callable[[str], None]
) -> None:
    earlier, run = writer.read_run(), claim_tables(run, writer)
    is_redone = earlier.method != run.method and writer.count(status=Status.OK, is_reviewed=False)
    if replaced := adopt_plan(writer, items, run.method, overwrite=overwrite):
        warn(
            f"Set aside, and in no figure: the reviews of {first_few(replaced)}, whose photos have "
            "gone or were replaced. They return with their photos."
        )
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
            "To leave out those that have gone, pass `overwrite`."
        )


def report_again(
    results: AnyPath,
    *,
    remove: Sequence[str] = (),
    restore: Sequence[str] = (),
    previous: AnyPath | None = None,
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
    **options: Unpack[ReportOptions],
) -> Summary:
    """Write a results folder's tables and report again, without the photos or the model.

    The arguments are the options of ``cracktrace report``. Those not given stay as they were.

    Args:
        remove: Photos to take out of every figure. Their reviews are kept, and their files are
            passed over from now on.
        restore: Photos that were removed, to bring back. General views are measured again.
        previous: The last visit's results, as for ``inspect_files``. Both visits' photos are read.
    """
    choices, folder = CheckedOptions(options, warn), ResultsFolder(Path(results))
    folder.check_has_results()
    with (
        open_writer(folder) as writer,
        open_previous(writer, Path(previous) if previous else None, warn) as last,
    ):
        set_up = last.lend_set_up(writer.read_run()) if last else writer.read_run()
        run = claim_tables(choices.apply_to(set_up), writer)
        if (
            options.get("marker_mm")
            and run.marker_mm
            and writer.count(status=Status.OK)
            and not writer.count(was_searched=True)
        ):
            raise UsageError(
                "These photos have not been searched for a marker card. Run the same 'cracktrace "
                "inspect' command with `marker_mm`: it reads the photos again, but runs no model."
            )
        _set_run(writer, _rescale_lane(run, writer, choices, warn))
        remove_photos(writer, remove)
        restore_photos(writer, restore)
        choices.match_tables(writer)
        choices.place_frames(writer)
        _search(writer, progress, core_count())
        _start_from(last, writer, progress, warn, has_new_photos=False)
        if choices.changes_scale:
            _warn_of_unused_options(writer, warn)
        return _summarise(writer, 0, warn)


def list_inputs(
    inputs: AnyPath, out: AnyPath, *, overwrite: bool, warn: Callable[[str], None]
) -> None:
    """Make a results folder list its photos as they are now, without inspecting any."""
    folder, paths = ResultsFolder(Path(out)), _list_paths(inputs)
    folder.check_usable(read_from=paths)
    items = Inputs(paths, folder.root, None, chooser := FrameChooser(None), warn)
    folder.root.mkdir(parents=True, exist_ok=True)
    with open_writer(folder) as writer:
        choices = CheckedOptions({}, warn)
        run = _choose_frames(chooser, writer.read_run(), choices, items, writer, warn)
        _begin_run(writer, run, items, overwrite, warn)
        choices.match_tables(writer)
        writer.commit()


def _choose_frames(
    chooser: FrameChooser,
    run: RunInfo,
    choices: CheckedOptions,
    items: Inputs,
    writer: Writer,
    warn: Callable[[str], None],
) -> RunInfo:
    if (route := choices.find_route(run)).track is None and run.has_track:
        chooser.keep_listed(writer.records(kind=Kind.FRAME))
    return chooser.prepare(run, route, items.list_paths, warn)


def _refuse_new_files(writer: Writer, items: Inputs) -> None:
    """A survey keeps its frames' places, but not the track that would place others."""
    known = {record.file.resolve() for record in (*writer.records(), *writer.removed_records())}
    if new := [printable(path.name) for path in items.list_paths() if path.resolve() not in known]:
        raise UsageError(f"Pass `track` again, to place {first_few(new)} on the road.")


def _rescale_lane(
    run: RunInfo, writer: Writer, choices: CheckedOptions, warn: Callable[[str], None]
) -> RunInfo:
    if run.lane is None or run.plane is not None:
        return run
    if (earlier := writer.read_run().lane) is None or earlier.region != run.lane.region:
        raise UsageError(
            "Cracks are sought within the lane, so give `lane` to 'cracktrace inspect'."
        )
    files = dict.fromkeys(record.file for record in writer.records())
    return FrameChooser(1).prepare(run, choices.find_route(run), files.keys, warn)


def _list_paths(inputs: AnyPath | Sequence[AnyPath]) -> list[Path]:
    return [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]


def _set_run(writer: Writer, run: RunInfo) -> None:
    if run.plane != writer.read_run().plane:  # Other cracks may now be too far off.
        OverlapWriter(writer).expire_masks()
    writer.set_run(run)
    writer.note_change()


def _search(writer: Writer, progress: Progress, threads: int) -> None:
    writer.commit()
    add_missing_features(writer, progress, threads)
    find_overlaps(writer, progress, threads)


def _start_from(
    last: PreviousVisit | None,
    writer: Writer,
    progress: Progress,
    warn: Callable[[str], None],
    *,
    has_new_photos: bool,
) -> None:
    """Photos that are added later are set against the same last visit."""

    def sort_again() -> None:
        CheckedOptions({}, warn).match_tables(writer)
        _search(writer, progress, core_count())

    with open_previous(
        writer, find_previous(writer) if has_new_photos and not last else None, warn
    ) as known:
        if visit := last or known:
            visit.hand_over(writer, progress, sort_again)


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


def _summarise(writer: Writer, reused: int, warn: Callable[[str], None]) -> Summary:
    if (totals := publish(writer)).locked:
        warn(describe_lock(", ".join(totals.locked)))
    return Summary(writer.read_run(), totals, list(writer.records(is_inspected=False)), reused)


def _check_call(
    finders: Sequence[object], frame_step: int | None, workers: int | None, ray: str | None
) -> None:
    if sum(given is not None for given in finders) > 1:
        raise UsageError("Give `model`, `masks` or `detector`, not two of them.")
    if workers is not None and ray is not None:
        raise UsageError("Give `workers` or `ray`, not both.")
    if frame_step is not None:
        checked_number(frame_step, "`frame_step`", (1, 100_000), "frames")
    if workers is not None:
        checked_number(workers, "`workers`", (1, 1024), "processes")


def _check_finding(
    roi: str | Sequence[float] | None, sensitivity: float | None, overlaps: bool | None
) -> dict[str, object]:
    """Return what is given of the settings by which cracks are found."""
    given: dict[str, object] = {} if overlaps is None else {"overlaps": overlaps}
    if roi is not None:
        given["region"] = None if is_none(roi) else Region.parse(roi)
    if sensitivity is not None:
        usual = RunInfo().sensitivity
        given["sensitivity"] = checked_sensitivity(usual if is_none(sensitivity) else sensitivity)
    return given


def _describe_run(run: RunInfo, model: str | None, sha256: str | None) -> RunInfo:
    run = run.model_copy(update={"model": model and printable(model), "model_sha256": sha256})
    finder = run.model_sha256 or run.model
    method: list[object] = [
        version("cracktrace"),
        finder,
        run.sensitivity,
        run.region and astuple(run.region),
    ]
    if run.is_on_road:
        method.append(["road", run.lane and astuple(run.lane.region)])
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    return run.model_copy(
        update={"started": started, "version": version("cracktrace"), "method": json.dumps(method)}
    )
