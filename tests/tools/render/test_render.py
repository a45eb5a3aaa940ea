"""`promptc render`."""

import json
import subprocess
import sys

import pytest

from support import promptc, write_files


def render(project, *words):
    return promptc("render", "specs", *words, "--context", "region=eu", cwd=project)


def test_render_says_which_version_and_branches_it_took(everything):
    outcome = render(
        everything, "review", "code=a=b", "quick=yes", "--context=tier=paid"
    )
    assert outcome.stdout == "Skim a=b\n\nThanks!\n"
    heading, *branches = outcome.stderr.splitlines()
    assert heading == "review@2.0.0"
    assert [line.split()[1] for line in branches] == ["condition", "modifier"]
    assert render(everything, "review@1.0.0", "code=x").stderr.startswith(
        "review@1.0.0 (deprecated: Use 2.)\n"
    )
    short = render(everything, "greet", "--variant", "short")
    assert short.stdout == "Hi\n"
    assert short.stderr.startswith("greet@1.0.0, variant short\n")


def test_render_shows_roles_when_there_are_several_messages(everything):
    assert render(everything, "review@stable", "code=x").stdout.startswith(
        "=== system\nYou review code in eu.\n\n=== user docs://guide\nBe kind."
    )


def test_a_reply_that_no_client_could_get_is_refused(everything):
    outcome = render(everything, "review@1.0.0", "code=\udcff", "--format=json")
    assert outcome.status == 1
    assert "half of a surrogate pair" in outcome.stderr


def test_render_reads_files(everything):
    write_files(everything, {"a.py": "\ufeffé\r\nb"})
    assert render(everything, "review@1.0.0", "code=@a.py").stdout == "Review é\nb\n"
    assert render(everything, "review@1.0.0", "code=@@a.py").stdout == "Review @a.py\n"


@pytest.mark.slow
def test_render_json_is_alone_on_stdout_and_reads_stdin(everything):
    write_files(everything, {"src/é.txt": "Text"})
    words = ["specs", "status", "path=@-", "--context=region=eu", "--root=project=src"]
    run = subprocess.run(
        [sys.executable, "-m", "promptc", "render", *words, "--json"],
        cwd=everything,
        input="\ufeffé.txt".encode(),
        capture_output=True,
        check=True,
    )
    reply = json.loads(run.stdout)
    assert reply["messages"][1]["content"]["resource"]["text"] == "Text"
    assert reply["_meta"] == {"promptc/version": "1.0.0"}
    assert run.stderr.count(b"by the provider") == 2


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["reveiw"], 2, "Did you mean 'review'?"),
        (["review", "code"], 2, "NAME=VALUE"),
        (["review", "code=a", "code=b"], 2, "given twice"),
        (["review", "code=@-", "topics=@-"], 2, "only one argument"),
        (["review", "code=@nope"], 2, "write @@"),
        (["review", "code=@specs/assets/logo.png"], 1, "not UTF-8"),
        (["review", "code=a", "--context=tier=gold"], 2, "one of free or paid"),
        (["review@3"], 1, "has no version '3'"),
        (["review"], 1, "Argument 'code' is required"),
        (["review", "code=a", "--variant=x"], 1, "has no variants"),
        (["explain", "path=a"], 1, "--root project=DIR"),
    ],
)
def test_render_names_what_is_wrong(everything, words, status, message):
    outcome = render(everything, *words)
    assert (outcome.status, outcome.stdout) == (status, "")
    assert message in outcome.stderr


def test_render_picks_the_server_that_has_the_prompt(tmp_path):
    spec = 'server = {{ name = "{0}" }}\nprompts = [{{ name = "{0}", template = "Own" }}, {{ name = "p", template = "{0}" }}]'
    write_files(tmp_path, {f"{name}.toml": spec.format(name) for name in ("aa", "bb")})
    assert promptc("render", tmp_path, "bb").stdout == "Own\n"
    assert "give --server with aa or bb" in promptc("render", tmp_path, "p").stderr
    assert promptc("render", tmp_path, "p", "--server=bb").stdout == "bb\n"
