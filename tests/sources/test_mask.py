import numpy as np
import pytest
from fixtures import bar, cracked_concrete, save
from PIL import Image

import cracktrace
from cracktrace import ImageError
from cracktrace.sources.mask import read_mask, read_probability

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


@pytest.mark.parametrize(
    ("name", "peak", "full"), [("a.png", 2, 255), ("a.jpg", 80, 255), ("a.png", 13_000, 65_535)]
)
def test_a_faint_prediction_stays_faint(tmp_path, name, peak, full):
    ramp = np.tile(np.linspace(0, peak, 60), (30, 1)).astype(np.min_scalar_type(full))
    probability = read_probability(save(tmp_path / name, ramp), [ramp.shape])

    assert probability.max() == pytest.approx(peak / full, abs=0.01)


@pytest.mark.parametrize("colour", [(255, 0, 0), (30, 120, 220)])
def test_a_soft_half_opaque_stroke_on_a_transparent_layer_is_a_crack(tmp_path, colour):
    alpha = (bar(80, 7, 25)[10:-10] * 120).astype(np.uint8)
    path = save(tmp_path / "m.png", np.dstack([np.full((*MASK.shape, 3), colour, np.uint8), alpha]))

    assert (read_mask(path, MASK.shape) != MASK).sum() < 5


def test_a_jpeg_mask_reads_alike_from_its_path_and_from_pillow(tmp_path):
    path = save(tmp_path / "m.jpg", ONES * 120, quality=90)
    with Image.open(path) as image:
        assert np.array_equal(read_mask(image, MASK.shape), MASK)


def test_a_second_class_is_noticed_in_a_jpeg(tmp_path):
    levels = ONES * 255
    levels[:30] = 204

    with pytest.raises(ImageError, match="several classes"):
        read_mask(save(tmp_path / "m.jpg", levels), MASK.shape)


def test_a_mask_drawn_before_a_half_turn_is_named(tmp_path):
    photo, mask, _ = cracked_concrete()
    exif = Image.Exif()
    exif[0x0112] = 3
    path = save(tmp_path / "a.jpg", photo, exif=exif)

    assert len(cracktrace.inspect(path, mask=mask[::-1, ::-1]).cracks) == 1
    with pytest.raises(ImageError, match="EXIF rotation"):
        cracktrace.inspect(path, mask=mask)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (255 - ONES * 255, "black on white"),
        (np.maximum(ONES * 255, ONES[::-1] * 204), "values 0, 204, 255"),
        (ONES * np.arange(ONES.shape[1], dtype=np.uint8) // 5, "reach only"),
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
