"""Hints among many names."""

import random

from promptc.runtime.core.errors import closest

WORDS = ["review", "code", "explain", "error", "write", "test", "plan", "fix", "sql"]


def test_a_slip_is_recognised_among_thousands_of_names():
    chance = random.Random(0)
    names = sorted({"_".join(chance.choices(WORDS, k=4)) for _ in range(3000)})
    for name in chance.sample(names, 20):
        at = chance.randrange(len(name))
        assert closest(f"{name[:at]}z{name[at:]}".upper(), names) == name
    assert closest("何", names) is None
