"""tracenet2's ONNX graph in 8-bit integers, which runs in two thirds of the time or less.

Weights take 7 bits, so that no sum overflows on a processor without VNNI.
"""

import contextlib
import io
import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import GraphProto, helper, numpy_helper
from onnxruntime import quantization

from cracktrace.core.arrays import Floats
from cracktrace.research.training.data.scenes import Scenes

_MOST_STEPS = 64
_SCENE_COUNT, _SCENE_PX = 48, 320
# Each layer's range holds this much of its values.
_KEPT_PERCENT = 99.999
# Probabilities are kept in 256 levels, so log-odds beyond this tell nothing.
_MOST_LOG_ODDS = 7
# These layers and those between them have outlying values, and take little time as floats.
_DEEPEST = "encoder.2.", "decoder.mixes.2."
# Of the two first layers, in pixels. They pad with a grey of about ImageNet's mean.
_KERNEL_PX, _STRIDE_PX, _PADDING_PX, _PADDING_LEVEL = 8, 4, 2, 115
_PIXELS = "pixels"


class _Scenes(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self) -> None:
        rng, scenes = np.random.default_rng(0), Scenes(_SCENE_PX)
        photos = (scenes.make_rendered(rng).rgb for _ in range(_SCENE_COUNT))
        self._feeds = ({"rgb": rgb.transpose(2, 0, 1)[None].astype(np.float32)} for rgb in photos)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantise(exported: onnx.ModelProto) -> onnx.ModelProto:
    """Post-training quantisation. Each layer's range is the one that it has on rendered scenes."""
    model = onnx.ModelProto()
    model.CopyFrom(exported)
    graph, deepest = model.graph, _list_deepest(model.graph)
    _start_from_bytes(graph)
    for node in graph.node:
        if node.op_type == "Conv" and node.name not in deepest:
            _store(graph, node.input[1], _round_keeping_sums(_read(graph, node.input[1])))
    spans = dict.fromkeys(_list_logits(graph), (-_MOST_LOG_ODDS, _MOST_LOG_ODDS))
    ranges = {
        name: [{"rmin": np.float32(low), "rmax": np.float32(high)}]
        for name, (low, high) in (spans | {_PIXELS: (0, 255)}).items()
    }
    with TemporaryDirectory() as scratch, _hush():
        quantization.quantize_static(
            _prune(model),
            path := Path(scratch, "model.onnx"),
            _Scenes(),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=deepest,
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={"TensorQuantOverrides": ranges, "CalibPercentile": _KEPT_PERCENT},
        )
        model = onnx.load(path)
    # The pixels are bytes already, and need not go through floats.
    (cast,) = (node for node in model.graph.node if node.output[0] == _PIXELS)
    (back,) = (node for node in model.graph.node if node.input[0] == _PIXELS)
    back.CopyFrom(helper.make_node("Identity", cast.input, back.output))
    _enlarge_by_copying(model.graph)
    return _prune(model)


def _start_from_bytes(graph: GraphProto) -> None:
    """Let the first layers take whole grey levels, as rounding any others would hide hairlines.

    They absorb the normalisation and the halving. Four pixels in a row are taken as twelve
    channels, since the quick kernels need a multiple of four.
    """
    subtract, divide = graph.node[:2]
    mean, spread = (_read(graph, node.input[1]) for node in (subtract, divide))
    halved = next(node.output[0] for node in graph.node if node.op_type == "Resize")
    for node in graph.node:
        if node.op_type != "Conv" or node.input[0] not in (divide.output[0], halved):
            continue
        kernel = _read(graph, node.input[1]) / spread
        if node.input[0] == halved:
            kernel = kernel.repeat(2, axis=2).repeat(2, axis=3) / 4
        bias = _read(graph, node.input[2]) - (kernel * mean).sum(axis=(1, 2, 3))
        rows = kernel.shape[2]
        kernel = np.pad(kernel, [(0, 0)] * 3 + [(0, _KERNEL_PX - rows)]).transpose(0, 2, 3, 1)
        kernel = kernel.reshape(len(kernel), rows, -1, 3 * _STRIDE_PX).transpose(0, 3, 1, 2)
        _store(graph, node.input[1], kernel)
        _store(graph, node.input[2], bias)
        inputs = [_PIXELS, *node.input[1:]]
        node.CopyFrom(
            helper.make_node("Conv", inputs, node.output, node.name, strides=[_STRIDE_PX, 1])
        )
    steps = [
        helper.make_node("Cast", [], [], to=onnx.TensorProto.UINT8),
        helper.make_node("Transpose", [], [], perm=[0, 2, 3, 1]),
        helper.make_node("Pad", ["padding", "grey"], []),
        helper.make_node("Reshape", ["in_fours"], []),
        helper.make_node("Transpose", [], [], perm=[0, 3, 1, 2]),
        helper.make_node("Cast", [], [], to=onnx.TensorProto.FLOAT),
    ]
    names = ["rgb", *(f"{_PIXELS}_{place}" for place in range(1, len(steps))), _PIXELS]
    for place, step in enumerate(steps):
        step.input.insert(0, names[place])
        step.output.append(names[place + 1])
        graph.node.insert(place, step)
    _store(graph, "padding", np.array([0, _PADDING_PX, _PADDING_PX, 0] * 2, np.int64))
    _store(graph, "grey", np.array(_PADDING_LEVEL, np.uint8))
    _store(graph, "in_fours", np.array([0, 0, -1, 3 * _STRIDE_PX], np.int64))


