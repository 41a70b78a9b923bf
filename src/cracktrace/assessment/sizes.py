"""A crack on the surface: its millimetres, and its stretches class by class."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.cracks import UNKNOWN, Branch, Crack, CrackType, Interval, Stretch, Width
from cracktrace.core.polylines import find_nearest
from cracktrace.grading.grades import assign_grade
from cracktrace.grading.standard import Standard


@dataclass(frozen=True, slots=True, eq=False)
class WidthProfile:
    """The readings at all of a crack's points, branch after branch, in millimetres.

    Attributes:
        steps: The way on to the next point; 0 at a branch's last.
        widths: (3, N) best estimate, low and high end; NaN where there is no reliable reading.
    """

    steps: Floats
    widths: Floats

    def width_over(self, share: float) -> tuple[float, Interval]:
        """Return the greatest width that this share of the crack's measured length reaches."""
        is_known = np.isfinite(self.widths[0])
        best, low, high = (
            float(
                np.quantile(
                    row, 1 - share, weights=self.steps[is_known] + 1e-9, method="inverted_cdf"
                )
            )
            for row in self.widths[:, is_known]
        )
        return best, (low, high)


def apply_scale(crack: Crack, scale: Scale) -> tuple[Crack, WidthProfile]:
    lines_xy = [branch.points_xy for branch in crack.branches]
    points = Branch.join(crack.branches)
    points_xy, widths_px, is_sound = (
        points.points_xy.astype(float),
        points.widths_px,
        points.is_sound,
    )
    across, margins = np.concatenate(list(map(scale.across, lines_xy))), scale.margin_at(points_xy)
    steps_mm = np.r_[np.hypot(*np.diff(scale.on_surface(points_xy), axis=0).T), 0]
    steps_mm[np.cumsum(list(map(len, lines_xy))) - 1] = 0

    def in_mm(width: Width | None) -> Width | None:
        if width is None:
            return None
        if width.xy is None:
            weights = np.where(is_sound, widths_px[0], width.px)
            mm_per_px, margin = np.average(across, weights=weights), margins.mean()
        else:
            mm_per_px, margin = across[at := find_nearest(points_xy, width.xy)], margins[at]
        sizes_px = add_margin(np.array([width.px, *width.interval_px]), margin)
        mm, low_mm, high_mm = (sizes_px * mm_per_px).tolist()
        return replace(width, mm=mm, interval_mm=(low_mm, high_mm))

    mean, greatest = in_mm(crack.width_mean), in_mm(crack.width_max)
    widths_mm = np.where(is_sound, add_margin(widths_px, margins) * across, np.nan)
    if mean is not None and greatest is not None:
        if mean.size > greatest.size:  # The scale varies, and was not known when it was measured.
            greatest = replace(greatest, mm=mean.mm, interval_mm=mean.interval_mm)
        # No stretch is in a worse class than the crack.
        widths_mm[0] = np.minimum(widths_mm[0], greatest.size)
    crack = replace(
        crack,
        # The stored points are rounded, and the stored length is not.
        length_mm=crack.length_px * scale.mm_per_px
        if scale.to_mm is None
        else float(steps_mm.sum()),
        width_mean=mean,
        width_max=greatest,
        width_doubtful=in_mm(crack.width_doubtful),
        mm_per_px=float(across[find_nearest(points_xy, crack.widest_xy)]),
    )
    return crack, WidthProfile(steps_mm, widths_mm)


def grade_crack(crack: Crack, profile: WidthProfile, standard: Standard | None) -> Crack:
    """Grade a crack by the width that the standard asks for, if it has that in millimetres."""
    width = crack.width_mean if standard and standard.width == "mean" else crack.width_max
    if standard is None or width is None or width.interval_mm is None:
        return crack
    if standard.transverse_share and crack.type == CrackType.TRANSVERSE:
        return assign_grade(crack, standard, *profile.width_over(standard.transverse_share))
    return assign_grade(crack, standard, width.size, width.interval_mm)


def split_stretches(
    crack: Crack, profile: WidthProfile | None = None, standard: Standard | None = None
) -> tuple[Stretch, ...]:
    """Cut the branches wherever the class changes, or the width becomes known or unknown."""
    is_sound = np.concatenate([branch.is_sound for branch in crack.branches])
    names: list[str | None] = [None, UNKNOWN]
    ranks: Ints = np.zeros(len(is_sound), int)
    if profile is not None and standard is not None:
        names, ranks = [*standard.names, UNKNOWN], standard.ranks_of(profile.widths[0])
    ranks[~is_sound] = -1
    if crack.is_sealed:  # It has no class, and no width that could be known.
        names[-1] = None
    stretches, first = [], 0
    for branch in crack.branches:
        own = ranks[first : first + len(branch.points_xy)]
        cuts = sorted({0, *(np.flatnonzero(np.diff(own)) + 1).tolist(), len(own) - 1})
        for start, stop in pairwise(cuts):
            length_mm = (
                None
                if profile is None
                else float(profile.steps[first + start : first + stop].sum())
            )
            stretches.append(
                Stretch(branch.points_xy[start : stop + 1], length_mm, names[own[start]])
            )
        first += len(own)
    return tuple(stretches)


def add_margin(widths_px: Floats, margin: Floats | float) -> Floats:
    """Widen best, low and high by the scale's error, which is independent, in quadrature."""
    best_px = widths_px[0]
    below_px, above_px = np.hypot(widths_px[1:] - best_px, margin * best_px)
    return np.array([best_px, np.maximum(best_px - below_px, 0), best_px + above_px])
