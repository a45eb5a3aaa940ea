"""Calls of tools, further turns, scores and prices, through `promptc eval`."""

import json
import re

import pytest
from genai_prices import Usage, calc_price

from promptc.tools.eval.prices import cost_of
from support import write_files
from tools.eval.mock_model import Calls, Raw

SPEC = """
[model]
name = "small"
max_tokens = 50
anthropic = {{ name = "claude-small" }}

[[tools]]
name = "find"
description = "Look up an order."
arguments = [{{ name = "id", pattern = '[A-Z][0-9]+' }}, {{ name = "n", type = "integer", default = 1 }}]

[[tools]]
name = "refund"
description = "Pay it back."

[[prompts]]
name = "ask"
tools = {tools}
template = "Where is A7?"

[[prompts.tests]]
name = "late"
{keys}
"""
FIND, REFUND = ("find", {"id": "A7", "n": 2}), ("refund", {})
RESULTS = 'tool_results = { find = "It left on Monday." }\n'
FOUND = 'calls = [{ name = "find", arguments = { id = "A7" } }]'
BOTH = 'calls = [{ name = "find" }, { name = "refund" }]'
APIS = pytest.mark.parametrize("api", ["openai", "anthropic"])


def script(project, keys, *replies, tools='["find", "refund"]', at="specs"):
    """The model gives these replies in turn, and then repeats the last."""
    spec = SPEC.format(keys=keys, tools=tools)
    write_files(project.folder / at, {"server.toml": spec})

    def reply(_, request):
        turn = sum(each["role"] == "assistant" for each in request["messages"])
        given = replies[min(turn, len(replies) - 1)]
        return Calls(given) if isinstance(given, list) else given

    project.mock.reply = reply


def attempt(project, *options):
    status, report = project.report(*options)
    return status, report["cases"][0]["attempts"][0][0]


@APIS
def test_each_turn_is_recorded_and_replayed(project, api):
    keys = f'{RESULTS}expect = {{ {FOUND}, contains = "Monday" }}'
    script(project, keys, [FIND], "On Monday.")
    status, live = project.report("--api", api, "--repeat=2")
    assert (status, len(project.mock.requests)) == (0, 4)
    last = project.mock.requests[-1]
    assert last["model"] == {"openai": "small", "anthropic": "claude-small"}[api]
    assert "It left on Monday." in json.dumps(last["messages"][-1])
    assert api == "openai" or last["messages"][1]["content"][0]["signature"] == "c2ln"
    assert live["arms"][0]["input_tokens"] == 40
    assert project.report("--api", api, "--repeat=2", "--offline", "--prune")[1] == live
    assert project.report("--api", api, "--repeat=2", "--offline")[1] == live

    script(project, keys.replace("It left", "It goes"), [FIND], "On Monday.")
    status, found = attempt(project, "--api", api, "--offline")
    assert (status, found["status"], len(found["turns"])) == (1, "missing", 1)
    assert attempt(project, "--api", api)[0] == 0
    assert len(project.mock.requests) == 5


@APIS
@pytest.mark.parametrize(
    ("results", "expect", "replies", "note"),
    [
        ("", FOUND, [[FIND]], None),
        ("", BOTH, [[FIND, REFUND]], None),
        (RESULTS, BOTH, [[FIND], [REFUND]], None),
        ("", "calls = []", ["No."], None),
        (RESULTS, 'equals = "Yes"', [[FIND, FIND], [FIND], "Yes"], None),
        ("", "calls = []", [[FIND]], "expects none"),
        ("", "calls = []", [" "], "blank"),
        ("", FOUND, ["Soon."], "does not call 'find'"),
        ("", FOUND, [[("find", {"id": "B2"})]], '\'id\' is "B2", not "A7"'),
        ("", FOUND, [[FIND, FIND]], "expects 1 call"),
        ("", BOTH, [[REFUND, FIND]], "is of 'refund', not 'find'"),
        ("", BOTH, [[FIND]], "does not call 'refund'"),
        ("", f'{FOUND}, contains = "A7"', [[FIND]], "'tool_results' lacks"),
        (RESULTS, FOUND, [[FIND], [REFUND]], "expects 1 call"),
        (RESULTS, 'not_contains = "x"', [[REFUND], "Yes"], "'tool_results' lacks"),
        (RESULTS, 'equals = "Yes"', [[("find", {"id": "7"})], "Yes"], "Argument 'id'"),
        (RESULTS, 'equals = "Yes"', [[FIND, ("ship", {})], "Yes"], "no tool 'ship'"),
        (f"{RESULTS}max_turns = 1\n", FOUND, [[FIND], "Yes"], "after 1 turn "),
    ],
)
def test_only_the_right_calls_pass(project, api, results, expect, replies, note):
    script(project, f"{results}expect = {{ {expect} }}", *replies)
    status, found = attempt(project, "--api", api)
    assert (status, found["status"]) == ((1, "failed") if note else (0, "passed"))
    assert note in found["notes"][0] if note else not found["notes"]


