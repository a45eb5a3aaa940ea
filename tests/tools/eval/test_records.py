"""Recorded answers."""

import itertools
import json
import re
import shutil
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptc.tools.eval.records import Records
from promptc.tools.eval.replies import Answer
from support import REPOSITORY, promptc, read_files, write_files


def test_a_second_run_is_free_and_changes_no_file(project):
    project.write(["a", "b", "a"])
    first, files = project.report(), read_files(project.folder)
    assert project.report() == project.report("--offline") == first
    assert sorted(project.mock.texts) == ["a", "b"]
    assert read_files(project.folder) == files
    # The two equal rows share an answer, so they are one observation.
    assert first[1]["arms"][0]["cases"] == 2


def test_empty_keys_are_sent_and_keep_the_key_of_0_2_0(project):
    history = [
        {"role": "system", "content": "S", "name": ""},
        {"role": "user", "content": "a", "name": None},
        {"role": "assistant", "content": "b", "refusal": None, "tool_calls": None},
        {"role": "user", "content": "c"},
    ]
    case = {"arguments": {"h": json.dumps(history)}, "expect": {"equals": "yes"}}
    prompt = {"name": "ask", "model": {"name": "m", "max_tokens": 50}}
    prompt["arguments"] = [{"name": "h", "type": "messages"}]
    prompt |= {"messages": [{"argument": "h"}], "tests": [case | {"name": "t"}]}
    write_files(project.folder, {"specs/s.json": json.dumps({"prompts": [prompt]})})
    assert project.eval().status == 0
    assert project.mock.requests[0]["messages"] == history
    recorded = project.answers.with_stem("m").read_text()
    assert '"key": "dfccd54eef1c452ebae53425-1"' in recorded


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"template": "{{ text }}!"}, []),
        ({"keys": "model = { temperature = 0.5 }"}, []),
        ({"keys": "model = { extra = { top_k = 1 } }"}, []),
        ({"keys": 'output = [{ name = "x" }]'}, []),
        ({}, ["--model=large"]),
        ({}, ["--api=anthropic"]),
    ],
)
def test_any_change_of_the_request_needs_a_new_answer(project, change, options):
    project.write("a")
    project.eval()
    project.write("a", **change)
    outcome = project.eval("--offline", "--min-pass=0", *options)
    assert outcome.status == 1 and "1 missing" in outcome.stdout
    assert len(project.mock.requests) == 1


def test_a_new_expectation_needs_no_call(project):
    project.write("a")
    project.eval()
    project.write("a", "{# a note #}{{ text }}", expect='{ equals = "no" }')
    assert project.statuses("--offline") == {"a": "failed"}


def test_each_repeat_is_a_call_but_no_case_of_its_own(project):
    answers = itertools.cycle(["yes", "no"])
    project.mock.reply = lambda *_: next(answers)
    project.write("abcd")
    once = project.report("--jobs=1")[1]["arms"][0]
    often = project.report("--repeat=10")[1]["arms"][0]
    assert len(project.mock.requests) == 40
    assert (often["counts"]["passed"], often["cases"]) == (20, 4)
    assert often["rate"] == pytest.approx(once["rate"])


def test_max_calls_counts_judges_and_refuses_before_the_first_call(project):
    project.write("abc", expect='{ rubric = ["Kind", "Short"] }')
    outcome = project.eval("--max-calls=8")
    assert outcome.status == 1 and "may need 9 calls" in outcome.stderr
    assert not project.mock.requests
    project.eval("--max-calls=9")
    assert len(project.mock.requests) == 9


def test_the_file_reads_well_and_keeps_its_keys(project):
    project.mock.reply = lambda text, _: f"{text}\n=== \n"
    project.write(range(10))
    project.eval()
    text = re.sub(r'"seconds": [\d.]+', '"seconds": 0', project.answers.read_text())
    assert text.startswith(
        "# promptc answers, format 1\n\n"
        '=== cases.csv:2\n| 0\n~ "=== "\n|\n'
        '--- {"key": "26a7e0c65fba9c4b912d01d9-1", "model": "small", "ending": "done",'
        ' "input_tokens": 10, "output_tokens": 2, "seconds": 0}\n'
    )
    assert re.findall(r"cases.csv:(\d+)", text) == [str(n) for n in range(2, 12)]


