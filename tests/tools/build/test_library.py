"""`build --library` writes a subpackage into an application's own tree."""

import json
import os
import subprocess
import sys

import pytest

from support import REPOSITORY, build, promptc, read_files, write_files

CASES = REPOSITORY / "tests/golden/code"
OUT = "src/shop/prompts"
GREET = """
[[prompts]]
name = "greet"
arguments = [{ name = "name" }]
template = "Say hello to {{ name }}."
"""
JOKE = '[[prompts]]\nname = "joke"\ntemplate = "Tell a joke."\n'
LEAVE_ALONE = b"# ruff: noqa: PGH004\n# ruff: noqa\n# fmt: off\n"


@pytest.fixture
def app(tmp_path, monkeypatch):
    files = {"src/shop/__init__.py": "", "specs/p.toml": GREET + JOKE}
    monkeypatch.chdir(write_files(tmp_path, files))
    return tmp_path


def library(*arguments, out=OUT):
    return promptc("build", *arguments, "--library", "--out", out)


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": "src", **variables}
    command = [sys.executable, "-B", *arguments]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_plain_prompts_are_small_and_need_nothing(app):
    assert promptc("init", "new").status == 0
    write_files("new/specs", {"greet.toml": GREET})
    built = library("new/specs")
    assert (built.status, built.stderr) == (0, "")
    files = read_files(OUT)
    assert len(files) <= 20
    assert sum(data.count(b"\n") for data in files.values()) <= 2_200
    assert all(path.endswith((".py", "manifest")) for path in files)
    code = (
        "from shop.prompts import greet; print(greet(name='Ada').to_openai(model='m'))"
    )
    assert "Say hello to Ada." in python("-S", "-c", code)


@pytest.mark.parametrize("out", ["src/llm", "src/a/b/c/_Texts", "src/shop/提示"])
def test_any_name_and_depth(app, out):
    assert library(out=out).status == 0
    name = out.removeprefix("src/").replace("/", ".")
    code = f"from {name} import joke; assert joke().text == 'Tell a joke.'"
    python("-S", "-c", code)


def test_its_prompts_are_those_of_the_package(app):
    specs = REPOSITORY / "specs/dev-assistant"
    assert library(specs).status == 0
    ours = read_files(f"{OUT}/prompts")
    theirs = read_files(build(app, specs).project / "src/dev_assistant/prompts")
    assert {p: data.replace(LEAVE_ALONE, b"") for p, data in ours.items()} == theirs


def test_versions_by_name_are_those_of_the_package(app):
    package = build(app, CASES / "routing/specs")
    assert library(CASES / "routing/specs").status == 0
    index = json.loads((package.project / "src/routing/catalog.json").read_text())
    pins = ["0", "0.9", "0.9.0", "1", "1.0", "1.0.0", "2", "latest", "stable"]
    names = ["answer", "other", *index["aliases"], *(f"answer@{pin}" for pin in pins)]
    code = (
        "from {} import PROMPTS as P\n"
        f"print([*P], len(P), [n in P and P[n].__name__ for n in {names}])"
    )
    theirs = python("-c", code.format("routing"), **package.environment())
    assert python("-c", code.format("shop.prompts")) == theirs
    assert "answer_v0_9_0" in theirs and "False" in theirs
    code = "from shop.prompts import PROMPTS\ntry: PROMPTS['answer@2']\n"
    assert "answer@1.0" in python("-c", code + "except KeyError as error: print(error)")


@pytest.mark.slow
def test_context_and_experiments(app):
    built = library(CASES / "routing/specs")
    assert "your application needs platformdirs>=4, sqlalchemy>=2.0" in built.stderr
    code = """
from shop import prompts
print(prompts.answer(subject="Why?", variant="polite").text)
prompts.configure(context={"tier": "free"}, store="sqlite:///trial.db")
result = prompts.answer(subject="Why?", subject_="ada")
assert "Cite" not in result.text and prompts.answer_v0_9_0().deprecated
prompts.record_feedback(result.exposure, satisfaction=5)
"""
    printed = python("-c", code, ROUTING_CONTEXT_TIER="pro")
    assert printed.startswith("Please answer this: Why? Cite sources.")
    report = promptc("report", CASES / "routing/specs", "--store", "sqlite:///trial.db")
    assert "polite" in report.stdout and "5.0" in report.stdout, report


def test_resources_providers_and_assets(app):
    built = library(CASES / "resources/specs")
    assert "assets/" in built.stderr
    asset = "assets/dot.png"
    assert read_files(OUT)[asset] == (CASES / "resources/specs" / asset).read_bytes()
    code = """
from shop import prompts
prompts.configure(roots={"notes": "."})
print(prompts.show(name="Ada").text)
"""
    printed = python("-S", "-c", code)
    assert all(text in printed for text in ("Measure twice.", "Hello, Ada.", "0 1 4"))


