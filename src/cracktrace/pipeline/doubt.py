"""Which cracks and readings of a model's are doubtful."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.cracks import DOUBT_FLAGS, SOUND_CERTAINTY, Branch, Tracing
from cracktrace.core.readings import LocalScale, join_tables, summarise_widths
from cracktrace.geometry.cracks import build_crack
from cracktrace.geometry.width import Reading
from cracktrace.pipeline.sealant import mark_sealed
from cracktrace.segment.decision import Rate
from cracktrace.segment.evidence import Terms

# A confidence of 1.00 would read as certainty.
_MOST_CONFIDENCE = 0.99


def describe_readings(rate: Rate, reading: Reading) -> Terms:
    """Return what speaks for and against each width along a line being a crack's opening."""
    width_px, low_px, high_px = np.nan_to_num(reading.widths_px / reading.factor)
    is_read = width_px > 0
    usual_px = np.median(width_px[is_read]) if is_read.any() else 0
    mask_px = np.minimum(reading.mask_px / reading.factor, 1e4)
    return {
        "point": reading.smooth(rate(reading.line_xy).log_odds),
        "opening": reading.opening,
        "stub": np.full(len(width_px), 1.0 * reading.is_stub),
        "width": np.log(width_px + 1),
        "swelling": np.log((width_px + 1) / (usual_px + 1)).clip(0),
        "beyond_mask": np.log((width_px + 1) / (reading.smooth(mask_px) + 1)).clip(-0.5),
        "interval": np.log((high_px + 1) / (low_px + 1)),
    }


def build_rated_crack(
    branches: Sequence[Branch],
    confidence: float,
    *,
    is_counted: bool,
    leaves_photo: bool,
    local_scale: LocalScale | None = None,
) -> Tracing:
    """Return a model's crack. A doubtful one has no sound reading, and awaits a reviewer."""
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
    table = np.concatenate([join_tables(crack.branches) for crack in earlier])
    places = KDTree(table[:, :2])

    def inherit(crack: Tracing) -> Tracing:
        nearest = [places.query(branch.points_xy)[1] for branch in crack.branches]
        source = owners[np.sort(np.concatenate(nearest))[sum(map(len, nearest)) // 2]]
        if source.is_sealed:
            return mark_sealed(crack)
        branches = tuple(
            replace(branch, certainty=np.where(np.isnan(branch.width_px), 0, table[own, 5]))
            for branch, own in zip(crack.branches, nearest, strict=True)
        )
        flags = (*crack.flags, *(flag for flag in DOUBT_FLAGS if flag in source.flags))
        crack = replace(crack, branches=branches, confidence=source.confidence, flags=flags)
        return summarise_widths(crack, local_scale)

    return list(map(inherit, cracks))
