"""The model card: what inspection must know of a network, kept in its ONNX file's metadata."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue

from cracktrace.core.settings import Settings

METADATA_KEY = "cracktrace"
FORMAT_VERSION = 2
DEFAULT_SENSITIVITY = 0.5

Probability = Annotated[float, Field(gt=0, lt=1)]


class Tiling(Settings):
    """How a photo is cut up for the network.

    Attributes:
        multiple_px: The network takes sides that are multiples of this.
        context_px: Overlap kept around each tile. Where it covers the network's whole field
            of view, tiling changes no pixel of the result.
        tile_px: The longest side given to the network at once, context included.
        fixed_size: The network takes only tiles of exactly ``tile_px``.
        shrink: The network learnt from photos made this many times smaller, and sees them so.
    """

    multiple_px: int = Field(ge=1, le=1024)
    context_px: int = Field(ge=0, le=1024)
    tile_px: int = Field(ge=32, le=4096)
    fixed_size: bool = False
    shrink: float = Field(default=1, ge=1, le=256)


class Decision(Settings):
    """How probabilities become a mask.

    Attributes:
        coarse_factor: A second pass sees the photo this many times smaller; 1 for none.
        coarse_min_width_px: That pass adds only cracks at least this wide, in its own pixels.
        threshold: Pixels above this probability may be crack.
        link_threshold: Pieces are joined along ridges that stay above this probability.
        sure_threshold: Pixels above this probability are sure.
        min_sure_extent_px: A chain of joined pieces is kept if its sure pixels span this much.
        min_evidence: It is dropped below this sum of its log-odds and its slenderness.
        min_elongation: A piece that is fewer times as long as it is wide is a hole, not a crack.
        max_gap_px: Pieces whose tips point at each other across at most this are joined.
    """

    coarse_factor: int = Field(default=1, ge=1, le=16)
    coarse_min_width_px: int = Field(default=3, ge=1, le=64)
    threshold: Probability = 0.5
    link_threshold: Probability = 0.5
    sure_threshold: Probability = 0.5
    min_sure_extent_px: int = Field(default=0, ge=0)
    min_evidence: float | None = None
    min_elongation: float = Field(default=0, ge=0)
    max_gap_px: int = Field(default=0, ge=0, le=64)

    def at_sensitivity(self, sensitivity: float) -> Self:
        """Ask for less evidence towards 1, and for more towards 0. The outline stays as it is."""
        lean = sensitivity - DEFAULT_SENSITIVITY
        if not lean:
            return self

        def lowered(probability: float, log_odds: float) -> float:
            odds = probability / (1 - probability) * math.exp(-log_odds)
            return min(odds / (1 + odds), 0.995)  # Above that, eight bits cannot tell.

        return self.model_copy(
            update={
                "sure_threshold": lowered(self.sure_threshold, 7 * lean),
                "link_threshold": lowered(self.link_threshold, 3 * lean),
                "min_sure_extent_px": round(self.min_sure_extent_px * 4**-lean),
                "min_evidence": None if self.min_evidence is None else self.min_evidence - 6 * lean,
            }
        )


class Credit(Settings):
    """Data or weights that a model learnt from."""

    name: str
    authors: str = ""
    licence: str = ""
    note: str = ""


class ModelCard(Settings):
    """Describes a network that maps (1, 3, H, W) RGB in 0-255 to (1, 1, H, W) probabilities."""

    format_version: Literal[1, 2] = 2
    network: str
    network_settings: dict[str, JsonValue] = Field(default_factory=dict)
    tiling: Tiling
    decision: Decision
    licence: str = ""
    started_from: str = ""
    trained_on: tuple[Credit, ...] = ()
    steps: int = 0
    rebuild: str = ""
    validation_protocol: str = "pooled"
    validation_scores: dict[str, float | None] = Field(default_factory=dict)
