"""A study file: variants of one recipe, seeds, and how the runs are scored."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.settings import Settings
from cracktrace.datasets.rules import LabelRules
from cracktrace.files.settings import find_file, layered, read_table, validated
from cracktrace.training.recipe import Recipe, read_recipe_table

_BUILT_IN = Path(__file__).parents[1] / "studies"


class _Variant(BaseModel):
    """A name. Every other key changes the study's recipe."""

    model_config = ConfigDict(extra="allow")
    name: str = Field(min_length=1, max_length=80)


class _StudyFile(Settings):
    recipe: str
    seeds: tuple[Annotated[int, Field(ge=0)], ...] = Field(min_length=1)
    variants: tuple[_Variant, ...] = Field(min_length=1)
    changes: dict[str, Any] = Field(default_factory=dict)
    reference: str | None = None
    score_on: Literal["test", "validation"] = "test"
    data: str | None = None
    crack_free: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    folder_name: str
    recipe: Recipe


@dataclass(frozen=True, slots=True)
class Study:
    """``reference`` is the variant that every other is compared with."""

    variants: list[Variant]
    seeds: tuple[int, ...]
    reference: str
    uses_test: bool
    data: Path
    crack_free: list[Path]

    @property
    def shared_recipe(self) -> Recipe:
        """Its sources and its validation protocol are those of every variant."""
        return self.variants[0].recipe


def load_study(
    name_or_path: str,
    *,
    data: Path | None = None,
    crack_free: list[Path] | None = None,
    rules: LabelRules | None = None,
    group_pattern: re.Pattern[str] | None = None,
) -> Study:
    """Read a built-in study or a file. The arguments replace the file's own folders."""
    path = find_file(name_or_path, _BUILT_IN)
    file = validated(_StudyFile, read_table(path), f"The study {name_or_path}")
    shared = layered(read_recipe_table(file.recipe, beside=path.parent), file.changes)
    variants = [
        Variant(
            variant.name,
            re.sub(r"[^\w+]+", "-", variant.name.casefold()).strip("-") or "variant",
            validated(
                Recipe, layered(shared, variant.model_extra or {}), f"The variant {variant.name}"
            ).reading_with(rules, group_pattern),
        )
        for variant in file.variants
    ]
    names = [variant.name for variant in variants]
    if len({v.folder_name for v in variants}) < len(names) or len(set(file.seeds)) < len(
        file.seeds
    ):
        raise UsageError("Seeds must differ, and variants' names must differ in a letter or digit.")
    if (
        len(
            {
                (v.recipe.sources, v.recipe.validation.protocol, v.recipe.validation.score)
                for v in variants
            }
        )
        > 1
    ):
        raise UsageError(
            "Variants are compared on equal terms: all need the same sources, protocol and score."
        )
    reference = file.reference or names[0]
    if reference not in names:
        raise UsageError(
            f"reference: there is no variant {reference}.{did_you_mean(reference, names)}"
        )
    if data is None:
        if file.data is None:
            raise UsageError("The study names no data set. Pass `data`, or set data in its file.")
        data = path.parent / file.data
    clean = crack_free or [path.parent / folder for folder in file.crack_free]
    return Study(variants, file.seeds, reference, file.score_on == "test", data, clean)
