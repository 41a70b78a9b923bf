"""Short stretches of crack of known opening, among what is taken for it. The gauge learns on them.

A stretch runs from left to right across a grey canvas. An opening's two banks match, because they
were once one. Those of a flake, a spall or a stain do not.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from cracktrace.core.arrays import Floats, Grey
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform, wave
from cracktrace.research.synthetic.random_scenes import roughness_of

SHAPE = (128, 144)
WIDEST_PX = 64
# What takes more of the light than this is an opening or a hole.
_DARKEST_STAIN = 0.66
# A narrower band with sharp, matching banks is an opening, whatever darker thread runs in it.
_STAIN_PX = 14
_ROWS = np.arange(SHAPE[0], dtype=np.float32)[:, None]
_COLUMNS = np.arange(SHAPE[1], dtype=np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class RenderedStretch:
    """All but the photo have one value for each column.

    Attributes:
        traced_y: Where a tracing would run, which is a little off.
        width_px: The opening; NaN where the photo shows none.
    """

    photo: Grey
    traced_y: Floats
    width_px: Floats


def render_stretch(rng: Generator, surface: Floats) -> RenderedStretch:
    """Paint on a float canvas of ``SHAPE``, in place, and photograph it."""
    kind = rng.choice(["weathered", "plain", "nothing"], p=[0.66, 0.22, 0.12])
    usual_px = log_uniform(rng, 0.25, 6) if rng.random() < 0.62 else log_uniform(rng, 2, WIDEST_PX)
    is_ragged = kind == "weathered" or (kind == "nothing" and rng.random() < 0.5)
    centre_y = _course(rng, usual_px, is_ragged=is_ragged)
    across = _ROWS - centre_y
    upright = np.hypot(1, np.gradient(gaussian_filter1d(centre_y, 2 + usual_px / 3)))
    width_px = _widths(rng, usual_px, is_ragged=is_ragged).astype(np.float32)
    black = min(rng.uniform(6, 32), 0.25 * float(surface.mean()))

    reach_px, darkest = 0.0, 0.0
    # Stains show on smooth surfaces. On rough ones, what is dark along a crack is the crack.
    if rng.random() < (0.25 if roughness_of(surface[..., None].repeat(2, 2)) > 0.06 else 0.9):
        reach_px, darkest = paint_stains(rng, surface, across, usual_px, is_ragged=is_ragged)
    if is_ragged and rng.random() < 0.3:
        lip_px = rng.uniform(0.8, 2) + usual_px * rng.uniform(0, 0.25)
        outside = rng.choice([-1, 1]) * across - usual_px / 2
        surface *= 1 + rng.uniform(0.05, 0.4) * _band(outside - lip_px / 2, lip_px)
    is_open = np.ones(SHAPE[1], bool)
    if kind == "nothing":
        _paint_lookalike(rng, surface, across)
        is_open[:] = False
    else:
        if rng.random() < 0.12:
            is_open = wave(rng, SHAPE[1], rng.uniform(30, 90)) > rng.uniform(-1, 0.2)
        banks = width_px * upright * is_open
        if is_ragged and rng.random() < 0.6:  # Its edges have crumbled.
            crumbs = clouds(rng, SHAPE, 2 + usual_px * log_uniform(rng, 0.15, 1.2), 2)
            banks = banks * (1 + rng.uniform(0, 0.38) * crumbs).clip(0.2, 2)
        cover = _band(across, banks)
        if is_ragged:
            cover = np.maximum(cover, _neighbours(rng, across, usual_px))
        elif rng.random() < 0.15:
            cover = np.maximum(cover, _fork(rng, across, usual_px))
        floor = _floor(rng, surface, across / width_px, usual_px, black, darkest, is_ragged)
        surface += (floor - surface) * cover
    if rng.random() < (0.25 if is_ragged else 0.1):
        is_open &= ~_paint_holes(rng, surface, centre_y, usual_px)
    if rng.random() < (0.7 if kind == "nothing" else 0.18):
        _paint_shadow(rng, surface, across, usual_px)

    off_px = rng.uniform(0, 0.8) + min(10, rng.uniform(0, 0.2) * max(usual_px, reach_px))
    off_px *= rng.choice([0.3, 1, 2], p=[0.45, 0.45, 0.1])
    traced_y = gaussian_filter1d(centre_y, 1.5 + usual_px / 5, mode="nearest")
    traced_y += off_px * wave(rng, SHAPE[1], rng.uniform(25, 150)).clip(-1.3, 1.3)
    photo = expose(rng, surface)
    true_px = np.where(is_open, gaussian_filter1d(width_px, 2), np.nan)
    return RenderedStretch(photo, traced_y, true_px)


def _course(rng: Generator, width_px: float, *, is_ragged: bool) -> Floats:
    count = SHAPE[1]
    slope: Floats = np.full(count, rng.normal(0, 0.06) * (rng.random() < 0.85))
    if is_ragged:
        grain_px, roughness = log_uniform(rng, 2, 7) + 0.25 * width_px, rng.uniform(0.25, 1.1)
        for period, turn in ((1, 0.5), (3, 0.4), (9, 0.2)):
            slope += roughness * turn * wave(rng, count, grain_px * period)
    elif rng.random() < 0.35:
        slope += rng.uniform(0, 0.35) * gaussian_filter1d(wave(rng, count, 70), 10)
    y = np.cumsum(slope.clip(-1.3, 1.3))
    y -= y.mean()
    y *= min(1, 24 / max(np.abs(y).max(), 1e-6))
    return np.asarray(y + SHAPE[0] / 2 + rng.random(), np.float32)


def _widths(rng: Generator, usual_px: float, *, is_ragged: bool) -> Floats:
    swell = np.zeros(SHAPE[1])
    if is_ragged or rng.random() < 0.25:
        swell += rng.uniform(0, 0.3) * wave(rng, SHAPE[1], rng.uniform(40, 150) + 2 * usual_px)
    if is_ragged:
        swell += rng.uniform(0, 0.28) * wave(rng, SHAPE[1], 3 + usual_px * rng.uniform(0.8, 4))
    if rng.random() < (0.05 if is_ragged else 0.25):
        start = rng.uniform(-20, SHAPE[1] - 30)
        is_other = (start < _COLUMNS) & (start + rng.uniform(40, 150) + 2 * usual_px > _COLUMNS)
        swell += rng.uniform(-1.4, 1.4) * is_other
    return np.asarray(np.clip(usual_px * np.exp(swell), 0.15, 1.15 * WIDEST_PX))


def _band(across: Floats, width_px: Floats | float) -> Floats:
    """Return the share of each pixel that lies within half the width of the line."""
    half_px = np.asarray(width_px, np.float32) / 2
    return np.asarray(
        (np.minimum(across + 0.5, half_px) - np.maximum(across - 0.5, -half_px)).clip(0, 1)
    )


def paint_stains(
    rng: Generator, surface: Floats, across: Floats, width_px: float, *, is_ragged: bool
) -> tuple[float, float]:
    """Paint halos and flakes. Return how wide they are, and the most light they take."""
    clean, reach_px, darkest = surface.copy(), 0.0, 0.0
    for chance in (0.45 if is_ragged else 0.3, 0.1):
        if rng.random() < chance:
            halo_px = 1.3 * width_px + log_uniform(rng, 2.5, 50)
            darkness = (
                rng.uniform(0.05, 0.55 if is_ragged else 0.66)
                if rng.random() < 0.85
                else -rng.uniform(0.1, 0.4)
            )
            surface *= 1 - darkness * _halo(rng, across, halo_px, is_ragged=is_ragged)
            reach_px, darkest = max(reach_px, halo_px), 1 - (1 - darkest) * (1 - max(darkness, 0))
    if rng.random() < (0.28 if is_ragged else 0.12):
        flake_px = 1.3 * width_px + log_uniform(rng, 3, 60)
        darkness = rng.uniform(0.08, 0.5) if rng.random() < 0.75 else -rng.uniform(0.1, 0.4)
        flake = _flake(rng, across, flake_px)
        surface *= 1 - darkness * flake * (1 + rng.uniform(0, 0.25) * clouds(rng, SHAPE, 7, 2))
        if rng.random() < 0.4:  # Its edge casts a thin shadow.
            edge = flake - np.roll(flake, rng.choice([-2, -1, 1, 2]), axis=0)
            surface *= 1 - rng.uniform(0.05, 0.4) * edge.clip(-0.5, 1)
        reach_px, darkest = max(reach_px, flake_px), 1 - (1 - darkest) * (1 - max(darkness, 0))
    surface[:] = np.maximum(surface, (1 - _DARKEST_STAIN) * clean)
    return reach_px, min(darkest, _DARKEST_STAIN)


def _halo(rng: Generator, across: Floats, width_px: float, *, is_ragged: bool) -> Floats:
    """Dirt or damp, darkest along the crack, with edges from soft to sharp."""
    shift_px = rng.uniform(0, 0.25) * width_px * wave(rng, SHAPE[1], rng.uniform(20, 200))
    swell = rng.uniform(0, 0.35) * wave(rng, SHAPE[1], rng.uniform(10, 80))
    if not is_ragged and rng.random() < 0.7:
        shift_px, swell = 0 * shift_px, 0 * swell
    out = np.abs(across - shift_px.astype(np.float32)) / np.exp(swell).astype(np.float32)
    power = rng.choice(
        [1, 2, 4, 30], p=[0.25, 0.5, 0.12, 0.13] if is_ragged else [0, 0.5, 0.1, 0.4]
    )
    if width_px < _STAIN_PX:
        power = min(power, 2)
    halo = np.exp2(-(np.minimum(2 * out / width_px, 8) ** int(power)).clip(0, 30))
    if is_ragged:
        halo *= 1 + rng.uniform(0, 0.3) * blotches(rng, SHAPE, log_uniform(rng, 1.5, 10))
    return np.asarray(halo.clip(0, 1.3))


def _flake(rng: Generator, across: Floats, width_px: float) -> Floats:
    """Lost paint or skin, each of whose banks goes its own way."""
    inside: Floats = np.ones(SHAPE, np.float32)
    for side in (-1, 1):
        bank = rng.uniform(0.2, 1) + rng.uniform(0.15, 0.6) * wave(rng, SHAPE[1], 8 + width_px)
        bank += rng.uniform(0.05, 0.25) * wave(rng, SHAPE[1], 2 + width_px / 6)
        inside *= (0.5 + (width_px / 2 * bank.clip(0)).astype(np.float32) - side * across).clip(
            0, 1
        )
    return inside


def _floor(
    rng: Generator,
    surface: Floats,
    share_across: Floats,
    width_px: float,
    black: float,
    darkest: float,
    is_ragged: bool,
) -> Floats:
    """Return what is seen inside the opening: darkness, dust, debris or a lit wall."""
    bright = float(np.percentile(surface[::8, ::8], 75))
    floor: Floats = np.full(SHAPE, black, np.float32)
    if rng.random() < np.interp(width_px, (0.7, 1.5, 6), (0.03, 0.18, 0.5)):
        # It stays darker than the stain that it lies in.
        floor += rng.uniform(0.1, 0.72) * max(bright * (1 - darkest) - black, 0)
    # A wide band that takes little light is a stain, so a wide opening's floor is darker.
    if width_px > 3.5 and rng.random() < (0.3 if width_px < _STAIN_PX else 0.15):
        loss = rng.uniform(0.27 if width_px < _STAIN_PX else 0.52, 0.7)
        floor[:] = max(bright * (1 - darkest) * (1 - loss), black)
        floor += (black - floor) * _thread(rng, share_across, width_px, is_ragged=is_ragged)
    if not is_ragged:
        return floor
    floor *= np.exp(rng.uniform(0, 0.25) * clouds(rng, SHAPE, 3 + width_px, 2))
    if width_px > 3 and rng.random() < 0.35:
        stones = blotches(rng, SHAPE, rng.uniform(2, 3 + width_px / 3)) - rng.uniform(0.1, 1.3)
        floor += (rng.uniform(0.5, 1) * surface - floor) * (2.5 * stones).clip(0, 1)
    if width_px > 2.5 and rng.random() < 0.35:
        on_wall = (rng.choice([-2, 2]) * share_across + rng.uniform(-0.3, 0.6)).clip(0, 1)
        floor += rng.uniform(0.15, 0.6) * (surface - floor) * on_wall
    if rng.random() < 0.15:  # Dust bridges it here and there.
        dust = rng.uniform(0.1, 0.5) * wave(rng, SHAPE[1], rng.uniform(3, 15))
        floor += (surface - floor) * dust.clip(0, 0.85).astype(np.float32)
    return floor


def _thread(rng: Generator, share_across: Floats, width_px: float, *, is_ragged: bool) -> Floats:
    """Return the cover of a darker line within an opening, where one sees deep into it."""
    middle = rng.uniform(-0.3, 0.3) * (rng.random() < 0.6)
    aside = middle + rng.uniform(0, 0.15) * is_ragged * wave(rng, SHAPE[1], rng.uniform(8, 50))
    across = (share_across - np.asarray(aside, np.float32)) * width_px
    return np.asarray(rng.uniform(0.5, 1) * _band(across, width_px * rng.uniform(0.1, 0.42)))


def _neighbours(rng: Generator, across: Floats, width_px: float) -> Floats:
    """Return the cover of side branches, and of a second crack alongside."""
    cover: Floats = np.zeros(SHAPE, np.float32)
    if rng.random() < 0.2:
        cover = _fork(rng, across, width_px)
    if rng.random() < 0.12:
        apart_px = 1.2 * width_px + log_uniform(rng, 4, 40)
        apart_px *= rng.choice([-1, 1]) * (1 + 0.25 * wave(rng, SHAPE[1], 25))
        second = _band(across - apart_px.astype(np.float32), width_px * rng.uniform(0.2, 1.3))
        cover = np.maximum(cover, second)
    return cover


def _fork(rng: Generator, across: Floats, width_px: float) -> Floats:
    cover: Floats = np.zeros(SHAPE, np.float32)
    for _ in range(rng.choice([1, 1, 2, 4])):
        lean, own_px = rng.normal(0, 0.8), min(20, width_px * log_uniform(rng, 0.2, 1.3))
        beside = (_COLUMNS - rng.uniform(0, SHAPE[1]) - lean * across) / float(np.hypot(1, lean))
        cover = np.maximum(cover, _band(beside, own_px) * (rng.choice([-1, 0, 1]) * across >= 0))
    return cover


def _paint_holes(rng: Generator, surface: Floats, centre_y: Floats, width_px: float) -> Floats:
    """Paint bugholes and spalls on and beside the line. Return the columns where they hide it."""
    holes, is_hidden = np.zeros(SHAPE, np.uint8), np.zeros(SHAPE[1], bool)
    darkness = rng.uniform(0.3, 0.92)
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        radius_px = 1.1 * width_px + log_uniform(rng, 1, 20)
        x = int(rng.integers(SHAPE[1]))
        off_px = rng.normal(0, radius_px if rng.random() < 0.7 else 25)
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        radii_px = radius_px * (1 + rng.uniform(0, 0.3) * rng.uniform(-1, 1, 14))
        long_px = radii_px * log_uniform(rng, 0.8, 2)
        outline_xy = np.column_stack(
            [x + long_px * np.cos(angles), centre_y[x] + off_px + radii_px * np.sin(angles)]
        )
        cv2.fillPoly(holes, [np.rint(8 * outline_xy).astype(np.int32)], 255, cv2.LINE_AA, 3)
        if darkness > 0.55 and abs(off_px) < radius_px and radius_px > 3:
            is_hidden |= np.abs(_COLUMNS - x) < 0.8 * long_px.mean()
    depth = darkness * (1 + rng.uniform(0, 0.25) * clouds(rng, SHAPE, 9, 2)).clip(0, 1.05)
    shade = float(np.median(surface[::8, ::8])) * (1 - depth)
    surface += (np.minimum(shade, surface) - surface) * (holes / np.float32(255))
    return is_hidden


def _paint_shadow(rng: Generator, surface: Floats, across: Floats, width_px: float) -> None:
    """The edge of a shadow, or of another surface, along the line or over it."""
    if rng.random() < 0.5:
        beyond = rng.choice([-1, 1]) * across - rng.normal(0, 1 + width_px) * (rng.random() < 0.6)
    else:
        lean = rng.normal(0, rng.choice([0.05, 1]))
        beyond = _ROWS - rng.normal(SHAPE[0] / 2, 15) + lean * (_COLUMNS - SHAPE[1] / 2)
    surface *= 1 - rng.uniform(0.1, 0.75) * (0.5 + beyond / log_uniform(rng, 1, 12)).clip(0, 1)


def _paint_lookalike(rng: Generator, surface: Floats, across: Floats) -> None:
    """What a network traces where nothing is open: sprayed paint, a streak or a pale line."""
    choice = rng.random()
    if choice < 0.45:
        paint = np.exp2(
            -(np.abs(2 * across / log_uniform(rng, 9, 80)) ** rng.uniform(2, 4)).clip(0, 30)
        )
        droplets = rng.uniform(0, 0.4) * blotches(rng, SHAPE, log_uniform(rng, 1.3, 4))
        surface *= 1 - rng.uniform(0.3, 0.85) * (paint * (1 + droplets * (1.3 - paint))).clip(0, 1)
    elif choice < 0.6:
        surface *= 1 + rng.uniform(0.1, 0.5) * _band(across, log_uniform(rng, 1, 12))


def expose(rng: Generator, canvas: Floats) -> Grey:
    """Blur, sharpen and compress as cameras do."""
    blur_px = rng.uniform(0.35, 1.05) if rng.random() < 0.75 else log_uniform(rng, 0.9, 2.6)
    # Defocus and shake spread a line with a flat top, so that it looks like a wider, paler one.
    power = 2 if rng.random() < 0.55 else rng.uniform(1.5, 6)
    weights = np.exp(-0.5 * np.abs(np.arange(-8, 9) / (blur_px * (power / 2) ** 0.5)) ** power)
    weights /= weights.sum()
    # A lens blurs the light itself. Resizing and noise reduction blur the grey levels.
    gamma = rng.uniform(1, 1.8) if rng.random() < 0.15 else 1
    light = cv2.pow(canvas.clip(0, 300).astype(np.float32), gamma)
    canvas = np.asarray(cv2.pow(cv2.sepFilter2D(light, -1, weights, weights), 1 / gamma))
    canvas += log_uniform(rng, 0.3, 6) * blotches(rng, canvas.shape, rng.choice([1, 1, 1.6, 2.5]))
    if rng.random() < 0.35:
        soft = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.8, 2))
        canvas += rng.uniform(0.2, 1.1) * (canvas - soft)
    photo: Grey = (canvas + 0.5).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        return photo
    jpeg = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 97))])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
