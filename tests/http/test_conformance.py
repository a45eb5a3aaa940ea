"""The official conformance runner, against a server built from an ordinary spec."""

import re
import subprocess
from pathlib import Path

import pytest
from http_support import TOOLS, node, serving
from support import build

RUNNER = TOOLS / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
SCENARIOS = {
    ("2025-06-18", "2025-11-25", "2026-07-28"): [
        "prompts-list",
        "prompts-get-simple",
        "prompts-get-with-args",
        "prompts-get-embedded-resource",
        "prompts-get-with-image",
        "resources-list",
        "resources-read-text",
        "resources-read-binary",
        "resources-templates-read",
        "completion-complete",
        "tools-list",
    ],
    ("2025-06-18", "2025-11-25"): ["server-initialize", "ping"],
    ("2025-11-25", "2026-07-28"): ["dns-rebinding-protection"],
    ("2026-07-28",): [
        "caching",
        "sep-2164-resource-not-found",
        "http-header-validation",
        "input-required-result-non-tool-request",
    ],
}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    command = [node(), RUNNER, "server"]
    spec = Path(__file__).parent / "fixtures/conformance"
    with serving(build(tmp_path_factory.mktemp("conformance"), spec)) as server:
        yield [*command, "--url", server.url]


@pytest.mark.parametrize(
    ("revision", "scenario"),
    [
        (revision, scenario)
        for revisions, scenarios in SCENARIOS.items()
        for revision in revisions
        for scenario in scenarios
    ],
)
def test_scenario(runner, tmp_path, revision, scenario):
    output = subprocess.run(
        [*runner, "--spec-version", revision, "--scenario", scenario],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    ).stdout
    # A scenario that does not apply also exits with 0.
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", output), output
