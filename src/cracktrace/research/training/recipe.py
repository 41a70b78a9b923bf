"""A recipe: everything that decides a training run. docs/training.md explains each key."""

import re
from dataclasses import asdict, replace
from functools import reduce
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.settings import Settings
from cracktrace.files.settings import Table, find_file, layered, read_table, validated
from cracktrace.nn.contract import Normalisation
from cracktrace.nn.registry import Network
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.research.evaluation.protocols import CGHN_SQUARE_PX, PROTOCOLS
from cracktrace.research.training.data.areas import MOST_KINDS
from cracktrace.segment.card import Decision, Probability
from cracktrace.segment.model import upgrade_decision

_BUILT_IN = Path(__file__).with_name("recipes")
_MAX_BASES = 16
TRACENETS = ("tracenet", "tracenet2")


class Input(Normalisation):
    resize_px: int = Field(default=0, ge=0, le=4096)
    crop_px: int = Field(default=256, ge=32, le=2048)
    augmentation: Literal["tracenet", "cghn-net", "none"] = "tracenet"
    near_crack_share: float = Field(default=0, ge=0, le=1)


class Schedule(Settings):
    steps: int = Field(default=0, ge=0)
    epochs: int = Field(default=0, ge=0)
    batch_size: int = Field(default=8, ge=2)
    showings: int = Field(default=1, ge=1, le=64)
    zooms: tuple[Annotated[float, Field(ge=0.25, le=4)], ...] = Field(default=(1,), min_length=1)
    optimiser: Literal["adamw", "muon"] = "adamw"
    averaged_share: float = Field(default=0, ge=0, lt=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    decay: Literal["cosine", "none"] = "cosine"
    encoder_rate_share: float = Field(default=1, ge=0)
    weight_decay: float = Field(default=0, ge=0)
    clip_norm: float = Field(default=0, ge=0)
    batch_norm_momentum: float = Field(default=0.1, gt=0, le=1)

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if not self.steps and not self.epochs:
            raise ValueError("give steps or epochs")
        return self

    def total_steps(self, photo_count: int) -> int:
        """Return the run's length. Where both are given, the shorter of steps and epochs."""
        by_epochs = self.epochs * -(-photo_count // self.batch_size)
        return min(length for length in (self.steps, by_epochs) if length)


class Loss(Settings):
    base: Literal["tracenet", "cghn-net", "bgcrack"] = "tracenet"
    edge_weight: float = Field(default=0.5, ge=0)
    area_weight: float = Field(default=0.04, ge=0)
    gradient_weight: float = Field(default=0, ge=0)
    mining: Literal["hnbs", "ohem", "none"] = "hnbs"
    mining_weight: float = Field(default=0.01, ge=0)
    tau: Probability = 0.35
    rho: Probability = 0.005
    teacher_share: float = Field(default=0, ge=0, le=1)


class Validation(Settings):
    """With ``checks``, the best of that many evenly spaced checkpoints is kept, not the last."""

    protocol: str = "pooled"
    score: str = "f1"
    checks: int = Field(default=0, ge=0)
    first_check: int = Field(default=1, ge=1)

    @model_validator(mode="after")
    def _names_a_score(self) -> Self:
        if self.protocol not in PROTOCOLS:
            raise ValueError(
                f"there is no protocol {self.protocol}.{did_you_mean(self.protocol, PROTOCOLS)}"
            )
        if self.score not in (choices := PROTOCOLS[self.protocol].higher_is_better):
            raise ValueError(f"score must be one of this protocol's: {', '.join(choices)}")
        return self


class Classes(Settings):
    """Grey values in a folder of class maps, which are PNG files named like the photos."""

    folder: str
    crack: tuple[int, ...] = ()
    cracked: tuple[int, ...] = ()
    unknown: tuple[int, ...] = ()
    false_alarm: tuple[int, ...] = ()
    sealed: tuple[int, ...] = ()
    outside: tuple[int, ...] = ()
    areas: dict[str, tuple[int, ...]] = Field(default_factory=dict)


class Boxes(Settings):
    """The kinds in a table of boxes. An area goes by its own name unless ``areas`` has it."""

    file: str = "boxes.csv"
    cracked: tuple[str, ...] = ("crack", "longitudinal", "transverse", "alligator")
    areas: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    lines: tuple[str, ...] = ()
    on_road: bool = False


class Release(Settings):
    """An earlier release's weights, which a run checks before it uses them."""

    file: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Source(Settings):
    """One folder below the data set's root."""

    folder: str = "."
    weight: float = Field(default=1.0, gt=0)
    labels: Literal["tight", "loose", "strokes", "red-strokes", "model", "classes"] = "tight"
    validation_share: float = Field(default=0.15, ge=0, lt=1)
    group_pattern: re.Pattern[str] | None = None
    reading: LabelRules = LabelRules()
    classes: Classes | None = None
    boxes: Boxes | None = None
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    authors: str = ""
    licence: str = ""
    note: str = ""

    @property
    def is_scored(self) -> bool:
        """Its photos come with masks, or are crack-free."""
        return self.labels not in ("model", "classes") and self.boxes is None

    @property
    def needs_labeller(self) -> bool:
        has_zones = self.classes is not None and bool(self.classes.cracked)
        return self.labels == "model" or self.boxes is not None or has_zones


class Mix(Settings):
    """How often tracenet's augmentation draws each kind of crop, against the others.

    ``painted_share`` of the labelled crops get a rendered joint, shadow or pores.
    """

    labelled: float = Field(default=1, ge=0)
    rendered: float = Field(default=0, ge=0)
    crack_free: float = Field(default=0, ge=0)
    transplanted: float = Field(default=0, ge=0)
    false_alarms: float = Field(default=0, ge=0)
    distressed: float = Field(default=0, ge=0)
    painted_share: float = Field(default=0.3, ge=0, le=1)

    @model_validator(mode="after")
    def _shows_cracks(self) -> Self:
        if self.labelled + self.rendered == 0:
            raise ValueError("labelled and rendered cannot both be 0")
        return self


class Recipe(Settings):
    start: Literal["bundled", "release", "teacher", "imagenet", "random"] = "random"
    from_road_model: bool = False
    teacher: str = ""
    release: Release | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    licence: str = ""
    rebuild: str = ""
    network: Network = Network()
    input: Input = Input()
    mix: Mix = Mix()
    loss: Loss = Loss()
    schedule: Schedule
    validation: Validation = Validation()
    decision: Decision | None = None
    pick_thresholds: bool = False
    quantise: bool = False
    official_split: bool = False
    sources: tuple[Source, ...] = Field(default=(Source(),), min_length=1)

    @field_validator("decision", mode="before")
    @classmethod
    def _upgrade_decision(cls, given: object) -> object:
        return upgrade_decision(given) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        settings = {key: own for key, own in self.network.settings.items() if key != "areas"}
        if self.start == "bundled" and not (
            self.network.name in TRACENETS and all(settings.values())
        ):
            raise ValueError('only the whole tracenet can start from "bundled": set start')
        if self.start == "release" and self.release is None:
            raise ValueError('starting from "release" needs release.file and release.sha256')
        needs_teacher = self.start == "teacher" or self.loss.teacher_share
        has_labeller = self.teacher or self.release or self.start == "bundled"
        if (needs_teacher and not self.teacher) or (
            any(source.needs_labeller for source in self.sources) and not has_labeller
        ):
            raise ValueError("learning from a teacher or from model labels needs teacher")
        if self.quantise and self.start != "bundled" and self.network.name != "tracenet2":
            raise ValueError("only tracenet2 can be quantised")
        if self.schedule.averaged_share and self.validation.checks:
            raise ValueError("weights are averaged or chosen by validation.checks, not both")
        if len(self.network.settings.get("areas", ())) > MOST_KINDS:
            raise ValueError(f"network.areas takes at most {MOST_KINDS} kinds")
        if self.input.augmentation == "tracenet":
            if self.input.resize_px or self.input.near_crack_share:
                raise ValueError("tracenet's augmentation takes no resize_px or near_crack_share")
        elif (
            self.mix != Mix()
            or self.schedule.showings > 1
            or self.start == "teacher"
            or any(source.classes or not source.is_scored for source in self.sources)
        ):
            raise ValueError(
                "only tracenet's augmentation takes a mix, showings, classes, boxes or a teacher"
            )
        return self

    @property
    def picks_thresholds(self) -> bool:
        """Whether the fitted decision is refitted. A decision that a recipe states holds."""
        return self.pick_thresholds and not self.decision and self.validation.protocol == "pooled"

    @property
    def picks_post_processing(self) -> bool:
        """CGHN-Net's protocols pick a threshold, an opening and a least area instead."""
        has_its_own = PROTOCOLS[self.validation.protocol].post_processing is not None
        return self.pick_thresholds and not self.decision and has_its_own

    @property
    def square_px(self) -> int:
        """The square at which CGHN-Net's protocols score the network, or 0 for full size."""
        if self.input.resize_px or PROTOCOLS[self.validation.protocol].square_px:
            return self.input.resize_px
        return CGHN_SQUARE_PX

    def reading_with(self, rules: LabelRules | None, group_pattern: re.Pattern[str] | None) -> Self:
        """Lay the command line's options over every source's."""
        given = asdict(rules or LabelRules()).items() - asdict(LabelRules()).items()
        sources = tuple(
            source.model_copy(
                update={
                    "reading": replace(source.reading, **dict(given)),
                    "group_pattern": group_pattern or source.group_pattern,
                }
            )
            for source in self.sources
        )
        return self.model_copy(update={"sources": sources})


def add_found_boxes(recipe: Recipe, dataset: Path) -> Recipe:
    """Let the default recipe learn from a table of boxes that lies in the data set's folder."""
    if not (dataset / Boxes().file).is_file():
        return recipe
    return recipe.model_copy(update={"sources": (Source(boxes=Boxes()),)})


def load_recipe(name_or_path: str) -> Recipe:
    """Read a built-in recipe by name, or a TOML file."""
    return validated(Recipe, read_recipe_table(name_or_path), f"The recipe {name_or_path}")


def read_recipe_table(name_or_path: str, *, beside: Path = Path()) -> Table:
    """Return a recipe's keys, laid over those of the recipe that it names as its ``base``."""
    layers = []
    for _ in range(_MAX_BASES):
        path = find_file(name_or_path, _BUILT_IN, beside=beside)
        layers.append(read_table(path))
        if "base" not in layers[-1]:
            return reduce(layered, reversed(layers))
        name_or_path, beside = str(layers[-1].pop("base")), path.parent
    raise UsageError(f"The bases of {path} go round in a circle, or over {_MAX_BASES} deep.")
