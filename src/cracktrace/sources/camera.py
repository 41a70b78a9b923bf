"""From a photo's EXIF and XMP data to its focal length and lens, and how sure they are."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PIL import ExifTags

from cracktrace.core.lens import Lens, middle_xy
from cracktrace.core.orientations import upright_turn
from cracktrace.core.photo_facts import PhotoFacts

Tags = Mapping[int, Any]
Xmp = Mapping[str, str]

_TAG = ExifTags.Base
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1, 5: 0.001}
# The pixel pitch is exact where it is right, but some cameras state a thumbnail's.
_MAX_DISAGREEMENT = 0.1
# A maker's calibration is this near the nominal focal length, unless the photo was resized.
_MAX_CALIBRATION_DISAGREEMENT = 0.06
# The shapes that cameras offer. Those of phones' screens lie between the last two.
_ASPECTS, _WIDE_ASPECTS = (1, 5 / 4, 4 / 3, 3 / 2, 16 / 10, 5 / 3), (1.75, 2.4)
_SMALLEST_CAMERA_PX = 1000
_ONE_INCH_SENSOR_PX = {5472, 3648}
_EDITORS = re.compile(
    "photoshop|lightroom|gimp|darktable|rawtherapee|capture one|paint|magick|irfan|xnview|"
    "snapseed|picasa|affinity|pixelmator|luminar|photoscape|faststone|acdsee|photo editor",
    re.I,
)
# Xiaomi keeps the zoom in JSON, in a tag of its own; others in a comment or in XMP.
_ZOOM = re.compile(r"zoom[_ ]?(?:multiple|ratio|factor)\W{1,4}(\d+(?:\.\d+)?)(?:/(\d+))?", re.I)
# Their lenses are nearly rectilinear or corrected in the camera, but for the ultra-wide ones.
_PHONES_AND_SYSTEM_CAMERAS = re.compile(
    "apple|samsung|google|huawei|honor|xiaomi|oppo|vivo|oneplus|realme|motorola|"
    "canon|nikon|sony|fujifilm|olympus|om digital|panasonic|pentax|ricoh|leica",
    re.I,
)
_ULTRA_WIDE_MM = 20
# Apple's value of CustomRendered.
_RENDERED_AS_PANORAMA = 6
_SPHERICAL_CAMERAS = re.compile("theta|360|gopro (max|fusion)", re.I)
_ORIGINAL = "Use the camera's own file, or a marker card."


def camera_facts(
    tags: Tags,
    xmp: Xmp,
    size_px: tuple[int, int],
    orientation: int,
    *,
    trailer_names: Collection[bytes],
    differs_from_thumbnail: Callable[[], bool],
) -> PhotoFacts:
    """Return what is known of the camera that took an upright photo of this size."""
    facts = PhotoFacts(focal_mm=_positive(tags.get(_TAG.FocalLength)), orientation=orientation)
    focal = _nominal_focal_px(tags, size_px)
    is_ultra_wide = focal is not None and (
        focal[0] / math.hypot(*size_px) < _ULTRA_WIDE_MM / _FULL_FRAME_DIAGONAL_MM
    )
    is_ordinary = bool(_PHONES_AND_SYSTEM_CAMERAS.search(str(tags.get(_TAG.Make, ""))))
    is_rectilinear = _positive(xmp.get("DewarpFlag")) == 1 or (is_ordinary and not is_ultra_wide)
    facts = replace(facts, is_rectilinear=is_rectilinear)
    if b"Panorama_Shot_Info" in trailer_names or _is_panorama(tags, xmp, size_px):
        return replace(facts, optics_fault="It is a panorama.", is_reframed=True, is_panorama=True)
    if fault := _reframing(tags, xmp, size_px, differs_from_thumbnail):
        return replace(facts, optics_fault=f"{fault} {_ORIGINAL}", is_reframed=True)
    if doubt := _editing(tags, xmp, size_px):
        return replace(facts, optics_fault=f"{doubt} {_ORIGINAL}")

    turn = upright_turn(orientation)
    stored_px = (size_px[1], size_px[0]) if turn[0] else size_px
    if lens := _makers_lens(tags, xmp, stored_px, focal):
        return replace(facts, focal_px=lens.mean_focal_px, lens=lens.turn(*turn))
    if focal is None:
        lacking = "a sensor size that can be trusted" if facts.focal_mm else "a focal length"
        return replace(
            facts, optics_fault=f"Its EXIF data lack {lacking}. Pass a calibration with `camera`."
        )
    return replace(facts, focal_px=focal[0], focal_margin=focal[1])


def _is_panorama(tags: Tags, xmp: Xmp, size_px: tuple[int, int]) -> bool:
    if "ProjectionType" in xmp:
        return xmp["ProjectionType"].lower() != "rectilinear"
    if (
        tags.get(_TAG.CustomRendered) == _RENDERED_AS_PANORAMA
        or xmp.get("IsMergedPanorama", "").lower() == "true"
        or "FullPanoWidthPixels" in xmp
    ):
        return True
    aspect, shot_px = _aspect(size_px), _shot_px(tags, size_px)
    if _SPHERICAL_CAMERAS.search(f"{tags.get(_TAG.Make)} {tags.get(_TAG.Model)}") and aspect == 2:
        return True
    # Most makers leave no tag but the shape, which no sensor has.
    is_cropped = _aspect(shot_px) < _WIDE_ASPECTS[1] and max(size_px) <= max(shot_px)
    is_from_camera = _TAG.FocalLength in tags or _PHONES_AND_SYSTEM_CAMERAS.search(
        str(tags.get(_TAG.Make))
    )
    is_altered = is_cropped or _is_edited(tags, xmp)
    return aspect > _WIDE_ASPECTS[1] and bool(is_from_camera) and not is_altered


def _reframing(
    tags: Tags, xmp: Xmp, size_px: tuple[int, int], differs_from_thumbnail: Callable[[], bool]
) -> str | None:
    """Say why the photo is known not to show the lens's whole view."""
    zooms = [max(1, _positive(tags.get(_TAG.DigitalZoomRatio)) or 1)]
    texts = [str(value) for value in tags.values() if isinstance(value, str | bytes)]
    for text in (*texts, *(f"{name}={value}" for name, value in xmp.items())):
        zooms += [float(zoom) / (float(over or 1) or 1) for zoom, over in _ZOOM.findall(text)]
    if any(zoom and abs(zoom - 1) > 0.02 for zoom in zooms):
        return "It was zoomed digitally, which cameras count into the focal length or not."
    if "ProjectionType" in xmp:
        return "It was stitched, so its field of view is not known."
    is_reshaped = abs(_aspect(size_px) / _aspect(_shot_px(tags, size_px)) - 1) > 0.02
    # A smaller photo of the same shape was either resized or cropped.
    is_cut = max(size_px) < max(_shot_px(tags, size_px)) and differs_from_thumbnail()
    if is_reshaped or is_cut or xmp.get("HasCrop", "").lower() == "true":
        return "It was cropped after it was taken, so its field of view is not known."
    return None


