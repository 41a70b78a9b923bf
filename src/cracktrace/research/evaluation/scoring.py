"""Scoring a whole data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cracktrace.core.errors import CracktraceError, ImageError, UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.research.datasets.classes import check_mask_values
from cracktrace.research.datasets.findings import stop_on
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.predictors import Predictor
from cracktrace.research.evaluation.protocols import ImageResult, Protocol, Scores, split_stage
from cracktrace.segment.card import Decision

SCORE_NAMES = {
    "f1": "F1",
    "iou": "IoU",
    "cliou": "clIoU",
    "two_class_miou": "2-class mIoU",
    "false_alarm_rate": "False alarms",
    "fp_area": "FP area",
    "crack_free_fp_area": "Crack-free FP area",
    "mi_iou": "mi IoU",
    "soft_mi_dice": "Soft mi Dice",
    "ods": "ODS",
    "ods_threshold": "ODS threshold",
    "ois": "OIS",
    "best_two_class_miou": "Best 2-class mIoU",
}


@dataclass(frozen=True, slots=True)
class SetResult:
    """``images`` is in the order of the samples."""

    scores: Scores
    images: list[ImageResult]


def score_samples(
    samples: Sequence[DatasetSample],
    predictor: Predictor,
    protocol: Protocol,
    *,
    progress: Progress = silent,
) -> SetResult:
    """Score every sample. A score of the readable part alone would flatter, so none is given."""
    results, faults, class_values = [], [], []
    for done, sample in enumerate(samples, start=1):
        try:
            rgb, label, class_value = sample.read()
            class_values.append((sample, class_value))
            result = protocol.measure(predictor, sample, rgb, label)
            results.append(replace(result, masks=None))  # Memory must not grow with the set.
        except ImageError as error:
            faults.append(str(error))
        progress(done, len(samples), sample.photo.name)
    if faults:
        raise CracktraceError(
            f"{len(faults)} of {len(samples)} images cannot be scored:\n  " + "\n  ".join(faults)
        )
    stop_on(check_mask_values(class_values), "The labels leave it open what a crack is:")
    if samples[0].rules.crack_class and not any(result.has_crack for result in results):
        raise UsageError(f"No label holds the class {' or '.join(samples[0].rules.crack_class)}.")
    return SetResult(protocol.summarise(results), results)


def describe_decision(decision: Decision) -> str:
    if decision.judge is not None:
        return "a fitted decision"
    threshold = f"threshold {decision.threshold:g}"
    if (rules := decision.post_processing) is None:
        return threshold
    side_px = rules.opening_px
    opening = f"a {side_px} x {side_px} opening" if side_px else "no opening"
    return f"{threshold}, {opening} and a least area of {rules.min_area_px2} px"


def format_score_name(key: str) -> str:
    stage, plain = split_stage(key)
    return SCORE_NAMES.get(plain, plain.capitalize()) + (stage and f", {stage}")


def format_score(key: str, value: float | None, *, decimals: int = 3, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.{count_decimals(key, decimals)}f}"


def count_decimals(key: str, usual: int) -> int:
    return 5 if "fp_area" in key else usual
