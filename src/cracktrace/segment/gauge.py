"""The bundled gauge, a small network that reads widths from a straightened strip of photo."""

from functools import cache

import numpy as np

from cracktrace.core.arrays import Floats, Grey
from cracktrace.segment.model import BUNDLED_MODEL, Session, open_session

BUNDLED_GAUGE = BUNDLED_MODEL.with_name("gauge.onnx")


def read_strip(strip: Grey) -> Floats:
    """Run the gauge on a (96, L) strip. ``geometry.stations`` says what comes out."""
    return np.asarray(_session().run(None, {"strip": strip[None, None].astype(np.float32)})[0][0])


@cache
def _session() -> Session:
    # Its inputs are too small to gain from more threads.
    return open_session(BUNDLED_GAUGE.read_bytes(), threads=1)
