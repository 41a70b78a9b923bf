"""What a reviewer says of a photo or an element as a whole."""

from pydantic import Field

from cracktrace.core.settings import Settings


class PhotoReview(Settings):
    """
    Attributes:
        scale: Millimetres per pixel from two clicked points, and its relative uncertainty.
        is_done: The reviewer has looked at the whole photo.
    """

    scale: tuple[float, float] | None = None
    is_done: bool = False


UNREVIEWED = PhotoReview()


class ElementNotes(Settings):
    """What the inspector writes of an element as a whole."""

    findings: str = Field(default="", max_length=1_000_000)
    recommendations: str = Field(default="", max_length=1_000_000)

    def join(self, other: "ElementNotes") -> "ElementNotes":
        """Return those of an element that two have been merged into."""
        pairs = ((key, own, getattr(other, key)) for key, own in self)
        return ElementNotes(**{key: "\n".join(filter(None, texts)) for key, *texts in pairs})
