"""`--rest`, as a program in another language meets it."""

import base64
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from pydantic import ValidationError

from http_support import TOKEN, free_port, listening, prompt, serving, wait_for
from promptc.spec.models import Settings
from support import build, promptc, write_files

pytestmark = pytest.mark.slow

PNG = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
SPEC = """
context = [
  { name = "team", default = "nobody", per_request = true },
  { name = "region", default = "eu" },
]
resources = [{ name = "files", uri_template = "files://{+path}", root = true }]
guards = { deny_input = ["forbidden"], deny_output = ["top secret"] }

[server]
name = "shop"
version = "1.2.0"

[[prompts]]
name = "order"
model = { name = "m", max_tokens = 99, extra = { store = false } }
output = [{ name = "total", type = "number" }, { name = "due", type = "date" }]
messages = [
  { role = "system", text = "You work for {{ context.team }}." },
  { text = "{% for line in lines %}{{ line.count }} {{ line.item }};{% endfor %}[{{ note }}]" },
  { argument = "photo" },
]

[[prompts.arguments]]
name = "lines"
type = "array"
items = { type = "object", fields = [{ name = "item" }, { name = "count", type = "integer", min = 1 }] }

[[prompts.arguments]]
name = "note"
default = "none"

[[prompts.arguments]]
name = "photo"
type = "image"
required = false

[[prompts]]
name = "pitch"
version = "1.0.0"
deprecated = true
arguments = [{ name = "thing" }]
template = "Offer {{ thing }}."

[[prompts]]
name = "pitch"
version = "2.0.0"
arguments = [{ name = "product" }]
template = "Sell {{ product }}."
variants = [{ name = "plain" }, { name = "loud", template = "SELL {{ product }}!" }]

[[prompts]]
name = "echo"
model = { name = "m", max_tokens = 99 }
arguments = [{ name = "value", type = "json" }, { name = "history", type = "messages", required = false }]
messages = [{ argument = "history" }, { text = "{{ value | json }}" }]

[[prompts]]
name = "agent"
aliases = ["helper"]
model = { name = "m", max_tokens = 99 }
tools = [{ name = "find", description = "Look up", arguments = [{ name = "id" }] }]
arguments = [{ name = "stock", aliases = ["goods"], type = "map", values = "integer" }]
messages = [
  { role = "system", parts = [{ text = "Help." }, { text = "Be brief." }], cache = true },
  { text = "{{ stock | join(',') }}" },
]

[[prompts]]
name = "read"
arguments = [{ name = "path" }]
messages = [{ resource = "files://{{ path }}" }]

[[prompts]]
name = "hidden"
internal = true
output = [{ name = "verdict" }]
template = "Judge."
"""
LINES = [{"item": "tea", "count": 2}]
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ROUTES = [
    ("GET", "/openapi.json"),
    ("GET", "/metrics"),
    ("GET", "/v1/prompts"),
    ("POST", "/v1/prompts/order"),
    ("POST", "/v1/prompts/order/parse"),
    ("POST", "/v1/feedback"),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build(tmp_path_factory.mktemp("shop"), SPEC)


@pytest.fixture(scope="module")
def server(shop, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("data"), {"root/a.txt": "Ä", "b": "B"})
    options = f"--root=files={folder}/root", f"--store=sqlite:///{folder}/store.db"
    with serving(shop, "--rest", "--rate-limit=0", *options) as running:
        yield running


def post(server, name, /, **body):
    return server.client.post(f"/v1/prompts/{name}", json=body)


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


def paths(response):
    return [error["path"] for error in problem(response, 422)["errors"]]


def test_messages_keep_their_roles_and_a_blank_is_a_value(server):
    arguments = {"lines": LINES, "note": "", "photo": PNG}
    reply = post(server, "order", arguments=arguments, context={"team": " "}).json()
    image = {"type": "image", "mimeType": "image/png", "data": PNG.partition(",")[2]}
    assert reply["messages"] == [
        {"role": "system", "content": "You work for  ."},
        {"role": "user", "content": "2 tea;[]"},
        {"role": "user", "content": [image]},
    ]
    assert (reply["version"], reply["variant"]) == ("1.0.0", None)
    assert reply["output_schema"]["required"] == ["total", "due"]
    assert post(server, "echo", arguments={"value": "12"}).json()["messages"] == [
        {"role": "user", "content": '"12"'}
    ]


def test_mcp_carries_the_roles_only_where_they_add_something(server):
    result = server.call(*prompt("order", lines=json.dumps(LINES))).json()["result"]
    assert result["_meta"]["promptc/roles"] == ["system", "user"]
    result = server.call(*prompt("echo", value="1")).json()["result"]
    assert not {"promptc/roles", "promptc/tools"} & result["_meta"].keys()


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
def test_a_request_is_the_librarys_and_that_of_render(shop, server, api):
    with shop.imported() as library:
        wanted = getattr(library.order(lines=LINES), f"to_{api.replace('-', '_')}")()
    assert wanted.pop("extra_body") == {"store": False}
    wanted["store"] = False
    body = {"arguments": {"lines": LINES}, "api": api}
    assert post(server, "order", **body).json()["request"] == wanted
    other = post(server, "order", **body, overrides={"model": "n"}).json()
    assert other["request"] == wanted | {"model": "n"}
    specs, lines = shop.project.parents[1] / "specs", f"lines={json.dumps(LINES)}"
    rendered = promptc("render", specs, "order", lines, "--api", api)
    assert json.loads(rendered.stdout) == wanted


def test_googles_request_has_the_apis_form_and_not_that_of_its_sdk(server):
    reply = post(server, "order", arguments={"lines": LINES}, api="google").json()
    generation = reply["request"].pop("generation_config")
    assert generation.pop("response_json_schema")["required"] == ["total", "due"]
    assert generation == {
        "max_output_tokens": 99,
        "response_mime_type": "application/json",
    }
    assert reply["request"] == {
        "model": "models/m",
        "system_instruction": {"parts": [{"text": "You work for nobody."}]},
        "contents": [{"role": "user", "parts": [{"text": "2 tea;[none]"}]}],
        "store": False,
    }


def test_tools_parts_maps_and_old_names(server):
    parameters = {"type": "object", "properties": {"id": {"type": "string"}}}
    parameters |= {"required": ["id"], "additionalProperties": False}
    tools = [{"name": "find", "description": "Look up", "parameters": parameters}]
    result = server.call(*prompt("agent", stock='{"tea": 1}')).json()["result"]
    assert result["_meta"]["promptc/tools"] == tools
    assert result["_meta"]["promptc/roles"] == ["system", "system", "user"]
    reply = post(server, "helper", arguments={"goods": {"tea": 1}}).json()
    assert reply["tools"] == tools
    parts = [{"type": "text", "text": text} for text in ("Help.", "Be brief.")]
    assert reply["messages"] == [
        {"role": "system", "content": parts, "cache": True},
        {"role": "user", "content": "tea"},
    ]
    wrong = post(server, "agent", arguments={"stock": {"tea": "x"}})
    assert paths(wrong)[0].startswith("arguments.stock")
    twice = post(server, "agent", arguments={"stock": {"a": 1}, "goods": {"a": 1}})
    assert paths(twice) == ["arguments.stock"]


def test_what_a_refusal_advises_can_be_done_with_overrides(server):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    turn = {"role": "assistant", "content": [thought, {"type": "text", "text": "Hi"}]}
    body = {"arguments": {"value": 1, "history": [turn]}, "api": "openai"}
    detail = problem(post(server, "echo", **body), 422)["detail"]
    assert "leave_out=['reasoning']" in detail and "'overrides'" in detail
    overrides = {"leave_out": ["reasoning"], "reasoning": "low"}
    request = post(server, "echo", **body, overrides=overrides).json()["request"]
    assert request["reasoning_effort"] == "low" and "Hm." not in str(request)
    body = {"arguments": {"stock": {}}, "api": "openai"}
    reply = post(server, "agent", **body, overrides={"tool_choice": "none"}).json()
    assert reply["request"]["tool_choice"] == "none"


def test_a_number_that_json_cannot_hold_reaches_no_request(server):
    body = '{"arguments": {"value": 1}, "api": "openai", "overrides": {"top_p": 1e999}}'
    headers = {"Content-Type": "application/json"}
    refused = server.client.post("/v1/prompts/echo", content=body, headers=headers)
    assert paths(refused) == ["overrides.top_p"]


def test_a_whole_number_with_a_point_is_an_integer(server):
    body = {"arguments": {"lines": [{"item": "tea", "count": 3.0}]}, "api": "openai"}
    reply = post(server, "order", **body, overrides={"max_tokens": 7.0, "seed": 1e3})
    assert "3 tea;" in reply.text
    assert '"max_completion_tokens":7,' in reply.text and "1000.0" not in reply.text
    body["arguments"]["lines"][0]["count"] = 3.5
    assert paths(post(server, "order", **body)) == ["arguments.lines[0].count"]


@pytest.mark.parametrize("name", ["temperature", "top_p", "max_tokens", "seed"])
def test_an_override_has_the_range_of_the_specs_setting(server, name):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    described = Draft202012Validator(schemas["Overrides"])
    for value in (-1, 0, 0.5, 1, 1.5, 2, 2.5, 100_000):
        try:
            is_valid = bool(Settings.model_validate({name: value}))
        except ValidationError:
            is_valid = False
        body = {"arguments": {"value": 1}, "api": "openai", "overrides": {name: value}}
        reply = post(server, "echo", **body)
        assert (reply.status_code == 200) == is_valid, value
        assert is_valid or paths(reply) == [f"overrides.{name}"]
        assert described.is_valid({name: value}) == is_valid


def test_a_request_that_its_api_refuses_is_no_exposure(shop, tmp_path):
    body = {"arguments": {"product": "tea"}, "api": "openai"}
    with serving(shop, "--rest", f"--store=sqlite:///{tmp_path}/store.db") as server:
        assert "needs 'model'" in problem(post(server, "pitch", **body), 422)["detail"]
        seen = post(server, "pitch", **body, overrides={"model": "m"}).json()
        feedback = {"exposure": seen["exposure"], "success": True}
        assert server.client.post("/v1/feedback", json=feedback).status_code == 200
    with closing(sqlite3.connect(tmp_path / "store.db")) as store:
        assert store.execute("SELECT count(*) FROM promptc_exposures").fetchone() == (
            1,
        )


def test_each_wrong_value_has_its_path(server):
    lines = [*LINES, {"item": 1, "count": 0}]
    assert paths(post(server, "order", arguments={"lines": lines, "nte": ""})) == [
        "arguments.nte",
        "arguments.lines[1].item",
        "arguments.lines[1].count",
    ]
    sound = {"arguments": {"lines": LINES}}
    for body, path in [
        ({}, "arguments.lines"),
        ({"argumnts": {}}, "argumnts"),
        ({"arguments": []}, "arguments"),
        ({"version": 1}, "version"),
        (sound | {"api": "other"}, "api"),
        (sound | {"api": "openai", "overrides": {"stop": [1]}}, "overrides.stop"),
        (sound | {"overrides": {"leave_out": [1]}}, "overrides.leave_out"),
        (sound | {"context": {"team": 1}}, "context.team"),
        (sound | {"context": {"region": "us"}}, "context.region"),
        ({"arguments": {"lines": LINES, "note": "forbidden"}}, "arguments.note"),
    ]:
        assert paths(post(server, "order", **body)) == [path]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b'{"a":1,"a":2}',
        b'{"a":NaN}',
        b"[" * 9999,
    ],
    ids=range(6),
)
def test_a_body_that_is_not_one_json_object_is_refused(server, body):
    headers = {"Content-Type": "application/json"}
    problem(server.client.post("/v1/prompts/echo", content=body, headers=headers), 400)


