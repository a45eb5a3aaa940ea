"""A prompt's written-out check gives what its types' own checkers give."""

import json
import math
from random import Random

import pytest

from oracle.generator.types import declare, value_of
from promptc.runtime.core.errors import ArgumentError
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse
from support import write_files

ODD = [
    None,
    "",
    " ",
    True,
    1,
    1.0,
    math.nan,
    math.inf,
    [],
    (),
    {},
    "x" * 41,
    "top secret",
]


def spoiled(random, value):
    """The value with one part replaced, dropped or added."""
    if isinstance(value, dict) and random.random() < 0.8:
        key = random.choice([*value, "other"])
        return value | {key: spoiled(random, value.get(key))}
    if isinstance(value, list) and value and random.random() < 0.8:
        return [*value[1:], *[spoiled(random, value[0])] * random.choice([1, 30])]
    return random.choice(ODD)


def outcome(check, *values):
    try:
        return repr(check(*values))
    except ArgumentError as error:
        return error.problems


@pytest.mark.parametrize(
    "guards", [{}, {"max_input_length": 40, "deny_input": ["top"]}]
)
def test_python_values_are_checked_alike_with_and_without_it(tmp_path, guards):
    random = Random(1)
    declared = {f"p{n}": declare(random, "a") for n in range(150)}
    prompts = [
        {"name": name, "arguments": [argument], "template": "Hi"}
        for name, argument in declared.items()
    ]
    spec = json.dumps({"guards": guards, "prompts": prompts}, default=str)
    (server,) = analyse(write_files(tmp_path, {"s.json": spec})).checked
    accepted = refused = 0
    with load(server.whole()) as loaded:
        for name, argument in declared.items():
            prompt = loaded.catalog.find(name).prompt
            for _ in range(20):
                value = value_of(random, argument)
                value = spoiled(random, value) if random.random() < 0.5 else value
                expected = outcome(prompt._check_one, 0, [value])
                is_accepted = isinstance(expected, str)
                if is_accepted:
                    expected = f"({expected},)"
                assert outcome(prompt.check, value) == expected, (argument, value)
                accepted, refused = accepted + is_accepted, refused + (not is_accepted)
    assert min(accepted, refused) > 500
