"""Finding the photos in files and folders, and giving each a name of its own."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.sources.decoding import IMAGE_SUFFIXES

# Made by operating systems and network drives; some hold thumbnails.
_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"}


@dataclass(frozen=True, slots=True)
class PhotoFile:
    """A photo on disk. Its name is its path below the input folder, with forward slashes."""

    name: str
    path: Path


@dataclass(frozen=True, slots=True)
class Findings:
    photos: list[PhotoFile]
    other_files: list[Path]


def find_photos(
    inputs: Sequence[Path], *, skip_folder: Callable[[Path], bool] = lambda _: False
) -> Findings:
    """List the photos in a stable order. A file named twice is listed once.

    A file that is named outright counts as a photo whatever its extension.
    """
    below_root: dict[Path, tuple[Path, Path]] = {}
    other_files = []
    for given in inputs:
        path = Path(os.path.abspath(given))
        if not path.exists():
            raise UsageError(f"{given} does not exist.")
        root = path if path.is_dir() else path.parent
        for file in _walk(path, skip_folder) if path.is_dir() else [path]:
            is_hidden_but_named = file == path and file.name[0] == "." and file.name[:2] != "._"
            if _is_system_file(file.name) and not (is_hidden_but_named and file.suffix):
                continue
            if file == path or file.suffix.lower() in IMAGE_SUFFIXES:
                below_root.setdefault(file, (root, file.relative_to(root)))
            else:
                other_files.append(file)

    names = _distinct_names(list(below_root.values()))
    photos = [PhotoFile(name, path) for name, path in zip(names, below_root, strict=True)]
    return Findings(photos, other_files)


def printable(path: str | Path) -> str:
    """Spell out bytes of a file name that are not text, so that it can be stored and shown."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _is_system_file(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def _walk(root: Path, skip_folder: Callable[[Path], bool]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"The folder {error.filename} cannot be listed: {error.strerror}.")

    visited = set()
    for folder, subfolders, files in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:  # A link back to a folder above would never end.
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not _is_system_file(name) and not skip_folder(Path(folder, name))
        )
        yield from (Path(folder, name) for name in sorted(files))


def _distinct_names(places: list[tuple[Path, Path]]) -> list[str]:
    """Put as few parent folders in front as it takes to tell the inputs' photos apart."""
    depth = 0
    while True:
        names = [
            printable(Path(*root.parts[max(0, len(root.parts) - depth) :], below).as_posix())
            for root, below in places
        ]
        deepest = max((len(root.parts) for root, _ in places), default=0)
        if max(Counter(names).values(), default=1) == 1 or depth >= deepest:
            return [name.lstrip("/") for name in names]
        depth += 1
