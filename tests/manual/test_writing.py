"""The pages about writing specs."""

import json
import os
import shutil
import sys
import urllib.request

import pytest

from manual.pages import blocks
from manual.programs import program, run_isolated
from support import REPOSITORY, build, promptc, write_files

REVIEW = """\
[[prompts]]
name = "code_review"
arguments = [{ name = "code" }, { name = "depth", choices = ["quick", "deep"] }]
tests = [{ name = "small", arguments = { code = "1 / 0", depth = "quick" } }]
template = '''
🙂 Give this a {{ depth }} review: {{ code }}
{% include "tone" %}'''

[partials]
tone = "Be brief."
"""


def succeeds(folder, *arguments):
    outcome = promptc(*arguments, cwd=folder)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    return outcome.stdout


def assert_each_spec_builds_and_renders(page, tmp_path):
    # A Python block starts with a comment that names its file.
    files = {code.split()[1]: code for _, code in page.each("python")}
    for number, (_, spec) in enumerate(page.each("toml")):
        folder = tmp_path / str(number)
        build(folder, files | {"server.toml": spec})
        succeeds(folder, "check", "--strict")
        succeeds(folder, "test", "--update")
    assert all(f'"{name}:' in page.text for name in files)


@pytest.mark.slow
def test_spec(page, tmp_path):
    assert_each_spec_builds_and_renders(page, tmp_path)
    joke = succeeds(tmp_path / "0", "render", "joke", "topic=compilers")
    assert joke == "Tell a joke about compilers.\n"


def test_templates(page, tmp_path):
    assert_each_spec_builds_and_renders(page, tmp_path)
    head = "---\narguments: [{ name: focus, required: false }]\n---\n"
    write_files(tmp_path, {"specs/p.prompt.md": f"{head}A\n{page.take('jinja')}B"})
    assert succeeds(tmp_path, "render", "p") == "A\nB\n"
    assert succeeds(tmp_path, "render", "p", "focus=x") == "A\nFocus on x.\nB\n"


def test_markdown(page, tmp_path):
    examples = enumerate(page.each("markdown"))
    build(tmp_path, {f"p{number}.prompt.md": text for number, (_, text) in examples})
    succeeds(tmp_path, "check", "--strict")
    succeeds(tmp_path, "test", "--update")


@pytest.mark.slow
def test_diagnostics(page, shell):
    (spec,) = blocks("README.md", "toml")
    misspelt = "\n" * 3 + spec.replace('== "quick"', '== "quik"')
    shell.write({"specs/review.toml": misspelt})
    assert shell.run("promptc check", status=1).startswith(page.take("text"))
    misspelt = "\n" + spec.replace("description", "descripton", 1)
    shell.write({"specs/review.toml": misspelt})
    assert list(shell.follow(page.take("console"))) == [0]


@pytest.mark.slow
def test_sharing(page, shell):
    library, server, from_git = (page.take("toml") for _ in range(3))
    shell.write({block.split()[1]: block for block in (library, server)})
    render = "promptc render review code=x"
    assert shell.run(render) == "Review this code: x\n\nBe brief and concrete.\n"

    shell.commit()
    shell.run("git tag v1.2.0", "git clone --bare . ../platform.git", "rm -r house")
    remote = (shell.folder.parent / "platform.git").as_uri()
    shell.fills["https://git.example.com/platform/prompts.git"] = remote
    server = server.replace('[[libraries]]\npath = "../house"\n', shell.fill(from_git))
    shell.write({"specs/server.toml": server})
    shell.run(render, status=1)
    shell.run("promptc update", "rm -rf ../platform.git")
    assert shell.run(render) == "Review this code: x\n\nBe brief and concrete.\n"


@pytest.mark.slow
def test_studio(page, shell):
    shell.write({"specs/server.toml": REVIEW})
    with shell.started(page.take("sh")) as address:
        assert address.startswith("http://127.0.0.1:")
        assert b"studio" in urllib.request.urlopen(address).read()


@pytest.mark.slow
def test_editors(page, shell, tmp_path):
    make, install = page.commands()
    page.excuse(make, install)
    assert "\nlint-js: vsix\n" in (REPOSITORY / "Makefile").read_text()
    assert install.split()[-1] in (REPOSITORY / ".ci/vsix").read_text()

    shell.write({"specs/review.toml": REVIEW})
    shell.run("promptc test --update")
    drivers = REPOSITORY / "tests/editors"
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])

    project = shutil.copytree(shell.folder, tmp_path / "in neovim")
    settings = write_files(tmp_path, {"init.lua": page.take("lua")}) / "init.lua"
    command = [program("nvim"), "--headless", "-u", settings, "specs/review.toml"]
    command += ["-c", f"luafile {drivers / 'in_neovim.lua'}"]
    seen = json.loads(run_isolated(command, project, PATH=path))
    assert seen["marked"] == "cod" and "did you mean 'code'?" in seen["message"]
    assert {"code", "depth"} <= set(seen["completions"])
    assert "{{ source }}" in (project / "specs/review.toml").read_text("utf-8")
    succeeds(project, "test")

    misspelt = {"specs/review.toml": REVIEW.replace("{{ code }}", "{{ cod }}")}
    project = write_files(tmp_path / "in helix", misspelt)
    home = write_files(tmp_path, {".config/helix/languages.toml": page.take("toml")})
    command = [sys.executable, drivers / "in_helix.py", "did you mean 'code'?"]
    command += [program("hx"), "specs/review.toml:6:39"]
    run_isolated(command, project, home=home, PATH=path, TERM="xterm")

    shell.run(page.take("sh"))
    assert '{{ source }}\n{% include "voice" %}' in shell.read("specs/review.toml")
    rendered = shell.run("promptc render code_review source=x depth=deep")
    assert rendered.endswith("review: x\nBe brief.\n")
