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
from typing import Any, TypeAlias

from cracktrace.batch.choices import Choices
from cracktrace.batch.inputs import Inputs
from cracktrace.batch.runners import runner_for
from cracktrace.batch.working import Work, unfinished
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.progress import Progress, silent
from cracktrace.core.region import Region
from cracktrace.core.wording import first_few
from cracktrace.export.outputs import claim_tables, write_outputs
from cracktrace.export.totals import Totals
from cracktrace.pipeline.jobs import Examiner
from cracktrace.pipeline.unused_options import unused_on_mosaic, unused_options
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import Model, ModelLike, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.discovery import printable
from cracktrace.store.database import (
    IS_MOSAIC,
    WAS_SEARCHED_FOR_MARKER,
    Database,
    ImageRow,
    open_database,
)
from cracktrace.store.folder import DATABASE, ResultsFolder
from cracktrace.store.plan import adopt_plan
from cracktrace.store.run_info import RunInfo

AnyPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Summary:
    """``reused`` counts the photos whose results an earlier run had stored."""

    run: RunInfo
    totals: Totals
    failed: list[ImageRow]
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
    sensitivity: float | str = DEFAULT_SENSITIVITY,
    frame_step: int = 1,
    workers: int | None = None,
    ray: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
    **options: Any,
) -> Summary:
    """Inspect photos, videos, mosaics and folders of them, and write a results folder.

    The arguments are the options of ``cracktrace inspect``, such as ``mm_per_px`` and
    ``standard``. A photo that cannot be inspected raises nothing: it is listed in the tables and
    in the summary's ``failed``.

    Args:
        warn: Told of files and rows that were passed over.
    """
    choices, region = Choices(options, warn), None if roi is None else Region.typed(roi)
    _check_call(model, masks, frame_step, workers, ray)
    sensitivity = checked_sensitivity(sensitivity)
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    masks = None if masks is None else Path(masks)
    folder = ResultsFolder(Path(out))
    folder.check_usable(read_from=paths if masks is None else [*paths, masks])
    items = Inputs(paths, folder.root, masks, frame_step, warn)
    loaded = load_model(model) if masks is None else None
    run = choices.laid_over(_new_run(loaded, region, sensitivity))

    folder.root.mkdir(parents=True, exist_ok=True)
    with open_database(folder.root / DATABASE) as database:
        earlier = database.run()
        if is_same := earlier.method == run.method:
            run = run.model_copy(update={"started": earlier.started})
        elif database.count("error IS NULL") and not database.count("review IS NOT NULL"):
            warn("The model, its settings or cracktrace has changed, so all is inspected again.")
        run = claim_tables(run, earlier, folder)
        where = unfinished(with_marker=run.marker_mm is not None)
        if run.marker_mm is not None:
            _refuse_marker_after_review(database)
        adopt_plan(database, folder, items, keep_results=is_same, overwrite=overwrite)
        database.set_run(run)
        database.commit()

        reused = database.count("error IS NULL")
        examiner = Examiner(loaded, region, run.marker_mm is not None, sensitivity)
        try:
            choices.match_tables(database, afresh=True)
            with runner_for(examiner, items, database.count(where), workers, ray) as runner:
                Work(database, folder, items.masks, where).run(runner, progress)
            choices.place_frames(database, afresh=True)
        except (KeyboardInterrupt, CracktraceError):
            # What was done can be seen meanwhile. The first error is the one to tell.
            with suppress(OSError):
                database.commit()
                write_outputs(database, folder)
            raise
        if frame_step != 1 and not database.count("frame IS NOT NULL"):
            warn("`frame_step` applies only to videos, and there is none.")
        _warn_of_unused_options(database, warn)
        return _summary(database, folder, reused)


def report_again(
    results: AnyPath, *, warn: Callable[[str], None] = warnings.warn, **options: Any
) -> Summary:
    """Write a results folder's tables and report again, without the photos or the model.

    The arguments are the options of ``cracktrace report``. Those not given stay as they were.
    """
    choices, folder = Choices(options, warn), ResultsFolder(Path(results))
    with folder.finished_results() as database:
        earlier = database.run()
        run = claim_tables(choices.laid_over(earlier), earlier, folder)
        if run.marker_mm and not database.count(WAS_SEARCHED_FOR_MARKER):
            _refuse_marker_after_review(database)
            raise UsageError(
                "These photos have not been searched for a marker card. Run the same 'cracktrace "
                "inspect' command with `marker_mm`: it reads the photos again, but runs no model."
            )
        database.set_run(run)
        choices.match_tables(database, afresh=False)
        choices.place_frames(database, afresh=False)
        if choices.changes_scale:
            _warn_of_unused_options(database, warn)
        return _summary(database, folder, reused=0)


def _warn_of_unused_options(database: Database, warn: Callable[[str], None]) -> None:
    run, has_any_map = database.run(), False
    scaling = run.assessor.scaling
    names: dict[str, list[str]] = {}
    for row in database.images(f"error IS NULL AND {IS_MOSAIC}"):
        has_map = row.photo_facts().map is not None
        has_any_map |= has_map
        for sentence in unused_on_mosaic(scaling, has_region=bool(run.region), has_map=has_map):
            names.setdefault(sentence, []).append(row.name)
    for sentence, mosaics in names.items():
        warn(f"{first_few(mosaics)}: {sentence}")
    has_masks = run.model is None
    for sentence in unused_options(
        scaling, run.sensitivity, has_masks=has_masks, has_map=has_any_map
    ):
        warn(sentence)


def _summary(database: Database, folder: ResultsFolder, reused: int) -> Summary:
    database.commit()
    totals = write_outputs(database, folder)
    return Summary(database.run(), totals, list(database.images("error IS NOT NULL")), reused)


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


def _new_run(model: Model | None, region: Region | None, sensitivity: float) -> RunInfo:
    sha256 = None if model is None else model.sha256
    method = [version("cracktrace"), sha256, sensitivity, region and astuple(region)]
    return RunInfo(
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        version=version("cracktrace"),
        model=None if model is None else printable(model.name),
        model_sha256=sha256,
        region=region,
        sensitivity=sensitivity,
        method=json.dumps(method),
    )


def _refuse_marker_after_review(database: Database) -> None:
    """The search takes away what was traced on the card, and numbers the cracks anew."""
    if database.count(f"review IS NOT NULL AND ({unfinished(with_marker=True)})"):
        raise UsageError(
            "Searching for a marker card would replace the results of reviewed photos, so nothing "
            "was changed. Inspect them into another `out`, or set each photo's scale in "
            "'cracktrace review' from two corners of the card."
        )
