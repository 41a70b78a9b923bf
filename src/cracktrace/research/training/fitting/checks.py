"""Mistakes in a recipe that only its network, data and hardware show, found before training."""

from cracktrace.core.errors import UsageError
from cracktrace.nn.contract import CrackNetwork
from cracktrace.nn.registry import check_pretrained, multiple_px
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.fitting.hardware import Hardware
from cracktrace.research.training.recipe import Recipe


def check_recipe(
    recipe: Recipe, network: CrackNetwork, data: TrainingData, hardware: Hardware
) -> None:
    name, batch_size = recipe.network.name, recipe.schedule.batch_size
    if recipe.start == "imagenet":
        check_pretrained(name)
    if recipe.input.crop_px % multiple_px(network):
        raise UsageError(f"{name} needs input.crop_px to be a multiple of {multiple_px(network)}.")
    if recipe.validation.checks and not data.with_cracks(data.validation):
        raise UsageError(
            "Choosing a checkpoint needs labelled validation photos, and none is held out. Add a "
            "validation folder or more photos, or set validation.checks = 0."
        )
    processes = hardware.devices * hardware.machines
    if processes < 1 or batch_size % processes:
        raise UsageError(f"A batch of {batch_size} cannot be split evenly {processes} ways.")
