import numpy as np
import pytest
import torch
from fixtures import cracked_concrete

import cracktrace
from cracktrace.nn.bgcrack.fourier import from_spectrum, to_spectrum
from cracktrace.nn.bgcrack.hfie import HighFrequencyEnhancement, dct_vectors
from cracktrace.nn.checkpoint import restore, save_checkpoint
from cracktrace.nn.macs import count_macs
from cracktrace.nn.profile import parse_network
from cracktrace.nn.registry import NETWORKS, build_network, tiling_of
from cracktrace.research.training.data.labels import label_mask
from cracktrace.research.training.objective import Objective
from cracktrace.research.training.onnx_export import save_with_card, to_onnx
from cracktrace.research.training.recipe import Input, Loss
from cracktrace.segment.card import Decision, ModelCard

NARROW = {
    "transunet": "width=128,blocks=2",
    "ce-net": "encoder=test_resnet",
    "scrn": "encoder=test_resnet,units=1",
    "deeplabv3plus-resnet101": "encoder=test_resnet",
}


def built(text):
    torch.manual_seed(0)
    return build_network(parse_network(text), Input())


def narrow(name):
    """Large networks share their wiring with narrow ones, which run far faster."""
    if name in NARROW:
        return f"{name},{NARROW[name]}"
    depth = 5 if name.endswith(("slim", "large")) else 4
    is_unet = "unet" in name or name == "cghn-net"
    return f"{name},widths={[8 * level for level in range(1, depth + 1)]}" if is_unet else name


@pytest.mark.parametrize(
    "name", [*map(narrow, NETWORKS), "smp:Linknet,encoder=tu-test_resnet", "plugin:Tiny"]
)
def test_a_network_fits_reloads_exports_and_inspects(name, tmp_path):
    # BGCrack's spectra need some size to be worth comparing.
    side_px = 128 if name == "bgcrack" else 64
    examples = [cracked_concrete(seed, (side_px, 128), 8) for seed in (0, 1)]
    photos = torch.tensor(np.stack([photo[:, :side_px] for photo, _, _ in examples]))
    labels = torch.tensor(np.stack([label_mask(mask[:, :side_px]) for _, mask, _ in examples]))
    network = built(name)
    objective = Objective(network, Loss(base="bgcrack", gradient_weight=0.1))
    optimiser = torch.optim.Adam(network.parameters(), 0.03 if "plugin" in name else 0.004)
    losses = []
    for _ in range(12):
        optimiser.zero_grad()
        losses.append(objective(photos, labels))
        losses[-1].backward()
        optimiser.step()

    assert losses[-1] < 0.9 * losses[0]
    assert [key for key, value in network.named_parameters() if value.grad is None] == []

    for layer in network.modules():  # So few steps leave the running statistics far off.
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    objective(photos, labels)
    save_checkpoint(tmp_path / "weights", network, None, {})
    reloaded = built(name).eval()
    restore(tmp_path / "weights", reloaded)
    tiling = tiling_of(reloaded, trained_px=side_px)
    card = ModelCard(network=name, tiling=tiling, decision=Decision())
    save_with_card(to_onnx(reloaded, tiling), card, tmp_path / "model.onnx")
    model = cracktrace.Model(tmp_path / "model.onnx")
    tile = photos[0].numpy() if tiling.fixed_size else examples[0][0]
    expected = network.eval().predict(tile)
    assert network.predict(tile[:5, :37]).shape == (5, 37)

    assert np.ptp(expected) > 1e-3
    assert np.abs(model.predict(tile) - expected).max() < 2e-3 * np.ptp(expected) + 1e-5
    for shape in ((5, 9), (70, 203)):
        photo = cracked_concrete()[0][: shape[0], : shape[1]]
        assert cracktrace.inspect(photo, model=model).mask.shape == shape


