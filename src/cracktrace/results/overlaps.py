"""Storing which photos belong together: elements, registered pairs and groups."""

import json
from collections.abc import Iterable, Mapping

from cracktrace.calibration.plane import Plane
from cracktrace.core.placement import Placement
from cracktrace.core.review import ElementNotes
from cracktrace.grading.element_kinds import ElementSpec
from cracktrace.registration import Registration
from cracktrace.results.records import PLACEMENT, PLANE
from cracktrace.results.writer import Writer

_PAIRS_IN = """FROM pairs
    JOIN images AS one ON one.id = first JOIN images AS other ON other.id = second
    WHERE one.element = :element AND other.element = :element
    AND one.status = 'ok' AND other.status = 'ok'"""


class OverlapWriter:
    """Nothing is written for good until the writer commits."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._sql = writer, writer.connection

    def choose_elements(self, chosen: Mapping[int, str]) -> None:
        """Replace the elements that the user has put photos in, by their records' ids."""
        self._sql.execute("UPDATE images SET chosen_element = NULL WHERE own_scaling IS NULL")
        self._sql.executemany("UPDATE images SET chosen_element = ?2 WHERE id = ?1", chosen.items())

    def set_elements(self, elements: Mapping[str, tuple[int | None, ElementNotes]]) -> None:
        """Replace them all, by their names. One without an id gets one that none has had."""
        self._sql.execute("DELETE FROM elements")
        rows = [(key, name, n.findings, n.recommendations) for name, (key, n) in elements.items()]
        rows.sort(key=lambda row: row[0] is None)
        self._sql.executemany("INSERT INTO elements VALUES (?, ?, ?, ?)", rows)

    def add_elements(self, names: Iterable[str]) -> dict[str, int]:
        """Return all elements' ids, with these among them."""
        rows = [(name,) for name in names if name not in self._writer.element_ids()]
        self._sql.executemany("INSERT OR IGNORE INTO elements VALUES (NULL, ?, '', '')", rows)
        return self._writer.element_ids()

    def move_photos(self, elements: Mapping[int, str]) -> None:
        """Give photos their elements, by their records' ids. One that moves is searched again."""
        self._sql.executemany(
            "UPDATE images SET element = ?2, is_matched = 0, summary = NULL"
            " WHERE id = ?1 AND element != ?2",
            elements.items(),
        )
        self._sql.execute(
            "UPDATE images SET element_id = (SELECT id FROM elements WHERE name = element)"
        )

    def set_specs(self, specs: Iterable[ElementSpec]) -> None:
        self._sql.executemany(
            "UPDATE images SET axis_deg = ?2, material = ?3, summary = NULL"
            " WHERE element = ?1 AND (axis_deg, material) IS NOT (?2, ?3)",
            [(spec.name, spec.axis_deg, spec.material) for spec in specs],
        )

    def set_planes(self, planes: Mapping[int, Plane]) -> None:
        """Replace the photos' own planes. Their masks follow, as a plane may leave cracks out."""
        self._sql.execute(
            "UPDATE images SET plane = NULL, summary = NULL, mask_is_stale = cracks IS NOT NULL"
            " WHERE plane IS NOT NULL AND own_scaling IS NULL"
        )
        self._sql.executemany(
            "UPDATE images SET plane = ?, summary = NULL, mask_is_stale = cracks IS NOT NULL"
            " WHERE id = ?",
            [(PLANE.dump_json(plane).decode(), record_id) for record_id, plane in planes.items()],
        )

    def expire_masks(self) -> None:
        self._sql.execute("UPDATE images SET mask_is_stale = 1 WHERE cracks > 0")

    def tried_pairs(self, element: str) -> dict[tuple[int, int], bool]:
        """Return the pairs of an element's photos that were compared, and whether they overlap."""
        query = f"SELECT first, second, registration IS NOT NULL {_PAIRS_IN}"
        rows = self._sql.execute(query, {"element": element}).fetchall()
        return {(first, second): bool(overlaps) for first, second, overlaps in rows}

    def registrations(
        self, pairs: Iterable[tuple[int, int]]
    ) -> dict[tuple[int, int], Registration]:
        query = "SELECT registration FROM pairs WHERE first = ? AND second = ?"
        return {
            p: Registration.from_bytes(self._sql.execute(query, p).fetchall()[0][0]) for p in pairs
        }

    def add_pair(self, pair: tuple[int, int], registration: Registration | None) -> None:
        stored = None if registration is None else registration.to_bytes()
        self._sql.execute("REPLACE INTO pairs VALUES (?, ?, ?)", (*pair, stored))

    def set_matched(self, record_ids: Iterable[int]) -> None:
        rows = ((record_id,) for record_id in record_ids)
        self._sql.executemany("UPDATE images SET is_matched = 1 WHERE id = ?", rows)

    def set_placement(
        self, record_id: int, key: str | None, group_id: int | None, placement: Placement | None
    ) -> None:
        """``key`` tells which pairs it was placed by."""
        self._sql.execute(
            "UPDATE images SET group_key = ?, group_id = ?, placement = ?, summary = NULL,"
            " revision = revision + 1, mask_is_stale = status = 'ok' WHERE id = ?",
            (key, group_id, placement and PLACEMENT.dump_json(placement).decode(), record_id),
        )

    def set_element_summaries(self, summaries: Mapping[str, object]) -> None:
        self._sql.execute("DELETE FROM element_summaries")
        rows = [(name, json.dumps(summary)) for name, summary in summaries.items()]
        self._sql.executemany("INSERT INTO element_summaries VALUES (?, ?)", rows)
