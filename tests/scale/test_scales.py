import cv2
import numpy as np
import openpyxl
import pytest
from fixtures import bar, cracked_concrete, save, shaded, sound_concrete, table
from PIL import ExifTags, Image

import cracktrace
from cracktrace import PhotoFlag

COVER = bar(100, 6, side_px=160)
NAMES = ("north/a.png", "south/a.png", "0012.png", "é b.png")


@pytest.fixture
def scaled(cli, tmp_path):
    for name in NAMES:
        save(tmp_path / "in" / name, shaded(COVER))
        save(tmp_path / "masks" / name, COVER > 0.5)

    def run(content, name="scales.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        options = ["--masks", tmp_path / "masks", "--mm-per-px", tmp_path / name]
        result = cli("inspect", tmp_path / "in", "--out", tmp_path / "out", *options)
        rows = table(tmp_path / "out/images.csv") if result.status == 0 else []
        result.scales = {row["image"]: row["mm_per_px"] for row in rows}
        return result

    return run


PLAIN = "image,mm_per_px\nnorth/a.png,0.25\n0012.png,0.5\né b.png,2\n"
EXPECTED = dict(zip(NAMES, ("0.25", "", "0.5", "2.0"), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode("cp1252"),
        PLAIN.partition("\n")[2],
        "Bridge 7, scales;;\n;;\nNote;File name;Scale (mm/px)\nx;NORTH\\A.PNG;0,25\n"
        ";;\n;12;0,5\n;É B;2\n;south/a;\n",
        "photo,px per mm\nD:\\job\\north\\a.png,4\n0012.png,2\né b.png,0.5\n",
    ],
)
def test_a_table_as_people_save_it_gives_each_photo_its_own_scale_or_none(scaled, content):
    assert scaled(content).scales == EXPECTED


def test_a_workbook_is_read(scaled, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Scales"], [], ["Image", "mm/px"], ["north/a.png", 0.25], [12, 0.5], ["é b", 2]):
        book.active.append(row)
    book.save(tmp_path / "scales.xlsx")

    assert scaled(None, "scales.xlsx").scales == EXPECTED


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.png,0.2", "could be north/a.png or south/a.png"),
        ("0012.png,0.2\n0012.png,0.3", "line 2 and scales.csv, line 3 disagree"),
        ("0012.png,0", "line 2: the scale must be"),
        ("0012.png,-1", "line 2: the scale must be"),
        ("0012.png,fine", "'fine' is not a number"),
        ("0012.png,0,2", "more cells than the header"),
        ('0012.png,"1,250"', "thousands or decimals"),
        (",px/mm\n0012.png,5", "'px/mm' is not a number"),
    ],
)
def test_an_ambiguous_table_names_its_line(scaled, rows, message):
    result = scaled(f"image,mm_per_px\n{rows}\n")

    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("start", ["", "D:/job/"])
def test_a_row_for_a_sister_folders_photo_is_not_borrowed(tmp_path, start):
    for name in "ab":
        save(tmp_path / f"north/{name}.png", sound_concrete())
    (tmp_path / "s.csv").write_text(
        f"{start}south/a.png,0.9\n{start}north/b.png,0.2\n{start}north/b,0.20"
    )
    cracktrace.inspect_files(
        tmp_path / "north", tmp_path / "out", mm_per_px=tmp_path / "s.csv", warn=print
    )

    assert [row["mm_per_px"] for row in table(tmp_path / "out/images.csv")] == ["", "0.2"]


def with_exif(path, size=(300, 200), orientation=1, **tags):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[n]: v for n, v in tags.items()})
    return save(path, sound_concrete(shape=size[::-1]), exif=exif)


SENSOR = {"FocalLength": 50.0, "FocalPlaneXResolution": 250.0, "FocalPlaneResolutionUnit": 4}
SHOT = {"ExifImageWidth": 6000, "ExifImageHeight": 4000}


@pytest.mark.parametrize(
    ("tags", "field_mm"),
    [
        ({"FocalLengthIn35mmFilm": 36}, 2000),
        ({"FocalLengthIn35mmFilm": 36, "orientation": 6}, 2000),
        (SENSOR | SHOT, 2000 * 24 / 50),
        ({}, None),
        ({"FocalLength": 50.0}, None),
        ({"FocalLengthIn35mmFilm": 0}, None),
        (SENSOR, None),
        ({"FocalLengthIn35mmFilm": 36, "DigitalZoomRatio": 2.0}, None),
        (SENSOR | SHOT | {"size": (300, 300)}, None),
    ],
)
def test_distance_and_focal_length_give_the_scale_or_a_flag(tmp_path, tags, field_mm):
    result = cracktrace.inspect(with_exif(tmp_path / "a.jpg", **tags), distance_m=2)

    assert result.mm_per_px == (field_mm and pytest.approx(field_mm / 300))
    assert (PhotoFlag.NO_SCALE in result.flags) == (field_mm is None)


def test_the_interval_includes_the_scales_uncertainty():
    exact, rough = (
        cracktrace.inspect(
            shaded(COVER), mask=COVER > 0.5, mm_per_px=1, scale_error_percent=e
        ).cracks[0]
        for e in (0, 15)
    )

    assert exact.width_max_interval_mm == pytest.approx((6 - 1.2, 6 + 1.2), abs=0.1)
    assert rough.width_max_interval_mm == pytest.approx((6 - 1.5, 6 + 1.5), abs=0.1)


@pytest.mark.parametrize(
    ("change", "flags"),
    [
        (lambda rgb: rgb, ()),
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 4), (PhotoFlag.BLURRED,)),
        (lambda rgb: rgb // 7, (PhotoFlag.DARK,)),
        (lambda rgb: np.clip(rgb * 2.0, 0, 255).astype(np.uint8), (PhotoFlag.OVEREXPOSED,)),
    ],
)
def test_poor_photos_are_flagged(change, flags):
    assert cracktrace.inspect(change(cracked_concrete()[0])).flags == flags


def test_quality_is_judged_inside_the_region_of_interest():
    photo = sound_concrete(shape=(720, 640))
    photo[560:] = 150

    assert cracktrace.inspect(photo).flags == ()
    assert cracktrace.inspect(photo, roi="0,80%,100%,100%").flags == (PhotoFlag.BLURRED,)
