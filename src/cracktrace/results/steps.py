"""One edit of a review, as the history tells of it."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from cracktrace.defects.marks import MARK, Mark


@dataclass(frozen=True, slots=True)
class Step:
    """
    Attributes:
        description: What was done, such as "Rejected crack 3".
        image_id, cracks, xy: The photo, the cracks' numbers and the place where it was done.
        remark: Anything about its result that the reviewer may not expect.
        number: Counts the steps of a results folder.
        by, at: Who made it, and when. Versions before 0.4 kept neither.
    """

    description: str
    image_id: int
    cracks: tuple[int, ...] = ()
    xy: tuple[float, float] | None = None
    remark: str = ""
    number: int = 0
    by: str = ""
    at: str = ""

    def dump(self) -> str:
        return json.dumps([self.description, self.image_id, self.cracks, self.xy, self.by, self.at])

    @classmethod
    def load(cls, number: int, text: str) -> Self:
        description, image_id, cracks, xy, *signed = json.loads(text)
        return cls(description, image_id, tuple(cracks), xy and tuple(xy), "", number, *signed)


def read_clock() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def insert_step(
    sql: sqlite3.Connection, step: Step, record_id: int, marks: Mapping[int, Mark]
) -> None:
    """``record_id`` is that of the photo in which it was made. Marks go by their keys."""
    sql.execute("INSERT INTO steps VALUES (?, ?, ?, 0)", (step.number, record_id, step.dump()))
    for key, mark in marks.items():
        row = key, step.number, mark.kind, MARK.dump_json(mark).decode()
        sql.execute("INSERT INTO marks VALUES (?, ?, ?, ?)", row)
        sql.executemany(
            "INSERT INTO marked VALUES (?, ?)", [(photo, key) for photo in mark.strokes]
        )
