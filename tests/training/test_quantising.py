"""Networks in 8-bit integers, against the same in floats."""

import numpy as np
import pytest
from fixtures import cracked_concrete

from cracktrace.nn import load_run
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS, ROAD_WEIGHTS
from cracktrace.research.training.onnx_export import save_with_card, to_onnx
from cracktrace.research.training.quantising import quantise
from cracktrace.segment.model import Model, bundled_model

PHOTO = cracked_concrete(shape=(192, 320))[0]


def assert_agree(model, network):
    found, exact = model.predict(PHOTO), network.predict(PHOTO)

    assert (exact > 0.5).sum() > 200
    assert ((found > 0.5) & (exact > 0.5)).sum() > 0.95 * ((found > 0.5) | (exact > 0.5)).sum()
    assert np.abs(found - exact).mean() < 0.003


@pytest.mark.parametrize(("weights", "for_roads"), [(BUNDLED_WEIGHTS, False), (ROAD_WEIGHTS, True)])
def test_each_bundled_model_is_its_weights_in_8_bits(weights, for_roads):
    assert_agree(bundled_model(for_roads=for_roads), load_run(weights))


def test_a_quantised_network_keeps_its_maps(tmp_path):
    network, card = load_run(ROAD_WEIGHTS), bundled_model(for_roads=True).card
    save_with_card(quantise(to_onnx(network, card.tiling)), card, tmp_path / "a.onnx")
    model = Model(tmp_path / "a.onnx")

    assert model.card.kinds == ("crack", "sealed", "road", "alligator", "pothole", "patch")
    assert_agree(model, network)
