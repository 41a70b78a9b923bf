import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from dying import DyingExaminer
from fixtures import cracked_concrete, save, sound_concrete, table

import cracktrace
from cracktrace.pipeline.jobs import Examiner
from cracktrace.results.writer import Writer
from cracktrace.segment.model import BUNDLED_MODEL

COUNT = 40


def outputs(out):
    paths = [out / "images.csv", out / "cracks.csv", *(out / "masks").rglob("*")]
    return {path.relative_to(out): path.read_bytes() for path in paths}


def without_image_ids(files):
    return {path: re.sub(rb"\n\d+,", b"\n,", content) for path, content in files.items()}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    root = tmp_path_factory.mktemp("survey")
    for number in range(COUNT):
        photo = cracked_concrete(number)[0] if number % 3 else sound_concrete(number)
        save(root / f"in/{number:02}.jpg", photo)
    cracktrace.inspect_files(root / "in", root / "whole", workers=1)
    return root / "in", outputs(root / "whole")


@pytest.fixture
def examined(monkeypatch):
    names, photo = [], Examiner._examine_file
    monkeypatch.setattr(
        Examiner, "_examine_file", lambda s, job: names.append(job.name) or photo(s, job)
    )
    return names


@pytest.mark.skipif(os.name == "nt", reason="It sends signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_stopped_command_carries_on_to_the_tables_of_an_unbroken_run(cli, survey, tmp_path, stop):
    photos, whole = survey
    command = [
        sys.executable,
        "-m",
        "cracktrace",
        "inspect",
        photos,
        "--out",
        tmp_path,
        "--workers",
        "2",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(list(tmp_path.glob("masks/*.png"))) < 8 and process.poll() is None:
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        said = process.communicate()[1]  # It returns only when the workers have gone too.

    assert workers
    assert "Traceback" not in said
    assert cli("inspect", photos, "--out", tmp_path).status == 0
    assert outputs(tmp_path) == whole


def test_a_photo_that_was_half_stored_at_ctrl_c_gets_the_same_ids(survey, tmp_path, monkeypatch):
    photos, whole = survey

    def interrupt(writer, record_id, outlines):
        if outlines:
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr(Writer, "add_outlines", interrupt)
    with pytest.raises(KeyboardInterrupt):
        cracktrace.inspect_files(photos, tmp_path, workers=1)
    cracktrace.inspect_files(photos, tmp_path, workers=1)

    assert outputs(tmp_path) == whole


def test_a_full_disk_stops_the_run_and_loses_nothing(cli, survey, tmp_path, monkeypatch):
    photos, whole = survey
    room, write = iter(range(20)), Path.write_bytes

    def filling(path, content):
        if next(room, None) is None:
            write(path, content[:10])
            raise OSError(28, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        full = cli("inspect", photos, "--out", tmp_path)

    assert (full.status, "No space left" in full.err) == (1, True)
    assert cli("inspect", photos, "--out", tmp_path).status == 0
    assert outputs(tmp_path) == whole


def test_only_what_has_changed_is_inspected_again(tmp_path, examined):
    for number, name in enumerate("bcde"):
        save(tmp_path / f"in/{name}.png", cracked_concrete(number)[0])
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out")
    times = (tmp_path / "in/c.png").stat()
    save(tmp_path / "in/a.png", cracked_concrete(9)[0])
    os.utime(
        save(tmp_path / "in/c.png", sound_concrete()), ns=(times.st_atime_ns, times.st_mtime_ns)
    )
    (tmp_path / "in/d.png").unlink()
    (tmp_path / "out/masks/e.png").unlink()
    examined.clear()
    cracktrace.inspect_files(
        tmp_path / "in", tmp_path / "out", mm_per_px=2, standard="ltpp", overwrite=True
    )

    assert examined == ["a.png", "c.png"]
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "fresh", mm_per_px=2, standard="ltpp")
    ours, fresh = (without_image_ids(outputs(tmp_path / name)) for name in ("out", "fresh"))
    assert ours == fresh
    assert [row["image_id"] for row in table(tmp_path / "out/images.csv")] == ["5", "1", "2", "4"]


def test_another_model_region_or_mask_is_never_mixed_with_old_results(tmp_path, examined):
    photo, mask, _ = cracked_concrete()
    save(tmp_path / "in/a.png", photo)
    save(tmp_path / "masks/a.png", mask)
    (tmp_path / "m.onnx").write_bytes(
        BUNDLED_MODEL.read_bytes().replace(b"Apache-2.0", b"Apache-2.1")
    )
    masks = {"masks": tmp_path / "masks"}
    for options in ({}, {}, {"model": tmp_path / "m.onnx"}, {"roi": "0,0,50%,100%"}, masks, masks):
        cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", warn=print, **options)
    save(tmp_path / "masks/a.png", mask & False)

    assert cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", **masks).cracks == 0
    assert len(examined) == 5


def kill_a_worker_at(count, is_worker):
    def progress(done, total, note):
        if done == count:
            next(p for p in psutil.Process().children(recursive=True) if is_worker(p)).kill()

    return progress


def test_a_worker_that_dies_costs_one_photo_which_the_next_run_makes_good(
    survey, tmp_path, monkeypatch
):
    photos, whole = survey
    with monkeypatch.context() as patch:
        patch.setattr("cracktrace.batch.run.Examiner", DyingExaminer)
        summary = cracktrace.inspect_files(photos, tmp_path, workers=2)

    assert [(row.name, "worker process died" in row.error) for row in summary.failed] == [
        ("07.jpg", True)
    ]
    assert [row["status"] for row in table(tmp_path / "images.csv")].count("ok") == COUNT - 1
    assert cracktrace.inspect_files(photos, tmp_path).reused == COUNT - 1
    assert outputs(tmp_path) == whole


def test_ray_gives_the_local_results_even_when_a_worker_is_killed(survey, tmp_path):
    pytest.importorskip("ray")
    photos, whole = survey
    seen = {}

    def is_worker(process):
        seen.update(process.environ() if process.name() == "raylet" else {})
        return seen and process.name().startswith(("ray::_call", "ray::IDLE"))

    summary = cracktrace.inspect_files(
        photos, tmp_path, ray="local", progress=kill_a_worker_at(10, is_worker)
    )

    assert summary.failed == []
    assert outputs(tmp_path) == whole
    assert (seen["RAY_AUTH_MODE"], seen["RAY_USAGE_STATS_ENABLED"]) == ("token", "0")
