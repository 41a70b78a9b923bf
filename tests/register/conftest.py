import shutil

import pytest
from piers import inspect_piers, photograph_piers

import cracktrace


@pytest.fixture(scope="package")
def inspected(tmp_path_factory):
    root = tmp_path_factory.mktemp("piers")
    inspect_piers(photograph_piers(root))
    return root


@pytest.fixture
def out(inspected, tmp_path):
    return shutil.copytree(inspected, tmp_path / "job") / "out"


@pytest.fixture
def review(out):
    with cracktrace.open_review(out, reviewer="Tester") as session:
        yield session
