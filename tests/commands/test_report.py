import re
from html.parser import HTMLParser

import numpy as np
import pytest
from fixtures import bar, save, shaded

import cracktrace
from cracktrace.export import web
from cracktrace.export.units import Units


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.ids, self.figures = [], set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.links += [values[key] for key in ("href", "src") if key in values]
        self.ids.add(values.get("id"))
        if re.search(r"png: \d", values.get("alt", "")):
            self.figures.append(values["alt"].partition(":")[0])


def survey(tmp_path, covers):
    for name, cover in covers.items():
        save(tmp_path / f"in/{name}.png", shaded(cover))
        save(tmp_path / f"masks/{name}.png", cover > 0.5)
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks")
    return tmp_path / "out"


def test_pages_run_from_worst_to_best_and_every_link_works_offline(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "PHOTOS_PER_PAGE", 2)
    out = survey(tmp_path, {f"w{width}": bar(60, width) for width in (3, 12, 0, 5, 8)})
    pages = {
        path: Page(path) for path in sorted(out.rglob("*.html"), key=lambda p: (len(p.parts), p))
    }

    assert [name for page in pages.values() for name in page.figures] == [
        f"w{width}.png" for width in (12, 8, 5, 3)
    ]
    assert len(pages) == 4
    # Two photos, and the close-ups of the element's four cracks.
    assert sum(link.startswith("data:") for link in pages[out / "report.html"].links) == 6
    for path, page in pages.items():
        for link in (link for link in page.links if not link.startswith("data:")):
            name, _, anchor = link.partition("#")
            target = (path.parent / name).resolve() if name else path
            assert target.is_file()
            assert not anchor or anchor in pages[target].ids


def test_a_long_schedule_is_cut_but_keeps_the_widest_crack(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "_EXTENT", web.Extent(defects=30))
    cover = np.zeros((900, 120))
    cover[20:820:20, 10:110] = cover[21:820:20, 10:110] = 1
    cover[850:859, 10:50] = 1
    out = tmp_path / "out"
    cracktrace.report_again(survey(tmp_path, {"many": cover}), mm_per_px=0.1)
    page = (out / "report.html").read_text("utf-8")

    numbers = re.findall(r">I-(\d+)</td>", page.partition("Schedule of defects")[2])

    assert (numbers[-1], len(numbers)) == ("041", 30)
    assert "list 11 more" in page
    assert str(tmp_path) not in page


@pytest.mark.parametrize(
    ("mm_per_px", "width", "length"),
    [
        (None, "2.3 px", "1,234 px"),
        (0.02, "0.047 mm", "24.7 mm"),
        (0.2, "0.47 mm", "247 mm"),
        (10, "23 mm", "12.3 m"),
    ],
)
def test_sizes_show_the_digits_that_the_scale_supports(mm_per_px, width, length):
    assert Units().width(2.34 * (mm_per_px or 1), mm_per_px) == width
    assert Units().length(1234.4 * (mm_per_px or 1), mm_per_px) == length
