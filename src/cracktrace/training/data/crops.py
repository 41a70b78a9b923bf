"""The stream of training crops: labelled photos, rendered cracks and crack-free surfaces."""

import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.datasets.sample import Sample
from cracktrace.segment.segmenter import Segmenter
from cracktrace.synthetic import coatings, distractors, finishes, fittings, stains, surfaces
from cracktrace.synthetic.noise import log_uniform
from cracktrace.synthetic.random_scenes import (
    add_brittle_crack,
    add_joint_crack,
    add_random_cracks,
    roughness_of,
)
from cracktrace.synthetic.transplanting import transplant
from cracktrace.training.data.augment import crop_at_random, expose_at_random
from cracktrace.training.data.labels import CRACK, UNKNOWN, label_mask
from cracktrace.training.data.photo_cache import PhotoCache
from cracktrace.training.data.pseudo_labels import rate_false_alarm
from cracktrace.training.data.split import SplitSource
from cracktrace.training.recipe import Recipe, Source

# A photo that fools the teacher, or has a rejected crack, is drawn this many times as often.
_HARD_NEGATIVE_WEIGHT = 6


class _PhotoPool:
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
            alarms = (rate_false_alarm(teacher, self._photos[n].rgb) for n in range(len(samples)))
            weights = [
                w * (1 + (_HARD_NEGATIVE_WEIGHT - 1) * a)
                for w, a in zip(weights, alarms, strict=True)
            ]
        self._shares = np.array(weights) / (sum(weights) or 1)

    def __len__(self) -> int:
        return len(self._photos)

    def draw(self, rng: Generator) -> tuple[Rgb, Grey]:
        for _ in range(5):  # Skip photos in which the teacher found no crack.
            photo = self._photos[int(rng.choice(len(self._photos), p=self._shares))]
            if (photo.label != UNKNOWN).any():
                break
        return photo.rgb, photo.label


