"""A study file: variants of one recipe, seeds, and how the runs are scored."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.settings import Settings
from cracktrace.files.assignments import parse_assignments
from cracktrace.files.settings import Table, find_file, layered, read_table, validated
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.research.evaluation.protocols import Protocol, find_protocol
from cracktrace.research.evaluation.tables import read_folder_version
from cracktrace.research.training.recipe import Recipe, read_recipe_table

FORMAT_VERSION = 3
MARKER = "study.json"

_BUILT_IN = Path(__file__).parents[1] / "studies"
# By a folder's format: the releases whose form of a built-in study its runs were trained under.
_EARLIER_FORMS = {1: ("0.2.0", "0.3.0"), 2: ("0.3.0",)}
_MAX_BASES = 16


class _Variant(BaseModel):
    """A name. Every other key changes the study's recipe."""

    model_config = ConfigDict(extra="allow")
    name: str = Field(min_length=1, max_length=80)


class _StudyFile(Settings):
    base: str | None = None
    recipe: str | None = None
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = ()
    variants: tuple[_Variant, ...] = ()
    changes: dict[str, Any] = Field(default_factory=dict)
    reference: str | None = None
    score_on: Literal["test", "validation"] = "test"
    data: str | None = None
    crack_free: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the command line puts in place of a study file's own choices.

    Attributes:
        variants: The names of those to keep.
        steps: Each run's length. Its last weights are then kept, without validation on the way.
        settings: Recipe keys for all variants, each as ``KEY=VALUE``.
    """

    data: Path | None = None
    crack_free: Sequence[Path] = ()
    seeds: Sequence[int] = ()
    variants: Sequence[str] = ()
    steps: int | None = None
    settings: Sequence[str] = ()
    official_split: bool = False
    rules: LabelRules | None = None
    group_pattern: re.Pattern[str] | None = None

    @property
    def assignments(self) -> list[str]:
        shorter = [f"schedule.steps={self.steps}", "schedule.epochs=0", "validation.checks=0"]
        return [
            *(shorter if self.steps is not None else []),
            *(["official_split=true"] if self.official_split else []),
            *self.settings,
        ]

    @property
    def source_changes(self) -> Table:
        """The options for labels and groups, under the keys of a recipe's source."""
        given = asdict(self.rules or LabelRules()).items() - asdict(LabelRules()).items()
        pattern = {"group_pattern": self.group_pattern.pattern} if self.group_pattern else {}
        return {"reading": dict(sorted(given)), **pattern}


@dataclass(frozen=True, slots=True)
class Variant:
    """``changes`` are all that was laid over the study's recipe to give its own."""

    name: str
    recipe: Recipe
    changes: Table

    @property
    def protocol(self) -> Protocol:
        return find_protocol(self.recipe.validation.protocol, self.recipe.square_px)

    def folder(self, out: Path) -> Path:
        return out / "runs" / _folder_name(self.name)

    def run_folder(self, out: Path, seed: int) -> Path:
        return self.folder(out) / f"seed-{seed}"


@dataclass(frozen=True, slots=True)
class Study:
    """
    Attributes:
        reference: The variant that every other is compared with.
        recipe_name: As the study's file gives it.
    """

    variants: list[Variant]
    seeds: tuple[int, ...]
    reference: str
    uses_test: bool
    data: Path
    crack_free: list[Path]
    recipe_name: str

    @property
    def shared_recipe(self) -> Recipe:
        """Its sources and its validation protocol are those of every variant."""
        return self.variants[0].recipe


