"""Example images, with each variant's masks just as its protocol scored them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Rgb
from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.names import Named, PhotoIndex
from cracktrace.core.wording import first_few
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.analysis import Analysis
from cracktrace.research.evaluation.predictors import ModelPredictor
from cracktrace.research.evaluation.scoring import format_score_name
from cracktrace.research.training.fitting.identity import MODEL
from cracktrace.research.training.picture_grids import PictureGrid, show_mask
from cracktrace.research.training.study.plan import Study
from cracktrace.research.training.study.runner import TEST, VALIDATION
from cracktrace.segment.model import Model

_EXAMPLES, _ZOOM, _GRID = 5, 3, 96
_MOST_CHOSEN = 40
_LEGEND = "White: right. Orange: spurious. Blue: missed."
_SPURIOUS = 1
# Background, spurious, missed, hit.
_COLOURS = np.array([(0, 0, 0), (255, 120, 40), (60, 150, 255), (255, 255, 255)], np.uint8)


@dataclass(frozen=True, slots=True)
class FigureChoice:
    """The seed whose masks are drawn, and any images that the user has named."""

    seed: int
    samples: Sequence[DatasetSample] = ()


def choose_figures(
    study: Study, sets: dict[str, list[DatasetSample]], seed: int | None, names: Sequence[str]
) -> FigureChoice:
    if seed is not None and seed not in study.seeds:
        raise UsageError(f"`figure_seed` must be one of {', '.join(map(str, study.seeds))}.")
    if len(names) > _MOST_CHOSEN:
        raise UsageError(f"`figure_images` takes at most {_MOST_CHOSEN} names.")
    shown = {name: own for name, own in sets.items() if name != VALIDATION or TEST not in sets}
    samples = [sample for own in shown.values() for sample in own]
    index = PhotoIndex(Named(sample, sample.photo.path.as_posix()) for sample in samples)
    chosen: list[DatasetSample] = []
    for name in names:
        found = index.find(name).photos
        if not found:
            raise UsageError(
                f"`figure_images`: there is no {name} among the images of {', '.join(shown)}."
                f"{did_you_mean(name, [sample.photo.name for sample in samples])}"
            )
        if len(found) > 1:
            paths = first_few([str(sample.photo.path) for sample in found], 3)
            raise UsageError(f"`figure_images`: {name} could be {paths}. Add its folder.")
        chosen += found
    return FigureChoice(study.seeds[0] if seed is None else seed, list(dict.fromkeys(chosen)))


@dataclass(frozen=True, slots=True)
class Examples:
    """Ranks images by the very masks that are drawn, over all variants, so none is favoured."""

    study: Study
    analysis: Analysis
    sets: dict[str, list[DatasetSample]]
    choice: FigureChoice
    out: Path

    @property
    def shown_set(self) -> str:
        return TEST if TEST in self.sets else VALIDATION

    def show_predictions(self) -> PictureGrid:
        key = self.analysis.protocol.compared[0]
        ranked = list(self._rank([self.shown_set], key))
        places = np.linspace(0, len(ranked) - 1, min(_EXAMPLES, len(ranked)), dtype=int)
        samples = self.list_chosen(with_cracks=True) or [ranked[place] for place in places]
        loaded = [sample.load() for sample in samples]
        columns = [
            ("Photo", [rgb for rgb, _ in loaded]),
            ("Label", [show_mask(label) for _, label in loaded]),
            *((name, [_COLOURS[one] for one in own]) for name, own in self.map_errors(samples)),
        ]
        rule = f"{self.shown_set.capitalize()} images from the lowest {format_score_name(key)} to "
        return self._finish(columns, samples, f"{rule}the highest, over all variants.")

    def show_crack_free(self) -> PictureGrid:
        areas = self._rank(list(self.sets), "crack_free_fp_area")
        alarmed = [sample for sample in reversed(areas) if areas[sample] > 0]
        samples = self.list_chosen(with_cracks=False) or (alarmed or list(areas))[:_EXAMPLES]
        photos = [sample.load_photo() for sample in samples]
        painted = ((name, list(map(_paint, photos, own))) for name, own in self.map_errors(samples))
        rule = (
            "The crack-free images with the largest false alarms, over all variants."
            if alarmed
            else "No variant raises a false alarm on any crack-free image."
        )
        return self._finish([("Photo", photos), *painted], samples, rule)

    def show_false_alarms(self) -> PictureGrid:
        """Close-ups of where the variants, taken together, have the most spurious pixels."""
        areas = self._rank([self.shown_set], "fp_area")
        alarmed = [sample for sample in reversed(areas) if areas[sample] > 0]
        samples = self.list_chosen(with_cracks=True) or (alarmed or list(areas))[:_EXAMPLES]
        photos, errors = [sample.load_photo() for sample in samples], dict(self.map_errors(samples))
        corners = [_find_densest_corner(own) for own in zip(*errors.values(), strict=True)]
        columns = [
            ("Photo", list(map(_mark_window, photos, corners))),
            ("Close-up", list(map(_cut_window, photos, corners))),
            *(
                (name, list(map(_cut_window, map(_paint, photos, own), corners)))
                for name, own in errors.items()
            ),
        ]
        rule = (
            f"The {self.shown_set} images with the most spurious pixels, over all variants."
            if alarmed
            else f"No variant has a spurious pixel on any {self.shown_set} image with cracks."
        )
        return self._finish(columns, samples, rule)

    def list_chosen(self, *, with_cracks: bool) -> list[DatasetSample]:
        return [one for one in self.choice.samples if one.load()[1].any() == with_cracks]

    def map_errors(self, samples: list[DatasetSample]) -> Iterator[tuple[str, list[Grey]]]:
        """Give each variant's maps, as indices of the colours."""
        loaded = [(sample, *sample.load()) for sample in samples]
        for variant in self.study.variants if samples else ():
            model = Model(variant.run_folder(self.out, self.choice.seed) / MODEL)
            predictor = ModelPredictor(model.segmenter)
            scored = (variant.protocol.measure(predictor, *one).masks for one in loaded)
            maps = [mask + np.uint8(2) * label for mask, label in filter(None, scored)]
            yield variant.name, maps

    def _rank(self, set_names: list[str], key: str) -> dict[DatasetSample, float]:
        """Return the images that have this score under the seed that is drawn, lowest first."""
        runs = [run for run in self.analysis.runs if run.seed == str(self.choice.seed)]
        means = {
            sample: float(np.mean([run.sets[name].images[number][key] for run in runs]))
            for name in set_names
            for number, sample in enumerate(self.sets[name])
            if key in runs[0].sets[name].images[number]
        }
        return dict(sorted(means.items(), key=lambda pair: pair[1]))

    def _finish(
        self, columns: list[tuple[str, list[Rgb]]], samples: list[DatasetSample], rule: str
    ) -> PictureGrid:
        is_chosen = set(samples) <= set(self.choice.samples)
        caption = (
            f"{'Images chosen by name.' if is_chosen else rule} The masks of seed "
            f"{self.choice.seed}, as they were scored. {_LEGEND}"
        )
        return PictureGrid(columns, [sample.photo.name for sample in samples], caption)


