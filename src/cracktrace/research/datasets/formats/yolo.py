"""YOLO segmentation: one text file per photo, and a data.yaml that names classes and splits."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath

import yaml
from pydantic import BaseModel

from cracktrace.files.text import read_text
from cracktrace.research.datasets.formats.drawing import (
    Shape,
    ShapeLabel,
    parse_points,
    report_bad_label,
)
from cracktrace.research.datasets.layout import Split, folders_upwards, split_named_in

_MAX_YAML_BYTES = 2**20
# Augmenting tools leave corners a little outside the photo.
_MAX_SHARE = 1.5


class _DataFile(BaseModel, coerce_numbers_to_str=True):
    names: list[str] | dict[int, str]
    train: str | list[str] | None = None
    val: str | list[str] | None = None
    valid: str | list[str] | None = None
    test: str | list[str] | None = None


@dataclass(frozen=True, slots=True)
class YoloSettings:
    """``splits`` holds the folders, and the lists of photos, that data.yaml gives a split."""

    class_names: dict[int, str] = field(default_factory=dict)
    splits: dict[Path, Split] = field(default_factory=dict)


class YoloFolders:
    """Finds the data.yaml or classes.txt that is nearest above a folder of one set."""

    def __init__(self, root: Path) -> None:
        self._root, self._found = root, cache(self._in)

    def settings(self, folder: Path) -> YoloSettings:
        nearest = folders_upwards(folder, self._root)
        return next(filter(None, map(self._found, nearest)), YoloSettings())

    def _in(self, folder: Path) -> YoloSettings | None:
        for path in sorted(filter(Path.is_file, folder.glob("*.y*ml"))):
            with report_bad_label(path, max_bytes=_MAX_YAML_BYTES):
                # This loader leaves every value as text, so that a class named "no" stays one.
                content = yaml.load(read_text(path), yaml.BaseLoader)
                if isinstance(content, dict) and "names" in content:
                    return _settings(_DataFile.model_validate(content), folder, self._root)
        for path in (folder / "classes.txt", folder / "obj.names"):
            if path.is_file():
                with report_bad_label(path, max_bytes=_MAX_YAML_BYTES):
                    return YoloSettings(dict(enumerate(read_text(path).splitlines())))
        return None


def read_yolo(path: Path, class_names: dict[int, str]) -> ShapeLabel:
    shapes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), start=1):
        if not line.strip():
            continue
        try:
            index, *values = map(float, line.split())
            points_xy, name = parse_points(values), class_names.get(int(index), f"{index:g}")
        except (ValueError, OverflowError):
            raise ValueError(f"line {number} is not a class number and pairs of x and y") from None
        if abs(points_xy).max() > _MAX_SHARE:
            raise ValueError(f"line {number} is in pixels, not in shares of the photo's sides")
        shapes.append(Shape(name, "box" if len(points_xy) == 2 else "polygon", points_xy))
    return ShapeLabel(
        path, "YOLO", tuple(shapes), relative=True, class_names=tuple(class_names.values())
    )


def _settings(file: _DataFile, folder: Path, root: Path) -> YoloSettings:
    splits: dict[Path, Split] = {}
    for key, given in file.model_dump(exclude={"names"}).items():
        for text in [given] if isinstance(given, str) else given or []:
            # A folder that is listed for two splits counts as the first.
            if (found := _find_locally(text, folder)) and (split := split_named_in(key)):
                splits.setdefault(found, split)
    names = file.names if isinstance(file.names, dict) else dict(enumerate(file.names))
    return YoloSettings(names, splits if folder == root else {})


def _find_locally(text: str, folder: Path) -> Path | None:
    """Find another machine's path by the longest end of it that exists below the folder."""
    path = PureWindowsPath(text)
    parts = [part for part in path.parts[bool(path.anchor) :] if part != ".."][-8:]
    # Every split's path may end in "images", so that part alone does not identify one.
    shortest = 2 if len(parts) > 1 and parts[-1].casefold() == "images" else 1
    ends = (folder.joinpath(*parts[start:]) for start in range(len(parts) - shortest + 1))
    return next((end for end in ends if end.exists()), None)
