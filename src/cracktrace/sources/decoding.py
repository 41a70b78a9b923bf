"""Opening an image file safely: limits, damage and orientation. Photos and masks share it."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from cracktrace.core.errors import CracktraceError, ImageError, needs_extra
from cracktrace.sources.jpeg import JPEG_FORMATS, decode_jpeg
from cracktrace.sources.orientation import turned_upright

# The largest phone and medium-format cameras give 200 megapixels.
MAX_PIXELS = 250_000_000

_HEIF_SUFFIXES = {".heic", ".heif", ".hif"}
IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".webp", ".avif"),
    *_HEIF_SUFFIXES,
}
RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq"),
    *(".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2"),
    *(".rwl", ".sr2", ".srf", ".srw", ".x3f"),
}
RAW_ADVICE = "Export raw photos as JPEG or TIFF, at their full size."
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix")
_CANON_RAW_MARK = b"CR\x02\x00"
_TAG = ExifTags.Base


def decode(path: Path) -> Image.Image:
    """Return a file's picture, fully decoded and turned upright.

    Raises:
        ImageError: The file is missing, damaged, too large or not a picture.
    """
    with open_image(path) as image:
        if image.format in JPEG_FORMATS:
            pixels = decode_jpeg(path, image, keep_grey=True)
            picture = Image.fromarray(turned_upright(pixels, orientation_of(image)))
            picture.format = "JPEG"
            return picture
        load_upright(image)
        return image


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Read and check a file's header. Failures to decode it meanwhile become ``ImageError``."""
    with decoding_errors(), path.open("rb") as file:
        if not (start := file.read(12)):
            raise ImageError("The file is empty.")
        if path.suffix.lower() in RAW_SUFFIXES or start[8:] == _CANON_RAW_MARK:
            raise ImageError(f"The file is a camera's raw photo. {RAW_ADVICE}")
        formats = list(_FORMATS)
        # Sharing a photo may rename it without converting it.
        if path.suffix.lower() in _HEIF_SUFFIXES or start[4:] in _HEIC_BRANDS:
            with needs_extra("heic", "Reading HEIC photos"):
                import pillow_heif
            pillow_heif.register_heif_opener()
            formats.append("HEIF")
        image = Image.open(file, formats=formats)
        check_size(*image.size)
        if image.format == "TIFF":
            _refuse_preview(image)
            _refuse_several_pages(image)
        yield image


def load_upright(image: Image.Image) -> None:
    image.load()
    image.getexif()  # A TIFF reads its tags from the open file.
    ImageOps.exif_transpose(image, in_place=True)


def orientation_of(source: str | PathLike[str] | Image.Image) -> int:
    """Return a photo's EXIF orientation, from its header alone. 1 is upright."""
    with decoding_errors(), ExitStack() as stack:
        image = (
            source if isinstance(source, Image.Image) else stack.enter_context(Image.open(source))
        )
        return int(image.getexif().get(_TAG.Orientation, 1))


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")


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
            "The file is not a JPEG, PNG, TIFF, BMP, WebP or AVIF image, or its header is damaged."
        ) from error
    except Exception as error:  # Decoders raise many types on bad bytes.
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"The file cannot be opened: {error.strerror}.") from error
        raise ImageError(f"The file is truncated or damaged: {error}".strip()) from error
    finally:
        Image.MAX_IMAGE_PIXELS = pillow_limit


def _refuse_preview(image: Image.Image) -> None:
    """Most raw formats are TIFF files whose first picture is a small preview."""
    tags = image.getexif()
    is_reduced = tags.get(_TAG.NewSubfileType, 0) & 1 or tags.get(_TAG.SubfileType) == 2
    if is_reduced or _TAG.DNGVersion in tags:
        raise ImageError(f"The file is a raw photo, or begins with a small preview. {RAW_ADVICE}")


def _refuse_several_pages(image: Image.Image) -> None:
    """Refuse a stack of photos. A smaller second page is a thumbnail, and is let through."""
    if getattr(image, "is_animated", False):
        first_size = image.size
        image.seek(1)
        if image.width * image.height > first_size[0] * first_size[1] / 2:
            raise ImageError("The TIFF holds several pages. Save each page as its own file.")
        image.seek(0)
