"""A model file with its decision fitted anew."""

from collections.abc import Callable
from pathlib import Path

import onnx

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress, silent
from cracktrace.research.training.judge.fitting import BLANK, fit_judge
from cracktrace.research.training.judge.plan import FittingPlan, load_plan, see_examples
from cracktrace.research.training.onnx_export import save_with_card
from cracktrace.segment.card import FORMAT_VERSION, Judge
from cracktrace.segment.model import Model, bundled_model
from cracktrace.segment.segmenter import Segmenter


def refit_model(
    data: Path,
    model_file: Path,
    out: Path,
    plan_name: str | None = None,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda _: None,
) -> Judge:
    """Fit on a plan's sets from nothing, or else on one set from the weights that there are."""
    model, plan = Model(model_file), FittingPlan() if plan_name is None else load_plan(plan_name)
    decision = model.card.decision if model.card.decision.judge else bundled_model().card.decision
    assert decision.judge is not None
    segmenter = Segmenter(model.segmenter.network, model.card.tiling, decision)
    examples = list(see_examples(data, plan, segmenter, progress, warn))
    if not any(one.has_candidates and one.label.any() for one in examples):
        raise UsageError(
            f"The model sees no line in any photo of {data} that has a labelled crack."
        )
    earlier, fitted_on = BLANK, plan.describe()
    if plan_name is None:
        earlier, fitted_on = (
            decision.judge,
            f"{decision.judge.fitted_on}; then {data.resolve().name}",
        )
    judge = fit_judge(examples, earlier, progress=progress).model_copy(
        update={"fitted_on": fitted_on}
    )
    decision = decision.model_copy(
        update={"judge": judge, "sealant": plan.sealant or decision.sealant}
    )
    changes = {
        "format_version": FORMAT_VERSION,
        "validation_scores": {},  # They were those of the earlier decision.
        "decision": decision.at_sensitivity(plan.sensitivity),
    }
    save_with_card(onnx.load(model_file), model.card.model_copy(update=changes), out)
    return judge
