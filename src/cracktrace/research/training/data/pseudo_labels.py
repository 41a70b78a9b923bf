"""What a model adds to the labels: the lines of known cracks, and the places that fool it."""

import cv2
import numpy as np
import torch
from skimage.graph import route_through_array

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.pieces import list_piece_pixels
from cracktrace.nn.contract import CrackNetwork
from cracktrace.research.training.data.labels import BACKGROUND, CRACK, UNKNOWN, label_mask

# These photos are known to hold a crack, so the thresholds can be lower than an inspection's.
_SHARE_OF_PEAK, _FAINT, _SURE, _MIN_SURE_PX2 = 0.45, 0.15, 0.5, 20
_DOUBTFUL, _DEEP_SHADE = 0.08, 0.3
_FLIPS = ((), (2,), (3,), (2, 3))


def make_pseudo_label(labeller: CrackNetwork, rgb: Rgb) -> Grey:
    """Return the model's cracks. Where it has doubts, or finds none at all, they are unknown."""
    probability = _average_flips(labeller, rgb)
    peak = cv2.dilate(probability, np.ones((5, 5), np.uint8))
    cracks: Mask = probability > np.maximum(_SHARE_OF_PEAK * peak, _FAINT)
    pieces = list_piece_pixels(cracks)
    is_crack = pieces.select(probability[pieces.at] > _SURE).count_pixels() >= _MIN_SURE_PX2
    cracks[pieces.at] = is_crack[pieces.owners]
    if not cracks.any():
        return np.full(cracks.shape, UNKNOWN, np.uint8)
    grey = cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5))
    # The model misses some black gaps. Left as background, they would teach the same mistake.
    is_doubtful = (peak > _DOUBTFUL) | (grey < _DEEP_SHADE * np.percentile(grey[::4, ::4], 75))
    is_rim = cv2.dilate(cracks.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    label = label_mask(cracks)
    label[is_doubtful & ~is_rim] = UNKNOWN
    return label


def draw_best_line(rgb: Rgb, label: Grey) -> None:
    """Draw the crack that a tight box holds: the minimal path from one end of it to the other.

    A model's own guess lacks the faint stretches, which are what it has to learn.
    """
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 1.2)
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8))
    cost = np.exp(-depth / (2 * depth.mean() + 1e-3)) / np.where(label == CRACK, 4, 1)
    line = np.zeros(label.shape, np.uint8)
    own_cost, own_line = (cost, line) if len(cost) >= cost.shape[1] else (cost.T, line.T)
    # Rows that cost nothing let the path begin and end anywhere along the box's ends.
    path_rc, _ = route_through_array(np.pad(own_cost, ((1, 1), (0, 0))), (0, 0), (-1, 0))
    rows, columns = np.array([at for at in path_rc if 0 < at[0] <= len(own_cost)]).T
    own_line[rows - 1, columns] = 1
    is_new = cv2.dilate((label == CRACK).view(np.uint8), np.ones((5, 5), np.uint8)) < line
    middle, beside = (
        cv2.dilate(is_new.view(np.uint8), np.ones((side, side), np.uint8)) > 0 for side in (2, 9)
    )
    label[beside & (label == BACKGROUND)] = UNKNOWN
    label[middle] = CRACK


def find_false_alarms(labeller: CrackNetwork, rgb: Rgb) -> Mask:
    """Return what the model takes for cracks in a crack-free photo."""
    return labeller.predict(rgb) > _SURE


@torch.no_grad()
def _average_flips(labeller: CrackNetwork, rgb: Rgb) -> Floats:
    """Average four mirrored views, which gives better labels than any one of them."""
    photo = labeller.batch_of(rgb)
    seen = labeller(torch.cat([photo.flip(axes) for axes in _FLIPS])).crack.sigmoid()
    views = [own[None].flip(axes) for own, axes in zip(seen, _FLIPS, strict=True)]
    return torch.cat(views).mean(dim=0)[0].cpu().numpy()
