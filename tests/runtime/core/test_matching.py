"""URI templates and `include` patterns, against the libraries that define them for us."""

import random

import pytest
from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from pathspec import GitIgnoreSpec

from promptc.base.diagnostics import Place, Source, SpecError
from promptc.check.resources import uri_variables
from promptc.runtime.core.resources.globs import globs
from promptc.runtime.core.resources.registry import ByStart
from promptc.runtime.core.resources.uris import UriPattern

TEXTS = ["", "", "/", "-", ".", "x", "/x/", ".md", "é", "?q=1", "#", "--", "NAME"]
VALUES = ["", "x", "x-y", "a/b", "a.b", "é", "%41", "a,b", "a b", "=", "x?", "&", "-"]


def template(rng):
    names, text = iter("abcdefgh"), "s://" + rng.choice(TEXTS)
    for _ in range(rng.randint(1, 4)):
        operator = rng.choice(["", "", "", *"+#./;?&"])
        listed = ",".join(next(names) for _ in range(rng.choice([1, 1, 2])))
        text += f"{{{operator}{listed}}}{rng.choice(TEXTS)}"
    return text


def test_uris_match_as_in_the_sdk():
    rng, matched, refused = random.Random(1), 0, 0
    for _ in range(3000):
        try:
            theirs = UriTemplate.parse(text := template(rng))
        except InvalidUriTemplate:
            continue
        ours = UriPattern(text)
        for _ in range(6):
            uri = theirs.expand({n: rng.choice(VALUES) for n in theirs.variable_names})
            if rng.random() < 0.5:
                at = rng.randint(0, len(uri))
                uri = (
                    uri[:at]
                    + rng.choice(TEXTS + VALUES)
                    + uri[at + rng.randint(0, 1) :]
                )
            if rng.random() < 0.2:
                uri = uri.replace("é", "%C3%A9")
            values = theirs.match(uri)
            assert ours.match(uri) == values, (text, uri)
            matched += values is not None
            refused += values is None
    assert min(matched, refused) > 2000


def test_templates_are_valid_as_in_the_sdk():
    rng, valid = random.Random(3), 0
    pieces = [*TEXTS, "{a}", "{b}", "{c}/", "{+a}", "{+d}", "{?e,f}", "{?a}", *"{}"]
    for _ in range(4000):
        text = "s://" + "".join(rng.choices([*pieces, "{é}"], k=rng.randint(1, 5)))
        place = Place(Source("", text))
        try:
            theirs = UriTemplate.parse(text)
        except InvalidUriTemplate:
            with pytest.raises(SpecError):
                uri_variables(text, place)
            continue
        expected = theirs.variable_names, theirs.query_variable_names
        assert uri_variables(text, place) == expected, text
        valid += bool(expected[0])
    assert valid > 1000


def test_the_index_finds_each_template_that_matches_the_most_specific_first():
    rng, matched = random.Random(4), 0
    starts = ["s://" + "".join(rng.choices(TEXTS, k=2)) for _ in range(40)]
    patterns = [UriPattern(f"{start}{{+a}}") for start in starts]
    index = ByStart([pattern.starts for pattern in patterns])
    ordered = sorted(range(40), key=lambda n: -len(starts[n]))
    for _ in range(200):
        uri = "s://" + "".join(rng.choices([*TEXTS, "%C3%A9"], k=3))
        expected = [n for n in ordered if patterns[n].match(uri)]
        assert [n for n in index.indexes(uri) if patterns[n].match(uri)] == expected
        matched += len(expected) > 2
    assert matched > 20


def test_a_long_uri_that_nearly_matches_takes_one_pass():
    pattern = UriPattern("s://{a}-{b}-{c}-{d}-{e}.md")
    assert pattern.match("s://" + "-" * 60_000 + "/.md") is None
    assert pattern.match("s://" + "-" * 70_000 + ".md") is None


STEPS = [
    "a",
    "B",
    "*",
    "**",
    "*.py",
    "?",
    "[ab]",
    "[!a]",
    "[^a]*",
    r"\*",
    r"\#a",
    "a*b",
]
NAMES = ["a", "b", "B", "ab", "x.py", "X.PY", "*", "#a", "a b", "é"]


def admitted(patterns, path):
    included = GitIgnoreSpec.from_lines(p for p in patterns if p[0] != "!")
    excluded = GitIgnoreSpec.from_lines(p[1:].lower() for p in patterns if p[0] == "!")
    is_wanted = path.endswith("/") or included.match_file(path)
    return is_wanted and not excluded.match_file(path.lower())


def test_patterns_match_as_in_pathspec():
    rng, counts = random.Random(2), [0, 0]
    for _ in range(1500):
        patterns = [
            rng.choice(["", "", "!"])
            + rng.choice(["", "", "", "/", "#"])
            + "/".join(rng.choices(STEPS, k=rng.choice([1, 1, 2, 3])))
            + rng.choice(["", "", "/", " "])
            for _ in range(rng.randint(1, 3))
        ]
        ours = globs(*patterns)
        for _ in range(4):
            path = "/".join(rng.choices(NAMES, k=rng.randint(1, 4)))
            assert ours(path) == admitted(patterns, path), (patterns, path)
            counts[ours(path)] += 1
    assert min(counts) > 800


def test_a_folder_passes_unless_it_is_kept_out():
    admits = globs("*.py", "!secret/", "!/build/**")
    assert admits("docs/") and admits("src/build/")
    assert not any(map(admits, ["Secret/", "a/secret/b/", "build/", "build/a.py"]))


def test_a_stray_backslash_is_refused():
    with pytest.raises(ValueError, match="stray backslash"):
        globs("src\\")
