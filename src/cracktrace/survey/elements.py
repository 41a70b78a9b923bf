"""Elements: a pier, a wall or a deck, with each of its cracks counted once."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from cracktrace.core.review import ElementNotes
from cracktrace.core.wording import counted, first_few
from cracktrace.grading.element_kinds import ElementSpec
from cracktrace.grading.standard import Standard, suit_material
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.run_info import RunInfo
from cracktrace.results.surface import Surface
from cracktrace.results.writer import Writer
from cracktrace.survey.condition_states import ConditionStates
from cracktrace.survey.counted import CountedCrack, SurfaceSurvey, read_surveys, size_rank
from cracktrace.survey.quantities import Quantities
from cracktrace.survey.register import Defect, Registrar
from cracktrace.survey.sorting import match_specs

WORST_KEPT = 8
_NAMES_KEPT = 5


class Apart(StrEnum):
    """Why a photo is in no group."""

    NOT_SEARCHED = "not_searched"
    NO_OVERLAP = "no_overlap"
    NOT_PLACED = "not_placed"

    @classmethod
    def of(cls, photo: Photo, run: RunInfo) -> "Apart | None":
        if photo.surface.graph.is_group:
            return None
        if (record := photo.record).group_key is not None:
            return cls.NOT_PLACED
        return cls.NO_OVERLAP if record.is_matched and run.finds_overlaps else cls.NOT_SEARCHED


_WHY_APART = {
    Apart.NOT_SEARCHED: "Not searched for overlaps",
    Apart.NO_OVERLAP: "Not placed, as no overlap was found",
    Apart.NOT_PLACED: "Not placed, as too oblique, round a corner or at odds with the others",
}


@dataclass(frozen=True, slots=True)
class Group:
    """
    Attributes:
        id: The ``image_id`` of its first photo.
        photos: Their names.
        scale_origins: The photos whose scales others have taken.
        disagreement: The share by which its photos' own scales differ, if that is too much.
    """

    id: int
    photos: tuple[str, ...]
    is_flat: bool
    is_square_on: bool
    scale_origins: tuple[str, ...]
    disagreement: float | None


@dataclass(slots=True)
class Element:
    """
    Attributes:
        photos: All of them, the failed included.
        id: It stays the element's under another name.
        is_road: It is surveyed in sections, and its frames' lengths have no total.
        condition_states: Under an AASHTO standard, for an element of a known kind with a scale.
        defects: Its lines of the register. A road has none.
        apart: How many photos are in no group, by the reason.
        awaiting_review: The ids of the cracks that make a report a draft.
    """

    spec: ElementSpec
    registrar: Registrar = field(repr=False)
    quantities: Quantities
    notes: ElementNotes
    photos: int
    id: int | None = None
    inspected: int = 0
    unsurveyed: int = 0
    unscaled: int = 0
    is_road: bool = False
    groups: list[Group] = field(default_factory=list)
    defects: list[Defect] = field(default_factory=list, repr=False)
    condition_states: ConditionStates | None = None
    apart: Counter[Apart] = field(default_factory=Counter)
    awaiting_review: set[str | None] = field(default_factory=set, repr=False)
    coarsest_mm_per_px: float | None = None
    _cracked_surfaces: int = 0
    _apart_names: dict[Apart, list[str]] = field(default_factory=dict, repr=False)
    _worst: list[tuple[Any, ...]] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def run(self) -> RunInfo:
        return self.registrar.run

    @property
    def standard(self) -> Standard | None:
        """With the limits for its material."""
        return self.run.standard and suit_material(self.run.standard, self.spec.material)

    @property
    def grade(self) -> str | None:
        """The worst of its cracks' or, among condition states, of all its defects'."""
        if self.is_road or not (self.standard and self.standard.has_condition_states):
            return self.quantities.grade
        return max(
            (one.grade for one in self.defects if one.grade and one.is_standing), default=None
        )

    @property
    def worst(self) -> list[CountedCrack]:
        """Its worst open cracks: by grade, then by width, then by length."""
        return [entry[-1] for entry in sorted(self._worst, reverse=True)]

    @property
    def severity(self) -> tuple[float, ...]:
        """Orders elements by their most urgent defects, and then by their worst cracks."""
        urgency = max((one.urgency[:2] for one in self.defects), default=(False, 0))
        return *urgency, *(max(self._worst)[:-2] if self._worst else ())

    @property
    def may_count_twice(self) -> bool:
        """It has cracks in photos that were not laid together, or on a surface that is not flat."""
        is_uneven = self._cracked_surfaces > 0 and not all(group.is_flat for group in self.groups)
        return is_uneven or self._cracked_surfaces > 1

    def explain_overlaps(self) -> Iterator[str]:
        """Yield a sentence on each thing that keeps its photos from making one flat map."""
        if self.is_road or self.inspected < 2:
            return
        if len(self.groups) > 1:
            yield f"Its photos form {len(self.groups)} groups, with no overlap found between them."
        for reason, count in self.apart.items():
            names = self._apart_names[reason]
            listed = first_few(names) if count == len(names) else counted(count, "photo")
            yield f"{_WHY_APART[reason]}: {listed}."
        for group in self.groups:
            if not group.is_flat:
                yield (
                    f"The surface in the group of {group.photos[0]} is not flat: its map is "
                    "distorted, and a carried scale holds only on its main plane."
                )
            if group.disagreement is not None:
                yield (
                    f"The scales in the group of {group.photos[0]} differ by "
                    f"{group.disagreement:.0%}, so some are wrong. Give one photo its scale, and "
                    "the others take it."
                )

    def add(self, survey: SurfaceSurvey) -> list[Defect]:
        """Return the surface's lines of the register."""
        surface = survey.surface
        for photo in survey.photos.values():
            self._add_photo(photo)
        if surface.graph.is_group:
            self.groups.append(_describe(surface))
        self._cracked_surfaces += any(not crack.is_doubtful for crack in surface.cracks)
        self.awaiting_review.update(crack.id for crack in surface.all_cracks if crack.needs_review)
        for crack in survey.cracks:
            self.quantities.add(crack)
            if not (crack.whole.is_doubtful or crack.whole.is_sealed):
                keep_greatest(self._worst, (*self._rank(crack), crack), WORST_KEPT)
        if self.is_road:
            self.condition_states = None
            return []
        self.defects += (entered := list(self.registrar.enter_surface(survey, self.spec)))
        if (surface.layout.is_scaled or any(one.grade for one in entered)) and (
            states := self._open_states()
        ):
            states.add(surface, entered)
        return entered

    def finish(self) -> None:
        """Add the defects that lie on none of its surfaces."""
        for defect in self.registrar.enter_rest(self.spec):
            self.defects.append(defect)
            if defect.is_standing and (states := self._open_states()):
                states.add_unplaced(defect)
        self.defects.sort(key=lambda one: (len(one.number), one.number))

    def _add_photo(self, photo: Photo) -> None:
        self.inspected += 1
        self.unsurveyed += not photo.is_surveyed
        self.unscaled += photo.mm_per_px is None
        if photo.mm_per_px is not None:
            self.coarsest_mm_per_px = max(self.coarsest_mm_per_px or 0, photo.mm_per_px)
        if (reason := Apart.of(photo, self.run)) is not None:
            self.apart[reason] += 1
            if self.apart[reason] <= _NAMES_KEPT:
                self._apart_names.setdefault(reason, []).append(
                    photo.name.removeprefix(f"{self.name}/")
                )

    def _open_states(self) -> ConditionStates | None:
        standard, spec = self.run.standard, self.spec
        if (
            self.condition_states is None
            and standard
            and standard.has_condition_states
            and spec.unit
        ):
            total = 1 if spec.unit == "each" and spec.total is None else spec.total
            axis_deg = self.run.axis_deg if spec.axis_deg is None else spec.axis_deg
            self.condition_states = ConditionStates(spec.unit, axis_deg, total)
        return self.condition_states

    def _rank(self, counted: CountedCrack) -> tuple[float, ...]:
        crack, names = counted.whole, self.run.standard.names if self.run.standard else []
        grade = names.index(crack.grade) if crack.grade else -1
        return grade, *size_rank(crack.width_max), crack.length_px, -self.quantities.open.cracks


