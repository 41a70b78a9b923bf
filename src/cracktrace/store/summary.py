"""A run's photos, sorted into what an inspector asks first."""

from collections.abc import Sequence
from dataclasses import dataclass

from cracktrace.store.database import ImageRow


@dataclass(frozen=True, slots=True)
class Summary:
    """``cracked`` has the worst photo first: by greatest width, then by length."""

    cracked: list[ImageRow]
    crack_free: list[ImageRow]
    failed: list[ImageRow]

    @classmethod
    def of(cls, images: Sequence[ImageRow]) -> "Summary":
        return cls(
            cracked=sorted(
                (image for image in images if image.cracks),
                key=lambda image: (image.width_max_px, image.length_px),
                reverse=True,
            ),
            crack_free=[image for image in images if image.cracks == 0],
            failed=[image for image in images if image.error is not None],
        )

    @property
    def inspected(self) -> int:
        return len(self.cracked) + len(self.crack_free)

    @property
    def cracks(self) -> int:
        return sum(image.cracks or 0 for image in self.cracked)

    @property
    def length_px(self) -> float:
        return sum(image.length_px or 0 for image in self.cracked)
