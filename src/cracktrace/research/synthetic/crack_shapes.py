"""Where a rendered crack runs, and how wide it is."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import Voronoi

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import resample, tangents
from cracktrace.research.synthetic.noise import log_uniform, wave
from cracktrace.research.synthetic.placement import pick_built_angle
from cracktrace.research.synthetic.strokes import Stroke


def grow_line(
    rng: Generator,
    start_xy: Floats,
    heading_rad: float,
    length_px: float,
    *,
    grain_px: float,
    smooth: bool = False,
) -> Floats:
    """Walk roughly along a heading, turning aside at every scale from ``grain_px`` up."""
    count = max(4, int(length_px))
    roughness = rng.uniform(0.14, 0.45) if smooth else rng.uniform(0.35, 1.2)
    heading = np.full(count, float(heading_rad))
    for period, turn_rad in ((1, 0.45), (3, 0.4), (9, 0.3), (30, 0.25)):
        heading += roughness * turn_rad * wave(rng, count, grain_px * period)
    steps_xy = np.column_stack([np.cos(heading), np.sin(heading)])
    return np.asarray(start_xy + np.cumsum(steps_xy, axis=0) - steps_xy[0])


def open_crack(
    rng: Generator, points_xy: Floats, width_px: float, *, tapers: tuple[bool, bool]
) -> Stroke:
    """Give a line a width that swells and pinches, and closes towards the chosen ends."""
    count = len(points_xy)
    swell = rng.uniform(0.05, 0.35) * wave(rng, count, rng.uniform(30, 120))
    swell += rng.uniform(0.05, 0.3) * wave(rng, count, 3 + width_px * rng.uniform(0.6, 2))
    widths_px = width_px * np.exp(np.clip(swell, -1, 0.8))
    closing = np.minimum(1, 0.25 + np.arange(count) / (15 + 6 * width_px))
    if tapers[0]:
        widths_px *= closing
    if tapers[1]:
        widths_px *= closing[::-1]
    return Stroke(points_xy, np.maximum(widths_px, 0.5))


def roughen(rng: Generator, corners_xy: Floats, amount_px: float) -> Floats:
    """Make a path of straight pieces, such as a run of mortar joints, ragged."""
    points_xy = resample(corners_xy)
    for period in (4, 14):
        for axis in (0, 1):
            points_xy[:, axis] += amount_px * period / 14 * wave(rng, len(points_xy), period)
    return resample(points_xy)


def grow_crack_network(rng: Generator, shape: tuple[int, ...], width_px: float) -> list[Stroke]:
    """Return a crack that crosses the picture or ends in it, followed by its branches."""
    size_px = max(shape[:2])
    grain_px = log_uniform(rng, 2, 12) + 0.35 * width_px
    heading_rad = rng.uniform(0, 2 * np.pi)
    middle_xy = rng.uniform(0.15, 0.85, 2) * (shape[1], shape[0])
    length_px = size_px * (2.0 if rng.random() < 0.7 else rng.uniform(0.35, 1.2))
    line_xy = grow_line(rng, np.zeros(2), heading_rad, length_px, grain_px=grain_px)
    line_xy += middle_xy - line_xy[len(line_xy) // 2]
    strokes = [open_crack(rng, line_xy, width_px, tapers=(True, True))]

    for _ in range(rng.choice([0, 1, 2, 3, 7], p=[0.45, 0.25, 0.15, 0.1, 0.05])):
        parent = strokes[rng.integers(len(strokes))]
        fork = int(len(parent.points_xy) * rng.uniform(0.25, 0.75))
        turn_rad = rng.choice([-1, 1]) * rng.uniform(0.4, 1.7) + np.pi * rng.integers(2)
        line_xy = grow_line(
            rng,
            parent.points_xy[fork],
            heading_rad + turn_rad,
            size_px * rng.uniform(0.15, 0.9),
            grain_px=grain_px,
        )
        branch_px = max(0.8, parent.width_px[fork] * rng.uniform(0.25, 0.9))
        strokes.append(open_crack(rng, line_xy, branch_px, tapers=(False, True)))
    return strokes


def stagger(rng: Generator, crack: Stroke) -> list[Stroke]:
    """Break a crack into pieces whose tapering ends pass each other."""
    across_xy = tangents(crack.points_xy, 30)[:, ::-1] * (-1, 1)
    width_px, pieces, start = float(np.median(crack.width_px)), [], 0
    while start < len(crack.points_xy) - 20:
        stop = start + int(log_uniform(rng, 50, 300))
        own = slice(max(0, start - int(rng.uniform(0, 30))), stop)
        line_xy = crack.points_xy[own]
        aside_px = np.linspace(-1, 1, len(line_xy)) * (width_px + rng.uniform(1, 7))
        line_xy = line_xy + aside_px[:, None] * across_xy[own]
        pieces.append(open_crack(rng, line_xy, width_px, tapers=(True, True)))
        start = stop
    return pieces or [crack]


def foreshorten(strokes: list[Stroke], share: float) -> list[Stroke]:
    """Flatten a network towards its first crack's chord, as a road is seen from a vehicle."""
    main_xy = strokes[0].points_xy
    across_xy = (main_xy[-1] - main_xy[0])[::-1] * (-1, 1)
    across_xy /= max(float(np.hypot(*across_xy)), 1)
    middle_xy, flattened = main_xy[len(main_xy) // 2], []
    for stroke in strokes:
        aside_xy = np.outer((stroke.points_xy - middle_xy) @ across_xy, across_xy)
        flattened.append(Stroke(stroke.points_xy - (1 - share) * aside_xy, stroke.width_px))
    return flattened


def grow_lone_crack(
    rng: Generator, shape: tuple[int, ...], width_px: float, length_px: float, *, smooth: bool
) -> Stroke:
    """Return a crack without branches that closes towards both ends."""
    grain_px = log_uniform(rng, 2, 7) + 0.35 * width_px
    line_xy = grow_line(
        rng, np.zeros(2), pick_built_angle(rng), length_px, grain_px=grain_px, smooth=smooth
    )
    line_xy += rng.uniform(0.2, 0.8, 2) * (shape[1], shape[0]) - line_xy[len(line_xy) // 2]
    stroke = open_crack(rng, line_xy, width_px, tapers=(True, True))
    if not smooth:
        return stroke
    return Stroke(line_xy, stroke.width_px + rng.uniform(0, 0.8) * (width_px - stroke.width_px))


def grow_arc(rng: Generator, shape: tuple[int, ...], length_px: float) -> Floats:
    """Return the course of a crack in glaze or steel, which has no grain to turn it aside."""
    count = int(length_px)
    bend = log_uniform(rng, 0.01, 0.5) * wave(rng, count, log_uniform(rng, 150, 700))
    heading = pick_built_angle(rng) + bend + rng.uniform(0, 0.05) * wave(rng, count, 25)
    line_xy = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    return np.asarray(line_xy + rng.uniform(0.2, 0.8, 2) * shape[1::-1] - line_xy[count // 2])


def grow_crack_pattern(rng: Generator, shape: tuple[int, ...], width_px: float) -> list[Stroke]:
    """Return the walls of cells, as fatigue and shrinkage leave them."""
    size_px = max(shape[:2])
    cell_px = max(log_uniform(rng, 50, 280), 14 * width_px)
    centres = np.indices((7, 7)).reshape(2, -1).T - 3 + rng.uniform(-0.45, 0.45, (49, 2))
    cells = Voronoi(centres * cell_px + size_px / 2)
    strokes = []
    for ridge in cells.ridge_vertices:
        ends_xy = cells.vertices[ridge]
        is_seen = (
            min(ridge) >= 0 and np.abs(ends_xy - size_px / 2).max(axis=1).min() < 0.6 * size_px
        )
        if is_seen and 8 < np.hypot(*np.ptp(ends_xy, axis=0)) < size_px and rng.random() < 0.85:
            line_xy = roughen(rng, ends_xy, rng.uniform(1, 2.5))
            own_px = max(0.9, width_px * rng.uniform(0.5, 1.1))
            strokes.append(open_crack(rng, line_xy, own_px, tapers=(False, False)))
    return strokes or grow_crack_network(rng, shape, width_px)
