"""How far a measured width can be trusted."""

from cracktrace.core.results import Interval

# Fitted to gauge readings on a bridge, and checked on others indoors: docs/accuracy.md.
_MARGIN_PX, _MARGIN_SHARE = 0.3, 0.25
# A crack wider than blur is measured between its edges, which are no less sure as it widens.
_EDGES_PX, _WIDE_SHARE = 1.2, 0.1
# A dip narrower than this at half depth is as sharp as a camera draws any line.
SHARP_DIP_PX = 2.8


def width_interval_px(width_px: float, half_depth_px: float = 0) -> Interval:
    """Return a width's 95% interval.

    A soft dip is read as a blurred black crack, but may be a pale one as wide as the dip.
    """
    margin_px = max(min(_MARGIN_PX + _MARGIN_SHARE * width_px, _EDGES_PX), _WIDE_SHARE * width_px)
    if_pale_px = half_depth_px if half_depth_px > SHARP_DIP_PX else 0
    return max(0.0, width_px - margin_px), max(width_px + margin_px, if_pale_px)
