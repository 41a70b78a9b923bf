import cv2
import numpy as np
import pytest
from drives import write_clip
from fixtures import table

import cracktrace
from cracktrace.demo.scenes import WALL_MM_PER_PX, build_wall
from cracktrace.research.synthetic.strokes import draw


def test_a_clip_of_a_wall_becomes_overlapping_photos_and_its_crack_counts_once(tmp_path):
    wall = build_wall()
    crack = wall.cracks[0].strokes[0]
    draw(wall.concrete, crack, np.full(3, 25))
    middle = int(crack.points_xy[:, 1].mean())
    strip = cv2.convertScaleAbs(wall.concrete[middle - 450 : middle + 450])
    lefts = [*[300] * 10, *range(300, 2400, 50)]
    frames = (np.ascontiguousarray(strip[:, left : left + 1280]) for left in lefts)
    clip = write_clip(tmp_path / "wall.mov", frames, 10)
    cracktrace.inspect_files(clip, tmp_path / "out", mm_per_px=WALL_MM_PER_PX, workers=1)
    (element,) = table(tmp_path / "out/elements.csv")

    assert 4 <= int(element["photos"]) <= 10
    assert float(element["length_mm"]) == pytest.approx(WALL_MM_PER_PX * crack.length_px, rel=0.1)
    assert not (tmp_path / "out/sections.csv").exists()