class CropSampler:
    """Makes each step's batch from the seed and the step alone, so a run can be resumed."""

    def __init__(
        self, recipe: Recipe, splits: list[SplitSource], teacher: Segmenter | None = None
    ) -> None:
        self._recipe = recipe
        self._size_px = recipe.input.crop_px
        self._labelled = _PhotoPool(splits, teacher, labelled=True)
        self._clean = _PhotoPool(splits, teacher, labelled=False)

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
        rgb, label = self._labelled.draw(rng)
        if min(label.shape) >= 3 * self._size_px:  # The smaller passes see a large photo shrunk.
            zoom = log_uniform(rng, 0.27, 1.4)
        canvas, label = crop_at_random(rng, rgb, label, self._size_px, zoom=zoom)
        if rng.random() < self._recipe.mix.painted_share:
            # These leave the crack visible, and teach that not every line in a photo is a crack.
            see_through = (
                distractors.paint_joint,
                distractors.paint_moulding,
                distractors.paint_shadow,
                distractors.paint_pores,
                finishes.paint_tining,
                fittings.paint_formwork_fin,
                stains.paint_streak,
                stains.paint_patches,
            )
            see_through[rng.integers(len(see_through))](rng, canvas)
        return expose_at_random(rng, canvas, blur_px=_blur_px(rng)), label

    def _rendered_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        kind = rng.random()
        if kind < 0.13:
            canvas, joints_xy, joint_px = surfaces.brickwork(
                rng, self._surface(rng), self._plain_surface(rng)
            )
            mask = add_joint_crack(rng, canvas, joints_xy, joint_px)
        elif kind < 0.33:
            canvas, toe_xy = self._steel_or_tile(rng)
            mask = add_brittle_crack(rng, canvas, toe_xy if rng.random() < 0.7 else None)
        else:
            canvas = self._surface(rng)
            distractors.paint_distractors(rng, canvas, rng.choice(3, p=[0.5, 0.35, 0.15]))
            mask = add_random_cracks(rng, canvas)
        if rng.random() < 0.15:
            distractors.paint_shadow(rng, canvas)
        return expose_at_random(rng, canvas, blur_px=_rendered_blur_px(rng)), label_mask(mask)

    def _transplanted_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        zoom = log_uniform(rng, 0.4, 1.8)
        photo, label = crop_at_random(rng, *self._labelled.draw(rng), self._size_px, zoom=zoom)
        canvas, crack = self._surface(rng), label == CRACK
        if rng.random() < 0.12:
            canvas, _, _ = surfaces.brickwork(rng, canvas, self._plain_surface(rng))
        distractors.paint_distractors(rng, canvas, rng.choice(2))
        if crack.any():
            transplant(rng, canvas, photo, crack)
        return expose_at_random(rng, canvas, blur_px=_blur_px(rng)), label_mask(crack)

    def _crack_free_crop(self, rng: Generator) -> tuple[Rgb, Grey]:
        canvas = self._steel_or_tile(rng)[0] if rng.random() < 0.12 else self._surface(rng)
        if rng.random() < 0.08:
            canvas, _, _ = surfaces.brickwork(rng, canvas, self._plain_surface(rng))
        elif roughness_of(canvas) > 0.04 and rng.random() < 0.08:
            stains.paint_sealant(rng, canvas)
        if rng.random() < 0.15:
            distractors.paint_other_surface(rng, canvas, self._surface(rng))
        distractors.paint_distractors(rng, canvas, rng.choice(4, p=[0.25, 0.3, 0.3, 0.15]))
        photo = expose_at_random(rng, canvas, blur_px=_rendered_blur_px(rng))
        return photo, np.zeros(canvas.shape[:2], np.uint8)

    def _steel_or_tile(self, rng: Generator) -> tuple[Floats, Floats | None]:
        """Return a surface that cracks smoothly, and the toe of its weld if it has one."""
        shape, kind, toe_xy = (self._size_px, self._size_px), rng.random(), None
        if kind < 0.27:
            canvas = coatings.render_tiles(rng, self._plain_surface(rng))
        else:
            render = finishes.render_metal if kind < 0.45 else coatings.render_painted_steel
            canvas = render(rng, shape)
            if rng.random() < 0.5:
                toe_xy = coatings.paint_weld(rng, canvas)
        if rng.random() < 0.4:
            marks = (distractors.paint_handwriting, fittings.paint_plate, fittings.paint_round_hole)
            marks[rng.choice(3, p=[0.6, 0.2, 0.2])](rng, canvas)
        return canvas, toe_xy

    def _surface(self, rng: Generator) -> Floats:
        if rng.random() < 0.06:
            return finishes.render_metal(rng, (self._size_px, self._size_px))
        canvas = self._plain_surface(rng)
        if rng.random() < 0.07:
            finishes.paint_tining(rng, canvas)
        elif rng.random() < 0.2:
            canvas = coatings.paint_over(rng, canvas)
        return canvas

    def _plain_surface(self, rng: Generator) -> Floats:
        if not len(self._clean) or rng.random() < 0.12:
            render = surfaces.asphalt if rng.random() < 0.65 else surfaces.concrete
            return render(rng, (self._size_px, self._size_px))
        rgb, label = self._clean.draw(rng)
        # The coarse pass sees surfaces shrunk, so show them shrunk where the photo is large enough.
        zoom = log_uniform(rng, float(np.clip(160 / min(label.shape), 0.3, 1)), 1.9)
        return crop_at_random(rng, rgb, label, self._size_px, zoom=zoom)[0]


def _blur_px(rng: Generator) -> float:
    return log_uniform(rng, 0.4, 1.8) if rng.random() < 0.35 else 0.0


def _rendered_blur_px(rng: Generator) -> float:
    """A camera's full-size photo is softer than a crop that was shrunk."""
    return rng.uniform(0.35, 1.1) if rng.random() < 0.8 else rng.uniform(1.1, 1.8)
