"""The options that settle what a data set's labels mean, where their files leave it open."""

from dataclasses import dataclass
from typing import Literal

from cracktrace.core.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class LabelRules:
    """How to read labels.

    Attributes:
        crack_class: The class that is a crack, where labels hold several: a name, a grey value,
            a palette index or a colour such as '#ff0000'. May be repeated.
        black_on_white: Masks that are mostly light have dark cracks.
        drawn_on: Whether labels were drawn on the upright photo, or on its pixels as stored,
            before EXIF rotation.
        resize_labels: Stretch a label of another size to fit its photo.
        line_width_px: How wide to draw cracks that were labelled as lines.
        unpaired: What to do about photos without a label. Both skip and crack-free also pass
            over labels without a photo.
    """

    crack_class: tuple[str, ...] = ()
    black_on_white: bool = False
    drawn_on: Literal["upright", "stored"] | None = None
    resize_labels: bool = False
    line_width_px: int = 5
    unpaired: Literal["stop", "skip", "crack-free"] = "stop"

    def __post_init__(self) -> None:
        if not 1 <= self.line_width_px <= 200:
            raise UsageError(f"The line width must be 1 to 200 px, not {self.line_width_px}.")
