"""A data set's scores, from counts pooled over its images."""

from dataclasses import dataclass, field

from cracktrace.core.arrays import Mask
from cracktrace.metrics.counts import Counts, centre_line_counts, pixel_counts, ratio


@dataclass(slots=True)
class Tally:
    images: int = 0
    crack_free_images: int = 0
    false_alarms: int = 0
    pixels: Counts = field(default_factory=Counts)
    centre_lines: Counts = field(default_factory=Counts)

    def add(self, predicted: Mask, label: Mask) -> None:
        self.images += 1
        self.pixels += pixel_counts(predicted, label)
        self.centre_lines += centre_line_counts(predicted, label)
        if not label.any():
            self.crack_free_images += 1
            self.false_alarms += bool(predicted.any())

    def scores(self) -> dict[str, float | None]:
        overlap = {
            "f1": self.pixels.f1,
            "iou": self.pixels.iou,
            "precision": self.pixels.precision,
            "recall": self.pixels.recall,
            "cliou": self.centre_lines.iou,
        }
        # Without a crack to find, overlap would be 0 for one stray pixel and for a million.
        if self.crack_free_images == self.images:
            overlap = dict.fromkeys(overlap)
        return {**overlap, "false_alarm_rate": ratio(self.false_alarms, self.crack_free_images)}
