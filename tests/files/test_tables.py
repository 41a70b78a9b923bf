import datetime as dt
import re
import time
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt

from cracktrace.calibration.scale_table import read_scale_table, scale_in
from cracktrace.core.errors import UsageError
from cracktrace.grading.element_kinds import find_material
from cracktrace.grading.repairs import read_repairs
from cracktrace.grading.standard import load_standard
from cracktrace.roads.track import read_track
from cracktrace.survey.element_table import read_element_table


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return save


def scales(path):
    return {row.cells["photo"]: scale_in(row) for row in read_scale_table(path)}


@pytest.mark.parametrize(
    "text",
    [
        "image,scale\na,0.2\nb,0.5",
        "image,scale,unit\na,5,px/mm\nb,2,px/mm",
        "image,scale,Units\na,5,pixels per mm\nb,0.05,cm/px",
        "image,scale,Scale unit\na,5,px/mm\nb,2,",
        "image,scale,uom\na,127,dpi\nb,500,µm",
        "image,scale\n,[px/mm]\na,5\nb,2",
        "image,scale\na,5 px/mm\nb,0.5mm/px",
        "image,GSD (cm/px)\na,0.02\nb,0.05",
        "image,Scale (px/in)\na,127\nb,50.8",
        "image,px_per_mm,mm_per_px,GSD (cm/px)\na,5,0.2,0.02\nb,2,0.5,0.05",
        "image,px per mm\na,5\nb,2",
        "image,mm_per_px,unit\na,0.2,Pier 3\nb,0.5,Deck",
    ],
)
def test_a_scales_unit_is_read_wherever_it_stands(saved, text):
    assert scales(saved(text)) == pytest.approx({"a": 0.2, "b": 0.5})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,mm_per_px,unit\na,5,px/mm", "Give one unit"),
        ("image,scale,unit\na,5,px/mm\nb,0.2,mm/px\nc,1,", "line 4.*Give one unit"),
        ("image,scale,unit\na,5,cubits", "'cubits' is not a unit"),
        ("image,scale\n,cubits\na,5", "'cubits' is not a number"),
    ],
)
def test_a_scale_of_doubtful_unit_is_refused(saved, text, cause):
    with pytest.raises(UsageError, match=cause):
        read_scale_table(saved(text))


@pytest.mark.parametrize(
    ("heading", "cell", "metres"),
    [
        ("station,unit", "1000,ft", 304.8),
        ("Station (ft)", "1000", 304.8),
        ("distance,Units", "2,miles", 3218.688),
        ("chainage", "1.2 km", 1200),
        ("chainage_km", "1.2", 1200),
        ("km", "1.2", 1200),
        ("Station (ft),chainage_m", "3937,1200", 1200),
        ("chainage", "1+200", 1200),
        ("chainage_km", "1+020.5", 1020.5),
        ("Station (m)", "-0+050", -50),
        ("station", "K1+200", 1200),
        ("station,unit", "10+00,feet", 304.8),
    ],
)
def test_a_chainage_is_read_in_its_unit(saved, heading, cell, metres):
    track = read_track(saved(f"image,{heading}\na,{cell}\nb,{cell}"))

    assert track.places[:, 2] == pytest.approx([metres] * 2)


@pytest.mark.parametrize(
    ("heading", "cell"), [("station", "1+200"), ("chainage", "12+00"), ("station_ft", "1+200")]
)
def test_a_station_that_could_be_metres_or_feet_is_asked_about(saved, heading, cell):
    with pytest.raises(UsageError, match="metres or in feet"):
        read_track(saved(f"image,{heading}\na,{cell}\nb,{cell}"))


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,time_s,chainage\n0,0,0\n1500,1.5,9",
        "Time (ms),chainage\n0,0\n1500,9",
        "time,time_unit,chainage\n0,ms,0\n1500,ms,9",
        "time,chainage\n00:00:00,0\n,4\n00:00:01.5,9",
    ],
)
def test_times_into_a_video_are_read_in_their_unit(saved, text):
    track = read_track(saved(text))

    assert (track.seconds.tolist(), track.starts) == ([0, 1.5], ())


