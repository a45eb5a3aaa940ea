"""A pytest plugin for `make test-windows`. It skips what Windows or Wine cannot do."""

import os
import shutil
import socket
import sys

import pytest

# By the start of a test's id, for what cannot be told from the calls below.
SKIPS = {
    "Wine lacks file names that are not Unicode": [
        "cli/test_one_product.py::test_convert_refuses_a_name_that_is_not_text",
        "tools/init/test_init.py::test_folders_without_a_usable_name_still_differ",
    ],
    "Wine lacks a uv.exe beside its Python": [
        "tools/export/test_bundle.py::test_the_unpacked_server_answers",
    ],
    "Windows lacks run bits": [
        "output/test_writer.py::test_any_history_ends_as_a_first_write_would",
        "tools/export/test_round_trip.py::test_a_skill_comes_back_whole",
        "tools/export/test_round_trip.py::test_a_changed_file_or_run_bit_is_drift",
    ],
    "Windows cannot start the shell script that stands in for a browser": [
        "tools/studio/test_guards.py::test_the_browser_that_it_starts",
    ],
    "Windows lacks resource limits": [
        "workspace/test_cache.py::test_a_full_disk_leaves_nothing_in_the_cache",
    ],
    "Windows lacks file names with < or a line end": [
        "tools/import_/test_copilot_gemini_fabric.py::test_a_line_end_in_a_gemini_file",
        "runtime/experiments/test_report.py::test_the_page_is_self_contained",
    ],
    "Windows lacks the XDG variables with which this test moves the user's folders": [
        "tools/init/test_init.py::test_two_new_projects_keep_their_experiments_apart",
        "tools/init/test_init.py::test_a_store_stays_where_it_is_when_an_id_is_added",
    ],
}


def _symlink(target, link, *_, **__):
    """Wine reports success, and makes no link. pytest can do without its own."""
    if not str(link).endswith("current"):
        pytest.skip("Wine lacks symbolic links")


def _skip_missing_programs(event, arguments):
    if event == "subprocess.Popen":
        program = arguments[1].partition(" ")[0]
        if program in ("git", "sh") and not shutil.which(program):
            pytest.skip(f"Wine lacks a Windows build of {program}")


def pytest_configure():
    # Anthropic's SDK sets these if Python has them, and Wine refuses them.
    for option in ("TCP_KEEPCNT", "TCP_KEEPIDLE", "TCP_KEEPINTVL"):
        vars(socket).pop(option, None)
    sys.addaudithook(_skip_missing_programs)
    os.symlink = _symlink
    os.mkfifo = lambda *_: pytest.skip("Windows lacks named pipes in folders")


@pytest.fixture(scope="session", autouse=True)
def private_windows_folders(tmp_path_factory):
    os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(tmp_path_factory.mktemp("local"))


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, starts in SKIPS.items():
            if item.nodeid.removeprefix("tests/").startswith(tuple(starts)):
                item.add_marker(pytest.mark.skip(reason=reason))
