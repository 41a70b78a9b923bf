"""Training and scoring every run of a study. What is finished is never done twice."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress
from cracktrace.files.writing import write_atomically
from cracktrace.nn.checkpoint import CHECKPOINT, read_metadata
from cracktrace.nn.code_hash import hash_own_code
from cracktrace.nn.registry import build_network
from cracktrace.research.datasets.findings import stop_on
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.datasets.sample import DatasetSample, fingerprint
from cracktrace.research.evaluation.analysis import Run, SetScores
from cracktrace.research.evaluation.predictors import ModelPredictor
from cracktrace.research.evaluation.scoring import score_samples
from cracktrace.research.evaluation.tables import claim_folder
from cracktrace.research.training.data.split import TrainingData, load_training_data
from cracktrace.research.training.fitting.checks import check_recipe
from cracktrace.research.training.fitting.hardware import Hardware
from cracktrace.research.training.fitting.identity import MODEL, check_same_run, hash_run
from cracktrace.research.training.recipe import Recipe
from cracktrace.research.training.run import train
from cracktrace.research.training.study import conditions
from cracktrace.research.training.study.plan import FORMAT_VERSION, MARKER, Study, Variant
from cracktrace.research.training.teacher import prepare_teacher
from cracktrace.segment.model import Model

VALIDATION, TEST = "validation", "test"
_SCORES = "scores.json"


def load_study_data(
    study: Study, out: Path, progress: Progress, warn: Callable[[str], None]
) -> TrainingData:
    """Audit and split the data once for all runs. A study that is carried on keeps its split."""
    checkpoint = min(out.glob(f"runs/*/*/{CHECKPOINT}"), default=None)
    earlier = None if checkpoint is None else read_metadata(checkpoint)
    is_official = study.shared_recipe.official_split
    if earlier is not None and earlier["recipe"].get("official_split", False) != is_official:
        raise UsageError(
            f"{out} was begun {'without' if is_official else 'with'} `official_split`. Carry it "
            "on in the same way, or choose another `out`."
        )
    return load_training_data(
        study.data, study.shared_recipe, earlier=earlier, progress=progress, warn=warn
    )


def load_scored_sets(study: Study, data: TrainingData) -> dict[str, list[DatasetSample]]:
    """Return the validation photos, the test split and each crack-free folder, by name."""
    sets = {VALIDATION: data.validation}
    if not data.with_cracks(data.validation):
        raise UsageError("A study needs labelled validation photos, and none is held out.")
    if study.uses_test:
        faults = (fault for fault in data.audit.faults if fault.split == TEST)
        stop_on(faults, f"The test split of {study.data} cannot be used:")
        sets[TEST] = [sample for split in data.splits for sample in split.test]
        if not sets[TEST]:
            raise UsageError(
                f'{study.data} has no test folder. Add one, or set score_on = "validation".'
            )
    for folder in study.crack_free:
        name = f"crack-free {folder.resolve().name}"
        sets[f"{name} {len(sets)}" if name in sets else name] = read_dataset(
            folder, crack_free=True
        ).samples
    return sets


@dataclass(frozen=True)
class Runner:
    """With several processes, all train, and the first alone scores and writes."""

    study: Study
    data: TrainingData
    sets: dict[str, list[DatasetSample]]
    out: Path
    minutes: float | None
    hardware: Hardware
    warn: Callable[[str], None]

    def run(self, progress: Progress) -> list[Run] | None:
        """Return None in all but the first of several processes."""
        code_hashes = self._check()
        claim_folder(self.out / MARKER, FORMAT_VERSION)
        fabric = self.hardware.launch()
        jobs = [(variant, seed) for seed in self.study.seeds for variant in self.study.variants]
        runs = []
        for number, (variant, seed) in enumerate(jobs, start=1):
            labelled = _label_progress(progress, f"run {number} of {len(jobs)}")
            folder = variant.run_folder(self.out, seed)
            recipe = variant.recipe.model_copy(update={"seed": seed})
            inputs_id = self._hash_inputs(recipe, code_hashes[variant.name])
            saved = _read_scores(folder)
            if fabric.broadcast(saved.get("inputs") != inputs_id or not (folder / MODEL).exists()):
                self._train(variant, recipe, folder, labelled)
                saved = {}
            if fabric.is_global_zero:
                # Version 1 left empty labels out of BGCrack's means, and scored all at 256 px.
                # Version 2 kept neither a run's conditions nor every image's spurious area.
                if saved.get("format_version") != FORMAT_VERSION:
                    saved = self._score(variant, folder, inputs_id, labelled)
                sets = {name: SetScores(**values) for name, values in saved["sets"].items()}
                stated = self._state_conditions(variant, saved["training"])
                runs.append(Run(variant.name, str(seed), sets, variant.protocol, stated))
        return runs if fabric.is_global_zero else None

    def _check(self) -> dict[str, str]:
        """A mistake in the last run should not wait for its turn. Return the code's hashes."""
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UsageError(f"The minutes to train must be more than 0, not {self.minutes}.")
        code_hashes = {}
        for variant in self.study.variants:
            try:
                network = build_network(variant.recipe.network, variant.recipe.input)
                check_recipe(variant.recipe, network, self.data, self.hardware)
                for seed in self.study.seeds:
                    recipe = variant.recipe.model_copy(update={"seed": seed})
                    check_same_run(variant.run_folder(self.out, seed), self._hash_run(recipe))
            except UsageError as error:
                raise UsageError(f"The variant {variant.name}: {error}") from error
            code_hashes[variant.name] = hash_own_code(network.body)
        return code_hashes

    def _state_conditions(self, variant: Variant, training: dict[str, str]) -> dict[str, str]:
        return {
            "recipe": self.study.recipe_name,
            "settings": conditions.describe_settings(self.study, variant),
            "overrides": conditions.describe_overrides(self.study),
            **training,
            "leaks": conditions.describe_leaks(self.study, self.data),
        }

    @cached_property
    def _sets_id(self) -> str:
        return json.dumps({name: fingerprint(samples) for name, samples in self.sets.items()})

    def _hash_run(self, recipe: Recipe) -> str:
        return hash_run(recipe, [split.fingerprint for split in self.data.splits])

    def _hash_inputs(self, recipe: Recipe, code_hash: str) -> str:
        inputs = f"{self._hash_run(recipe)} {recipe.decision} {self.minutes} {self._sets_id}"
        picks = recipe.picks_thresholds or recipe.picks_post_processing
        inputs += code_hash + ("picked" if picks else "")
        return hashlib.sha256(inputs.encode()).hexdigest()

    def _train(self, variant: Variant, recipe: Recipe, folder: Path, progress: Progress) -> None:
        shared = self.out / "teachers" / variant.folder(self.out).name
        teacher = prepare_teacher(
            self.study.data, shared, recipe, self.hardware, progress, self.warn
        )
        train(
            self.data,
            folder,
            recipe,
            minutes=self.minutes,
            teacher=teacher,
            hardware=self.hardware,
            progress=progress,
        )

    def _score(
        self, variant: Variant, folder: Path, inputs_id: str, progress: Progress
    ) -> dict[str, Any]:
        predictor, sets = ModelPredictor(Model(folder / MODEL).segmenter), {}
        for name, samples in self.sets.items():
            result = score_samples(samples, predictor, variant.protocol, progress=progress)
            sets[name] = asdict(SetScores(result.scores, [one.scores for one in result.images]))
        saved = {
            "format_version": FORMAT_VERSION,
            "inputs": inputs_id,
            "training": conditions.describe_training(folder),
            "sets": sets,
        }
        with write_atomically(folder / _SCORES) as partial:
            partial.write_text(json.dumps(saved), encoding="utf-8")
        return saved


def _read_scores(folder: Path) -> dict[str, Any]:
    record = folder / _SCORES
    return json.loads(record.read_bytes()) if record.exists() else {}


def _label_progress(progress: Progress, label: str) -> Progress:
    return lambda done, total, note: progress(done, total, f"{label}: {note}")
