"""Paths as Windows gives them."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from cracktrace.results.connection import to_sqlite_uri


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\jobs\a b.sqlite"), "file:////nas/jobs/a%20b.sqlite"),
        (PureWindowsPath(r"Z:\jobs\#7?.sqlite"), "file:///Z:/jobs/%237%3F.sqlite"),
        (PurePosixPath("/jobs/50%.sqlite"), "file:///jobs/50%25.sqlite"),
    ],
)
def test_a_databases_address_names_no_host(path, uri):
    assert to_sqlite_uri(path) == uri
