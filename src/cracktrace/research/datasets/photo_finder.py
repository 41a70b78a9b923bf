"""Finding the photo that a label file or a split's list names."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from cracktrace.core.names import Named, PhotoIndex, split_path, stem_of
from cracktrace.research.datasets.contents import DatasetFile
from cracktrace.research.datasets.formats.label_studio import name_before_upload, simplify_as_upload
from cracktrace.research.datasets.layout import SPLITS, LayoutPosition, Split, place_of
from cracktrace.sources.discovery import printable

_Folders = tuple[str, ...]


class PhotoFinder:
    """Looks among the photos that lie nearest to the file that names them, and in its split."""

    def __init__(self, photos: Sequence[DatasetFile]) -> None:
        self._below: dict[_Folders, list[DatasetFile]] = defaultdict(list)
        for photo in photos:
            for depth in range(len(photo.place.below) + 1):
                self._below[photo.place.below[:depth]].append(photo)
        self._index = cache(self._build_index)

    def find(
        self, given: str, label_place: LayoutPosition, subset: str = ""
    ) -> Sequence[DatasetFile]:
        """``given`` may have the folders, and the extension, that the photo had when labelled."""
        *folders, file_name = split_path(given)
        own = place_of(folders)
        name = "/".join([*own.below, file_name])
        names = filter(None, (name, name_before_upload(name)))
        spellings = [spelling for one in names for spelling in (one, stem_of(one))]
        scope = label_place.below
        while scope and scope not in self._below:
            scope = scope[:-1]
        split = own.split or label_place.split
        for splits in ((split,), (None,) if split else SPLITS):
            index = self._index(scope, splits)
            photos = index.find(*spellings).photos
            if len(photos) > 1 and subset:  # CVAT keeps each subset in a folder of its name.
                photos = index.find(f"{subset}/{name}").photos or photos
            if photos:
                return photos
        return []

    def _build_index(
        self, scope: _Folders, splits: tuple[Split | None, ...]
    ) -> PhotoIndex[DatasetFile]:
        return PhotoIndex(
            (
                Named(photo, printable("/".join([*photo.place.below[len(scope) :], photo.name])))
                for photo in self._below.get(scope, ())
                if photo.place.split in splits
            ),
            simplify=simplify_as_upload,
        )
