"""From the files and folders that a user names to the items of a run."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cracktrace.batch.frame_choice import FrameChooser
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.wording import first_few
from cracktrace.results.folder import is_our_output
from cracktrace.results.matching import PlannedItem
from cracktrace.sources.decoding import IMAGE_SUFFIXES, RAW_ADVICE, RAW_SUFFIXES
from cracktrace.sources.discovery import PhotoFile, find_photos, printable, walk_photos
from cracktrace.sources.georeference import sidecar_files
from cracktrace.sources.mosaic import mosaic_pixels
from cracktrace.sources.originals import Kind, PictureSource
from cracktrace.sources.pairing import MaskFolder, is_named_as_mask
from cracktrace.sources.telemetry import find_log
from cracktrace.sources.video import VIDEO_SUFFIXES, frame_stamps

_SEVERAL_TILES_PX2 = 5_000_000


class Inputs:
    """Walks the inputs as it is iterated, so that a million frames are never held at once."""

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        masks: Path | None,
        chooser: FrameChooser,
        warn: Callable[[str], None],
    ) -> None:
        self._paths, self._chooser, self._warn = paths, chooser, warn
        self._out, self._masks_path = out.resolve(), masks and masks.resolve()
        self._others: Counter[str] = Counter()
        self._clips: list[Path] = []
        self._is_out_skipped = False
        self.masks: MaskFolder | None = None
        self.total_bytes = self.largest_bytes = 0
        self.is_heavy = False

        files = self._files()
        first = next(files, None)
        if first is None:
            self._tell_what_was_passed_over()
            raise UsageError(
                f"There are no photos in {', '.join(map(str, paths))}. "
                "cracktrace reads JPEG, PNG, TIFF, BMP, WebP, AVIF, HEIC and video."
            )
        self._items: Iterator[PlannedItem] = (
            i for f in chain([first], files) for i in self._plan_file(f)
        )
        if masks is not None:
            self._items = iter(self._with_masks(list(self._items), masks))

    def __iter__(self) -> Iterator[PlannedItem]:
        yield from self._items
        self._tell_what_was_passed_over()

    def list_paths(self) -> Iterator[Path]:
        """Walk the files once more, and tell nothing of them."""
        return (file.path for file in self._files(is_telling=False))

    def _files(self, *, is_telling: bool = True) -> Iterator[PhotoFile]:
        def skip_folder(folder: Path) -> bool:
            self._is_out_skipped |= folder.resolve() == self._out
            return folder.resolve() in (self._out, self._masks_path) or is_our_output(folder)

        masks_lie_beside = self._masks_path in [path.resolve() for path in self._paths]
        files = walk_photos(
            self._paths,
            suffixes=IMAGE_SUFFIXES | VIDEO_SUFFIXES,
            skip_folder=skip_folder,
            on_other=self._count_other if is_telling else lambda _: None,
            on_clip=self._clips.append if is_telling else lambda _: None,
        )
        return (file for file in files if not (masks_lie_beside and is_named_as_mask(file.name)))

    def _count_other(self, path: Path) -> None:
        self._others[_kind(path)] += 1

    def _note_sidecars(self, sidecars: Sequence[Path]) -> str:
        """Count these files as used, and return what they add to their picture's stamp."""
        self._others.subtract(map(_kind, sidecars))
        return "".join(f"+{_stamp(path)[0].replace(' ', '+')}" for path in sidecars)

    def _plan_file(self, file: PhotoFile) -> Iterator[PlannedItem]:
        stamp, size = _stamp(file.path)
        self.total_bytes += size
        if file.path.suffix.lower() not in VIDEO_SUFFIXES:
            pixels = mosaic_pixels(file.path)
            self.is_heavy |= pixels > _SEVERAL_TILES_PX2
            self.largest_bytes = max(self.largest_bytes, size)
            if pixels:
                stamp += self._note_sidecars(sidecar_files(file.path))
            yield PlannedItem(
                file.name, PictureSource(file.path, Kind.MOSAIC if pixels else Kind.PHOTO), stamp
            )
            return
        if log := find_log(file.path):
            stamp += self._note_sidecars([log])
        try:
            frames, lost = frame_stamps(file.path)
            numbers = self._chooser.choose(file.path, frames)
        except CracktraceError as error:
            yield PlannedItem(
                file.name, PictureSource(file.path), stamp, error=printable(str(error))
            )
            return
        for number in numbers:
            yield PlannedItem(
                f"{file.name}/{number:06}",
                PictureSource(file.path, Kind.FRAME, frames[number]),
                stamp,
            )
        if lost:
            cause = f"The video is cut short: its last {lost:,} frames are missing."
            yield PlannedItem(
                f"{file.name}/{len(frames):06}", PictureSource(file.path), stamp, error=cause
            )

    def _with_masks(self, items: list[PlannedItem], folder: Path) -> list[PlannedItem]:
        photos = [PhotoFile(item.name, item.source.path) for item in items]
        self.masks = MaskFolder(folder, photos)
        stamped = []
        for item, photo in zip(items, photos, strict=True):
            try:
                path = self.masks.mask_of(photo)
                stamped.append(
                    replace(item, stamp=f"{item.stamp} {printable(path)} {_stamp(path)[0]}")
                )
            except CracktraceError as error:
                stamped.append(replace(item, error=item.error or printable(str(error))))
        if all(item.error for item in stamped):
            raise UsageError(f"No photo has a mask of its name in {folder}. {stamped[0].error}")
        if unused := self.masks.unused():
            self._warn(f"Masks without a photo: {first_few([mask.name for mask in unused], 200)}.")
        return stamped

    def _tell_what_was_passed_over(self) -> None:
        if self._is_out_skipped and find_photos([self._out], skip_folder=is_our_output).photos:
            self._warn(f"The photos in {self._out} are not inspected: it is the output folder.")
        if self._clips:
            clips = first_few([printable(clip.name) for clip in self._clips], 3)
            self._warn(f"Live Photos are inspected by their stills, without their clips: {clips}.")
        if others := +self._others:
            kinds = ", ".join(f"{kind} ({count})" for kind, count in others.most_common(8))
            self._warn(
                f"Passed over files that are not photos in a format cracktrace reads: {kinds}."
                + (f" {RAW_ADVICE}" if RAW_SUFFIXES & others.keys() else "")
            )


def _kind(path: Path) -> str:
    return path.suffix.lower() or "no extension"


def _stamp(path: Path) -> tuple[str, int]:
    """Return a file's stamp and size. Copying tools can restore all but the time of last change."""
    try:
        status = os.stat(path)
    except OSError:  # Reading it will name the cause.
        return "", 0
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}", status.st_size