@pytest.mark.parametrize("untimed", [0, 2, 3])
def test_a_point_without_a_time_is_skipped(saved, untimed):
    times = [f"<time>2026-05-04T09:00:0{n}Z</time>" * (n != untimed) for n in range(4)]
    points = "".join(f'<trkpt lat="5{n}" lon="8">{when}</trkpt>' for n, when in enumerate(times))
    track = read_track(saved(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>", "t.gpx"))

    kept = [n for n in range(4) if n != untimed]
    assert (track.places[:, 0] - 50).tolist() == kept
    assert (track.seconds + track.starts[0].second).tolist() == kept


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("5°0", "utf-8"),
        ("Brücke", "utf-8-sig"),
        ("Brücke", "cp1252"),
        ("трещина", "cp1251"),
        ("ひび割れ", "cp932"),
        ("北侧桥墩的裂缝照片", "gbk"),
        ("裂缝", "utf-16"),
    ],
)
def test_a_table_is_read_in_its_encoding(saved, name, encoding):
    assert scales(saved(f"image,mm_per_px\n{name},0.2", encoding=encoding)) == {name: 0.2}


def test_the_encoding_is_judged_by_the_whole_file(saved):
    text = "image,mm_per_px\n" + f"{'a' * 300},0.5\n" * 1000 + "Brücke,0.2"

    assert scales(saved(text))["Brücke"] == 0.2


def write_xlsx(path):
    book = openpyxl.Workbook()
    for row in (["image", "mm_per_px"], ["a", 0.25]):
        book.active.append(row)
    book.active["XFD1048576"] = "stray"
    book.save(path)


def write_strict_xlsx(path):
    write_xlsx(usual_path := path.with_stem("usual"))
    usual_space = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
    with zipfile.ZipFile(usual_path) as usual, zipfile.ZipFile(path, "w") as strict:
        for name in usual.namelist():
            strict.writestr(name, re.sub(usual_space, rb"purl.oclc.org/ooxml/\1", usual.read(name)))


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("scales")
    for place, cell in enumerate(["image", "mm_per_px", "a", 0.25]):
        sheet.write(*divmod(place, 2), cell)
    sheet.write(65_535, 255, "stray")
    book.save(path)


