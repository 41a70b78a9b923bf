"""A project that is open: its photos, its plan, its review and the job that is running."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import cracktrace
from cracktrace.app.backlog import Backlog, find_backlog
from cracktrace.app.jobs import Job
from cracktrace.app.plan import Options, Plan
from cracktrace.app.projects import Project
from cracktrace.app.publisher import Publisher
from cracktrace.app.road_setup import find_track
from cracktrace.app.uploads import SUFFIXES
from cracktrace.batch.run import list_inputs
from cracktrace.core.errors import CancelledError, UsageError
from cracktrace.results.folder import is_our_output
from cracktrace.results.records import Status
from cracktrace.review.session import ReviewSession
from cracktrace.sources.discovery import walk_photos
from cracktrace.survey.search import awaits_search


class Workspace:
    """``moved_to`` is the folder that now holds the photos of a results folder."""

    def __init__(self, project: Project, moved_to: Path | None = None) -> None:
        self.project, self.stored, self.publisher = project, project.read(), Publisher()
        self.job: Job | None = None
        self._moved_to, self._lock = moved_to, threading.RLock()
        self._session: ReviewSession | None = None
        self._files: dict[str, Path] | None = None
        self._backlog: Backlog | None = None
        self._applied: tuple[object, Plan | None] = None, None

    @property
    def session(self) -> ReviewSession:
        with self._lock:
            if self._session is None:
                if not self.project.has_results:
                    raise UsageError("Inspect the photos first.")
                self._session = cracktrace.open_review(self.project.results, photos=self._moved_to)
            return self._session

    @property
    def photo_folder(self) -> Path:
        return self.project.find_photos(self.stored)

    @property
    def takes_uploads(self) -> bool:
        return not self.project.is_results_only and self.stored.source is None

    def list_files(self, *, afresh: bool = False) -> dict[str, Path]:
        """Return the project's photos and videos by name. A results folder has none of its own."""
        with self._lock:
            if self._files is None or afresh:
                self._files, self._backlog = {}, None
                if not self.project.is_results_only and self.photo_folder.is_dir():
                    found = walk_photos(
                        [self.photo_folder], suffixes=SUFFIXES, skip_folder=is_our_output
                    )
                    self._files = {file.name: file.path for file in found}
            return self._files

    def add_file(self, path: Path) -> str:
        name = path.relative_to(self.photo_folder).as_posix()
        if path.suffix.lower() not in SUFFIXES:
            return name
        with self._lock:
            is_new, self.list_files()[name] = name not in self.list_files(), path
            if is_new and self._backlog is not None:
                self._backlog.unlisted.add(path)
        return name

    def point_to(self, folder: Path) -> None:
        """Look for the photos in this folder from now on."""
        self.session.photos = folder
        if self.stored.source is not None and not self.photo_folder.is_dir():
            self._store(**self.project.describe_source(folder))
            self.list_files(afresh=True)

    def rename(self, name: str) -> None:
        if self.project.is_results_only:
            raise UsageError("A results folder goes by its own name. Rename the folder.")
        self._store(name=name)

    @property
    def backlog(self) -> Backlog:
        with self._lock:
            files = self.list_files().values()
            if not self.project.has_results or self.project.is_results_only:
                return Backlog(set(files), set(), set())
            if self._backlog is None:
                self._backlog = find_backlog(files, self.session.results.database)
            return self._backlog

    @property
    def applied(self) -> Plan | None:
        """The plan that the results follow."""
        if not self.project.has_results:
            return None
        results = self.session.results
        if self._applied[0] != (key := (results.run, self.job, self.job and self.job.is_running)):
            # It takes a look at every photo.
            self._applied = key, Plan.of(results, by_file=not self.project.is_results_only)
        return self._applied[1]

    @property
    def plan(self) -> Plan:
        return self.stored.draft or self.applied or Plan()

    def change_plan(self, change: Callable[[Plan], dict[str, object]]) -> None:
        """Check and keep a change. ``apply_plan`` makes the results follow it."""
        with self._lock:
            plan = (earlier := self.plan).model_copy(update=change(earlier))
            plan.changes_from(earlier)
            self._store(draft=plan)

    @property
    def is_applied(self) -> bool:
        return (applied := self.applied) is not None and self.stored.draft in (None, applied)

    @property
    def is_cut_short(self) -> bool:
        """A run has stopped among its photos, or while it sought their overlaps."""
        if not self.project.has_results or self.project.is_results_only:
            return False
        database = self.session.results.database
        if database.count(status=Status.PENDING):
            return database.count(status=Status.OK) > 0
        return any(awaits_search(database, element) for element in database.searched_elements())

    def count_uninspected(self) -> int:
        """Return how many files have no result as they are now, or have gone and still have one."""
        unlisted, gone, _ = self.backlog
        if not self.project.has_results or self.project.is_results_only:
            return len(unlisted)
        pending = self.session.results.database.records(status=Status.PENDING)
        return len(unlisted | gone | {record.file for record in pending})

    def apply_plan(self, *, drop_missing: bool = False, settings_only: bool = False) -> None:
        """Start what brings the results up to date. Finished photos are not inspected again."""
        with self._lock:
            self.list_files(afresh=True)
            plan, applied = self.plan, self.applied
            # A card is sought while photos are inspected.
            needs_run = applied is None or plan.setup.scale == "marker" != applied.setup.scale
            needs_run |= applied is not None and plan.road != applied.road
            if not settings_only:
                needs_run |= self.is_cut_short or self.count_uninspected() > 0 or self.is_applied
            if needs_run and not self.project.is_results_only:
                self.start("Inspecting", partial(self._inspect, drop_missing))
            elif not self.is_applied:
                self.start("Updating", self.report_again)

    def settle(self) -> None:
        """Make the results follow the plan now, so that an edit finds the elements as named."""
        if (
            self.project.has_results
            and not self.is_applied
            and not (self.job and self.job.is_running)
        ):
            self.start("Updating", self.report_again).wait()

    def report_again(self, job: Job, **more: Any) -> None:
        """Make the results follow the plan and list the files, without inspecting any."""
        self.list_new_files(job.warn)
        with self._applying() as changes:
            cracktrace.report_again(
                self.project.results, warn=job.warn, progress=job.report, **changes, **more
            )

    def list_new_files(self, warn: Callable[[str], None]) -> None:
        """Enter them in the results as pending, so that the report is a draft and names them."""
        self.list_files(afresh=True)
        if self.backlog.unlisted:
            list_inputs(
                self.photo_folder, self.project.results, overwrite=self.takes_uploads, warn=warn
            )
            self._backlog = None

    def start(self, title: str, work: Callable[[Job], object]) -> Job:
        def run(job: Job) -> None:
            with self.publisher.lock:
                try:
                    work(job)
                finally:
                    self._backlog = None
            if self._session is not None and not self._session.is_published:
                self.publisher.publish_soon(self._session)

        with self._lock:
            self.check_idle()
            self.job = Job(title, run)
            return self.job

    def check_idle(self) -> None:
        if self.job is not None and self.job.is_running:
            raise UsageError(f"{self.job.title} is still under way. Wait for it, or cancel it.")

    def close(self) -> None:
        if self.job is not None:
            self.job.stop()
        if self._session is not None and not self._session.results.database.is_copy:
            self.publisher.publish_now(self._session)

    def catch_up(self) -> None:
        """After a kill, the tables and the report may lack the last edits."""
        with suppress(UsageError):  # It has no results yet.
            if not (self.session.is_published or self.session.results.database.is_copy):
                self.publisher.publish_soon(self.session)

    def _inspect(self, drop_missing: bool, job: Job) -> None:
        with self._applying() as changes, suppress(CancelledError):  # It has taken its settings.
            cracktrace.inspect_files(
                self.photo_folder,
                self.project.results,
                overwrite=self.takes_uploads or drop_missing,
                progress=job.report,
                cancel=job.cancel,
                warn=job.warn,
                **changes | (find_track(self.photo_folder) if self.plan.road else {}),
            )

    @contextmanager
    def _applying(self) -> Iterator[Options]:
        """Give what the draft changes. Once the results have that, it is no longer kept here."""
        draft, applied = self.stored.draft, self.applied
        yield self.plan.changes_from(applied) if applied else self.plan.to_options()
        with self._lock:
            if self.stored.draft is draft:
                self._store(draft=None)

    def _store(self, **changes: object) -> None:
        with self._lock:
            stored = self.stored.model_copy(update=changes)
            if not self.project.is_results_only:
                self.project.write(stored)
            self.stored = stored
