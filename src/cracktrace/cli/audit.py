"""cracktrace audit."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cracktrace.cli.labels import LabelOptions
from cracktrace.cli.terminal import aligned, inert, progress_shown, say, spell_flags
from cracktrace.core.wording import counted

_SHOWN_PER_KIND = 10


def audit(
    dataset: Path,
    /,
    *,
    out: Path = Path("cracktrace-audit"),
    group: str | None = None,
    labels: LabelOptions = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> int:
    """Check a data set for bad labels, and for photos that its splits share.

    Args:
        dataset: Photos with masks, or with a labelling tool's export.
        out: The folder for audit.html, which shows suspect pairs side by side.
        group: A regular expression for the part of a name that crops of one photo, or frames of
            one road section, share. For the name before a dash, it is `^[^-]+`.
        as_json: Print only JSON.
    """
    from cracktrace.research.datasets.audit import checks
    from cracktrace.research.datasets.audit.page import (
        audit_record,
        figure_rows,
        page_path,
        write_audit_page,
    )
    from cracktrace.research.datasets.groups import compile_group_pattern
    from cracktrace.research.datasets.reader import read_dataset

    pattern, page = compile_group_pattern(group), page_path(out)
    with progress_shown("Auditing") as progress:
        result = checks.audit([(read_dataset(dataset, labels), pattern)], progress=progress)
    findings = [replace(one, message=spell_flags(one.message)) for one in result.findings]
    result = replace(result, findings=findings)
    write_audit_page(result, dataset, page)

    if as_json:
        print(json.dumps(audit_record(result, dataset), indent=2))
    else:
        print(aligned(figure_rows(result)))
        seen: Counter[tuple[str, bool]] = Counter()
        for finding in result.findings:
            seen[finding.kind, finding.is_fault] += 1
            if seen[finding.kind, finding.is_fault] <= _SHOWN_PER_KIND:
                print(inert(f"{'Fault' if finding.is_fault else 'Warning'}: {finding.message}"))
        warnings = counted(len(result.findings) - len(result.faults), "warning")
        more = "; the page has more" if max(seen.values(), default=0) > _SHOWN_PER_KIND else ""
        print(f"{counted(len(result.faults), 'fault')}, {warnings}{more}.")
    say(f"Page: {page.absolute()}")
    return 1 if result.faults else 0
