"""Raw messages in every revision, to a server whose locale is not UTF-8."""

import pytest
from mcp_types.methods import serialize_server_result

from runtime.protocol.raw import MODERN, REVISIONS, Raw


@pytest.fixture(scope="module", params=REVISIONS)
def server(request, demo, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for number in range(120):
        (root / f"f{number:03}.txt").write_text(f"file {number}")
    raw = Raw(
        demo,
        f"--root=project={root}",
        revision=request.param,
        env={"PYTHONIOENCODING": "cp932", "LC_ALL": "C", "PYTHONUTF8": "0"},
    )
    yield raw.open()
    raw.kill()


def test_the_greeting_names_what_is_served(server):
    assert server.greeting["instructions"] == "Ask for a review."
    assert {"prompts", "resources", "completions"} <= {*server.greeting["capabilities"]}
    if server.revision != MODERN:
        assert server.greeting["protocolVersion"] == server.revision


def test_a_list_is_one_page_and_the_same_each_time(server):
    listed = server.result("prompts/list")
    (review,) = [prompt for prompt in listed["prompts"] if prompt["name"] == "review"]
    assert review["description"] == "Review code 审查"
    assert [a["name"] for a in review["arguments"]] == ["code", "depth", "limit"]
    assert "nextCursor" not in listed
    assert ("ttlMs" in listed) == (server.revision == MODERN)
    assert server.result("prompts/list") == listed
    for cursor in ("1", 7, ["x"]):
        assert server.call("prompts/list", cursor=cursor)["error"]["code"] == -32602


def test_any_text_arrives_intact(server):
    code = 'é 审查 😀 "\\\n\r\u2028\x00{{ x }}'
    assert server.text("review", code=code) == f"quick review, 3 points: {code}"


def test_blank_values_are_absent(server):
    text = server.text("review", code="x", depth="", limit=" ", unknown="")
    assert text == "quick review, 3 points: x"


def test_values_that_are_not_strings_are_read_as_typed(server):
    assert server.text("review", code=1.5, depth=None, limit=7) == (
        "quick review, 7 points: 1.5"
    )


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"name": "review"}, "'code' is required"),
        ({"name": "review", "arguments": {"code": " "}}, "'code' is required"),
        ({"name": "review", "arguments": {"code": "x", "dept": "a"}}, "mean 'depth'"),
        ({"name": "review", "arguments": {"code": "x", "limit": "a"}}, "an integer"),
        ({"name": "review", "arguments": {"code": "x", "limit": True}}, "an integer"),
        ({"name": "reveiw"}, "Did you mean 'review'?"),
        ({"name": "review@9"}, "review@2.0.0"),
        ({"name": "review", "arguments": ["x"]}, "Invalid request parameters"),
        ({"name": 5}, "Invalid request parameters"),
        ({}, "Invalid request parameters"),
    ],
)
def test_a_bad_call_is_explained_and_the_server_goes_on(server, params, words):
    error = server.call("prompts/get", **params)["error"]
    assert error["code"] == -32602
    assert words in error["message"]
    assert server.text("stage") == "In development"


@pytest.mark.parametrize("name", ["review@1.0.0", "rich", "dialogue", "stage"])
def test_a_result_has_the_shape_of_its_revision(server, name):
    params = {"name": name, "arguments": {"code": "x"}}
    direct = server.result("prompts/get", **params)
    assert direct == serialize_server_result("prompts/get", server.revision, direct)


def test_content_is_of_types_that_the_revision_has(server):
    messages = server.result("prompts/get", name="rich")["messages"]
    assert {message["role"] for message in messages} == {"user"}
    _, embedded, link, image, audio = [message["content"] for message in messages]
    assert embedded["resource"]["text"] == "Be brief."
    assert (image["mimeType"], image["data"]) == ("image/png", "iVBORw0KGgoA/w==")
    if server.revision >= "2025-06-18":
        assert (link["type"], link["uri"]) == ("resource_link", "docs://guide")
    else:
        assert link["text"] == "[guide](docs://guide): The style guide"
    sound = (
        audio["data"] if server.revision > "2024-11-05" else audio["resource"]["blob"]
    )
    assert sound == "UklGRgAAAABXQVZF/w=="


def test_each_request_is_answered_for_the_client_that_sent_it(server):
    for name, messages in [("gemini-cli-mcp-client", 1), ("raw", 5)]:
        server.info = {"name": name, "version": "1"}
        server.open()
        for _ in range(2):
            assert (
                len(server.result("prompts/get", name="rich")["messages"]) == messages
            )
    other_era = {"io.modelcontextprotocol/protocolVersion": "1999-01-01"}
    request = server.message("prompts/get", name="stage")
    request["params"].setdefault("_meta", {}).update(other_era)
    server.send(request)
    assert "error" in server.read()


def test_pins_and_aliases(server):
    call = {"name": "review", "arguments": {"code": "x"}}
    assert server.result("prompts/get", **call)["_meta"]["promptc/version"] == "2.0.0"
    old = server.result("prompts/get", **call, _meta={"promptc/version": "1.0.0"})
    assert old["_meta"]["promptc/deprecated"] == "Use 2.0.0."
    assert old == server.result("prompts/get_version", **call, version="1.0.0")

    assert "promptc/exposure" in server.result("prompts/get", name="greet")["_meta"]
    warm = server.result("prompts/get_variant", name="greet", variant="warm")
    assert warm["_meta"]["promptc/variant"] == "warm"
    assert warm["messages"][0]["content"]["text"] == "Welcome"

    live = server.result(
        "prompts/get_conditional", name="stage", context={"stage": "X"}
    )
    assert live["messages"][0]["content"]["text"] == "In X"


def test_completion(server):
    def complete(ref, name, value):
        argument = {"name": name, "value": value}
        return server.call("completion/complete", ref=ref, argument=argument)

    review = {"type": "ref/prompt", "name": "review"}
    assert complete(review, "depth", "T")["result"]["completion"]["values"] == [
        "thorough"
    ]
    assert complete(review, "other", "")["result"]["completion"]["values"] == []
    project = {"type": "ref/resource", "uri": "project://{+path}"}
    files = complete(project, "path", "f")["result"]["completion"]
    assert (len(files["values"]), files["total"], files["hasMore"]) == (100, 120, True)
    for unknown in (review | {"name": "x"}, project | {"uri": "x://{y}"}):
        assert complete(unknown, "y", "")["error"]["code"] == -32602


def test_resources(server):
    fixed = server.result("resources/list")["resources"]
    assert [r["name"] for r in fixed] == ["guide", "logo", "noisy", "broken"]
    templates = server.result("resources/templates/list")["resourceTemplates"]
    assert templates[0]["uriTemplate"] == "project://{+path}"
    (file,) = server.result("resources/read", uri="project://f007.txt")["contents"]
    assert file["text"] == "file 7"
    (logo,) = server.result("resources/read", uri="docs://logo")["contents"]
    assert logo["blob"] == "iVBORw0KGgoA/w=="


@pytest.mark.parametrize("uri", ["docs://nothing", "project://nothing.txt"])
def test_an_unknown_resource_has_the_code_of_its_era(server, uri):
    error = server.call("resources/read", uri=uri)["error"]
    assert error["code"] == (-32602 if server.revision == MODERN else -32002)
    assert error["data"] == {"uri": uri}


def test_a_failed_provider_is_the_servers_fault_and_leaks_nothing(server):
    error = server.call("resources/read", uri="live://broken")["error"]
    assert error == {
        "code": -32603,
        "message": "The resource 'broken' could not be read.",
    }
