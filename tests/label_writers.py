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


def yolo(class_number=0):
    shares = (np.array(OUTLINE) / SHAPE[::-1]).ravel()
    return f"{class_number} " + " ".join(f"{share:.6f}" for share in shares) + "\r\n\r\n"