def _paint(rgb: Rgb, errors: Grey) -> Rgb:
    """Lay errors over the photo, which takes their size so that no scored pixel changes."""
    behind = cv2.resize(rgb, errors.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.where(errors[..., None] > 0, _COLOURS[errors], behind // 3 * 2)


def _find_densest_corner(errors: tuple[Grey, ...]) -> tuple[float, float]:
    """Return a window's top and left, as shares of the sides."""
    density = sum(
        cv2.resize(
            (one == _SPURIOUS).astype(np.float32), (_GRID,) * 2, interpolation=cv2.INTER_AREA
        )
        for one in errors
    )
    side = _GRID // _ZOOM
    # Weighing the window's middle most keeps a lone false alarm off its border.
    smooth = cv2.GaussianBlur(np.asarray(density), (0, 0), side / 4)
    centre = np.array(np.unravel_index(smooth.argmax(), smooth.shape))
    top, left = np.clip(centre - side // 2, 0, _GRID - side) / _GRID
    return top, left


def _window(picture: Rgb, corner: tuple[float, float]) -> list[slice]:
    return [
        slice(int(start * side), int(start * side) + max(1, side // _ZOOM))
        for start, side in zip(corner, picture.shape[:2], strict=True)
    ]


def _cut_window(picture: Rgb, corner: tuple[float, float]) -> Rgb:
    return picture[*_window(picture, corner)].copy()


def _mark_window(rgb: Rgb, corner: tuple[float, float]) -> Rgb:
    rows, columns = _window(rgb, corner)
    corners = (columns.start, rows.start), (columns.stop, rows.stop)
    return cv2.rectangle(rgb.copy(), *corners, (255, 220, 0), 1 + max(rgb.shape) // 200)
