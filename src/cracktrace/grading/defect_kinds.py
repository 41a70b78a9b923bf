"""Defects other than traced cracks, and what makes each moderate or severe.

Under the AASHTO manual, moderate is CS2 and severe is CS3.
"""

from cracktrace.core.findings import FindingKind, Severity
from cracktrace.grading.element_kinds import Material
from cracktrace.grading.standard import MM_PER_INCH, Standard

STRUCTURAL_REVIEW = "CS4"
"""The state that only an engineer's review can give."""

SEVERITIES: dict[FindingKind, tuple[str, str]] = {
    "spall": ("up to 1 in (25 mm) deep and 6 in (150 mm) across", "deeper or wider"),
    "delamination": ("hollow when tapped", "loose, so that it may fall"),
    "exposed bar": ("no loss of section", "measurable loss"),
    "efflorescence": ("a white film", "a thick deposit, or rust stains"),
    "rust": ("freckles on steel", "loss of section, pack rust, or stains on concrete"),
    "patch": ("sound", "failing"),
    "steel crack": ("arrested", "not arrested"),
    "pothole": ("up to 2 in (50 mm) deep", "deeper"),
    "alligator": ("a network", "loose or spalled pieces"),
    "other": ("to be watched", "in need of work"),
}
_WIDE_SPALL_MM = 6 * MM_PER_INCH


def find_usual_severity(kind: str, material: Material | None, across_mm: float | None) -> Severity:
    """Return what stands until a person has judged it."""
    is_severe = {
        "spall": (across_mm or 0) > _WIDE_SPALL_MM,
        "rust": material != "steel",
        "steel crack": True,
    }
    return "severe" if is_severe.get(kind) else "moderate"


def grade_severity(severity: Severity, standard: Standard | None) -> str:
    if standard is None or not standard.has_condition_states:
        return severity
    return standard.names[-1 if severity == "severe" else -2]
