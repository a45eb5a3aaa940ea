"""`--out` and `--junit` write through a link and to a pipe, and replace neither."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import promptc, write_files

SPEC = '[[prompts]]\nname = "hi"\ntemplate = "Hello"\n'
FILE_COMMANDS = pytest.mark.parametrize(
    "command, expected",
    [
        (["test", "--update", "--junit"], "<testsuites"),
        (["schema", "--out"], '"$defs"'),
        (["convert", "specs/a.toml", "--out"], '"Hello"'),
    ],
)


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path, {"specs/a.toml": SPEC, ".claude/commands/a.md": "Hi"})


@FILE_COMMANDS
def test_a_link_is_written_through(project, command, expected):
    link, file = project / "link.json", project / "real/file"
    link.symlink_to("real/file")
    assert promptc(*command, link, cwd=project).status == 0
    assert link.is_symlink() and expected in file.read_text()
    file.write_text("old")
    file.chmod(0o600)
    outcome = promptc(*command, link, cwd=project)
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    if command[0] == "convert":
        assert "exists already" in outcome.stderr and file.read_text() == "old"
    else:
        assert expected in file.read_text()


@FILE_COMMANDS
@pytest.mark.parametrize("name", ["pipe", "link"])
def test_a_pipe_is_written_to(project, command, expected, name):
    os.mkfifo(pipe := project / "pipe")
    (project / "link").symlink_to(pipe)
    # Holding both ends keeps the reader from waiting for ever if nothing writes.
    held = os.open(pipe, os.O_RDWR)
    with open(pipe) as reader, ThreadPoolExecutor() as pool:
        text = pool.submit(reader.read)
        try:
            assert promptc(*command, name, cwd=project).status == 0
        finally:
            os.close(held)
        assert expected in text.result()
    assert pipe.is_fifo() and (project / "link").is_symlink()


def test_a_link_to_standard_output_keeps_what_was_printed(project):
    log = write_files(project, {"log": "earlier\n"}) / "log"
    (project / "stdout").symlink_to(log)
    command = [sys.executable, "-m", "promptc", "test", "--junit", "stdout"]
    with log.open("a") as stdout:
        subprocess.run(command, cwd=project, stdout=stdout, check=False)
    text = log.read_text()
    assert 0 == text.index("earlier") < text.index("1 case") < text.index("<testsuites")


@FILE_COMMANDS
def test_a_loop_of_links_is_an_error(project, command, expected):
    (project / "loop.json").symlink_to("loop.json")
    outcome = promptc(*command, "loop.json", cwd=project)
    assert outcome.status == 1 and "loop.json: Too many levels" in outcome.stderr
    assert (project / "loop.json").is_symlink()


@pytest.mark.parametrize("command", [["build"], ["import", ".claude/commands"]])
def test_an_output_folder_may_be_a_link_but_no_pipe(project, command):
    (project / "link").symlink_to("real")
    assert promptc(*command, "--out", "link", cwd=project).status == 0
    assert (project / "link").is_symlink() and os.listdir(project / "real")
    os.mkfifo(project / "pipe")
    (project / "loop").symlink_to("loop")
    assert "not a folder" in promptc(*command, "--out", "pipe", cwd=project).stderr
    assert promptc(*command, "--out", "loop", cwd=project).status == 1
    assert (project / "pipe").is_fifo() and (project / "loop").is_symlink()
