import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from cracktrace.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SLOW = (
    "tests/training/",
    "tests/review/test_server.py",
    "tests/surveys/test_resuming.py",
    "tests/test_real_data.py",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def data():
    if not os.environ.get("CRACKTRACE_DATA"):
        pytest.skip("CRACKTRACE_DATA does not name the folder of real photos")
    return Path(os.environ["CRACKTRACE_DATA"])
