"""Picking CGHN-Net's threshold, opening and least area on the validation photos."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.predictors import Predictor, resize_label_square
from cracktrace.research.evaluation.protocols import Protocol, score_mask
from cracktrace.segment.card import Decision, OpeningPx, PostProcessing
from cracktrace.segment.post_processing import post_process

# The paper's value comes first and the others by their distance from it, as the first wins a tie.
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)
_OPENINGS_PX: tuple[OpeningPx, ...] = (3, 0, 5)
_MIN_AREAS_PX2 = (30, 10, 60, 0, 100)


def pick_post_processing(
    samples: Sequence[DatasetSample], predictor: Predictor, protocol: Protocol
) -> Decision:
    """Search a grid for the best mean IoU over the photos with cracks, at the protocol's size."""
    assert protocol.post_processing is not None
    openings_px = [px for px in _OPENINGS_PX if protocol.post_processing.opening_px or not px]
    grid = [
        (threshold, PostProcessing(opening_px=side_px, min_area_px2=area_px2))
        for threshold, side_px, area_px2 in product(_THRESHOLDS, openings_px, _MIN_AREAS_PX2)
    ]
    totals, square_px = np.zeros(len(grid)), protocol.square_px or 0
    for sample in samples:
        rgb, label = sample.load()
        if label.any():
            probability = predictor.raw(sample, rgb, square_px=square_px)
            label = resize_label_square(label, square_px) if square_px else label
            masks = (post_process(probability > threshold, rules) for threshold, rules in grid)
            totals += [score_mask(mask, label, has_crack=True)["iou"] for mask in masks]
    threshold, rules = grid[int(totals.argmax())]
    return Decision(threshold=threshold, post_processing=rules)