def copy_study(name: str, target: Path) -> None:
    """Write a built-in study, with its comments, to a new file."""
    text = find_file(name, _BUILT_IN).read_bytes()
    if target.exists():
        raise UsageError(f"{target} exists. Give `copy_to` the name of a new file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(text)


def load_study(name_or_path: str, overrides: Overrides, out: Path) -> Study:
    """Read a built-in study or a file, to be run or carried on in ``out``."""
    table = _read_with_bases(find_file(name_or_path, _BUILT_IN), read_folder_version(out / MARKER))
    seeds = tuple(overrides.seeds or table.get("seeds", ()))
    if not (table["variants"] and seeds):
        raise UsageError(f"The study {name_or_path} needs seeds and variants.")
    validated(_StudyFile, {"seeds": seeds}, "The list of `seeds`")
    if len(set(seeds)) < len(seeds):
        raise UsageError("Seeds must differ.")
    reference = table.get("reference", next(iter(table["variants"])))
    reference = _find_variant(reference, list(table["variants"]))
    variants = _build_variants(table, overrides)
    if (data := overrides.data or table.get("data")) is None:
        raise UsageError("The study names no data set. Pass `data`, or set data in its file.")
    return Study(
        variants,
        seeds,
        reference if any(one.name == reference for one in variants) else variants[0].name,
        uses_test=table.get("score_on", "test") == "test",
        data=data,
        crack_free=list(overrides.crack_free or table.get("crack_free", ())),
        recipe_name=table.get("recipe_name", "the defaults"),
    )


def _find_form(path: Path, folder_version: int | None) -> Path:
    """A built-in study that has changed since a folder began keeps its variants there."""
    releases = _EARLIER_FORMS.get(folder_version or 0, ()) if path.parent == _BUILT_IN else ()
    forms = (_BUILT_IN / release / path.name for release in releases)
    return next((form for form in forms if form.exists()), path)


def _read_with_bases(path: Path, folder_version: int | None) -> Table:
    """Return a study's keys over its bases', with paths resolved and variants by name."""
    layers = []
    for _ in range(_MAX_BASES):
        path = _find_form(path, folder_version)
        file = validated(_StudyFile, read_table(path), f"The study {path.name}")
        table = file.model_dump(exclude_unset=True)
        table["variants"] = {variant.name: variant.model_extra for variant in file.variants}
        if len(table["variants"]) < len(file.variants):
            raise UsageError(f"Two variants of {path.name} have the same name.")
        if file.recipe is not None:  # In a list, so that it replaces its base's recipe whole.
            table["recipe"] = [read_recipe_table(file.recipe, beside=path.parent)]
            table["recipe_name"] = file.recipe
        if file.data is not None:
            table["data"] = path.parent / file.data
        if file.crack_free:
            table["crack_free"] = [path.parent / folder for folder in file.crack_free]
        layers.append(table)
        if file.base is None:
            return reduce(layered, reversed(layers))
        path = find_file(file.base, _BUILT_IN, beside=path.parent)
    raise UsageError(f"The bases of {path} go round in a circle, or over {_MAX_BASES} deep.")


def _build_variants(table: Table, overrides: Overrides) -> list[Variant]:
    names = list(table["variants"])
    for one, other in combinations(names, 2):
        if _folder_name(one) == _folder_name(other):
            raise UsageError(
                f"Variants' names must differ in a letter or digit, unlike {one} and {other}. "
                "To change a base's variant, spell its name as the base does."
            )
    kept = dict.fromkeys(_find_variant(typed, names) for typed in overrides.variants) or names
    last = parse_assignments(overrides.assignments)
    if "seed" in last:
        raise UsageError("A study sets each run's seed itself. Choose them with `seeds`.")
    variants = []
    for name in kept:
        changes = [table.get("changes", {}), table["variants"][name], last]
        keys = reduce(layered, [*table.get("recipe", ()), *changes])
        recipe = validated(Recipe, keys, f"The variant {name}")
        recipe = recipe.reading_with(overrides.rules, overrides.group_pattern)
        variants.append(Variant(name, recipe, reduce(layered, changes) | overrides.source_changes))
    terms = {
        (r.sources, r.official_split, r.validation.protocol, r.validation.score)
        for r in (variant.recipe for variant in variants)
    }
    if len(terms) > 1:
        raise UsageError(
            "Variants are compared on equal terms: all need the same sources, split, protocol and "
            "score."
        )
    return variants


def _find_variant(typed: str, names: list[str]) -> str:
    """Match a name whatever its letter case, spaces and punctuation."""
    alike = [name for name in names if _folder_name(name) == _folder_name(typed)] or [
        name for name in names if _letters(name) == _letters(typed)
    ]
    if len(alike) != 1:
        raise UsageError(
            f"There is no variant {typed}.{did_you_mean(typed, names)} "
            f"Choose from: {'; '.join(names)}."
        )
    return alike[0]


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w+]+", "-", name.casefold()).strip("-") or "variant"


def _letters(name: str) -> str:
    return _folder_name(name).replace("-", "")
