"""The official conformance runner, against a server built from an ordinary spec."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from http_support import HANDSHAKE, MODERN, TOOLS, free_port, listening, node, serving
from support import build

RUNNER = TOOLS / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
SPECS = Path(__file__).parent / "fixtures/conformance"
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
        "input-required-result-unsupported-methods",
        "server-sse-multiple-streams",
    ],
}
# The runner can check these only through tools of its own design, which no spec can declare.
NEED_ITS_TOOLS = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2575-server-sends-prompts-list-changed-on-subscription",
    "sep-2575-server-sends-tools-list-changed-on-subscription",
}

pytestmark = pytest.mark.slow


def run(server, folder, revision, choice):
    command = [node(), RUNNER, "server", choice, "--url", server.url]
    subprocess.run(
        [*command, "--spec-version", revision, "-o", revision],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        timeout=300,
        check=False,
    )


def checks_of(folder, revision, scenario):
    (file,) = folder.glob(f"{revision}/server-{scenario}-[0-9]*/checks.json")
    return [c for c in json.loads(file.read_bytes()) if c["status"] != "INFO"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A folder of each revision's results. One run of all is quicker than one of each."""
    folder = tmp_path_factory.mktemp("conformance")
    with serving(build(folder, SPECS)) as server:
        for revision in {revision for revisions in SCENARIOS for revision in revisions}:
            run(server, folder, revision, "--suite=all")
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
    checks = checks_of(results, revision, scenario)
    assert {check["status"] for check in checks} == {"SUCCESS"}, checks


def passed(checks):
    """How many passed. No other may have failed, but for want of the runner's tools."""
    failed = [c for c in checks if c["status"] not in ("SUCCESS", "SKIPPED")]
    assert {check["id"] for check in failed} <= NEED_ITS_TOOLS, failed
    return sum(check["status"] == "SUCCESS" for check in checks)


def test_the_stateless_scenario_as_far_as_it_applies(results):
    assert passed(checks_of(results, MODERN, "server-stateless")) == 21


def test_what_applies_only_to_serve(tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "promptc", "serve", SPECS, f"--http={port}"]
    with listening(command, port) as server:
        for revision, scenario, count in [
            (MODERN, "server-stateless", 24),
            (HANDSHAKE, "server-sse-multiple-streams", 1),
        ]:
            run(server, tmp_path, revision, f"--scenario={scenario}")
            assert passed(checks_of(tmp_path, revision, scenario)) == count
