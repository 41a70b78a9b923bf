"""The stream of training crops: labelled photos, rendered cracks and crack-free surfaces."""

import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.datasets.sample import Sample
from cracktrace.segment.segmenter import Segmenter
from cracktrace.synthetic import distractors, finishes, surfaces
from cracktrace.synthetic.noise import log_uniform
from cracktrace.synthetic.random_scenes import add_joint_crack, add_random_cracks
from cracktrace.synthetic.transplanting import transplant
from cracktrace.training.augment import random_crop, random_exposure
from cracktrace.training.labels import CRACK, UNKNOWN, tight_label
from cracktrace.training.model_labels import alarm
from cracktrace.training.photo_cache import PhotoCache
from cracktrace.training.recipe import Recipe, Source
from cracktrace.training.split import SplitSource

# A photo that fools the teacher, or has a rejected crack, is drawn this many times as often.
_HARD_NEGATIVE_WEIGHT = 6


class _Pool:
    """Photos of one kind, drawn by their folders' weights."""

    def __init__(
        self, splits: list[SplitSource], teacher: Segmenter | None, *, labelled: bool
    ) -> None:
        samples: list[tuple[Sample, Source]] = []
        weights: list[float] = []
        for split in splits:
            is_taught = split.source.labels == "model"
            own = [s for s in split.training if (is_taught or s.label is not None) == labelled]
            samples += [(sample, split.source) for sample in own]
            shares = [
                split.weights.get(sample, 1.0)
                * (_HARD_NEGATIVE_WEIGHT if sample.rejected_path else 1)
                for sample in own
            ]
            total = sum(shares)
            weights += [split.source.weight * share / total for share in shares]
        self._photos = PhotoCache(samples, teacher=teacher)
        if teacher is not None and not labelled:
            alarms = (alarm(teacher, self._photos[n].rgb) for n in range(len(samples)))
            weights = [
                w * (1 + (_HARD_NEGATIVE_WEIGHT - 1) * a)
                for w, a in zip(weights, alarms, strict=True)
            ]
        self._shares = np.array(weights) / (sum(weights) or 1)

    def __len__(self) -> int:
        return len(self._photos)

    def draw(self, rng: Generator) -> tuple[Rgb, Grey]:
        for _ in range(5):  # A photo in which the teacher found nothing teaches nothing.
            photo = self._photos[int(rng.choice(len(self._photos), p=self._shares))]
            if (photo.label != UNKNOWN).any():
                break
        return photo.rgb, photo.label


class Crops:
    """Makes each step's batch from the seed and the step alone, so a run can be resumed."""

    def __init__(
        self, recipe: Recipe, splits: list[SplitSource], teacher: Segmenter | None = None
    ) -> None:
        self._recipe = recipe
        self._size_px = recipe.input.crop_px
        self._labelled = _Pool(splits, teacher, labelled=True)
        self._clean = _Pool(splits, teacher, labelled=False)

    def batch(self, step: int, share: slice = slice(None)) -> tuple[Rgb, Grey]:
        """Return (N, H, W, 3) photos and (N, H, W) labels, rendering only the share asked for."""
        rng = np.random.default_rng([self._recipe.seed, step])
        mix, count = self._recipe.mix, self._recipe.schedule.batch_size
        makers = (
            self._labelled_crop,
            self._rendered_crop,
            self._crack_free_crop,
            self._transplanted_crop,
        )
        limits = np.cumsum([mix.labelled, mix.rendered, mix.crack_free, mix.transplanted])
        # Evenly spaced draws give every batch about the same mix, which steadies batch norm.
        kinds = np.searchsorted(limits / limits[-1], (np.arange(count) + rng.random()) / count)
        draws = list(zip(kinds, rng.spawn(count), strict=True))[share]
        photos, labels = zip(*(makers[kind](own) for kind, own in draws), strict=True)
        return np.stack(photos), np.stack(labels)

    def _labelled_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        zoom = log_uniform(rng, *(0.55, 1.6) if rng.random() < 0.62 else (0.35, 3.2))
        canvas, label = random_crop(rng, *self._labelled.draw(rng), self._size_px, zoom=zoom)
        if rng.random() < self._recipe.mix.painted_share:
            # These leave the crack visible, and keep real photos from meaning "any line".
            see_through = (
                distractors.joint,
                distractors.moulding,
                distractors.shadow,
                distractors.pores,
                finishes.tine,
            )
            see_through[rng.integers(len(see_through))](rng, canvas)
        return random_exposure(rng, canvas, blur_px=_blur_px(rng)), label

    def _rendered_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        canvas = self._surface(rng)
        if rng.random() < 0.22:
            canvas, joints_xy, joint_px = surfaces.brickwork(rng, canvas, self._plain_surface(rng))
            mask = add_joint_crack(rng, canvas, joints_xy, joint_px)
        else:
            distractors.paint_distractors(rng, canvas, rng.choice(3, p=[0.5, 0.35, 0.15]))
            mask = add_random_cracks(rng, canvas)
        if rng.random() < 0.15:
            distractors.shadow(rng, canvas)
        return random_exposure(rng, canvas, blur_px=rng.uniform(0.35, 1.1)), tight_label(mask)

    def _transplanted_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        zoom = log_uniform(rng, 0.4, 1.8)
        photo, label = random_crop(rng, *self._labelled.draw(rng), self._size_px, zoom=zoom)
        canvas, crack = self._surface(rng), label == CRACK
        if rng.random() < 0.12:
            canvas, _, _ = surfaces.brickwork(rng, canvas, self._plain_surface(rng))
        distractors.paint_distractors(rng, canvas, rng.choice(2))
        if crack.any():
            transplant(rng, canvas, photo, crack)
        return random_exposure(rng, canvas, blur_px=_blur_px(rng)), tight_label(crack)

    def _crack_free_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        canvas = self._surface(rng)
        if rng.random() < 0.1:
            canvas, _, _ = surfaces.brickwork(rng, canvas, self._plain_surface(rng))
        if rng.random() < 0.15:
            distractors.other_surface(rng, canvas, self._surface(rng))
        distractors.paint_distractors(rng, canvas, rng.choice(4, p=[0.25, 0.3, 0.3, 0.15]))
        photo = random_exposure(rng, canvas, blur_px=rng.uniform(0.3, 1.1))
        return photo, np.zeros(canvas.shape[:2], np.uint8)

    def _surface(self, rng: Generator) -> Floats:
        if rng.random() < 0.06:
            return finishes.metal(rng, (self._size_px, self._size_px))
        canvas = self._plain_surface(rng)
        if rng.random() < 0.07:
            finishes.tine(rng, canvas)
        return canvas

    def _plain_surface(self, rng: Generator) -> Floats:
        if not len(self._clean) or rng.random() < 0.12:
            render = surfaces.asphalt if rng.random() < 0.65 else surfaces.concrete
            return render(rng, (self._size_px, self._size_px))
        rgb, label = self._clean.draw(rng)
        # The coarse pass sees surfaces shrunk, so show them shrunk where the photo is large enough.
        zoom = log_uniform(rng, float(np.clip(160 / min(label.shape), 0.3, 1)), 1.9)
        return random_crop(rng, rgb, label, self._size_px, zoom=zoom)[0]


def _blur_px(rng: Generator) -> float:
    return log_uniform(rng, 0.4, 1.8) if rng.random() < 0.35 else 0.0
