"""cracktrace study, cracktrace profile and cracktrace explain."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cracktrace.cli.labels import LabelOptions
from cracktrace.cli.terminal import aligned, progress_shown, say
from cracktrace.cli.train import Device
from cracktrace.core.errors import UsageError, needs_extra

_Several = Parameter(consume_multiple=True)


def study(
    file: str,
    /,
    *,
    out: Path | None = None,
    copy_to: Path | None = None,
    data: Path | None = None,
    crack_free: list[Path] | None = None,
    seeds: Annotated[list[str] | None, _Several] = None,
    variants: Annotated[list[str] | None, _Several] = None,
    steps: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set"), _Several] = None,
    minutes: float | None = None,
    figure_seed: int | None = None,
    figure_images: Annotated[list[str] | None, _Several] = None,
    group: str | None = None,
    official_split: bool = False,
    labels: LabelOptions = None,
    device: Device = "auto",
    devices: int = 1,
    machines: int = 1,
    mixed_precision: Annotated[bool | None, Parameter(negative="--full-precision")] = None,
) -> int:
    """Train variants over several seeds and compare them. The same command resumes a study.

    Args:
        file: A TOML file, or one of cghn-net-comparison, cghn-net-ablations, cghn-net-sweep,
            bgcrack-comparison, bgcrack-ablations and tracenet-ablations.
        out: The study's folder.
        copy_to: Only write the study to this new file, to edit.
        data: A data set with train and test folders, in place of the one that the file names.
        crack_free: A folder of crack-free photos to count false alarms on. May be repeated.
        seeds: The seeds to run, in place of the file's: `--seeds 0 1`.
        variants: The names of the variants to run.
        steps: Train each run for this many steps, and keep its last weights.
        settings: Recipe keys for all variants: `--set input.crop_px=128 schedule.batch_size=4`.
        minutes: A time limit for each run's training. Faster variants then get more steps.
        figure_seed: The seed whose masks the figures show. The default is the first.
        figure_images: The names of the test or crack-free images that the figures show.
        group: A regular expression for the part of a name that crops of one photo share.
        official_split: Train on duplicates of validation and test photos too, and report them.
        device: What to train on.
        devices: How many GPUs, or CPU processes, share each batch on this machine.
        machines: How many machines take part, as for `cracktrace train`.
        mixed_precision: Compute in 16 bits where that is safe. It is the default on CUDA.
    """
    with needs_extra("train", "A study"):
        from cracktrace.research.training.fitting.hardware import Hardware
        from cracktrace.research.training.study import costs, examples, plan, report, runner
    from cracktrace.research.datasets.groups import compile_group_pattern
    from cracktrace.research.evaluation.tables import RESULTS_MD

    overrides = plan.Overrides(
        data=data,
        crack_free=crack_free or (),
        seeds=_parse_seeds(seeds or []),
        variants=variants or (),
        steps=steps,
        settings=settings or (),
        official_split=official_split,
        rules=labels,
        group_pattern=compile_group_pattern(group),
    )
    if copy_to is not None and out is None:
        if overrides != plan.Overrides() or figure_images or {minutes, figure_seed} != {None}:
            raise UsageError(
                "`copy_to` writes the study unchanged. Edit the copy, or give the other options "
                "when you run it."
            )
        plan.copy_study(file, copy_to)
        say(f"Wrote {copy_to}. Edit it, and give it to 'cracktrace study'.")
        return 0
    if out is None or copy_to is not None:
        raise UsageError("Give either `out`, to run the study, or `copy_to`.")
    chosen = plan.load_study(file, overrides, out)
    hardware = Hardware(device, devices, machines, mixed_precision)
    with progress_shown("Auditing") as progress:
        photos = runner.load_study_data(chosen, out, progress, say)
    sets = runner.load_scored_sets(chosen, photos)
    figures = examples.choose_figures(chosen, sets, figure_seed, figure_images or ())
    with progress_shown("Study") as progress:
        runs = runner.Runner(chosen, photos, sets, out, minutes, hardware, say).run(progress)
        if runs is None:
            return 0
        measured = costs.measure_costs(chosen, out, Hardware(device).launch().device, progress)
    for line in report.write_report(chosen, photos, sets, runs, measured, figures, out):
        say(line)
    say(f"Results: {(out / RESULTS_MD).absolute()}")
    return 0


def _parse_seeds(typed: list[str]) -> tuple[int, ...]:
    try:
        return tuple(int(seed) for seed in " ".join(typed).replace(",", " ").split())
    except ValueError:
        raise UsageError(f"`seeds` takes whole numbers, not {' '.join(typed)}.") from None


def profile(
    networks: Annotated[list[str], Parameter(name="NETWORK")],
    /,
    *,
    size_px: int | None = None,
    paper: bool = False,
    device: Device = "auto",
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> int:
    """Count networks' parameters and operations, and measure their latency and memory.

    Args:
        networks: Names or import paths, with any settings after commas: `bgcrack,hfie=false`.
        size_px: The input's side. The default is the size in each network's paper.
        paper: Time as CGHN-Net's paper does: 100 warm-ups, then five rounds of 500 passes.
        device: What to run on.
        as_json: Print only JSON.
    """
    with needs_extra("train", "Profiling"):
        from cracktrace.nn import profile as profiling
        from cracktrace.research.training.fitting.hardware import Hardware

    for text in networks:  # A misspelt last name should not wait for the others.
        profiling.parse_network(text)
    target = Hardware(device, mixed_precision=False).launch().device
    results = []
    with progress_shown("Profiling") as progress:
        for done, text in enumerate(networks):
            progress(done, len(networks), text)
            results.append(profiling.profile(text, target, size_px=size_px, paper=paper))
    if as_json:
        print(json.dumps([asdict(result) for result in results], indent=2))
        return 0
    rows = [
        (
            "Network",
            "Size px",
            "Parameters",
            "GMACs",
            "As CGHN-Net",
            "As BGCrack",
            "ms",
            "FPS",
            "Peak MB",
        )
    ]
    rows += [
        (
            r.network,
            str(r.size_px),
            f"{r.parameters:,}",
            f"{r.gmacs:.3f}",
            f"{r.gmacs_as_cghn_net:.2f}",
            f"{r.gmacs_as_bgcrack:.2f}",
            f"{r.latency_ms:.1f}",
            f"{r.frames_per_s:.1f}",
            f"{r.peak_memory_mb:.0f}",
        )
        for r in results
    ]
    print(aligned(rows))
    print(f"One image in FP32 in PyTorch, on {results[0].device}; {results[0].protocol} timing.")
    print("As CGHN-Net and As BGCrack are the GMACs as each of those papers counts them.")
    return 0


def explain(
    run: Path,
    image: Path | None = None,
    /,
    *,
    out: Path | None = None,
    mask: Path | None = None,
    layer: str | None = None,
    list_layers: bool = False,
) -> int:
    """Draw Grad-CAM, the gates' attention and the pixels that HNBS selects, for one photo.

    Args:
        run: A folder from `cracktrace train`, or `bundled`.
        image: The photo.
        out: The folder for the pictures.
        mask: The photo's label. HNBS selects among the pixels that are not labelled as crack.
        layer: Where to take Grad-CAM, such as `decoder.0`. The default is the last layer at an
            eighth of the photo's size or less.
        list_layers: Only print the layers that can be named.
    """
    with needs_extra("train", "Explaining"):
        from cracktrace.research.training.explain import pictures

    if list_layers:
        print(aligned([("Layer", "Channels", "Stride"), *pictures.tabulate_layers(run)]))
        return 0
    if image is None or out is None:
        raise UsageError("Name a photo, and a folder for the pictures with `out`.")
    rows, columns, layers = pictures.explain(run, image, out, mask=mask, layer=layer)
    say(f"Shown: x {columns.start} to {columns.stop}, y {rows.start} to {rows.stop}.")
    for output, name in layers.items():
        say(f"Grad-CAM of the {output} output is taken at {name}.")
    if not layers:
        say("No layer was found for Grad-CAM. Name one that feeds the output with `layer`.")
    if mask is None:
        say("Without --mask, HNBS takes the whole photo for background, cracks included.")
    say(f"Overview: {(out / pictures.OVERVIEW).absolute()}")
    return 0
