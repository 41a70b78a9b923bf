"""The demo's drive: rendered frames of a known road, rated as any other, beside the truth."""

from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.batch.publishing import publish
from cracktrace.batch.run import inspect_files
from cracktrace.demo.road_scene import (
    BLOCK_M,
    FAR_M,
    LANE_M,
    NEAR_M,
    RoadCamera,
    lay_out_road,
    measure_truth,
)
from cracktrace.export.blocks import TruthTable
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.reading import Results
from cracktrace.results.writer import open_writer
from cracktrace.roads.rating import compute_cracking_percent
from cracktrace.survey.road import Road

DRIVE = "drive"
_BLOCKS, _SPACING_M, _SIZE_PX = 3, 2.5, (1280, 720)
_BEND_RADIUS_M, _M_PER_DEGREE = 70, 111_000
_COMPARED = {"longitudinal": "m", "transverse": "m", "alligator": "m2"}


def run_drive(demo: Path) -> TruthTable:
    """Its frames are stills, so that it needs no extra to read video."""
    out, frames, laid = demo / DRIVE, demo / DRIVE / "rendered-frames", lay_out_road(_BLOCKS)
    camera, rows = RoadCamera(laid, _SIZE_PX), ["image,latitude,longitude,chainage_m"]
    frames.mkdir(parents=True, exist_ok=True)
    for number, at_m in enumerate(np.arange(_BLOCKS * BLOCK_M / _SPACING_M + 1) * _SPACING_M - 4.5):
        Image.fromarray(camera.photograph(at_m)).save(frames / f"{number:02}.jpg", quality=92)
        place = _BEND_RADIUS_M * np.exp(1j * at_m / _BEND_RADIUS_M) / _M_PER_DEGREE
        rows.append(f"{number:02}.jpg,{0.01 - place.real:.7f},{0.01 + place.imag:.7f},{at_m}")
    (track := out / "rendered-track.csv").write_text("\n".join(rows), encoding="utf-8")
    inspect_files(
        frames,
        out,
        track=track,
        section_m=BLOCK_M,
        lane=camera.lane,
        lane_width=LANE_M,
        lane_length=FAR_M - NEAR_M,
        standard="ltpp",
        title="Road condition report",
        project="Demo: a rendered drive",
        overwrite=True,
    )
    comparison = [["Section", "Cracking", "True"]]
    for kind, unit in _COMPARED.items():
        comparison[0] += [f"{kind.capitalize()}, {unit.replace('2', '²')}", "True"]
    with open_writer(folder := ResultsFolder(out)) as writer:
        road = Road.read(Results(writer, folder))
        for section in road.sections.all if road else ():
            truth = measure_truth(laid, section.start_m, section.end_m)
            percent = compute_cracking_percent(section)
            row = [
                f"{section.start_m:.0f} to {section.end_m:.0f} m",
                "" if percent is None else f"{percent}%",
            ]
            row.append(f"{truth['cracking_percent']:.0f}%")
            for kind, unit in _COMPARED.items():
                row += [f"{section.total(kind):.1f}", f"{truth[f'{kind}_{unit}']:.1f}"]
            comparison.append(row)
        publish(writer, comparison)
    return comparison
