"""One training crop of each kind: what is painted on which surface, and how it is photographed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Grey, Ints, Mask
from cracktrace.research.synthetic import (
    coatings,
    distractors,
    finishes,
    fittings,
    markings,
    pavement,
    stains,
    surfaces,
)
from cracktrace.research.synthetic.layering import paint_enlarged, paint_in_front
from cracktrace.research.synthetic.noise import blotches, log_uniform
from cracktrace.research.synthetic.placement import pick_place, relight
from cracktrace.research.synthetic.random_scenes import (
    add_brittle_crack,
    add_joint_crack,
    add_random_cracks,
    roughness_of,
)
from cracktrace.research.synthetic.transplanting import fade_crack, transplant
from cracktrace.research.training.data.areas import (
    ABSENT,
    PRESENT,
    SURFACE,
    code_everywhere,
    find_present,
    set_state,
)
from cracktrace.research.training.data.augment import (
    Cutting,
    crop_at_random,
    expose_at_random,
    pick_focus,
)
from cracktrace.research.training.data.labels import BACKGROUND, CRACK, SEALED, UNKNOWN, label_mask
from cracktrace.research.training.data.photo_cache import LabelledPhoto

# Below this size, an enlarged thing would fill the crop.
_ROOMY_PX = 256
_DISTRESS = {"pothole": 0.2, "patch": 0.15, "alligator": 0.1, "sealed": 0.2, "crack": 0.35}


@dataclass(frozen=True, slots=True)
class Scenes:
    """
    Attributes:
        draw_labelled, draw_clean: Give a photo with cracks, or one without.
        draw_false_alarm: Gives one without, and the flat places in it that fool a model.
        painted_share: Of the labelled crops, those that get something painted over them.
    """

    size_px: int
    draw_labelled: Callable[[Generator], LabelledPhoto] | None = None
    draw_clean: Callable[[Generator], LabelledPhoto] | None = None
    draw_false_alarm: Callable[[Generator], tuple[LabelledPhoto, Ints]] | None = None
    painted_share: float = 0
    area_kinds: Sequence[str] = ()

    def make_labelled(self, rng: Generator) -> LabelledPhoto:
        assert self.draw_labelled is not None
        photo = self.draw_labelled(rng)
        if min(photo.label.shape) > 800:  # A large photo is soft already.
            zoom = log_uniform(rng, *(0.7, 1.4) if rng.random() < 0.6 else (0.35, 2))
        else:
            zoom = log_uniform(rng, *(0.65, 1.7) if rng.random() < 0.6 else (0.45, 4))
        focus = pick_focus(rng, photo, self.area_kinds)
        crop = crop_at_random(rng, photo, self.size_px, zoom=zoom, focus=focus)
        if rng.random() < 0.3 and (crop.label == CRACK).any():
            fade_crack(rng, crop.canvas, crop.label == CRACK)
        if rng.random() < self.painted_share:
            self._paint_over(rng, crop)
        if rng.random() < self.painted_share / 2:
            _paint_along(rng, crop)
        return _expose(rng, crop, log_uniform(rng, 0.4, 1.6) if rng.random() < 0.35 else 0)

    def make_false_alarm(self, rng: Generator) -> LabelledPhoto:
        """A real thing that looks like a crack, as it is, at any size."""
        if self.draw_false_alarm is None:
            return self.make_crack_free(rng)
        photo, focus = self.draw_false_alarm(rng)
        zoom = log_uniform(rng, *(0.7, 1.5) if rng.random() < 0.5 else (0.45, 4))
        crop = crop_at_random(rng, photo, self.size_px, zoom=zoom, focus=focus)
        return _expose(rng, crop, log_uniform(rng, 0.4, 1.6) if rng.random() < 0.3 else 0)

    def make_rendered(self, rng: Generator) -> LabelledPhoto:
        kind, blur_px = rng.random(), _pick_blur_px(rng)
        if kind < 0.14:
            canvas, joints_xy, joint_px = self._lay_bricks(rng)
            mask = add_joint_crack(rng, canvas, joints_xy, joint_px)
        elif kind < 0.44:
            canvas, toe_xy = self._pick_steel_or_tile(rng)
            mask = add_brittle_crack(rng, canvas, blur_px, toe_xy if rng.random() < 0.55 else None)
        else:
            canvas = self._lay_bricks(rng)[0] if kind < 0.48 else self._pick_surface(rng)
            self._paint_distractors(rng, canvas, rng.choice(4, p=[0.3, 0.35, 0.23, 0.12]))
            mask = add_random_cracks(rng, canvas, blur_px)
        crop = self._leave_areas_open(canvas, label_mask(mask))
        if kind >= 0.44 and rng.random() < 0.3:
            self._paint_over(rng, crop)
        if rng.random() < 0.22:
            _paint_along(rng, crop)
        return _expose(rng, crop, blur_px)

    def make_transplanted(self, rng: Generator) -> LabelledPhoto:
        assert self.draw_labelled is not None
        photo, zoom = self.draw_labelled(rng), log_uniform(rng, 0.45, 2.2)
        focus = np.flatnonzero(photo.label == CRACK)
        donor = crop_at_random(rng, photo, self.size_px, zoom=zoom, focus=focus)
        if (kind := rng.random()) < 0.25:
            canvas = self._pick_steel_or_tile(rng)[0]
        else:
            canvas = self._lay_bricks(rng)[0] if kind < 0.33 else self._pick_surface(rng)
            self._paint_distractors(rng, canvas, rng.choice(3))
        if (crack := donor.label == CRACK).any():
            crack = transplant(rng, canvas, donor.canvas, crack)
        crop = self._leave_areas_open(canvas, label_mask(crack))
        if rng.random() < 0.15:
            _paint_along(rng, crop)
        return _expose(rng, crop, rng.uniform(0, 1.1))

    def make_crack_free(self, rng: Generator) -> LabelledPhoto:
        if (kind := rng.random()) < 0.12:
            canvas = self._pick_steel_or_tile(rng)[0]
        else:
            canvas = self._lay_bricks(rng)[0] if kind < 0.19 else self._pick_surface(rng)
        crop = self._leave_areas_open(canvas, np.zeros(canvas.shape[:2], np.uint8))
        crop.areas[:] = code_everywhere(self.area_kinds, set(self.area_kinds) - {SURFACE}, ABSENT)
        if kind >= 0.19 and _is_road(canvas) and rng.random() < 0.25:
            crop.label[stains.paint_sealant(rng, canvas)] = SEALED
            if rng.random() < 0.3:
                self._paint_over(rng, crop)
        else:
            if rng.random() < 0.15:
                distractors.paint_other_surface(rng, canvas, self._pick_surface(rng))
            self._paint_distractors(rng, canvas, rng.choice(5, p=[0.15, 0.27, 0.28, 0.2, 0.1]))
        return _expose(rng, crop, _pick_blur_px(rng) if rng.random() < 0.75 else 0)

    def make_distressed(self, rng: Generator) -> LabelledPhoto:
        """A road with a rendered crack, pothole, patch, alligator cracking or sealant."""
        crop, kinds = self._pick_road(rng), self.area_kinds
        for kind in rng.choice([*_DISTRESS], rng.integers(1, 3), p=[*_DISTRESS.values()]):
            centre_xy = pick_place(rng, crop.canvas) * 0.7 + 0.15 * self.size_px
            if kind == "sealed":
                crop.label[area := stains.paint_sealant(rng, crop.canvas)] = SEALED
            elif kind == "crack":
                crop.label[area := pavement.paint_long_crack(rng, crop.canvas, centre_xy)] = CRACK
            elif kind == "alligator":
                area, cracks = pavement.paint_alligator(rng, crop.canvas, centre_xy)
                crop.label[cracks] = CRACK
            else:
                paint = pavement.paint_patch if kind == "patch" else pavement.paint_pothole
                crop.label[area := paint(rng, crop.canvas, centre_xy)] = BACKGROUND
                crop.areas[area] = _code_sound_road(kinds)
            if kind in kinds:
                set_state(crop.areas, kinds.index(kind), area, PRESENT)
        return _expose(rng, crop, _pick_blur_px(rng))

    def _pick_road(self, rng: Generator) -> Cutting:
        """A real road if one is drawn soon, and else a rendered one, with stains and shadows."""
        for _ in range(2):
            if self.draw_labelled is None or SURFACE not in self.area_kinds:
                break
            photo, zoom = self.draw_labelled(rng), log_uniform(rng, 0.7, 1.8)
            crop = crop_at_random(rng, photo, self.size_px, zoom=zoom)
            if find_present(crop.areas, self.area_kinds.index(SURFACE)).mean() > 0.85:
                return crop
        canvas = surfaces.asphalt(rng, (self.size_px, self.size_px))
        canvas = canvas.mean() + (canvas - canvas.mean()) * rng.uniform(0.25, 1)
        self._paint_distractors(rng, canvas, rng.choice(3, p=[0.65, 0.28, 0.07]))
        mask = np.zeros(canvas.shape[:2], bool)
        if rng.random() < 0.3:
            mask = add_random_cracks(rng, canvas, 1)
        codes = np.full(mask.shape, _code_sound_road(self.area_kinds), np.int16)
        return Cutting(canvas, label_mask(mask), codes)

    def _leave_areas_open(self, canvas: Floats, label: Grey) -> Cutting:
        return Cutting(canvas, label, np.zeros(label.shape, np.int16))

    def _paint_distractors(self, rng: Generator, canvas: Floats, count: int) -> None:
        for _ in range(count):
            paint_enlarged(rng, canvas, distractors.pick_distractor(rng), self._pick_factor(rng))

    def _paint_over(self, rng: Generator, crop: Cutting) -> None:
        """Teach that not every line beside a crack is one."""
        painter = distractors.pick_distractor(rng)
        is_hidden = paint_in_front(rng, crop.canvas, painter, self._pick_factor(rng))
        _hide(crop.label, is_hidden)
        crop.areas[is_hidden] = code_everywhere(self.area_kinds, self.area_kinds, ABSENT)

    def _pick_factor(self, rng: Generator) -> int:
        return 1 if self.size_px < _ROOMY_PX else int(rng.choice([1, 2, 4], p=[0.52, 0.33, 0.15]))

    def _lay_bricks(self, rng: Generator) -> tuple[Floats, Floats, float]:
        return surfaces.brickwork(rng, self._pick_surface(rng), self._pick_plain_surface(rng))

    def _pick_steel_or_tile(self, rng: Generator) -> tuple[Floats, Floats | None]:
        """Return a surface that cracks smoothly, and the toe of its weld if it has one."""
        shape, kind, toe_xy = (self.size_px, self.size_px), rng.random(), None
        if kind < 0.25:
            canvas = coatings.render_tiles(rng, self._pick_plain_surface(rng))
        else:
            if kind < 0.55:
                canvas = finishes.render_metal(rng, shape)
            elif kind < 0.75:
                canvas = coatings.render_painted_steel(rng, shape)
            else:  # Or a smooth crack would be learnt only on rendered paint.
                canvas = coatings.paint_over(rng, self._pick_plain_surface(rng))
            if rng.random() < 0.5:
                toe_xy = coatings.paint_weld(rng, canvas)
        marks = (
            markings.paint_handwriting,
            markings.paint_marker,
            fittings.paint_plate,
            fittings.paint_scale,
            fittings.paint_round_hole,
            distractors.paint_scratches,
        )
        for _ in range(rng.choice(3, p=[0.4, 0.4, 0.2])):
            paint_enlarged(rng, canvas, marks[rng.integers(len(marks))], int(rng.choice([1, 1, 2])))
        return canvas, toe_xy

    def _pick_surface(self, rng: Generator) -> Floats:
        if rng.random() < 0.04:
            return finishes.render_metal(rng, (self.size_px, self.size_px))
        canvas = self._pick_plain_surface(rng)
        if rng.random() < 0.08:
            finishes.paint_tining(rng, canvas)
        elif rng.random() < 0.22:
            canvas = coatings.paint_over(rng, canvas)
        return canvas

    def _pick_plain_surface(self, rng: Generator) -> Floats:
        if self.draw_clean is None or rng.random() < 0.14:
            renders = (surfaces.asphalt, surfaces.aggregate, surfaces.concrete)
            return renders[rng.integers(3)](rng, (self.size_px, self.size_px))
        photo = self.draw_clean(rng)
        least = float(np.clip(0.4 * self.size_px / min(photo.label.shape), 0.4, 0.9))
        zoom = log_uniform(rng, least, 1.7 if rng.random() < 0.7 else 3.5)
        canvas = crop_at_random(rng, photo, self.size_px, zoom=zoom).canvas
        if zoom > 1.5:  # Or anything sharp on an enlarged surface would be a crack.
            grain = blotches(rng, canvas.shape, log_uniform(rng, 1.2, 4))
            relight(canvas, 1 + log_uniform(rng, 0.004, 0.03) * grain)
        return canvas


def _paint_along(rng: Generator, crop: Cutting) -> None:
    """Paint what is found on cracks alone: an inspector's pen, or water that has come through."""
    if not (crack := crop.label == CRACK).any():
        return
    if (kind := rng.random()) < 0.3:
        stains.soak_crack(rng, crop.canvas, crack)
    else:
        pen = markings.trace_beside if kind < 0.82 else markings.draw_across
        _hide(crop.label, paint_in_front(rng, crop.canvas, partial(pen, crack=crack), 1))


def _code_sound_road(kinds: Sequence[str]) -> int:
    others = code_everywhere(kinds, set(kinds) - {SURFACE}, ABSENT)
    return others | code_everywhere(kinds, [SURFACE], PRESENT)


def _hide(label: Grey, is_hidden: Mask) -> None:
    label[is_hidden & ((label == CRACK) | (label == SEALED))] = UNKNOWN


def _expose(rng: Generator, crop: Cutting, blur_px: float) -> LabelledPhoto:
    rgb = expose_at_random(rng, crop.canvas, blur_px=blur_px)
    return LabelledPhoto(rgb, crop.label, crop.areas)


def _is_road(canvas: Floats) -> bool:
    colour = canvas[::4, ::4].mean(axis=(0, 1))
    return bool(roughness_of(canvas) > 0.04 and np.ptp(colour) < 0.15 * colour.mean())


def _pick_blur_px(rng: Generator) -> float:
    """A camera's full-size photo is softer than a crop that was shrunk."""
    return rng.uniform(0.35, 1) if rng.random() < 0.58 else log_uniform(rng, 1, 2.8)