def _editing(tags: Tags, xmp: Xmp, size_px: tuple[int, int]) -> str | None:
    """Say why the photo may have been cropped, although its size tags fit it."""
    aspect = _aspect(size_px)
    is_usual = any(abs(aspect / usual - 1) < 0.02 for usual in _ASPECTS)
    is_calibrated = "DewarpData" in xmp or "PerspectiveFocalLength" in xmp
    is_usual |= _WIDE_ASPECTS[0] < aspect < _WIDE_ASPECTS[1]
    # Cameras give a long side that divides by four, and a crop by hand mostly does not.
    is_usual &= max(size_px) % 4 == 0 or max(size_px) < _SMALLEST_CAMERA_PX
    if not (is_usual or is_calibrated):
        return "No camera takes photos of its size, so it may be cropped or stitched."
    # Adobe's raw developers say whether they cropped. Drones write that tag too, unedited.
    is_uncropped = "HasCrop" in xmp and xmp.get("AlreadyApplied", "").lower() == "true"
    if _is_edited(tags, xmp) and not is_uncropped:
        return "It was saved by a photo editor, which may have cropped it."
    return None


def _is_edited(tags: Tags, xmp: Xmp) -> bool:
    return bool(_EDITORS.search(f"{tags.get(_TAG.Software)} {xmp.get('CreatorTool')}"))


def _nominal_focal_px(tags: Tags, size_px: tuple[int, int]) -> tuple[float, float] | None:
    """Return the focal length, and the share of it by which an unknown sensor may put it off."""
    focal_mm = _positive(tags.get(_TAG.FocalLength))
    by_pitch = sensor_mm = None
    if focal_mm and (px_per_mm := _px_per_mm(tags)):
        sensor_mm = max(_shot_px(tags, size_px)) / px_per_mm
        by_pitch = focal_mm / sensor_mm * max(size_px)
    equivalent_mm = _positive(tags.get(_TAG.FocalLengthIn35mmFilm))
    if equivalent_mm is None:
        # An editor that resizes a photo rewrites its size tags, but not its pixel pitch.
        if by_pitch and sensor_mm and focal_mm and not _is_edited(tags, {}):
            return (by_pitch, 0) if 4 < sensor_mm < 70 and focal_mm < 9 * sensor_mm else None
        return None

    # The equivalent is that of the whole sensor, of which a 16:9 or square mode uses a part.
    # Some cameras restate it for the part, as if the sensor had the photo's shape.
    aspect = _aspect(size_px)
    crop_factor = focal_mm and equivalent_mm / focal_mm
    sensors = [*_sensor_aspects(crop_factor, _shot_px(tags, size_px)), aspect]
    choices_px = [
        equivalent_mm
        / _FULL_FRAME_DIAGONAL_MM
        * math.hypot(sensor, 1)
        * min(size_px)
        * max(1, aspect / sensor)
        for sensor in sensors
    ]
    if by_pitch and any(abs(by_pitch / one - 1) < _MAX_DISAGREEMENT for one in choices_px):
        return by_pitch, 0
    return choices_px[0], max(abs(choices_px[0] / one - 1) for one in choices_px)


