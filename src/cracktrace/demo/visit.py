"""The demo's second visit: its wall a year later, compared with the first, beside the truth."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats
from cracktrace.core.homography import transform
from cracktrace.demo.job import inspect_wall, save_photos
from cracktrace.demo.scenes import TrueChange, age_wall, build_wall
from cracktrace.export.units import Units
from cracktrace.visits.comparison import Comparison
from cracktrace.visits.run import compare
from cracktrace.visits.values import Change, Delta
from cracktrace.visits.wording import format_delta

_HEADER = ("Crack", "Status", "True", "New length", "True", "Opening", "95% interval", "True")
_SAME_CRACK_PX = 15


def run_second_visit(first: Path) -> tuple[Comparison, list[tuple[str, ...]]]:
    """``first`` holds the demo's results. The second visit and the changes go below it."""
    second, (wall, truths) = first / "second-visit", age_wall(build_wall())
    views = save_photos(wall, second / "rendered-photos/wall", seed=1)
    inspect_wall(second / "rendered-photos/wall", second, previous=first)
    today = date.today()
    comparison = compare(
        first, second, out=first / "changes", dates=[today - timedelta(365), today]
    )
    return comparison, [_HEADER, *(_set_beside(one, comparison.changes, views) for one in truths)]


def _set_beside(
    truth: TrueChange, changes: Sequence[Change], views: Mapping[str, Floats]
) -> tuple[str, ...]:
    def lies_on_it(change: Change) -> bool:
        on_wall_xy = transform(np.linalg.inv(views[change.photo.name]), np.array([change.xy]))
        return bool(KDTree(truth.points_xy).query(on_wall_xy[0])[0] < _SAME_CRACK_PX)

    def spell(delta: Delta | None) -> tuple[str, str]:
        return format_delta(delta, Units()) if delta else ("", "")

    found = next(filter(lies_on_it, (change for change in changes if change.photo.visit)), None)
    return (
        truth.name,
        found.status if found else "missed",
        truth.status,
        spell(found.length if found else None)[0],
        f"{truth.length_mm:.0f} mm",
        *spell(found.opening if found else None),
        f"{truth.opening_mm:.2f} mm",
    )
