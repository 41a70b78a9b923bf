"""Whether a patch of a photo is sharp. Noise must not count as detail."""

from functools import lru_cache

import cv2
import numpy as np
from scipy import fft, ndimage

from cracktrace.core.arrays import Floats, Grey, Ints
from cracktrace.core.medians import median

_MIN_SIDE_PX = 40
# Bands of spatial frequency, in cycles per pixel: two coarse ones, a gap, and three fine ones.
# Noise is as strong in each of those, whereas detail falls off.
_BAND_EDGES = (0.015, 0.03, 0.05, 0.12, 0.17, 0.24, 0.33)
_SECTORS = 16
# More power than noise of seven grey levels has is fine grain on the surface.
_MAX_NOISE_POWER = 50
# JPEG weakens the finest band's noise, least of all along the rows and columns.
_JPEG_LOSS = 1.5
# Rounding to whole grey levels draws contours on a smooth surface.
_ROUNDING_POWER = 0.3
# The edges of JPEG's blocks are lines too, but fainter than this.
_JPEG_BLOCK_POWER = 20
# The share of the coarse power that a sharp surface has in the first fine band, over the noise.
_MIN_FINE_SHARE, _MIN_FINE_SHARE_OF_LINES = 0.007, 0.05
# Shake keeps the detail across it, and lets as much through along it as a soft photo has. So
# that share, times the weakest direction's detail over the strongest's, must reach this too.
_MIN_EVEN_SHARE = 0.002
# An edge that stands this far above the mean slope is neither noise nor texture.
_MIN_PROMINENCE = 20
# Noise alone reaches this many times its mean slope.
_NOISE_PEAK = 4
# Further blur flattens a sharp edge by a factor of 2 or more, and one blurred by 3 px by 1.3.
_MIN_FLATTENING = 1.6
# Along a straight line there is no edge to judge.
_MIN_SLOPE_SHARE = 0.1
# Blocks of 16 px keep a sixteenth of the spread of pure grain.
_MAX_COARSE_SHARE = 0.1
_TURNS = np.linspace(0, np.pi, 8, endpoint=False, dtype=np.float32)
_HEADINGS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


def has_sharp_texture(patch: Grey) -> bool:
    """Look for fine detail above the noise in every direction, since shake blurs along one."""
    if min(patch.shape) < _MIN_SIDE_PX:
        return True
    window, bins, counts = _spectrum_layout(patch.shape)
    spectrum = fft.rfft2((patch - np.float32(cv2.mean(patch)[0])) * window)
    power = spectrum.real**2 + spectrum.imag**2
    means = (np.bincount(bins, power.ravel(), len(counts)) / counts).reshape(-1, _SECTORS)
    broad = ndimage.uniform_filter1d(means, 5, mode="wrap")
    noise = np.minimum(broad[5], min(_JPEG_LOSS * broad[6].max(), _MAX_NOISE_POWER))
    coarse = np.sqrt(broad[1] * broad[2])
    # A joint or a crack raises the coarse power across it alone.
    coarse = np.minimum(coarse, median(coarse))
    fine = broad[4] - noise
    if fine.min() > _ROUNDING_POWER:
        # A straight joint fills a sector or two, and shaken texture three or more.
        strongest = ndimage.minimum_filter1d(means[4], 3, mode="wrap").max() - median(noise)
        least_share = max(_MIN_FINE_SHARE, _MIN_EVEN_SHARE * strongest / fine.min())
        if (fine > least_share * coarse).all():
            return True
    # Tiles may show nothing but their joints, which shake would not leave sharp both ways.
    lines = ndimage.uniform_filter1d(means[4], 3, mode="wrap") - 2 * median(noise)
    is_clear = lines > max(_MIN_FINE_SHARE_OF_LINES * median(coarse), _JPEG_BLOCK_POWER)
    return bool((is_clear & np.roll(is_clear, _SECTORS // 2)).any())


def has_sharp_edges(patch: Grey) -> bool:
    """Judge a surface without texture, such as paint, by the lines and marks on it."""
    fine, coarse = (_slopes(patch, blur_px) for blur_px in (0.8, 2.5))
    steepest, flattened = fine.max(axis=1), coarse.max(axis=1)
    background = max(float(fine.mean(axis=1).min()), 0.1)
    is_sharp = steepest - _NOISE_PEAK * background > _MIN_FLATTENING * flattened
    is_judged = flattened >= max(_MIN_SLOPE_SHARE * flattened.max(), background)
    return bool(steepest.max() > _MIN_PROMINENCE * background and is_sharp[is_judged].all())


def is_even_grain(patch: Grey) -> bool:
    """Say whether there is grain and nothing coarser, as on paint. Blur leaves the reverse."""
    blocks = cv2.resize(
        patch.astype(np.float32), None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA
    )
    return bool(blocks.std() < _MAX_COARSE_SHARE * patch.std())


def _slopes(patch: Grey, blur_px: float) -> Floats:
    """Return (directions, pixels) absolute slopes, in grey levels per pixel."""
    smooth = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), blur_px)
    down, right = smooth[5:-3, 4:-4] - smooth[3:-5, 4:-4], smooth[4:-4, 5:-3] - smooth[4:-4, 3:-5]
    return np.asarray(np.abs(_HEADINGS / 2 @ np.array([right.ravel(), down.ravel()])))


@lru_cache(maxsize=4)
def _spectrum_layout(shape: tuple[int, ...]) -> tuple[Floats, Ints, Ints]:
    """Return a window that keeps white noise's power, each frequency's bin, and the bins' sizes."""
    window = np.outer(np.hanning(shape[0]), np.hanning(shape[1])).astype(np.float32)
    down, right = np.meshgrid(fft.fftfreq(shape[0]), fft.rfftfreq(shape[1]), indexing="ij")
    sectors = np.rint(np.arctan2(down, right) / np.pi * _SECTORS).astype(int) % _SECTORS
    bins = (np.digitize(np.hypot(down, right), _BAND_EDGES) * _SECTORS + sectors).ravel()
    return window / np.linalg.norm(window), bins, np.maximum(np.bincount(bins), 1)
