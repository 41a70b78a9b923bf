"""Starting a visit from the last: its numbers, scales, rejected lines, findings and drawings."""

import os
import secrets
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cracktrace.core.homography import transform
from cracktrace.defects import marks
from cracktrace.export.sheets import fit_to_sheet
from cracktrace.export.units import Units
from cracktrace.results import documents as stored
from cracktrace.results.documents import Course, EarlierDefect, LastVisit, key_earlier
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.records import relate
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.steps import Step
from cracktrace.results.surface import Surface
from cracktrace.sources.discovery import printable
from cracktrace.survey.counted import read_surveys
from cracktrace.survey.elements import read_elements
from cracktrace.survey.register import Defect, Registrar
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.run import find_changes
from cracktrace.visits.transfer import Transfer, carry_scale
from cracktrace.visits.values import Caution, ChangeStatus
from cracktrace.visits.wording import summarise
from cracktrace.visits.work import PairWork

_COURSES: dict[ChangeStatus, Course] = {
    ChangeStatus.NEW: "new",
    ChangeStatus.GROWN: "grown",
    ChangeStatus.UNCHANGED: "unchanged",
}
_FIRST_SEEN: tuple[Course, str] = "new", "Its place was not photographed at the last visit."


class Takeover:
    """Doing it again, with more photos, repeats no decision that it has made before."""

    def __init__(self, writer: ReviewWriter, work: PairWork, pairs: list[PhotoPair]) -> None:
        self._writer, self._work, self._pairs, self._transfer = writer, work, pairs, Transfer(pairs)
        self._earlier = work.visits[0].results
        self._elements = read_elements(self._earlier)
        self._registrar = Registrar(self._earlier.database)
        self._defects = {one.key: one for element in self._elements for one in element.defects}
        self._drawings = stored.DRAWINGS.read(self._earlier.database)
        root = self._earlier.folder.root
        self._folder = printable(
            os.fsdecode(relate(os.fsencode(root), writer.folder.root.absolute()) or root)
        )
        known = stored.LAST_VISIT.read(writer).get("")
        self._is_first = known is None
        self._ids = known.element_ids if known else {}
        self._done = set(known.taken_over if known else ())

    def run(self) -> None:
        self._take_scales()
        changes, strokes = dict(self._list_changes()), dict[str, marks.Strokes]()
        pins = stored.PINS.read(self._earlier.database)
        for surface in (survey.surface for survey in read_surveys(self._earlier)):
            strokes |= self._take_surface(surface)
            self._take_pins(surface, pins)
        self._take_register(pins)
        photos: dict[str, list[int]] = {one.ref.name: [] for one in self._work.visits[0].photos}
        for pair in self._pairs:
            photos[pair.earlier.ref.name].append(pair.later.record.id)
        visit = LastVisit(
            date=self._earlier.run.shown_date,
            folder=self._folder,
            taken_over=sorted(self._done),
            states={
                e.name: e.condition_states.quantities for e in self._elements if e.condition_states
            },
            element_ids=self._ids,
            photos=photos,
            defects={
                one.number: _recall(one, strokes.get(key, {}))
                for key, one in self._defects.items()
                if one.status != "repaired" or one.origin == "traced"
            },
            changes=changes,
        )
        stored.LAST_VISIT.write(self._writer, {"": visit})
        self._writer.note_change()

    def _is_due(self, key: str) -> bool:
        is_new = key not in self._done
        self._done.add(key)
        return is_new

    def _add_mark(self, what: str, mark: marks.Mark) -> None:
        record = self._writer.record(next(iter(mark.strokes)))
        step = Step(f"Took over {what} from the last visit", record.image_id)
        self._writer.add_step(step, record, {secrets.randbits(62) + 1: mark})

    def _take_scales(self) -> None:
        """One photo of each surface takes one, and passes it on to the others."""
        scaled = set()
        for pair in sorted(self._pairs, key=lambda pair: -len(pair.registration.first_xy)):
            record = pair.later.record
            is_lacking = pair.later.scale is None and (record.group_id or record.id) not in scaled
            if is_lacking and (scale := carry_scale(pair)):
                scaled.add(record.group_id or record.id)
                self._add_mark(
                    "the scale", marks.PhotoMark(strokes={record.id: []}, last_scale=scale)
                )

    def _list_changes(self) -> Iterator[tuple[str, tuple[Course, str]]]:
        units = Units(self._writer.read_run().shown_units)
        for change in find_changes(self._work, self._pairs, [None, None])[0]:
            course = (
                _COURSES.get(change.status, "to check"),
                summarise(change, units) * (change.status != ChangeStatus.UNCHANGED),
            )
            is_unseen = Caution.OUTSIDE in change.flags and not change.crack_ids[0]
            yield from ((key, _FIRST_SEEN if is_unseen else course) for key in change.crack_ids[1])

    def _take_surface(self, surface: Surface) -> dict[str, marks.Strokes]:
        """Return where its defects lie in this visit's photos, by their keys."""
        placed = {}
        for crack in (one for one in surface.all_cracks if one.id):
            strokes = self._transfer.carry_lines(surface, [one.points_xy for one in crack.branches])
            placed[key := crack.id or ""] = strokes
            due = {
                at: own
                for at, own in strokes.items()
                if crack.review == "rejected" and self._is_due(f"{key} {at}")
            }
            if due:
                rejection = marks.VerdictMark(strokes=due, verdict="rejected", cuts=False)
                self._add_mark("a rejected line", rejection)
            if strokes and crack.note and self._is_due(f"{key} note"):
                self._add_mark("a note", marks.NoteMark(strokes=strokes, text=crack.note))
        for area in surface.findings:
            defect = self._defects.get(area.id)
            if defect is None or defect.status == "repaired":
                continue
            if found := self._transfer.carry_points(surface, np.array(area.outline_xy)):
                placed[area.id] = {found[0]: [list(map(tuple, found[1].round(1).tolist()))]}
                about: dict[str, Any] = {
                    "note": area.note,
                    "severity": area.severity,
                    "is_pin": area.is_pin,
                }
                if self._is_due(area.id):
                    self._add_mark(
                        defect.number,
                        marks.AreaMark(
                            strokes=placed[area.id], finding=area.kind, id=area.id, **about
                        ),
                    )
        return placed

    def _take_pins(self, surface: Surface, pins: dict[str, stored.DrawingPin]) -> None:
        own = {key: pin for key, pin in pins.items() if pin.photo_id in surface.records}
        laid = {name for name in self._drawings if self._take_ties(surface, name, own.values())}
        for key, pin in ((key, pin) for key, pin in own.items() if pin.drawing not in laid):
            view = surface.graph.views[pin.photo_id or 0]
            place_xy = np.array([pin.photo_xy or np.divide(view.size_px, 2)], float)
            if (
                found := self._transfer.carry_points(surface, view.to_plane(place_xy))
            ) and self._is_due(key):
                moved = {
                    "photo_id": found[0],
                    "photo_xy": pin.photo_xy and tuple(found[1][0].tolist()),
                }
                stored.PINS.write(self._writer, {key: pin.model_copy(update=moved)})

    def _take_ties(self, surface: Surface, name: str, pins: Iterable[stored.DrawingPin]) -> bool:
        """Tie this visit's maps where they overlap the last, which may be far from the old ties."""
        ties, drawing = [p for p in pins if p.drawing == name and p.photo_xy], self._drawings[name]
        if (to_sheet := fit_to_sheet(surface, ties, drawing)) is None:
            return False
        for photo_id, photo_xy, map_xy in self._transfer.pick_ties(surface):
            if self._is_due(f"{name} {photo_id} {photo_xy}"):
                ((x, y),) = transform(np.array(drawing.to_own) @ to_sheet, map_xy[None]).tolist()
                pin = stored.DrawingPin(
                    drawing=name, own_xy=(x, y), photo_id=photo_id, photo_xy=photo_xy
                )
                stored.PINS.write(self._writer, {secrets.token_hex(8): pin})
        return True

    def _take_register(self, pins: dict[str, stored.DrawingPin]) -> None:
        if not self._is_first:
            return
        writer, database = self._writer, self._earlier.database
        ids = self._ids = OverlapWriter(writer).add_elements(one.name for one in self._elements)
        numbering = self._elements[0].registrar.numbering
        numbers: Iterable[str] = [
            *numbering.numbers.values(),
            *(o.number for o in self._defects.values()),
        ]
        stored.NUMBERS.replace(writer, {key_earlier(number): number for number in numbers})
        codes = {ids[e.name]: numbering.codes.get(str(e.id)) for e in self._elements}
        stored.CODES.replace(writer, {str(key): code for key, code in codes.items() if code})
        for defect in (one for one in self._defects.values() if one.status != "repaired"):
            details = self._registrar.find_details(defect)
            element_id = details.element_id and ids[defect.element]
            details = details.model_copy(
                update={"status": None, "element_id": element_id, "strokes": {}, "overrules": ()}
            )
            # An outline keeps its key, unless its place is not photographed again.
            keys = {"typed": [defect.key], "outlined": defect.keys}.get(defect.origin)
            stored.DETAILS.write(writer, dict.fromkeys(keys or defect.keys[1:], details))
        by_key = {key: one.number for one in self._defects.values() for key in one.keys}
        stored.PINS.write(
            writer,
            {
                k: p.model_copy(update={"defect": key_earlier(by_key[p.defect])})
                for k, p in pins.items()
                if p.defect in by_key
            },
        )
        own = stored.DRAWINGS.read(writer)
        drawings = {k: one for k, one in self._drawings.items() if k not in own}
        stored.DRAWINGS.write(writer, drawings)
        for key in (
            stored.TEMPLATE,
            *(f"{kind} {name}" for name in drawings for kind in ("sheet", "source")),
        ):
            writer.set_attachment(key, writer.read_attachment(key) or database.read_attachment(key))


def _recall(defect: Defect, strokes: marks.Strokes) -> EarlierDefect:
    names = "key", "element", "kind", "location", "grade", "length_mm", "area_mm2", "note", "reason"
    return EarlierDefect(
        **{name: getattr(defect, name) for name in names},
        width_mm=defect.width_max_mm,
        gauges=list(defect.gauges),
        is_traced=defect.origin == "traced",
        strokes=strokes,
    )
