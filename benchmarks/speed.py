"""The whole command against other networks' forward pass alone, on the same cores.

python benchmarks/speed.py DATA [OTHER/src]     (needs the train extra, and an idle machine)

Given another version's source, the two are timed in turn. The target is 1.8 times 0.3.0's speed.

The frames are cut from DATA/research, where nearly every photo has cracks. The whole photos are
DATA/field/bridges, as they are and turned or mirrored, each way as an element of its own.
"""

import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import cracktrace  # First, to switch ONNX Runtime's telemetry off.

# isort: split
import cv2
import numpy as np
import onnxruntime
import segmentation_models_pytorch
import torch
from PIL import Image
from running import cost_of

from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.nn.registry import build_network
from cracktrace.pipeline import pictures
from cracktrace.pipeline.detectors import MaskFinder
from cracktrace.pipeline.examining import examine
from cracktrace.research.training.recipe import load_recipe
from cracktrace.segment.decision import decide
from cracktrace.sources.photo import read_photo
from cracktrace.workers.local import core_count

FRAMES, SIDE_PX = 1000, 512
TURNS = (np.asarray, np.fliplr, np.flipud, np.rot90)


def write_frames(data: Path, folder: Path) -> list[Path]:
    """Mirror smaller photos out to the frame's size, so that nothing is resampled."""
    sets = ("deepcrack/train", "deepcrack/test", "cfd", "crack500", "uav75", "masonry")
    photos = [path for name in sets for path in sorted((data / "research" / name).glob("images/*"))]
    folder.mkdir()
    for number, path in enumerate(islice(cycle(photos), FRAMES)):
        rgb = read_photo(path)[:SIDE_PX, :SIDE_PX]
        rgb = np.pad(rgb, [(0, SIDE_PX - side) for side in rgb.shape[:2]] + [(0, 0)], "symmetric")
        Image.fromarray(rgb).save(folder / f"{number:04}.jpg", quality=90)
    return sorted(folder.iterdir())


def write_photos(data: Path, folder: Path) -> int:
    """Return how many pixels each element has."""
    area_px2 = 0
    for path in sorted((data / "field/bridges/images").iterdir()):
        rgb = read_photo(path)
        area_px2 += rgb[..., 0].size
        for number, turn in enumerate(TURNS):
            (element := folder / str(number)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(turn(rgb)).save(element / path.name, quality=90)
    return area_px2


def forward_s(network: torch.nn.Module, scratch: Path, passes: int) -> float:
    """Return the median time of one pass in ONNX Runtime, at its default of all cores."""
    frame, path = torch.rand(1, 3, SIDE_PX, SIDE_PX), scratch / "network.onnx"
    torch.onnx.export(network.eval(), (frame,), path, input_names=["x"], verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = core_count()
    session, times_s = onnxruntime.InferenceSession(path, options), []
    for _ in range(passes + 1):
        started_s = time.perf_counter()
        session.run(None, {"x": frame.numpy()})
        times_s.append(time.perf_counter() - started_s)
    return float(np.median(times_s[1:]))


def stages_ms(frames: list[Path]) -> Counter[str]:
    """Time a worker's stages per frame, on one thread."""
    model = cracktrace.Model.__new__(cracktrace.Model)
    model.__setstate__(cracktrace.Model().for_workers(1).__getstate__())
    cv2.setNumThreads(1)
    spent: Counter[str] = Counter()

    def timed(stage, function, *arguments):
        started_s = time.perf_counter()
        result = function(*arguments)
        spent[stage] += 1000 * (time.perf_counter() - started_s) / len(frames)
        return result

    for path in frames:
        rgb = timed("decoding", read_photo, path)
        passes = timed("network, all scales", model.segmenter.run_passes, rgb)
        mask = timed("deciding", decide, passes, model.card.decision).mask
        timed("tracing and measuring", examine, rgb, PhotoFacts(), MaskFinder(mask))
        timed("encoding", cv2.imencode, ".png", mask * np.uint8(255))
        timed("encoding", pictures.encode_preview, rgb)
    return spent


def compare_versions(scratch: Path, other: Path, rounds: int = 3) -> None:
    """A shared machine's speed drifts by a tenth, so the two take turns."""
    for folder, mm_per_px in (("frames", 1), ("photos/0", 0.1)):
        times_s = np.zeros((rounds, 2))
        for turn, side in np.ndindex(times_s.shape):
            arguments = (
                "inspect",
                scratch / folder,
                "--out",
                scratch / "d",
                "--mm-per-px",
                mm_per_px,
            )
            times_s[turn, side] = cost_of(*arguments, source=other if side else None).seconds
            shutil.rmtree(scratch / "d")
        ours_s, theirs_s = np.median(times_s, axis=0)
        print(f"{folder}: {ours_s:.1f} s against {theirs_s:.1f} s, {theirs_s / ours_s:.2f} x")


def main(data: Path, other: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        frames = write_frames(data, scratch / "frames")
        area_px2 = write_photos(data, scratch / "photos")
        if hasattr(os, "sync"):
            os.sync()

        ours = cost_of("inspect", scratch / "frames", "--out", scratch / "a", "--mm-per-px", 1)
        report = cost_of("report", scratch / "a")
        few, many = (
            cost_of("inspect", scratch / folder, "--out", scratch / out, "--mm-per-px", 0.1)
            for folder, out in (("photos/0", "b"), ("photos", "c"))
        )
        help_s = min(cost_of("--help").seconds for _ in range(5))
        unet = segmentation_models_pytorch.Unet("resnet34", encoder_weights=None)
        recipe = load_recipe("cghn-net")
        unet_s = forward_s(unet, scratch, 15)
        cghn_s = forward_s(build_network(recipe.network, recipe.input), scratch, 4)

        print(f"\nOn {core_count()} cores, frames of {SIDE_PX} x {SIDE_PX} px per second:")
        print(f"  U-Net (ResNet-34), forward pass  {1 / unet_s:6.2f}")
        print(f"  CGHN-Net, forward pass           {1 / cghn_s:6.2f}")
        rate = FRAMES / ours.seconds
        print(f"  cracktrace, whole command        {rate:6.2f}   {rate * unet_s:.1f} x the U-Net")
        print(f"{FRAMES:,} frames: {ours}; start-up and report: {report.seconds:.1f} s.")
        for cost, elements in ((few, 1), (many, len(TURNS))):
            ratio = elements * area_px2 / SIDE_PX**2 * unet_s / cost.seconds
            print(f"Whole photos, {elements * area_px2 / 1e6:.0f} MP: {cost};", end=" ")
            print(f"{ratio:.1f} x the U-Net.")
        print(f"--help: {help_s:.2f} s. A worker's milliseconds per frame:")
        for stage, spent_ms in stages_ms(frames[::5]).items():
            print(f"  {stage:24} {spent_ms:5.1f}")
        if other:
            compare_versions(scratch, other)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
