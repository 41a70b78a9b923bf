"""Finding near-duplicate photos: resized, saved again, relit, mirrored or turned.

A perceptual hash proposes pairs, without comparing every photo with every other, and the
photos' fine texture confirms them. Two different photos of a straight joint hash alike.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dctn

from cracktrace.core.arrays import Floats, Grey, Ints, Rgb

THUMBNAIL_PX = 48

_HASH_SIDE = 12
# Photos are compared if they agree on all the bits of any band: a random choice of the hash's.
_BANDS, _BAND_BITS = 64, 20
# Where many photos share a band, each is compared with only this many of them.
_PARTNERS_PER_BAND = 2
_MAX_DIFFERING_SHARE = 0.22
_MIN_LIKENESS = 0.8
_MIN_CONTRAST_LEVELS = 2
_PHOTOS_AT_ONCE = 4096


def make_thumbnail(rgb: Rgb) -> Grey:
    """Return a small grey square, stretched to full contrast; all 0 for a photo that is blank."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    size = (THUMBNAIL_PX, THUMBNAIL_PX)
    # Two steps keep the fractions of a grey level, which are all that plain concrete has.
    larger = cv2.resize(grey, (4 * THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
    small = cv2.resize(larger.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    if np.ptp(small) < _MIN_CONTRAST_LEVELS:
        return np.zeros(size, np.uint8)
    return np.asarray(np.rint((small - small.min()) * (255 / np.ptp(small))), np.uint8)


def find_near_duplicates(thumbnails: Grey) -> Iterator[tuple[int, int]]:
    """Yield enough pairs of (N, S, S) thumbnails to connect each set of near-duplicates."""
    usable = np.flatnonzero(thumbnails.any(axis=(1, 2)))
    if len(usable) < 2:
        return
    hashes = np.concatenate(
        [
            _hashes(thumbnails[part])
            for part in np.array_split(usable, len(usable) // _PHOTOS_AT_ONCE + 1)
        ]
    )
    joined = DisjointSet(range(len(thumbnails)))
    for first, second, turn in _candidates(hashes).tolist():
        first, second = int(usable[first]), int(usable[second])
        if not joined.connected(first, second) and (
            measure_likeness(thumbnails[first], _turn(thumbnails[second], turn)) >= _MIN_LIKENESS
        ):
            joined.merge(first, second)
            yield first, second


def measure_likeness(first: Grey, second: Grey) -> float:
    """Correlate two thumbnails' texture, allowing for a slightly different crop."""
    one, other = first.astype(np.float32), second.astype(np.float32)
    texture = _texture(one)
    as_they_are = _correlation(texture, _texture(other))
    if as_they_are >= _MIN_LIKENESS:
        return as_they_are
    try:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)
        start = np.eye(2, 3, dtype=np.float32)
        _, warp = cv2.findTransformECC(one, other, start, cv2.MOTION_AFFINE, stop, None, 3)  # type: ignore[call-overload]
    except cv2.error:  # They have too little in common to be lined up.
        return as_they_are
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(other, warp, one.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return _correlation(texture, _texture(moved))


def _texture(levels: Floats) -> Floats:
    """Level the contrast, so that one strong line counts no more than the grain around it."""
    detail = cv2.GaussianBlur(levels, (0, 0), 0.6) - cv2.GaussianBlur(levels, (0, 0), 1.3)
    strength = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 3))
    return np.asarray(detail / (strength + 0.5))[2:-2, 2:-2].ravel()


def _correlation(one: Floats, other: Floats) -> float:
    return float(one @ other / max(float(np.sqrt((one @ one) * (other @ other))), 1e-9))


def _turn(squares: Floats, turn: int) -> Floats:
    """Apply one of a square's eight flips and quarter turns to the last two axes."""
    squares = squares[..., :: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return squares.swapaxes(-1, -2) if turn & 4 else squares


def _hashes(thumbnails: Grey) -> Ints:
    """Return (N, 8, bits): the signs of the lowest frequencies, for each turn of each photo."""
    turns = [
        dctn(_turn(thumbnails, turn).astype(np.float32), axes=(1, 2))[:, :_HASH_SIDE, :_HASH_SIDE]
        for turn in range(8)
    ]
    return np.stack(turns, axis=1).reshape(len(thumbnails), 8, -1)[..., 1:] > 0


def _candidates(hashes: Ints) -> Ints:
    """Return rows of a photo, another photo and that one's turn, the closest hashes first."""
    count, _, bits = hashes.shape
    rng = np.random.default_rng(0)
    by_bit = np.ascontiguousarray(hashes.reshape(-1, bits).T)
    packed = np.packbits(hashes, axis=-1).reshape(8 * count, -1)
    found = []
    # More photos take longer bands, which keeps chance agreements per photo few.
    band_bits = min(_BAND_BITS, max(10, count.bit_length() + 5))
    for _ in range(_BANDS):
        keys = np.zeros(8 * count, np.int32)
        for bit in rng.choice(bits, band_bits, replace=False):
            keys = 2 * keys + by_bit[bit]
        shuffled = rng.permutation(count)
        order = shuffled[np.argsort(keys[::8][shuffled], kind="stable")]
        sizes = np.bincount(keys[::8], minlength=2**band_bits)
        starts = np.cumsum(sizes) - sizes
        for rank in range(_PARTNERS_PER_BAND):
            rows = np.flatnonzero(sizes[keys] > rank)
            partners = order[starts[keys[rows]] + rank]
            differing = np.bitwise_count(packed[rows] ^ packed[8 * partners]).sum(axis=1)
            is_close = (differing <= _MAX_DIFFERING_SHARE * bits) & (partners != rows // 8)
            found.append(
                np.column_stack([differing.astype(int), partners, *divmod(rows, 8)])[is_close]
            )
    return np.unique(np.concatenate(found), axis=0)[:, 1:]
