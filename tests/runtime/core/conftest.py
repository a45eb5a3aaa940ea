import pytest

from support import build


@pytest.fixture(scope="module")
def package(request, tmp_path_factory):
    """The package that the test module's `SPEC` builds."""
    return build(tmp_path_factory.mktemp("package"), request.module.SPEC)


@pytest.fixture(scope="module")
def options():
    return []


@pytest.fixture(scope="module", params=["legacy", "2026-07-28"])
async def client(request, package, options):
    """The official client over stdio, in each era of the protocol."""
    async with package.client(*options, mode=request.param) as connected:
        yield connected


@pytest.fixture
def library(package):
    with package.imported() as module:
        yield module
