"""Each element's map, quantities, findings and recommendations."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query

from cracktrace.app.views import PageData
from cracktrace.app.workspaces import Open
from cracktrace.core.cracks import UNKNOWN
from cracktrace.core.review import ElementNotes
from cracktrace.export.units import Units
from cracktrace.grading.palette import SEALED, STRUCTURAL, grade_colours
from cracktrace.results.records import Status
from cracktrace.results.run_info import RunInfo

router = APIRouter()

# The review lists every photo.
_LONE_PHOTOS_SHOWN = 200
_QUANTITY = "quantity_"


@router.get("/elements")
def list_elements(workspace: Open) -> list[PageData]:
    """Return them as they were last published."""
    results = workspace.session.results
    colours = grade_colours(results.run.standard)
    rows = (summary["row"] for summary in results.database.element_summaries().values())
    return [
        {
            "name": row["element"],
            "grade": row["grade"],
            "colour": colours.get(row["grade"], STRUCTURAL),
        }
        for row in rows
    ]


@router.get("/element")
def show_element(workspace: Open, name: Annotated[str, Query(max_length=2000)]) -> PageData:
    database = workspace.session.results.database
    if (summary := database.element_summaries().get(name)) is None:
        raise HTTPException(404, "These results have no such element.")
    mapped = {photo["image_id"] for one in summary["maps"] for photo in one["photos"]}
    records = database.records(element=name, status=Status.OK)
    lone = islice((one for one in records if one.image_id not in mapped), _LONE_PHOTOS_SHOWN)
    return {
        "name": name,
        "maps": summary["maps"],
        "lone_photos": [{"id": record.image_id, "name": record.name} for record in lone],
        "notes": database.element_notes().get(name, ElementNotes()).model_dump(),
        **_word_row(summary["row"], workspace.session.results.run),
    }


@router.post("/element")
def write_notes(
    workspace: Open,
    name: Annotated[str, Body(max_length=2000)],
    notes: ElementNotes,
    seen: ElementNotes | None = None,
) -> ElementNotes:
    """What another tab has written since the page had ``seen`` the notes is kept too."""
    workspace.settle()
    stored = workspace.session.results.database.element_notes().get(name, ElementNotes())
    texts = stored.model_dump()
    for key, typed in notes.model_dump(exclude_unset=True).items():
        before = getattr(seen or stored, key)
        if texts[key] in (before, typed):
            texts[key] = typed
        elif typed != before:
            texts[key] = f"{texts[key]}\n{typed.removeprefix(before).strip()}".strip()
    workspace.session.write_notes(name, **texts)
    workspace.publisher.publish_soon(workspace.session)
    return ElementNotes(**texts)


def _word_row(row: dict[str, Any], run: RunInfo) -> PageData:
    """Word a row of elements.csv. It names no scale, so sizes get a millimetre's precision."""
    units, colours = (
        Units(run.shown_units).fit_lengths(row.get("length_mm") or 0),
        grade_colours(run.standard),
    )

    def length(prefix: str, suffix: str = "") -> str:
        size_mm, size_px = (row.get(f"{prefix}length_{unit}{suffix}") for unit in ("mm", "px"))
        sizes = size_mm and units.length(size_mm, 0.1), size_px and units.length(size_px, None)
        return " + ".join(filter(None, sizes))

    width_mm, width_px = row.get("width_max_mm"), row.get("width_max_px")
    figures = {
        "Photos": f"{row['photos']:,}",
        "Cracks": "cracks" in row and f"{row['cracks']:,}",
        "Length": length(""),
        "Greatest width": width_px
        and units.width(width_mm or width_px, width_mm and width_mm / width_px),
        "Doubtful, not counted": row.get("doubtful_cracks"),
    }
    names = [*run.standard.names, UNKNOWN] if run.standard else []
    classes = [(name, colours[name], length("", f"_{name}")) for name in names]
    unit, factor = units.convert_quantity(row["unit"] or "each")
    twice = "Some cracks may be counted twice. " if row.get("may_count_twice") == "yes" else ""
    return {
        "figures": [[name, text] for name, text in figures.items() if text],
        "classes": [one for one in (*classes, ("sealed", SEALED, length("sealed_"))) if one[2]],
        "states": [
            [
                key.removeprefix(_QUANTITY).replace("_", " "),
                f"{round(quantity * factor, 1):,.10g} {unit}",
            ]
            for key, quantity in row.items()
            if key.startswith(_QUANTITY) and quantity
        ],
        "remark": twice + row.get("overlap_notes", ""),
        "awaiting_review": row["awaiting_review"],
    }
