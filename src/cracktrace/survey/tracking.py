"""Finding, by where they lay, the cracks of today that earlier ones have become."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cracktrace.core.cracks import Crack
from cracktrace.core.polylines import resample
from cracktrace.defects.marks import Strokes
from cracktrace.defects.matching import LineIndex
from cracktrace.results.surface import Surface

# Less than this share of an earlier crack is only a crossing, or a shared end.
_SAME_SHARE = 0.2


@dataclass(slots=True)
class Match:
    """
    Attributes:
        keys: The earlier cracks that it is. One that is now in pieces goes to its longest.
        part_of: An earlier crack along which most of it runs.
    """

    keys: list[str] = field(default_factory=list)
    part_of: str = ""


class Tracker:
    def __init__(self, strokes: Mapping[str, Strokes]) -> None:
        self._strokes, self._in_photos = strokes, defaultdict(list)
        for key, own in strokes.items():
            for photo_id in own:
                self._in_photos[photo_id].append(key)

    def match(
        self, surface: Surface, cracks: Sequence[Crack], skipped: Container[str]
    ) -> defaultdict[int, Match]:
        """Return each crack's match, by its number."""
        matches: defaultdict[int, Match] = defaultdict(Match)
        shown = {key for at in surface.records for key in self._in_photos.get(at, ())}
        if not (cracks and (keys := sorted(key for key in shown if key not in skipped))):
            return matches
        index = LineIndex.of(cracks)
        sizes = np.bincount(index.owners)
        for key in keys:
            strokes = self._strokes[key]
            views = [view for at, view in surface.graph.views.items() if at in strokes]
            lines_xy = [v.to_plane(np.array(line, float)) for v in views for line in strokes[v.id]]
            reach_px = max(view.reach_px for view in views)
            near = index.match(np.vstack(list(map(resample, lines_xy))), reach_px)
            hits = near.nearest[near.is_near]
            for at, count in Counter(index.owners[hits].tolist()).most_common(1):
                if count > _SAME_SHARE * len(near.nearest):
                    matches[cracks[at].number].keys.append(key)
            for at, count in Counter(index.owners[np.unique(hits)].tolist()).items():
                if 2 * count > sizes[at]:
                    matches[cracks[at].number].part_of = key
        return matches
