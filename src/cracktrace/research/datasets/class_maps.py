"""The file beside a set's masks that names their values or colours."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image
from pydantic import TypeAdapter

from cracktrace.core.arrays import Mask
from cracktrace.core.errors import UsageError
from cracktrace.files.spreadsheet import read_rows
from cracktrace.files.text import read_text
from cracktrace.research.datasets.formats.drawing import (
    names_a_crack,
    normalise_class,
    report_bad_label,
)
from cracktrace.research.datasets.layout import folders_upwards

# A grey value or palette index, or a colour.
Value: TypeAlias = int | tuple[int, ...]

CLASS_MAP_FILES = (
    *("labelmap.txt", "label_colors.txt", "class_names.txt", "label_names.txt", "labels.txt"),
    *("classes.txt", "_classes.csv", "class_dict.csv", "obj_class_to_machine_color.json"),
)
_MAX_BYTES = 2**20
_BACKGROUND = re.compile(r"_*(background|bg|void|unlabell?ed|ignore)_*")
# VOC paints the doubtful rim of an object in this colour, or with this value.
_VOID_COLOUR, _VOID_VALUE = (224, 224, 192), 255
_COLOUR = r"(?P<r>\d+)[\s,]+(?P<g>\d+)[\s,]+(?P<b>\d+)"
_VOC_LINE = re.compile(rf"(?P<name>[^:]+):\s*({_COLOUR})?\s*(:.*)?")
_CAMVID_LINE = re.compile(rf"{_COLOUR}\s+(?P<name>.+)")
_COLUMNS = {"name": "(class|label)(name)?|name", "value": "(pixel)?value|id|index"}
_CHANNELS = {"r": "r(ed)?", "g": "g(reen)?", "b": "b(lue)?"}


@dataclass(frozen=True, slots=True, eq=False)
class ClassMap:
    path: Path
    names: dict[Value, str]

    @property
    def classes(self) -> list[str]:
        return [name for name in dict.fromkeys(self.names.values()) if not _is_background(name)]

    def classes_in(self, image: Image.Image) -> dict[str, list[Value]] | None:
        """Return the classes that a mask shows, with their values; None if one has no name."""
        found: dict[str, list[Value]] = {}
        values = _values_in(image)
        unnamed = []
        for value, colour in values.items():
            index = colour[0] if isinstance(value, tuple) and len(set(colour)) == 1 else value
            name = self.names.get(colour) or self.names.get(index)
            if name is None and any(colour) and colour != _VOID_COLOUR:
                unnamed.append(value)
            elif name is not None and not _is_background(name):
                found.setdefault(name, []).append(value)
        # Alone, 255 is the usual value of a crack, whatever the map says.
        return found if values and (not unnamed or (found and unnamed == [_VOID_VALUE])) else None


class ClassMaps:
    """Finds the map that is nearest above a folder of masks."""

    def __init__(self, root: Path) -> None:
        self._root, self._read = root, cache(_read_folder)

    def above(self, folder: Path) -> ClassMap | None:
        return next(filter(None, map(self._read, folders_upwards(folder, self._root))), None)


def select_values(image: Image.Image, values: Sequence[Value]) -> Mask:
    if _has_indices(image):
        return np.isin(np.asarray(image), values)
    rgb, mask = np.asarray(image.convert("RGB")), np.zeros(image.size[::-1], bool)
    for colour in values:
        mask |= (rgb == colour).all(axis=2)
    return mask


def _has_indices(image: Image.Image) -> bool:
    return image.mode in ("P", "L") or image.mode.startswith("I")


def _values_in(image: Image.Image) -> dict[Value, tuple[int, ...]]:
    """Return each value with its colour, or nothing for a picture of too many shades."""
    if not _has_indices(image):
        counts = image.convert("RGB").getcolors() or []
        return {colour: colour for _, colour in counts if isinstance(colour, tuple)}
    palette = (image.getpalette() or []) + [0] * 768
    return {
        value: tuple(palette[3 * value : 3 * value + 3]) if image.mode == "P" else (value,) * 3
        for value in np.unique(np.asarray(image)).tolist()
    }


def _is_background(name: str) -> bool:
    return _BACKGROUND.fullmatch(name) is not None


def _read_folder(folder: Path) -> ClassMap | None:
    for path in filter(Path.is_file, (folder / name for name in CLASS_MAP_FILES)):
        read = {".txt": _read_lines, ".csv": _read_table, ".json": _read_json}[path.suffix]
        # An unrelated file may have the same name.
        with report_bad_label(path, max_bytes=_MAX_BYTES), suppress(UsageError):
            names = {value: normalise_class(name) for value, name in read(path)}
            if names_a_crack(names.get(0, "")):  # That counts YOLO's classes, not a mask's values.
                names = {value: name for value, name in names.items() if isinstance(value, tuple)}
            for ground in (0, (0, 0, 0)):  # The background's name may be in any language.
                if not names_a_crack(names.get(ground, "")):
                    names.pop(ground, None)
            if (found := ClassMap(path, names)).classes:
                return found
    return None


def _read_lines(path: Path) -> Iterator[tuple[Value, str]]:
    """Read VOC's "crack:255,0,0::", CamVid's "255 0 0 crack", or names in the order of values."""
    lines = filter(None, map(str.strip, read_text(path).splitlines()))
    # LabelMe counts __ignore__ as -1.
    listed = (line for line in lines if not line.startswith("#") and line != "__ignore__")
    for index, line in enumerate(listed):
        match = _CAMVID_LINE.fullmatch(line) or _VOC_LINE.fullmatch(line)
        name = match["name"] if match else line
        yield index, name
        if match and match["r"]:
            yield tuple(int(match[channel]) for channel in "rgb"), name


def _read_table(path: Path) -> Iterator[tuple[Value, str]]:
    rows = read_rows(
        path,
        _COLUMNS | _CHANNELS,
        is_header=lambda found: "name" in found and ("value" in found or found > set("rgb")),
        expected="a class and its value",
    )
    for row in (row for row in rows if row.cells.get("name")):
        value, *colour = (row.number(column) for column in ("value", *"rgb"))
        if value is not None:
            yield int(value), row.cells["name"]
        if None not in colour:
            yield tuple(int(level or 0) for level in colour), row.cells["name"]


def _read_json(path: Path) -> Iterator[tuple[Value, str]]:
    content = json.loads(path.read_bytes())
    colours = TypeAdapter(dict[str, tuple[int, int, int]]).validate_python(content)
    return ((colour, name) for name, colour in colours.items())
