"""A run that starts from the last visit's results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress
from cracktrace.results.documents import ISSUES, LAST_VISIT
from cracktrace.results.overlaps import OverlapWriter
from cracktrace.results.reading import Results, open_results
from cracktrace.results.records import Status
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer
from cracktrace.survey.groups import update_groups
from cracktrace.visits.pairing import PhotoPair
from cracktrace.visits.taking_over import Takeover
from cracktrace.visits.visit import load_visit
from cracktrace.visits.work import PairWork

# A given scale or a distance held for the last visit's photos only. A card's size still holds.
_SET_UP = "title", "project", "standard", "units", "axis_deg", "elements", "repairs", "marker_mm"


class PreviousVisit:
    def __init__(self, results: Results, warn: Callable[[str], None]) -> None:
        self._visit, self._warn = load_visit(results, 0, (), warn), warn

    def lend_set_up(self, run: RunInfo) -> RunInfo:
        """Fill in what this visit has left as it was."""
        earlier, blank = self._visit.results.run, RunInfo()
        names = [name for name in _SET_UP if getattr(run, name) == getattr(blank, name)]
        names += ["units"] * ("standard" in names)  # The app has stored its default.
        if run.assessor.scaling.is_asked_for or (run.started and run.model):
            names = [name for name in names if name != "marker_mm"]
        return run.model_copy(update={name: getattr(earlier, name) for name in names})

    def hand_over(self, writer: Writer, progress: Progress, sort_again: Callable[[], None]) -> None:
        """``sort_again`` sorts this visit's photos into elements, and finds their overlaps."""
        if not writer.count(status=Status.OK):
            return
        work, pairs = self._pair(writer, progress)
        if not LAST_VISIT.read(writer) and self._adopt_elements(writer, pairs):
            sort_again()
            work, pairs = self._pair(writer, progress)
        if not pairs:
            self._warn(
                "No photo shows a place of the last visit's, so none of its defects was seen again."
            )
        Takeover(ReviewWriter(writer.connection, writer.folder), work, pairs).run()
        writer.commit()

    def _pair(self, writer: Writer, progress: Progress) -> tuple[PairWork, list[PhotoPair]]:
        update_groups(writer, results := Results(writer, writer.folder))
        work = PairWork([self._visit, load_visit(results, 1, (), self._warn)], None, progress)
        return work, work.find_pairs()

    def _adopt_elements(self, writer: Writer, pairs: list[PhotoPair]) -> bool:
        """Put photos of an element that the last visit lacks into the one that they show."""
        known = set(self._visit.results.database.element_names())
        votes: dict[int, Counter[str]] = defaultdict(Counter)
        shown: dict[str, set[str]] = defaultdict(set)
        for pair in pairs:
            votes[pair.later.record.id][pair.earlier.record.element] += len(
                pair.registration.first_xy
            )
            shown[pair.later.record.element].add(pair.earlier.record.element)
        records, moved = list(writer.records()), {}
        for record in (r for r in records if r.element not in known and not r.chosen_element):
            if len(own := shown[record.element]) == 1:
                moved[record.id] = min(own)
            elif record.id in votes:
                moved[record.id] = votes[record.id].most_common(1)[0][0]
        chosen = {record.id: record.chosen_element for record in records if record.chosen_element}
        OverlapWriter(writer).choose_elements(chosen | moved)
        return bool(moved)


@contextmanager
def open_previous(
    writer: Writer, given: Path | None, warn: Callable[[str], None]
) -> Iterator[PreviousVisit | None]:
    """``given`` may be a project, with its results in it."""
    if given is None:
        yield None
        return
    folder = given / "results" if (given / "results").is_dir() else given
    if folder.resolve() == writer.folder.root.resolve():
        raise UsageError("`previous` takes the last visit's results, and this visit needs its own.")
    if (known := find_previous(writer)) is not None and known.resolve() != folder.resolve():
        raise UsageError(
            f"This visit starts from {known} already. For another, inspect into a new folder."
        )
    if ISSUES.read(writer) and not LAST_VISIT.read(writer):
        raise UsageError("This report has been issued, so its defects cannot take other numbers.")
    with open_results(folder) as results:
        yield PreviousVisit(results, warn)


def find_previous(writer: Writer) -> Path | None:
    """Return the results that this visit has started from, if they are still there."""
    last = LAST_VISIT.read(writer).get("")
    return path if last and (path := writer.folder.root / last.folder).is_dir() else None
