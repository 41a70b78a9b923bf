"""The model that a recipe learns from: a finished run's, or one that is trained first."""

from collections.abc import Callable
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.core.progress import Progress
from cracktrace.nn.checkpoint import WEIGHTS
from cracktrace.research.training.data.split import load_training_data
from cracktrace.research.training.fitting.hardware import Hardware
from cracktrace.research.training.fitting.identity import MODEL, read_run_metadata
from cracktrace.research.training.recipe import Recipe, load_recipe
from cracktrace.research.training.run import train

_FOLDER = "teacher"
_MOST_TEACHERS = 10


def prepare_teacher(
    dataset: Path,
    out: Path,
    recipe: Recipe,
    hardware: Hardware,
    progress: Progress,
    warn: Callable[[str], None],
) -> Path | None:
    """Return the folder that holds the teacher's model and weights, training it if need be."""
    if not recipe.teacher:
        return None
    for folder in (Path(recipe.teacher), out / _FOLDER):
        if (folder / MODEL).is_file() and (folder / WEIGHTS).is_file():
            return folder
    if out.parts[-_MOST_TEACHERS:] == (_FOLDER,) * _MOST_TEACHERS:
        raise UsageError(f"The teachers go round in a circle, or over {_MOST_TEACHERS} deep.")
    first, folder = load_recipe(recipe.teacher), out / _FOLDER
    own_teacher = prepare_teacher(dataset, folder, first, hardware, progress, warn)
    earlier = read_run_metadata(folder)
    data = load_training_data(dataset, first, earlier=earlier, progress=progress, warn=warn)
    train(data, folder, first, teacher=own_teacher, hardware=hardware, progress=progress)
    hardware.launch().barrier()  # Only the first process writes the model that all go on to read.
    return folder