LOOP = """
[[prompts]]
name = "ask"
model = { name = "small" }
guards = { deny_input = ["top secret"] }
tools = [{ name = "find", arguments = [{ name = "it", type = "json" }, { name = "note", required = false }] }]
arguments = [{ name = "history", type = "messages" }]
messages = [{ argument = "history", cache = true }, { text = "Be brief." }]

[[prompts.tests]]
name = "late"
arguments = { history = [{ role = "user", content = "A7?" }] }
tool_results = { find = "Monday" }
expect = { calls = [{ name = "find", arguments = { it = { a = true }, note = "" } }], equals = "Yes" }
"""


def loop(project, spec=LOOP, **changes):
    write_files(project.folder / "specs", {"server.toml": spec})
    call = Calls([("find", {"it": {"a": True}, "note": ""} | changes)])
    project.mock.reply = lambda _, request: "Yes" if request["messages"][2:] else call


def test_a_further_turn_is_rendered_as_a_loop_renders_it(project):
    loop(project)
    assert attempt(project)[0] == attempt(project, "--offline")[0] == 0
    messages = project.mock.requests[-1]["messages"]
    assert [turn["role"] for turn in messages] == ["user", "assistant", "tool", "user"]
    assert ["breakpoint" in str(turn) for turn in messages] == [0, 0, 1, 0]
    assert attempt(project, "--without=cache")[0] == 0
    assert "breakpoint" not in str(project.mock.requests[-2:])
    loop(project, LOOP.replace("Monday", "top secret"))
    status, found = attempt(project)
    assert (status, found["status"]) == (1, "error")
    assert "top secret" not in str(project.mock.requests)


@pytest.mark.parametrize("changes", [{"it": {"a": 1}}, {"note": None}])
def test_a_like_value_is_not_the_expected_one(project, changes):
    loop(project, **changes)
    status, found = attempt(project)
    assert status == 1 and f"'{next(iter(changes))}' is" in found["notes"][0]


def test_running_out_of_turns_fails_within_the_announced_calls(project):
    script(project, f'{RESULTS}max_turns = 3\nexpect = {{ equals = "Yes" }}', [FIND])
    assert "may need 3 calls" in project.eval("--max-calls=2").stderr
    outcome = project.eval("--max-calls=3")
    assert (outcome.status, len(project.mock.requests)) == (1, 3)
    assert "still calls tools after 3 turns" in outcome.stdout
    assert project.eval("--format=html").stdout.count("[call of find]") == 3


def test_a_record_that_is_cut_inside_its_calls_is_not_there(project):
    script(project, f"expect = {{ {FOUND} }}", [FIND])
    project.eval("--api=anthropic")
    path = project.answers.with_stem("claude-small")
    text = path.read_text("utf-8")
    path.write_text(text[: text.rindex('": 2}') + 5], "utf-8")
    assert attempt(project, "--api=anthropic", "--offline")[1]["status"] == "missing"


def test_the_judge_sees_the_calls_and_their_results(project):
    script(project, f'{RESULTS}expect = {{ rubric = "True" }}', [FIND], "On Monday.")
    agent = project.mock.reply
    project.mock.reply = lambda text, request: (
        agent(text, request)
        if "tools" in request
        else re.search("<request-(.*)>", text)[1] + ": PASS"
    )
    assert attempt(project)[0] == 0
    assert "[result of find] It left on Monday." in project.mock.texts[-1]


def test_an_old_prompt_without_the_tool_sets_no_score(project):
    script(project, "", tools='["refund"]', at="old")
    script(project, f"expect = {{ {FOUND} }}", "Soon.")
    status, report = project.report("--against", "old")
    assert (status, report["arms"][1]["counts"]["skipped"]) == (1, 1)


def scored(project, texts, expect="", **keys):
    project.write(texts, expect=f'{{ python = "check.py:check"{expect} }}', **keys)
    code = "def check(answer):\n    return float(answer)\n"
    write_files(project.folder / keys.get("at", "specs"), {"check.py": code})
    project.mock.reply = lambda text, _: text.split()[0]