def write_ods(path):
    def cell(text, more=""):
        return f"<t:table-cell {more}><x:p>{text}</x:p></t:table-cell>"

    rows = [
        ("", cell("image") + cell("mm_per_px")),
        ("", cell("a") + cell("0.3", 'o:value-type="float" o:value="0.25"')),
        ('t:number-rows-repeated="1048573"', "<t:table-cell/>"),
        ("", '<t:table-cell t:number-columns-repeated="999"/>' + cell("stray")),
    ]
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in (("o", "office"), ("t", "table"), ("x", "text"))
    )
    body = "".join(f"<t:table-row {more}>{cells}</t:table-row>" for more, cells in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", f"<o:d {spaces}><t:table>{body}</t:table></o:d>")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", write_xlsx),
        ("b.xlsx", write_strict_xlsx),
        ("a.xls", write_xls),
        ("a.ods", write_ods),
    ],
)
def test_a_stray_cell_in_the_far_corner_costs_little(tmp_path, name, write):
    write(tmp_path / name)
    started_s = time.process_time()

    assert scales(tmp_path / name) == {"a": 0.25}
    assert time.process_time() - started_s < 3


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods", "a.gpx", "a.srt", "a.csv"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)))

    with pytest.raises(UsageError, match=name):
        read_track(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "a." * 3000 + "a = 1",
        "[" + "'a' . " * 3000 + "a]",
        "b = {" + '"a\\".b".' * 3000 + "a = 1}",
        "a = " + "[" * 3000,
    ],
    ids=["key", "header", "inline", "arrays"],
)
def test_settings_nested_without_end_are_refused_quickly(saved, text):
    path = saved(text, "standard.toml")
    tracemalloc.start()
    with pytest.raises(UsageError, match=r"dotted parts|nested too deeply"):
        load_standard(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak_bytes < 10**7


@pytest.mark.parametrize(
    "cell", ["1,200.5", "1.200,5", "1\xa0200,5", "1'200.5", "\uff11\uff12\uff10\uff10.\uff15"]
)
def test_thousands_and_totals_are_read_as_a_spreadsheet_shows_them(saved, cell):
    track = read_track(saved(f"seconds;chainage\n0;950\n1;{cell}\nTotal;2150,5"))

    assert track.places[:, 2].tolist() == [950, 1200.5]


@pytest.mark.parametrize("cells", [("950", "1.200"), ("12.5", "1,200")])
def test_a_mark_that_could_part_thousands_is_asked_about(saved, cells):
    with pytest.raises(UsageError, match="thousands or decimals"):
        read_track(saved("image;chainage\na;{}\nb;{}".format(*cells)))


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-16", "\r\n"), ("cp1252", "\r")])
def test_a_standard_is_read_as_an_editor_saves_it(saved, encoding, line_end):
    lines = ['title\xa0= "Brücken"', 'classes = [{ name = "a", below = 0.2 }, { name = "b" }]']
    standard = load_standard(saved(line_end.join(lines), "own.toml", encoding))

    assert (standard.title, standard.limits_mm) == ("Brücken", [0.2])


@pytest.mark.parametrize("suffix", [".xlsx", ".xls"])
@pytest.mark.parametrize("formats", [("YYYY-MM-DD", "hh:mm:ss"), ("0", "hh:mm:ss"), ("0", "0.00")])
def test_a_workbooks_date_and_time_cells_make_one_moment(tmp_path, suffix, formats):
    rows = [["Date", "Time (UTC)", "Chainage"]]
    rows += [[46_146, (9 * 3600 + second) / 86_400, second] for second in (10, 12)]
    book = openpyxl.Workbook() if suffix == ".xlsx" else xlwt.Workbook()
    sheet = book.active if suffix == ".xlsx" else book.add_sheet("track")
    for number, row in enumerate(rows):
        for place, (cell, shown) in enumerate(zip(row, (*formats, "0"), strict=True)):
            if suffix == ".xlsx":
                sheet.cell(number + 1, place + 1, cell).number_format = shown
            else:
                sheet.write(number, place, cell, xlwt.easyxf(num_format_str=shown))
    book.save(tmp_path / f"a{suffix}")
    track = read_track(tmp_path / f"a{suffix}")

    assert track.starts == (dt.datetime(2026, 5, 4, 9, 0, 10, tzinfo=dt.UTC),)
    assert track.seconds.tolist() == [0, 2]


@pytest.mark.parametrize(
    "times",
    [
        "090059 090100 090101",
        "20260504090059 20260504090100 20260504090101",
        "59 60 61",
        "90059 90100 90101",
    ],
)
def test_times_without_colons_are_read_by_the_clock(saved, times):
    rows = (f"{time},{10 * at}" for at, time in enumerate(times.split()))

    assert np.diff(read_track(saved("\n".join(["time,chainage_m", *rows]))).seconds).tolist() == [
        1,
        1,
    ]


@pytest.mark.parametrize(
    "cells", [",P/S Concrete", ",PT", ",prestresed", "109 - PS Girder,", "E109,Concrete", "0109,"]
)
def test_prestressed_concrete_is_known_however_it_is_typed(saved, cells):
    (spec,) = read_element_table(saved(f"element,number,material\nA,{cells}"))

    assert (spec.material or find_material(spec.number, "")) == "prestressed"


@pytest.mark.parametrize(
    ("text", "total_ft"),
    [("Total (SY)\nA,10", 90), ("Total (lm)\nA,3.048 ", 10), ("total,Measure\nA,30.48,m", 100)],
)
def test_a_totals_unit_is_read_wherever_it_stands(saved, text, total_ft):
    assert read_element_table(saved(f"element,{text}"))[0].total == pytest.approx(total_ft)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_element_table, "element,material\nA,prestrssed", "Is it prestressed"),
        (read_repairs, "treatment,unit,Rate ($/ft)\nSeal,m,9", "its unit is not that of"),
        (read_repairs, "treatment,unit,Rate (per 100 m)\nSeal,m,9", "its unit is not that of"),
        (read_repairs, "treatment,Width (mm)\nSeal,>0.3", "from_mm and to_mm"),
    ],
)
def test_a_cell_that_would_be_overruled_or_dropped_is_asked_about(saved, read, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(saved(text))


@pytest.mark.parametrize("text", ["Granite", "Concrete C30/37", "Unreinforced", "Cast iron"])
def test_another_material_is_no_error(saved, text):
    assert read_element_table(saved(f"element,material\nA,{text}"))[0].material is None


@pytest.mark.parametrize("heading", ["Rate per unit (USD)", "Rate 2025/26", "EUR/m"])
def test_a_rates_heading_may_say_more_than_its_unit(saved, heading):
    (repair,) = read_repairs(saved(f"treatment,unit,CAD layer,{heading}\nSeal,m,12,95"))

    assert (repair.rate, repair.unit_mm) == (95, 1000)
