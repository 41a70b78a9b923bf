"""The ways of scoring a data set. Scores from different protocols cannot be compared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

import cv2
import numpy as np

from cracktrace.core.arrays import Ints, Mask, Rgb
from cracktrace.datasets.sample import Sample
from cracktrace.evaluation.predictors import Predictor, resize_label_square
from cracktrace.metrics.counts import Counts, count_centre_lines, count_pixels
from cracktrace.metrics.thresholds import count_by_threshold, f1_curve, two_class_miou

Scores = dict[str, float | None]

_CGHN_SIZE_PX, _CGHN_MIN_AREA_PX2 = 256, 30
_EPSILON = 1e-6


@dataclass(frozen=True, slots=True, eq=False)
class ImageResult:
    """One image's scores, and the counts that its protocol pools."""

    has_crack: bool
    scores: dict[str, float]
    counts: dict[str, Counts] = field(default_factory=dict)
    by_threshold: Ints | None = None


@dataclass(frozen=True, slots=True)
class Protocol:
    """
    Attributes:
        rising_scores: The set's scores for which higher is better; the first is the headline.
        compared: The scores per image that a paired comparison tests.
        red_strokes: Labels may be red strokes over the photo.
    """

    name: str
    description: str
    measure: Callable[[Predictor, Sample, Rgb, Mask], ImageResult]
    summarise: Callable[[Sequence[ImageResult]], Scores]
    rising_scores: tuple[str, ...]
    compared: tuple[str, ...]
    red_strokes: bool = False


def is_falling(score: str) -> bool:
    """Say whether a lower value of this score is the better one."""
    return "false_alarm" in score or "fp_area" in score


def post_process(mask: Mask, *, opening: bool = True) -> Mask:
    """CGHN-Net's clean-up. The opening erases cracks under three pixels wide."""
    pixels = mask.astype(np.uint8)
    if opening:
        pixels = cv2.morphologyEx(pixels, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)).astype(
            np.uint8
        )
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(pixels, connectivity=8)
    is_large = boxes[:, cv2.CC_STAT_AREA] >= _CGHN_MIN_AREA_PX2
    return np.asarray(is_large[pieces.astype(int)] & (pixels > 0))


def _score_mask(predicted: Mask, label: Mask, *, has_crack: bool) -> dict[str, float]:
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


def _measure_pooled(predictor: Predictor, sample: Sample, rgb: Rgb, label: Mask) -> ImageResult:
    return compare_masks(predictor.mask(sample, rgb), label)


def score_pooled(predictions_and_labels: Iterable[tuple[Mask, Mask]]) -> Scores:
    return summarise_pooled([compare_masks(*pair) for pair in predictions_and_labels])


def compare_masks(predicted: Mask, label: Mask) -> ImageResult:
    counts = {
        "pixels": count_pixels(predicted, label),
        "background": count_pixels(~predicted, ~label),
        "lines": count_centre_lines(predicted, label),
    }
    scores = _score_mask(predicted, label, has_crack=bool(label.any()))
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
    predictor: Predictor, sample: Sample, rgb: Rgb, label: Mask, *, opening: bool
) -> ImageResult:
    raw = predictor.raw(sample, rgb, square_px=_CGHN_SIZE_PX) > 0.5
    small, has_crack = resize_label_square(label, _CGHN_SIZE_PX), bool(label.any())
    scores = _score_mask(post_process(raw, opening=opening), small, has_crack=has_crack)
    scores |= {
        f"raw_{name}": value for name, value in _score_mask(raw, small, has_crack=has_crack).items()
    }
    return ImageResult(has_crack, scores)


def _measure_bgcrack(predictor: Predictor, sample: Sample, rgb: Rgb, label: Mask) -> ImageResult:
    probability = predictor.raw(sample, rgb).astype(float)
    if not label.any():  # Soft Dice would be about 0 here, however good the model.
        return ImageResult(False, _score_mask(probability >= 0.5, label, has_crack=False))
    counts = count_pixels(probability >= 0.5, label)
    overlap, total = probability[label].sum(), probability.sum() + label.sum()
    scores = {
        "mi_iou": (counts.hit + _EPSILON)
        / (counts.hit + counts.spurious + counts.missed + _EPSILON),
        "soft_mi_dice": float((2 * overlap + _EPSILON) / (total + _EPSILON)),
    }
    return ImageResult(True, scores)


def _measure_best(predictor: Predictor, sample: Sample, rgb: Rgb, label: Mask) -> ImageResult:
    counts = count_by_threshold(predictor.levels(sample, rgb), label)
    scores = {"ois": float(f1_curve(counts).max())} if label.any() else {}
    return ImageResult(bool(label.any()), scores, by_threshold=counts)


def _summarise_best(results: Sequence[ImageResult]) -> Scores:
    names = ("ods", "ods_threshold", "best_two_class_miou")
    if not any(result.has_crack for result in results):
        return dict.fromkeys((*names, "ois"))
    counts = np.sum([r.by_threshold for r in results if r.by_threshold is not None], axis=0)
    f1 = f1_curve(counts)
    values = (f1.max(), (f1.argmax() + 0.5) / 255, two_class_miou(counts).max())
    return {**dict(zip(names, map(float, values), strict=True)), **_average(["ois"], results)}


_OVERLAP = ("dice", "iou", "precision", "recall")
_CRACK_FREE = ("false_alarm_rate", "crack_free_fp_area")
_CGHN = (*_OVERLAP, "fp_area", *_CRACK_FREE)


def _cghn_protocol(name: str, *, opening: bool) -> Protocol:
    return Protocol(
        name,
        f"means over images at 256 x 256, after {'a 3 x 3 opening and ' * opening}"
        "removal of pieces under 30 px; raw scores come before that",
        partial(_measure_cghn, opening=opening),
        partial(_average, (*_CGHN, *(f"raw_{score}" for score in _CGHN))),
        rising_scores=(*_OVERLAP, *(f"raw_{score}" for score in _OVERLAP)),
        compared=_CGHN,
        red_strokes=True,
    )


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "pooled",
            "counts summed over each set, from the full-size masks that inspect reports",
            _measure_pooled,
            summarise_pooled,
            rising_scores=("f1", "iou", "precision", "recall", "cliou", "two_class_miou"),
            compared=("f1", "precision", "recall", "cliou", "fp_area", *_CRACK_FREE),
        ),
        _cghn_protocol("cghn-net", opening=True),
        _cghn_protocol("cghn-net-no-opening", opening=False),
        Protocol(
            "bgcrack",
            "means over images at full size; Dice is soft, on unthresholded probabilities",
            _measure_bgcrack,
            partial(_average, ("mi_iou", "soft_mi_dice", *_CRACK_FREE)),
            rising_scores=("mi_iou", "soft_mi_dice"),
            compared=("mi_iou", "soft_mi_dice", *_CRACK_FREE),
        ),
        Protocol(
            "best-threshold",
            "OPTIMISTIC: the threshold is picked on the scored set itself",
            _measure_best,
            _summarise_best,
            rising_scores=("ods", "ois", "best_two_class_miou"),
            compared=("ois",),
        ),
    )
}
