"""Projects on disk, and the list of those that were opened lately."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pathvalidate import sanitize_filename
from pydantic import TypeAdapter, ValidationError, model_validator

from cracktrace.app.plan import Plan, Setup
from cracktrace.app.uploads import SUFFIXES
from cracktrace.core.errors import UsageError
from cracktrace.core.settings import Settings
from cracktrace.files.writing import write_atomically
from cracktrace.results.folder import DATABASE
from cracktrace.results.records import relate
from cracktrace.sources.discovery import printable, walk_photos

PROJECT_FILE = "cracktrace-project.json"
_MOST_RECENT = 30
_OF_VERSION_1 = {"plan", "applied", "is_cut_short"}
_PATHS = TypeAdapter(list[str])


class ProjectFile(Settings):
    """The set-up is stored in the results. This holds only what they do not have yet.

    Attributes:
        source: A folder of photos that is read where it is. Otherwise they are in ``photos``.
        relative_source: The way to it from the project, in case the two are moved together.
        draft: The plan as the user has changed it, until the results follow it.
    """

    format: Literal[2] = 2
    name: str
    source: str | None = None
    relative_source: str | None = None
    draft: Plan | None = None

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: Any) -> Any:
        """Version 1 had no number, and kept both the plan and the one that was applied."""
        if not isinstance(stored, dict) or stored.keys().isdisjoint(_OF_VERSION_1):
            return stored
        plan, kept = stored.get("plan", {}), stored.keys() - _OF_VERSION_1
        return {key: stored[key] for key in kept} | {
            "draft": None if plan == stored.get("applied") else plan
        }


@dataclass(frozen=True, slots=True)
class Project:
    """A folder with a project file, photos and results, or a results folder by itself."""

    root: Path

    @property
    def id(self) -> str:
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]

    @property
    def is_results_only(self) -> bool:
        return not (self.root / PROJECT_FILE).is_file()

    @property
    def results(self) -> Path:
        return self.root if self.is_results_only else self.root / "results"

    @property
    def has_results(self) -> bool:
        return (self.results / DATABASE).is_file()

    @property
    def uploads(self) -> Path:
        return self.root / "photos"

    @property
    def comparison(self) -> Path:
        return self.root / "changes"

    @property
    def changed(self) -> datetime:
        files = (self.root, self.root / PROJECT_FILE, self.results / DATABASE)
        return datetime.fromtimestamp(max(path.stat().st_mtime for path in files if path.exists()))

    def read(self) -> ProjectFile:
        if self.is_results_only:
            # Most results folders have one name, so that tells none from another.
            parts = self.root.parts[-2 if self.root.name == "results" else -1 :]
            return ProjectFile(name=printable("/".join(parts)))
        try:
            return ProjectFile.model_validate(json.loads((self.root / PROJECT_FILE).read_bytes()))
        except ValueError as error:
            raise UsageError(
                f"{self.root / PROJECT_FILE} is damaged, or from a newer cracktrace. Its results "
                f"can still be opened: {self.results}"
            ) from error

    def describe_source(self, folder: Path | None) -> dict[str, Any]:
        way = folder and relate(os.fsencode(folder), self.root)
        return {
            "source": folder and printable(folder),
            "relative_source": way and printable(os.fsdecode(way)),
        }

    def find_photos(self, stored: ProjectFile) -> Path:
        if stored.source is None:
            return self.uploads
        beside = Path(os.path.normpath(self.root / (stored.relative_source or stored.source)))
        return beside if os.path.isdir(beside) else Path(stored.source)

    def write(self, content: ProjectFile) -> None:
        with write_atomically(self.root / PROJECT_FILE) as path:
            path.write_text(content.model_dump_json(indent=1, exclude_none=True), "utf-8")


class Library:
    """The folder in which new projects are made. Only its owner can enter it."""

    def __init__(self, home: Path | None = None) -> None:
        default = os.environ.get("CRACKTRACE_HOME") or Path.home() / "cracktrace-projects"
        self.home = Path(home or default).absolute()
        self._recent_file = self.home / "recent.json"

    def make_home(self) -> Path:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.home

    def list_recent(self) -> list[Project]:
        try:
            paths = _PATHS.validate_json(self._recent_file.read_bytes())
        except (OSError, ValidationError):
            return []
        projects = (Project(Path(path)) for path in paths)
        return [one for one in projects if one.has_results or not one.is_results_only]

    def remember(self, project: Project) -> None:
        self._list([project, *self.list_recent()])

    def forget(self, project_id: str) -> None:
        """Take a project off the list. Its folder stays."""
        self._list([one for one in self.list_recent() if one.id != project_id])

    def _list(self, projects: list[Project]) -> None:
        paths = dict.fromkeys(printable(one.root) for one in projects)
        self.make_home()
        with write_atomically(self._recent_file) as path:
            path.write_bytes(_PATHS.dump_json(list(paths)[:_MOST_RECENT]))

    def make_folder(self, name: str) -> Path:
        stem = sanitize_filename(name, max_len=80).strip(". ") or "Project"
        folders = (self.make_home() / (stem if n == 1 else f"{stem} {n}") for n in count(1))
        (folder := next(one for one in folders if not one.exists())).mkdir()
        return folder.resolve()

    def create(self, name: str, source: Path | None = None) -> Project:
        project, plan = Project(self.make_folder(name)), Plan(setup=Setup(project=name))
        project.write(ProjectFile(name=name, draft=plan, **project.describe_source(source)))
        return project

    def open(self, folder: Path) -> Project:
        """Take a project, a results folder or a folder of photos, in which nothing is written."""
        if not os.path.isdir(folder):
            raise UsageError(f"{folder} is not a folder.")
        project = Project(folder := folder.resolve())
        if not Project(folder.parent).is_results_only and folder.name in ("photos", "results"):
            return Project(folder.parent)
        if project.has_results or not project.is_results_only:
            return project
        for path in sorted(self.home.glob(f"*/{PROJECT_FILE}")):
            with suppress(UsageError):
                if (known := Project(path.parent.resolve())).find_photos(known.read()) == folder:
                    return known
        if self.home.resolve().is_relative_to(folder):
            raise UsageError(f"{folder} holds all projects. Open one job's folder of photos.")
        if any(folder.iterdir()) and not any(walk_photos([folder], suffixes=SUFFIXES)):
            raise UsageError(f"{folder} holds no photos, results or project.")
        return self.create(printable(folder.name), folder)
