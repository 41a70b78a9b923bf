"""Shapes drawn on a photo. Every format comes to this, so that all give the same mask."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
from PIL import Image, ImageDraw
from pydantic import ValidationError
from yaml import YAMLError

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.errors import ImageError
from cracktrace.core.names import fold_case
from cracktrace.research.datasets.formats.corridors import split_at_corridors
from cracktrace.sources.decoding import check_size

MAX_LABEL_BYTES = 2**30
# LabelMe's names for what is cut out of the shapes before it.
ERASERS = ("_background_", "__ignore__")
UNNAMED = "unnamed"
_MAX_COORDINATE_PX = 1e6
_PARSING_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    RecursionError,
    OSError,
    ParseError,
    YAMLError,
    zlib.error,
)


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """
    Attributes:
        kind: polygon, line, pixels, or the tool's name for something that traces no crack.
        points_xy: (N, 2). Of pixels, the top left corner.
        pixels: Decodes a patch of mask.
        holes_xy: The outlines of a polygon's holes.
    """

    class_name: str
    kind: str
    points_xy: Floats = field(default_factory=lambda: np.zeros((1, 2)))
    pixels: Callable[[], Mask] | None = None
    holes_xy: tuple[Floats, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class ShapeLabel:
    """One photo's shapes.

    Attributes:
        photo_name: As the file gives it, perhaps with another machine's folders.
        shape: The height and width drawn on, where the file says.
        relative: Coordinates are shares of the photo's sides.
        subset: The split that the file puts the photo in.
        class_names: The classes that the file declares, used or not.
        holds_photo: The photo itself is in the file.
    """

    path: Path
    format_name: str
    shapes: tuple[Shape, ...]
    photo_name: str = ""
    shape: tuple[int, int] | None = None
    relative: bool = False
    subset: str = ""
    class_names: tuple[str, ...] = ()
    holds_photo: bool = False

    def mask(self, shape: tuple[int, ...], classes: Collection[str], line_width_px: int) -> Mask:
        """Draw the shapes of the given classes, or of all if none is given.

        A polygon includes its outline, as in LabelMe's own export, or a hairline would vanish.
        """
        check_size(shape[1], shape[0])
        image = Image.new("1", (shape[1], shape[0]))
        pen, wanted = ImageDraw.Draw(image), set(map(normalise_class, classes))
        for one in self.shapes:
            ink = int(one.class_name not in ERASERS)
            if ink and wanted and normalise_class(one.class_name) not in wanted:
                continue
            # Tools keep two decimals or more, and must agree on which pixel a point is in.
            points_xy = (one.points_xy * (image.size if self.relative else 1)).round(2)
            corners = points_xy.ravel().tolist()
            if one.pixels is not None:
                with report_bad_label(self.path):
                    pen.bitmap(list(map(int, corners[:2])), Image.fromarray(one.pixels()), fill=ink)
            elif one.kind == "polygon":
                _draw_polygon(image, points_xy, one.holes_xy, ink)
            elif one.kind == "line":
                pen.line(corners, fill=ink, width=line_width_px, joint="curve")
            elif ink:
                raise ImageError(
                    f"{self.path.name} marks {one.class_name} with a {one.kind}, which does not "
                    "say where the crack runs. Redraw it as a polygon, a line or a mask."
                )
        return np.array(image.convert("L")) > 0


def _draw_polygon(
    image: Image.Image, points_xy: Floats, holes_xy: Sequence[Floats], ink: int
) -> None:
    # Holes are cut on a layer, so that they erase no other shape.
    layer = Image.new("1", image.size) if holes_xy else image
    pen = ImageDraw.Draw(layer)
    outlines = [(piece, ink) for piece in split_at_corridors(points_xy)]
    for outline_xy, fill in (*outlines, *((hole, 0) for hole in holes_xy)):
        corners = outline_xy.ravel().tolist()
        pen.polygon(corners * 2 if len(corners) == 2 else corners, fill=fill, outline=ink)
    if holes_xy:
        image.paste(ink, mask=layer)


def select_crack_tags(names: Iterable[str]) -> tuple[Shape, ...]:
    """A tag says nothing of where, but a photo that is only tagged as cracked is not crack-free."""
    return tuple(Shape(name, "tag") for name in names if names_a_crack(name))


def normalise_class(name: str) -> str:
    return fold_case(name).strip()


def names_a_crack(name: str) -> bool:
    name = normalise_class(name)
    return "crack" in name and not re.search(r"\b(no|non|not|un)[\W_]*crack|crack[\W_]*free", name)


def parse_points(coordinates: Sequence[object]) -> Floats:
    points_xy = np.array(coordinates, float).reshape(-1, 2)
    if not len(points_xy) or not (np.abs(points_xy) < _MAX_COORDINATE_PX).all():
        raise ValueError("a shape has no points, or points far outside any photo")
    return points_xy


def decode_run_lengths(counts: Sequence[int], shape: tuple[int, int], *, by_column: bool) -> Mask:
    """Decode runs that start with background."""
    check_size(shape[1], shape[0])
    if sum(counts) != shape[0] * shape[1] or min(counts) < 0:
        raise ValueError("a mask's run lengths do not add up to its size")
    pixels = np.repeat(np.arange(len(counts)) % 2 == 1, counts)
    return np.ascontiguousarray(pixels.reshape(shape, order="F" if by_column else "C"))


@contextmanager
def report_bad_label(path: Path, *, max_bytes: int = MAX_LABEL_BYTES) -> Iterator[None]:
    """Name the file in whatever its parser raises."""
    try:
        if path.stat().st_size > max_bytes:
            raise ValueError(f"it is over {max_bytes // 2**20:,} MB")
        yield
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"]))
        raise ImageError(f"{path.name} cannot be read: {place}: {fault['msg']}.") from error
    except KeyError as error:
        raise ImageError(f"{path.name} cannot be read: it lacks {error}.") from error
    except _PARSING_ERRORS as error:
        raise ImageError(f"{path.name} cannot be read: {error}.") from error
