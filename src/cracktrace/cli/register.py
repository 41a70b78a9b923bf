"""cracktrace register and cracktrace issue."""

import re
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cracktrace.cli.terminal import say
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted

_Many = Annotated[list[str] | None, Parameter(negative=(), json_list=False)]


def register(
    results: Path,
    /,
    *,
    table: Path | None = None,
    remove: _Many = None,
    drawing: _Many = None,
    remove_drawing: _Many = None,
    pins: Path | None = None,
    by: str = "",
) -> int:
    """Edit the register of defects, and place them on drawings.

    Args:
        results: A folder from `cracktrace inspect`.
        table: A copy of defects.csv with your changes. A row without a number is a new defect.
        remove: Take the defect of this number out. May be repeated.
        drawing: Add a PDF, a DXF or a picture; a PDF's third page as FILE.pdf#3. May be repeated.
        remove_drawing: Take this drawing out, with its pins. May be repeated.
        pins: A table of places: drawing, x, y, and a defect or a photo. Two rows that also have
            photo_x and photo_y lay that photo's map on the drawing.
        by: Whose decisions these are. The default is the report's inspector.
    """
    from cracktrace.results.folder import DEFECTS_CSV
    from cracktrace.review.session import open_review

    if not (table or remove or drawing or remove_drawing or pins):
        raise UsageError("Give `table`, `drawing` or `pins`, or something to remove.")
    # Not in a block: after an error, that would write defects.csv over the user's changes in it.
    session = open_review(results, reviewer=by)
    if table is not None:
        say(f"Took the changes in {counted(session.register.take_table(table), 'row')}.")
    with session:
        if remove:
            session.register.remove(remove)
        for name in remove_drawing or ():
            session.drawings.remove(name)
        for typed in drawing or ():
            paged = re.fullmatch(r"(.*)#(\d{1,4})", typed)
            path, page = (paged[1], int(paged[2])) if paged else (typed, 1)
            say(f"Stored the drawing {session.drawings.add(path, page=page)}.")
        if pins is not None:
            say(f"Set {counted(session.drawings.take_pins(pins), 'pin')}.")
    say(f"Register: {(results / DEFECTS_CSV).absolute()}")
    return 0


def issue(results: Path, /, *, by: str = "", template: Path | None = None) -> int:
    """Keep a dated copy of a finished report, which later edits cannot change.

    Args:
        results: A folder from `cracktrace inspect`, whose report is no longer a draft.
        by: Who issues it. The default is the report's inspector.
        template: Your firm's .docx or .dotx, for the Word report.
    """
    from cracktrace.review.issuing import issue_report

    say(f"Issued: {issue_report(results, by=by, template=template)}")
    return 0
