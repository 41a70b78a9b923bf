import cv2
import numpy as np
import pytest
from fixtures import bar, cracked_concrete, shaded

from cracktrace import PhotoFlag
from cracktrace.research.synthetic.camera import photograph
from cracktrace.sources.quality import quality_faults

WALL = cracked_concrete(2, (300, 400))[0]


def faults(rgb, kernel=None, valid=None, **camera):
    canvas = rgb.astype(np.float32)
    canvas = canvas if kernel is None else cv2.filter2D(canvas, -1, kernel / kernel.sum())
    photo = photograph(np.random.default_rng(0), canvas, blur_px=0, jpeg_quality=90, **camera)
    return quality_faults(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), valid)


DEFOCUS = cv2.circle(np.zeros((21, 21)), (10, 10), 8, 1, -1)
SHAKES = [bar(21, 1, degrees, side_px=31) for degrees in (0, 25, 45, 90, 150)]


@pytest.mark.parametrize("noise_levels", [0, 2, 5])
def test_noise_is_not_sharpness(noise_levels):
    assert faults(WALL, noise_levels=noise_levels) == []
    for kernel in (DEFOCUS, *SHAKES):
        assert faults(WALL, kernel, noise_levels=noise_levels) == [PhotoFlag.BLURRED]
    far_out_of_focus = cv2.GaussianBlur(WALL, (0, 0), 25)
    assert faults(far_out_of_focus, noise_levels=noise_levels) == [PhotoFlag.BLURRED]


@pytest.mark.parametrize("stone_px", [0.8, 1.2, 2])
def test_coarse_asphalt_does_not_hide_shake(stone_px):
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(600, 800)), (0, 0), stone_px)
    asphalt = np.dstack([110 + 35 * grain / grain.std()] * 3)

    assert faults(asphalt, noise_levels=3) == []
    for degrees in (0, 25, 45, 90, 150):
        shake = bar(19, 1, degrees, side_px=31)
        assert faults(asphalt, shake, noise_levels=3) == [PhotoFlag.BLURRED]


@pytest.mark.parametrize("width_px", [1, 6, 40])
def test_paint_without_texture_is_judged_by_its_lines(width_px):
    paint = shaded(bar(500, width_px, 20, side_px=300))

    assert faults(paint) == []
    assert faults(paint, DEFOCUS) == [PhotoFlag.BLURRED]


@pytest.mark.parametrize("level", [0, 16, 255])
@pytest.mark.parametrize("bars_px", [(401, 395, 0, 0), (0, 0, 0, 900), (203, 203, 301, 301)])
def test_bars_neither_condemn_a_photo_nor_save_it(level, bars_px):
    def framed(rgb):
        whole = cv2.copyMakeBorder(rgb, *bars_px, cv2.BORDER_CONSTANT, value=[level] * 3)
        clock = whole.shape[1] - 130, whole.shape[0] - 40
        return cv2.putText(whole, "12:30", clock, cv2.FONT_HERSHEY_SIMPLEX, 1, [128] * 3, 2)

    blurred = cv2.GaussianBlur(WALL, (0, 0), 4)

    assert faults(framed(WALL), noise_levels=0) == []
    assert faults(framed(blurred), noise_levels=0) == [PhotoFlag.BLURRED]
    assert faults(framed(WALL // 6), noise_levels=0) != []


def test_a_pool_of_light_in_the_dark_is_dark():
    y, x = np.indices(WALL.shape[:2])
    light = np.exp(-((y - 150) ** 2 + (x - 200) ** 2) / (2 * 45**2))

    assert faults(WALL * light[..., None], noise_levels=0) == [PhotoFlag.DARK]


def test_data_along_a_tiles_rim_are_judged_where_they_are():
    tile, valid = np.full((1500, 1600, 3), 150, np.uint8), np.zeros((1500, 1600), bool)
    tile[:200, :400] = tile[-200:, -400:] = WALL[:200]
    valid[:200, :400] = valid[-200:, -400:] = True

    assert faults(tile, valid=valid, noise_levels=0) == []


def test_real_walls_and_bridges_are_sharp(data):
    paths = [*data.glob("research/walls/*/*.jpg"), *data.glob("field/bridges/images/*")]

    assert paths
    assert [p.name for p in paths if quality_faults(cv2.imread(p, cv2.IMREAD_GRAYSCALE))] == []