def test_output_and_an_internal_prompt(app):
    assert library(REPOSITORY / "specs/invoices").status == 0
    code = """
from shop.prompts import read_text
print(read_text(text="x").parse('{"vendor": "Acme", "total": 3, "currency": "EUR"}'))
"""
    assert "'vendor': 'Acme'" in python("-c", code)


def test_prompts_may_have_the_names_that_it_uses(app):
    names = ["Result", "Model", "PROMPTS", "abc", "dict", "len", "iter"]
    prompts = [{"name": name, "template": name} for name in names]
    write_files("names", {"p.json": json.dumps({"prompts": prompts})})
    assert library("names").status == 0
    code = (
        "from shop.prompts import PROMPTS as P; print(*(f().text for f in P.values()))"
    )
    assert sorted(python("-c", code).split()) == sorted(names)


def test_check_follows_the_specs_and_own_files_stay(app):
    own = {"helpers.py": "x = 1\n", "prompts/notes.txt": "mine"}
    write_files(OUT, own)
    assert library("--check").status == 1
    assert read_files(OUT).keys() == own.keys()
    assert library().stdout.startswith(f"{OUT}: 2 prompts, ")
    assert library("--check").status == 0
    assert library().stdout == f"{OUT}: 2 prompts, up to date\n"
    write_files("specs", {"p.toml": GREET})
    drift = library("--check")
    assert drift.status == 1 and f"stale: {OUT}/prompts/joke.py" in drift.stdout
    assert "run `promptc build --library`" in drift.stdout
    assert library("--prune").status == 0
    files = read_files(OUT)
    assert "prompts/joke.py" not in files
    assert {path: files[path].decode() for path in own} == own


@pytest.mark.parametrize("options", [[], ["--prune"]])
def test_a_package_of_the_user_s_is_not_overwritten(app, options):
    before = read_files("src")
    refused = library(*options, out="src/shop")
    assert refused.status == 1
    assert "did not generate src/shop/__init__.py" in refused.stderr
    assert read_files("src") == before


def test_an_edit_by_hand_is_not_lost(app):
    assert library().status == 0
    write_files(OUT, {"prompts/joke.py": "mine = 1\n"})
    before = read_files("src")
    assert "edited by hand" in library().stderr
    assert read_files("src") == before


def test_several_servers_go_one_at_a_time(app):
    for name, spec in {"one": GREET, "two": JOKE}.items():
        write_files("many", {f"{name}/p.toml": f'[server]\nname = "{name}"\n{spec}'})
    refused = library("many")
    assert refused.status == 2 and "give --server with one or two" in refused.stderr
    assert library("many", "--server", "one").status == 0
    assert "belongs to the server one" in library("many", "--server", "two").stderr
    assert library("many", "--server", "two", out="src/shop/jokes").status == 0
    python("-c", "from shop.prompts import greet; from shop.jokes import joke")


@pytest.mark.parametrize(
    "arguments, problem",
    [
        (["--library"], "--library needs --out"),
        (["--library", "--out", "src/my-prompts"], "cannot import a folder named"),
        (["--library", "--out", "src/class"], "cannot import a folder named"),
        (["--library", "--out", "src/shop/cart"], "would hide the module cart.py"),
        (["--library", "--out", OUT, "--skills"], "not allowed with"),
    ],
)
def test_a_wrong_call_writes_nothing(app, arguments, problem):
    write_files("src/shop", {"cart.py": ""})
    before = read_files(app)
    refused = promptc("build", *arguments)
    assert refused.status == 2 and problem in refused.stderr
    assert read_files(app) == before


@pytest.mark.slow
def test_it_passes_the_application_s_checkers(app):
    for case in CASES.iterdir():
        out = f"src/shop/{case.name.replace('-', '_')}"
        assert library(case / "specs", out=out).status == 0
    use = "from shop.plain import PROMPTS, greet\n\ngreet(name=1)  # type: ignore[arg-type]\n"
    write_files("src", {"use.py": f"{use}text: str = PROMPTS['joke']().text\n"})
    python("-m", "mypy", "--strict", "src")
    generated = [str(folder) for folder in (app / "src/shop").glob("*/")]
    python("-m", "ruff", "check", "--select=ALL", *generated)
    python("-m", "ruff", "format", "--check", "--line-length=120", *generated)
    python("-m", "black", "--check", "--line-length=70", "src/shop/plain")
    # It is also clean without the lines that exempt it.
    plain = read_files("src/shop/plain")
    write_files("bare", {p: d.replace(LEAVE_ALONE, b"") for p, d in plain.items()})
    python("-m", "black", "--check", "bare")
    python("-m", "ruff", "check", "--select=E4,E7,E9,F", "bare")
