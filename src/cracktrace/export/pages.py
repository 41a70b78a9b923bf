"""What every HTML page shares: templates in which all text is escaped, and inline pictures."""

import base64
import io

import jinja2
from PIL import Image

from cracktrace.core.arrays import Rgb
from cracktrace.core.resizing import shrink
from cracktrace.core.wording import counted, first_few


def page_templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("cracktrace.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["counted"] = counted
    templates.filters["first_few"] = first_few
    templates.filters["significant"] = lambda number: f"{number:.3g}"
    return templates


def inline_jpeg(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def inline_thumbnail(rgb: Rgb, longest_px: int) -> str:
    return inline_jpeg(encode_thumbnail(rgb, longest_px))


def encode_thumbnail(rgb: Rgb, longest_px: int) -> bytes:
    image, file = Image.fromarray(shrink(rgb, longest_px / max(rgb.shape[:2]))), io.BytesIO()
    image.save(file, "JPEG", quality=80)
    return file.getvalue()