def list_elements(results: Results, registrar: Registrar) -> dict[str, Element]:
    """Return a folder's elements in the order of their photos, with no surface added yet."""
    run, database = results.run, results.database
    notes, ids = database.element_notes(), database.element_ids()
    return {
        name: Element(
            spec,
            registrar,
            Quantities(run.standard),
            notes.get(name, ElementNotes()),
            database.count(element=name),
            ids.get(name),
            is_road=run.section_m is not None,
        )
        for name, spec in match_specs(
            run, [*database.element_names(), *registrar.list_elements()]
        ).items()
    }


def read_elements(results: Results) -> list[Element]:
    """Return each element's quantities and worst cracks, under the review as it now stands."""
    elements = list_elements(results, Registrar(results.database))
    for survey in read_surveys(results):
        if survey.surface.element in elements:  # A run may add others meanwhile.
            elements[survey.surface.element].add(survey)
    for element in elements.values():
        element.finish()
    return list(elements.values())


def read_defects(results: Results, writer: Writer | None = None) -> list[Defect]:
    """Return the register, element by element. With a ``writer``, new numbers are stored."""
    elements = read_elements(results)
    if writer is not None and elements:
        elements[0].registrar.numbering.store(writer)
    return [defect for element in elements for defect in element.defects]


def keep_greatest(heap: list[Any], item: object, most: int) -> None:
    (heapq.heappush if len(heap) < most else heapq.heappushpop)(heap, item)


def _describe(surface: Surface) -> Group:
    scales, layout = [view.scale for view in surface.graph.views.values()], surface.layout
    return Group(
        surface.id,
        tuple(record.name for record in surface.records.values()),
        layout.is_flat,
        layout.is_square_on,
        tuple(dict.fromkeys(scale.origin for scale in scales if scale and scale.origin)),
        layout.disagreement,
    )
