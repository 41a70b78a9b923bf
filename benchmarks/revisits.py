"""Real photos as another visit would have taken them, with and without a known change."""

from itertools import product

import cv2
import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.homography import lands_inside, magnification, transform
from cracktrace.core.polylines import pixels_under, resample, tangents
from cracktrace.geometry.chains import chain_branches
from cracktrace.research.synthetic.crack_shapes import grow_line, open_crack
from cracktrace.research.synthetic.strokes import footprint
from cracktrace.research.synthetic.tilted_view import view_homography

CHORD_PX = 140


def revisit(rng, rgb):
    """Tilt by 5 to 20 degrees, turn, zoom, relight, soften and add noise. Return the view too."""
    height, width, _ = rgb.shape
    view = view_homography(
        rgb.shape,
        rgb.shape,
        zoom=np.exp(rng.uniform(-0.3, 0.25)),
        tilt_deg=rng.uniform(5, 20),
        towards_deg=rng.uniform(0, 360),
        roll_deg=rng.uniform(-10, 10),
    )
    zoom = magnification(view, np.array([[width / 2, height / 2]]))[0]
    rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.3, 0.8) / min(zoom, 1))
    seen = cv2.warpPerspective(rgb, view, (width, height), None, cv2.INTER_CUBIC, 0, (110,) * 3)
    tones = 255 * np.linspace(0, 1, 256)[:, None] ** rng.uniform(0.7, 1.4)
    tones = (tones * rng.uniform(0.9, 1.1, 3)).clip(0, 255).astype(np.uint8)
    light = rng.uniform(0.7, 1.15, (3, 4)).astype(np.float32)
    light = cv2.resize(light, (width // 8, height // 8), interpolation=cv2.INTER_CUBIC)
    # The soft edge of a shadow crosses it.
    y, x = np.indices(light.shape) - rng.uniform(0.2, 0.8, 2)[:, None, None] * light.shape[0]
    turn = rng.uniform(0, 2 * np.pi)
    light *= 1 - 0.3 * np.clip((x * np.cos(turn) + y * np.sin(turn)) / 3, 0, 1)
    light = cv2.resize(light, (width, height))[..., None]
    noise = 1.5 * rng.standard_normal((height, width, 1), np.float32)
    return cv2.convertScaleAbs(cv2.LUT(seen, tones[None]) * light + noise), view


def list_lines(photo, label):
    """Return a photo's traced lines that lie on its label, the longest first."""
    near = cv2.dilate(label.view(np.uint8), np.ones((17, 17), np.uint8))
    lines = []
    for crack in photo.assessment.sound_cracks:
        branches = [branch.points_xy for branch in crack.branches]
        for chain in chain_branches(branches):
            line_xy = resample(np.concatenate([branches[one][::step] for one, step in chain]))
            if near[pixels_under(line_xy, near.shape)].mean() > 0.7:
                lines.append((crack, line_xy))
    return sorted(lines, key=lambda one: -len(one[1]))


def join_pieces(lines):
    """Return the longest line, with the pieces that carry it on beyond gaps in its tracing."""
    whole_xy, *pieces = (line_xy for _, line_xy in lines if len(line_xy) > 100)
    for _ in pieces:
        for piece_xy, step, turn in product(pieces, (1, -1), (1, -1)):
            start_xy, end_xy = whole_xy[::turn][[0, -1]]
            along = (end_xy - start_xy) / np.hypot(*(end_xy - start_xy))
            gap_xy, chord_xy = np.diff([end_xy, *piece_xy[::step][[0, -1]]], axis=0)
            is_next = np.hypot(*gap_xy) < min(500, 1.5 * (gap_xy @ along) + 60)
            if is_next and chord_xy @ along > 0.7 * len(piece_xy):
                whole_xy = resample(np.vstack([whole_xy[::turn], piece_xy[::step]]))
    return whole_xy


def follow_label(label):
    """Return a line down the middle of a label that holds one crack, across any gap in it."""
    pixels_xy = np.argwhere(label)[:, ::-1]
    axis = np.linalg.eigh(np.cov(pixels_xy.T))[1][:, 1]
    steps = (pixels_xy @ axis // 12).astype(int)
    return resample(np.array([pixels_xy[steps == step].mean(axis=0) for step in np.unique(steps)]))


def share_across(line_xy):
    """A bank that moves square to a crack's chord opens it by less where the crack turns aside."""
    chord = line_xy[-1] - line_xy[0]
    return float(np.mean(tangents(line_xy, CHORD_PX) @ chord / np.hypot(*chord)))


def grow_clear(rng, starts, label):
    """Return a line of 100 to 250 px from the first of these starts that leads clear of a label."""
    near = cv2.dilate(label.view(np.uint8), np.ones((31, 31), np.uint8))
    for start_xy, heading_rad in starts:
        line_xy = grow_line(rng, start_xy, heading_rad, rng.uniform(100, 250), grain_px=5)
        is_inside = lands_inside(np.eye(3), line_xy, label.shape[::-1], min(label.shape) / 8)
        if is_inside.all() and not near[pixels_under(line_xy[35:], near.shape)].any():
            return line_xy
    return None


def paint_crack(rng, rgb, line_xy, *, is_lone):
    """Paint a crack of 1.5 to 3 px that takes 45 to 70% of the light."""
    stroke = open_crack(rng, line_xy, rng.uniform(1.5, 3), tapers=(is_lone, True))
    area, cover = footprint(stroke, rgb.shape), np.zeros(rgb.shape[:2], np.float32)
    cover[area.pixels] = area.coverage * rng.uniform(0.45, 0.7)
    cover = cv2.GaussianBlur(cover, (0, 0), 0.7)
    pixels = np.nonzero(cover)
    rgb[pixels] = rgb[pixels] * (1 - cover[pixels])[:, None]


def erase_crack(rgb, line_xy, label):
    """Cover a piece of a crack and its stain with the surface beside i."""
    inside_px = cv2.distanceTransform(label.view(np.uint8), cv2.DIST_L2, 3)
    width_px = 2 * np.percentile(inside_px[pixels_under(line_xy, label.shape)], 80) + 12
    cover = np.zeros(rgb.shape[:2], np.float32)
    cv2.polylines(cover, [np.rint(line_xy).astype(np.int32)], False, 1, round(width_px))
    chord = line_xy[-1] - line_xy[0]
    across = chord[::-1] * (-1, 1) / np.hypot(*chord)
    shift = np.rint(across * (np.ptp(line_xy @ across) + width_px + 20)).astype(int)
    beside = np.roll(rgb, shift[::-1], axis=(0, 1))
    banks = np.nonzero(cv2.dilate(cover, np.ones((9, 9))) > cover)
    gain = np.median(rgb[banks], axis=0) / np.median(beside[banks], axis=0)
    cover = cv2.GaussianBlur(cover, (0, 0), 1)
    pixels = np.nonzero(cover)
    rgb[pixels] = (
        rgb[pixels] + cover[pixels][:, None] * (gain * beside[pixels] - rgb[pixels])
    ).clip(0, 255)


def share_marked(comparison, line_xy, view, kinds=("new",)):
    """Return the crack whose marks of these kinds cover most of a line, and how much."""
    best = (None, 0.0)
    for change in comparison.changes:
        lines = [resample(np.array(m.points_xy)) for m in change.marks if m.kind in kinds]
        if lines:
            apart_px = KDTree(np.concatenate(lines)).query(transform(view, line_xy))[0]
            best = max(best, (change, np.mean(apart_px < 10)), key=lambda one: one[1])
    return best
