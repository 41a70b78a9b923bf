"""Things that are not cracks. Each function paints one onto a float RGB canvas, in place."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats
from cracktrace.research.synthetic import fittings, markings, seams, stains
from cracktrace.research.synthetic.layering import Painter
from cracktrace.research.synthetic.markings import INKS
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform
from cracktrace.research.synthetic.placement import (
    band_coverage,
    cover,
    distance_across,
    pick_built_angle,
    pick_place,
    pick_smooth_curve,
    relight,
)
from cracktrace.research.synthetic.strokes import Stroke, blend, draw, footprint


def paint_joint(rng: Generator, canvas: Floats) -> None:
    """A straight joint or formwork seam, at times repeated or crossed by another."""
    angle_rad = pick_built_angle(rng)
    width_px = log_uniform(rng, 1, 16)
    for turn_rad in (0, np.pi / 2)[: 1 + (rng.random() < 0.3)]:
        across_px = distance_across(rng, canvas, angle_rad + turn_rad)
        if rng.random() < 0.3:
            pitch_px = width_px * 3 + log_uniform(rng, 15, 200)
            across_px = (across_px + pitch_px / 2) % pitch_px - pitch_px / 2
        else:
            relight(canvas, 1 + rng.uniform(-0.15, 0.15) * np.clip(across_px, 0, 1))
        across_px += rng.uniform(0, 0.25 + width_px / 25) * blotches(rng, canvas.shape, 5)
        wear = np.clip(1 + rng.uniform(0, 0.5) * clouds(rng, canvas.shape, 30, 3), 0, 1.15)
        gain = -rng.uniform(0.12, 0.8) * band_coverage(across_px, width_px)
        if rng.random() < 0.5:
            gain += rng.uniform(0, 0.35) * band_coverage(across_px - width_px, width_px)
        relight(canvas, 1 + gain * wear)


def paint_moulding(rng: Generator, canvas: Floats) -> None:
    """A tooled groove, a chamfer or a formwork fin: straight bands of light, shade and dirt."""
    width_px = log_uniform(rng, 5, 50)
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    across_px += rng.uniform(0.1, 0.4 + width_px / 40) * clouds(rng, canvas.shape, 9, 3)
    shades = np.r_[0, np.repeat(rng.uniform(-0.65, 0.25, rng.integers(2, 6)), 2), 0]
    places_px = np.sort(rng.uniform(-0.5, 0.5, len(shades))) * width_px
    gain = np.interp(across_px, places_px, shades)
    dirt = 1 + rng.uniform(0.1, 0.5) * clouds(rng, canvas.shape, rng.uniform(4, 25), 3)
    relight(canvas, np.maximum(1 + gain * np.maximum(dirt, 0), 0.08))


def paint_grooves(rng: Generator, canvas: Floats) -> None:
    """Broom marks, board grain or machining: many fine lines that run one way."""
    side = int(np.hypot(*canvas.shape[:2])) + 2
    knots = rng.standard_normal((int(side / rng.uniform(1.5, 6)), rng.integers(3, 12)))
    streaks = cv2.resize(knots.astype(np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), np.degrees(pick_built_angle(rng)), 1)
    turn[:, 2] -= (side - np.array(canvas.shape[1::-1])) / 2
    streaks = cv2.warpAffine(streaks, turn, (canvas.shape[1], canvas.shape[0]))
    relight(canvas, 1 - rng.uniform(0.03, 0.14) * np.maximum(streaks, -0.5))


def paint_shadow(rng: Generator, canvas: Floats) -> None:
    """The shadow of foliage, of a pole or of a wall."""
    kind = rng.integers(3)
    if kind == 0:
        shade = clouds(rng, canvas.shape, log_uniform(rng, 20, 160), 3) > rng.uniform(-0.3, 0.8)
    else:
        across_px = distance_across(rng, canvas, rng.uniform(0, np.pi))
        shade = np.abs(across_px) < log_uniform(rng, 3, 40) if kind == 1 else across_px > 0
    soft = cv2.GaussianBlur(shade.astype(np.float32), (0, 0), log_uniform(rng, 0.8, 5))
    canvas *= 1 - soft[..., None] * rng.uniform(0.2, 0.7) * np.array([1, 0.97, 0.9], np.float32)


def paint_pores(rng: Generator, canvas: Floats) -> None:
    """Bugholes and tie holes: dark, compact and ragged."""
    holes = np.zeros(canvas.shape[:2], np.uint8)
    largest_px = log_uniform(rng, 3, 32)
    for _ in range(int(log_uniform(rng, 1, 200 / largest_px) * max(1, holes.size / 4e5))):
        angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
        radii_px = log_uniform(rng, 1, largest_px) * rng.uniform(0.7, 1.2, 10)
        outline = radii_px * (np.cos(angles) + 1j * rng.uniform(0.4, 1) * np.sin(angles))
        outline *= np.exp(1j * rng.uniform(0, np.pi))
        outline_xy = np.column_stack([outline.real, outline.imag]) + pick_place(rng, canvas)
        cv2.fillPoly(holes, [np.rint(outline_xy).astype(np.int32)], 1)
    depth = cv2.GaussianBlur(holes.astype(np.float32), (0, 0), rng.uniform(0.5, 1.2))
    depth *= np.clip(1 + rng.uniform(0, 0.4) * clouds(rng, canvas.shape, largest_px, 3), 0, 1.1)
    rim = np.maximum(np.roll(depth, 2, axis=0) - depth, 0)
    relight(canvas, 1 - rng.uniform(0.35, 0.9) * depth + rng.uniform(0, 0.3) * rim)


def paint_pen_mark(rng: Generator, canvas: Floats) -> None:
    """Pen, pencil, crayon or chalk: smooth lines of even width."""
    ink, width_px = INKS[rng.integers(len(INKS))], log_uniform(rng, 1.2, 9)
    grain = np.clip(0.8 + rng.uniform(0, 0.4) * blotches(rng, canvas.shape, 1.6), 0, 1)
    for _ in range(rng.integers(1, 4)):
        area = footprint(
            pick_smooth_curve(rng, canvas, width_px, rng.uniform(15, 90)), canvas.shape
        )
        blend(canvas, area.pixels, ink, area.coverage * grain[area.pixels] * rng.uniform(0.5, 1))


def paint_graffiti(rng: Generator, canvas: Floats) -> None:
    """Graffiti or a surveyor's mark: broad, smooth strokes with soft edges."""
    width_px = log_uniform(rng, 5, 75)
    paint: Floats = np.zeros(canvas.shape[:2], np.float32)
    for _ in range(rng.integers(1, 4)):
        line = pick_smooth_curve(rng, canvas, width_px, rng.uniform(40, 140) + width_px)
        cv2.polylines(paint, [line.points_xy.astype(np.int32)], False, 1, int(width_px))
    paint = cv2.GaussianBlur(paint, (0, 0), width_px * rng.uniform(0.04, 0.3))
    droplets = rng.uniform(0, 0.45) * blotches(rng, canvas.shape, log_uniform(rng, 1.3, 4))
    paint = paint * (rng.uniform(0.7, 1.3) + droplets * (1.3 - paint))
    colour = INKS[0] if rng.random() < 0.55 else rng.uniform(20, 220, 3)
    cover(canvas, colour, np.clip(paint, 0, 1))


