"""What a file's folders say of it: its split, and whether it is a photo or a label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Literal, TypeAlias

Split: TypeAlias = Literal["train", "validation", "test"]
Role: TypeAlias = Literal[
    "photos", "masks", "edges", "rejected", "crack-free", "cracked", "derived"
]

SPLITS: tuple[Split, ...] = ("train", "validation", "test")

_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# In order of precedence: mask_images holds masks.
_ROLE_WORDS: dict[Role, str] = {
    "derived": "visualization visualisation object npy",
    "crack-free": "uncracked crackfree nocrack nocracks noncrack noncracked negative negatives",
    "edges": "edge edges",
    "rejected": "rejected",
    "masks": "mask masks label labels lab gt gts groundtruth annotation annotations annot anno ann"
    " seg segmentation",
    "photos": "image images img imgs photo photos picture pictures rgb",
    "cracked": "cracked positive",
}
_ROLE_OF = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}
_FILLERS = {
    "jpeg",
    "jpg",
    "png",
    "class",
    "set",
    "sets",
    "data",
    "original",
    "raw",
    "crack",
    "binary",
    "crop",
    "crops",
    "machine",
}
_INNER_ROLES = ("masks", "edges", "rejected", "derived")
# Supervisely's pictures of its labels.
_DERIVED_FOLDERS = ("masks_human", "masks_instances")
# CamVid keeps the masks of any subset X in Xannot.
_MASKS_OF_FOLDER = re.compile(r"(.+?)(annot|[_ -](masks?|labels?|gt))", re.IGNORECASE)
_WORD = re.compile("|".join(sorted([*_SPLIT_WORDS, *_ROLE_OF, *_FILLERS], key=len, reverse=True)))


@dataclass(frozen=True, slots=True)
class LayoutPosition:
    """Where a file lies.

    Attributes:
        below: Its folders other than those that name a split or a role. A photo and its label
            have the same.
    """

    split: Split | None = None
    role: Role | None = None
    below: tuple[str, ...] = ()

    def key(self, file_name: str) -> str:
        return "/".join([*filter(None, [self.split]), *self.below, file_name])


def place_below(root: Path, folder: Path) -> LayoutPosition:
    """As ``place_of``, but deck_masks/ beside deck/ holds that folder's masks."""
    names: list[str] = []
    for name in folder.relative_to(root).parts:
        match = None if any(meaning_of(name)) else _MASKS_OF_FOLDER.fullmatch(name)
        names += [match[1], "masks"] if match and (root / match[1]).is_dir() else [name]
        root /= name
    return place_of(names)


def place_of(folders: Iterable[str]) -> LayoutPosition:
    split, role, below = None, None, []
    for folder in folders:
        own_split, own_role = meaning_of(folder)
        split = split or own_split
        # In uncracked/images, the outer name says more; in images/masks, the inner one.
        if role in (None, "photos", "cracked") or own_role in _INNER_ROLES:
            role = own_role or role
        if not own_split and own_role in (None, "cracked", "crack-free"):
            below.append(folder)
    return LayoutPosition(split, role, tuple(below))


@lru_cache(maxsize=4096)
def meaning_of(folder: str) -> tuple[Split | None, Role | None]:
    """Read a name such as train_img, JPEGImages or val2017. "Test site 3" means nothing."""
    if folder in _DERIVED_FOLDERS:
        return None, "derived"
    letters = re.sub(r"[\W_]+|(?<=\D)(19|20)\d\d$", "", folder.casefold())
    words = _WORD.findall(letters)
    if "".join(words) != letters:
        return None, None
    roles = {_ROLE_OF.get(word) for word in words}
    if "crack-free" in roles and ("cracked" in roles or "crack" in words):  # It holds both kinds.
        return _only_split(words), None
    return _only_split(words), next((role for role in _ROLE_WORDS if role in roles), None)


def split_named_in(name: str) -> Split | None:
    """Return the split in a name such as instances_train2017."""
    return _only_split(re.findall("[a-z]+", name.casefold()))


def names_a_part(folder: Path) -> bool:
    return any(meaning_of(folder.name))


def folders_upwards(folder: Path, root: Path) -> list[Path]:
    """Return where a file of settings for a folder of a set may lie, the nearest first."""
    depth = len(folder.relative_to(root).parts)
    # A split's folder may be named as the set, with the set's own files outside.
    outside = takewhile(names_a_part, (root, root.parent))
    return [folder, *folder.parents[:depth], *(part.parent for part in outside)]


def _only_split(words: list[str]) -> Split | None:
    splits = {_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None
