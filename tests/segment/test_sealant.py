"""A stand-in network takes red pixels for open cracks, and green ones for sealant."""

import numpy as np
import pytest
from judges import LITERAL

from cracktrace.core.outline import Outline
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.region import Region
from cracktrace.pipeline.detectors import MaskFinder, ModelFinder
from cracktrace.pipeline.examining import examine
from cracktrace.segment.card import Decision, Tiling
from cracktrace.segment.segmenter import Segmenter

RED, GREEN = (60, 0, 0), (0, 60, 0)


def by_colour(tile):
    return {
        "crack": (tile == RED).all(axis=2) * 1.0,
        "sealed": (tile[2::4, 2::4] == GREEN).all(axis=2) * 1.0,
    }


DETECTOR = ModelFinder(
    Segmenter(by_colour, Tiling(multiple_px=32, context_px=32, tile_px=512), Decision())
)


def mask_of(found):
    return Outline.join(found.outlines.values()).paint(range(600), range(1000))


@pytest.fixture
def road():
    rgb = np.full((600, 1000, 3), 150, np.uint8)
    rgb[100:144, 100:900] = GREEN
    return rgb


def test_a_band_of_sealant_has_a_length_and_no_width_and_a_patch_is_nothing(road):
    road[300:500, 100:400] = GREEN
    found = examine(road, PhotoFacts(), DETECTOR)
    (crack,) = found.tracings

    assert crack.flags == ("sealed",)
    assert crack.length_px == pytest.approx(800, abs=10)
    assert (crack.width_mean, crack.width_max, crack.width_doubtful) == (None, None, None)
    assert np.flatnonzero(mask_of(found)[:, 500]).tolist() == [121, 122, 123]


def test_an_open_crack_through_sealant_stays_its_own_and_keeps_its_width(road):
    road[20:580, 498:503] = RED
    found = examine(road, PhotoFacts(), DETECTOR)
    again = examine(road, PhotoFacts(), MaskFinder(mask_of(found), found.tracings))

    for cracks in (found.tracings, again.tracings):
        assert [crack.is_sealed for crack in cracks] == [False, True, True]
        assert cracks[0].width_mean_px == pytest.approx(5, abs=1)
        assert [crack.width_max for crack in cracks[1:]] == [None, None]


def test_sealant_keeps_its_place_in_a_region(road):
    region = Region.parse("0.3,0.1,0.7,0.9")
    (crack,) = examine(road, PhotoFacts(), DETECTOR, region=region).tracings
    points_xy = crack.branches[0].points_xy

    assert points_xy[:, 1] == pytest.approx(121.5, abs=1)
    assert sorted(points_xy[[0, -1], 0]) == pytest.approx([300, 700], abs=6)


def test_the_half_size_pass_does_not_turn_sealant_into_an_open_crack(road):
    def see(tile):
        is_smaller = tile.shape[1] < 600
        return by_colour(tile) | (
            {"crack": (tile == GREEN).all(axis=2) * 1.0} if is_smaller else {}
        )

    tiling = Tiling(multiple_px=32, context_px=32, tile_px=2048)

    assert not Segmenter(see, tiling, Decision(judge=LITERAL)).mask(road).any()
