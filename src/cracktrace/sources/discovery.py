"""Finding the photos in files and folders, and giving each a name of its own."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from cracktrace.core.errors import UsageError
from cracktrace.sources.decoding import IMAGE_SUFFIXES
from cracktrace.sources.live_photos import is_clip_of, is_still, pairing_name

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
    others: list[Path] = []
    photos = list(walk_photos(inputs, skip_folder=skip_folder, on_other=others.append))
    return Findings(photos, [path for path in others if not _is_special(path)])


def walk_photos(
    inputs: Sequence[Path],
    *,
    suffixes: Collection[str] = IMAGE_SUFFIXES,
    skip_folder: Callable[[Path], bool] = lambda _: False,
    on_other: Callable[[Path], object] = lambda _: None,
    on_clip: Callable[[Path], object] = lambda _: None,
) -> Iterator[PhotoFile]:
    """Yield the photos in a stable order. A file named twice is listed once.

    A file that is named outright counts as a photo whatever its extension. Pipes, sockets and
    devices never do: reading one may not end. Nor does a Live Photo's clip, if its still is there.
    """
    for given in inputs:
        if not given.exists():
            raise UsageError(f"{given} does not exist.")
    roots = {path: path if path.is_dir() else path.parent for path in map(_absolute, inputs)}

    named_stills = {pairing_name(path) for path in roots if is_still(path)}

    def photos(depth: int, *, is_telling: bool) -> Iterator[PhotoFile]:
        seen: set[Path] = set()
        for path, root in roots.items():
            if seen.isdisjoint(path.parents) or (
                path != root and path.suffix.lower() not in suffixes
            ):
                prefix = "".join(
                    f"{part}/" for part in root.parts[max(0, len(root.parts) - depth) :]
                )
                start = len(os.path.join(root, ""))
                for file in listed(path, seen, is_telling=is_telling):
                    name = prefix + str(file)[start:].replace(os.sep, "/")
                    yield PhotoFile(printable(name).lstrip("/"), file)
            seen.add(path)

    def listed(path: Path, seen: set[Path], *, is_telling: bool) -> Iterator[Path]:
        found = _files(path, lambda folder: folder in seen or skip_folder(folder))
        for _, in_folder in groupby(found, key=lambda file: file.parent):
            files = list(in_folder)
            stills = (
                {*map(pairing_name, filter(is_still, files))} if path.is_dir() else named_stills
            )
            for file in files:
                if (file != path and file.suffix.lower() not in suffixes) or _is_special(file):
                    if is_telling:
                        on_other(file)
                elif is_clip_of(file, stills):
                    if is_telling:
                        on_clip(file)
                elif file not in seen:
                    yield file

    # Put as few parent folders in front as it takes to tell the inputs' photos apart.
    depth, deepest = 0, max((len(root.parts) for root in roots.values()), default=0)
    while len(set(roots.values())) > 1 and depth < deepest:
        hashes = np.fromiter(
            (hash(photo.name) for photo in photos(depth, is_telling=False)), np.int64
        )
        if len(np.unique(hashes)) == len(hashes):
            break
        depth += 1
    yield from photos(depth, is_telling=True)


def printable(path: str | Path) -> str:
    """Spell out bytes of a file name that are not text, so that it can be stored and shown."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _is_special(path: Path) -> bool:
    """A broken link is not: it is listed, so that its failure is told."""
    return not os.path.isfile(path) and os.path.exists(path)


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


def _files(path: Path, skip_folder: Callable[[Path], bool]) -> Iterator[Path]:
    if path.is_dir():
        yield from (file for file in _walk(path, skip_folder) if not _is_system_file(file.name))
    elif not _is_system_file(path.name) or (path.suffix and re.match(r"\.[^_]", path.name)):
        yield path  # A hidden photo that is named outright is wanted.


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
