import sqlite3
from contextlib import closing

import ezdxf
import pyogrio
import pytest
from fixtures import bar, save, shaded

import cracktrace


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, cover = tmp_path_factory.mktemp("survey"), bar(60, 4)
    for name in "ab":
        save(folder / f"in/{name}.png", shaded(cover))
        save(folder / f"masks/{name}.png", cover > 0.5)
    (folder / "track.csv").write_text("image,lat,lon\na,50,8\nb,50.0001,8\n")
    options = {"masks": folder / "masks", "track": folder / "track.csv", "mm_per_px": 1}
    cracktrace.inspect_files(folder / "in", folder / "out", **options)
    return folder / "out"


@pytest.mark.parametrize("kind", ["gpkg", "geojson", "dxf"])
@pytest.mark.parametrize("stem", ["Urgent!/cracks", "north;south", "a?b#c %20", "zip:/é"])
def test_an_export_is_written_to_the_path_as_given(cli, results, tmp_path, monkeypatch, stem, kind):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / f"{stem}.{kind}"

    assert cli("export", results, "--format", kind, "--out", f"{stem}.{kind}").status == 0
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [out]
    plain = out.rename(tmp_path / f"plain.{kind}")
    if kind == "dxf":
        assert len(ezdxf.readfile(plain).modelspace()) >= 2
    else:
        sections = 1 if kind == "geojson" else 0  # A GeoPackage has a layer for them.
        assert pyogrio.read_info(plain, layer="cracks")["features"] == 2 + sections


@pytest.mark.parametrize("journal_mode", ["WAL", "DELETE"])
def test_a_geopackage_that_is_being_edited_is_not_replaced(cli, results, tmp_path, journal_mode):
    out = tmp_path / "cracks.gpkg"
    export = ("export", results, "--format", "gpkg", "--out", out, "--overwrite")
    cli(*export)
    with closing(sqlite3.connect(out)) as editor:
        editor.execute(f"PRAGMA journal_mode = {journal_mode}")
        editor.execute("DELETE FROM cracks")
        before = out.read_bytes()
        refused = cli(*export)

        assert (refused.status, out.read_bytes()) == (2, before)
        assert "another program" in refused.err
    assert cli(*export).status == 0
    assert pyogrio.read_info(out, layer="cracks")["features"] == 2
