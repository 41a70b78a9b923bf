"""Stand-ins for a network and for a fitted judge, whose answers can be worked out by hand."""

import numpy as np

from cracktrace.segment.card import Decision, Judge, Tiling
from cracktrace.segment.model import Model
from cracktrace.segment.segmenter import Segmenter

# A point is as likely as the network says, a crack as its mean, and gaps that point close.
LITERAL = Judge(
    point={"own": 1},
    gap={"pointing_least": 6, "length": -4, "base": -1},
    crack={"mean": 1},
    reading={"base": 3},
    min_point=0.3,
    min_gap=0.5,
    min_crack=0.7,
    min_doubtful=0.5,
    doubtful_px=150,
    min_faint=0.18,
)
TILING = Tiling(multiple_px=1, context_px=0, tile_px=4096)


def by_darkness(tile):
    """Black is surely crack, and white surely not."""
    return {"crack": 1 - tile[..., 0] / 255}


def literal_segmenter(network=by_darkness, **changes):
    return Segmenter(network, TILING, Decision(judge=LITERAL.model_copy(update=changes)))


def photo_of(probability):
    return np.repeat(np.rint(255 * (1 - probability)).astype(np.uint8)[..., None], 3, axis=2)


def literal_model(network, **changes):
    """It runs in this process alone."""
    model = Model()
    model.segmenter = literal_segmenter(network, **changes)
    return model
