import importlib
import sys

import pytest

from cracktrace.nn import create_network
from cracktrace.nn.code_hash import hash_network, hash_own_code

FILES = {
    "__init__": "",
    "nets": '''
import torch
from torch import nn
from torch.nn.functional import relu as activate
from . import helpers
from .settings import *

class Base(nn.Module):
    def finish(self, x):
        return x + 0

class Net(Base):
    """A network."""
    def __init__(self):
        super().__init__()
        self.layer = nn.Conv2d(3, 1, 3, padding=1)  # The only one.
        self.drop = nn.Dropout(OPTIONS["dropout"])
    def forward(self, x):
        return self.finish(helpers.scale(activate(self.layer(self.drop(x)))))

class Other(nn.Identity):
    size = 1

if __name__ == "__main__":
    x = torch.zeros(1)
''',
    "helpers": "GAIN = 2\ndef scale(x):\n    return GAIN * x\ndef unused():\n    return 5\n",
    "settings": 'OPTIONS = {}\nOPTIONS["dropout"] = 0.1\nUNUSED = 7\n',
}


@pytest.fixture
def hash_with(tmp_path, monkeypatch):
    def forget():
        for name in [name for name in sys.modules if name.startswith("my_models")]:
            del sys.modules[name]

    def run(old="", new=""):
        folder = tmp_path / str(len(list(tmp_path.iterdir()))) / "my_models"
        folder.mkdir(parents=True)
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (folder / f"{name}.py").write_text(text.replace(old, new))
        forget()
        monkeypatch.syspath_prepend(folder.parent)
        return hash_own_code(importlib.import_module("my_models.nets").Net())

    yield run
    forget()


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("3, padding=1", "5, padding=2", False),
        ("relu as", "gelu as", False),
        ("x + 0", "x + 1", False),
        ("GAIN * x", "GAIN + x", False),
        ("GAIN = 2", "GAIN = 3", False),
        ("= 0.1", "= 0.5", False),
        ("# The only one.", "\n\n", True),
        ("A network.", "My network.", True),
        ("size = 1", "size = 2", True),
        ("return 5", "return 6", True),
        ("UNUSED = 7", "UNUSED = 8", True),
        ("zeros(1)", "ones(1)", True),
    ],
)
def test_only_code_that_the_network_uses_changes_its_hash(hash_with, old, new, is_same):
    assert (hash_with() == hash_with(old, new)) == is_same


def test_our_networks_are_told_apart_but_are_nobodys_own_code():
    gated, plain = (create_network("cghn-net", widths=[8, 16], gate=g) for g in ("cgsg", "none"))

    assert hash_network(gated) != hash_network(plain)
    assert hash_own_code(gated) == ""
