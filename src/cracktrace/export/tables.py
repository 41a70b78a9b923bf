"""images.csv and cracks.csv."""

from pathlib import Path

from cracktrace.core.results import Crack
from cracktrace.export.text_tables import is_formula, write_csv
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.folder import CRACKS_CSV, IMAGES_CSV

_IMAGE_COLUMNS = (
    *("image_id", "image", "status", "error", "mask", "cracks", "mm_per_px"),
    *("image_width_px", "image_height_px", "length_px", "width_max_px"),
    *("length_mm", "width_max_mm"),
)
_CRACK_COLUMNS = (
    *("image_id", "image", "crack", "length_px", "width_mean_px", "width_max_px"),
    *("length_mm", "width_mean_mm", "width_max_mm", "grade", "flags"),
    *("direction_deg", "branches", "widest_x_px", "widest_y_px"),
)


def write_tables(database: Database, folder: Path) -> None:
    images = database.images()
    write_csv(folder / IMAGES_CSV, _IMAGE_COLUMNS, map(_image_row, images))
    cracks = (_crack_row(image, crack) for image in images for crack in database.cracks(image))
    write_csv(folder / CRACKS_CSV, _CRACK_COLUMNS, cracks)


def _image_row(image: ImageRow) -> dict[str, object]:
    if image.error is not None:
        return {**_identity(image), "status": "failed", "error": image.error}
    return {
        **_identity(image),
        "status": "ok",
        "mask": image.mask,
        "cracks": image.cracks,
        "mm_per_px": image.mm_per_px,
        "image_width_px": image.width_px,
        "image_height_px": image.height_px,
        **_size("length", image.length_px, image.mm_per_px),
        **_size("width_max", image.width_max_px, image.mm_per_px),
    }


def _crack_row(image: ImageRow, crack: Crack) -> dict[str, object]:
    return {
        **_identity(image),
        "crack": crack.number,
        **_size("length", crack.length_px, crack.mm_per_px),
        **_size("width_mean", crack.width_mean_px, crack.mm_per_px),
        **_size("width_max", crack.width_max_px, crack.mm_per_px),
        "flags": " ".join(crack.flags),
        "direction_deg": crack.direction_deg,
        "branches": len(crack.branches),
        "widest_x_px": round(crack.widest_xy[0]),
        "widest_y_px": round(crack.widest_xy[1]),
    }


def _identity(image: ImageRow) -> dict[str, object]:
    # "./" keeps a spreadsheet from running the name as a formula, and it is still the same path.
    return {"image_id": image.id, "image": "./" * is_formula(image.name) + image.name}


def _size(name: str, size_px: float | None, mm_per_px: float | None) -> dict[str, float]:
    if size_px is None:
        return {}
    columns = {f"{name}_px": round(size_px, 3)}
    if mm_per_px is not None:
        columns[f"{name}_mm"] = float(f"{size_px * mm_per_px:.6g}")
    return columns
