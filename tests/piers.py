"""Two elements of one photo each, at 2 mm a pixel, whose level cracks have known sizes."""

from fixtures import save, table
from reviewing import render

import cracktrace

# 800 mm by 12 mm, and 400 mm by 6 mm.
LONG, SHORT = ([(100, 100), (500, 100)], 6), ([(100, 300), (300, 300)], 3)
SHAPE = (480, 640)


def photograph_piers(root, **lines):
    for name, own in ({"Wall 2": [LONG, SHORT], "Beam": [SHORT]} | lines).items():
        for folder, picture in zip(("in", "masks"), render(*own, shape=SHAPE), strict=True):
            save(root / folder / name / "a.png", picture[::-1] if name == "Beam" else picture)
    return root


def inspect_piers(root, **options):
    elements = [{"element": "Wall 2", "total": 20, "unit": "ft"}]
    usual = {"mm_per_px": 2, "standard": "mbei-rc", "elements": elements}
    given = {"masks": root / "masks", "workers": 1, "warn": print}
    return cracktrace.inspect_files(root / "in", root / "out", **given | (options or usual))


def read_register(out):
    return {row["defect"]: row for row in table(out / "defects.csv")}