def paint_writing(rng: Generator, canvas: Floats) -> None:
    """Letters and figures, as inspectors and builders leave them."""
    letters = np.zeros(canvas.shape[:2], np.uint8)
    text = "".join(rng.choice(list(string.ascii_letters + string.digits * 3), rng.integers(2, 7)))
    x, y = pick_place(rng, canvas).astype(int).tolist()
    font = int(rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX]))
    size = log_uniform(rng, 0.7, 4)
    cv2.putText(letters, text, (x - 60, y), font, size, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D((x, y), rng.uniform(-90, 90), 1)
    turned = cv2.warpAffine(letters, turn, (canvas.shape[1], canvas.shape[0]))
    cover(canvas, INKS[rng.integers(len(INKS))], turned / 255 * rng.uniform(0.5, 1))


def paint_chalk(rng: Generator, canvas: Floats) -> None:
    """A crumbly line of white, yellow or blue chalk."""
    width_px = log_uniform(rng, 3, 24)
    line = pick_smooth_curve(rng, canvas, width_px, rng.uniform(60, 200))
    trace = stains.spread_along([line], canvas.shape, width_px / 2)
    crumbs = clouds(rng, canvas.shape, rng.uniform(2, 6), 2) + rng.uniform(-0.6, 0.8)
    colour = np.array([(225, 225, 220), (205, 190, 60), (110, 140, 205)], np.float32)
    cover(canvas, colour[rng.integers(3)], trace * crumbs.clip(0, 1) * rng.uniform(0.3, 0.9))


def paint_cable(rng: Generator, canvas: Floats) -> None:
    """A cable, hose or pipe with its highlight and its shadow."""
    width_px = log_uniform(rng, 2, 22)
    line = pick_smooth_curve(rng, canvas, width_px, rng.uniform(120, 400))
    cast = Stroke(line.points_xy + rng.normal(0, 1 + width_px / 2, 2), line.width_px)
    area = footprint(cast, canvas.shape)
    blend(canvas, area.pixels, np.zeros(3), area.coverage * rng.uniform(0, 0.5))
    colour = np.full(3, log_uniform(rng, 12, 200))
    draw(canvas, line, colour)
    gleam = Stroke(line.points_xy - width_px / 8, line.width_px / 4)
    draw(canvas, gleam, colour + rng.uniform(0, 70))


def paint_dark_region(rng: Generator, canvas: Floats) -> None:
    """An opening, a wet patch or an oil stain: dark, but not a line."""
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    if rng.random() < 0.5:
        inside_px = np.minimum(across_px, distance_across(rng, canvas, pick_built_angle(rng)) + 60)
        inside_px += rng.uniform(0, 10) * (rng.random() < 0.5) * clouds(rng, canvas.shape, 40)
    else:
        along_px = distance_across(rng, canvas, rng.uniform(0, np.pi))
        inside_px = rng.uniform(25, 80) - np.hypot(across_px, along_px).clip(max=500)
        inside_px += 8 * clouds(rng, canvas.shape, 30)
    depth = np.clip(inside_px / log_uniform(rng, 1, 10), 0, 1)
    relight(canvas, 1 - rng.uniform(0.4, 0.97) * depth)


def paint_object_edge(rng: Generator, canvas: Floats) -> None:
    """The straight edge of a beam, a sign or the sky, with the dark gap along it."""
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    gap = np.exp(-((across_px / log_uniform(rng, 1, 10)) ** 2))
    relight(canvas, 1 - rng.uniform(0, 0.85) * gap)
    colour = rng.uniform(40, 235) * (1 + rng.uniform(-0.15, 0.15, 3))
    face = colour * (1 + 0.04 * clouds(rng, canvas.shape, 50))[..., None]
    inside_px = np.minimum(across_px, log_uniform(rng, 20, 600) - across_px)
    cover(canvas, face, np.clip(inside_px, 0, 1))


def paint_other_surface(rng: Generator, canvas: Floats, other: Floats) -> None:
    """Another material beyond a straight edge, often with a dark gap between the two."""
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    across_px += rng.uniform(0, 0.8) * clouds(rng, canvas.shape, 12, 2)
    cover(canvas, other * log_uniform(rng, 0.35, 1.1), np.clip(across_px, 0, 1))
    gap = np.exp(-((across_px / log_uniform(rng, 1, 9)) ** 2))
    relight(canvas, 1 - max(0, rng.uniform(-0.4, 0.9)) * gap)


def paint_road_marking(rng: Generator, canvas: Floats) -> None:
    """A worn white or yellow stripe."""
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    across_px += rng.uniform(0, 1.5) * clouds(rng, canvas.shape, 8, 2)
    left = np.clip(rng.uniform(1, 4) + 1.5 * clouds(rng, canvas.shape, 7, 2), 0, 1)
    paint = np.array([225, 215, rng.choice([215, 70])], np.float32)
    cover(
        canvas,
        paint,
        band_coverage(across_px, log_uniform(rng, 10, 100)) * left * rng.uniform(0.5, 1),
    )


def paint_run_off(rng: Generator, canvas: Floats) -> None:
    """Soft streaks of dirt or rust that water has left."""
    streaks: Floats = np.zeros(canvas.shape[:2], np.float32)
    for _ in range(rng.integers(1, 7)):
        x, y = pick_place(rng, canvas).astype(int).tolist()
        end = (x + int(rng.normal(0, 6)), y + int(rng.uniform(40, 300)))
        cv2.line(streaks, (x, y - 60), end, rng.uniform(0.4, 1), int(log_uniform(rng, 2, 18)))
    streaks = cv2.GaussianBlur(streaks, (0, 0), rng.uniform(1.5, 4))
    streaks *= np.clip(0.8 + 0.3 * clouds(rng, canvas.shape, 15, 3), 0, 1)
    rust = 1 - rng.uniform(0, 0.6) * np.array([1, 0.4, 0], np.float32)
    canvas *= 1 - rng.uniform(0.2, 0.65) * streaks[..., None] * rust


def paint_scratches(rng: Generator, canvas: Floats) -> None:
    """Scuffs and tool marks: fine, nearly straight, and more often light than dark."""
    for _ in range(rng.integers(1, 7)):
        start_xy, heading = pick_place(rng, canvas), rng.uniform(0, 2 * np.pi)
        headings = heading + np.linspace(0, rng.normal(0, 0.25), int(log_uniform(rng, 30, 300)))
        line_xy = start_xy + np.cumsum(
            np.column_stack([np.cos(headings), np.sin(headings)]), axis=0
        )
        area = footprint(Stroke.through(line_xy, log_uniform(rng, 0.7, 3)), canvas.shape)
        canvas[area.pixels] *= (1 + rng.uniform(-0.3, 0.5) * area.coverage)[:, None]


def paint_plants(rng: Generator, canvas: Floats) -> None:
    """Tufts of grass, or fallen twigs and needles, with their shadows."""
    colour = rng.uniform(40, 150) * np.array([rng.uniform(0.6, 1.25), 1, rng.uniform(0.35, 0.7)])
    root_xy, spread_px = pick_place(rng, canvas), log_uniform(rng, 4, 90)
    for _ in range(int(log_uniform(rng, 2, 22))):
        turn_rad = np.linspace(0, rng.normal(0, 0.6), int(log_uniform(rng, 20, 130)))
        headings = rng.uniform(0, 2 * np.pi) + turn_rad
        steps_xy = np.column_stack([np.cos(headings), np.sin(headings)])
        line_xy = root_xy + rng.normal(0, spread_px, 2) + np.cumsum(steps_xy, axis=0)
        width_px = log_uniform(rng, 1, 4)
        cast = footprint(Stroke.through(line_xy + np.array([2, 3]), width_px), canvas.shape)
        blend(canvas, cast.pixels, np.zeros(3), cast.coverage * 0.35)
        draw(canvas, Stroke.through(line_xy, width_px), colour * rng.uniform(0.6, 1.4))


_SHARES: dict[Painter, float] = {
    paint_joint: 0.19,
    paint_moulding: 0.11,
    paint_grooves: 0.04,
    paint_shadow: 0.08,
    paint_pores: 0.1,
    paint_scratches: 0.05,
    paint_pen_mark: 0.06,
    paint_graffiti: 0.09,
    paint_writing: 0.04,
    paint_cable: 0.05,
    paint_dark_region: 0.05,
    paint_object_edge: 0.07,
    paint_road_marking: 0.03,
    paint_run_off: 0.05,
    paint_plants: 0.04,
    paint_chalk: 0.04,
    fittings.paint_formwork_fin: 0.16,
    fittings.paint_beam_shadow: 0.1,
    fittings.paint_round_hole: 0.08,
    fittings.paint_plate: 0.06,
    fittings.paint_scale: 0.09,
    fittings.paint_silhouette: 0.08,
    markings.paint_handwriting: 0.12,
    markings.paint_marker: 0.1,
    seams.paint_seams: 0.18,
    seams.paint_outline: 0.13,
    stains.paint_streak: 0.07,
    stains.paint_patches: 0.08,
    stains.paint_grime: 0.08,
}


def pick_distractor(rng: Generator) -> Painter:
    """Pick a painter at random, those of the usual false alarms most often."""
    shares = np.array(list(_SHARES.values()))
    return list(_SHARES)[rng.choice(len(shares), p=shares / shares.sum())]
