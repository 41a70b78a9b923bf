"""Matching a name to a photo: a mask's, a table row's, a label's, or a stored path.

A name means a photo if it ends in the photo's file name, with or without the extension and in any
letter case, and their folders agree as far as both go: ``a`` and ``D:/job/north/a.jpg`` may be
``north/a.jpg``, but ``south/a.jpg`` never is.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

Photo = TypeVar("Photo", bound=Hashable)
Reference = TypeVar("Reference", bound=Hashable)

_FULL_PATH = re.compile(r"[/\\]|\w+:|\.\.")


def fold_case(name: str) -> str:
    """Return a name as the least discerning file system would compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def stem_of(name: str) -> str:
    """Return a name without its extension, but with its folders."""
    return re.sub(r"(?<=[^/\\])\.[^./\\]+$", "", name)


def split_path(name: str) -> list[str]:
    """Split a path of any system into its folders and its file name."""
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".")] or [""]


def element_of(name: str, source: str, frame: int | None) -> str:
    """Return a photo's first folder below the input or, if it has none, the input's own name."""
    folders = name.split("/")[: -1 if frame is None else -2]
    return next(iter(folders or split_path(source)[-2:-1]), "photos")


class Named(NamedTuple, Generic[Photo]):
    """``above`` is the folder that the name starts in, where a fuller path must agree with it."""

    photo: Photo
    name: str
    above: str = ""


class NameMatch(NamedTuple, Generic[Photo]):
    """The photos that fit a name equally well. A lower rank is a closer fit."""

    photos: Sequence[Photo]
    rank: tuple[int, ...] = ()


class _Node(Generic[Photo]):
    """The photos whose names end in one file name and the same ``depth`` folders."""

    def __init__(self, depth: int = 0) -> None:
        self.depth = depth
        self.entries: list[tuple[Named[Photo], list[str]]] = []

    @cached_property
    def photos(self) -> list[Photo]:
        return [named.photo for named, _ in self.entries]

    @cached_property
    def complete(self) -> list[Named[Photo]]:
        """Those that have no further folder."""
        return [named for named, folders in self.entries if len(folders) == self.depth]

    @cached_property
    def by_folder(self) -> dict[str, "_Node[Photo]"]:
        nodes: dict[str, _Node[Photo]] = {}
        for named, folders in self.entries:
            if len(folders) > self.depth:
                node = nodes.setdefault(folders[self.depth], _Node(self.depth + 1))
                node.entries.append((named, folders))
        return nodes


class PhotoIndex(Generic[Photo]):
    """Looks names up, in a time that does not grow with the number of photos.

    Args:
        simplify: Makes two spellings of a file name alike, where nothing else matches.
        names: All that will be looked up, if known. Photos that none can mean are not held.
    """

    def __init__(
        self,
        photos: Iterable[Named[Photo]],
        *,
        simplify: Callable[[str], str] | None = None,
        names: Collection[str] | None = None,
    ) -> None:
        self._simplify = simplify
        self._nodes: dict[tuple[int, str], _Node[Photo]] = defaultdict(_Node)
        self._named_folders: set[str] = set()
        wanted: set[tuple[int, str]] = set()
        for file_name, *folders in map(_parts_upwards, names or ()):
            wanted.update(self._keys(file_name, file_name))
            self._named_folders.update(folders)
        for named in photos:
            file_name, *folders = _parts_upwards(named.name)
            for key in self._keys(file_name, stem_of(file_name)):
                if names is None or key in wanted:
                    self._nodes[key].entries.append((named, folders))

    def find(self, *spellings: str) -> NameMatch[Photo]:
        """Return the photos that the first spelling which means any could mean."""
        for number, name in enumerate(spellings):
            file_name, *folders = _parts_upwards(name)
            for key in self._keys(file_name, file_name):
                if key in self._nodes:
                    photos, has_same_folders = self._descend(self._nodes[key], folders, name)
                    if photos:
                        return NameMatch(photos, (not has_same_folders, number, key[0]))
        return NameMatch(())

    def _keys(self, file_name: str, stem: str) -> Iterator[tuple[int, str]]:
        yield from enumerate((file_name, stem))
        if self._simplify is not None:
            yield 2, self._simplify(stem)

    def _descend(
        self, node: _Node[Photo], folders: list[str], name: str
    ) -> tuple[Sequence[Photo], bool]:
        """Return the photos that share most folders with a name, and whether that is all."""
        shorter = node
        for folder in folders:
            if folder not in node.by_folder:
                break
            node = node.by_folder[folder]
            shorter = node if node.complete else shorter
        else:
            if not node.complete:
                return node.photos, False
        surplus = folders[shorter.depth :]
        found = [one for one in shorter.complete if self._may_lie_in(one, surplus, name)]
        if len(found) > 1:  # Their names may differ by letter case alone.
            given = split_path(name)[-1]
            files = ((one, split_path(one.name)[-1]) for one in found)
            found = [one for one, file in files if given in (file, stem_of(file))] or found
        return [one.photo for one in found], not surplus

    def _may_lie_in(self, named: Named[Photo], folders: list[str], name: str) -> bool:
        """A full path may be another machine's, unless other names have the photo's folder."""
        above = _parts_upwards(named.above) if named.above and folders else []
        for given, actual in zip(folders, above, strict=False):
            if given != actual:
                return bool(_FULL_PATH.match(name)) and actual not in self._named_folders
        return True


@dataclass(frozen=True, slots=True)
class Pairing(Generic[Photo, Reference]):
    """
    Attributes:
        references: Per photo, those that fit it best and can mean no other photo.
        unclear: References that could mean several photos, with those photos.
        unused: References that mean no photo, or one that another fits better.
    """

    references: dict[Photo, list[Reference]]
    unclear: list[tuple[Reference, Sequence[Photo]]]
    unused: list[Reference]


def pair_names(
    photos: Iterable[Named[Photo]],
    spellings: Mapping[Reference, Sequence[str]],
    *,
    simplify: Callable[[str], str] | None = None,
) -> Pairing[Photo, Reference]:
    """Give each photo the references that name it. Each has its likeliest spelling first."""
    names = [name for own in spellings.values() for name in own]
    index = PhotoIndex(photos, simplify=simplify, names=names)
    best: dict[Photo, tuple[tuple[int, ...], list[Reference]]] = {}
    unclear = []
    for reference, own in spellings.items():
        found, rank = index.find(*own)
        if len(found) > 1:
            unclear.append((reference, found))
        elif found and (found[0] not in best or rank < best[found[0]][0]):
            best[found[0]] = rank, [reference]
        elif found and rank == best[found[0]][0]:
            best[found[0]][1].append(reference)
    references = {photo: own for photo, (_, own) in best.items()}
    used = {one for own in references.values() for one in own} | {one for one, _ in unclear}
    return Pairing(references, unclear, [one for one in spellings if one not in used])


def _parts_upwards(name: str) -> list[str]:
    # Full-width letters and digits, as typed in Chinese or Japanese, become the plain ones.
    return split_path(unicodedata.normalize("NFKC", name).casefold())[::-1]
