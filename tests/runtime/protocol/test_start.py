"""Flags, variables, tracing and what a start loads."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from promptc.runtime.transports.flags import options_from
from runtime.protocol.raw import MODERN, Script, encode
from support import Package, build, write_files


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


@pytest.mark.parametrize("revision", ["2025-06-18", MODERN])
def test_a_start_loads_only_what_it_needs_of_the_standard_library(paged, revision):
    command = [sys.executable, "-S", "-X", "importtime", *paged.command()[1:]]
    lines = encode(*session(revision))
    done = subprocess.run(
        command, env=paged.environment(), input=lines, capture_output=True, check=True
    )
    assert b"Text 1" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "paged._runtime.protocol.session" in loaded
    unwanted = {"argparse", "asyncio", "dataclasses", "inspect", "logging", "pathlib"}
    unwanted |= {"socket", "http", "forms", "tools", "tracing", "mount"}
    assert not unwanted & {step for name in loaded for step in name.split(".")}


PITCH = """
    [[prompts]]
    name = "pitch"
    description = "Two\\nlines, é"
    template = "Sell."
    variants = [{ name = "plain" }, { name = "loud", template = "SELL!" }]
"""


def test_variants_are_loaded_only_once_they_are_used(tmp_path):
    package, script = build(tmp_path, PITCH), Script(MODERN)
    messages = [*script.opening(), script.message("prompts/list")]
    done = run(package, messages=messages, PYTHONPROFILEIMPORTTIME=1)
    assert b'"tools":{' in done.stdout
    loaded = re.findall(r"experiments\.(\w+)", done.stderr.decode())
    assert loaded == ["feature"]


def test_a_reformatted_listing_is_still_sent_as_one_line(tmp_path):
    package = build(tmp_path, PITCH)
    (file,) = package.project.glob("src/*/listing.json")
    listing = json.loads(file.read_bytes())
    assert listing[0]["description"] == "Two\nlines, é"
    file.write_text(json.dumps(listing, indent=2), newline="\r\n")
    done = run(package, messages=[Script(MODERN).message("prompts/list")])
    (line,) = done.stdout.splitlines()
    assert json.loads(line)["result"]["prompts"] == listing


def test_roots_and_templates_need_no_library(tmp_path):
    spec = """
        [[resources]]
        name = "project"
        uri_template = "project://{+path}"
        root = true
        include = ["*.py", "!secret*"]

        [[prompts]]
        name = "show"
        arguments = [{ name = "path" }]
        messages = [{ resource = "project://{{ path }}" }]
    """
    package = build(tmp_path, spec)
    assert "dependencies = []" in (package.project / "pyproject.toml").read_text()
    write_files(tmp_path, {"root/a b.py": "Shown", "root/secret.py": "Hidden"})
    script = Script(MODERN)
    requests = [
        script.message("prompts/get", name="show", arguments={"path": path})
        for path in ("a b.py", "secret.py")
    ]
    command = [
        sys.executable,
        "-S",
        *package.command(f"--root=project={tmp_path / 'root'}")[1:],
    ]
    replies = subprocess.check_output(
        command, env=package.environment(), input=encode(*requests)
    )
    assert b"Shown" in replies and b"serves no such file" in replies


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
