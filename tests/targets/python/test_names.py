"""`check` reports each name that Python cannot have, where it is written."""

import json
import re

import pytest

from support import build, promptc, write_files

HI = '[[prompts]]\nname = "hi"\ntemplate = "Hello"\n'


def findings(folder, spec):
    write_files(folder, {"specs/s.toml": spec})
    return json.loads(promptc("check", "--format", "json", cwd=folder).stdout)


@pytest.mark.parametrize(
    "name",
    ["python", "pip", "git", "Git", "python3.12", "pip3", "uv", "ls", "activate"],
)
def test_a_server_cannot_shadow_a_command(tmp_path, monkeypatch, name):
    monkeypatch.setenv("PATH", "")
    (found,) = findings(tmp_path, f'[server]\nname = "{name}"\n{HI}')
    assert (found["code"], found["line"], found["column"]) == ("invalid-name", 2, 8)
    assert promptc("build", cwd=tmp_path).status == 1
    assert promptc("init", "new", "--name", name, cwd=tmp_path).status == 2
    (offered,) = re.findall("'(.*)'", found["hint"])
    assert findings(tmp_path, f'[server]\nname = "{offered}"\n{HI}') == []


def test_the_commands_of_this_machine_do_not_matter(tmp_path, monkeypatch):
    (write_files(tmp_path, {"bin/demo": ""}) / "bin/demo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert findings(tmp_path, f'[server]\nname = "demo"\n{HI}') == []


@pytest.mark.parametrize("folder", ["git", "claude"])
def test_a_new_project_is_not_named_after_a_command(tmp_path, folder):
    assert promptc("init", tmp_path / folder).status == 0
    assert promptc("check", "--strict", cwd=tmp_path / folder).status == 0


PAIR = '{ name = "type" },\n{ name = "type_" }]\n'
RESOURCE = '[[resources]]\nuri = "docs://{0}"\ntext = ""\nname = "{0}"\n'


@pytest.mark.parametrize(
    "spec, line",
    [
        (f"{HI}arguments = [{PAIR}", 5),
        (
            f'{HI}arguments = [{{ name = "type" }},\n"type_"]\n[[arguments]]\nname = "type_"',
            5,
        ),
        (
            f'{HI}arguments = [{{ name = "a", type = "object", fields = [{PAIR[:-1]} }}]',
            5,
        ),
        (f"context = [{PAIR}{HI}", 2),
        (RESOURCE.format("type") + RESOURCE.format("type_"), 8),
        (HI.replace("hi", "type") + HI.replace("hi", "type_"), 5),
    ],
)
def test_two_names_that_become_one_identifier(tmp_path, spec, line):
    (found,) = [
        each for each in findings(tmp_path, spec) if each["severity"] == "error"
    ]
    assert "'type' and 'type_' both become 'type_'" in found["message"]
    assert found["line"] == line


def test_a_template_may_spell_an_argument_as_its_parameter(tmp_path):
    spec = (
        HI.replace("Hello", "{{ class }}{{ class_ }}") + 'arguments = [{name="class"}]'
    )
    with build(tmp_path, spec).imported() as package:
        assert package.hi(class_="a").text == "aa"


def test_objects_whose_classes_would_have_one_name_keep_their_own(tmp_path):
    objects = [
        f'{{ name = "{name}", type = "object", fields = [{{ name = "{field}" }}] }}'
        for name, field in [("a-b", "x"), ("aB", "y")]
    ]
    with build(
        tmp_path, f"{HI}arguments = [{', '.join(objects)}]"
    ).imported() as package:
        hints = package.hi.__annotations__
        classes = [hints[parameter].__args__[0] for parameter in ("a_b", "aB")]
        assert [list(each.__annotations__) for each in classes] == [["x"], ["y"]]
