"""From deep samples to 8 bits. Photos and mosaics share the rule."""

import numpy as np

from cracktrace.core.arrays import Floats, Grey

_FULL_SCALE = 2**16 - 1
# Cameras store 10, 12 or 14 bits in 16-bit files without saying so, and programs any range.
_SENSOR_SCALES = (2**10 - 1, 2**12 - 1, 2**14 - 1)
_MIN_SENSOR_SHARE = 0.98
# A picture that would be dimmer than this on the full scale has a range of its own.
_MIN_EXPOSURE = 0.7
# Values this far over the 99th percentile are hot pixels or glints.
_OUTLIER = 1.25
# A plain wall has no highlights, and must come out grey and not white.
_WHITE_OVER_MEDIAN = 1.5
_ENOUGH_SAMPLES = 20_000


def white_level(samples: Floats) -> float:
    """Return the value that is shown as white, in a picture or in a sample of its values."""
    if samples.dtype == np.uint8:
        return 255
    if samples.dtype == bool:
        return 1
    step = max(1, samples.size // _ENOUGH_SAMPLES) | 1
    values = samples.flat[::step]
    # The ends of the range are borders, no-data or clipped, and say nothing of the rest.
    values = values[(values > 0) & (values != _FULL_SCALE) & np.isfinite(values)]
    if not values.size:
        values = np.array([np.nanmax(samples, initial=0)])
    median, bright = np.percentile(values, [50, 99])
    limit = _OUTLIER * float(bright)
    peak = float(samples.max())
    if not peak <= limit:
        peak = float(samples.max(initial=0, where=samples <= limit))
    if samples.dtype.kind == "f" and peak < 2:  # Resampling leaves 0-1 images a little over 1.
        return 1
    if peak < 256:
        return 255
    for scale in _SENSOR_SCALES:
        if _MIN_SENSOR_SHARE * scale <= peak <= scale:
            return scale
    own = max(peak, _WHITE_OVER_MEDIAN * float(median))
    return _FULL_SCALE if peak <= _FULL_SCALE <= own / _MIN_EXPOSURE else own


def to_8_bits(samples: Floats, white: float) -> Grey:
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind in "ui" and white in (*_SENSOR_SCALES, _FULL_SCALE):
        return np.asarray(np.clip(samples >> (int(white).bit_length() - 8), 0, 255), np.uint8)
    levels = np.multiply(samples, 255 / white, dtype=np.float32)
    if samples.dtype.kind == "f":
        np.nan_to_num(levels, copy=False)
    return np.asarray(np.rint(np.clip(levels, 0, 255, out=levels), out=levels), np.uint8)
