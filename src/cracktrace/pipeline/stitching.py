"""A mosaic's tiles put together: a crack that crosses seams is one crack."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Tracing
from cracktrace.core.errors import ImageError
from cracktrace.core.faint_lines import FaintLine, unpack_faint_lines
from cracktrace.core.measurement import Measurement
from cracktrace.core.outline import Outline, split_pixels
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.polylines import length_px
from cracktrace.geometry.chains import follow_chains
from cracktrace.geometry.cracks import number_cracks
from cracktrace.pipeline import pictures
from cracktrace.pipeline.measuring import assemble_crack
from cracktrace.pipeline.tiles import Tile, in_preview, tile_grid
from cracktrace.sources.mosaic import Mosaic, read_window
from cracktrace.sources.originals import hash_content

# Two tiles trace a seam's crossing alike to within this.
_JOIN_PX = 4
# A mosaic is flagged as dark or blurred if this much of it is.
_FAULTY_SHARE = 0.1
_MOST_FAINT_LINES = 1000


@dataclass(frozen=True, slots=True, eq=False)
class _Fragment:
    points: Floats
    piece: int
    is_cut: tuple[bool, bool]


def stitch_tiles(mosaic: Mosaic, tiles: Iterable[bytes]) -> Measurement:
    """Join the tiles, which come in the grid's order."""
    size = (in_preview(mosaic, range(side)).stop for side in (mosaic.height_px, mosaic.width_px))
    preview = np.full((*size, 3), 255, np.uint8)
    firsts, leaves_data, rims, fragments, faint_lines = [0], [], [], [], []
    outlines: dict[int, Outline] = {}
    areas_px2: Counter[str] = Counter()
    for (rows, columns), tile in zip(tile_grid(mosaic), map(Tile.unpack, tiles), strict=True):
        place = preview[in_preview(mosaic, rows), in_preview(mosaic, columns)]
        place[:] = tile.thumbnail[: place.shape[0], : place.shape[1]]
        areas_px2.update(dict.fromkeys(["all", *tile.faults.tolist()], int(tile.area_px2)))
        x, y, _ = tile.pixels.T
        on_rim = np.isin(x, (columns[0], columns[-1])) | np.isin(y, (rows[0], rows[-1]))
        rims.append(tile.pixels[on_rim] + (0, 0, firsts[-1]))
        tables = np.split(tile.points, np.cumsum(tile.fragments[:, 0]))
        for table, (_, piece, *is_cut) in zip(tables, tile.fragments.tolist(), strict=False):
            fragments.append(_Fragment(table, firsts[-1] + piece, (is_cut[0], is_cut[1])))
        outlines |= split_pixels(tile.pixels[:, :2], tile.pixels[:, 2] + firsts[-1])
        leaves_data.append(tile.leaves_data)
        firsts.append(firsts[-1] + len(tile.leaves_data))
        faint_lines += unpack_faint_lines(tile.faint_points)

    rim, groups = np.concatenate(rims), DisjointSet(range(firsts[-1]))
    for one, other in rim[KDTree(rim[:, :2]).query_pairs(1.5, output_type="ndarray"), 2].tolist():
        groups.merge(one, other)
    tracings, outlines = number_cracks(
        _assemble(fragments, groups, np.concatenate(leaves_data), outlines)
    )
    area_px2 = areas_px2.pop("all")
    faults = [fault for fault, own_px2 in areas_px2.items() if own_px2 > _FAULTY_SHARE * area_px2]
    if not area_px2:
        raise ImageError("The mosaic holds no data.")
    size_px = mosaic.width_px, mosaic.height_px
    return Measurement(
        size_px,
        PhotoFacts(
            faults=faults,
            area_px2=area_px2,
            map=mosaic.map,
            map_fault=mosaic.map_fault,
            grid=mosaic.grid,
        ),
        tracings,
        outlines,
        pictures.encode_preview(preview),
        pictures.cut_listed(tracings, lambda *window: read_window(mosaic, *window)[0], size_px),
        hash_content(mosaic.path),
        faint_lines=nlargest(_MOST_FAINT_LINES, faint_lines, _expect_length_px),
    )


def _expect_length_px(line: FaintLine) -> float:
    return line.probability * length_px(line.points_xy)


def _assemble(
    fragments: list[_Fragment], groups: DisjointSet, leaves_data: Mask, outlines: dict[int, Outline]
) -> Iterator[tuple[Tracing, Outline]]:
    """Yield each group of pieces as one crack."""
    by_group: dict[int, list[_Fragment]] = defaultdict(list)
    for fragment in fragments:
        by_group[groups[fragment.piece]].append(fragment)
    for group, own in by_group.items():
        members = sorted(groups.subset(group))
        if tables := [table for table in _join_fragments(own) if len(table) > 1]:
            outline = Outline.join(outlines[piece] for piece in members if piece in outlines)
            yield assemble_crack(tables, bool(leaves_data[members].any())), outline


def _join_fragments(fragments: list[_Fragment]) -> Iterator[Floats]:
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
