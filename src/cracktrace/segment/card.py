"""The model card: what inspection must know of a network, kept in its ONNX file's metadata."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue

from cracktrace.core.settings import Settings

METADATA_KEY = "cracktrace"
FORMAT_VERSION = 4
DEFAULT_SENSITIVITY = 0.5
BASE = "base"
"""The name of a regression's constant."""
# From the default to either end of the sensitivity, every bound moves by half of this in log-odds.
_SENSITIVITY_SPAN = 5

Probability = Annotated[float, Field(gt=0, lt=1)]
OpeningPx = Literal[0, 3, 5, 7]
Weights = dict[str, Annotated[float, Field(allow_inf_nan=False)]]


class Tiling(Settings):
    """How a photo is cut up for the network.

    Attributes:
        multiple_px: The network takes sides that are multiples of this.
        context_px: Overlap kept around each tile. Where it covers the network's whole field
            of view, tiling changes no pixel of the result.
        tile_px: The longest side given to the network at once, context included.
        fixed_size: The network takes only tiles of exactly ``tile_px``.
        shrink: The network learnt from photos made this many times smaller, and sees them so.
        min_px: A shorter side is extended to this. Close to its border, a network sees less.
    """

    multiple_px: int = Field(ge=1, le=1024)
    context_px: int = Field(ge=0, le=1024)
    tile_px: int = Field(ge=32, le=4096)
    fixed_size: bool = False
    shrink: float = Field(default=1, ge=1, le=256)
    min_px: int = Field(default=0, ge=0, le=1024)


class Judge(Settings):
    """The fitted decision: four logistic regressions, and the probabilities that they must reach.

    Attributes:
        point, gap, crack, reading: Each regression's weights, by the names of its terms.
        min_point: Points of a centre line from this probability on make up stretches.
        min_gap: Gaps between those are closed from this on.
        min_crack: What is thus joined is counted from this confidence on.
        min_doubtful: Below that and from this on it is doubtful, if it is ``doubtful_px`` long in
            the pixels of the level that drew it.
        min_reading: A width from this probability on may be its crack's greatest.
        min_faint: Other points from this on make up faint lines, which a reviewer can take in.
        fitted_on: What the weights were fitted on.
    """

    point: Weights
    gap: Weights
    crack: Weights
    reading: Weights
    min_point: Probability = 0.3
    min_gap: Probability = 0.15
    min_crack: Probability = 0.6
    min_doubtful: Probability = 0.45
    min_reading: Probability = 0.7
    min_faint: Probability = 0.12
    doubtful_px: float = Field(default=300, gt=0)
    fitted_on: str = ""


class Sealant(Settings):
    """When a band of sealant is a sealed crack, for a network that sees sealant.

    Attributes:
        min_probability: The least mean along the band's middle.
        min_elongation: A band that is fewer times as long as it is wide is a patch.
    """

    min_probability: Probability = 0.91
    min_length_px: int = Field(default=256, ge=0)
    min_elongation: float = Field(default=6, ge=0)


class Screening(Settings):
    """Where a large photo is looked at in full size: round the lines that half size shows.

    Attributes:
        threshold: A line stays above this probability at half size.
        min_extent_px: It spans this much of the photo. Shorter ones are mostly pores.
        reach_px: The window reaches this far beyond it.
        context_px: The network sees this much more round the window.
        max_missed_share: If half size has missed more of what the windows show, the photo is
            sharp and its cracks are fine, so all of it is looked at.
        min_area_px2: A smaller picture is looked at whole.
    """

    threshold: Probability = 0.05
    min_extent_px: int = Field(default=112, ge=0)
    reach_px: int = Field(default=32, ge=0, le=1024)
    context_px: int = Field(default=32, ge=0, le=1024)
    max_missed_share: float = Field(default=0.3, ge=0, le=1)
    min_area_px2: int = Field(default=3_000_000, ge=0)


class PostProcessing(Settings):
    """What follows a plain threshold, as in CGHN-Net, in the pixels that the network sees.

    Attributes:
        opening_px: The side of the square that opens the mask, or 0. Narrower cracks vanish.
        min_area_px2: Smaller components are then removed.
    """

    opening_px: OpeningPx = 3
    min_area_px2: int = Field(default=30, ge=0)


class Decision(Settings):
    """How probabilities become cracks.

    Attributes:
        threshold: Without a judge, pixels above this probability are crack, as in the papers.
            With one, a line's outline lies at this share of its peak.
        post_processing: Holds only without a judge.
        judge: With it, a picture is seen at every size, and each stretch of line is judged.
        screening: Needs a judge. Without it, all of a photo is seen at full size.
    """

    threshold: Probability = 0.5
    post_processing: PostProcessing | None = None
    judge: Judge | None = None
    sealant: Sealant = Sealant()
    screening: Screening | None = None

    def at_sensitivity(self, sensitivity: float) -> Self:
        """Ask for lower probabilities towards 1, and for higher ones towards 0.

        Above the default nothing is screened out, as a crack then need not show at half size.
        """
        ease = math.exp(_SENSITIVITY_SPAN * (sensitivity - DEFAULT_SENSITIVITY))
        if ease == 1:
            return self

        def lower(probability: float) -> float:
            return probability / (probability + ease * (1 - probability))

        if self.judge is None:
            return self.model_copy(update={"threshold": lower(self.threshold)})
        moved = ("min_point", "min_crack", "min_doubtful")
        bounds = {key: lower(getattr(self.judge, key)) for key in moved}
        # What a low sensitivity leaves out stays within the reviewer's reach.
        bounds["min_faint"] = min(self.judge.min_faint, lower(self.judge.min_faint))
        judge = self.judge.model_copy(update=bounds)
        return self.model_copy(
            update={"judge": judge, "screening": self.screening if ease < 1 else None}
        )


class Credit(Settings):
    """Data or weights that a model learnt from."""

    name: str
    authors: str = ""
    licence: str = ""
    note: str = ""


class ModelCard(Settings):
    """Describes a network that maps (1, 3, H, W) RGB in 0-255 to (1, 1, H, W) probabilities.

    Attributes:
        own_code_sha256: A hash of the network's code, if that is a user's own.
        kinds: The name of each output. All but ``crack`` may be smaller by a whole factor.
        square_px: The square at which CGHN-Net's protocols score it, or 0 for full size.
    """

    format_version: Literal[1, 2, 3, 4] = 4
    network: str
    network_settings: dict[str, JsonValue] = Field(default_factory=dict)
    own_code_sha256: str = ""
    kinds: tuple[str, ...] = ("crack",)
    tiling: Tiling
    decision: Decision
    licence: str = ""
    started_from: str = ""
    trained_on: tuple[Credit, ...] = ()
    steps: int = 0
    rebuild: str = ""
    square_px: int = Field(default=256, ge=0, le=4096)
    validation_protocol: str = "pooled"
    validation_scores: dict[str, float | None] = Field(default_factory=dict)
