import cv2
import numpy as np
from fixtures import cracked_concrete
from hypothesis import given
from hypothesis import strategies as st

from cracktrace.segment.card import Tiling
from cracktrace.segment.model import bundled_model
from cracktrace.segment.tiling import probability_maps


@given(st.integers(1, 300), st.integers(1, 300), st.integers(48, 200), st.sampled_from([1, 8, 16]))
def test_tiles_give_what_one_pass_would(height, width, tile_px, multiple_px):
    rgb = np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)
    sides = []

    def darkest_nearby(tile):
        sides.extend(tile.shape[:2])
        return {"crack": cv2.erode(tile[..., 0], np.ones((11, 11), np.uint8)) / 255}

    tiling = Tiling(multiple_px=multiple_px, context_px=5, tile_px=tile_px)
    result = probability_maps(darkest_nearby, rgb, tiling)["crack"]

    assert np.array_equal(result, cv2.erode(rgb[..., 0], np.ones((11, 11), np.uint8)))
    assert all(side % multiple_px == 0 and side < tile_px + multiple_px for side in sides)


def test_moving_the_seams_changes_nothing_for_the_bundled_model():
    model, photo = bundled_model(), cracked_concrete(shape=(500, 900))[0]
    whole, *tiled = (
        probability_maps(
            model.segmenter.network, photo, model.card.tiling.model_copy(update={"tile_px": px})
        )["crack"]
        for px in (1024, 464, 640)
    )

    assert whole.max() > 200
    for probability in tiled:
        assert np.abs(probability - whole.astype(int)).max() <= 1
        assert np.count_nonzero(probability != whole) < 20


@given(st.integers(1, 300), st.integers(1, 300), st.integers(96, 200), st.sampled_from([0, 224]))
def test_each_map_is_tiled_and_framed_at_its_own_stride(height, width, tile_px, min_px):
    rgb = np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)
    tiling = Tiling(multiple_px=32, context_px=32, tile_px=tile_px, min_px=min_px)

    def see(tile):
        return {"crack": tile[..., 0], "sealed": tile[::4, ::4, 1], "patch": tile[::16, ::16, 2]}

    maps = probability_maps(lambda tile: {k: v / 255 for k, v in see(tile).items()}, rgb, tiling)

    assert all(np.array_equal(maps[kind], own) for kind, own in see(rgb).items())
