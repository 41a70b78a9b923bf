import pytest
from walls import cover_wall

import cracktrace


@pytest.fixture(scope="package")
def covered(tmp_path_factory):
    """A wall in six photos, with its results in `out`. Tests that change it work on a copy."""
    survey = cover_wall(tmp_path_factory.mktemp("wall"))
    survey.inspect(marker_mm=60, standard="mbei-rc")
    return survey


@pytest.fixture
def results(covered):
    with cracktrace.open_results(covered.out) as opened:
        yield opened
