"""What a sampler gives for one step."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Batch: TypeAlias = dict[str, NDArray[Any]]
"""(N, H, W, 3) ``photos`` and (N, H, W) ``labels``, at times with ``edges`` or ``areas``."""

MakeBatch: TypeAlias = Callable[[int, slice], Batch]
"""Makes a share of a batch from the batch's number alone."""
