"""A mosaic's tiles put together: a crack that crosses seams is one crack."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.errors import ImageError
from cracktrace.core.outcome import Outcome
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.results import Branch, Crack
from cracktrace.geometry.chains import follow_chains
from cracktrace.geometry.cracks import build_crack, number_cracks
from cracktrace.pipeline import pictures
from cracktrace.pipeline.doubt import build_rated_crack
from cracktrace.pipeline.tiles import Tile, in_preview, tile_grid
from cracktrace.sources.mosaic import Mosaic, read_window, write_mask
from cracktrace.sources.originals import content_mark

# Two tiles trace a seam's crossing alike to within this.
_JOIN_PX = 4
# A mosaic is flagged as dark or blurred if this much of it is.
_FAULTY_SHARE = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class _Fragment:
    points: Floats
    piece: int
    is_cut: tuple[bool, bool]


def stitched(mosaic: Mosaic, tiles: Callable[[], Iterable[bytes]], mask_path: Path) -> Outcome:
    """Join the tiles, which ``tiles`` gives in the grid's order, and write the mosaic's mask."""
    size = (in_preview(mosaic, range(side)).stop for side in (mosaic.height_px, mosaic.width_px))
    preview = np.full((*size, 3), 255, np.uint8)
    firsts, kinds, rims, fragments = [0], [], [], []
    areas_px2: Counter[str] = Counter()
    for (rows, columns), tile in zip(tile_grid(mosaic), map(Tile.unpacked, tiles()), strict=True):
        place = preview[in_preview(mosaic, rows), in_preview(mosaic, columns)]
        place[:] = tile.thumbnail[: place.shape[0], : place.shape[1]]
        areas_px2.update(dict.fromkeys(["all", *tile.faults.tolist()], int(tile.area_px2)))
        x, y, _ = tile.pixels.T
        on_rim = np.isin(x, (columns[0], columns[-1])) | np.isin(y, (rows[0], rows[-1]))
        rims.append(tile.pixels[on_rim] + (0, 0, firsts[-1]))
        tables = np.split(tile.points, np.cumsum(tile.fragments[:, 0]))
        for table, (_, piece, *is_cut) in zip(tables, tile.fragments.tolist(), strict=False):
            fragments.append(_Fragment(table, firsts[-1] + piece, (is_cut[0], is_cut[1])))
        kinds.append(tile.pieces)
        firsts.append(firsts[-1] + len(tile.pieces))

    rim, groups = np.concatenate(rims), DisjointSet(range(firsts[-1]))
    for one, other in rim[KDTree(rim[:, :2]).query_pairs(1.5, output_type="ndarray"), 2].tolist():
        groups.merge(one, other)
    cracks, is_kept = _cracks(fragments, groups, np.concatenate(kinds))

    def tile_masks() -> Iterator[tuple[range, range, Grey]]:
        for (rows, columns), content, first in zip(
            tile_grid(mosaic), tiles(), firsts, strict=False
        ):
            pixels = Tile.unpacked(content).pixels
            x, y, _ = pixels[is_kept[first + pixels[:, 2]]].T
            levels = np.zeros((len(rows), len(columns)), np.uint8)
            levels[y - rows.start, x - columns.start] = 255
            yield rows, columns, levels

    write_mask(mosaic, tile_masks(), mask_path)
    area_px2 = areas_px2.pop("all")
    faults = [fault for fault, own_px2 in areas_px2.items() if own_px2 > _FAULTY_SHARE * area_px2]
    if not area_px2:
        raise ImageError("The mosaic holds no data.")
    size_px = mosaic.width_px, mosaic.height_px
    return Outcome(
        size_px,
        PhotoFacts(faults=faults, area_px2=area_px2, map=mosaic.map),
        cracks,
        None,
        pictures.preview_jpeg(preview, pictures.PREVIEW_PX),
        pictures.cut_listed(cracks, lambda *window: read_window(mosaic, *window)[0], size_px),
        content_mark(mosaic.path),
    )


def _cracks(
    fragments: list[_Fragment], groups: DisjointSet, kinds: Mask
) -> tuple[tuple[Crack, ...], Mask]:
    """Return the cracks, and which pieces are part of one."""
    by_group: dict[int, list[_Fragment]] = defaultdict(list)
    for fragment in fragments:
        by_group[groups[fragment.piece]].append(fragment)
    cracks, is_kept = [], np.zeros(len(kinds), bool)
    for group, own in by_group.items():
        members = list(groups.subset(group))
        is_sure, leaves_data = kinds[members].max(axis=0).tolist()
        tables = [table for table in _joined(own) if len(table) > 1]
        if is_sure and tables:
            branches = [Branch.from_table(table[:, :6]) for table in tables]
            mask_px, probability = np.concatenate(tables)[:, 6:].mean(axis=0).tolist()
            cracks.append(
                build_crack(branches, leaves_photo=leaves_data)
                if np.isnan(probability)
                else build_rated_crack(branches, probability, mask_px, leaves_photo=leaves_data)
            )
            is_kept[members] = True
    return number_cracks(cracks), is_kept


def _joined(fragments: list[_Fragment]) -> Iterator[Floats]:
    """Chain the fragments whose cut ends face each other. End 2 n + 1 is fragment n's last."""
    ends = [2 * n + side for n, one in enumerate(fragments) for side in (0, 1) if one.is_cut[side]]
    partner: dict[int, int] = {}
    if ends:
        places_xy = np.array([fragments[end // 2].points[-(end % 2), :2] for end in ends])
        pairs = KDTree(places_xy).query_pairs(_JOIN_PX, output_type="ndarray")
        gaps_px = np.hypot(*(places_xy[pairs[:, 0]] - places_xy[pairs[:, 1]]).T)
        for one, other in np.array(ends)[pairs[np.argsort(gaps_px, kind="stable")]].tolist():
            is_free = one not in partner and other not in partner
            if is_free and fragments[one // 2].piece != fragments[other // 2].piece:
                partner[one], partner[other] = other, one

    for chain in follow_chains(len(fragments), partner):
        tables = [fragments[number].points[::step] for number, step in chain]
        if 2 * chain[0][0] + (chain[0][1] < 0) in partner:  # It is a ring.
            tables.append(tables[0][:1])
        yield np.concatenate(tables)
