import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_array, csgraph

from cracktrace.core.graphs import group_linked
from cracktrace.core.pieces import list_piece_pixels


@pytest.mark.parametrize("seed", range(30))
def test_runs_join_into_the_pieces_that_scipy_labels(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random(rng.integers(1, 40, 2)) < rng.choice([0, 0.1, 0.35, 0.6, 1])
    labels, total = ndimage.label(mask, np.ones((3, 3)))

    pixels = list_piece_pixels(mask)

    assert np.array_equal(pixels.at, np.nonzero(mask))
    assert pixels.total == total == len(set(zip(pixels.owners, labels[mask], strict=True)))
    at_border = np.isin(labels[mask], [*labels[[0, -1]].flat, *labels[:, [0, -1]].flat])
    assert np.array_equal(pixels.find_touching_border(mask.shape)[pixels.owners], at_border)


@pytest.mark.parametrize("seed", range(20))
def test_linked_nodes_are_grouped_as_scipy_does(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 400))
    one, other = rng.integers(count, size=(2, rng.integers(2 * count)))
    graph = coo_array((np.ones(len(one)), (one, other)), shape=(count, count))
    expected = csgraph.connected_components(graph, directed=False)[1]
    assert group_linked(count, one, other).tolist() == expected.tolist()