def test_the_rate_is_the_mean_score(project):
    scored(project, ["1", "0.5", "0.75", "0"])
    status, report = project.report()
    (arm,) = report["arms"]
    assert (status, arm["rate"]["value"], arm["counts"]["passed"]) == (1, 0.5625, 1)
    assert [project.eval(f"--min-pass={n}").status for n in (0.56, 0.57)] == [0, 1]


def test_a_score_out_of_range_is_an_error(project):
    scored(project, ["1.5", "-0.1", "nan", "inf"])
    assert set(project.statuses().values()) == {"error"}


@pytest.mark.parametrize(("word", "rate"), [("PASS", 0.5), ("FAIL", 0), ("?", None)])
def test_a_score_counts_only_if_the_judge_agrees(project, word, rate):
    scored(project, ["0.5"], ', rubric = "Kind"')
    project.mock.reply = lambda text, _: (
        f"{code[1]}: {word}" if (code := re.search("<request-(.*)>", text)) else text
    )
    found = project.report()[1]["arms"][0]["rate"]
    assert (found and found["value"]) == rate


def test_lower_scores_are_a_regression(project):
    scored(project, range(30), template="0.9 {{ text }}", at="old")
    scored(project, range(30), template="0.6 {{ text }}")
    status, report = project.report("--against", "old")
    (comparison,) = report["comparisons"]
    assert (status, comparison["verdict"]) == (1, "worse")
    assert comparison["difference"]["value"] == pytest.approx(-0.3)


def priced(model):
    usage = {"prompt_tokens": 100_000, "completion_tokens": 1_000}
    usage["prompt_tokens_details"] = {"cached_tokens": 40_000}
    choice = {"message": {"content": "yes"}, "finish_reason": "stop"}
    return Raw(200, {"model": model, "choices": [choice], "usage": usage})


def test_cost_and_cached_tokens_are_shown_and_replayed(project):
    project.write(["a", "b"])
    project.mock.reply = lambda *_: priced("gpt-4o-2024-08-06")
    # A million tokens cost $2.50, $1.25 from the cache, and $10 as output.
    assert project.report()[1]["arms"][0]["cost"] == pytest.approx(2 * 0.21)
    text = project.eval("--offline").stdout
    assert re.search(r"Cached +Tokens out +Cost.*\n.* 80,000 +2,000 +\$0\.4200 ", text)


def test_another_provider_s_model_has_that_provider_s_price():
    """The address is only looked up in the table."""
    reply, address = (
        priced("openai/gpt-oss-20b").body,
        "https://api.groq.com/openai/v1/",
    )
    usage = Usage(input_tokens=100_000, cache_read_tokens=40_000, output_tokens=1_000)
    price = calc_price(usage, reply["model"], provider_id="groq").total_price
    assert cost_of(reply, "openai", address) == float(price) > 0
    llama = reply | {"model": "llama-3.3-70b-versatile"}
    assert cost_of(llama, "openai", address) > float(price)


@pytest.mark.parametrize("model", ["small", "gpt-oss-20b"])
def test_one_answer_without_a_price_leaves_the_sum_out(project, model):
    project.write([model, "gpt-4o"])
    project.mock.reply = lambda text, _: priced(text)
    assert "Cost" not in project.eval().stdout
    assert project.report()[1]["arms"][0]["cost"] is None


def test_a_local_server_also_gets_the_limit_under_its_old_name(project):
    project.write(["a"])
    assert project.eval().status == 0
    (request,) = project.mock.requests
    assert request["max_tokens"] == request["max_completion_tokens"] == 50


def test_a_gateway_that_refuses_the_old_name_gets_it_once(project):
    project.write(["a", "b"])
    refusal = Raw(400, {"error": {"message": "Unsupported parameter: 'max_tokens'"}})
    project.mock.reply = lambda _, sent: refusal if "max_tokens" in sent else "yes"
    assert project.eval("--jobs=1").status == 0
    assert ["max_tokens" in sent for sent in project.mock.requests] == [1, 0, 0]


@APIS
def test_without_also_drops_a_key_of_extra(project, api):
    project.write(
        ["a"], keys="model = { seed = 1, extra = { top_p = 0.5, top_k = 3 } }"
    )
    assert project.eval("--api", api, "--without=top_p", "--without=seed").status == 0
    assert {"top_k", "top_p", "seed"} & {*project.mock.requests[0]} == {"top_k"}