def test_any_text_comes_back_whole_or_is_refused(server):
    for text in ("".join(map(chr, range(256))), 'é"\\\n\0🙂', 'é"\\\n\0🙂' * 20_000):
        reply = post(server, "pitch@1.0.0", arguments={"thing": text}).json()
        assert reply["messages"][0]["content"] == f"Offer {text}."
    for path, body in [
        ("prompts/pitch@1.0.0", {"arguments": {"thing": "\ud800"}}),
        ("prompts/order", {"arguments": {"\ud800": 1}}),
        ("prompts/order/parse", {"text": "\ud800"}),
        ("feedback", {"exposure": "\ud800", "success": True}),
    ]:
        headers, content = {"Content-Type": "application/json"}, json.dumps(body)
        problem(
            server.client.post(f"/v1/{path}", content=content, headers=headers), 422
        )


def test_wrong_methods_types_and_routes(server):
    problem(response := server.client.get("/v1/prompts/order"), 405)
    assert response.headers["allow"] == "POST"
    problem(server.client.post("/v1/prompts/order", content=b"{}"), 415)
    problem(server.client.get("/v1/other"), 404)
    assert "Did you mean 'order'?" in problem(post(server, "ordr"), 404)["detail"]


def test_versions_variants_and_feedback(server):
    old = post(server, "pitch@1.0.0", arguments={"thing": "tea"}).json()
    assert (
        old == post(server, "pitch", arguments={"thing": "tea"}, version="1.0.0").json()
    )
    assert (old["messages"][0]["content"], old["deprecated"]) == ("Offer tea.", True)
    forced = post(server, "pitch", arguments={"product": "x"}, variant="loud").json()
    assert (forced["messages"][0]["content"], forced["exposure"]) == ("SELL x!", None)
    drawn = post(server, "pitch", arguments={"product": "x"}, subject="ada").json()

    def feedback(**body):
        return server.client.post("/v1/feedback", json=body)

    assert feedback(exposure=drawn["exposure"], success=True).status_code == 200
    assert feedback(exposure=None, success=True).status_code == 200
    assert paths(feedback(exposure=drawn["exposure"], satisfaction=9)) == [
        "satisfaction"
    ]
    problem(feedback(exposure="unknown", success=True), 422)


