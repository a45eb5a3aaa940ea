"""The pages with which a newcomer starts, or moves in."""

import re
import shutil

import jinja2
import pytest

from support import REPOSITORY, build, read_files

pytestmark = pytest.mark.slow


def test_readme(page, shell, checkout):
    *makes, install = page.commands()
    page.excuse(*makes)
    in_ci = (REPOSITORY / ".ci/run").read_text()
    assert all(make.partition("#")[0].strip() + "\n" in in_ci for make in makes)
    shell.run(f"cd {checkout}", install)
    assert shell.run("which promptc").startswith(shell.environment["VIRTUAL_ENV"])

    assert "1 passed" in shell.run(page.take("sh"))
    paths = re.findall(r"`(promptc (?:build|export|ci)\b.*?)`", page.text)
    assert len(paths) == 3 and shell.run(*paths)
    assert shell.read("src/shop/prompts/__init__.py")
    assert list(shell.folder.glob(".claude/skills/*/SKILL.md"))

    spec = page.take("toml")
    shutil.rmtree(shell.folder / "specs")
    module = build(shell.folder, spec).project / "src/prompts/prompts/review.py"
    assert module.read_text().endswith(page.take("python"))
    shell.write({"specs/server.toml": spec.replace('== "quick"', '== "quik"')})
    assert shell.attempt("promptc build").stderr.startswith(page.take("text"))


def test_tutorial(page, shell):
    spec, statuses = "specs/server.toml", []
    for kind, text in page.each("console", "diff", "toml", "golden"):
        if kind == "console":
            statuses += shell.follow(text)
        elif kind == "diff":
            old, new = (line[1:] for line in text.splitlines())
            shell.write({spec: shell.read(spec).replace(old, new)})
        elif kind == "toml":
            shell.write({spec: f"{shell.read(spec)}\n{text}"})
        else:
            assert [f.read_text() for f in shell.folder.rglob("*.golden")] == [text]
    assert statuses == [0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0]
    assert len(read_files(shell.folder / "generated/my_prompts/tests/snapshots")) == 3

    install, test, serve = page.commands()
    assert "4 passed" in shell.run(install, test)
    with shell.serving(serve) as server:
        assert "code_review" in server.call().text


def test_guide(page, shell):
    """The page that `promptc guide` prints. Its examples are one project."""
    assert shell.run("promptc guide").strip() == page.text.strip()
    names = re.findall(r"(?m)^`(\S+)`\n\n```", page.text)
    texts = [text for _, text in page.each("markdown", "toml")]
    shell.write(dict(zip(names, texts, strict=True)))
    shell.run("promptc check --strict", page.take("sh"))
    shell.run("promptc build", "promptc export --to claude")


def test_importing(page, shell):
    shell.write({".claude/commands/git/fix.md": page.take("markdown")})
    *steps, serve = page.commands()
    shell.run(*steps)
    assert shell.read("specs/prompts/fix.toml") == page.take("toml")
    assert [prompt["name"] for prompt in shell.ask(serve)["prompts"]] == ["fix"]


def test_importing_jinja(page, shell):
    templates = {name: page.take("jinja") for name in ("reply.j2", "tone.j2")}
    filters = page.take("python")
    shell.write({f"templates/{name}": text for name, text in templates.items()})
    shell.write({"filters.py": filters})
    assert shell.run(page.take("sh")).startswith(page.take("text"))

    environment = jinja2.Environment(loader=jinja2.DictLoader(templates))
    exec(filters, environment.filters)  # noqa: S102
    expected = environment.get_template("reply.j2").render(
        question="Where is it?", orders=[{"id": "A1", "late": True}]
    )
    for _ in ("by keywords", "from a shared dict"):
        assert shell.python(page.take("python")) == expected + "\n"


def test_importing_requests(page, shell):
    shell.write({"src/prompts/help.prompty": page.take("jinja")})
    shell.run(page.take("sh"))
    imported = shell.read("specs/prompts/help.prompt.md")
    assert imported.strip() == page.take("markdown").strip()
