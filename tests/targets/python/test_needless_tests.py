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

[[prompts]]
name = "q"
arguments = [
  { name = "depth", choices = ["quick", "deep"] },
  { name = "users", type = "array", items = { type = "object", fields = [{ name = "name" }] }, default = [{ name = "a" }] },
  { name = "history", type = "messages", default = [{ role = "user", content = "a" }] },
]
output = [{ name = "x" }]
modifiers = [{ action = "insert", position = "extra", content = "More" }]
conditions = [{ when = "depth is not defined", template = "{{ slots.extra }}{{ output_schema }}" }]
template = '''
{{ depth or "x" }}{% for user in users if depth or not depth or history | selectattr("role", "eq", "user") | list %}{{ loop.index }}{% endfor %}
'''
"""


@pytest.mark.slow
def test_a_project_with_needless_tests_passes_the_linters(tmp_path):
    package = build(tmp_path, SPEC)
    # As in a user's project: with another configuration, and without any extra.
    mypy = ["mypy", "--strict", "--config-file=", "--no-site-packages"]
    for tool in (mypy, ["ruff", "check"], ["black", "--check"]):
        command = [sys.executable, "-m", *tool, "src"]
        checked = subprocess.run(
            command, cwd=package.project, capture_output=True, text=True, check=False
        )
        assert checked.returncode == 0, checked.stdout
