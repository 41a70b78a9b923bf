from types import SimpleNamespace

import torch

from cracktrace.nn import load_run
from cracktrace.research.training.fitting.loop import _prepare
from cracktrace.research.training.recipe import load_recipe


def test_synchronising_batch_norm_leaves_the_networks_function_alone():
    recipe, network = load_recipe("tracenet"), load_run("bundled")
    tile = torch.randint(256, (64, 64, 3), generator=torch.Generator().manual_seed(0))
    tile = tile.to(torch.uint8).numpy()
    before, keys = network.eval().predict(tile), list(network.state_dict())
    two_gpus = SimpleNamespace(world_size=2, device=torch.device("cuda"))
    _prepare(SimpleNamespace(recipe=recipe, network=network), two_gpus)
    kinds = {type(layer) for layer in network.modules()}

    assert torch.nn.SyncBatchNorm in kinds
    assert not any(issubclass(kind, torch.nn.BatchNorm2d) for kind in kinds)
    assert list(network.state_dict()) == keys
    torch.testing.assert_close(network.eval().predict(tile), before, rtol=1e-3, atol=1e-6)
