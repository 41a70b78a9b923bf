"""An audit as a page that shows suspect photos side by side, as a table and as JSON."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from cracktrace.core.errors import ImageError, UsageError
from cracktrace.export.pages import inline_thumbnail, page_templates
from cracktrace.research.datasets.audit.checks import Audit
from cracktrace.research.datasets.findings import DatasetFinding
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.sources.discovery import printable

_MARK = '<meta name="generator" content="cracktrace audit">'
_PICTURED_PER_KIND, _LISTED_PER_KIND = 60, 2000
_THUMBNAIL_PX = 440
_TITLES = {
    "unpaired": "Files without a partner",
    "missing-photos": "Photos that are listed but missing",
    "unreadable": "Files that cannot be read",
    "size-mismatch": "Labels of another size or rotation",
    "classes": "Classes",
    "misplaced-label": "Labels that miss their photo's cracks",
    "no-cracks": "No cracks",
    "empty-mask": "Empty labels",
    "full-mask": "Nearly full labels",
    "duplicate": "Exact duplicates",
    "near-duplicate": "Near-duplicates",
    "shared-group": "Groups that span splits",
    "passed-over": "Not read",
}


def page_path(out: Path) -> Path:
    """Return where the page goes, unless someone else's file is there."""
    path = out / "audit.html"
    if out.is_file():
        raise UsageError(f"{out} is a file. `out` takes a folder.")
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise UsageError(f"{path} exists and is not from an audit. Choose another `out`.")
    return path


def write_audit_page(audit: Audit, dataset: Path, path: Path) -> None:
    sections: dict[tuple[bool, str], list[DatasetFinding]] = {}
    for finding in audit.findings:
        sections.setdefault((finding.is_fault, _TITLES[finding.kind]), []).append(finding)
    page = page_templates().get_template("audit.html")
    text = page.render(
        name=printable(dataset.resolve().name),
        audit=audit,
        rows=figure_rows(audit),
        sections=sections,
        picture=cache(_picture),
        pictured=_PICTURED_PER_KIND,
        listed=_LISTED_PER_KIND,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def figure_rows(audit: Audit) -> list[tuple[str, ...]]:
    header = (
        "Split",
        "Photos",
        "With cracks",
        "Crack-free",
        "Crack share",
        "Label width",
        "Labels",
    )
    return [header] + [
        (
            figures.split or "none",
            *(f"{count:,}" for count in (figures.photos, figures.with_cracks, figures.crack_free)),
            "-" if figures.crack_share is None else f"{figures.crack_share:.2%}",
            "-" if figures.label_width_px is None else f"{figures.label_width_px:.1f} px",
            ", ".join(figures.formats) or "-",
        )
        for figures in audit.figures()
    ]


def audit_record(audit: Audit, dataset: Path) -> dict[str, object]:
    def record(finding: DatasetFinding) -> dict[str, object]:
        photos = [{"path": printable(s.photo.path), "split": s.split} for s in finding.samples]
        return {"kind": finding.kind, "message": finding.message, "photos": photos}

    return {
        "dataset": printable(dataset),
        "splits": list(map(asdict, audit.figures())),
        "faults": list(map(record, audit.faults)),
        "warnings": [record(finding) for finding in audit.findings if not finding.is_fault],
    }


def _picture(sample: DatasetSample, with_label: bool) -> str:
    try:
        if not with_label:
            return inline_thumbnail(sample.load_photo(), _THUMBNAIL_PX)
        rgb, mask = sample.load()
    except ImageError:  # Another finding names the cause.
        return ""
    tinted = rgb.copy()
    tinted[mask] = rgb[mask] // 2 + np.array([127, 0, 20], np.uint8)
    return inline_thumbnail(tinted, _THUMBNAIL_PX)
