"""Editing the register: many defects at once, typed-in defects, and an edited defects.csv."""

import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.findings import FindingKind, Severity
from cracktrace.core.wording import first_few
from cracktrace.files.spreadsheet import plain_words
from cracktrace.grading.defect_kinds import STRUCTURAL_REVIEW, grade_severity
from cracktrace.results.documents import (
    DECISIONS,
    DETAILS,
    Course,
    DefectDetails,
    LoggedDecision,
    Priority,
)
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.reading import Results
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.steps import read_clock
from cracktrace.review import edits
from cracktrace.review.register_table import SIZES, list_changes, read_size
from cracktrace.survey.elements import read_defects
from cracktrace.survey.register import Defect, Registrar

if TYPE_CHECKING:
    from cracktrace.review.session import ReviewSession

_CHOICES = {
    "kind": get_args(FindingKind),
    "severity": get_args(Severity),
    "priority": get_args(Priority),
    "status": get_args(Course),
}
_TEXTS = "location", "action", "note", "grade", "reason", "length", "area"
_LONGEST_TEXT = 2000


class RegisterEditor:
    """Each call is stored whole, or not at all. An empty text gives back what is worked out."""

    def __init__(self, session: "ReviewSession") -> None:
        self._session = session

    def edit(self, numbers: str | Sequence[str], **changes: str) -> None:
        """Set any of location, action, priority, status, note and grade, with its ``reason``.

        One that is no traced crack also takes kind and severity and, if no photo measures it, a
        length such as "1.2 m" or an area such as "2 sq ft". One that was typed takes an element.
        """
        listed = [numbers] if isinstance(numbers, str) else numbers
        self._store([(number, changes) for number in listed])

    def add(self, element: str, kind: str, **details: str) -> str:
        """Type in a defect that no photo shows, and return its number."""
        return self._store([(None, {"element": element, "kind": kind, **details})])[0]

    def remove(self, numbers: str | Sequence[str]) -> None:
        """A traced crack is rejected, as in the review."""
        with self._session.write() as writer:
            for defect in find_defects(
                self._list(writer), [numbers] if isinstance(numbers, str) else numbers
            ):
                if defect.origin == "earlier":
                    raise UsageError(
                        f"{defect.number} is the last visit's. Set its status to repaired."
                    )
                if defect.image_id is None or defect.shape is None:
                    DETAILS.write(writer, {defect.key: None})
                    record_decision(writer, self._session.reviewer, f"Removed {defect.number}")
                    continue
                edit = (
                    edits.Reject(cracks=[defect.shape])
                    if defect.origin == "traced"
                    else edits.RemoveFinding(number=defect.shape)
                )
                self._session.edit_within(writer, defect.image_id, edit)

    def take_table(self, path: str | os.PathLike[str]) -> int:
        """Take what differs in a copy of defects.csv, and return how many rows did.

        A row without a number is typed in. Rows that are left out stay as they are.
        """
        changes = list(list_changes(Path(path), read_defects(self._session.results)))
        self._store(changes)
        return len(changes)

    def _list(self, writer: ReviewWriter) -> list[Defect]:
        """Their numbers are stored, as the user now goes by them."""
        return read_defects(Results(writer, writer.folder, self._session.results.cache), writer)

    def _store(self, changes: Sequence[tuple[str | None, Mapping[str, str]]]) -> list[str]:
        """Return the numbers of the defects that are new."""
        with self._session.write() as writer:
            known = find_defects(self._list(writer), [number for number, _ in changes if number])
            registrar, found, keys = Registrar(writer), iter(known), []
            for number, given in changes:
                typed = dict(given)
                if number is None:
                    defect, details = _start_defect(typed), DefectDetails()
                    keys.append(defect.key)
                else:
                    details = registrar.find_own_details(defect := next(found))
                self._change(writer, defect, _move(writer, defect, details, typed), typed)
                what = ", ".join(
                    f"{name} {text or 'as worked out'}" for name, text in given.items()
                )
                record_decision(writer, self._session.reviewer, f"{number or 'Typed in'}: {what}")
            numbers = {one.key: one.number for one in self._list(writer)} if keys else {}
            return [numbers[key] for key in keys]

    def _change(
        self, writer: ReviewWriter, defect: Defect, details: DefectDetails, given: dict[str, str]
    ) -> None:
        """What the photos show too is stored as their marks, so that it has one home."""
        typed: dict[str, Any] = dict(_check(given))
        made, fixed = list(_take_grade(defect, typed, writer)), {"length_mm", "area_mm2"}
        if defect.origin in ("traced", "earlier"):
            fixed |= {"kind", "severity"}
        else:
            fixed = {n for n in fixed if getattr(defect, n) not in (None, getattr(details, n))}
        if fixed := fixed & typed.keys():
            raise UsageError(
                f"{defect.number} has its {min(fixed).partition('_')[0]} from the photos. "
                "Correct it in the review."
            )
        if defect.origin == "traced" and "note" in typed:
            made.append(edits.Note(crack=defect.shape or 0, text=typed.pop("note")))
        if defect.origin == "outlined" and typed.keys() & {"kind", "severity", "note"}:
            judged = typed.pop("severity", defect.judged_severity)
            kind, note = typed.pop("kind", defect.kind), typed.pop("note", defect.note)
            made.append(
                edits.ChangeFinding(
                    number=defect.shape or 0, finding=kind, severity=judged, note=note
                )
            )
        for edit in made:
            self._session.edit_within(writer, defect.image_id or 0, edit)
        overrules = dict.fromkeys((*details.overrules, *product(typed, defect.joined_keys)))
        typed |= {"strokes": defect.strokes, "overrules": tuple(overrules)}
        DETAILS.write(writer, {defect.key: details.model_copy(update=typed)})