def test_parse(server):
    text = 'Here: {"total": 3.5, "due": "2027-01-31"}'
    output = {"total": 3.5, "due": "2027-01-31"}
    assert post(server, "order/parse", text=text).json() == {"output": output}
    wrong = post(server, "order/parse", text='{"total": "x"}')
    assert paths(wrong) == ["output.total", "output.due"]
    assert (
        "no 'output'" in problem(post(server, "echo/parse", text="{}"), 422)["detail"]
    )


def test_guards_and_roots_hold_and_no_path_is_opened(server, tmp_path):
    leaked = post(server, "echo", arguments={"value": "top secret"})
    assert "deny_output" in problem(leaked, 422)["detail"]
    (message,) = post(server, "read", arguments={"path": "a.txt"}).json()["messages"]
    assert message["content"][0]["resource"]["text"] == "Ä"
    problem(post(server, "read", arguments={"path": "../b"}), 422)
    (file := tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    arguments = {"lines": LINES, "photo": str(file)}
    assert paths(post(server, "order", arguments=arguments)) == ["arguments.photo"]


def test_an_internal_prompt_is_nowhere(server):
    for name in ("hidden", "hidden@1.0.0", "hidden/parse", "hiden"):
        assert "Did you" not in problem(post(server, name), 404)["detail"]
    for path in ("/openapi.json", "/v1/prompts", "/metrics"):
        text = server.client.get(path).text
        assert "hidden" not in text and "verdict" not in text


def test_access_limits_and_the_log_hold_on_every_route(shop):
    with serving(shop, "--rest", "--max-body=99", SHOP_AUTH_TOKEN=TOKEN) as server:
        for method, path in ROUTES:

            def ask(headers, body=b"{}", method=method, path=path):
                headers = headers | {"Content-Type": "application/json"}
                return server.client.request(
                    method, path, headers=headers, content=body
                )

            problem(refused := ask({}), 401)
            assert refused.headers["www-authenticate"].startswith("Bearer")
            problem(ask(BEARER | {"Host": "other.example"}), 421)
            problem(ask(BEARER | {"Origin": "https://other.example"}), 403)
            assert ask(BEARER).status_code == (200 if method == "GET" else 422)
            if method == "POST":
                problem(ask(BEARER, b" " * 100), 413)
        wait_for(lambda: len(server.lines()) == 1 + 4 * 6 + 3)
        calls = [(line.get("method"), line.get("name")) for line in server.lines()]
        assert ("POST /v1/prompts/{name}/parse", "order") in calls


def test_a_request_inherits_nothing_from_the_last_on_its_connection(shop):
    proxied = {"X-Forwarded-For": "192.0.2.7"}
    with serving(shop, "--rest", "--public") as server:
        for headers in ({}, proxied, {}):
            server.client.post("/v1/prompts/echo", json={}, headers=headers)
        wait_for(lambda: len(server.lines()) == 4)
        clients = [line["client"] for line in server.lines()[1:]]
    assert clients == ["127.0.0.1", "192.0.2.7", "127.0.0.1"]


def test_the_rate_limit_holds_and_the_routes_are_off_by_default(shop, open_server):
    assert open_server.client.get("/v1/prompts").status_code == 404
    with serving(shop, "--rest", "--rate-limit=1") as server:
        assert 429 in [server.client.get("/v1/prompts").status_code for _ in range(9)]


def test_a_request_is_a_span_in_its_callers_trace(shop):
    script = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from shop.__main__ import main
import sys
trace.set_tracer_provider(provider := TracerProvider())
lines = export.ConsoleSpanExporter(out=sys.stderr, formatter=lambda s: s.to_json(None) + "\\n")
provider.add_span_processor(export.SimpleSpanProcessor(lines))
main()
"""
    port, trace = free_port(), "ab" * 16
    command = [sys.executable, "-c", script, "--rest", f"--http={port}"]
    with listening(command, port, shop.environment()) as server:
        headers = {"traceparent": f"00-{trace}-{'cd' * 8}-01"}
        server.client.post("/v1/prompts/order", json={}, headers=headers)
        (span,) = wait_for(lambda: [s for s in server.lines() if "attributes" in s])
    assert span["context"]["trace_id"] == f"0x{trace}"
    assert span["name"] == "POST /v1/prompts/{name}"
    assert span["attributes"]["http.response.status_code"] == 422


def test_serve_has_the_routes_and_follows_saves(tmp_path):
    spec = '[[prompts]]\nname = "hi"\narguments = [{{ name = "{0}" }}]\ntemplate = "{{{{ {0} }}}}"'
    specs = write_files(tmp_path, {"server.toml": spec.format("first")})
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "promptc",
        "serve",
        specs,
        "--rest",
        f"--http={port}",
    ]
    with listening(command, port) as server:
        assert post(server, "hi", arguments={"first": "a"}).status_code == 200
        digest = server.client.get("/health").json()["digest"]

        def has_followed():
            write_files(tmp_path, {"server.toml": spec.format("second")})
            return '"second"' in server.client.get("/openapi.json").text

        wait_for(has_followed)
        assert post(server, "hi", arguments={"second": "a"}).status_code == 200
        assert server.client.get("/health").json()["digest"] != digest
        counted = 'promptc_requests_total{prompt="hi",version="1.0.0",variant=""} 2'
        assert counted in server.client.get("/metrics").text


def test_the_openapi_file_is_valid_and_in_the_package(shop, server):
    served = server.client.get("/openapi.json")
    assert served.content == (shop.project / "src/shop/openapi.json").read_bytes()
    validate(served.json())
    bodies = {
        path: item["post"]["requestBody"]["content"]["application/json"]["schema"]
        for path, item in served.json()["paths"].items()
        if "post" in item
    }
    assert bodies["/v1/prompts/pitch"]["properties"]["version"]["enum"][0] == "2.0.0"
    old = bodies["/v1/prompts/pitch@1.0.0"]["properties"]["arguments"]
    assert old["required"] == ["thing"]


def test_schemathesis_finds_no_crash_and_no_reply_outside_the_file(server, tmp_path):
    checks = ["not_a_server_error", "status_code_conformance"]
    checks += ["content_type_conformance", "response_schema_conformance"]
    done = subprocess.run(
        [Path(sys.executable).with_name("schemathesis"), "run"]
        + [f"http://127.0.0.1:{server.port}/openapi.json", "--checks", ",".join(checks)]
        + ["--max-examples=20", "--seed=1", "--phases=coverage,fuzzing"]
        + ["--suppress-health-check=all"],
        cwd=tmp_path,
        env={"NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 10" in done.stdout