@pytest.mark.parametrize(
    ("name", "published"),
    {
        "cghn-net": 7_812_068,
        "cghn-net,gate=none": 7_724_481,
        "cghn-net,gate=standard": 7_970_627,
        "unet": 7_702_977,
        "attention-unet": 7_949_123,
        "unet++": 8_819_649,
        "bgcrack": 2_315_265,
        "bgcrack,edge=false": 1_941_617,
        "bgcrack,gradient_filter=false": 2_315_255,
        "bgcrack,hfie=false,gip=false": 2_155_891,
        "bgcrack,gip=false": 2_186_907,
        "bgcrack,hfie=false": 2_284_249,
        "unet-slim": pytest.approx(7.77e6, abs=5e3),
        "unet-large": pytest.approx(31.04e6, abs=5e3),
        "unet++-slim": pytest.approx(9.16e6, abs=5e3),
        "attention-unet-large": pytest.approx(34.88e6, abs=5e3),
        "ce-net": pytest.approx(29.00e6, abs=5e3),
        "scrn": pytest.approx(25.23e6, abs=5e3),
        "transunet": pytest.approx(67.87e6, abs=5e3),
        "deeplabv3plus-mobilenetv2": pytest.approx(5.81e6, abs=5e3),
        "deeplabv3plus-xception": pytest.approx(54.70e6, abs=1e4),
        "deeplabv3plus-resnet101": pytest.approx(59.34e6, abs=5e3),
    }.items(),
    ids=str,
)
def test_parameter_counts_match_the_papers(name, published):
    with torch.device("meta"):
        network = built(name)

    assert sum(parameter.numel() for parameter in network.parameters()) == published


@pytest.mark.parametrize(
    ("name", "count", "published"),
    [
        ("cghn-net", "as_cghn_net", 37.65),
        ("unet++", "as_cghn_net", 69.88),
        ("unet-slim", "as_bgcrack", 55.01),
        ("unet-large", "as_bgcrack", 219.01),
        ("unet++-slim", "as_bgcrack", 138.63),
        ("attention-unet-large", "as_bgcrack", 266.54),
        ("scrn", "as_bgcrack", 31.92),
        ("transunet", "as_bgcrack", 129.96),
        ("deeplabv3plus-xception", "as_bgcrack", 83.14),
        ("deeplabv3plus-resnet101", "as_bgcrack", 88.84),
    ],
)
def test_operations_match_the_papers_by_their_own_counts(name, count, published):
    side_px = NETWORKS[name].published_px
    with torch.device("meta"):
        macs = count_macs(built(name).body.eval(), torch.zeros(1, 3, side_px, side_px))

    assert getattr(macs, count) / 1e9 == pytest.approx(published, rel=1e-3)


@pytest.mark.parametrize("shape", [(2, 2), (6, 8), (16, 16)])
def test_matrices_stand_in_for_the_fft_even_on_an_edited_spectrum(shape):
    torch.manual_seed(0)
    features, edited = torch.randn(2, 3, *shape), torch.randn(2, 6, shape[0], shape[1] // 2 + 1)

    for transform, given in ((to_spectrum, features), (from_spectrum, edited)):
        by_matrices, by_fft = (transform(given, by_matrices=choice) for choice in (True, False))
        assert torch.allclose(by_matrices, by_fft, atol=1e-4)


def test_dct_vectors_are_the_papers():
    vectors = dct_vectors(64, normalised_for=64)

    assert vectors[0].tolist() == pytest.approx([0.125] * 64)
    assert vectors[1, :3].tolist() == pytest.approx([0.173380, 0.146984, 0.098212], abs=1e-6)
    assert torch.allclose(vectors @ vectors.T, torch.eye(8), atol=1e-5)


def test_hfies_channel_attention_does_not_change_with_the_images_size():
    torch.manual_seed(0)
    hfie, patch = HighFrequencyEnhancement(64, 128), torch.randn(1, 64, 16, 16)
    small, large = (hfie._channel_attention(x) for x in (patch, patch.repeat(1, 1, 4, 2)))

    assert torch.allclose(small, large, atol=1e-4)
