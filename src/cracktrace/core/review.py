"""What a reviewer says of a photo or an element as a whole."""

from pydantic import Field

from cracktrace.core.settings import Settings


class LastScale(Settings):
    """A scale that the last visit's photo ``origin`` gives. ``to_mm`` is a homography."""

    mm_per_px: float
    margin: float
    to_mm: list[list[float]]
    origin: str


class PhotoReview(Settings):
    """
    Attributes:
        scale: Millimetres per pixel from two clicked points, and its relative uncertainty.
        is_done: The reviewer has looked at the whole photo.
    """

    scale: tuple[float, float] | None = None
    is_done: bool = False
    last_scale: LastScale | None = None


UNREVIEWED = PhotoReview()


class ElementNotes(Settings):
    """What the inspector writes of an element as a whole."""

    findings: str = Field(default="", max_length=1_000_000)
    recommendations: str = Field(default="", max_length=1_000_000)

    def join(self, other: "ElementNotes") -> "ElementNotes":
        """Return those of an element that two have been merged into."""
        pairs = ((key, own, getattr(other, key)) for key, own in self)
        return ElementNotes(**{key: "\n".join(filter(None, texts)) for key, *texts in pairs})
