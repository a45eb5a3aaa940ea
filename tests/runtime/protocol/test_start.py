"""Flags, variables, tracing and what a start loads."""

import json
import shutil
import subprocess

import pytest

from promptc.runtime.transports.flags import options_from
from runtime.protocol.raw import MODERN, Script, encode
from support import Package, write_files


def run(package, *options, messages=(), **variables):
    return subprocess.run(
        package.command(*options),
        env=package.environment(**{name: str(v) for name, v in variables.items()}),
        input=encode(*messages),
        capture_output=True,
        timeout=120,
        check=False,
    )


def session(revision):
    script = Script(revision)
    return [
        *script.opening(),
        script.message("prompts/list"),
        script.message("tools/list") | {"id": "tools"},
        script.message("prompts/list", cursor="2"),
        script.message("prompts/get", name="p1"),
        script.message("prompts/list"),
    ]


TRACER = """
import sys
from opentelemetry import trace

class Tracer(trace.NoOpTracer):
    def start_span(self, name, *arguments, **keywords):
        print("span", name, file=sys.stderr)
        return super().start_span(name, *arguments, **keywords)

class Provider(trace.TracerProvider):
    def get_tracer(self, *arguments, **keywords):
        return Tracer()

trace.set_tracer_provider(Provider())
"""


def test_configured_tracing_sees_every_request(paged, tmp_path):
    traced = Package(shutil.copytree(paged.project, tmp_path / paged.name))
    write_files(traced.project, {"src/sitecustomize.py": TRACER})
    log = run(traced, messages=session(MODERN)).stderr.decode()
    assert log.count("span prompts/list") == 3
    assert "span prompts/get p1" in log


def test_flags_come_before_variables(demo):
    script = Script(MODERN)
    messages = [script.message("prompts/get", name=n) for n in ("stage", "dialogue")]
    variables = {"WIRE_DEMO_CONTEXT_STAGE": "variable", "WIRE_DEMO_FLATTEN": "Yes"}
    done = run(demo, "--context", "stage=a=b", messages=messages, **variables)
    stage, dialogue = [json.loads(line)["result"] for line in done.stdout.splitlines()]
    assert stage["messages"][0]["content"]["text"] == "In a=b"
    assert len(dialogue["messages"]) == 1


def test_a_variable_holds_several_values(monkeypatch):
    monkeypatch.setenv("X_CONTEXT", "A=1\nB=2")
    monkeypatch.setenv("X_TOOLS", "on")
    options = options_from(None, "X")
    assert (options.context, options.tools) == ({"A": "1", "B": "2"}, True)


@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        (["--context", "stage"], {}, "--context takes NAME=VALUE"),
        (["--context", "other=1"], {}, "this server declares stage"),
        (["--root", "project=nowhere"], {}, "not a folder"),
        ([], {"WIRE_DEMO_TOOLS": "maybe"}, "WIRE_DEMO_TOOLS takes true or false"),
    ],
)
def test_a_wrong_option_is_one_line_and_status_2(demo, options, variables, words):
    done = run(demo, *options, **variables)
    assert (done.returncode, done.stdout) == (2, b"")
    (line,) = done.stderr.decode().splitlines()
    assert line.startswith("wire-demo: ") and words in line


def test_version_and_help(demo):
    assert run(demo, "--version").stdout.split() == [b"wire-demo", b"2.5.0"]
    assert b"WIRE_DEMO_<OPTION>" in run(demo, "--help").stdout
