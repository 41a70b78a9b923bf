"""The report as a Word file that a firm can edit, with real headings, captions and tables."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.shape import CT_Inline
from docx.parts.image import ImagePart
from docx.shared import Emu, Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from cracktrace.core.wording import keep_to_xml
from cracktrace.export.blocks import (
    Block,
    Cell,
    Column,
    Facts,
    Gallery,
    Heading,
    Paragraph,
    Plate,
    Signatures,
    Table,
    WebOnly,
)
from cracktrace.export.content.context import Report
from cracktrace.export.content.record import describe_photos
from cracktrace.export.content.whole import Extent, describe_report
from cracktrace.export.raster import draw_figure
from cracktrace.export.tables import gather_tables
from cracktrace.export.word_template import open_template
from cracktrace.results.folder import PHOTOS_PER_PAGE
from cracktrace.results.reading import Results

_W = nsdecls("w")
_SOFT = RGBColor(0x5B, 0x68, 0x75)
_DPI, _TALLEST = 200, Inches(4.6)
# A letter of 9 points, a cell's margins, and the letters from which on a word may be broken.
_LETTER_TWIPS, _PADDING_TWIPS, _LONGEST_WORD = 95, 190, 13
_RULES = "".join(
    f'<w:{side} w:val="single" w:sz="4" w:color="C5CED6"/>' for side in ("bottom", "insideH")
)
# For the styles that the firm's file lacks: each one's size in points, and whether it is bold.
_STYLES = {
    "Title": (24, True),
    "Heading 1": (16, True),
    "Heading 2": (13, True),
    "Heading 3": (11, True),
    "Caption": (9, True),
    "Table Text": (9, False),
    "Report Note": (9, False),
}


def write_word(results: Results, path: Path, template: bytes | None) -> int:
    """Return how many defects it lists."""
    writer, report = _WordWriter(template), Report(results, gather_tables(results))
    writer.add_blocks(chain(describe_report(report, Extent()), _describe_log(report)))
    writer.sign(report, has_own_footer=template is not None)
    writer.document.save(content := io.BytesIO())
    path.write_bytes(content.getbuffer())
    return len(report.defects)


def _describe_log(report: Report) -> Iterator[Block]:
    """It has the photos of the web report, and every other one in which a defect was measured."""
    ids = [*report.totals.pictured_ids(), *(one.image_id for one in report.defects)]
    listed = list(dict.fromkeys(filter(None, ids)))
    for at in range(0, len(listed), PHOTOS_PER_PAGE):
        photos = map(report.results.photo, listed[at : at + PHOTOS_PER_PAGE])
        yield from describe_photos(report, photos, embed=True)


class _WordWriter:
    """python-docx searches the whole document for each style, cell and picture that it is asked
    for, so those are reached directly.
    """

    def __init__(self, template: bytes | None) -> None:
        self.document: Any = open_template(template)
        self._width = Emu(self.document._block_width)
        self._styles = {name: self._find_style(name, *look) for name, look in _STYLES.items()}
        self._captions, self._pictures = Counter[str](), count(self.document.part.next_id + 1000)
        self._names = {part.partname for part in self.document.part.package.iter_parts()}

    def add_blocks(self, blocks: Iterable[Block]) -> None:
        for last, block in pairwise(chain([None], blocks)):
            match block:
                case Heading(text, level, starts_page):
                    heading = self._add_paragraph(f"Heading {level}" if level else "Title", text)
                    heading.paragraph_format.page_break_before = starts_page or None
                case Paragraph(text, lead, style):
                    paragraph = self._add_paragraph("Report Note" if style == "note" else None)
                    # A remark under a heading introduces what follows it.
                    paragraph.paragraph_format.keep_with_next = isinstance(last, Heading) or None
                    _add_run(paragraph, lead and f"{lead} ").bold = True
                    _add_run(paragraph, text)
                case Facts(pairs):
                    self._add_facts(pairs)
                case Table():
                    self._add_table(block)
                case Gallery(plates, per_row):
                    self._add_gallery(plates, per_row)
                case Signatures(inspector):
                    self._add_paragraph(None)
                    rows = [
                        ("Inspected by", inspector),
                        ("Checked by", ""),
                        ("Signature", "\n"),
                        ("Date", ""),
                    ]
                    self._add_facts(rows)
                case WebOnly():
                    self.add_blocks(block.otherwise)

    def sign(self, report: Report, *, has_own_footer: bool) -> None:
        """A draft says so at the head of every page."""
        about, page = self.document.core_properties, self.document.sections[-1]
        about.title, about.author = (
            keep_to_xml(t)[:255] for t in (report.run.title, report.run.inspector)
        )
        about.last_modified_by, about.created, about.modified = (
            about.author,
            *[datetime.now().astimezone()] * 2,
        )
        if report.totals.is_draft:
            mark = page.header.add_paragraph().add_run("DRAFT: not yet reviewed")
            mark.bold, mark.font.color.rgb = True, RGBColor(0xB3, 0x26, 0x1E)
        if not has_own_footer:
            (footer := page.footer.paragraphs[0]).alignment = WD_ALIGN_PARAGRAPH.RIGHT
            _add_field(footer, "PAGE", 1)

    def _find_style(self, name: str, size_pt: int, is_bold: bool) -> str:
        if name not in (styles := self.document.styles):
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=is_bold)
            style.base_style, look = styles.default(WD_STYLE_TYPE.PARAGRAPH), style.paragraph_format
            style.font.size, style.font.bold = Pt(size_pt), is_bold
            look.space_before, look.space_after = Pt(size_pt * 0.8 if is_bold else 2), Pt(2)
            if name.startswith("Heading"):
                look.keep_with_next = True
                style.element.pPr.append(
                    parse_xml(f'<w:outlineLvl {_W} w:val="{int(name[-1]) - 1}"/>')
                )
        return str(styles[name].style_id)

    def _add_paragraph(self, style: str | None, text: str = "", cell: Any = None) -> Any:
        paragraph = (
            self.document.add_paragraph()
            if cell is None
            else WordParagraph(cell.add_p(), self.document)
        )
        paragraph._p.style = style and self._styles[style]
        if text:
            _add_run(paragraph, text)
        return paragraph

    def _add_caption(self, kind: str, text: str, cell: Any = None) -> Any:
        self._captions[kind] += 1
        caption = self._add_paragraph("Caption", f"{kind} ", cell)
        _add_field(caption, f"SEQ {kind} \\* ARABIC", self._captions[kind])
        _add_run(caption, f". {text}")
        return caption

    def _add_grid(self, rows: int, widths: Sequence[float], *, is_ruled: bool = True) -> list[Any]:
        """Return its rows, whose cells have no paragraph yet."""
        twips = [round(self._width.twips * width / sum(widths)) for width in widths]
        cells = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{w}" w:type="dxa"/></w:tcPr></w:tc>' for w in twips
        )
        margins = "".join(f'<w:{side} w:w="80" w:type="dxa"/>' for side in ("left", "right"))
        columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in twips)
        table = parse_xml(
            f'<w:tbl {_W}><w:tblPr><w:tblW w:w="{sum(twips)}" w:type="dxa"/>'
            f'<w:tblBorders>{_RULES * is_ruled}</w:tblBorders><w:tblLayout w:type="fixed"/>'
            f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>{columns}</w:tblGrid>"
            + f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{cells}</w:tr>" * rows
            + "</w:tbl>"
        )
        # Word joins two tables that no paragraph parts.
        self._add_paragraph("Table Text")._p.addprevious(table)
        return list(table.tr_lst)

    def _add_facts(self, pairs: Sequence[tuple[str, str]]) -> None:
        for row, (name, text) in zip(self._add_grid(len(pairs), (1, 4)), pairs, strict=True):
            self._fill_cell(row.tc_lst[0], Cell(name), is_bold=True)
            self._fill_cell(row.tc_lst[1], Cell(text))

    def _add_table(self, table: Table) -> None:
        self._add_caption("Table", table.caption).paragraph_format.keep_with_next = True
        cells = [[Cell(column.heading) for column in table.columns], *table.cells]
        rows = self._add_grid(len(cells), self._fit_widths(table.columns, cells))
        rows[0].trPr.append(parse_xml(f"<w:tblHeader {_W}/>"))
        for at, (row, own) in enumerate(zip(rows, cells, strict=True)):
            is_bold = at == 0 or (table.has_total and at == len(rows) - 1)
            for place, cell, column in zip(row.tc_lst, own, table.columns, strict=True):
                paragraph = self._fill_cell(place, cell, is_bold=is_bold)
                if column.is_figure:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if at == 0:
                    paragraph.paragraph_format.keep_with_next = True
                    place.tcPr.append(parse_xml(f'<w:shd {_W} w:val="clear" w:fill="E8EEF3"/>'))
        for row, remark in zip(rows[1:], table.remarks, strict=False):
            if remark:
                self._add_remark(row, remark)

    def _fit_widths(self, columns: Sequence[Column], cells: list[list[Cell]]) -> list[float]:
        """Widen each column to its longest usual word, at the cost of those with room to spare."""
        texts = ([f"{c.text} {c.small}" for c in own] for own in zip(*cells, strict=True))
        letters = [max(map(len, " ".join(own).split()), default=0) for own in texts]
        least = np.minimum(letters, _LONGEST_WORD) * _LETTER_TWIPS + _PADDING_TWIPS
        shares = np.array([column.width for column in columns])
        spare = np.maximum(self._width.twips * shares / shares.sum() - least, 1)
        return list(least + max(self._width.twips - least.sum(), 0) * spare / spare.sum())

    def _add_remark(self, row: Any, text: str) -> None:
        borders = '<w:tcBorders><w:top w:val="nil"/></w:tcBorders>'
        below = parse_xml(
            f"<w:tr {_W}><w:tc><w:tcPr>{borders}</w:tcPr><w:p/></w:tc><w:tc><w:tcPr>"
            f'<w:gridSpan w:val="{len(row.tc_lst) - 1}"/>{borders}</w:tcPr></w:tc></w:tr>'
        )
        below.tc_lst[0].p_lst[0].style = self._styles["Table Text"]
        self._add_paragraph("Table Text", text, below.tc_lst[1]).runs[0].italic = True
        for place in row.tc_lst:
            place.tcPr.append(parse_xml(f'<w:tcBorders {_W}><w:bottom w:val="nil"/></w:tcBorders>'))
        row.addnext(below)

    def _fill_cell(self, place: Any, cell: Cell, *, is_bold: bool = False) -> Any:
        paragraph = self._add_paragraph("Table Text", cell=place)
        if cell.colour:
            _add_swatch(paragraph, cell.colour)
        run = _add_run(paragraph, cell.text)
        if is_bold:
            run.bold = True
        if cell.small:
            _add_run(paragraph, f"\n{cell.small}").font.color.rgb = _SOFT
        return paragraph

    def _add_gallery(self, plates: Sequence[Plate], per_row: int) -> None:
        places: list[Any] = [None] * len(plates)
        if per_row > 1:
            rows = self._add_grid(-(-len(plates) // per_row), [1] * per_row, is_ruled=False)
            places = [place for row in rows for place in row.tc_lst]
        for place, plate in zip(places, plates, strict=False):
            self._add_picture(plate, place, per_row)
            if per_row > 2:
                self._add_paragraph("Table Text", plate.caption, place)
                continue
            caption = self._add_caption("Figure", f"{plate.caption} ", place)
            look = caption.paragraph_format
            look.space_before, look.space_after = Pt(0), Pt(10)
            for pen in plate.figure.pens:
                _add_swatch(caption, pen.colour)
                _add_run(caption, f"{pen.label}  ").bold = False
        for place in places[len(plates) :]:
            place.add_p()

    def _add_picture(self, plate: Plate, place: Any, per_row: int) -> None:
        width_px, height_px = plate.figure.size_px
        width = min(self._width / per_row - Pt(6), _TALLEST / per_row * width_px / height_px)
        jpeg, size_px = draw_figure(
            plate.figure, max(round(_DPI * width / Inches(1)), 16), _DPI // 9
        )
        number = next(n for n in self._pictures if f"/word/media/figure{n}.jpg" not in self._names)
        part = ImagePart(PackURI(f"/word/media/figure{number}.jpg"), CONTENT_TYPE.JPEG, jpeg)
        self.document.part.rels.add_relationship(RELATIONSHIP_TYPE.IMAGE, part, f"rId{number}")
        size = Emu(round(width)), Emu(round(width * size_px[1] / size_px[0]))
        inline = CT_Inline.new_pic_inline(number, f"rId{number}", f"figure{number}.jpg", *size)
        inline.docPr.set("descr", keep_to_xml(plate.caption))
        paragraph = self._add_paragraph("Table Text", cell=place)
        paragraph.add_run()._r.add_drawing(inline)
        paragraph.paragraph_format.keep_with_next = place is None


def _add_run(paragraph: Any, text: str) -> Any:
    return paragraph.add_run(keep_to_xml(text))


def _add_swatch(paragraph: Any, colour: str) -> None:
    paragraph.add_run("\N{BLACK SQUARE}\N{NO-BREAK SPACE}").font.color.rgb = RGBColor.from_string(
        colour[1:]
    )


def _add_field(paragraph: Any, code: str, shown: int) -> None:
    paragraph._p.append(
        parse_xml(f'<w:fldSimple {_W} w:instr="{code}"><w:r><w:t>{shown}</w:t></w:r></w:fldSimple>')
    )
