"""`init`, `render`, `list`, `schema` and `convert`."""

import json
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from promptc.spec.discovery import spec_paths
from support import REPOSITORY, build, promptc, read_files, write_files


@pytest.mark.parametrize("file_format", ["toml", "json"])
def test_init_makes_a_project_that_passes(tmp_path, file_format):
    made = promptc("init", "new", "--name=team", "--format", file_format, cwd=tmp_path)
    assert made.status == 0
    project = tmp_path / "new"
    assert list(read_files(project)) == [
        "promptc.schema.json",
        f"specs/server.{file_format}",
        "specs/snapshots/team/code_review@1.0.0/division.golden",
    ]
    assert (
        "../promptc.schema.json"
        in (project / f"specs/server.{file_format}").read_text()
    )
    assert promptc("check", "--strict", cwd=project).status == 0
    assert promptc("test", "--coverage", cwd=project).status == 0


@pytest.mark.parametrize(
    "existing", ["promptc.schema.json", "specs/mine.json", "specs", "specs/snapshots"]
)
def test_init_writes_nothing_if_anything_is_in_its_way(tmp_path, existing):
    write_files(tmp_path, {existing: "Mine"})
    outcome = promptc("init", cwd=tmp_path)
    assert outcome.status == 1
    assert f"{existing} exists already" in outcome.stderr
    assert read_files(tmp_path) == {existing: b"Mine"}


@pytest.mark.parametrize("name", ["json", 'a"\nb', "", "\udcff"])
def test_init_refuses_a_name_that_would_not_build(tmp_path, name):
    outcome = promptc("init", "--name", name, cwd=tmp_path)
    assert (outcome.status, "--name" in outcome.stderr) == (2, True)
    assert read_files(tmp_path) == {}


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


def test_render_reads_files(everything):
    write_files(everything, {"a.py": "\ufeffé\r\nb"})
    assert render(everything, "review@1.0.0", "code=@a.py").stdout == "Review é\nb\n"
    assert render(everything, "review@1.0.0", "code=@@a.py").stdout == "Review @a.py\n"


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


def test_list_shows_categories_and_history(everything):
    assert promptc("list", "--tag", "CODE", cwd=everything).stdout == (
        "everything 0.1.0\n\n"
        "  greet() 1.0.0 #code\n\n"
        "Development:\n"
        "  review(code, [topics], [quick]) 2.0.0 #code #python\n"
        "    Review code\n"
        "    @2.0.0 (current, @stable) Adds topics\n"
        "    @1.0.0 2026-01-31 (deprecated: Use 2.)\n"
    )


@pytest.mark.parametrize(
    "options, names",
    [
        (["--category=development"], ["review"]),
        (["--tag=code", "--tag=python"], ["review"]),
        (["--tag=none"], []),
    ],
)
def test_list_json(everything, options, names):
    rows = json.loads(promptc("list", "--json", *options, cwd=everything).stdout)
    assert [row["name"] for row in rows] == names
    for row in rows:
        assert [each["version"] for each in row["versions"]] == ["2.0.0", "1.0.0"]
        assert [each["required"] for each in row["arguments"]] == [True, False, False]


@pytest.fixture(scope="module")
def schema():
    return json.loads(promptc("schema").stdout)


def test_the_schema_describes_every_key(schema):
    Draft202012Validator.check_schema(schema)
    for table in (schema, *schema["$defs"].values()):
        assert all(key.get("description") for key in table["properties"].values())


def test_the_schema_accepts_real_specs(schema, everything):
    for file in (*spec_paths(REPOSITORY / "specs"), everything / "specs/server.toml"):
        is_json = file.suffix == ".json"
        text = file.read_bytes() if is_json else promptc("convert", file).stdout
        Draft202012Validator(schema).validate(json.loads(text))


