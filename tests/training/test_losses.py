"""The papers' losses, against values worked out from their formulas."""

import pytest
import torch

from cracktrace.nn import functional as terms
from cracktrace.nn.contract import Logits
from cracktrace.research.training.data.labels import CRACK, FALSE_ALARM, UNKNOWN
from cracktrace.research.training.objective import total_loss
from cracktrace.research.training.recipe import Loss, load_recipe

# The fourth pixel is a hair over 0.35, to survive the round trip through logits.
P = torch.tensor([[[[0.9, 0.6, 0.8, 0.3500001], [0.2, 0.5, 0.1, 0.34]]]])
Y = torch.tensor([[[[1.0, 1, 0, 0], [0, 0, 0, 0]]]])
RAMP, STEP = (
    torch.tensor(row).repeat(1, 1, 4, 1) for row in ([0.1, 0.2, 0.7, 0.9], [0.0, 0, 1, 1])
)


def close(expected):
    return pytest.approx(expected, abs=1e-5)


def test_cghn_nets_base_terms():
    assert terms.dice_loss(P, Y).item() == close(0.481865)
    assert terms.focal_loss(P.logit(), Y).mean().item() == close(0.139690)
    assert terms.tversky_loss(P, Y).item() == close(0.408750)


@pytest.mark.parametrize(
    ("rho", "hnbs", "total"),
    [(0.005, 1.609438, 0.373372), (0.4, 1.151293, 0.368791), (0.7, 0.911123, 0.366389)],
)
def test_hnbs_and_cghn_nets_total(rho, hnbs, total):
    settings = load_recipe("cghn-net").loss.model_copy(update={"rho": rho})

    assert terms.hnbs_loss(P.logit(), Y == 0, tau=0.35, rho=rho).item() == close(hnbs)
    assert total_loss(Logits(P.logit()), Y * CRACK, settings).item() == close(total)


def test_hnbs_without_candidates_is_a_zero_that_counts_and_has_a_gradient():
    logits = P.logit().requires_grad_()
    loss = terms.hnbs_loss(logits, Y == 0, tau=0.85, rho=0.5)
    loss.backward()
    with_quiet_image = torch.cat([P.logit(), P.logit() - 9])

    assert loss == 0
    assert not logits.grad.any()
    assert terms.hnbs_loss(
        with_quiet_image, torch.cat([Y, Y]) == 0, tau=0.35, rho=0.005
    ).item() == close(1.609438 / 2)


def test_ohem_takes_crack_pixels_too():
    assert terms.ohem_loss(terms.cross_entropy(P.logit(), Y), Y == 0, rho=0.7).item() == close(
        0.811048
    )


def test_scharr_and_the_gradient_loss():
    dot = torch.zeros(1, 1, 5, 5)
    dot[..., 2, 2] = 1

    assert terms.scharr_magnitude(STEP)[0, 0, 0].tolist() == close([0.001, 16, 16, 0.001])
    assert terms.scharr_magnitude(RAMP)[0, 0, 0].tolist() == close([1.6, 9.6, 11.2, 3.2])
    assert terms.scharr_magnitude(dot)[0, 0, 1, 1:4].tolist() == close([4.242641, 10, 4.242641])
    assert terms.gradient_loss(RAMP, STEP).item() == close(3.9995)
    assert terms.gradient_loss(STEP, STEP).item() == close(0.001)


def test_bgcracks_total_is_its_five_terms():
    logits = Logits(RAMP.logit(), RAMP.logit())
    loss = total_loss(logits, STEP * CRACK, load_recipe("bgcrack").loss, edges=STEP)

    assert loss.item() == close(2 * (0.197635 + 0.179487) + 3.9995)


def test_a_derived_edge_is_the_masks_rim_and_not_the_photos():
    square = torch.zeros(1, 1, 8, 8)
    square[..., 2:6, 2:6] = 1
    rim = square.clone()
    rim[..., 3:5, 3:5] = 0

    assert torch.equal(terms.edge_label(square), rim)
    assert terms.edge_label(STEP)[0, 0].tolist() == [[0, 0, 1, 0]] * 4


@pytest.mark.parametrize("base", ["tracenet", "cghn-net", "bgcrack"])
def test_unknown_pixels_teach_nothing(base):
    logits, labels = P.logit().requires_grad_(), Y * CRACK
    labels[..., 0, 2] = UNKNOWN
    total_loss(Logits(logits, logits), labels, Loss(base=base)).backward()

    assert (logits.grad == 0).flatten().tolist() == [False, False, True] + [False] * 5


@pytest.mark.parametrize(("base", "extra"), [("tracenet", 0.3 * 1.609438), ("cghn-net", 0)])
def test_a_rejected_pixel_costs_its_own_cross_entropy_again_in_tracenet_alone(base, extra):
    plain = Y * CRACK
    marked = plain.clone()
    marked[0, 0, 0, 2] = FALSE_ALARM  # Predicted at 0.8, and -ln(0.2) is 1.609438.
    logits = Logits(P.logit(), None)
    before, after = (total_loss(logits, labels, Loss(base=base)) for labels in (plain, marked))

    assert float(after - before) == close(extra)
