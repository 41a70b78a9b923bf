"""A user's own calibration of their camera."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from cracktrace.core.errors import UsageError
from cracktrace.core.lens import Lens, middle_xy
from cracktrace.files.settings import read_table, validated

CameraLike: TypeAlias = str | os.PathLike[str] | Mapping[str, float]

_Side = Annotated[int, Field(ge=16, le=1_000_000)]
# A smaller number is in millimetres, or a share of the width.
_Focal = Annotated[float, Field(ge=100, le=1_000_000)]
_Radial = Annotated[float, Field(ge=-1000, le=1000)]
_Tangential = Annotated[float, Field(ge=-0.05, le=0.05)]


class _Calibration(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    width_px: _Side
    height_px: _Side
    fx: _Focal
    fy: _Focal | None = None
    cx: float | None = None
    cy: float | None = None
    k1: _Radial
    k2: _Radial = 0
    k3: _Radial = 0
    p1: _Tangential = 0
    p2: _Tangential = 0


def load_camera(camera: CameraLike) -> Lens:
    """Read a TOML file, or a mapping with the same keys."""
    if isinstance(camera, Mapping):
        where, table = "The camera", dict(camera)
    elif isinstance(camera, str | os.PathLike) and Path(camera).is_file():
        where, table = os.fspath(camera), read_table(Path(camera))
    else:
        raise UsageError(f"`camera` takes the TOML file of a calibration; there is no {camera}.")
    given = validated(_Calibration, table, where)
    size_px = given.width_px, given.height_px
    x, y = middle_xy(size_px).tolist()
    cx, cy = x if given.cx is None else given.cx, y if given.cy is None else given.cy
    if abs(cx - x) > x / 2 or abs(cy - y) > y / 2:
        raise UsageError(
            f"{where}: cx and cy count pixels from the top left corner, so they lie near "
            f"{x:.0f} and {y:.0f}. If yours count from the middle, add these to them."
        )
    radial, tangential = (given.k1, given.k2, given.k3), (given.p1, given.p2)
    return Lens(size_px, (given.fx, given.fy or given.fx), (cx, cy), radial, tangential)
