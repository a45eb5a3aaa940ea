"""The same idea has the same flag, exit status and wording in every command."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from promptc.base.extras import REQUIREMENTS
from promptc.cli.main import COMMANDS
from support import REPOSITORY, promptc, read_files, write_files

SPEC = """
[server]
name = "help-desk"

[[prompts]]
name = "greet"
description = "Greet"
arguments = [{ name = "who", default = "you" }]
template = "Hi {{ who }}"
tests = [{ name = "plain", expect = { contains = "Hi" } }]
"""


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path, {"specs/server.toml": SPEC})


@pytest.mark.parametrize("command", COMMANDS)
def test_a_wrong_option_gets_one_line_that_points_to_the_help(command):
    outcome = promptc(command, "--no-such-option")
    assert (outcome.status, outcome.stdout) == (2, "")
    assert outcome.stderr.startswith("promptc: error: ")
    assert outcome.stderr.endswith(f"; see `promptc {command} --help`\n")
    assert outcome.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "line",
    [
        *(f"{name} no.toml" for name in ("import", "check", "build", "test", "eval")),
        *(f"{name} no.toml" for name in ("serve", "list", "report", "convert")),
        "export no.toml --to skills",
        "render no.toml greet",
        "config no.toml --client zed",
    ],
)
def test_a_path_that_does_not_exist(tmp_path, line):
    outcome = promptc(*line.split(), cwd=tmp_path)
    assert outcome.status == 2
    assert outcome.stderr.startswith("promptc: error: no.toml does not exist")


@pytest.mark.parametrize(
    "line",
    [
        "check",
        "list",
        "test",
        "ci",
        "report",
        "diff old",
        "render greet",
        "eval --offline --model m",
    ],
)
def test_json_has_both_spellings(project, line):
    write_files(project, {"old/server.toml": SPEC})
    short = promptc(*line.split(), "--json", cwd=project)
    assert short == promptc(*line.split(), "--format", "json", cwd=project)
    assert isinstance(json.loads(short.stdout), dict | list)


@pytest.mark.parametrize(
    "line, text",
    [
        ("greet", "Hi you\n"),
        ("greet who=a/b=c", "Hi a/b=c\n"),
        ("greet@1 --server help_desk who=Ada", "Hi Ada\n"),
        ("specs greet who=Ada", "Hi Ada\n"),
    ],
)
def test_render_needs_no_path(project, line, text):
    assert promptc("render", *line.split(), cwd=project).stdout == text


@pytest.mark.parametrize("line", ["specs/", "specs who=Ada", "specs/server.toml who=a"])
def test_render_needs_a_prompt(project, line):
    outcome = promptc("render", *line.split(), cwd=project)
    assert outcome.status == 2 and "give a PROMPT" in outcome.stderr


@pytest.mark.parametrize("line", ["render greet", "serve", "config --client zed"])
def test_an_unknown_server(project, line):
    outcome = promptc(*line.split(), "--server", "x", cwd=project)
    assert outcome.status == 2
    assert "'x' is not a server to use; give --server with help-desk" in outcome.stderr


@pytest.mark.parametrize(
    "line",
    [
        "init",
        "import a.md --out a.json",
        "convert specs/server.toml --out a.json",
        "convert specs/server.toml --format markdown --out specs",
    ],
)
def test_a_file_in_the_way(project, line):
    before = read_files(write_files(project, {"a.md": "Hi", "a.json": "Mine"}))
    outcome = promptc(*line.split(), cwd=project)
    assert (outcome.status, read_files(project)) == (1, before)
    assert "exists already, so nothing was written; " in outcome.stderr


@pytest.mark.parametrize(
    "words", [["\udcff.prompt.md"], ["a.toml", "--out", "\udcff.prompt.md"]]
)
def test_convert_refuses_a_name_that_is_not_text(tmp_path, words):
    write_files(tmp_path, {words[0]: '[[prompts]]\nname = "a"\ntemplate = "Hi"'})
    outcome = promptc("convert", *words, cwd=tmp_path)
    assert outcome.status and "is not UTF-8" in outcome.stderr
    assert os.listdir(tmp_path) == words[:1]


def test_the_install_lines_are_those_of_the_extras():
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert REQUIREMENTS.items() <= declared["optional-dependencies"].items()


_WITHOUT_EXTRAS = """
import sys
for name in "chevron dotpromptz_handlebars openai anthropic psycopg".split():
    sys.modules[name] = None
from promptc.cli.main import run
print(*(run(line.split()) for line in sys.argv[1:]))
"""


def test_only_what_uses_an_extra_needs_it(project):
    mustache = "---\ntemplate: mustache\n---\nHi"
    write_files(project, {"j.prompty": "Hi", "m.prompty": mustache, "d.prompt": "Hi"})
    lines = {
        "import j.prompty --out j": 0,
        "eval --offline --model m": 1,
        "import m.prompty --out m": 2,
        "import d.prompt --out d": 2,
        "eval --model m --base-url http://localhost": 2,
        "report --store postgresql://localhost/x": 2,
    }
    command = [sys.executable, "-c", _WITHOUT_EXTRAS, *lines]
    done = subprocess.run(
        command, cwd=project, capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == " ".join(map(str, lines.values()))
    assert [
        shlex.split(line.partition(": pip install ")[2])
        for line in done.stderr.splitlines()[-4:]
    ] == [
        *(REQUIREMENTS[extra] for extra in ("importers", "importers", "models")),
        ["psycopg[binary]>=3.2.1"],
    ]


OTHER = """
server.name = "other"
prompts = [
  { name = "one", tags = ["x"], template = "1" },
  { name = "two", template = "2" },
]
"""
PICKING = ["list", "test --update", "eval --offline --model m", "export --to skills"]


@pytest.mark.parametrize("line", PICKING)
@pytest.mark.parametrize("option", ["--only=tag:none", "--server=none"])
def test_a_choice_of_nothing_is_a_wrong_call(project, line, option):
    outcome = promptc(*line.split(), option, cwd=project)
    assert outcome.status == 2 and "none' " in outcome.stderr


@pytest.mark.parametrize(
    "line, options, picked",
    [
        *((line, "--only=tag:x", {"one"}) for line in PICKING if "eval" not in line),
        *((line, "--server=other", {"one", "two"}) for line in PICKING[::3]),
        ("test --update", "--server=other --only=t*", {"two"}),
        ("build", "--server=other", {"one", "two"}),
        ("eval --offline --model m", "--only=greet", {"greet"}),
    ],
)
def test_servers_and_prompts_are_picked_alike(project, line, options, picked):
    write_files(project, {"specs/other/server.toml": OTHER})
    outcome = promptc(*line.split(), *options.split(), cwd=project)
    words = re.findall(r"\w+", " ".join([outcome.stdout, *read_files(project)]))
    assert {"greet", "one", "two"}.intersection(words) == picked


@pytest.mark.parametrize("command", ["export --to", "config --client"])
@pytest.mark.parametrize(
    "names", ["claude claude-code", "gemini gemini-cli", "copilot vscode"]
)
def test_a_client_has_the_same_names_everywhere(project, command, names):
    outcomes = [promptc(*command.split(), n, cwd=project) for n in names.split() * 2]
    assert outcomes[1] == outcomes[2] and outcomes[1].status == 0


def test_a_store_that_is_off_is_not_read_as_the_default(project):
    outcome = promptc("report", "--store=off", cwd=project)
    assert outcome.status == 2 and "the store is off" in outcome.stderr
