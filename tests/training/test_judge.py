import json

import numpy as np
import onnx
import pytest
from fixtures import cracked_concrete, labelled_set, save, sound_concrete
from judges import LITERAL, literal_segmenter, photo_of
from scipy.special import expit

import cracktrace
from cracktrace.research.training.judge.examples import Example
from cracktrace.research.training.judge.fitting import fit_judge
from cracktrace.research.training.judge.regression import Rows, fit_regression
from cracktrace.segment.judging import weigh
from cracktrace.segment.model import BUNDLED_MODEL, bundled_model


def test_a_regression_recovers_the_weights_that_made_its_rows():
    rng = np.random.default_rng(0)
    terms = {"a": rng.normal(50, 10, 40_000), "b": rng.normal(0, 0.5, 40_000)}
    is_true = rng.random(40_000) < expit(0.1 * terms["a"] - 2 * terms["b"] - 6)
    weights = fit_regression(Rows(terms, is_true, np.ones(40_000)), {}, pull=0)

    assert weights == pytest.approx({"a": 0.1, "b": -2, "base": -6}, rel=0.05)
    assert expit(weigh(terms, weights)).mean() == pytest.approx(is_true.mean(), abs=0.002)


def test_a_few_rows_move_the_weights_only_a_little_from_the_prior():
    rows = Rows({"a": np.array([-1.0, 1])}, np.array([True, False]), np.ones(2))

    assert 1 < fit_regression(rows, {"a": 2}, pull=0)["a"] < 2


def lines_of(seed):
    """The network is as sure of a ruled joint as of the wandering crack below it."""
    rng, x = np.random.default_rng(seed), np.arange(10, 390)
    label = np.zeros((150, 400), bool)
    rows = np.rint(100 + rng.uniform(6, 12) * np.sin(x / rng.uniform(10, 18))).astype(int)
    for step in (-1, 0, 1):
        label[rows + step, x] = True
    probability = 0.9 * label
    probability[30:33, 10:390] = 0.9
    return photo_of(probability), label


def test_a_judge_learns_from_labels_to_pass_over_joints():
    examples = [Example.see(literal_segmenter(), *lines_of(seed)) for seed in range(7)]
    judge, unseen = fit_judge(examples[1:]), examples[0]

    assert unseen.decide(LITERAL).mask[:60].any()
    assert not unseen.decide(judge).mask[:60].any()
    assert unseen.decide(judge).mask[unseen.label].mean() > 0.95


def test_the_command_refits_a_model_and_leaves_its_network(cli, tmp_path):
    dataset, out = labelled_set(tmp_path / "walls", 4, (200, 320)), tmp_path / "refitted.onnx"
    run, photo = cli("fit-decision", dataset, "--out", out), cracked_concrete(9)[0]
    model, before = cracktrace.Model(out), bundled_model().card.decision.judge

    assert run.status == 0
    assert model.card.decision.judge.point != before.point
    assert model.card.decision.judge.fitted_on.endswith("; then walls")
    assert np.array_equal(model.predict(photo[:192]), bundled_model().predict(photo[:192]))
    assert len(cracktrace.inspect(photo, model=model).cracks) == 1


def test_a_set_without_cracks_fits_nothing(cli, tmp_path):
    save(tmp_path / "set/uncracked/a.png", sound_concrete())
    run = cli("fit-decision", tmp_path / "set", "--out", tmp_path / "m.onnx")

    assert (run.status, (tmp_path / "m.onnx").exists()) == (2, False)


@pytest.mark.parametrize(
    ("decision", "is_judged"),
    [
        ({"threshold": 0.35, "coarse_factor": 3, "min_evidence": 8.7, "max_gap_px": 40}, True),
        ({"threshold": 0.35, "coarse_factor": 1, "min_evidence": None, "max_gap_px": 0}, False),
    ],
)
def test_an_earlier_card_gets_todays_judge_unless_it_was_a_plain_threshold(
    tmp_path, decision, is_judged
):
    graph, todays = onnx.load(BUNDLED_MODEL), bundled_model().card
    card = todays.model_dump(mode="json", exclude={"kinds"})
    stored = json.dumps(card | {"format_version": 2, "decision": decision})
    onnx.helper.set_model_props(graph, {"cracktrace": stored})
    onnx.save(graph, tmp_path / "earlier.onnx")
    model = cracktrace.Model(tmp_path / "earlier.onnx")

    assert model.card.decision.judge == (todays.decision.judge if is_judged else None)
    assert model.card.decision.threshold == (todays.decision.threshold if is_judged else 0.35)
    assert cracktrace.inspect(cracked_concrete()[0], model=model).cracks
