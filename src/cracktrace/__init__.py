"""Trace and measure cracks in photos of roads, concrete and steel.

>>> result = cracktrace.inspect("deck.jpg", mm_per_px=0.2)  # doctest: +SKIP
>>> result.cracks[0].width_max_mm  # doctest: +SKIP
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from cracktrace.core.errors import (
    CancelledError,
    CracktraceError,
    ImageError,
    MissingExtraError,
    UsageError,
)

if TYPE_CHECKING:
    from cracktrace.assessment.inspection import Inspection
    from cracktrace.batch.options import ReportOptions
    from cracktrace.batch.run import Summary, inspect_files, report_again
    from cracktrace.core.cracks import Branch, Crack, CrackType, Flag, PhotoFlag, Stretch, Width
    from cracktrace.export.exporting import Export, export_results
    from cracktrace.pipeline.inspection import inspect
    from cracktrace.pipeline.plug_in import Detector
    from cracktrace.research.datasets.rules import LabelRules
    from cracktrace.research.evaluation.api import DatasetScores, Evaluation, evaluate
    from cracktrace.results.photo import Photo
    from cracktrace.results.reading import Results, open_results
    from cracktrace.results.records import Status
    from cracktrace.review.issuing import issue_report
    from cracktrace.review.session import ReviewSession, open_review
    from cracktrace.segment.model import Model
    from cracktrace.survey.elements import Element, read_defects, read_elements
    from cracktrace.survey.register import Defect
    from cracktrace.survey.rows import element_rows
    from cracktrace.visits.comparison import Comparison, open_comparison
    from cracktrace.visits.run import compare
    from cracktrace.visits.values import Change, ChangeStatus, Delta

# ONNX Runtime reports to its maker unless this is set before its import. Here it precedes
# every module of ours, and child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.4.0"
__all__ = [
    "Branch",
    "CancelledError",
    "Change",
    "ChangeStatus",
    "Comparison",
    "Crack",
    "CrackType",
    "CracktraceError",
    "DatasetScores",
    "Defect",
    "Delta",
    "Detector",
    "Element",
    "Evaluation",
    "Export",
    "Flag",
    "ImageError",
    "Inspection",
    "LabelRules",
    "MissingExtraError",
    "Model",
    "Photo",
    "PhotoFlag",
    "ReportOptions",
    "Results",
    "ReviewSession",
    "Status",
    "Stretch",
    "Summary",
    "UsageError",
    "Width",
    "compare",
    "element_rows",
    "evaluate",
    "export_results",
    "inspect",
    "inspect_files",
    "issue_report",
    "open_comparison",
    "open_results",
    "open_review",
    "read_defects",
    "read_elements",
    "report_again",
]

# Loaded on first use, so that the command line starts at once.
_LAZY = {
    name: f"cracktrace.{module}"
    for module, names in {
        "assessment.inspection": "Inspection",
        "batch.options": "ReportOptions",
        "batch.run": "Summary inspect_files report_again",
        "core.cracks": "Branch Crack CrackType Flag PhotoFlag Stretch Width",
        "research.datasets.rules": "LabelRules",
        "research.evaluation.api": "DatasetScores Evaluation evaluate",
        "export.exporting": "Export export_results",
        "pipeline.inspection": "inspect",
        "pipeline.plug_in": "Detector",
        "results.photo": "Photo",
        "results.reading": "Results open_results",
        "results.records": "Status",
        "review.session": "ReviewSession open_review",
        "segment.model": "Model",
        "survey.elements": "Element read_defects read_elements",
        "survey.register": "Defect",
        "review.issuing": "issue_report",
        "survey.rows": "element_rows",
        "visits.comparison": "Comparison open_comparison",
        "visits.run": "compare",
        "visits.values": "Change ChangeStatus Delta",
    }.items()
    for name in names.split()
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'cracktrace' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
