"""The table of elements, condition states, and sealed cracks."""

from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from fixtures import save, shaded, table

import cracktrace
from cracktrace import Flag, UsageError
from cracktrace.core.cracks import Branch
from cracktrace.core.readings import summarise_widths
from cracktrace.pipeline import examining
from cracktrace.survey.element_table import read_element_table

FOOT_PX = 100


@pytest.fixture
def inspect_beam(tmp_path):
    """10 by 3 ft. A 4 px crack runs through feet 1 to 3, and 12 px ones cross feet 3 and 8."""
    cover = np.zeros((3 * FOOT_PX, 10 * FOOT_PX))
    cover[48:52, 120:380] = cover[120:280, 344:356] = cover[20:80, 844:856] = 1
    (tmp_path / "rc.toml").write_text(
        'classes = [{name = "CS1", below = 3}, {name = "CS2", up_to = 20}, {name = "CS3"}]'
    )

    def inspect(folder, **options):
        save(tmp_path / f"in/{folder}/a.png", shaded(cover))
        save(tmp_path / f"masks/{folder}/a.png", cover > 0)
        given = {
            "masks": tmp_path / "masks",
            "mm_per_px": 304.8 / FOOT_PX,
            "standard": tmp_path / "rc.toml",
        }
        cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", **given | options)
        return table(tmp_path / "out/elements.csv")[0]

    return inspect


@pytest.mark.parametrize(
    ("folder", "listed", "unit", "states"),
    [
        ("B1", {"number": 110, "total": "40"}, "ft", [36, 2, 2, 0]),
        ("B1", {"kind": "Girder", "total": "12.192 m"}, "ft", [36, 2, 2, 0]),
        ("B1", {"kind": "wall", "total": 40, "axis_deg": "vertical"}, "ft", [37, 0, 3, 0]),
        ("B1", {"kind": "deck", "total": "300 sq ft"}, "ft2", [294, 3, 3, 0]),
        ("B1", {"kind": "column"}, "each", [0, 0, 1, 0]),
        ("B1", {"kind": "cap", "total": 3}, "ft", [0, 1, 2, 0]),
        ("Pier cap 2", None, "ft", [None, 2, 2, 0]),
        ("B1", None, "", [None] * 4),
    ],
)
def test_each_foot_takes_its_worst_state_and_cs1_is_the_rest(
    inspect_beam, folder, listed, unit, states
):
    row = inspect_beam(folder, elements=listed and [{"element": "b1", **listed}])

    found = [row[f"quantity_CS{state}"] for state in (1, 2, 3, 4)]
    assert [float(cell) if cell else None for cell in found] == states
    assert row["unit"] == unit


def test_an_elements_axis_types_its_cracks_and_a_misspelt_one_is_named(inspect_beam, tmp_path):
    told = []
    inspect_beam(
        "B1", elements=[{"element": "B1", "axis_deg": 0}, {"element": "B7"}], warn=told.append
    )

    assert [c["type"] for c in table(tmp_path / "out/cracks.csv")] == [
        "longitudinal",
        "transverse",
        "transverse",
    ]
    assert told == [
        "`elements` lists some that have no photos: B7. The elements of this run are: B1."
    ]


def test_the_written_table_can_be_given_back_and_a_users_own_is_never_replaced(
    inspect_beam, tmp_path
):
    mine = tmp_path / "out/elements.csv"
    mine.parent.mkdir()
    mine.write_text("element,kind,total\nB1,beam,40\n")
    with pytest.raises(UsageError, match="not from a cracktrace run"):
        inspect_beam("B1", elements=mine)

    row = inspect_beam("B1", elements=mine.rename(tmp_path / "mine.csv"))

    assert inspect_beam("B1", elements=mine) == row


@pytest.mark.parametrize(
    "text",
    [
        "element,number,kind,total,unit\nPier 1,210,wall,50,ft\nDeck,12,deck,1250.5,ft2\n",
        "Bridge 7\n\nFolder;Element No.;Type;Total quantity\n"
        "Pier 1;210;wall;50 LF\n\nDeck;12;deck;1250,5 SF\n",
        "Element name\tElement #\tQty\nPier 1\t210.0\t50\nDeck\t12\t1,250.5\n",
        "Member,No.,Quantity,Units\nPier 1,210,15.24,m\nDeck,12,116.17525,m²\n",
        "Element,Number,Total\nPier 1,#210,15.24 m\nDeck,# 12,116.17525 m2\n",
        "Element,Number,Total\nPier 1,210,50ft\nDeck,12,1250.5 FT^2\n",
    ],
)
def test_the_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "e.csv").write_text(text, "utf-8")

    specs = read_element_table(tmp_path / "e.csv")

    assert [(s.name, s.number, s.kind, s.unit) for s in specs] == [
        ("Pier 1", "210", "wall", "ft"),
        ("Deck", "12", "deck", "ft2"),
    ]
    assert [spec.total for spec in specs] == pytest.approx([50, 1250.5])