def find_defects(defects: Sequence[Defect], numbers: Sequence[str]) -> list[Defect]:
    by_number = {one.number.casefold(): one for one in defects}
    if unknown := [number for number in numbers if number.strip().casefold() not in by_number]:
        raise UsageError(f"The register has no defect {first_few(unknown, 5)}.")
    return [by_number[number.strip().casefold()] for number in numbers]


def record_decision(writer: ReviewWriter, by: str, what: str) -> None:
    DECISIONS.write(
        writer, {secrets.token_hex(8): LoggedDecision(at=read_clock(), by=by, what=what)}
    )
    writer.note_change()


def _start_defect(typed: Mapping[str, str]) -> Defect:
    if not (typed.get("element", "").strip() and typed.get("kind")):
        raise UsageError("A defect that is typed in needs its element and its kind.")
    return Defect(key=secrets.token_hex(8), number="It", element="", kind="", origin="typed")


def _move(
    writer: ReviewWriter, defect: Defect, details: DefectDetails, typed: dict[str, str]
) -> DefectDetails:
    """Take the element out of what was typed, and put the defect into it."""
    if not (name := typed.pop("element", "").strip()):
        return details
    if defect.origin != "typed":
        raise UsageError(f"{defect.number} is in the element of its photos. Move those.")
    name = {plain_words(one): one for one in writer.element_ids()}.get(plain_words(name), name)
    element_id = OverlapWriter(writer).add_elements([name])[name]
    return details.model_copy(update={"element_id": element_id})


def _check(typed: Mapping[str, str]) -> Iterator[tuple[str, object]]:
    for name, text in ((name, str(text).strip()) for name, text in typed.items()):
        if name not in (names := (*_CHOICES, *_TEXTS)):
            raise UsageError(f"A defect has no {name}.{did_you_mean(name, names)}")
        if len(text) > _LONGEST_TEXT:
            raise UsageError(f"A defect's {name} takes {_LONGEST_TEXT:,} letters at most.")
        if name in _CHOICES:
            chosen = {plain_words(one): one for one in _CHOICES[name]}.get(plain_words(text))
            if chosen is None and (text or name == "kind"):
                raise UsageError(
                    f"The {name} is one of {', '.join(_CHOICES[name])}; not {text[:40]!r}."
                )
            yield name, chosen
        elif name in SIZES:
            yield SIZES[name], read_size(name, text)
        else:
            yield name, text


def _take_grade(
    defect: Defect, typed: dict[str, Any], writer: ReviewWriter
) -> Iterator[edits.Edit]:
    """Turn a grade into what it is stored as: a review's reason, a crack's mark, or a severity."""
    reason = typed.pop("reason", None)
    if "grade" not in typed and not (reason or (reason == "" and defect.reason)):
        return
    if "grade" not in typed and not defect.reason:
        raise UsageError(
            f"A reason goes with a grade that you give. Use a note for {defect.number}."
        )
    standard, given = writer.read_run().standard, typed.pop("grade", defect.grade or "")
    severities = {grade_severity(one, standard): one for one in _CHOICES["severity"]}
    grades = [*(standard.names if standard else ())] if defect.origin == "traced" else [*severities]
    grades += [STRUCTURAL_REVIEW] if standard and standard.has_condition_states else []
    grade = {plain_words(one): one for one in grades}.get(plain_words(given))
    if given and grade is None:
        raise UsageError(
            f"{defect.number} can be graded {' or '.join(grades) or 'only under a standard'}; "
            f"not {given[:40]!r}."
        )
    if grade and not reason and (grade == STRUCTURAL_REVIEW or defect.origin == "traced"):
        raise UsageError(f"Give the reason for {grade} in {defect.number}. The report prints it.")
    typed["reason"] = reason if grade == STRUCTURAL_REVIEW else ""
    if grade != STRUCTURAL_REVIEW and defect.origin == "traced":
        yield edits.OverrideGrade(crack=defect.shape or 0, grade=grade, reason=reason or "")
    elif grade != STRUCTURAL_REVIEW:
        typed["severity"] = severities.get(grade or "")
        if reason and reason != defect.reason:
            typed["note"] = f"{typed.get('note', defect.note)} {reason}".strip()
