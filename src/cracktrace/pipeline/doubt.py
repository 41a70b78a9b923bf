"""Which cracks and readings of a model's are doubtful."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import logit

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import DOUBT_FLAGS, SOUND_CERTAINTY, Branch, Tracing
from cracktrace.core.readings import LocalScale, summarise_widths
from cracktrace.geometry.cracks import build_crack
from cracktrace.geometry.width import WidthProfile
from cracktrace.pipeline.sealant import mark_sealed
from cracktrace.segment.card import Judge
from cracktrace.segment.decision import Rate
from cracktrace.segment.evidence import Terms
from cracktrace.segment.judging import weigh

# A confidence of 1.00 would read as certainty.
_MOST_CONFIDENCE = 0.99
# Readings this close to a crack's median are as good as it.
_EVEN_LOG_ODDS = 0.3


def describe_readings(rate: Rate, readings: Sequence[WidthProfile]) -> Terms:
    """Return what speaks for and against each width of one crack being its opening."""

    def join(parts: Iterable[Floats]) -> Floats:
        return np.concatenate(list(parts), axis=-1)

    factor = readings[0].factor
    width, low, high = np.log1p(np.nan_to_num(join(own.widths_px for own in readings)) / factor)
    usual = np.median(width[width > 0]) if width.any() else 0
    mask = np.log1p(join(own.smooth(own.mask_px) for own in readings) / factor)
    return {
        "point": join(own.smooth(rate(own.line_xy).log_odds) for own in readings),
        "opening": join(own.opening for own in readings),
        "width": width,
        "swelling": (width - usual).clip(0),
        "beyond_mask": (width - mask).clip(0),
        "interval": high - low,
    }


def support_readings(rate: Rate, judge: Judge, readings: Sequence[WidthProfile]) -> Floats:
    """Return by how much each reading's log-odds clear the bound for setting a greatest width.

    That is the greatest of many readings, so the bound is high. But a counted crack has a width,
    so its better half always clears it.
    """
    terms = describe_readings(rate, readings)
    log_odds = weigh(terms, judge.reading)
    read = log_odds[terms["width"] > 0]
    usual = np.median(read) - _EVEN_LOG_ODDS if len(read) else 0
    return np.asarray(log_odds - min(logit(judge.min_reading), usual))


def build_rated_crack(
    branches: Sequence[Branch],
    confidence: float,
    *,
    is_counted: bool,
    leaves_photo: bool,
    local_scale: LocalScale | None = None,
) -> Tracing:
    """Return a model's crack. A doubtful one has no reliable reading, and awaits a reviewer."""
    confidence = min(round(confidence, 2), _MOST_CONFIDENCE)
    crack = build_crack(branches, leaves_photo=leaves_photo, local_scale=local_scale)
    if not is_counted:
        most = min(confidence, _MOST_CONFIDENCE * SOUND_CERTAINTY)
        held = tuple(replace(b, certainty=np.minimum(b.certainty, most)) for b in crack.branches)
        crack = replace(crack, branches=held, flags=(*crack.flags, *DOUBT_FLAGS))
        crack = summarise_widths(crack, local_scale)
    return replace(crack, confidence=confidence)


def inherit_doubts(
    cracks: Sequence[Tracing], earlier: Sequence[Tracing], local_scale: LocalScale | None
) -> list[Tracing]:
    """Give cracks that were measured again from their mask the doubts that the model had."""
    owners = [crack for crack in earlier for branch in crack.branches for _ in branch.certainty]
    points = Branch.join([branch for crack in earlier for branch in crack.branches])
    places = KDTree(points.points_xy)

    def inherit(crack: Tracing) -> Tracing:
        nearest = [places.query(branch.points_xy)[1] for branch in crack.branches]
        source = owners[np.sort(np.concatenate(nearest))[sum(map(len, nearest)) // 2]]
        if source.is_sealed:
            return mark_sealed(crack)
        branches = tuple(
            replace(branch, certainty=np.where(np.isnan(branch.width_px), 0, points.certainty[own]))
            for branch, own in zip(crack.branches, nearest, strict=True)
        )
        flags = (*crack.flags, *(flag for flag in DOUBT_FLAGS if flag in source.flags))
        crack = replace(crack, branches=branches, confidence=source.confidence, flags=flags)
        return summarise_widths(crack, local_scale)

    return list(map(inherit, cracks))
