"""cracktrace inspect and cracktrace demo."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cracktrace.cli.terminal import progress_shown, say
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted

_FAILURES_SHOWN = 10


def inspect(
    inputs: Annotated[list[Path], Parameter(name="INPUT")],
    /,
    *,
    out: Path,
    mm_per_px: str | None = None,
    model: Path | None = None,
    masks: Path | None = None,
    title: str = "Crack inspection report",
    overwrite: bool = False,
) -> int:
    """Find and measure cracks in photos, and write masks, tables and a report.

    Args:
        inputs: Photos, and folders to search for photos.
        out: The results folder.
        mm_per_px: The size of one pixel on the surface, such as 0.2. Without it, sizes are
            given in pixels only.
        model: A model.onnx from `cracktrace train`, in place of the bundled model.
        masks: Measure the masks in this folder, paired with the photos by name.
        title: The report's heading.
        overwrite: Replace the results of other photos that the folder holds.
    """
    from cracktrace.batch.local import inspect_files
    from cracktrace.export.units import width_text
    from cracktrace.store.folder import REPORT

    scale = None if mm_per_px is None else _typed_scale(mm_per_px)
    with progress_shown("Inspecting") as progress:
        summary = inspect_files(
            inputs,
            out,
            mm_per_px=scale,
            model=model,
            masks=masks,
            title=title,
            overwrite=overwrite,
            progress=progress,
            warn=say,
        )

    if summary.inspected:
        found = f"{counted(summary.cracks, 'crack')} in {counted(len(summary.cracked), 'photo')}"
        found = found if summary.cracks else "no cracks"
        say(f"Inspected {counted(summary.inspected, 'photo')} and found {found}.")
    if summary.cracked:
        worst = summary.cracked[0]
        say(f"Greatest width: {width_text(worst.width_max_px or 0, scale)}, in {worst.name}.")
        if scale is None:
            say("Sizes are in pixels. Pass --mm-per-px for millimetres.")
    if summary.failed:
        say(f"{counted(len(summary.failed), 'file')} failed; images.csv lists every cause:")
        for image in summary.failed[:_FAILURES_SHOWN]:
            say(f"  {image.name}: {image.error}")
    say(f"Report: {(out / REPORT).absolute()}")
    return 1 if summary.failed else 0


def demo(*, out: Path = Path("cracktrace-demo")) -> int:
    """Render cracked surfaces, inspect them and say where the report is.

    Args:
        out: The results folder. The rendered photos go into it too.
    """
    from PIL import Image

    from cracktrace.store.folder import DATABASE, ResultsFolder
    from cracktrace.synthetic.demo_scenes import MM_PER_PX, demo_photos

    photos = out / "rendered-photos"
    ResultsFolder(out).check_usable(read_from=[])
    if (out / DATABASE).exists() != photos.exists():
        raise UsageError(f"{out} holds something other than a demo. Choose another --out.")
    rendered = demo_photos()
    photos.mkdir(parents=True, exist_ok=True)
    for name, rgb in rendered.items():
        Image.fromarray(rgb).save(photos / f"rendered-{name}.jpg", quality=92)
    title = "Crack inspection report (rendered demo)"
    return inspect([photos], out=out, mm_per_px=str(MM_PER_PX), title=title)


def _typed_scale(text: str) -> float:
    # No valid scale needs a thousands separator, so a comma is a decimal comma.
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise UsageError(f"--mm-per-px takes a number such as 0.2, not {text!r}.") from None
