"""The same outlines, saved as each labelling tool saves them."""

import base64
import json
from itertools import groupby

import numpy as np
from fixtures import save, sound_concrete
from PIL import Image

SHAPE = (60, 80)
# An L, whose outline runs through the centres of its outermost pixels.
OUTLINE = [(10, 10), (49, 10), (49, 14), (14, 14), (14, 39), (10, 39)]
MASK = np.zeros(SHAPE, bool)
MASK[10:15, 10:50] = MASK[10:40, 10:15] = True


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return path


def photo(path, seed=0, **options):
    return save(path, sound_concrete(seed, SHAPE), **options)


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def run_lengths(pixels):
    runs = [len(list(run)) for _, run in groupby(pixels)]
    return [0, *runs] if pixels[0] else runs


def labelme(name, shapes=(("crack", "polygon", OUTLINE),), shape=SHAPE, embedded=None):
    return {
        "shapes": [{"label": n, "shape_type": kind, "points": xy} for n, kind, xy in shapes],
        "imagePath": f"..\\elsewhere\\{name}",
        "imageData": embedded and base64.b64encode(embedded.read_bytes()).decode(),
        "imageHeight": shape[0],
        "imageWidth": shape[1],
    }


def coco(names, segmentation=None):
    segmentation = [np.ravel(OUTLINE).tolist()] if segmentation is None else segmentation
    return {
        "images": [
            {"id": n, "file_name": name, "height": SHAPE[0], "width": SHAPE[1]}
            for n, name in enumerate(names)
        ],
        "annotations": [
            {"image_id": n, "category_id": 1, "segmentation": segmentation}
            for n in range(len(names))
        ],
        "categories": [{"id": 0, "name": "unused"}, {"id": 1, "name": "Crack"}],
    }


def cvat(name, element=None, subset=""):
    points = ";".join(f"{x}.00,{y}.00" for x, y in OUTLINE)
    element = element or f'<polygon label="crack" points="{points}"/>'
    image = f'<image name="{name}" subset="{subset}" width="{SHAPE[1]}" height="{SHAPE[0]}">'
    return f"<annotations>{image}{element}</image></annotations>"


def packed_brush(mask):
    """Label Studio's run lengths: a header, then each run of RGBA samples."""
    samples = np.repeat(mask.ravel() * 255, 4)
    bits = f"{len(samples):032b}{7:05b}" + "".join(f"{size - 1:04b}" for size in (3, 4, 8, 16))
    for value, run in groupby(samples):
        length = len(list(run))
        # A pixel's worth is spelt out, and the rest is one repeated sample.
        bits += f"000{3:03b}" + f"{value:08b}" * 4
        bits += f"111{length - 5:016b}{value:08b}" if length > 4 else ""
    return [int(bits[n : n + 8].ljust(8, "0"), 2) for n in range(0, len(bits), 8)]


def label_studio(address, *results, **annotation):
    size = {"original_width": SHAPE[1], "original_height": SHAPE[0]}
    annotation["result"] = [{"id": "r", "type": t, "value": v, **size} for t, v in results]
    return {"data": {"image": address}, "annotations": [annotation]}


def via(name, attributes):
    xs, ys = zip(*OUTLINE, strict=True)
    outline = {"name": "polygon", "all_points_x": xs, "all_points_y": ys}
    regions = [{"shape_attributes": outline, "region_attributes": attributes}]
    return {f"{name}123": {"filename": name, "size": 123, "regions": regions}}


def supervisely(**geometry):
    size = {"height": SHAPE[0], "width": SHAPE[1]}
    return {"size": size, "tags": [], "objects": [{"classTitle": "crack", **geometry}]}


def yolo(class_number=0):
    shares = (np.array(OUTLINE) / SHAPE[::-1]).ravel()
    return f"{class_number} " + " ".join(f"{share:.6f}" for share in shares) + "\r\n\r\n"
