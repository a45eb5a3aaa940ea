"""`parse_partial`, and the answer's schema in other makers' libraries."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_openai import ChatOpenAI
from pydantic_ai import Agent, StructuredDict
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tools.eval.mock_model import Calls, MockModel

SPEC = """
[[prompts]]
name = "ask"
template = "Hi"
output = [
  { name = "text" },
  { name = "kind", choices = ["bill", "billet"], required = false },
  { name = "total", type = "integer", max = 500, required = false },
  { name = "rows", type = "array", required = false, items = { type = "object", fields = [{ name = "id" }] } },
]
"""


def test_fields_come_once_they_are_sure(library):
    partial = library.ask().parse_partial
    for text, fields in [
        (None, {}),
        ('{"te', {}),
        ('{"text": "a\\u00', {"text": "a"}),
        ('{"text": "a\\ud83d', {"text": "a"}),
        ('{"kind": "bill', {}),
        ('{"total": 12', {}),
        ('{"total": 12,', {"total": 12}),
        ('{"total": 999, "other": 1,', {}),
        ('{"rows": [{"id": "a"}, {"id": "b', {"rows": [{"id": "a"}]}),
        ('<think>{"text": "draft"}', {}),
        ('{"text": "draft"} No.</think>{"total": 1,', {"total": 1}),
        ("For {name}:\n```json\n{text: 'a </think> b", {"text": "a </think> b"}),
    ]:
        assert partial(text) == fields, text


@pytest.mark.parametrize("seed", range(20))
def test_any_pieces_give_what_a_fresh_reader_does_and_end_as_parse(library, seed):
    rng = random.Random(seed)

    def words():
        choices = ["a", " ", '"', "\\", "\n", "é", "😀", "}", "</think>", "x" * 150]
        return "t" + "".join(rng.choices(choices, k=rng.randint(0, 8)))

    members = [("text", words()), ("kind", "billet"), ("total", rng.randint(0, 500))]
    members.append(("rows", [{"id": words()} for _ in range(rng.randint(0, 4))]))
    answer = dict(rng.sample(members, 4))
    text = rng.choice(["", "Here: ", '<think>{"text": "no"}</think>', "Hm</think>\n"])
    text += json.dumps(answer, ensure_ascii=seed % 2, indent=rng.choice([None, 1]))
    result, end, seen = library.ask(), 0, []
    while end < len(text):
        end += rng.randint(1, 9)
        seen.append((text[:end], result.parse_partial(text[:end])))
    for start, fields in seen:
        assert fields == library.ask().parse_partial(start)
        assert answer["text"].startswith(fields.get("text", ""))
    assert seen[-1][1] == result.parse(text) == answer


def _streamed(parse, text):
    return [parse(text[:end]) for end in (*range(0, len(text), 250), len(text))]


@pytest.mark.parametrize("threads", [1, 3])
def test_long_answers_that_differ_in_one_place_are_not_confused(library, threads):
    texts = ["a" * 60_000 + mark + "b" * 20_000 for mark in "123"]
    answers = [json.dumps({"text": text}) for text in texts]
    parse = library.ask().parse_partial
    ends = range(len('{"text": "'), len(answers[0]), 100)
    asked = [(n, end) for end in ends for n in range(3)]

    def is_right(n, end):
        return parse(answers[n][:end]) == {"text": texts[n][: end - ends[0]]}

    with ThreadPoolExecutor(threads) as pool:
        assert all(pool.map(is_right, *zip(*asked)))


def test_an_answer_is_never_taken_for_another_with_the_same_end(library):
    first, second = (json.dumps({"text": m + "b" * 80_000}) for m in "12")
    parse = library.ask().parse_partial
    _streamed(parse, first[:-3])
    assert parse(second[:-2]) == parse(second) == json.loads(second)


def test_a_long_list_lags_by_a_thousandth_at_most_and_stays_as_it_was(library):
    rows = [{"id": "a"}] * 3000
    parse, text, seen = library.ask().parse_partial, '{"rows": [', []
    for _ in rows:
        text += '{"id": "a"},'
        seen.append(parse(text)["rows"])
    assert all(n * 0.999 <= len(each) <= n for n, each in enumerate(seen, 1))
    assert parse(text + "]}") == {"rows": rows}


def test_langchain_and_pydantic_ai_get_the_schema_with_its_bounds(library):
    result = library.ask()
    with MockModel() as mock:
        mock.reply = lambda *_: '{"text": "a"}'
        llm = ChatOpenAI(model="m", base_url=mock.url, api_key="dummy")
        schema = {"title": "answer", **result.output_schema}
        assert llm.with_structured_output(schema).invoke(result.text) == {"text": "a"}

        mock.reply = lambda *_: Calls([("final_result", {"text": "a"})])
        provider = OpenAIProvider(base_url=mock.url, api_key="dummy")
        output = StructuredDict(result.output_schema, validate=True)
        agent = Agent(OpenAIChatModel("m", provider=provider), output_type=output)
        assert agent.run_sync(result.text).output == {"text": "a"}
    assert ['"maximum": 500' in json.dumps(r) for r in mock.requests] == [True, True]
