"""Pairing photos with their masks by name, never by order."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from cracktrace.core.errors import ImageError, UsageError
from cracktrace.sources.discovery import PhotoFile, find_photos

_MASK_ENDING = re.compile(r"[_\-. ](mask|gt|label|lab|seg|pred)$")


class NoMaskError(ImageError):
    """No file could be the photo's mask."""


def folded(name: str) -> str:
    """Return a name as the least discerning file system would compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def is_named_as_mask(name: str) -> bool:
    return _MASK_ENDING.search(folded(stem_of(name))) is not None


class MaskFolder:
    """The masks in a folder, looked up by photo.

    The mask of ``deck/a.jpg`` is ``deck/a.jpg.png`` or ``deck/a.png``, in any image format and
    letter case, with or without an ending such as ``_mask``. Failing those it is ``a.png``
    under fewer or further folders, provided that this could be no other photo's mask.
    """

    def __init__(self, masks: Path | Sequence[PhotoFile], photos: Sequence[PhotoFile]) -> None:
        if isinstance(masks, Path):
            if not masks.is_dir():
                raise UsageError(f"{masks} is not a folder of masks.")
            masks = find_photos([masks]).photos
        photo_paths = {photo.path for photo in photos}
        self._files = [file for file in masks if file.path not in photo_paths]
        self._masks: dict[str, list[PhotoFile]] = defaultdict(list)
        for file in self._files:
            _, stem, anywhere = _keys(file.name)
            for key in (stem, anywhere):
                self._masks[key].append(file)
                if (bare := _MASK_ENDING.sub("", key)) != key:
                    self._masks[bare + "/+"].append(file)
        self._claims = Counter(key for photo in photos for key in set(_keys(photo.name)))
        self._used: set[Path] = set()

    def mask_of(self, photo: PhotoFile) -> Path:
        """Return the photo's mask file, or raise ImageError if there is not exactly one."""
        whole, stem, anywhere = _keys(photo.name)
        for key in (whole, stem, anywhere):
            matches = self._masks.get(key) or self._masks.get(key + "/+")
            if key == anywhere:
                matches = [m for m in matches or [] if _same_branch(m.name, photo.name)]
            if not matches:
                continue
            self._used.update(match.path for match in matches)
            exact = [m for m in matches if stem_of(m.name) in (photo.name, stem_of(photo.name))]
            if len(exact) == 1 and len(matches) > 1:  # Names that differ by letter case alone.
                return exact[0].path
            if len(matches) == 1 and self._claims[key] == 1:
                return matches[0].path
            raise ImageError(
                f"It is unclear which photo goes with {', '.join(m.name for m in matches)}. "
                f"Name this photo's mask {photo.name}.png."
            )
        raise NoMaskError(f"There is no mask named {stem_of(photo.name)}.png in the masks folder.")

    def faults(self, photos: Sequence[PhotoFile]) -> list[str]:
        """Look up every photo, and say of each that has not exactly one mask why."""
        faults = []
        for photo in photos:
            try:
                self.mask_of(photo)
            except ImageError as error:
                faults.append(f"{photo.name}: {error}")
        return faults

    def unused(self) -> list[PhotoFile]:
        """Return the masks that no photo has asked for so far."""
        return [file for file in self._files if file.path not in self._used]


def stem_of(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix)


def _same_branch(first: str, second: str) -> bool:
    """Say whether one name's folders end with the other's: north/a is never south/a."""
    folders = (reversed(folded(name).split("/")[:-1]) for name in (first, second))
    return all(one == other for one, other in zip(*folders, strict=False))


def _keys(name: str) -> tuple[str, str, str]:
    """Return the whole name, the name without extension, and that without its folders."""
    stem = folded(stem_of(name))
    return folded(name), stem, "/" + stem.rpartition("/")[2]
