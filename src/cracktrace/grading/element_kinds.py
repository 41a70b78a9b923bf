"""Kinds of element, and the units that the AASHTO manual counts them in."""

import re
from typing import Literal, TypeAlias

from cracktrace.core.settings import Settings

QuantityUnit: TypeAlias = Literal["ft", "ft2", "each"]
Material: TypeAlias = Literal["reinforced", "prestressed", "steel"]

_BEAMS = 102, 104, 105, 107, 109, 110, 113, 115, 116, 120, 141, 143, 144, 152, 154, 155
# The manual's numbers for concrete and steel. In a name, the first kind that fits is taken, so a
# pier cap is a cap, and a deck girder is a girder.
_KINDS: dict[str, tuple[QuantityUnit, str, tuple[int, ...]]] = {
    "railing": ("ft", "rail(ing)?|parapet|barrier", (330, 331)),
    "footing": ("ft", "footing|pile ?cap", (220,)),
    "cap": ("ft", "(pier|bent)?cap|crosshead", (231, 233, 234)),
    "beam": ("ft", "beam|girder|stringer|arch", _BEAMS),
    "wall": ("ft", "(pier|wing|back)?wall", (210,)),
    "abutment": ("ft", "abutment", (215, 219)),
    "culvert": ("ft", "culvert", (240, 241, 245)),
    "column": ("each", "column|pile", (202, 204, 205, 225, 226, 227)),
    "slab": ("ft2", "slab", (38, 320, 321)),
    "deck": ("ft2", "deck|flange", (12, 13, 15, 16, 28, 29, 30)),
}
# Of the numbers above, the rest are reinforced concrete.
_MATERIALS: dict[Material, tuple[str, tuple[int, ...]]] = {
    "prestressed": (
        "pre ?stres+(ed)?|p(re|ost) ?tension(ed)?|psc|(ps|p s|pt) (conc|concrete|girder|beam|slab)",
        (13, 15, 104, 109, 115, 143, 154, 204, 226, 233, 245, 320),
    ),
    "reinforced": ("reinf(orced)?|r ?cc?", ()),
    "steel": (
        "steel|metal",
        (28, 29, 30, 102, 107, 113, 120, 141, 152, 202, 219, 225, 231, 240, 330),
    ),
}


class ElementSpec(Settings):
    """What the user says of an element. Whatever is not known is None.

    Attributes:
        number: Its number in the manual, or any other, as typed.
        total: Its whole quantity, in ``unit``.
        axis_deg: The direction in its photos along which it runs.
    """

    name: str
    number: str | None = None
    kind: str | None = None
    total: float | None = None
    unit: QuantityUnit | None = None
    axis_deg: float | None = None
    material: Material | None = None


def find_unit(kind: str | None) -> QuantityUnit | None:
    known = find_kind(None, kind or "")
    return None if known is None else _KINDS[known][0]


def find_kind(number: str | None, words: str) -> str | None:
    """Return the kind that has this number in the manual, or else the one that the words name."""
    plain = _part_words(words)
    own = _read_number(number or words * words.isdecimal())
    numbered = (kind for kind, (*_, numbers) in _KINDS.items() if own in numbers)
    named = (kind for kind, (_, word, _) in _KINDS.items() if re.search(rf"\b({word})s?\b", plain))
    return next(numbered, None) or next(named, None)


def find_material(number: str | None, words: str) -> Material | None:
    """Return that of this number in the manual, or else the one that the words name."""
    if number and find_kind(number, ""):
        own = _read_number(number)
        return next((m for m, (_, listed) in _MATERIALS.items() if own in listed), "reinforced")
    plain = _part_words(words)
    return next(
        (m for m, (word, _) in _MATERIALS.items() if re.search(rf"\b({word})\b", plain)), None
    )


def _read_number(text: str) -> int | None:
    """Take 109 from "E109" or "109 - PS girder". A shorter one, so dressed, may be anyone's."""
    match = re.fullmatch(
        r"(?i)0*(\d{1,3})|(?:e|el|nbe)?\W*0*([1-9]\d\d)(?:/\d|[ :-]+[a-z].*)?", text
    )
    return int(match[1] or match[2]) if match else None


def _part_words(words: str) -> str:
    return re.sub(r"[\W\d_]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", words)).lower()