@pytest.mark.parametrize("blank", [float("nan"), "-", "#N/A"])
def test_a_cell_that_says_it_is_empty_is_no_number(blank):
    (spec,) = read_element_table([{"element": "Deck", "number": blank, "total": blank}])

    assert (spec.number, spec.total) == (None, None)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A,deck,50 ft,", "line 2: the total of a deck is an area"),
        ("A,,50,", "line 2: give A a kind"),
        ("A,wall,-5,", "line 2: the total must be"),
        ("A,wall,5 cubits,", "line 2: 'cubits' is not a unit"),
        ("A,wall,5,north", "line 2: The axis must be"),
        ("A,wall,5,\na,wall,6,", "line 3: a is listed twice"),
    ],
)
def test_a_table_that_cannot_be_right_names_its_line(tmp_path, rows, cause):
    (tmp_path / "e.csv").write_text(f"element,kind,total,axis\n{rows}\n")

    with pytest.raises(UsageError, match=cause):
        read_element_table(tmp_path / "e.csv")


@pytest.fixture
def seal_longest(monkeypatch):
    def measure(*arguments, real=examining.measure_cracks):
        (longest, *others), outlines = real(*arguments)
        tables = [b.to_table() * (1, 1, np.nan, np.nan, np.nan, 0) for b in longest.branches]
        sealed = replace(
            longest, branches=tuple(map(Branch.from_table, tables)), flags=(Flag.SEALED,)
        )
        return (summarise_widths(sealed), *others), outlines

    monkeypatch.setattr(examining, "measure_cracks", measure)


@pytest.mark.usefixtures("seal_longest")
def test_a_sealed_crack_has_a_length_of_its_own_and_nothing_else(inspect_beam, tmp_path):
    out, element = tmp_path / "out", inspect_beam("beam")
    cracktrace.export_results(out, tmp_path / "a.dxf", format="dxf")
    (image,), crack = table(out / "images.csv"), table(out / "cracks.csv")[0]
    layers = [
        line.dxf.layer
        for line in ezdxf.readfile(tmp_path / "a.dxf").modelspace().query("LWPOLYLINE")
    ]

    for row in (element, image):
        assert float(row["sealed_length_mm"]) == pytest.approx(260 * 3.048, rel=0.03)
        assert float(row["length_mm"]) == pytest.approx(220 * 3.048, rel=0.05)
        assert (row["sealed_cracks"], row["doubtful_cracks"], row["length_mm_unknown"]) == (
            "1",
            "0",
            "0.0",
        )
    assert (element["cracks"], element["quantity_CS2"], element["quantity_unrated"]) == (
        "2",
        "0",
        "0",
    )
    assert (crack["type"], crack["width_max_mm"], crack["grade"]) == ("sealed", "", "")
    assert table(out / "grades.csv")[-1]["grade"] == "sealed"
    assert layers.count("CRACKS_SEALED") == 1
    assert ">Sealed crack<" in (out / "report.html").read_text("utf-8")


@pytest.mark.usefixtures("seal_longest")
def test_a_roads_sealed_cracks_are_in_no_other_column(inspect_beam, tmp_path):
    save(tmp_path / "in/road/b.png", shaded(np.eye(50)))
    (tmp_path / "track.csv").write_text("image,chainage_m\na.png,0\nb.png,4\n")
    inspect_beam("road", track=tmp_path / "track.csv", warn=print)

    (section,) = table(tmp_path / "out/sections.csv")
    per_px = 1000 / 3.048 / (30 * FOOT_PX**2)
    assert float(section["crack_m_per_m2"]) == pytest.approx(220 * per_px, rel=0.05)
    assert float(section["crack_m_per_m2_sealed"]) == pytest.approx(260 * per_px, rel=0.05)
    assert float(section["crack_m_per_m2_unknown"]) == 0
