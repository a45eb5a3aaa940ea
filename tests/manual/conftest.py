"""A test `test_NAME(page)` follows the page NAME, and fails if it skips an example."""

import pytest

from manual.pages import GUIDE, PAGES, Page, name_of
from manual.terminal import Terminal
from runtime.experiments.conftest import postgres, postgres_server  # noqa: F401
from support import REPOSITORY, build
from tools.eval.mock_model import MockModel


@pytest.fixture
def page(request):
    name = request.node.name.removeprefix("test_")
    (path,) = [path for path in [*PAGES, GUIDE] if name_of(path) == name]
    return Page(path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if page := item.funcargs.get("page"):
        assert not page.unused, "no test runs:\n" + "\n".join(page.unused)
    return result


@pytest.fixture
def model():
    with MockModel() as mock:
        yield mock


@pytest.fixture
def shell(page, tmp_path, model, git):
    return Terminal(page, tmp_path, model)


@pytest.fixture
def assistant(shell):
    """The repository's example server, built in the terminal's folder."""
    return build(shell.folder, REPOSITORY / "specs/dev-assistant")
