"""What a template tests twice, or proves in a loop's filter, still passes mypy."""

import subprocess
import sys

import pytest

from support import build

SPEC = """
[partials]
tone = "{% if depth == 'deep' %}Be thorough.{% else %}Be brief.{% endif %}"

[[prompts]]
name = "p"
arguments = [
  { name = "depth", choices = ["quick", "deep"] },
  { name = "items", type = "array" },
  { name = "tag", required = false },
]
conditions = [{ when = "depth == 'quick'", template = "{% include 'tone' %}" }]
template = "{% for i in items if tag %}{{ loop.index }}{{ tag.upper() }}{% endfor %}"
"""


@pytest.mark.slow
def test_a_project_with_needless_tests_passes_mypy(tmp_path):
    package = build(tmp_path, SPEC)
    module = f"src/{package.name}/prompts/p.py"
    command = [sys.executable, "-m", "mypy", "--strict", module]
    checked = subprocess.run(
        command, cwd=package.project, capture_output=True, text=True, check=False
    )
    assert checked.returncode == 0, checked.stdout
