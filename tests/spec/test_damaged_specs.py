"""However a spec is damaged, the result is a package that loads, or clear errors."""

import copy
import json
import random
import shutil
import tomllib
from pathlib import Path

import pytest

from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse

GOLDEN = Path(__file__).parent.parent / "golden" / "code"
CASES = ["types", "routing", "resources", "statements"]
JUNK = [
    *(
        None,
        True,
        0,
        -1,
        2.5,
        10**30,
        float("inf"),
        "",
        " ",
        "x",
        "é",
        "{{",
        "a\0b",
        "-",
    ),
    *(
        "context",
        "slots",
        "class",
        "..",
        "1.0.0",
        "array",
        "object",
        "insert",
        "a://{b}",
    ),
    *(
        [],
        [1],
        [[]],
        ["x"],
        [None],
        [{}],
        {},
        {"name": "x"},
        {"str": 1},
        {"type": "object"},
    ),
]


def slots(value):
    """Each container in some data, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def damage(data, random):
    for _ in range(random.randint(1, 3)):
        (holder, key), (donor, other) = random.choices(list(slots(data)), k=2)
        value = copy.deepcopy(random.choice([random.choice(JUNK), donor[other]]))
        action = random.choice(["replace", "replace", "remove", "add"])
        if action == "remove" and holder is not data:
            del holder[key]
        elif action == "add" and isinstance(holder, dict):
            holder[str(other)] = value
        elif action == "add":
            holder.append(value)
        else:
            holder[key] = value


def survives(case, folder, seed):
    """Whether the damaged spec still compiles."""
    data = tomllib.loads((GOLDEN / case / "specs/server.toml").read_text("utf-8"))
    damage(data, random.Random(seed))
    spec = folder / "damaged.json"
    spec.write_text(json.dumps(data, default=str))
    analysis = analyse(spec)
    for found in analysis.diagnostics:
        assert found.hint and found.place.span.line >= 1
        assert "Input should" not in found.message
    for server in analysis.servers:
        with load(server) as loaded:
            for prompt in server.prompts:
                entry = loaded.catalog.find(prompt.name, prompt.version)
                assert list(entry.parameters) == [a.name for a in prompt.arguments]
    return not analysis.failed


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_damaged_spec_never_crashes_the_compiler(case, tmp_path):
    folder = Path(shutil.copytree(GOLDEN / case / "specs", tmp_path / "specs"))
    assert {survives(case, folder, seed) for seed in range(100)} == {True, False}
