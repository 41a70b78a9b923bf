"""Features for the photos that were inspected while nothing could overlap them."""

from concurrent.futures import ThreadPoolExecutor

from cracktrace.core.errors import ImageError
from cracktrace.core.progress import Progress
from cracktrace.pipeline.pictures import encode_preview
from cracktrace.registration.features import MIN_PIXELS, find_features
from cracktrace.results.originals import find_original
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.writer import Writer
from cracktrace.sources.originals import Kind
from cracktrace.sources.photo import read_photo

# Each thread holds a whole photo.
_MOST_THREADS = 4


def add_missing_features(writer: Writer, progress: Progress, threads: int) -> None:
    """Read those photos again, without the model. One that has gone stays unsearched."""
    records = [
        record
        for element in writer.searched_elements()
        for record in writer.records(
            element=element, status=Status.OK, kind=Kind.PHOTO, has_features=False
        )
        if record.size_px[0] * record.size_px[1] >= MIN_PIXELS
        if not record.read_facts().is_panorama
    ]
    threads = min(threads, _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        for done in range(0, len(records), threads):
            batch = records[done : done + threads]
            progress(done, len(records), batch[0].name)
            for record, found in zip(batch, list(pool.map(_describe, batch)), strict=True):
                if found is not None:
                    features, preview = found
                    writer.folder.write_preview(record.id, preview)
                    writer.set_features(record.id, features)
            writer.commit()


def _describe(record: PhotoRecord) -> tuple[bytes, bytes] | None:
    """Return a photo's features, and a preview that is large enough for a map."""
    try:
        rgb = read_photo(find_original(record, None))
    except ImageError:
        return None
    is_same = rgb.shape[1::-1] == record.size_px
    return (find_features(rgb).to_bytes(), encode_preview(rgb)) if is_same else None
