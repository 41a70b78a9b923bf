"""Batches for the loop: made beside a GPU's work, and shown again where it outruns the cores."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

import cv2
import numpy as np
import torch
from lightning_fabric import Fabric
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from cracktrace.nn.contract import CrackNetwork
from cracktrace.research.training.data.batches import MakeBatch
from cracktrace.research.training.data.labels import BACKGROUND, CRACK
from cracktrace.research.training.recipe import Schedule
from cracktrace.workers.local import core_count

Parts: TypeAlias = dict[str, Tensor]

_MOST_WORKERS = 32
_MOST_KEPT_BYTES, _KEPT_SHARE_OF_GPU = 2**30, 0.4
# A crop that is shown again loses this margin at random, so that it meets the strides anew.
_MARGIN_PX = 32


@dataclass(frozen=True, slots=True)
class _Batches(Dataset[Parts]):
    make: MakeBatch
    share: slice

    def __getitem__(self, number: int) -> Parts:
        parts = self.make(number, self.share)
        return {name: torch.from_numpy(np.ascontiguousarray(own)) for name, own in parts.items()}


def load_batches(make: MakeBatch, first: int, fabric: Fabric) -> Iterator[Parts]:
    """Yield this process's share of each batch from the ``first`` on, on its device."""
    processes = fabric.world_size // getattr(fabric.strategy, "num_nodes", 1)
    spare = 0 if fabric.device.type == "cpu" else core_count() // processes - 1
    loader = DataLoader(
        _Batches(make, slice(fabric.global_rank, None, fabric.world_size)),
        batch_size=None,
        sampler=count(first),
        num_workers=min(max(spare, 0), _MOST_WORKERS),
        pin_memory=fabric.device.type == "cuda",
        worker_init_fn=_use_one_thread,
        generator=torch.Generator(),  # Or the loader would draw from dropout's random numbers.
    )
    for parts in loader:
        yield {name: own.to(fabric.device, non_blocking=True) for name, own in parts.items()}


def _use_one_thread(_worker: int) -> None:
    cv2.setNumThreads(1)


def _add_answers(
    batches: Iterator[Parts], teacher: CrackNetwork, fabric: Fabric
) -> Iterator[Parts]:
    """Add the teacher's probabilities, from 0 to 255. It sees each crop once, as it was made."""
    for parts in batches:
        with torch.no_grad(), fabric.autocast():
            logits = teacher(parts["photos"].permute(0, 3, 1, 2).float()).crack
        yield parts | {"taught": (255 * logits[:, 0].float().sigmoid()).round().to(torch.uint8)}


class Replay:
    """The latest crops, kept on the device."""

    def __init__(self, first: Parts) -> None:
        photos, room = first["photos"], _MOST_KEPT_BYTES
        if photos.device.type == "cuda":
            room = int(_KEPT_SHARE_OF_GPU * torch.cuda.mem_get_info(photos.device)[0])
        self._batch_size, self._added = len(photos), 0
        self._capacity = len(photos) * max(1, room // sum(own.nbytes for own in first.values()))
        self._parts = {
            name: own.new_empty((self._capacity, *own.shape[1:])) for name, own in first.items()
        }
        self.add(first)

    def add(self, batch: Parts) -> None:
        start = self._added % self._capacity
        for name, kept in self._parts.items():
            kept[start : start + self._batch_size] = batch[name]
        self._added += self._batch_size

    def draw(self, zoom: float = 1) -> Parts:
        """Return a batch of kept crops, shifted, zoomed, turned, mirrored and relit.

        A crop's labels, and its teacher's answer, are thus the same at every scale.
        """
        photos = self._parts["photos"]
        chosen = torch.randint(
            min(self._added, self._capacity), (self._batch_size,), device=photos.device
        )
        most_px = min(photos.shape[1] - _MARGIN_PX, int(zoom * photos.shape[1]))
        shown_px = max(most_px // _MARGIN_PX, 1) * _MARGIN_PX
        side_px = min(round(shown_px / zoom), photos.shape[1])
        top, left = torch.randint(photos.shape[1] - side_px + 1, (2,)).tolist()
        *flips, is_transposed = torch.randint(2, (3,)).tolist()
        axes = [axis for axis, flip in enumerate(flips, start=1) if flip]
        parts = {}
        for name, kept in self._parts.items():
            own = kept[:, top : top + side_px, left : left + side_px][chosen]
            own = own if side_px == shown_px else _resize(name, own, shown_px)
            parts[name] = (own.transpose(1, 2) if is_transposed else own).flip(axes).contiguous()
        return parts | {"photos": _relight(parts["photos"])}


def _resize(name: str, part: Tensor, side_px: int) -> Tensor:
    def smoothly(planes: Tensor) -> Tensor:
        return functional.interpolate(planes.float(), side_px, mode="bilinear", antialias=True)

    if name == "photos":
        return smoothly(part.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    if name == "taught":
        return smoothly(part[:, None])[:, 0]
    nearest = functional.interpolate(part[:, None].float(), side_px, mode="nearest-exact")
    classes = nearest[:, 0].to(part.dtype)
    if name != "labels":
        return classes
    # Below one half, so that a thin label survives shrinking in one piece.
    is_crack = smoothly(part[:, None] == CRACK)[:, 0] > 0.43
    return classes.masked_fill(classes == CRACK, BACKGROUND).masked_fill(is_crack, CRACK)


def _relight(photos: Tensor) -> Tensor:
    def spread(channels: int) -> Tensor:
        return torch.randn(len(photos), 1, 1, channels, device=photos.device)

    gain = torch.exp(0.12 * spread(1) + 0.025 * spread(3))
    return torch.addcmul(6 * spread(1), photos, gain).clamp_(0, 255)


def feed_batches(
    make: MakeBatch,
    first_step: int,
    schedule: Schedule,
    teacher: CrackNetwork | None,
    fabric: Fabric,
) -> Iterator[Parts]:
    """Yield a batch for each step, but make a new one only for every ``showings`` steps."""
    fresh = load_batches(make, first_step // schedule.showings, fabric)
    if teacher is not None:
        fresh = _add_answers(fresh, teacher, fabric)
    if schedule.showings == 1:
        yield from fresh
    replay = Replay(next(fresh))
    for batch in fresh:
        for _ in range(schedule.showings):
            yield replay.draw(schedule.zooms[int(torch.randint(len(schedule.zooms), ()))])
        replay.add(batch)
