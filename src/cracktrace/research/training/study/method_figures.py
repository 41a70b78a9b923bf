"""CGHN-Net's figures of its method: the labels, the augmentation and the hard negatives."""

from pathlib import Path

import numpy as np
from scipy.special import logit

from cracktrace.research.datasets.mask_files import is_over_photo
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.predictors import (
    ModelPredictor,
    resize_label_square,
    resize_square,
)
from cracktrace.research.training.data.epochs import GAINS, NOISE_LEVELS, expose
from cracktrace.research.training.explain.hard_negatives import show_mining
from cracktrace.research.training.fitting.identity import MODEL
from cracktrace.research.training.picture_grids import PictureGrid, show_mask
from cracktrace.research.training.recipe import Input
from cracktrace.research.training.study.plan import Variant
from cracktrace.segment.model import Model
from cracktrace.sources.decoding import decode
from cracktrace.sources.photo import read_photo

_RED = np.array([255, 0, 0], np.uint8)


def show_annotation(sample: DatasetSample) -> PictureGrid:
    rgb, mask = sample.load()
    if isinstance(sample.label, Path) and is_over_photo(drawn := decode(sample.label), rgb):
        annotation, caption = (
            read_photo(drawn),
            "The annotation, and the mask that is read from it.",
        )
    else:
        annotation = np.where(mask[..., None], _RED, rgb)
        caption = "This label is not drawn over its photo, so it is painted on in red here."
    columns = [("Photo", [rgb]), ("Annotation", [annotation]), ("Mask", [show_mask(mask)])]
    return PictureGrid(columns, [sample.photo.name], caption)


def show_augmentation(sample: DatasetSample, handling: Input) -> PictureGrid:
    """Show each of CGHN-Net's augmentations alone, on the photo as the network gets it."""
    rgb, mask = sample.load()
    # Turns need a square, and training takes one too.
    if size_px := handling.resize_px:
        rgb, mask = resize_square(rgb, size_px), resize_label_square(mask, size_px)
    rgb, mask = (picture[: min(mask.shape), : min(mask.shape)] for picture in (rgb, mask))
    grey, noisy = handling.colour == "grey", np.random.default_rng(0)
    plain = expose(rgb, grey=grey)
    views = {
        "Unchanged": (plain, mask),
        "Turned by 90°": (np.rot90(plain), np.rot90(mask)),
        **{
            f"Brightness \N{MULTIPLICATION SIGN} {gain}": (expose(rgb, grey=grey, gain=gain), mask)
            for gain in GAINS
        },
        f"Gaussian noise, \N{GREEK SMALL LETTER SIGMA} = {NOISE_LEVELS}": (
            expose(rgb, grey=grey, noise=noisy),
            mask,
        ),
    }
    columns = [
        (title, [np.broadcast_to(photo, rgb.shape), show_mask(label)])
        for title, (photo, label) in views.items()
    ]
    caption = (
        "Each augmentation alone. Training takes 0 to 3 quarter turns, then a brightness between "
        "these two and the noise, each with a probability of 0.5."
    )
    return PictureGrid(columns, [sample.photo.name, "Label"], caption)


def show_hard_negatives(
    sample: DatasetSample, variant: Variant, seed: int, out: Path
) -> PictureGrid:
    (rgb, label), size_px = sample.load(), variant.recipe.input.resize_px
    predictor = ModelPredictor(Model(variant.run_folder(out, seed) / MODEL).segmenter)
    return show_mining(
        rgb,
        logit(predictor.raw(sample, rgb, square_px=size_px).clip(0, 1)),
        resize_label_square(label, size_px) if size_px else label,
        variant.recipe.loss,
        name=sample.photo.name,
        subject=f"the kept weights of {variant.name}, seed {seed}",
    )
