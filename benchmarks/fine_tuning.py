"""Fine-tune on public data, and score on photos that the run never saw.

python benchmarks/fine_tuning.py uav75 FOLDER --out runs/uav75
python benchmarks/fine_tuning.py deepcrack FOLDER --out runs/deepcrack
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

OPTIONS = {
    "uav75": ["--minutes", 5],
    "deepcrack": ["--minutes", 58, "--recipe", Path(__file__).with_name("deepcrack.toml")],
}
UAV75_TRAINING_PHOTOS = 40


def cracktrace(*arguments: object) -> str:
    command = [sys.executable, "-m", "cracktrace", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def split_uav75(source: Path, target: Path) -> Path:
    """Keep the crops of one photo together: its name is theirs without a last letter."""
    groups: dict[str, list[Path]] = {}
    for photo in sorted(source.glob("images/*.jpg")):
        groups.setdefault(re.sub("[a-z]$", "", photo.stem), []).append(photo)
    room = UAV75_TRAINING_PHOTOS
    for name in sorted(groups, key=lambda name: hashlib.sha256(name.encode()).digest()):
        split = "train" if len(groups[name]) <= room else "test"
        room -= len(groups[name]) * (split == "train")
        for photo in groups[name]:
            for file in (photo, source / "masks" / f"{photo.stem}.png"):
                (target / split / file.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target / split / file.parent.name / file.name)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=OPTIONS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    data, run = given.folder, given.out / "run"
    if given.name == "uav75":
        data = split_uav75(data, given.out / "data")

    started_s = time.monotonic()
    cracktrace("train", data, "--out", run, *OPTIONS[given.name])
    print(f"The command took {(time.monotonic() - started_s) / 60:.1f} minutes.")
    for name, options in (("Bundled", []), ("Fine-tuned", ["--model", run / "model.onnx"])):
        (row,) = json.loads(cracktrace("evaluate", data / "test", "--json", *options))["datasets"]
        scores = ", ".join(f"{key} {row[key]:.3f}" for key in ("f1", "cliou", "two_class_miou"))
        print(f"{name}, on {row['images']} test photos: {scores}")


if __name__ == "__main__":
    main()
