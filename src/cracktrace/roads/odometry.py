"""How far the road moves through the marked lane between two frames."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Rgb

_PLAN_PX = (256, 512)
# The near part is the sharpest.
_NEAR_SHARE, _MIN_CORRELATION = 0.3, 0.25


def measure_advance(earlier: Rgb, later: Rgb, corners_xy: Floats) -> float | None:
    """Return it as a share of the lane's marked length; None if the texture does not tell."""
    width, height = _PLAN_PX
    plan_xy = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    to_plan = cv2.getPerspectiveTransform(corners_xy.astype(np.float32), plan_xy)
    before, after = (_view_from_above(rgb, to_plan) for rgb in (earlier, later))
    top, side = round(height * (1 - _NEAR_SHARE)), width // 16
    scores = cv2.matchTemplate(before, after[top:, side:-side], cv2.TM_CCOEFF_NORMED).max(axis=1)
    # The windscreen's reflections and the vehicle's shadow stand still.
    row = int(scores[:-4].argmax())
    is_peak = 0 < row < len(scores) - 5 and scores[row] > _MIN_CORRELATION
    return (top - row) / height if is_peak else None


def _view_from_above(rgb: Rgb, to_plan: Floats) -> Floats:
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (0, 0), 1.5)
    plan = cv2.warpPerspective(grey, to_plan, _PLAN_PX).astype(np.float32)
    # Whatever runs along the road matches at any shift, and is taken out.
    return np.asarray(plan - cv2.blur(plan, (1, 31)))
