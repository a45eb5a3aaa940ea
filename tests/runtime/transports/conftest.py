import pytest

from http_support import SPEC, serving
from support import build


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    return build(tmp_path_factory.mktemp("office"), SPEC)


@pytest.fixture(scope="session")
def open_server(office):
    """The server as it is with no option but `--http`."""
    with serving(office) as running:
        yield running
