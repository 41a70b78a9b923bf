"""A recipe: everything that decides a training run, as a validated TOML file."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from cracktrace.core.errors import UsageError
from cracktrace.segment.card import Credit, Decision, Probability, Settings

_BUILT_IN = Path(__file__).with_name("recipes")


class Schedule(Settings):
    steps: int = Field(default=1500, ge=1)
    batch_size: int = Field(default=8, ge=2)
    crop_px: int = Field(default=256, ge=64, le=2048, multiple_of=16)
    learning_rate: float = Field(default=1e-3, gt=0)
    encoder_rate_share: float = Field(default=0.35, ge=0)
    weight_decay: float = Field(default=0.02, ge=0)


class Loss(Settings):
    edge_weight: float = Field(default=0.5, ge=0)
    hnbs_weight: float = Field(default=0.01, ge=0)
    hnbs_tau: Probability = 0.35
    hnbs_rho: Probability = 0.005


class Source(Settings):
    """One folder below the data set's root.

    Attributes:
        weight: How often it is drawn, against the other folders of its kind.
        labels: ``loose`` masks are narrowed to the dark pixels inside them.
        group_pattern: The part of a file name that crops of one photo share. Validation takes
            whole groups.
    """

    folder: str = "."
    weight: float = Field(default=1.0, gt=0)
    labels: Literal["tight", "loose"] = "tight"
    validation_share: float = Field(default=0.15, ge=0, lt=1)
    group_pattern: re.Pattern[str] = re.compile(".+")
    authors: str = ""
    licence: str = ""
    note: str = ""

    def credit(self, root: Path) -> Credit:
        name = (root / self.folder).resolve().name
        return Credit(name=name, authors=self.authors, licence=self.licence, note=self.note)


class Mix(Settings):
    """How often each kind of crop is drawn, against the others."""

    labelled: float = Field(default=0.7, ge=0)
    rendered: float = Field(default=0.15, ge=0)
    crack_free: float = Field(default=0.15, ge=0)

    @model_validator(mode="after")
    def _shows_cracks(self) -> Self:
        if self.labelled + self.rendered == 0:
            raise ValueError("labelled and rendered cannot both be 0")
        return self


class Recipe(Settings):
    network: Literal["tracenet"] = "tracenet"
    start: Literal["bundled", "imagenet", "random"] = "bundled"
    seed: int = Field(default=0, ge=0)
    licence: str = ""
    rebuild: str = ""
    schedule: Schedule = Schedule()
    loss: Loss = Loss()
    mix: Mix = Mix()
    decision: Decision | None = None
    sources: tuple[Source, ...] = Field(default=(Source(),), min_length=1)


def load_recipe(name_or_path: str) -> Recipe:
    """Read a built-in recipe by name, or a TOML file."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name_or_path.lower(), Path(name_or_path))
    if not path.is_file():
        raise UsageError(
            f"There is no recipe {name_or_path}. Give a TOML file or one of: {', '.join(built_in)}."
        )
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        faults = "\n  ".join(_explained(dict(fault)) for fault in error.errors())
        raise UsageError(f"The recipe {path} has faults:\n  {faults}") from error
    except ValueError as error:
        raise UsageError(f"The recipe {path} is not TOML in UTF-8: {error}") from error


def _explained(fault: dict[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{place}: {fault['msg']}"
    keys = [
        key
        for table in (Recipe, Schedule, Loss, Mix, Decision, Source)
        for key in table.model_fields
    ]
    typed = fault["loc"][-1]
    if typed in keys:
        return f"{place}: this key belongs in another table."
    nearest = get_close_matches(typed.lower(), keys, n=1)
    return f"{place}: unknown key." + (f" Did you mean {nearest[0]}?" if nearest else "")
