"""A whole mosaic: its tiles as jobs, and their results as one."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cracktrace.core.arrays import Mask
from cracktrace.core.errors import ImageError
from cracktrace.core.outcome import Outcome
from cracktrace.pipeline.stitching import stitched
from cracktrace.pipeline.tiles import TileJob, examine_tile, tile_grid
from cracktrace.segment.segmenter import Segmenter
from cracktrace.sources.decoding import MAX_PIXELS
from cracktrace.sources.mosaic import Mosaic, mask_windows, opened
from cracktrace.sources.photo import ImageLike


def tile_jobs(
    image_id: int, name: str, mosaic: Mosaic, mask: ImageLike | None, finished: Container[int] = ()
) -> Iterator[TileJob]:
    read_mask = None if mask is None else mask_windows(mask, mosaic)
    for number, (rows, columns) in enumerate(tile_grid(mosaic)):
        if number not in finished:
            job = TileJob(image_id, name, mosaic, number, rows, columns)
            yield job if read_mask is None else replace(job, mask=read_mask(*job.window))


def join_tiles(mosaic: Mosaic, tiles: Callable[[], Iterable[bytes]], mask_path: Path) -> Outcome:
    outcome = stitched(mosaic, tiles, mask_path)
    return replace(outcome, facts=replace(outcome.facts, map_fault=mosaic.map_fault))


def examine_mosaic(
    mosaic: Mosaic, segmenter: Segmenter | None, mask: ImageLike | None
) -> tuple[Outcome, Mask]:
    """Examine every tile in this process, and return the whole mask too."""
    if mosaic.width_px * mosaic.height_px > MAX_PIXELS:
        raise ImageError(
            f"The mosaic is over {MAX_PIXELS // 1_000_000} megapixels, too large to return its "
            "mask. Use cracktrace.inspect_files."
        )
    tiles = [examine_tile(job, segmenter) for job in tile_jobs(0, mosaic.path.name, mosaic, mask)]
    with TemporaryDirectory() as folder:
        mask_path = Path(folder, "mask.tif")
        outcome = join_tiles(mosaic, lambda: tiles, mask_path)
        with opened(mask_path) as file:
            return outcome, file.read(1) > 0
