"""Numbers, lengths and areas as people type them."""

from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cracktrace.calibration.scale_table import read_scale_table, scale_in
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number, number_text
from cracktrace.files.lengths import typed_area_mm2, typed_length_mm
from cracktrace.roads.track import read_track
from cracktrace.survey.element_table import read_element_table

ANY = (0.001, 1e12)
AMBIGUOUS = ["4,800", "12,500", "4.800", " 4,800 ", "\uff14\uff0c\uff18\uff10\uff10"]


def total(value, kind="deck"):
    return read_element_table([{"element": "a", "kind": kind, "total": value}])[0].total


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((text, 4800) for text in ("4800", "4 800", "4\u202f800", "4'800", "4\u2019800")),
        *((text, 4800.5) for text in ("4,800.5", "4.800,5", "4 800,5", "4800,500")),
        *((text, 1_250_000) for text in ("1,250,000", "1.250.000", "12,50,000")),
        *((text, 0.125) for text in ("0,125", "0.125", ".125")),
        *((text, 4.8) for text in ("4,8", "4.80", "4,8000")),
    ],
)
def test_a_clear_number_is_read_alike_everywhere(text, number):
    assert checked_number(text, "It", ANY, "units") == number
    assert typed_length_mm(text, "It", ANY) == number
    assert typed_area_mm2(f"{text} mm2", "It", ANY) == number
    assert total(text) == number


@pytest.mark.parametrize("text", AMBIGUOUS)
@pytest.mark.parametrize(
    "read",
    [
        lambda text: checked_number(text, "It", ANY, "units"),
        lambda text: typed_length_mm(f"{text} m", "It", ANY),
        lambda text: typed_area_mm2(f"{text} m²", "It", ANY),
        total,
        lambda text: total(f"{text} sq ft"),
    ],
)
def test_thousands_or_decimals_are_asked_about(read, text):
    with pytest.raises(UsageError, match=r"Type (4800, or 4\.8|12500, or 12\.5)\.$"):
        read(text)


def test_thousands_that_make_no_sense_are_decimals():
    assert checked_number("1,250", "The distance", (0.02, 300), "metres") == 1.25
    assert typed_length_mm("1,250 m", "The distance", (1, 300_000)) == 1250
    assert typed_length_mm('1.125"', "It", ANY) == pytest.approx(28.575)
    assert typed_length_mm("12.192 m", "It", ANY) == pytest.approx(12_192)
    assert total("12.192 m", "girder") == pytest.approx(40)


@given(st.integers(1, 10**7))
def test_a_number_that_was_written_reads_back(thousandths):
    number = thousandths / 1000

    assert checked_number(number_text(number), "It", ANY, "units") == number


@pytest.mark.parametrize(
    ("text", "inches"),
    [
        *((text, 118) for text in ("9' 10\"", "9'10\"", "9'-10\"", "9'10", "9 ft 10 in")),
        *((text, 118) for text in ("9\u2019 10\u201d", "9\u2032 10\u2033", "9 Ft., 10 In.")),
        *((text, 118.5) for text in ("9' 10 1/2\"", "9'-10½\"", "9' 10.5''")),
        ("1,200' 6\"", 14_406),
        ("12' 1 1/2\"", 145.5),
        ("120'", 1440),
    ],
)
def test_feet_and_inches_are_one_length(text, inches):
    assert typed_length_mm(text, "It", ANY) == pytest.approx(25.4 * inches)
    assert total(text, "girder") == pytest.approx(inches / 12)


@pytest.mark.parametrize(
    "text", ["9' 14\"", "9,5' 3\"", "1,200 ft", "1.255 m", "3 m2", "4 5 6", "1,23,4"]
)
def test_a_length_that_is_unclear_is_refused(text):
    with pytest.raises(UsageError):
        typed_length_mm(text, "It", ANY)


@pytest.mark.parametrize(
    ("text", "area_m2"),
    [
        *((text, 1.5) for text in ("1.5 m2", "1,5m²", "1.5 m^2", "1.5 sq. m", "15000 cm2")),
        *((text, 9.290304) for text in ("100 sq ft", "100 SF", "100 ft2", "100 square feet")),
    ],
)
def test_an_area_is_read_in_its_unit(text, area_m2):
    assert typed_area_mm2(text, "It", ANY) == pytest.approx(area_m2 * 1e6)


@pytest.mark.parametrize(("text", "cause"), [("12", "needs its unit"), ("12 m", "is an area")])
def test_an_area_needs_a_unit_of_area(text, cause):
    with pytest.raises(UsageError, match=cause):
        typed_area_mm2(text, "It", ANY)


@pytest.mark.parametrize("value", [12.125, Decimal("12.125")])
def test_a_number_that_was_not_typed_is_not_asked_about(tmp_path, value):
    book = openpyxl.Workbook()
    for row in (["element", "total"], ["deck", value]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")

    assert total(value) == read_element_table(tmp_path / "a.xlsx")[0].total == 12.125


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("element;total\ndeck;4,800", None),
        ("element\ttotal\ndeck\t4,800\nslab\t12,500", None),
        ("element;total\ndeck;4.800\nslab;60", None),
        ('element,total\ndeck,"4,800"', None),
        ("element;total\ndeck;4,800\nslab;1,250,000", None),
        ("element;total\ndeck;4,800\nslab;0,5\nwall;2.5", None),
        ("element;total\ndeck;4,800\nslab;12,5", 4.8),
        ("element,total\ndeck,4.125", 4.125),
    ],
)
def test_only_the_table_itself_settles_its_decimal_mark(tmp_path, text, first):
    (path := tmp_path / "a.csv").write_text(text)

    if first is None:
        with pytest.raises(UsageError, match=r"line 2: 4.800 could be thousands"):
            read_element_table(path)
    else:
        assert read_element_table(path)[0].total == first


def test_a_scale_or_a_chainage_is_asked_about_only_where_thousands_make_sense(tmp_path):
    def saved(heading):
        (tmp_path / "a.csv").write_text(f"image;{heading}\na;1,200\nb;1,250")
        return tmp_path / "a.csv"

    assert scale_in(read_scale_table(saved("mm/px"))[0]) == 1.2
    assert read_track(saved("km")).places[0, 2] == 1200
    for read, heading in ((read_scale_table, "scale (dpi)"), (read_track, "chainage")):
        with pytest.raises(UsageError, match="thousands or decimals"):
            read(saved(heading))