def _sensor_aspects(crop_factor: float | None, shot_px: tuple[float, float]) -> list[float]:
    """Return the shapes that sensors of this size have, the likeliest first."""
    if crop_factor is not None and 0.9 < crop_factor < 1.8:  # Full frame to APS-C.
        return [3 / 2]
    if crop_factor is not None and not 2.5 < crop_factor < 3:  # All but the one-inch type.
        return [4 / 3]
    if abs(_aspect(shot_px) - 3 / 2) < 0.03 or _ONE_INCH_SENSOR_PX & set(shot_px):
        return [3 / 2, 4 / 3]
    return [4 / 3, 3 / 2]


def _makers_lens(
    tags: Tags, xmp: Xmp, stored_px: tuple[int, int], nominal: tuple[float, float] | None
) -> Lens | None:
    """Return the factory calibration, for the pixels as they are stored."""
    long_px, short_px = max(stored_px), min(stored_px)
    lens = _dji_lens(xmp, (long_px, short_px)) or _pix4d_lens(tags, xmp, (long_px, short_px))
    if lens is None or xmp.get("LensProfileEnable") == "1":  # A raw developer has corrected it.
        return None
    # The calibration is in the sensor's pixels, and a resized copy keeps it unchanged.
    sensor_sides_px = [max(_shot_px(tags, stored_px)), long_px]
    if half_px := _positive(xmp.get("CalibratedOpticalCenterX")):
        sensor_sides_px.append(2 * half_px)
    factors = [long_px / side_px for side_px in sensor_sides_px]
    if nominal is not None:
        expected = nominal[0] / lens.mean_focal_px
        most = _MAX_CALIBRATION_DISAGREEMENT + nominal[1]
        factors = [*(one for one in factors if abs(one / expected - 1) < most), expected]
    lens = lens.resize(factors[0], lens.size_px)
    # A program turned the pixels, and left no word of which way.
    return lens.turn(True, ()).centre() if stored_px[0] < stored_px[1] else lens


def _dji_lens(xmp: Xmp, size_px: tuple[int, int]) -> Lens | None:
    """Read "date;fx,fy,cx,cy,k1,k2,p1,p2,k3", whose centre counts from the frame's middle."""
    values = _numbers(xmp.get("DewarpData", "").rpartition(";")[2])
    if len(values) != 9 or min(values[:2]) <= 0 or _numbers(xmp.get("DewarpFlag", "")) != [0]:
        return None
    fx, fy, right_px, down_px, k1, k2, p1, p2, k3 = values
    x, y = middle_xy(size_px).tolist()
    return Lens(size_px, (fx, fy), (x + right_px, y + down_px), (k1, k2, k3), (p1, p2))


def _pix4d_lens(tags: Tags, xmp: Xmp, size_px: tuple[int, int]) -> Lens | None:
    """Read the tags that Parrot, senseFly and MicaSense write, in millimetres on the sensor."""
    focal, centre_mm, terms = (
        _numbers(xmp.get(name, ""))
        for name in ("PerspectiveFocalLength", "PrincipalPoint", "PerspectiveDistortion")
    )
    px_per_mm = _px_per_mm(tags)
    if (len(focal), len(centre_mm), len(terms)) != (1, 2, 5) or not px_per_mm or focal[0] <= 0:
        return None
    focal_px = focal[0] * (1 if xmp.get("PerspectiveFocalLengthUnits") == "px" else px_per_mm)
    sides_px = sorted(_shot_px(tags, size_px), reverse=True)
    x, y = (
        float(middle + mm * px_per_mm - side_px / 2)
        for middle, mm, side_px in zip(middle_xy(size_px), centre_mm, sides_px, strict=True)
    )
    k1, k2, k3, p1, p2 = terms
    return Lens(size_px, (focal_px, focal_px), (x, y), (k1, k2, k3), (p1, p2))


def _shot_px(tags: Tags, size_px: tuple[int, int]) -> tuple[float, float]:
    width, height = (_positive(tags.get(t)) for t in (_TAG.ExifImageWidth, _TAG.ExifImageHeight))
    return (width, height) if width and height else size_px


def _px_per_mm(tags: Tags) -> float | None:
    density = _positive(tags.get(_TAG.FocalPlaneXResolution))
    unit_mm = _MM_PER_UNIT.get(int(_positive(tags.get(_TAG.FocalPlaneResolutionUnit)) or 2))
    return density / unit_mm if density and unit_mm else None


def _aspect(size_px: tuple[float, float]) -> float:
    return max(size_px) / min(size_px)


def _numbers(text: str) -> list[float]:
    with suppress(ValueError):
        values = [float(word) for word in text.split(",")]
        return values if all(abs(value) < 1e6 for value in values) else []
    return []


def _positive(value: Any) -> float | None:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        return float(value) if 0 < float(value) < math.inf else None
    return None
