"""Issuing a report: a dated copy that later edits cannot change."""

import os
import shutil
import stat
from itertools import count
from pathlib import Path

from cracktrace.batch.publishing import publish
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted
from cracktrace.export.exporting import export_results
from cracktrace.files.writing import describe_lock
from cracktrace.results.documents import ISSUES, ReportIssue
from cracktrace.results.folder import ISSUED, REPORT_FILES
from cracktrace.results.reading import Results
from cracktrace.results.steps import read_clock
from cracktrace.results.writer import Writer, open_writer
from cracktrace.review.session import open_review


def issue_report(
    results: str | os.PathLike[str], *, by: str = "", template: str | os.PathLike[str] | None = None
) -> Path:
    """Copy the web and Word reports, the workbook and the tables into a read-only folder.

    Args:
        by: Who issues it. By default, the report's inspector.
        template: The firm's own Word file.

    Raises:
        UsageError: The report is still a draft.
    """
    session = open_review(results, reviewer=by)
    with session.results as opened, open_writer(opened.folder) as writer:
        by, at, totals = session.reviewer, read_clock(), publish(writer)
        if totals.is_draft:
            left = (
                counted(totals.pending, "photo") + " to inspect"
                if totals.pending
                else counted(totals.awaiting_review, "crack") + " to review"
            )
            raise UsageError(f"The report is a draft, with {left}, and cannot be issued yet.")
        names = (f"{at[:10]} issue {n}" for n in count(len(ISSUES.read(writer)) + 1))
        folder = next(
            path for name in names if not (path := opened.folder.root / ISSUED / name).exists()
        )
        ISSUES.write(
            writer, {folder.name: ReportIssue(at=at, by=by, revision=writer.read_revision())}
        )
        try:
            _copy_outputs(writer, folder, template)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            ISSUES.write(writer, {folder.name: None})
            publish(writer)
            raise
    for path in filter(Path.is_file, folder.rglob("*")):
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~0o222)
    return folder


def _copy_outputs(writer: Writer, folder: Path, template: str | os.PathLike[str] | None) -> None:
    if locked := publish(writer).locked:
        raise UsageError(describe_lock(", ".join(locked)))
    results = Results(writer, writer.folder)
    (folder / REPORT_FILES).mkdir(parents=True)
    for path in writer.folder.list_report_files(writer.read_run().tables):
        shutil.copyfile(path, folder / path.relative_to(writer.folder.root))
    export_results(results, folder / "report.docx", template=template)
    export_results(results, folder / "report.xlsx")
    if not results.database.is_published():
        raise UsageError("The results were edited meanwhile. Issue the report again.")
