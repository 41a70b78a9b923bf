"""The drawings, with the defects that are pinned or laid on them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.homography import lands_inside, transform
from cracktrace.core.polylines import simplify
from cracktrace.export.overlay import Lines, mark_defects
from cracktrace.grading.palette import Pens
from cracktrace.results.database import Database
from cracktrace.results.documents import DRAWINGS, PINS, Drawing, DrawingPin
from cracktrace.results.surface import Surface
from cracktrace.survey.register import Defect

# Points that spread less than this across their line say nothing of the other direction.
_LEAST_SPREAD = 0.1


@dataclass(slots=True)
class MarkedSheet:
    """``lines`` and the ``anchors`` of the defects' numbers are in the sheet's pixels."""

    name: str
    drawing: Drawing
    lines: Lines = field(default_factory=list)
    anchors: dict[str, Floats] = field(default_factory=dict)


class Sheets:
    def __init__(self, database: Database) -> None:
        self._sheets = {
            name: MarkedSheet(name, one) for name, one in DRAWINGS.read(database).items()
        }
        self._pins: dict[int | None, list[DrawingPin]] = defaultdict(list)
        for pin in PINS.read(database).values():
            self._pins[pin.photo_id].append(pin)

    def add(self, surface: Surface, numbers: Mapping[str, str]) -> None:
        """Lay its defects on each sheet to which it is tied, or put them at their photos' pins."""
        pins = [pin for key in surface.records for pin in self._pins.get(key, ())]
        for name in dict.fromkeys(pin.drawing for pin in pins):
            sheet, own = self._sheets[name], [pin for pin in pins if pin.drawing == name]
            ties = [pin for pin in own if pin.photo_xy]
            if (to_sheet := fit_to_sheet(surface, ties, sheet.drawing)) is None:
                for pin in own:
                    sheet.anchors |= dict.fromkeys(
                        _list_shown(surface, pin, numbers), self._place(pin)
                    )
                continue
            cracks, pens = (
                [c for c in surface.cracks if not c.is_doubtful],
                Pens(surface.run.standard),
            )
            lines, anchors = mark_defects(cracks, surface.findings, numbers, pens)
            to_map = surface.layout.to_map
            sheet.lines += ((pen, transform(to_sheet, to_map(simplify(xy)))) for pen, xy in lines)
            sheet.anchors |= {n: transform(to_sheet, to_map(xy)) for n, xy in anchors.items()}

    def finish(self, defects: Sequence[Defect]) -> list[MarkedSheet]:
        """A defect's own pin comes before its photo's."""
        numbers = {key: one.number for one in defects for key in (*one.keys, *one.joined_keys)}
        for pin in self._pins.get(None, ()):
            if pin.defect in numbers:
                self._sheets[pin.drawing].anchors[numbers[pin.defect]] = self._place(pin)
        for sheet in self._sheets.values():  # A map may reach beyond it, or it was replaced.
            size_px, anchors = sheet.drawing.size_px, sheet.anchors.items()
            sheet.anchors = {
                n: xy for n, xy in anchors if lands_inside(np.eye(3), xy, size_px).any()
            }
        return list(self._sheets.values())

    def _place(self, pin: DrawingPin) -> Floats:
        return transform(self._sheets[pin.drawing].drawing.to_sheet, np.array([pin.own_xy]))


def fit_to_sheet(surface: Surface, ties: Sequence[DrawingPin], drawing: Drawing) -> Floats | None:
    """Two points give a similarity. More give an affine map, which may mirror a soffit."""
    if len(ties) < 2:
        return None
    map_xy = np.vstack([surface.layout.to_map(np.array([p.photo_xy]), p.photo_id) for p in ties])
    sheet_xy, ones = (
        transform(drawing.to_sheet, np.array([pin.own_xy for pin in ties])),
        np.ones(len(ties)),
    )
    along, across = np.linalg.svd(map_xy - map_xy.mean(axis=0), compute_uv=False)
    if along < 1:  # They all tie one point of the map.
        return None
    if across > _LEAST_SPREAD * along:
        return np.vstack([np.linalg.lstsq(np.c_[map_xy, ones], sheet_xy)[0].T, [0, 0, 1]])
    turn, shift = np.linalg.lstsq(np.c_[map_xy @ (1, 1j), ones], sheet_xy @ (1, 1j))[0]
    return np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )


def _list_shown(surface: Surface, pin: DrawingPin, numbers: Mapping[str, str]) -> Iterator[str]:
    view = surface.graph.views[pin.photo_id or 0]
    keys = [crack.id or "" for crack in surface.shown_in[view.id]]
    keys += (one.id for one in surface.findings if view.shows(np.array(one.outline_xy)).any())
    return (numbers[key] for key in keys if key in numbers)
