import numpy as np
import pytest
from fixtures import bar, save
from PIL import Image

from cracktrace import ImageError
from cracktrace.sources.mask import read_mask

MASK = (bar(80, 7, 25) > 0.5)[10:-10]
ONES = MASK.astype(np.uint8)


def palette(colours):
    image = Image.fromarray(ONES).convert("P")
    image.putpalette(colours)
    return image


@pytest.mark.parametrize(
    "pixels",
    [
        ONES * 255,
        ONES,
        ONES.astype(np.uint16),
        ONES.astype(np.uint16) * 65535,
        np.dstack([ONES] * 3),
        np.dstack([ONES * 0, ONES * 0, ONES * 200]),
        np.dstack([ONES * 0] * 3 + [ONES * 255]),
        np.dstack([ONES * 255] * 3 + [ONES * 0 + 255]),
        Image.fromarray(MASK),
        palette([0, 0, 0, 128, 0, 0]),
        palette([0, 0, 0, 1, 1, 1]),
    ],
)
def test_masks_as_tools_save_them_agree(tmp_path, pixels):
    assert np.array_equal(read_mask(save(tmp_path / "m.png", pixels), MASK.shape), MASK)


@pytest.mark.parametrize("level", [255, 128])
def test_jpeg_ripples_are_not_cracks(tmp_path, level):
    path = save(tmp_path / "m.jpg", ONES * level, quality=90)

    assert np.array_equal(read_mask(path, MASK.shape), MASK)


def test_a_probability_map_is_cut_at_one_half():
    probability = np.tile(np.linspace(0, 0.8, 200), (30, 1))

    assert np.array_equal(read_mask(probability, (30, 200)), probability > 0.5)


def test_a_faint_probability_map_is_empty():
    faint = np.random.default_rng(0).integers(0, 5, (30, 30)).astype(np.uint8)

    with pytest.raises(ImageError, match="values 0, 1, 2, 3, 4"):
        read_mask(faint, faint.shape)
    assert not read_mask(faint / 255, faint.shape).any()


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (255 - ONES * 255, "black on white"),
        (np.maximum(ONES * 255, ONES[::-1] * 204), "values 0, 204, 255"),
        (ONES.T * 255, "EXIF rotation"),
        (ONES[::2, ::2] * 255, "photo's size"),
    ],
)
def test_an_ambiguous_mask_names_the_cause(tmp_path, pixels, cause):
    with pytest.raises(ImageError, match=f"m.png.*{cause}"):
        read_mask(save(tmp_path / "m.png", pixels), MASK.shape)


def test_classes_of_equal_brightness_are_not_merged(tmp_path):
    other = ONES[::-1] & ~MASK
    path = save(tmp_path / "m.png", np.dstack([ONES * 128, other * 128, ONES * 0]))

    with pytest.raises(ImageError, match="several classes"):
        read_mask(path, MASK.shape)
