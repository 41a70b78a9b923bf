"""A model file, run in ONNX Runtime."""

import hashlib
import json
import os
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from pydantic import ValidationError

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.segment.card import FORMAT_VERSION, METADATA_KEY, ModelCard
from cracktrace.segment.passes import enlarge
from cracktrace.segment.segmenter import Segmenter, shrink_by
from cracktrace.segment.tiling import Maps, probability_maps, stride_of

try:
    import onnxruntime
except ImportError as error:
    raise CracktraceError(
        f"ONNX Runtime cannot be loaded: {error}. On Windows, install Microsoft's Visual C++ "
        "Redistributable; elsewhere, install cracktrace again."
    ) from error

Session: TypeAlias = onnxruntime.InferenceSession

BUNDLED_MODEL = Path(__file__).parents[1] / "models" / "tracenet.onnx"
ROAD_MODEL = BUNDLED_MODEL.with_name("tracenet-roads.onnx")
# The first that is installed. Others that ONNX Runtime lists, such as Azure's, use the network.
_PROVIDERS = (
    "CUDAExecutionProvider",
    "MIGraphXExecutionProvider",
    "DmlExecutionProvider",
    "CPUExecutionProvider",
)
_NOT_ONNX = re.compile("INVALID_PROTOBUF|No graph was found|does not have a graph|Missing opset")
# Of formats 1 to 3. Each of the first switches a rule on.
_RULES = ("half_share", "min_evidence", "min_sure_extent_px", "min_elongation", "max_gap_px")
_RULES_SETTINGS = (
    *("coarse_factor", "coarse_min_width_px", "smoothing_px", "link_threshold", "sure_threshold"),
    *("max_offset_px", "evidence", "doubt"),
)

# The package's __init__ has set the variable that does this; a program that imported ONNX
# Runtime before cracktrace has only this switch left.
onnxruntime.disable_telemetry_events()


class _NotOnnxError(CracktraceError):
    """The bytes are no model, as opposed to one that this machine cannot run."""


class Model:
    """A crack network and its card.

    Attributes:
        name: The file's name.
        sha256: The file's hash, which tells one training run from another.
    """

    def __init__(self, path: str | os.PathLike[str] = BUNDLED_MODEL) -> None:
        path = Path(path)
        if not path.is_file():
            raise UsageError(f"There is no model file {path}.")
        self._load(path, path.read_bytes(), threads=0)

    def _load(self, path: Path, content: bytes, *, threads: int) -> None:
        self._path, self._content, self._threads = path, content, threads
        try:
            self._session = open_session(content, threads)
        except _NotOnnxError as error:
            raise UsageError(
                f"{path} is not an ONNX model. Use the model.onnx that 'cracktrace train' writes."
            ) from error
        self.name = path.name
        self.sha256 = hashlib.sha256(content).hexdigest()
        card = _read_card(path, self._session.get_modelmeta().custom_metadata_map)
        # Earlier formats did not name their outputs in the card.
        further = [output.name for output in self._session.get_outputs()[1:]]
        self.card = card.model_copy(update={"kinds": ("crack", *further)})
        self.segmenter = Segmenter(self._run_network, self.card.tiling, self.card.decision)

    def for_workers(self, threads: int) -> "Model":
        """Return a copy that runs on this many threads in the processes that it is sent to."""
        copy = object.__new__(Model)
        copy.__dict__ = self.__dict__ | {"_threads": threads}
        return copy

    def __getstate__(self) -> tuple[Path, bytes, int]:
        """The file's bytes travel, so that a worker needs no copy and cannot find another."""
        return self._path, self._content, self._threads

    def __setstate__(self, state: tuple[Path, bytes, int]) -> None:
        self._load(state[0], state[1], threads=state[2])

    def predict(self, tile: Rgb) -> Floats:
        """Return crack probabilities for a tile whose sides suit the card's tiling."""
        return self._run_network(tile)["crack"]

    def predict_maps(self, rgb: Rgb) -> dict[str, Floats]:
        """Return the probabilities of each kind that the card names, all at the photo's size."""
        seen = shrink_by(rgb, self.card.tiling.shrink)
        maps = probability_maps(self._run_network, seen, self.card.tiling)
        return {
            kind: enlarge(own, stride_of(kind) * rgb.shape[1] / seen.shape[1], rgb.shape)
            / np.float32(255)
            for kind, own in maps.items()
        }

    def _run_network(self, tile: Rgb) -> Maps:
        batch = np.array([cv2.split(tile)], np.float32)
        try:
            output, *more = self._session.run(None, {self._session.get_inputs()[0].name: batch})
        except Exception as error:
            raise CracktraceError(f"The model {self.name} failed: {error}") from error
        # NaN would otherwise pass as a photo without cracks.
        if output.shape != (1, 1, *tile.shape[:2]) or not 0 <= output.min() <= output.max() < 1.001:
            raise CracktraceError(f"The model {self.name} gave no probability for each pixel.")
        return {kind: own[0, 0] for kind, own in zip(self.card.kinds, (output, *more), strict=True)}


@lru_cache(maxsize=1)  # Ray hands the model over again with every item.
def open_session(content: bytes, threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Failures reach the user as our errors.
    options.intra_op_num_threads = threads
    # Memory plans are kept per tile shape, and add up over photos of many sizes.
    options.enable_mem_pattern = False
    # Waiting threads would otherwise spin, and starve the tracing between two photos.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    installed = onnxruntime.get_available_providers()
    providers = [name for name in _PROVIDERS if name in installed]
    try:
        return onnxruntime.InferenceSession(content, options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        if _NOT_ONNX.search(str(error)):
            raise _NotOnnxError("A model file is damaged. Install cracktrace again.") from error
        raise CracktraceError(
            f"ONNX Runtime {onnxruntime.__version__} could not start the model on "
            f"{providers[0].removesuffix('ExecutionProvider')}: {str(error) or repr(error)}"
        ) from error


_open_once = cache(Model)


def bundled_model(*, for_roads: bool = False) -> Model:
    return _open_once(ROAD_MODEL if for_roads else BUNDLED_MODEL)


ModelLike: TypeAlias = Model | str | os.PathLike[str]


def load_model(model: ModelLike | None) -> Model:
    """Open a model file unless it is open already. None is the bundled model."""
    if isinstance(model, Model):
        return model
    return bundled_model() if model is None else Model(model)


def upgrade_decision(stored: dict[str, Any]) -> dict[str, Any]:
    """Put the bundled judge in place of the rules that cards and runs of formats 1 to 3 hold.

    A decision that used none of them was a plain threshold, and stays one.
    """
    kept = {key: own for key, own in stored.items() if key not in (*_RULES, *_RULES_SETTINGS)}
    if not any(map(stored.get, _RULES)):
        return kept
    return kept | bundled_model().card.decision.model_dump(include={"threshold", "judge"})


def _read_card(path: Path, metadata: dict[str, str]) -> ModelCard:
    if METADATA_KEY not in metadata:
        raise UsageError(
            f"{path} has no cracktrace model card, so its input and threshold are unknown. "
            "Use a file from 'cracktrace train', or pass the model's masks with `masks`."
        )
    try:
        fields = json.loads(metadata[METADATA_KEY])
        if fields["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer cracktrace. Upgrade to use it.")
        fields["decision"] = upgrade_decision(fields["decision"])
        return ModelCard.model_validate(fields)
    except (json.JSONDecodeError, ValidationError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"The model card in {path} is damaged: {error}") from error