@pytest.mark.parametrize(
    "keys",
    [
        {"tempalte": "x"},
        {"name": "a b"},
        {"arguments": [{"name": "a", "type": "text"}]},
        {"variants": [{"name": "a", "weight": -1}]},
    ],
)
def test_the_schema_refuses_mistakes(schema, keys):
    validator = Draft202012Validator(schema)
    assert validator.is_valid({"prompts": [{"name": "p"}]})
    assert not validator.is_valid({"prompts": [{"name": "p", **keys}]})


def test_a_converted_spec_compiles_to_the_same_code(everything):
    def code():
        files = read_files(build(everything, specs).project)
        return {
            n: data.replace(b"server.json", b"server.toml") for n, data in files.items()
        }

    specs = everything / "specs"
    original = code()
    for old, new in (("server.toml", "server.json"), ("server.json", "server.toml")):
        assert promptc("convert", old, "--out", new, cwd=specs).status == 0
        (specs / old).unlink()
        assert code() == original


TEXT = st.text(st.sampled_from("\"'\\\r\n\t\x7f") | st.characters(codec="utf-8"))
SCALARS = TEXT | st.booleans() | st.integers() | st.floats(-1e300, 1e300)
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v) | st.dictionaries(TEXT, v), max_leaves=9
)


@given(st.dictionaries(TEXT, VALUES, max_size=3))
def test_json_survives_the_round_trip(tmp_path, keys):
    write_files(tmp_path, {"a.json": json.dumps(keys)})
    write_files(tmp_path, {"b.toml": promptc("convert", tmp_path / "a.json").stdout})
    assert json.loads(promptc("convert", tmp_path / "b.toml").stdout) == keys


def test_convert_carries_the_schema_hint_and_drops_null_keys(tmp_path):
    spec = {"$schema": "../s.json", "prompts": [{"template": "a\nb", "title": None}]}
    write_files(tmp_path, {"a.JSON": json.dumps(spec)})
    toml = promptc("convert", tmp_path / "a.JSON").stdout
    assert toml.startswith("#:schema ../s.json\n")
    assert '"""\na\nb"""' in toml
    assert tomllib.loads(toml) == {"prompts": [{"template": "a\nb"}]}
    write_files(tmp_path, {"b.toml": toml})
    assert '"$schema": "../s.json"' in promptc("convert", tmp_path / "b.toml").stdout


@pytest.mark.parametrize(
    "template, is_tidy", [("Hi", True), ("[\n  1,\n]", False), ("a\r\nb", False)]
)
def test_convert_tidies_arrays_but_never_a_template(tmp_path, template, is_tidy):
    arguments = [{"name": "a", "choices": ["x, ", "y"]}]
    spec = {"prompts": [{"template": template, "arguments": arguments}]}
    write_files(tmp_path, {"a.json": json.dumps(spec)})
    toml = promptc("convert", tmp_path / "a.json").stdout
    assert tomllib.loads(toml) == spec
    assert ('choices = ["x, ", "y"]' in toml) == is_tidy


@pytest.mark.parametrize(
    "files, options, status, message",
    [
        ({"a.toml": "x = "}, [], 1, "a.toml:1:"),
        ({"a.toml": "x = [inf]"}, [], 1, "x[0] is inf"),
        ({"a.json": '{"x": [null]}'}, [], 1, "x[0] is null"),
        ({"a.yaml": ""}, [], 2, "not a .toml or .json file"),
        ({"a.toml": ""}, ["--out", "b.toml"], 2, "must end in .json"),
        ({"a.toml": "", "b.json": "Mine"}, ["--out", "b.json"], 2, "exists already"),
    ],
)
def test_convert_refuses_and_loses_nothing(tmp_path, files, options, status, message):
    before = read_files(write_files(tmp_path, files))
    outcome = promptc("convert", next(iter(files)), *options, cwd=tmp_path)
    assert (outcome.status, outcome.stdout) == (status, "")
    assert message in outcome.stderr
    assert read_files(tmp_path) == before
