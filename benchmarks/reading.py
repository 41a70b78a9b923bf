"""Opening a results folder of 100,000 frames, and reading all its rows.

python benchmarks/reading.py

One rendered frame is inspected, and its rows are then repeated in the database.
"""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
from large_inputs import cracked
from PIL import Image

import cracktrace

FRAMES = 100_000
KEYS = ("id", "image", "position", "sequence", "name")


def repeat_rows(path: Path) -> None:
    numbers = (
        f"WITH RECURSIVE copy(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copy WHERE n < {FRAMES})"
    )
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("images", "cracks", "branches", "outlines"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("n" if column in KEYS else column for column in columns)
            database.execute(f"{numbers} INSERT INTO {table} SELECT {values} FROM {table}, copy")


def main(scratch: Path) -> None:
    Image.fromarray(cracked((128, 256))).save(scratch / "a.jpg", quality=92)
    cracktrace.inspect_files(scratch / "a.jpg", scratch / "out", mm_per_px=1, standard="ltpp")
    repeat_rows(scratch / "out/inspection.sqlite")

    started_s = time.perf_counter()
    results = cracktrace.open_results(scratch / "out")
    photo = results.photo(f"{FRAMES - 7}")
    print(f"{len(results):,} frames: {photo} and its mask of {photo.mask.sum()} px", end=" ")
    print(f"in {1000 * (time.perf_counter() - started_s):.0f} ms")
    for count, _ in enumerate(results.crack_rows(), start=1):
        if count in (FRAMES // 100, FRAMES):
            memory_gb = psutil.Process().memory_info().rss / 1e9
            print(f"{count:,} rows: {time.perf_counter() - started_s:.1f} s, {memory_gb:.3f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
