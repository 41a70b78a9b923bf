"""What each variant's network costs, measured once and kept with its runs."""

import json
from dataclasses import asdict
from pathlib import Path

import torch

from cracktrace.core.progress import Progress
from cracktrace.files.writing import write_atomically
from cracktrace.nn.checkpoint import WEIGHTS, read_metadata
from cracktrace.nn.code_hash import hash_network
from cracktrace.nn.profile import Profile, describe_device, profile_network
from cracktrace.nn.registry import Network, build_network
from cracktrace.research.evaluation.typesetting import ResultTable
from cracktrace.research.training.study.plan import Study, Variant

_RECORD = "costs.json"


def measure_costs(
    study: Study, out: Path, device: torch.device, progress: Progress
) -> dict[str, Profile]:
    """Profile each variant at the size of its training crops. Equal networks share one timing."""
    record = out / _RECORD
    known = json.loads(record.read_bytes()) if record.exists() else {}
    costs = {}
    for done, variant in enumerate(study.variants):
        network = _trained_network(variant, variant.run_folder(out, study.seeds[0]))
        size_px = variant.recipe.input.crop_px
        code = hash_network(build_network(network, variant.recipe.input).body)
        key = f"{network.model_dump_json()} {code} at {size_px} px on {describe_device(device)}"
        if key not in known:
            progress(done, len(study.variants), f"timing {variant.name}")
            known[key] = asdict(profile_network(network.name, network, device, size_px=size_px))
        costs[variant.name] = Profile(**known[key])
    with write_atomically(record) as partial:
        partial.write_text(json.dumps(known), encoding="utf-8")
    return costs


def _trained_network(variant: Variant, run: Path) -> Network:
    """Starting weights may bring their own network, which only the run records."""
    if variant.recipe.start in ("bundled", "teacher"):
        return Network(**read_metadata(run / WEIGHTS)["recipe"]["network"])
    return variant.recipe.network


def format_costs(costs: dict[str, Profile], protocol: str) -> dict[str, dict[str, str]]:
    """Return cells by column and variant. Under a paper's protocol, MACs follow its count too."""

    def column(attribute: str, decimals: int, unit: float = 1) -> dict[str, str]:
        return {name: f"{getattr(c, attribute) / unit:.{decimals}f}" for name, c in costs.items()}

    columns = {"Parameters (M)": column("parameters", 4, 1e6), "GMACs": column("gmacs", 2)}
    if protocol.startswith("cghn-net"):
        columns["GMACs, paper"] = column("gmacs_as_cghn_net", 2)
    elif protocol == "bgcrack":
        columns["GMACs, paper"] = column("gmacs_as_bgcrack", 2)
    return columns | {"At (px)": column("size_px", 0), "FPS": column("frames_per_s", 1)}


def tabulate_costs(costs: dict[str, Profile], protocol: str) -> ResultTable:
    columns = format_costs(costs, protocol)
    rows = [["Variant", *columns, "Latency (ms)", "Peak memory (MB)"]]
    for name, cost in costs.items():
        spread = "" if cost.latency_sd_ms is None else f" ± {cost.latency_sd_ms:.2f}"
        timed = [f"{cost.latency_ms:.2f}{spread}", f"{cost.peak_memory_mb:.1f}"]
        rows.append([name, *(cells[name] for cells in columns.values()), *timed])
    device = next(iter(costs.values())).device
    return ResultTable(f"Costs of one forward pass in FP32 in PyTorch, on {device}", rows)
