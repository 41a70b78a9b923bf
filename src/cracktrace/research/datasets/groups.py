"""Which photos are cut from one source photo or road section, going by their names."""

import re
from pathlib import PurePosixPath

from cracktrace.core.errors import UsageError
from cracktrace.research.datasets.layout import meaning_of

# Roboflow adds a hash to each augmented copy.
_COPY_ENDING = re.compile(r"(_(jpe?g|png|bmp|tiff?))?\.rf\.[0-9a-f]+$", re.IGNORECASE)
# A crop's number or place, or a letter, after a name that has a number of its own.
_CROP_ENDING = re.compile(r"(.*?\d.*?)(([-_ ](crop|tile|patch)?_?\d{1,4}){1,2}|(?<=\d)[a-z])")


def group_of(name: str, pattern: re.Pattern[str] | None) -> str:
    """Return what the pattern, or its first bracket, matches in a name. Without one, guess."""
    *folders, file_name = name.split("/")
    name = "/".join([*(folder for folder in folders if not any(meaning_of(folder))), file_name])
    suffix = PurePosixPath(name).suffix
    if pattern is not None:
        match = pattern.search(name)
        return ((match and match[min(1, pattern.groups)]) or name).removesuffix(suffix)
    folder, slash, stem = name.removesuffix(suffix).rpartition("/")
    stem = _COPY_ENDING.sub("", stem)
    crop = _CROP_ENDING.fullmatch(stem)
    return folder + slash + (crop[1] if crop else stem)


def compile_group_pattern(text: str | None) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text)
    except re.error as error:
        raise UsageError(
            f"`group` takes a regular expression, such as '^[^-]+': {error}."
        ) from None
