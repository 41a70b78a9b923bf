"""Pairing photos with their masks by name, never by order."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.names import Named, fold_case, pair_names, split_path, stem_of
from cracktrace.core.wording import first_few
from cracktrace.sources.discovery import PhotoFile, find_photos

_LABEL_WORDS = "gt|label|lab|ground[_ -]?truth|truth|target|annotation|l"
_PREDICTION_WORDS = "pred|pre|predict|predicted|prediction|prob"


def _affix(words: str) -> re.Pattern[str]:
    """Match one of the words at the end of a stem, or at its start, as in a-crack_mask or gt_a."""
    word = rf"(cracks?[_ -])?({words})([_ -]mask)?"
    return re.compile(rf"[_\-. ]{word}$|(?<![^/]){word}[_ -](?=[^/]+$)", re.IGNORECASE)


_LABEL_AFFIX, _PREDICTION_AFFIX = _affix(_LABEL_WORDS), _affix(_PREDICTION_WORDS)
_MASK_AFFIX = _affix(f"mask|seg|{_LABEL_WORDS}|{_PREDICTION_WORDS}")
# Fewer than the above: a photo too may be called deck_pre or lab_3.
_MASK_ENDING = re.compile(r"[_\-. ](mask|gt|label|lab|seg|pred)$", re.IGNORECASE)


class NoMaskError(ImageError):
    """No file could be the photo's mask."""


def is_named_as_mask(name: str) -> bool:
    """Say whether a picture that lies among photos is no photo."""
    return _MASK_ENDING.search(stem_of(name)) is not None


def photo_stems(names: Iterable[str]) -> set[str]:
    """Return photos' file names, with and without their extensions, in one letter case."""
    files = [fold_case(split_path(name)[-1]) for name in names]
    return {*files, *map(stem_of, files)}


def mask_kind(name: str, stems: Collection[str]) -> Literal["label", "prediction"] | None:
    """Say what a mask is, going by the word that its name adds to one of the photos' stems."""
    stem = fold_case(stem_of(split_path(name)[-1]))
    if stem in stems:
        return None
    if any(rest in stems for rest in _strip_affix(stem, _PREDICTION_AFFIX)):
        return "prediction"
    return "label" if any(rest in stems for rest in _strip_affix(stem, _LABEL_AFFIX)) else None


def mentions_photo(name: str, stems: Collection[str]) -> bool:
    """Say whether a file's name is one of the photos' stems, with any words before or after."""
    stem = fold_case(stem_of(split_path(name)[-1]))
    gaps = [gap.start() for gap in re.finditer(r"[_\-. ]", stem)]
    return stem in stems or any(stem[:gap] in stems or stem[gap + 1 :] in stems for gap in gaps)


def find_masks(folder: Path) -> list[PhotoFile]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder of masks.")
    return find_photos([folder]).photos


class MaskFolder:
    """The masks in a folder, looked up by photo.

    The mask of ``deck/a.jpg`` is ``deck/a.jpg.png`` or ``deck/a.png``, in any image format and
    letter case, with or without a word such as ``_mask``. Failing those it is ``a.png``
    under fewer or further folders, provided that this could be no other photo's mask.
    """

    def __init__(self, masks: Path | Sequence[PhotoFile], photos: Sequence[PhotoFile]) -> None:
        photo_paths = {photo.path for photo in photos}
        files = find_masks(masks) if isinstance(masks, Path) else masks
        self._pairing = pair_names(
            (Named(photo, photo.name) for photo in photos),
            {file: _spellings(file.name) for file in files if file.path not in photo_paths},
        )
        # Masks that could mean the same photos share one list of them.
        crowds = {id(own): (file, own) for file, own in self._pairing.unclear}
        self._unclear = {photo: file for file, own in crowds.values() for photo in own}

    def mask_of(self, photo: PhotoFile) -> Path:
        """Return the photo's mask file, or raise ImageError if there is not exactly one."""
        files = self._pairing.references.get(photo, [])
        # Their names may differ by letter case alone.
        files = [f for f in files if stem_of(f.name) in (photo.name, stem_of(photo.name))] or files
        if len(files) == 1:
            return files[0].path
        if files:
            raise ImageError(
                f"It is unclear which of {first_few([file.name for file in files])} is its mask. "
                "Move the others away."
            )
        if photo in self._unclear:
            raise ImageError(
                f"It is unclear which photo goes with {self._unclear[photo].name}. "
                f"Name this photo's mask {photo.name}.png."
            )
        raise NoMaskError(f"There is no mask named {stem_of(photo.name)}.png in the masks folder.")

    def photos_with_masks(self) -> set[PhotoFile]:
        return {*self._pairing.references, *self._unclear}

    def unused(self) -> list[PhotoFile]:
        """Return the masks that belong to no photo, or to one that another fits better."""
        return self._pairing.unused


def _spellings(name: str) -> list[str]:
    """Return the names that a mask's photo may have, the likeliest first."""
    stem = stem_of(name)
    return [stem, *_strip_affix(stem, _MASK_ENDING), *_strip_affix(stem, _MASK_AFFIX)]


def _strip_affix(stem: str, affix: re.Pattern[str]) -> list[str]:
    return [stem[: found.start()] + stem[found.end() :] for found in affix.finditer(stem)][::-1]
