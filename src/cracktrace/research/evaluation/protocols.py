"""The ways of scoring a data set. Scores from different protocols cannot be compared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean

import numpy as np

from cracktrace.core.arrays import Ints, Mask, Rgb
from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.predictors import Predictor, resize_label_square
from cracktrace.research.metrics.counts import Counts, count_centre_lines, count_pixels
from cracktrace.research.metrics.thresholds import count_by_threshold, f1_curve, two_class_miou
from cracktrace.segment.card import PostProcessing
from cracktrace.segment.post_processing import post_process

Scores = dict[str, float | None]

CGHN_SQUARE_PX = 256
STAGES = ("raw", "picked")
"""Prefixes of CGHN-Net's scores without post-processing, and with the model's own."""
_EPSILON = 1e-6


@dataclass(frozen=True, slots=True, eq=False)
class ImageResult:
    """One image's scores, and the counts that its protocol pools.

    ``masks`` are the prediction and the label, just as they were scored.
    """

    has_crack: bool
    scores: dict[str, float]
    counts: dict[str, Counts] = field(default_factory=dict)
    by_threshold: Ints | None = None
    masks: tuple[Mask, Mask] | None = None


@dataclass(frozen=True, slots=True)
class Protocol:
    """
    Attributes:
        higher_is_better: The set's scores for which higher is better; the first is the headline.
        compared: The scores per image that a paired comparison tests.
        red_strokes: Labels may be red strokes over the photo.
        square_px: The square that photos are resized to, or 0 for their own size. None where
            the protocol has no such choice.
        post_processing: What the protocol does to every method's mask alike.
        uses_decision: It scores the masks that a model's own decision gives.
        on_masks: What becomes of its scores where there are no probabilities.
    """

    name: str
    description: str
    measure: Callable[[Predictor, DatasetSample, Rgb, Mask], ImageResult]
    summarise: Callable[[Sequence[ImageResult]], Scores]
    higher_is_better: tuple[str, ...]
    compared: tuple[str, ...]
    red_strokes: bool = False
    square_px: int | None = None
    post_processing: PostProcessing | None = None
    uses_decision: bool = False
    on_masks: str = ""

    @property
    def scoring_size(self) -> str:
        return f"{self.square_px} x {self.square_px} px" if self.square_px else "the photos' size"


def is_lower_better(score: str) -> bool:
    return "false_alarm" in score or "fp_area" in score


def split_stage(key: str) -> tuple[str, str]:
    """Return a score's stage, which is empty for the protocol's own, and its plain key."""
    stage, _, plain = key.partition("_")
    return (stage, plain) if stage in STAGES else ("", key)


def score_mask(predicted: Mask, label: Mask, *, has_crack: bool) -> dict[str, float]:
    counts = count_pixels(predicted, label)
    if not has_crack:
        return {
            "false_alarm_rate": float(predicted.any()),
            "crack_free_fp_area": counts.spurious / label.size,
        }
    undefined = float(counts == Counts())  # Resizing can empty a label, and two empties agree.
    return {
        "dice": counts.f1 or undefined,
        "iou": counts.iou or undefined,
        "precision": counts.precision or undefined,
        "recall": counts.recall or undefined,
        "fp_area": counts.spurious / label.size,
    }


def _average(names: Sequence[str], results: Sequence[ImageResult]) -> Scores:
    """Average each score over the images that have it."""
    values = {name: [r.scores[name] for r in results if name in r.scores] for name in names}
    return {name: fmean(found) if found else None for name, found in values.items()}


def _measure_pooled(
    predictor: Predictor, sample: DatasetSample, rgb: Rgb, label: Mask
) -> ImageResult:
    predicted = predictor.mask(sample, rgb)
    return replace(compare_masks(predicted, label), masks=(predicted, label))


def score_pooled(predictions_and_labels: Iterable[tuple[Mask, Mask]]) -> Scores:
    return summarise_pooled([compare_masks(*pair) for pair in predictions_and_labels])


def compare_masks(predicted: Mask, label: Mask) -> ImageResult:
    counts = {
        "pixels": count_pixels(predicted, label),
        "background": count_pixels(~predicted, ~label),
        "lines": count_centre_lines(predicted, label),
    }
    scores = score_mask(predicted, label, has_crack=bool(label.any()))
    if label.any():
        scores |= {"f1": scores.pop("dice"), "cliou": counts["lines"].iou or 0.0}
    return ImageResult(bool(label.any()), scores, counts)


def summarise_pooled(results: Sequence[ImageResult]) -> Scores:
    # Without a crack to find, overlap would be 0 for one stray pixel and for a million.
    pooled = results if any(result.has_crack for result in results) else []
    pixels, background, lines = (
        sum((result.counts[name] for result in pooled), Counts())
        for name in ("pixels", "background", "lines")
    )
    return {
        "f1": pixels.f1,
        "iou": pixels.iou,
        "precision": pixels.precision,
        "recall": pixels.recall,
        "cliou": lines.iou,
        "two_class_miou": None if pixels.iou is None else (pixels.iou + (background.iou or 0)) / 2,
        **_average(["false_alarm_rate"], results),
    }


def _measure_cghn(
    predictor: Predictor,
    sample: DatasetSample,
    rgb: Rgb,
    label: Mask,
    *,
    rules: PostProcessing,
    square_px: int,
) -> ImageResult:
    probability, has_crack = predictor.raw(sample, rgb, square_px=square_px), bool(label.any())
    label = resize_label_square(label, square_px) if square_px else label
    masks = {"": post_process(probability > 0.5, rules), "raw_": probability > 0.5}
    if (own := predictor.decision).post_processing is not None:
        masks["picked_"] = post_process(probability > own.threshold, own.post_processing)
    scores = {
        prefix + name: value
        for prefix, mask in masks.items()
        for name, value in score_mask(mask, label, has_crack=has_crack).items()
    }
    return ImageResult(has_crack, scores, masks=(masks[""], label))


def _measure_bgcrack(
    predictor: Predictor, sample: DatasetSample, rgb: Rgb, label: Mask
) -> ImageResult:
    probability = predictor.raw(sample, rgb).astype(float)
    predicted, has_crack = probability >= 0.5, bool(label.any())
    counts = count_pixels(predicted, label)
    union = counts.hit + counts.spurious + counts.missed
    overlap, total = probability[label].sum(), probability.sum() + label.sum()
    scores = {
        "mi_iou": (counts.hit + _EPSILON) / (union + _EPSILON),
        "soft_mi_dice": float((2 * overlap + _EPSILON) / (total + _EPSILON)),
    }
    if has_crack:
        scores["fp_area"] = counts.spurious / label.size
    else:
        scores |= score_mask(predicted, label, has_crack=False)
    return ImageResult(has_crack, scores, masks=(predicted, label))


def _measure_best(
    predictor: Predictor, sample: DatasetSample, rgb: Rgb, label: Mask
) -> ImageResult:
    levels = predictor.levels(sample, rgb)
    counts = count_by_threshold(levels, label)
    f1, has_crack = f1_curve(counts), bool(label.any())
    # No threshold is a crack-free image's best, so it is shown at one half.
    predicted = levels > (int(f1.argmax()) if has_crack else 127)
    fp_area = count_pixels(predicted, label).spurious / label.size
    scores = (
        {"ois": float(f1.max()), "fp_area": fp_area}
        if has_crack
        else {"crack_free_fp_area": fp_area}
    )
    return ImageResult(has_crack, scores, by_threshold=counts, masks=(predicted, label))


def _summarise_best(results: Sequence[ImageResult]) -> Scores:
    names = ("ods", "ods_threshold", "best_two_class_miou")
    if not any(result.has_crack for result in results):
        return dict.fromkeys((*names, "ois"))
    counts = np.sum([r.by_threshold for r in results if r.by_threshold is not None], axis=0)
    f1 = f1_curve(counts)
    values = (f1.max(), (f1.argmax() + 0.5) / 255, two_class_miou(counts).max())
    return {**dict(zip(names, map(float, values), strict=True)), **_average(["ois"], results)}


_OVERLAP = ("dice", "iou", "precision", "recall")
CRACK_FREE_SCORES = ("false_alarm_rate", "crack_free_fp_area")
_CGHN = (*_OVERLAP, "fp_area", *CRACK_FREE_SCORES)


def _cghn_protocol(name: str, square_px: int = CGHN_SQUARE_PX) -> Protocol:
    rules = PostProcessing() if name == "cghn-net" else PostProcessing(opening_px=0)
    size = f"{square_px} x {square_px}" if square_px else "full size"
    clean_up = "a 3 x 3 opening and removal" if rules.opening_px else "removal"
    return Protocol(
        name,
        f"means over images at {size}, after {clean_up} of pieces under 30 px; "
        "raw scores come before that",
        partial(_measure_cghn, rules=rules, square_px=square_px),
        partial(_average, (*_CGHN, *(f"{stage}_{key}" for stage in STAGES for key in _CGHN))),
        higher_is_better=(*_OVERLAP, *(f"raw_{score}" for score in _OVERLAP)),
        compared=_CGHN,
        red_strokes=True,
        square_px=square_px,
        post_processing=rules,
    )


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "pooled",
            "counts summed over each set, from the full-size masks that inspect reports",
            _measure_pooled,
            summarise_pooled,
            higher_is_better=("f1", "iou", "precision", "recall", "cliou", "two_class_miou"),
            compared=("f1", "precision", "recall", "cliou", "fp_area", *CRACK_FREE_SCORES),
            uses_decision=True,
        ),
        _cghn_protocol("cghn-net"),
        _cghn_protocol("cghn-net-no-opening"),
        Protocol(
            "bgcrack",
            "means over all images at full size, crack-free ones too; Dice is soft",
            _measure_bgcrack,
            partial(_average, ("mi_iou", "soft_mi_dice", *CRACK_FREE_SCORES)),
            higher_is_better=("mi_iou", "soft_mi_dice"),
            compared=("mi_iou", "soft_mi_dice", *CRACK_FREE_SCORES),
            on_masks="on masks it is a binary Dice, not comparable with a published soft one",
        ),
        Protocol(
            "best-threshold",
            "OPTIMISTIC: the threshold is picked on the scored set itself",
            _measure_best,
            _summarise_best,
            higher_is_better=("ods", "ois", "best_two_class_miou"),
            compared=("ois",),
            on_masks="masks leave no threshold to pick",
        ),
    )
}


def find_protocol(name: str, square_px: int = CGHN_SQUARE_PX) -> Protocol:
    """Return a protocol. Those that resize photos do so to ``square_px``, unless that is 0."""
    if (protocol := PROTOCOLS.get(name.lower())) is None:
        raise UsageError(
            f"There is no protocol {name}.{did_you_mean(name, PROTOCOLS)} "
            f"Choose from {', '.join(PROTOCOLS)}."
        )
    return protocol if protocol.square_px is None else _cghn_protocol(protocol.name, square_px)
