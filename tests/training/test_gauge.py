import numpy as np
import pytest
import torch
from fixtures import cracked_concrete, save

from cracktrace import UsageError
from cracktrace.research.training.gauge import examples, fitting, real_examples
from cracktrace.research.training.gauge.rebuild import rebuild_gauge
from cracktrace.segment.model import open_session


def test_a_plain_rendered_strip_is_as_wide_as_its_label(monkeypatch):
    """The darkness across a strip, over its deepest, is its width where nothing else is dark."""
    monkeypatch.setattr(
        "cracktrace.research.synthetic.openings.paint_stains", lambda *_, **__: (0.0, 0.0)
    )
    rng, ratios = np.random.default_rng(0), []
    for _ in range(150):
        strip, (width_px, _) = examples.render_example(rng, [np.full((300, 300), 150, np.uint8)])
        if 6 < width_px[16] < 30:
            profile = strip[:, 60:72].mean(axis=1)
            ratios.append(np.sum(profile < (profile.min() + np.median(profile)) / 2) / width_px[16])

    assert len(ratios) > 10
    assert np.median(ratios) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("width_px", [2, 9])
def test_a_real_crack_is_labelled_with_its_width(tmp_path, width_px):
    save(tmp_path / "ozgenel/cracked/a.png", cracked_concrete(1, width_px=width_px)[0])
    (crack,) = real_examples.find_real_cracks(tmp_path)

    assert np.nanmedian(crack.width_px) == pytest.approx(width_px, abs=0.4)


def test_the_loss_is_least_at_the_quantiles():
    widths = torch.linspace(0, 1, 401)
    truth = torch.stack([torch.expm1(widths), torch.ones(401)])[None]
    estimates = torch.tensor([0.025, 0.5, 0.975, 20.0])[None, :, None]
    least = fitting.gauge_loss(estimates.expand(1, 4, 401), truth)

    for nudge in (*torch.eye(4)[:3] * 0.02, *torch.eye(4)[:3] * -0.02):
        assert fitting.gauge_loss((estimates + nudge[:, None]).expand(1, 4, 401), truth) > least


def test_a_rebuilt_gauge_reads_strips_of_any_length(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="none of the sets"):
        rebuild_gauge(tmp_path, tmp_path / "gauge.onnx")
    photo = cracked_concrete()[0]
    save(tmp_path / "biu/cracked/a.png", photo)
    monkeypatch.setattr(
        "cracktrace.research.training.gauge.rebuild.load_surfaces", lambda *_: [photo[:60, :, 0]]
    )
    rebuild_gauge(tmp_path, tmp_path / "gauge.onnx", steps=4)
    session = open_session((tmp_path / "gauge.onnx").read_bytes(), threads=1)
    low, best, high, _ = session.run(None, {"strip": np.full((1, 1, 96, 400), 99, np.float32)})[0][
        0
    ]

    assert best.shape == (100,)
    assert ((low < best) & (best < high)).all()
