"""Inspect, review, export, train and inspect again, on real photos.

python benchmarks/review_loop.py DATA --out runs/loop

A script stands in for the reviewer. It rejects every crack on the crack-free walls, and accepts
those on the roads.
"""

import argparse
import shutil
from pathlib import Path

from fine_tuning import cracktrace as command

import cracktrace
from cracktrace.review.edits import Judgement, Step
from cracktrace.review.session import ReviewSession

ROADS = 30
MINUTES = 3


def main(data: Path, out: Path) -> None:
    shutil.copytree(data / "research/walls/uncracked", out / "photos/walls")
    (out / "photos/roads").mkdir()
    for path in sorted((data / "research/cfd/images").iterdir())[:ROADS]:
        shutil.copy(path, out / "photos/roads")

    def inspected(name: str, model: Path | None = None) -> ReviewSession:
        cracktrace.inspect_files(out / "photos", out / name, model=model)
        session = ReviewSession(out / name, None)
        photos = session.listing("name")["photos"]
        cracked = [photo["name"] for photo in photos if photo["cracks"]]
        walls = [photo for photo in cracked if photo.startswith("walls")]
        print(f"{name}: cracks in {len(cracked) - len(walls)} of {ROADS} roads, and in", *walls)
        return session

    session = inspected("before")
    for photo in session.listing("name")["photos"]:
        rejected = range(1, 1 + photo["cracks"] * photo["name"].startswith("walls"))
        for edit in (*(Judgement(kind="reject", crack=n) for n in rejected), Step(kind="done")):
            session.edit(photo["id"], session.detail(photo["id"])["revision"], edit)
    session.write_outputs()
    command("export", out / "before", "--format", "dataset", "--out", out / "corrected")
    command("train", out / "corrected", "--out", out / "run", "--minutes", MINUTES)
    inspected("after", out / "run/model.onnx")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    main(**vars(parser.parse_args()))
