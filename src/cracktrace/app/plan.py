"""How a project's photos are to be inspected and reported, as the user typed it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from cracktrace.app.road_setup import RoadSetup
from cracktrace.batch.options import CheckedOptions
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.calibration.scaling import MARKER_MM_RANGE
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number, number_text
from cracktrace.core.settings import Settings
from cracktrace.files.lengths import typed_length_mm
from cracktrace.grading.element_kinds import ElementSpec
from cracktrace.grading.standard import built_in_standards
from cracktrace.results.reading import Results
from cracktrace.results.records import PLANE
from cracktrace.review.edits import Point

Text = Annotated[str, Field(max_length=300)]
Options = dict[str, Any]

_SIZE_MM_RANGE = (1, 300_000)


class Setup(Settings):
    """``scale`` says which of the next three fields counts. "table" was set by a command."""

    scale: Literal["none", "marker", "given", "distance", "table"] = "marker"
    marker: Text = "80 mm"
    mm_per_px: Text = ""
    distance: Text = ""
    standard: Text = "none"
    units: Literal["mm", "in"] = "mm"
    title: Text = "Crack inspection report"
    project: Text = ""
    inspector: Text = ""
    date: Text = ""

    def to_report_options(self) -> Options:
        return self.model_dump(exclude={"scale", "marker", "mm_per_px", "distance"})

    def to_scale_options(self) -> Options:
        match self.scale:
            case "marker":
                return {"marker_mm": typed_length_mm(self.marker, "The marker", MARKER_MM_RANGE)}
            case "given":
                unit = "millimetres per pixel"
                scale = checked_number(self.mm_per_px, "The scale", MM_PER_PX_RANGE, unit)
                return {"mm_per_px": scale}
            case "distance":
                far_mm = typed_length_mm(
                    self.distance, "The distance", _SIZE_MM_RANGE, bare_unit="m"
                )
                return {"distance_m": far_mm / 1000}
        return {"mm_per_px": "none"} if self.scale == "none" else {}


class Rectangle(Settings):
    """Four corners of a true rectangle. ``width`` lies between the first two."""

    photo: str = Field(max_length=1000)
    is_for_all: bool = False
    is_relative: bool = False
    corners_xy: tuple[Point, Point, Point, Point]
    width: Text
    height: Text

    @classmethod
    def of(cls, plane: Plane, photo: str | None) -> Self:
        width, height = (f"{side_mm:.2f} mm" for side_mm in plane.size_mm)
        place = {
            "photo": photo or "",
            "is_for_all": photo is None,
            "is_relative": plane.is_relative,
        }
        return cls.model_validate(
            place | {"corners_xy": plane.corners_xy, "width": width, "height": height}
        )

    def to_option(self) -> str:
        width_mm, height_mm = (
            typed_length_mm(text, f"The {side}", _SIZE_MM_RANGE, bare_unit=None)
            for side, text in (("width", self.width), ("height", self.height))
        )
        form = ".4%" if self.is_relative else ".2f"
        corners = " ".join(f"{x:{form}},{y:{form}}" for x, y in self.corners_xy)
        photo = "" if self.is_for_all else f"{self.photo}: "
        return f"{photo}{corners} {width_mm:.2f}x{height_mm:.2f}mm"


class ElementDetails(Settings):
    number: Text = ""
    kind: Text = ""
    total: Text = ""
    unit: Text = ""
    axis_deg: Text = ""
    material: Text = ""

    @classmethod
    def of(cls, spec: ElementSpec) -> Self:
        given = spec.model_dump(exclude={"name"}, exclude_none=True)
        return cls(**{k: v if isinstance(v, str) else number_text(v) for k, v in given.items()})


class Plan(Settings):
    """``photo_elements`` holds the photos that do not belong to the element of their folder."""

    setup: Setup = Setup()
    road: RoadSetup | None = None
    rectangles: tuple[Rectangle, ...] = ()
    elements: dict[Text, ElementDetails] = Field(default_factory=dict)
    photo_elements: dict[str, Text] = Field(default_factory=dict)

    @classmethod
    def of(cls, results: Results, *, by_file: bool) -> Self:
        """Return the plan that gives these results. ``by_file``, a video stands for its frames."""
        run = results.run
        sources = {
            "table": run.per_photo,
            "given": run.mm_per_px,
            "marker": run.marker_mm,
            "distance": run.distance_m,
        }
        setup = Setup.model_construct(
            scale=next((name for name, value in sources.items() if value), "none"),
            marker=f"{number_text(run.marker_mm or 80)} mm",
            mm_per_px=f"{run.mm_per_px:g}" if run.mm_per_px else "",
            distance=f"{run.distance_m:g} m" if run.distance_m else "",
            standard=run.standard.name if run.standard else "none",
            units=run.shown_units,
            **run.model_dump(include={"title", "project", "inspector", "date"}),
        )
        planes: dict[str | None, Plane] = {None: run.plane} if run.plane and not run.lane else {}
        moved = {}
        for record in results.database.records(is_input=True):
            name = record.file_name if by_file else record.name
            if record.plane is not None:
                planes[name] = PLANE.validate_json(record.plane)
            if record.chosen_element is not None:
                moved[name] = record.chosen_element
        rectangles = [Rectangle.of(plane, name) for name, plane in planes.items()]
        elements = {spec.name: ElementDetails.of(spec) for spec in run.elements}
        return cls(
            setup=setup,
            road=RoadSetup.of(run),
            rectangles=tuple(rectangles),
            elements=elements,
            photo_elements=moved,
        )

    def to_options(self) -> Options:
        """Return the arguments of ``inspect_files``."""
        has_own_scale = any(rectangle.is_for_all for rectangle in self.rectangles)
        has_own_scale |= bool(self.road and self.road.lane)
        return {
            **(self.road.to_options() if self.road else {}),
            **self.setup.to_report_options(),
            **({} if has_own_scale else self.setup.to_scale_options()),
            "plane": [rectangle.to_option() for rectangle in self.rectangles],
            "elements": [
                {"element": name, **one.model_dump()} for name, one in self.elements.items()
            ],
            "photo_elements": self.photo_elements,
        }

    def changes_from(self, earlier: "Plan") -> Options:
        """Return the arguments of ``report_again``, checked. None of them names a file."""
        then = earlier.to_options()
        changes = {key: now for key, now in self.to_options().items() if now != then.get(key)}
        if self.road != earlier.road:  # Its options make sense only together.
            changes |= self.road.to_options() if self.road else {"surface": "structure"}
        if changes.get("standard", "none") not in ("none", *built_in_standards()):
            raise UsageError("Choose one of the listed standards.")
        if "standard" in changes:  # Otherwise its own unit would be shown.
            changes["units"] = self.setup.units
        CheckedOptions(changes, warn=lambda _: None)  # type: ignore[arg-type]
        return changes
