"""Time and peak memory of whole commands on rendered input, at two sizes each.

python benchmarks/large_inputs.py [photo] [frames] [mosaic] [audit]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from running import cost_of

from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line, open_crack
from cracktrace.research.synthetic.strokes import draw


def cracked(shape: tuple[int, int], seed: int = 0) -> np.ndarray:
    """Concrete with a crack from side to side, which goes on where the picture is repeated."""
    rng = np.random.default_rng(seed)
    canvas = surfaces.concrete(rng, shape)
    line_xy = grow_line(rng, np.zeros(2), 0, 1.2 * shape[1], grain_px=6)
    line_xy[:, 1] += shape[0] / 2 - np.linspace(0, line_xy[-1, 1], len(line_xy))
    line_xy[:, 0] *= shape[1] / line_xy[-1, 0]
    draw(canvas, open_crack(rng, line_xy, 4, tapers=(False, False)), np.full(3, 25.0))
    return photograph(rng, canvas)


def photo(scratch: Path) -> None:
    Image.fromarray(np.tile(cracked((1000, 1500)), (4, 4, 1))).save(scratch / "a.jpg", quality=92)
    print("One 24 MP photo:", cost_of("inspect", scratch / "a.jpg", "--out", scratch / "out"))


def frames(scratch: Path) -> None:
    """The frames are small, to save hours. Their number is what could make memory grow."""
    Image.fromarray(cracked((64, 96))).save(scratch / "frame.jpg", quality=92)
    for count in (10_000, 100_000):
        folder, out = scratch / f"{count}", scratch / f"{count}-results"
        folder.mkdir()
        for number in range(count):
            shutil.copy(scratch / "frame.jpg", folder / f"{number}.jpg")
        cost = cost_of("inspect", folder, "--out", out, "--mm-per-px", 1, "--standard", "ltpp")
        page_mb = max(page.stat().st_size for page in out.rglob("*.html")) / 1e6
        print(f"{count:,} cracked frames of 96 x 64 px: {cost}; largest page {page_mb:.1f} MB")


def mosaic(scratch: Path) -> None:
    import rasterio

    block = np.moveaxis(cracked((2048, 2048)), -1, 0)
    for blocks in (8, 16):
        side_px, path = 2048 * blocks, scratch / f"{blocks}.tif"
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.002, 0, 5e5, 0, -0.002, 5e6)}
        layout = {"tiled": True, "compress": "jpeg", "photometric": "ycbcr"}
        with rasterio.open(
            path, "w", "GTiff", side_px, side_px, 3, dtype="uint8", **place, **layout
        ) as file:
            for row, column in np.ndindex(blocks, blocks):
                file.write(
                    block, window=tuple((2048 * at, 2048 * (at + 1)) for at in (row, column))
                )
        cost = cost_of("inspect", path, "--out", scratch / f"{blocks}-results")
        found = len((scratch / f"{blocks}-results/cracks.csv").read_bytes().splitlines()) - 1
        print(f"A mosaic of {side_px**2 / 1e9:.2f} gigapixels: {cost}; {found} cracks of {blocks}")


def audit(scratch: Path) -> None:
    rng, folder = np.random.default_rng(0), scratch / "set/uncracked"
    folder.mkdir(parents=True)
    for number in range(50_000):
        coarse = Image.fromarray(rng.integers(80, 180, (32, 32), np.uint8))
        coarse.resize((256, 256), Image.Resampling.BICUBIC).save(folder / f"{number}.jpg")
        if number + 1 in (10_000, 50_000):
            cost = cost_of("audit", folder.parent, "--out", scratch / "out")
            print(f"An audit of {number + 1:,} photos of 256 x 256 px: {cost}")


if __name__ == "__main__":
    for benchmark in (photo, frames, mosaic, audit):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))
