"""The emitter writes black's style, and black runs only where a line did not fit."""

import json
import os
import random

import pytest

from oracle.fuzz import run_batch
from oracle.surface import changed_by_black
from promptc.targets.python.parts import emit_part
from promptc.workspace.pipeline import analyse
from support import REPOSITORY, promptc, write_files

WORDS = ["a", "It's", '"', '"""', "\\", "\n", " \n", "\n  ", "提示词", "é", "\x1b", "#"]
WORDS += ['x = "y"', "w" * 23, "\t", "\u3000", ">>>", "'''"]
FIELDS = ["{{ v }}", "{{ v | upper }}", "{% raw %}{{% endraw %}{{ v ~ 'a' }}"]
FIELDS += ["{{ v.split() | join('\\n') }}", "{{ v.strip('a') }}"]
CUTS = ["1:", ":-1", "::2", "v | length - 1:", ":v | length", "v | length::-1"]
CUTS += ["::v | length", "1:v | length:2", ":v | length:2", "-(v | length):"]


def random_prompt(chance, number):
    def text(extra=()):
        words = [*chance.sample([*WORDS, *extra], 2), "word", "word"]
        count = chance.choice([1, 3, chance.randint(8, 25)])
        return chance.choice(["", "", '"']) + " ".join(chance.choices(words, k=count))

    def name(start):
        return start + "n" * chance.choice([0, 0, 0, 8, 20, 45])

    def argument(start, depth=0):
        choices = [name(f"c{index}") for index in range(chance.randint(1, 6))]
        kinds = [
            {"default": f"x{text()}x"},
            {"choices": choices, "required": chance.random() < 0.5},
            {"choices": choices, "default": choices[0]},
            {"type": "array", "default": choices},
            {"type": "array", "items": {"choices": choices}, "default": choices[:2]},
            {"type": "array", "items": {"choices": choices}, "required": False},
        ]
        if not depth:
            fields = [argument(f"f{index}", 1) for index in range(2)]
            kinds += [{"type": "object", "fields": fields, "required": False}]
        return {
            "name": name(start),
            "description": f"{text()}.",
            **chance.choice(kinds),
        }

    body = f"{text(FIELDS)} ."
    shapes = [
        {"template": body},
        {"template": f"{{% if v %}}{body}{{% endif %}}.{text(FIELDS)}"},
        {"template": f"{{% macro m(v) %}}{body}{{% endmacro %}}{{{{ m(v) }}}}"},
        {"template": f"{{% set x = v[{chance.choice(CUTS)}] %}}{{{{ x }}}}"},
        {"messages": [{"text": body}, {"text": "{{ v }}"}]},
    ]
    others = [argument(f"a{index}") for index in range(chance.choice([0, 1, 2, 6]))]
    return {
        "name": name(f"p{number}"),
        "description": text(),
        "arguments": [{"name": "v"}, *others],
        **chance.choice(shapes),
    }


def needing_black(folder):
    """For each prompt in the folder, whether it has a line that did not fit."""
    families = [f for server in analyse(folder).servers for f in server.families]
    return [bool(emit_part(family)["unformatted"]) for family in families]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.getenv("FORMAT_SEEDS", "1"))))
def test_black_changes_no_module_whatever_its_words_and_names(tmp_path, seed):
    chance = random.Random(seed)
    prompts = [random_prompt(chance, number) for number in range(200)]
    write_files(tmp_path, {"p.json": json.dumps({"prompts": prompts})})
    assert not (diffs := changed_by_black(tmp_path)), "\n".join(diffs[:5])
    assert 0 < sum(needing_black(tmp_path)) < len(prompts) / 3


@pytest.mark.slow
def test_black_changes_no_module_whatever_its_logic():
    assert run_batch(0, 0, with_black=True).misformatted == []


def test_the_examples_need_no_black():
    assert set(needing_black(REPOSITORY / "specs")) == {False}


def test_quotes_beside_a_field_with_quotes_stay_valid(tmp_path):
    """black would respell this f-string into one that Python cannot read."""
    template = "{{ '{' }}{{ v.strip('a') }}{{ '}' }} \"one\" \"two\""
    prompt = {"name": "p", "arguments": [{"name": "v"}], "template": template}
    write_files(tmp_path / "specs", {"p.json": json.dumps({"prompts": [prompt]})})
    assert changed_by_black(tmp_path / "specs") == []
    rendered = promptc("render", tmp_path / "specs", "p", "v=abba")
    assert '{bb} "one" "two"' in rendered.stdout
