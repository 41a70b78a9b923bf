"""Batches as the papers draw them: every photo once per epoch, in a new order each time."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Grey, Rgb
from cracktrace.research.training.data.batches import Batch
from cracktrace.research.training.data.labels import CRACK
from cracktrace.research.training.data.photo_cache import PhotoCache
from cracktrace.research.training.data.split import SplitSource
from cracktrace.research.training.recipe import Recipe

GAINS, NOISE_LEVELS = (0.8, 1.2), 10


class EpochSampler:
    """Makes each step's batch from the seed and the step alone, so a run can be resumed."""

    def __init__(self, recipe: Recipe, splits: list[SplitSource]) -> None:
        self._recipe = recipe
        samples = [(sample, split) for split in splits for sample in split.training]
        self._photos = PhotoCache(samples, resize_px=recipe.input.resize_px)
        self._has_edges = all(s.edge_path or s.label is None for s, _ in samples)

    def batch(self, step: int, share: slice = slice(None)) -> Batch:
        """Return photos, labels and, where every labelled photo has a file of them, edges."""
        seed, size = self._recipe.seed, self._recipe.schedule.batch_size
        epoch, place = divmod(step, -(-len(self._photos) // size))
        order = np.random.default_rng([seed, epoch, 1]).permutation(len(self._photos))
        # An epoch's last batch is filled from its start: batch norm fails on a batch of one.
        chosen = order.take(range(place * size, (place + 1) * size), mode="wrap")
        rng = np.random.default_rng([seed, step, 2])
        views = np.stack([self._view(rng, int(index)) for index in chosen])[share]
        batch = {"photos": views[..., :3], "labels": views[..., 3]}
        return batch | {"edges": views[..., 4]} if self._has_edges else batch

    def _view(self, rng: Generator, index: int) -> Grey:
        """Return a crop whose five channels are the photo, its label and its edges."""
        handling, photo = self._recipe.input, self._photos[index]
        edges = np.zeros_like(photo.label) if photo.edges is None else photo.edges
        size_px, shape = handling.crop_px, np.array(photo.label.shape)
        last_rc = np.maximum(shape - size_px, 0)
        corner_rc = rng.integers(last_rc + 1)
        if rng.random() < handling.near_crack_share and (photo.label == CRACK).any():
            on_crack_rc = rng.choice(np.argwhere(photo.label == CRACK))
            corner_rc = np.clip(on_crack_rc - rng.integers(size_px, size=2), 0, last_rc)
        window = tuple(slice(start, start + size_px) for start in corner_rc)
        view = np.dstack([photo.rgb[window], photo.label[window], edges[window]])
        view = np.pad(
            view, [(0, size_px - side) for side in view.shape[:2]] + [(0, 0)], "symmetric"
        )
        if handling.augmentation == "cghn-net":
            view = np.rot90(view, int(rng.integers(4))).copy()
            gain = rng.uniform(*GAINS) if rng.random() < 0.5 else 1.0
            noise, grey = rng if rng.random() < 0.5 else None, handling.colour == "grey"
            view[..., :3] = expose(view[..., :3], grey=grey, gain=gain, noise=noise)
        return view


def expose(rgb: Rgb, *, grey: bool, gain: float = 1.0, noise: Generator | None = None) -> Rgb:
    """CGHN-Net's brightness and Gaussian noise. A grey result has one channel."""
    pixels = cv2.cvtColor(rgb.copy(), cv2.COLOR_RGB2GRAY)[..., None] if grey else rgb
    levels = pixels.astype(np.float32)
    levels *= gain
    if noise is not None:
        levels += noise.normal(0, NOISE_LEVELS, levels.shape)
    return np.asarray(np.clip(np.rint(levels), 0, 255), np.uint8)
