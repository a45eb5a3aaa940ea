"""The official conformance runner, against a server built from an ordinary spec."""

import json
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
def results(tmp_path_factory):
    """A folder of each revision's results. One run of all is quicker than one of each."""
    command = [node(), RUNNER, "server", "--suite=all"]
    folder = tmp_path_factory.mktemp("conformance")
    with serving(
        build(folder, Path(__file__).parent / "fixtures/conformance")
    ) as server:
        for revision in {revision for revisions in SCENARIOS for revision in revisions}:
            subprocess.run(
                [
                    *command,
                    "--url",
                    server.url,
                    "--spec-version",
                    revision,
                    "-o",
                    revision,
                ],
                cwd=folder,
                stdout=subprocess.DEVNULL,
                timeout=300,
                check=False,
            )
    return folder


@pytest.mark.parametrize(
    ("revision", "scenario"),
    [
        (revision, scenario)
        for revisions, scenarios in SCENARIOS.items()
        for revision in revisions
        for scenario in scenarios
    ],
)
def test_scenario(results, revision, scenario):
    (file,) = results.glob(f"{revision}/server-{scenario}-[0-9]*/checks.json")
    checks = [c for c in json.loads(file.read_bytes()) if c["status"] != "INFO"]
    assert {check["status"] for check in checks} == {"SUCCESS"}, checks
