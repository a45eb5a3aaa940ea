"""Each fault that was found in whole prompts, with its right result."""

import json
import tomllib
from pathlib import Path

import pytest

from support import promptc, write_files

FILE = Path(__file__).parent / "fixtures/known_faults.toml"
CASES = tomllib.loads(FILE.read_text())["case"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_it_renders_rightly_or_is_refused(case, tmp_path):
    specs = write_files(tmp_path, {"server.toml": case["spec"]})
    checked = promptc("check", specs, "--format", "json")
    errors = [d for d in json.loads(checked.stdout) if d["severity"] == "error"]
    if errors or "want" not in case:
        assert "refused" in case, errors
        assert checked.status == 1
        said = [f"{error['message']} {error['hint']}" for error in errors]
        assert any(case["refused"] in words for words in said), said
        return
    values = [f"{name}={value}" for name, value in case.get("arguments", {}).items()]
    rendered = promptc("render", specs, "p", *values, "--json")
    assert rendered.status == 0, rendered.stderr
    messages = json.loads(rendered.stdout)["messages"]
    assert "\n\n".join(m["content"]["text"] for m in messages) == case["want"]
