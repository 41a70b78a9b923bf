import pytest
from fixtures import labelled_set

TINY = """
base = "cghn-net"
network = { name = "plugin:Tiny", channels = 8 }
input = { resize_px = 0, crop_px = 64 }
schedule = { epochs = 0, steps = 12, batch_size = 4, learning_rate = 0.03 }
validation.checks = 3
"""


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    labelled_set(root / "Train", 6)
    labelled_set(root / "Test", 5, first_seed=6)
    return root


@pytest.fixture
def recipe(tmp_path):
    """Write a quick recipe, with the given lines laid over it."""

    def write(changes=""):
        (tmp_path / "tiny.toml").write_text(TINY)
        (tmp_path / "recipe.toml").write_text(f'base = "tiny.toml"\n{changes}', encoding="utf-8")
        return tmp_path / "recipe.toml"

    return write
