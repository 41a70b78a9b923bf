"""A trained network as one ONNX file that carries its model card."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch

from cracktrace.files.writing import write_atomically
from cracktrace.nn.contract import CrackNetwork
from cracktrace.segment.card import METADATA_KEY, ModelCard, Tiling


class _Probabilities(torch.nn.Module):
    def __init__(self, network: CrackNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(own.sigmoid() for own in self.network.name_maps(self.network(rgb)).values())


def to_onnx(network: CrackNetwork, tiling: Tiling) -> onnx.ModelProto:
    """Export for one tile at a time, of any size that the tiling may ask for."""
    unit, dimension = tiling.multiple_px, torch.export.Dim
    if tiling.fixed_size:
        example, free = torch.zeros(1, 3, tiling.tile_px, tiling.tile_px), {}
    else:
        example = torch.zeros(1, 3, 4 * unit, 6 * unit)
        free = {2: unit * dimension("rows"), 3: unit * dimension("columns")}
    graph = _Probabilities(network).eval()
    with torch.no_grad():
        outputs = network.name_maps(network(example))
    return export_graph(graph, example, free, "rgb", *outputs)


def export_graph(
    network: torch.nn.Module,
    example: torch.Tensor,
    free: Mapping[int, object],
    input_name: str,
    *output_names: str,
) -> onnx.ModelProto:
    """``free`` gives the input's dimensions that may vary."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns of its own internals.
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=[input_name],
            output_names=output_names,
            dynamic_shapes=(free,),
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # The exporter notes stack traces, and with them the paths of the trainer's machine.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    return model


def save_with_card(model: onnx.ModelProto, card: ModelCard, path: Path) -> None:
    card = card.model_copy(update={"kinds": tuple(output.name for output in model.graph.output)})
    onnx.helper.set_model_props(model, {METADATA_KEY: card.model_dump_json()})
    with write_atomically(path) as partial:
        partial.write_bytes(model.SerializeToString())
