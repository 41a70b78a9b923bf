"""Sorting a run's photos into elements."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import TypeVar

from cracktrace.core.names import element_of, fold_case
from cracktrace.core.review import ElementNotes
from cracktrace.core.wording import first_few
from cracktrace.files.spreadsheet import plain_words
from cracktrace.grading.element_kinds import ElementSpec, find_kind, find_material, find_unit
from cracktrace.grading.grades import DEFAULT_AXIS_DEG
from cracktrace.results.documents import DETAILS
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer

Key = TypeVar("Key")
Entry = TypeVar("Entry")


def sort_photos(writer: Writer, *, renames_specs: bool) -> None:
    """Give each photo its first folder as its element, unless the user has chosen another.

    An element goes where its photos go, with its id, its findings and what the user has said of it.
    """
    ids, notes = writer.element_ids(), writer.element_notes()
    names, before, after = {key: name for name, key in ids.items()}, {}, {}
    for record in writer.records():
        own = record.chosen_element or element_of(record.name, record.source, record.frame)
        after[record.id] = record.element if record.own_scaling else own
        if record.element_id in names:
            before[record.id] = names[record.element_id]
    heirs = find_heirs(before, after)
    # One that has no photo now keeps its findings apart from any that has taken its name.
    taken = set(heirs.values())
    heirs |= {old: f"{old} (earlier)" if old in taken else old for old in ids.keys() - heirs.keys()}
    elements: dict[str, tuple[int | None, ElementNotes]] = {}
    for old, new in sorted(heirs.items(), key=lambda pair: (pair[0] != pair[1], ids[pair[0]])):
        key, earlier = elements.get(new, (ids[old], ElementNotes()))
        elements[new] = key, earlier.join(notes[old])
    elements |= {name: (None, ElementNotes()) for name in after.values() if name not in elements}
    store, run = OverlapWriter(writer), writer.read_run()
    store.set_elements(elements)
    heir_ids = {ids[old]: elements[new][0] for old, new in heirs.items()}
    typed = {key: one for key, one in DETAILS.read(writer).items() if one.element_id in heir_ids}
    DETAILS.write(
        writer,
        {
            k: o.model_copy(update={"element_id": heir_ids[o.element_id or 0]})
            for k, o in typed.items()
        },
    )
    store.move_photos(after)
    if renames_specs:
        listed = {spec.name: name for name, spec in _find_listed(run, list(ids)).items()}
        specs = rename_entries({listed.get(one.name, one.name): one for one in run.elements}, heirs)
        renamed = tuple(spec.model_copy(update={"name": name}) for name, spec in specs.items())
        writer.set_run(run.model_copy(update={"elements": renamed}))


def find_heirs(before: Mapping[Key, str], after: Mapping[Key, str]) -> dict[str, str]:
    """Take each photo's element before and after a change, and return what each is called now.

    It stays where any of its photos do, and else goes with most of them.
    """
    moves: dict[str, Counter[str]] = defaultdict(Counter)
    for key in (key for key in before if key in after):
        moves[before[key]][after[key]] += 1
    return {old: old if old in new else new.most_common(1)[0][0] for old, new in moves.items()}


def rename_entries(entries: Mapping[str, Entry], heirs: Mapping[str, str]) -> dict[str, Entry]:
    """Where two elements have become one, that which has kept its name counts."""
    renamed: dict[str, Entry] = {}
    for old in sorted(entries, key=lambda name: heirs.get(name) != name):
        renamed.setdefault(heirs.get(old, old), entries[old])
    return renamed


def apply_specs(writer: Writer, warn: Callable[[str], None] | None) -> None:
    """Give each element's photos its axis and material; name the listed elements without one."""
    run, names = writer.read_run(), writer.element_names()
    specs = match_specs(run, names)
    OverlapWriter(writer).set_specs(specs.values())
    used = set(map(_plain, names))
    if warn and (unused := [one.name for one in run.elements if _plain(one.name) not in used]):
        warn(
            f"`elements` lists some that have no photos: {first_few(unused)}. "
            f"The elements of this run are: {first_few(names)}."
        )


def match_specs(run: RunInfo, names: list[str]) -> dict[str, ElementSpec]:
    """Return what is known of each element: from the user's table, and else from its name."""
    listed = _find_listed(run, names := list(dict.fromkeys(names)))
    return {name: _complete(name, listed.get(name), run) for name in names}


def _find_listed(run: RunInfo, names: list[str]) -> dict[str, ElementSpec]:
    exact = {fold_case(spec.name): spec for spec in run.elements}
    taken = set(map(fold_case, names))
    # Pier 1 may be typed for the folder pier_1, unless another folder has that very name.
    loose = {_plain(spec.name): spec for key, spec in exact.items() if key not in taken}
    found = {name: exact.get(fold_case(name)) or loose.get(_plain(name)) for name in names}
    return {name: spec for name, spec in found.items() if spec}


def _complete(name: str, listed: ElementSpec | None, run: RunInfo) -> ElementSpec:
    spec = listed or ElementSpec(name=name)
    named = find_kind(None, name)
    kind = spec.kind or (named if spec.unit in (None, find_unit(named)) else None)
    unit, axis_deg = spec.unit or find_unit(kind), spec.axis_deg
    # A beam or a wall runs level, where the default axis is that of a road.
    if axis_deg is None and unit == "ft" and run.axis_deg == DEFAULT_AXIS_DEG:
        axis_deg = 0.0
    material = spec.material or find_material(spec.number, f"{spec.kind or ''} {name}")
    known = {"kind": kind, "unit": unit, "axis_deg": axis_deg, "material": material}
    return spec.model_copy(update={"name": name, **known})


def _plain(name: str) -> str:
    """A spreadsheet turns 01 into 1."""
    return plain_words(name).lstrip("0") or name
