"""Bringing models, probability maps and masks to one form and size, so that like meets like.

A mask cannot be made a map again, so the poorest form decides. A model then gives what it would
have saved in that form.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.prediction_files import PredictionFolder
from cracktrace.research.evaluation.predictors import ModelPredictor, Predictor, SavedPredictor
from cracktrace.research.evaluation.protocols import Protocol, find_protocol
from cracktrace.research.evaluation.scoring import describe_decision
from cracktrace.segment.card import Decision
from cracktrace.segment.model import Model

_Kind: TypeAlias = Literal["masks", "maps", "model"]
_POOREST_FIRST: tuple[_Kind, ...] = ("masks", "maps", "model")
ModelMasks: TypeAlias = Literal["inspect", "threshold"]
"""A model's masks are those that an inspection reports, or its maps thresholded at 0.5."""


@dataclass(frozen=True, slots=True)
class MethodRun:
    """One run of a method: a model, or a folder of predictions for each set."""

    method: str
    seed: str
    source: Model | list[PredictionFolder]

    @property
    def kind(self) -> _Kind:
        if isinstance(self.source, Model):
            return "model"
        return "maps" if self.source[0].map_bits else "masks"


@dataclass(frozen=True, slots=True)
class CommonForm:
    """
    Attributes:
        is_square: Predictions were saved at the protocol's square.
        as_inspected: A model gives the masks that an inspection reports.
    """

    protocol: Protocol
    kind: _Kind
    is_square: bool
    as_inspected: bool

    def make_predictors(self, run: MethodRun, set_count: int) -> list[Predictor]:
        as_masks = self.kind == "masks"
        if not isinstance(run.source, Model):
            return [SavedPredictor(folder.read, as_masks) for folder in run.source]
        if self.kind == "model":
            return [ModelPredictor(run.source.segmenter)] * set_count
        return [SavedPredictor(partial(self._predict, run.source), as_masks)] * set_count

    def _predict(self, model: Model, sample: DatasetSample, rgb: Rgb, square_px: int) -> Floats:
        if self.is_square:
            exact = ModelPredictor(model.segmenter).raw(sample, rgb, square_px=square_px)
            return np.asarray(np.rint(255 * exact) / 255, np.float32)
        if self.as_inspected:
            return model.segmenter.mask(rgb).astype(np.float32)
        return model.predict_maps(rgb)["crack"]

    def describe(self, run: MethodRun) -> str:
        is_cut = self.kind == "masks" or self.protocol.uses_decision
        cut = " thresholded at 0.5" if is_cut else ""
        if not isinstance(run.source, Model):
            text = "masks" if run.kind == "masks" else f"probability maps{cut}"
        elif self.as_inspected or (self.kind == "model" and is_cut):
            text = f"the masks that inspect reports, by {_describe_own_decision(run.source)}"
        else:
            text = "the model" if self.kind == "model" else f"the model's probability maps{cut}"
        remark = self.protocol.on_masks if self.kind == "masks" else ""
        return f"{text} ({remark})" if remark else text


def find_common_form(
    runs: Sequence[MethodRun],
    protocol: Protocol,
    size_px: int | None,
    model_masks: ModelMasks | None,
) -> CommonForm:
    kinds = {run.kind for run in runs}
    saved_px = _find_saved_sizes(runs)
    if len(saved_px) > 1:
        raise UsageError(
            f"The predictions were saved at different sizes: {_list_sizes(saved_px)}. Resizing "
            "blurs one side only, so save them all at one size."
        )
    if protocol.square_px is not None and size_px is None:
        protocol = _choose_size(runs, saved_px, protocol)
    is_square = any(saved_px)
    if is_square and protocol.square_px not in saved_px:
        raise UsageError(
            f"Predictions were saved at {_list_sizes(saved_px)}, but would be scored at "
            f"{protocol.scoring_size}. Save them at their photos' size, or score them at their own "
            "size under a cghn-net protocol."
        )
    kind = next(kind for kind in _POOREST_FIRST if kind in kinds)
    has_choice = kind == "masks" and "model" in kinds and not is_square
    if model_masks is not None and not has_choice:
        raise UsageError("`model_masks` is only for a model against masks of their photos' size.")
    if has_choice and model_masks is None:
        if protocol.uses_decision and "maps" not in kinds:
            model_masks = "inspect"
        else:
            _check_one_kind_of_mask(runs)
    return CommonForm(protocol, kind, is_square, as_inspected=model_masks == "inspect")


def _check_one_kind_of_mask(runs: Sequence[MethodRun]) -> None:
    for run in runs:
        if isinstance(run.source, Model) and not _is_plain(run.source.card.decision):
            raise UsageError(
                f"{run.method} has two kinds of mask to set against the others. Say which is like "
                "theirs: `model_masks` threshold for its probabilities above 0.5, or `model_masks` "
                f"inspect for what inspect reports, by {_describe_own_decision(run.source)}."
            )


def _find_saved_sizes(runs: Sequence[MethodRun]) -> dict[int, str]:
    return {
        size_px: run.method
        for run in runs
        if not isinstance(run.source, Model)
        for folder in run.source
        for size_px in folder.find_sizes_px()
    }


def _choose_size(
    runs: Sequence[MethodRun], saved_px: dict[int, str], protocol: Protocol
) -> Protocol:
    """Predictions of their photos' size can be scored at any, and have no say."""
    sizes_px = {size_px: method for size_px, method in saved_px.items() if size_px}
    sizes_px |= {r.source.card.square_px: r.method for r in runs if isinstance(r.source, Model)}
    if len(sizes_px) > 1:
        raise UsageError(
            f"The methods have different sizes: {_list_sizes(sizes_px)}. Scores at different "
            "sizes cannot be compared, so choose one with `size_px`."
        )
    return find_protocol(protocol.name, *sizes_px)


def _list_sizes(sizes_px: dict[int, str]) -> str:
    return ", ".join(
        f"{f'{size_px} px' if size_px else 'full size'} ({method})"
        for size_px, method in sizes_px.items()
    )


def _is_plain(decision: Decision) -> bool:
    return (decision.threshold, decision.judge, decision.post_processing) == (0.5, None, None)


def _describe_own_decision(model: Model) -> str:
    return describe_decision(model.card.decision)
