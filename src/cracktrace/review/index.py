"""All photos of a results folder at a glance, and the queue of what awaits a verdict."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.summaries import (
    PhotoSummary,
    Question,
    settings_key_of,
    summarise_photos,
    summary_key,
)


class Entry(NamedTuple):
    """``summary`` is None for a photo that is not inspected, or not yet summarised."""

    image_id: int
    name: str
    status: str
    error: str | None
    summary: PhotoSummary | None


class Queued(NamedTuple):
    question: Question
    image_id: int
    name: str


@dataclass(frozen=True)
class ReviewIndex:
    """``entries`` are in the order of the inputs."""

    entries: list[Entry] = field(default_factory=list)
    _parsed: dict[str, PhotoSummary] = field(default_factory=dict)
    _state: object = None

    def refresh(self, results: Results, budget_s: float | None) -> "ReviewIndex":
        """Return the index as it is now. Only photos that have changed are assessed again."""
        state = results.database.read_state()
        if state == self._state and self.is_complete:
            return self
        settings_key, parsed = settings_key_of(results.run), {}
        earlier = {entry.image_id: entry.summary for entry in self.entries}
        entries: list[Entry] = []
        lacking, made = [], dict[int, PhotoSummary]()
        for *listed, revision, stamp, width_px, stored in results.database.summaries():
            key, summary = summary_key(settings_key, revision, stamp), None
            if stored is not None:
                summary = parsed[stored] = self._parsed.get(stored) or PhotoSummary.load(stored)
            if summary is None or summary.key != key:
                summary = earlier.get(listed[0])
            if listed[2] != Status.OK:
                summary = None
            elif summary is None or summary.key != key:
                is_edited = summary is not None and summary.key.startswith(settings_key)
                lacking.append((is_edited, width_px or 0, len(entries)))
                summary = None
            entries.append(Entry._make([*listed, summary]))
        due_s = time.monotonic() + (math.inf if budget_s is None else budget_s)
        # The widest go first. What was just edited is never left out, or the queue would lose it.
        for is_edited, _, at in sorted(lacking, reverse=True):
            if not is_edited and time.monotonic() > due_s:
                break
            if (image_id := entries[at].image_id) not in made:
                made |= summarise_photos(results.read_surface(image_id), settings_key)
            entries[at] = entries[at]._replace(summary=made[image_id])
        return ReviewIndex(entries, parsed, state)

    @cached_property
    def is_complete(self) -> bool:
        return all(entry.summary or entry.status != Status.OK for entry in self.entries)

    @cached_property
    def queue(self) -> list[Queued]:
        """The cracks that await a verdict, worst first."""
        listed = [
            Queued(question, entry.image_id, entry.name)
            for entry in self.entries
            for question in (entry.summary.questions if entry.summary else ())
        ]
        return sorted(listed, reverse=True)
