"""Time and peak memory of the whole command, on one large photo and on many small ones.

Usage: python benchmarks/large_inputs.py [FRAMES]     (Linux and macOS)
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.synthetic.demo_scenes import demo_photos


def timed(label: str, photos: Path) -> None:
    out = photos.with_name(f"{photos.name}-results")
    started_s = time.perf_counter()
    command = [sys.executable, "-m", "cracktrace", "inspect", str(photos), "--out", str(out)]
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{label}: the command failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    page_bytes = max(page.stat().st_size for page in out.rglob("*.html"))
    print(
        f"{label}: {time.perf_counter() - started_s:.1f} s, peak {peak_bytes / 1e9:.2f} GB,"
        f" largest report page {page_bytes / 1e6:.1f} MB"
    )


def main(frame_count: int) -> None:
    wall = demo_photos()["wall"]
    with tempfile.TemporaryDirectory() as scratch:
        large, frames = Path(scratch, "large"), Path(scratch, "frames")
        large.mkdir()
        Image.fromarray(np.tile(wall, (5, 4, 1))[:4000]).save(large / "wall.jpg", quality=92)
        timed("One 24 MP photo", large)

        frames.mkdir()
        Image.fromarray(wall[100:612, 400:912]).save(frames / "0.jpg", quality=92)
        for number in range(1, frame_count):
            shutil.copy(frames / "0.jpg", frames / f"{number}.jpg")
        timed(f"{frame_count} cracked 512 x 512 frames", frames)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
