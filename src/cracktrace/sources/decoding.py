"""Opening an image file safely: limits, damage and orientation. Photos and masks share it."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path

import simplejpeg
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from cracktrace.core.arrays import Rgb
from cracktrace.core.errors import CracktraceError, ImageError, needs_extra
from cracktrace.sources.orientation import turned_upright

# The largest phone and medium-format cameras give 200 megapixels.
MAX_PIXELS = 250_000_000

_HEIF_SUFFIXES = {".heic", ".heif", ".hif"}
IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"),
    *_HEIF_SUFFIXES,
}
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
# libjpeg only warns of these, and fills what it lost with grey, which would pass as sound.
_JPEG_LOSSES = ("premature end", "bad huffman code", "instead of rst")


def decode(path: Path) -> Image.Image:
    """Return a file's picture, fully decoded and turned upright.

    Raises:
        ImageError: The file is missing, damaged, too large or not a picture.
    """
    formats = _FORMATS
    if path.suffix.lower() in _HEIF_SUFFIXES:
        with needs_extra("heic", "Reading HEIC photos"):
            import pillow_heif
        pillow_heif.register_heif_opener()
        formats += ("HEIF",)  # type: ignore[assignment]

    with decoding_errors(), path.open("rb") as file:
        if path.stat().st_size == 0:
            raise ImageError("The file is empty.")
        image = Image.open(file, formats=formats)
        check_size(*image.size)
        if image.format == "TIFF":
            _refuse_several_pages(image)
        image.load()
        if image.format in ("JPEG", "MPO"):
            _refuse_lost_jpeg_data(path, image)
        image.getexif()  # A TIFF reads its tags from the open file.
        ImageOps.exif_transpose(image, in_place=True)
        return image


def sound_jpeg(path: Path) -> tuple[Rgb, Image.Image] | None:
    """Return the upright pixels and the header of a flawless JPEG, decoding it just once.

    Any other file gives None, and goes through ``decode``, which says what is wrong with it.
    """
    with suppress(CracktraceError), decoding_errors(), Image.open(path, formats=["JPEG"]) as image:
        check_size(*image.size)
        if image.mode in ("RGB", "L"):
            rgb = simplejpeg.decode_jpeg(path.read_bytes(), strict=True)
            return turned_upright(rgb, orientation_of(image)), image
    return None


def orientation_of(source: str | PathLike[str] | Image.Image) -> int:
    """Return a photo's EXIF orientation, from its header alone. 1 is upright."""
    with decoding_errors(), ExitStack() as stack:
        image = (
            source if isinstance(source, Image.Image) else stack.enter_context(Image.open(source))
        )
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def check_size(width_px: int, height_px: int) -> None:
    if width_px * height_px > MAX_PIXELS:
        raise ImageError(
            f"The image is {width_px} x {height_px} pixels, over the limit of "
            f"{MAX_PIXELS // 1_000_000} megapixels. Cut it into parts."
        )
    if width_px * height_px == 0:
        raise ImageError("The image has no pixels.")


@contextmanager
def decoding_errors() -> Iterator[None]:
    """Apply our pixel limit in place of Pillow's lower one, and name a decoder's failures."""
    pillow_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # Odd metadata harms no pixel.
            yield
    except CracktraceError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError(
            "The file is not a JPEG, PNG, TIFF, BMP or WebP image, or its header is damaged."
        ) from error
    except Exception as error:  # Decoders raise many types on bad bytes.
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"The file cannot be opened: {error.strerror}.") from error
        raise ImageError(f"The file is truncated or damaged: {error}".strip()) from error
    finally:
        Image.MAX_IMAGE_PIXELS = pillow_limit


def _refuse_several_pages(image: Image.Image) -> None:
    """Refuse a stack of photos. A smaller second page is a thumbnail, and is let through."""
    if getattr(image, "is_animated", False):
        first_size = image.size
        image.seek(1)
        if image.width * image.height > first_size[0] * first_size[1] / 2:
            raise ImageError("The TIFF holds several pages. Save each page as its own file.")
        image.seek(0)


def _refuse_lost_jpeg_data(path: Path, image: Image.Image) -> None:
    try:
        simplejpeg.decode_jpeg(path.read_bytes(), "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        if any(loss in str(error).lower() for loss in _JPEG_LOSSES):
            raise
        # Only the first warning is told. Behind a harmless one, the grey fill gives a loss away.
        last_row = image.crop((0, image.height - 1, image.width, image.height)).convert("L")
        if last_row.getextrema() == (128, 128):
            raise ValueError("its lower part is missing") from error
