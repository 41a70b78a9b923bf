"""Names for the arrays that pass between layers.

Images are indexed ``[row, column]``. Points are ``(x, y)`` in the upright photo, with y
downwards and whole numbers at pixel centres.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs lose the element type, so the aliases state it for the reader alone.
Rgb: TypeAlias = NDArray[Any]
"""(H, W, 3) uint8."""
Grey: TypeAlias = NDArray[Any]
"""(H, W) uint8."""
Mask: TypeAlias = NDArray[np.bool_]
"""(H, W), true on a crack."""
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
