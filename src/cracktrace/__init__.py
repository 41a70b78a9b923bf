"""Trace and measure cracks in photos of roads, concrete and steel.

>>> result = cracktrace.inspect("deck.jpg", mm_per_px=0.2)  # doctest: +SKIP
>>> result.cracks[0].width_max_mm  # doctest: +SKIP
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from cracktrace.core.errors import CracktraceError, ImageError, MissingExtraError, UsageError

if TYPE_CHECKING:
    from cracktrace.batch.run import inspect_files, report_again
    from cracktrace.core.results import Branch, Crack, CrackType, Flag, Inspection, PhotoFlag
    from cracktrace.pipeline.inspection import inspect
    from cracktrace.segment.model import Model

# ONNX Runtime reports to its maker unless this is set before its import. Here it precedes
# every module of ours, and child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.3.0"
__all__ = [
    "Branch",
    "Crack",
    "CrackType",
    "CracktraceError",
    "Flag",
    "ImageError",
    "Inspection",
    "MissingExtraError",
    "Model",
    "PhotoFlag",
    "UsageError",
    "inspect",
    "inspect_files",
    "report_again",
]

# Loaded on first use, so that the command line starts at once.
_LAZY = {
    **dict.fromkeys(
        ("Branch", "Crack", "CrackType", "Flag", "Inspection", "PhotoFlag"),
        "cracktrace.core.results",
    ),
    "Model": "cracktrace.segment.model",
    "inspect": "cracktrace.pipeline.inspection",
    **dict.fromkeys(("inspect_files", "report_again"), "cracktrace.batch.run"),
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'cracktrace' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