def _enlarge_by_copying(graph: GraphProto) -> None:
    """Double the decoder's maps by repeating whole pixels and rows of bytes.

    ONNX Runtime's Resize looks up every value by itself, which takes a tenth of the network's time.
    """
    makers = {node.output[0]: node for node in graph.node}
    for node in [one for one in graph.node if one.op_type == "Resize"]:
        if (before := makers[node.input[0]]).op_type != "DequantizeLinear":
            continue
        last, pixels, rows, shape, twice, doubled, first = (f"{node.name}_{n}" for n in range(7))
        steps = [
            helper.make_node("Transpose", before.input[:1], [last], perm=[0, 2, 3, 1]),
            helper.make_node("Concat", [last, last], [pixels], axis=3),
            helper.make_node("Concat", [pixels, pixels], [rows], axis=2),
            helper.make_node("Shape", [last], [shape]),
            helper.make_node("Mul", [shape, "doubling"], [twice]),
            helper.make_node("Reshape", [rows, twice], [doubled]),
            helper.make_node("Transpose", [doubled], [first], perm=[0, 3, 1, 2]),
        ]
        place = list(graph.node).index(node)
        node.CopyFrom(helper.make_node(before.op_type, [first, *before.input[1:]], node.output))
        for step in reversed(steps):
            graph.node.insert(place, step)
    _store(graph, "doubling", np.array([1, 2, 2, 1], np.int64))


def _round_keeping_sums(kernel: Floats) -> Floats:
    """Round each filter's weights so that their sum stays (SQuant, Guo et al., 2022).

    Otherwise a filter for hairlines would answer to the surface's brightness too.
    """
    filters = kernel.reshape(len(kernel), -1)
    step = np.abs(filters).max(axis=1, keepdims=True).clip(1e-12) / _MOST_STEPS
    rounded = np.rint(filters / step)
    error = filters / step - rounded
    lacking = np.rint(error.sum(axis=1, keepdims=True))
    rounded += np.sign(lacking) * (np.argsort(np.argsort(-error * np.sign(lacking))) < abs(lacking))
    return np.asarray(rounded * step).reshape(kernel.shape)


def _list_deepest(graph: GraphProto) -> list[str]:
    places = [
        place
        for place, node in enumerate(graph.node)
        if any(layer in name for layer in _DEEPEST for name in node.input)
    ]
    return [node.name for node in graph.node[min(places) : max(places) + 1]]


def _list_logits(graph: GraphProto) -> Iterator[str]:
    makers = {node.output[0]: node for node in graph.node}
    for output in graph.output:
        node = makers[output.name]
        while node.op_type != "Conv":
            node = makers[node.input[0]]
        yield node.output[0]


def _prune(model: onnx.ModelProto) -> onnx.ModelProto:
    """Drop what no output needs any more."""
    graph = model.graph
    needed = {output.name for output in graph.output}
    for node in reversed(list(graph.node)):
        if needed.isdisjoint(node.output):
            graph.node.remove(node)
        else:
            needed.update(node.input)
    for tensor in [one for one in graph.initializer if one.name not in needed]:
        graph.initializer.remove(tensor)
    graph.ClearField("value_info")
    return model


def _read(graph: GraphProto, name: str) -> Floats:
    return numpy_helper.to_array(next(one for one in graph.initializer if one.name == name))


def _store(graph: GraphProto, name: str, values: Floats) -> None:
    tensor = next((one for one in graph.initializer if one.name == name), None)
    (tensor or graph.initializer.add()).CopyFrom(numpy_helper.from_array(values, name))


@contextlib.contextmanager
def _hush() -> Iterator[None]:
    """The quantiser prints its progress, and advises steps that the exporter has taken."""
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
