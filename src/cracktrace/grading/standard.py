"""A standard: classes of crack width, built in or from a user's file."""

import os
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.cracks import UNKNOWN
from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.numbers import typed_number
from cracktrace.core.settings import Settings
from cracktrace.files.settings import read_table, validated
from cracktrace.grading.element_kinds import Material

MM_PER_INCH = 25.4
MM_PER_FOOT = 12 * MM_PER_INCH

_BUILT_IN = Path(__file__).with_name("standards.toml")
_SECONDARY = "These classes were read in secondary sources: check the edition that binds you."
_BY_MATERIAL = {"reinforced": "mbei-rc", "prestressed": "mbei-psc", "steel": "mbei-steel"}
_UNITS = {"inch": "in", "inches": "in"}

_Word = BeforeValidator(lambda text: _UNITS.get(word := str(text).strip().lower(), word))
_Limit = Annotated[
    float,
    Field(gt=0, strict=True),
    BeforeValidator(lambda value: (isinstance(value, str) and typed_number(value)) or value),
]


class WidthClass(Settings):
    """It ends ``below`` a width, or ``up_to`` and including one. The last class has no end."""

    name: str = Field(min_length=1, max_length=40)
    below: _Limit | None = None
    up_to: _Limit | None = None

    @property
    def limit(self) -> float | None:
        return self.below or self.up_to


class Standard(Settings):
    """Classes go from mild to severe.

    Attributes:
        width: Which of a crack's widths gives its grade.
        transverse_share: If set, a transverse crack takes the worst class that this share of its
            length reaches instead.
        least_class: No crack is milder, whatever its width.
        spacings: From the worst class down, the spacing of map cracks below which each holds.
    """

    name: str
    title: str = ""
    unit: Annotated[Literal["mm", "in"], _Word] = "mm"
    width: Annotated[Literal["greatest", "mean"], _Word] = "greatest"
    transverse_share: Annotated[_Limit, Field(le=1)] | None = None
    classes: tuple[WidthClass, ...] = Field(min_length=2, max_length=12)
    least_class: str | None = None
    spacings: tuple[_Limit, ...] = ()
    note: str = ""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        *bounded, last = self.classes
        if last.limit or any((one.below is None) == (one.up_to is None) for one in bounded):
            raise ValueError("give each class either below or up_to, and the last class neither")
        if any(a >= b for a, b in pairwise(self.limits_mm)):
            raise ValueError("list the classes from the narrowest to the widest")
        if len(set(self.names)) < len(self.classes):
            raise ValueError("two classes have the same name")
        if self.least_class not in (None, *self.names) or len(self.spacings) >= len(self.names):
            raise ValueError("least_class and spacings must go by its classes")
        return self

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.classes]

    @property
    def limits_mm(self) -> list[float]:
        factor = MM_PER_INCH if self.unit == "in" else 1
        return [one.limit * factor for one in self.classes if one.limit]

    @property
    def has_condition_states(self) -> bool:
        """Its classes are the AASHTO manual's, in which elements have quantities."""
        return self.names == ["CS1", "CS2", "CS3"]

    def find_least_rank(self, spacing_mm: float | None) -> int:
        """Return the mildest class that a crack can have. Only map cracking has a spacing."""
        spacing = (spacing_mm or np.inf) / (MM_PER_INCH if self.unit == "in" else 1)
        ranks = [
            len(self.names) - at for at, limit in enumerate(self.spacings, 1) if spacing < limit
        ]
        return max([*ranks, self.names.index(self.least_class or self.names[0])])

    def rank_of(self, width_mm: float) -> int:
        """Return the number of a width's class, from 0."""
        return int(self.ranks_of(np.array([width_mm]))[0])

    def ranks_of(self, widths_mm: Floats) -> Ints:
        widths = np.round(widths_mm / (MM_PER_INCH if self.unit == "in" else 1), 9)
        passed = [
            widths >= limit if one.below else widths > limit
            for one in self.classes
            if (limit := one.limit)
        ]
        return np.asarray(np.sum(passed, axis=0))


@cache
def built_in_standards() -> dict[str, Standard]:
    return {
        name: Standard(
            **table | {"name": name, "note": f"{table.get('note', '')} {_SECONDARY}".strip()}
        )
        for key, table in read_table(_BUILT_IN).items()
        for name in key.split()
    }


@cache
def suit_material(standard: Standard, material: Material | None) -> Standard:
    """Return the AASHTO manual's limits for a material. Reviewers' grades go by the same name."""
    if material is None or standard.name not in _BY_MATERIAL.values():
        return standard
    return built_in_standards()[_BY_MATERIAL[material]].model_copy(update={"name": standard.name})


def load_standard(name_or_path: str | os.PathLike[str]) -> Standard:
    """Return a built-in standard by name, or read a TOML file."""
    given, built_in = os.fspath(name_or_path), built_in_standards()
    for name, standard in built_in.items():
        if _plain(name) == _plain(given):
            return standard
    if not Path(given).is_file():
        raise UsageError(
            f"There is no standard or file {given}.{did_you_mean(given, built_in)} "
            f"The built-in standards are: {', '.join(built_in)}."
        )
    table = {"name": Path(given).stem} | read_table(Path(given))
    standard = validated(Standard, table, f"The standard {given}")
    if UNKNOWN in map(str.casefold, standard.names):
        raise UsageError(
            f"Rename the class {UNKNOWN} in {given}: that stands for no reliable width."
        )
    return standard


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.casefold())
