"""Opening a firm's own Word file, whose styles, header, footer and logo the report keeps."""

import io
import zipfile
import zlib
from pathlib import Path

import docx
from docx.document import Document
from docx.shared import Mm, Pt, RGBColor

from cracktrace.core.errors import UsageError

MOST_BYTES, _MOST_UNPACKED_BYTES = 20_000_000, 100_000_000
_TYPES = "[Content_Types].xml"
_BRAND = RGBColor(0x17, 0x40, 0x5F)


def read_template(path: Path) -> bytes:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(
            f"{path.name} is over {MOST_BYTES / 1e6:g} MB, which is the limit for a template."
        )
    open_template(content := path.read_bytes())
    return content


def open_template(content: bytes | None) -> Document:
    """Without a file, start from plain A4 pages."""
    if content is None:
        return _start_plain()
    try:
        document = docx.Document(_as_document(content))
        document.sections[-1], document.styles, document.settings
    except UsageError:
        raise
    # lxml's errors are SyntaxErrors.
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        ValueError,
        SyntaxError,
        AttributeError,
        NotImplementedError,
        RuntimeError,
        EOFError,
    ):
        raise UsageError(
            "The template is damaged, has macros or a password, or is no Word file. Save it from "
            "Word as .docx or .dotx."
        ) from None
    _drop_links(document)
    return document


def _as_document(content: bytes) -> io.BytesIO:
    """A .dotx differs from a .docx only by the type that it declares."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(copy := io.BytesIO(), "w") as target,
    ):
        if sum(one.file_size for one in source.infolist()) > _MOST_UNPACKED_BYTES:
            raise UsageError(
                f"The template unpacks to over {_MOST_UNPACKED_BYTES / 1e6:g} MB, which is "
                "the limit."
            )
        for name in source.namelist():
            part = source.read(name)
            target.writestr(
                name, part.replace(b"template.main", b"document.main") if name == _TYPES else part
            )
    return copy


def _drop_links(document: Document) -> None:
    """Word would fetch what they lead to, for everyone who opens the report."""
    for part in document.part.package.iter_parts():
        for key, link in list(part.rels.items()):
            if not link.is_external or link.reltype.endswith("/hyperlink"):
                continue
            if not link.reltype.endswith("/attachedTemplate"):
                raise UsageError(
                    "The template links to a picture or a file outside it. In Word, embed "
                    "that, or break the link."
                )
            del part.rels[key]
    for element in document.settings.element.xpath("w:attachedTemplate"):
        element.getparent().remove(element)


def _start_plain() -> Document:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Calibri", Pt(10.5)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(6), 1
    for name in ("Heading 1", "Heading 2", "Heading 3", "Caption"):
        document.styles[name].font.color.rgb = _BRAND
    document.styles["Caption"].paragraph_format.space_before = Pt(8)
    document.styles["Caption"].paragraph_format.space_after = Pt(3)
    document.core_properties.comments = ""
    return document
