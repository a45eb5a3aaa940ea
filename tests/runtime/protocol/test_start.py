"""Flags, variables, tracing and the cache of opening replies."""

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


@pytest.mark.parametrize("revision", ["2025-06-18", MODERN])
def test_the_transcript_is_the_same_whatever_the_cache(paged, tmp_path, revision):
    package = Package(shutil.copytree(paged.project, tmp_path / paged.name))
    cache = tmp_path / "cache"

    def transcript(*options):
        done = run(package, *options, messages=session(revision), XDG_CACHE_HOME=cache)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    fresh = transcript()
    assert len(fresh.splitlines()) == 6
    files = sorted((cache / "promptc/paged").iterdir())
    assert len(files) == 4
    assert transcript() == fresh, "warm"

    damage = [lambda b: b.replace(b"p", b"q"), lambda b: b[:-9], lambda b: b""]
    originals = [file.read_bytes() for file in files]
    for number, file in enumerate(files):
        file.write_bytes(damage[number % 3](file.read_bytes()))
    assert transcript() == fresh, "damaged"
    assert [file.read_bytes() for file in files] == originals

    # The same size, so that only the content tells.
    index = package.project / "src/paged/catalog.json"
    index.write_bytes(index.read_bytes().replace(b'"p0"', b'"q0"'))
    assert transcript() == fresh.replace(b'"p0"', b'"q0"'), "stale"


def test_a_warm_start_needs_no_sdk_to_answer_its_opening(paged, start, tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    listed = start(paged, env=cache).open()
    expected = listed.result("prompts/list")
    listed.finish()

    crippled = Package(shutil.copytree(paged.project, tmp_path / paged.name))
    write_files(crippled.project, {"src/anyio.py": "raise ImportError('no SDK today')"})
    assert start(crippled, env=cache).open().result("prompts/list") == expected

    # Each of these must ask the SDK, and so fails here.
    for options, revision in [
        (["--no-cache"], "2025-11-25"),
        (["--tools"], "2025-11-25"),
        ([], "2025-06-18"),
    ]:
        done = run(crippled, *options, messages=session(revision), **cache)
        assert done.stdout == b""
        assert b"no SDK today" in done.stderr


def test_a_client_that_only_pings_soon_stops_causing_writes(paged, start, tmp_path):
    server = start(paged, env={"XDG_CACHE_HOME": str(tmp_path)}).open()

    def written():
        server.call("ping")  # a reply is stored after it is sent
        return {f: f.stat().st_mtime_ns for f in tmp_path.glob("promptc/paged/*")}

    server.call("ping")
    before = written()
    server.call("ping")
    assert written() == before
    for number in range(30):
        server.call("ping", _meta={"progressToken": number})
    assert len(written()) == 16


def test_a_cache_that_cannot_be_written_is_done_without(paged, tmp_path):
    (tmp_path / "file").touch()
    done = run(paged, messages=session(MODERN), XDG_CACHE_HOME=tmp_path / "file")
    assert (len(done.stdout.splitlines()), done.stderr) == (6, b"")


TRACER = """
import sys
from opentelemetry import trace

class Tracer(trace.NoOpTracer):
    def start_as_current_span(self, name, *arguments, **keywords):
        print("span", name, file=sys.stderr)
        return super().start_as_current_span(name, *arguments, **keywords)

class Provider(trace.TracerProvider):
    def get_tracer(self, *arguments, **keywords):
        return Tracer()

trace.set_tracer_provider(Provider())
"""


def test_configured_tracing_sees_every_request(paged, tmp_path):
    run(paged, messages=session(MODERN))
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