@settings(max_examples=40)
@given(st.lists(st.text() | st.text("=-|~ \r\n{}<"), min_size=1, max_size=3))
def test_any_text_survives_git_and_editors(tmp_path_factory, texts):
    file = tmp_path_factory.mktemp("records") / "m.answers"
    answers = [Answer(text, text, "done", 1, 2, 0.5) for text in texts]
    records = Records(file)
    for key, answer in enumerate(answers):
        records.add(str(key), answer.text, answer)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert [Records(file).get(str(key)) for key in range(len(texts))] == answers


def test_an_answer_that_was_cut_at_any_byte_is_whole_or_absent(tmp_path):
    file = tmp_path / "m.answers"
    answer = Answer("né\n\t \nend", "m{}", "done", 1, 2, 0.5)
    Records(file).add("first", "a", answer)
    start = len(file.read_bytes())
    Records(file).add("torn", "b", answer)
    whole = file.read_bytes()
    for end in range(start, len(whole)):
        file.write_bytes(whole[:end])
        Records(file).add("next", "c", answer)
        records = Records(file)
        assert records.get("first") == records.get("next") == answer
        assert records.get("torn") == (answer if end == len(whole) - 1 else None)


def test_two_runs_at_once_lose_nothing(tmp_path):
    one, other = Records(tmp_path / "m"), Records(tmp_path / "m")
    answer = Answer("yes", "m", "done", 1, 2, 0.5)
    one.add("one", "b", answer)
    other.add("other", "a", answer)
    one.sort()
    assert Records(one.path).get("one") == Records(one.path).get("other") == answer


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("| yes", "<<<<<<< HEAD\n| yes", "merge conflict"),
        ("format 1", "format 2", "upgrade promptc"),
        ('"ending"', '"end"', "small.answers:3: this answer is damaged"),
        ('"done"', '"fine"', "damaged"),
        ('"input_tokens": 10', '"input_tokens": null', "damaged"),
    ],
)
def test_a_damaged_file_is_refused_and_kept(project, old, new, message):
    project.write("a")
    project.eval()
    project.answers.write_text(damaged := project.answers.read_text().replace(old, new))
    outcome = project.eval()
    assert outcome.status == 1 and message in outcome.stderr
    assert project.answers.read_text() == damaged


def test_no_link_is_written_through(project):
    project.write("a")
    (project.folder / "elsewhere").mkdir()
    (project.folder / "specs/answers").symlink_to("../elsewhere")
    assert "behind a link" in project.eval().stderr
    assert not read_files(project.folder / "elsewhere")


def test_prune_keeps_what_was_used_and_other_models(project):
    project.write("ab")
    project.eval("--model=small", "--model=large")
    project.write("bc")
    before = read_files(project.folder)
    assert "Nothing was pruned" in project.eval("--prune", "--offline").stderr
    assert read_files(project.folder) == before
    assert "deleted 1 unused answer" in project.eval("--prune").stderr
    assert project.eval("--offline").status == 0
    project.write("ab")
    assert project.statuses("--offline") == {"a": "missing", "b": "passed"}
    assert project.eval("--offline", "--model=large").status == 0


def test_other_commands_neither_read_nor_ship_nor_touch_them(project):
    project.mock.reply = lambda *_: "the recorded answer"
    project.write(["a row of the dataset"])
    project.eval()
    recorded = project.answers.read_bytes()
    for command in ("check --strict", "test --update", "test", "build"):
        assert promptc(*command.split(), cwd=project.folder).status == 0
    assert project.answers.read_bytes() == recorded
    shipped = repr(read_files(project.folder / "generated"))
    assert "a row of" not in shipped and "the recorded answer" not in shipped


def test_the_example_replays_a_real_run_without_the_sdks(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    shutil.copytree(REPOSITORY / "specs/triage", tmp_path / "specs")
    outcome = promptc("eval", "--offline", "--min-pass=0.3", cwd=tmp_path)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    start = "".join(outcome.stdout.splitlines(keepends=True)[:5])
    assert f"```text\n{start}```" in (REPOSITORY / "docs/guides/evals.md").read_text(
        "utf-8"
    )
