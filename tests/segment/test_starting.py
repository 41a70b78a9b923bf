"""ONNX Runtime that fails to start is told apart from a file that is no model."""

import subprocess
import sys
from pathlib import Path

import onnxruntime
import pytest
from fixtures import save, sound_concrete

from cracktrace import CracktraceError, Model, UsageError
from cracktrace.segment.model import BUNDLED_MODEL, open_session


@pytest.mark.parametrize(
    "content",
    [b"", b"some text", b"PK\3\4" + bytes(99), BUNDLED_MODEL.read_bytes()[:5000]],
    ids=["empty", "text", "checkpoint", "cut"],
)
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "a.onnx").write_bytes(content)

    with pytest.raises(UsageError, match=r"a\.onnx is not an ONNX model"):
        Model(tmp_path / "a.onnx")


@pytest.mark.parametrize("error", [RuntimeError("pthread_create failed"), MemoryError()])
def test_the_machines_failure_is_not_blamed_on_the_file(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(onnxruntime, "InferenceSession", fail)
    open_session.cache_clear()

    with pytest.raises(CracktraceError, match=r"could not start.*(pthread_create|MemoryError)"):
        Model()


def test_a_library_that_does_not_load_gives_no_traceback(tmp_path):
    program = """
import sys
sys.modules["onnxruntime"] = None
from cracktrace.cli.main import main
sys.exit(main(sys.argv[1:]))
"""
    arguments = ["inspect", save(tmp_path / "a.png", sound_concrete()), "--out", tmp_path / "out"]
    run = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)

    assert run.returncode == 1
    assert b"ONNX Runtime cannot be loaded" in run.stderr
    assert b"Traceback" not in run.stderr


def test_this_release_of_onnx_runtime_heeds_our_telemetry_switches():
    """Before 1.29 it reports only through Windows, which the call switches off."""
    privacy = Path(onnxruntime.__file__).with_name("Privacy.md").read_text("utf-8")
    program = """
import onnxruntime
onnxruntime.disable_telemetry_events = lambda: print("off")
import cracktrace.segment.gauge
"""

    assert "ORT_DISABLE_TELEMETRY=1" in privacy or "only implemented for Windows" in privacy
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"off"
