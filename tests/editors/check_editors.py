"""Real VS Code with `promptc lsp`. `make test-editors` runs this.

It runs with only loopback, a new home and no other variable. The screenshots are
left in .tools/editors/screenshots/.
"""

import sys
from pathlib import Path

import pytest

from support import REPOSITORY, promptc, write_files
from tools.config.isolation import isolated

HERE = Path(__file__).parent
EDITORS = REPOSITORY / ".tools/editors"
REVIEW = """\
[[prompts]]
name = "review"
arguments = [{ name = "code" }, { name = "depth", choices = ["quick", "deep"] }]
tests = [{ name = "small", arguments = { code = "<b>1 / 0</b>", depth = "quick" } }]
template = '''
🙂 Give this a {{ depth }} review: {{ code }}
'''
"""
GREET = "---\narguments: [{ name: who, example: Ada }]\n---\nGreet {{ who }}.\n"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my prompts"
    write_files(folder, {"specs/review.toml": REVIEW, "specs/greet.prompt.md": GREET})
    assert promptc("test", "--update", cwd=folder).status == 0
    return folder


def assert_renamed(project):
    assert "{{ source }}" in (project / "specs/review.toml").read_text("utf-8")
    tested = promptc("test", cwd=project)
    assert tested.status == 0, tested.stdout + tested.stderr


@pytest.mark.parametrize("scene", ["editing", "studio", "uninstalled", "untrusted"])
def test_vscode(scene, project):
    if scene != "uninstalled":
        # It leaves a mark, to show whether the extension ran it.
        real = Path(sys.executable).with_name("promptc")
        script = f'#!/bin/sh\ntouch "$0.ran"\nexec "{real}" "$@"\n'
        write_files(project, {".venv/bin/promptc": script})
        (project / ".venv/bin/promptc").chmod(0o755)
    vsix = REPOSITORY / "dist/promptc.vsix"
    command = [sys.executable, HERE / "in_vscode.py", scene, EDITORS, vsix]
    done = isolated(command, project, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr
    if scene == "editing":
        assert_renamed(project)
