"""Valid specs, broken at random: nothing crashes, and each fix does what it says."""

import json
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest
import tomli_w
import yaml

from promptc.assist.edits import edited_files
from promptc.assist.fixes import apply_safe_fixes
from promptc.base.files import Memory
from promptc.base.printing import format_json, format_text
from promptc.workspace.pipeline import Workspace

ROOT = Path("/specs").absolute()
ROUNDS = int(os.getenv("BROKEN_ROUNDS", "50"))

TEXT = """Café 😀 "quoted", it's C:\\temp, on {{ subject | upper }}:
  {% if depth == "thorough" and reader.language != 'x' %}
    Count\tto {{ amount }}, for {{ reader.language | replace("a", 'b') }} and long enough to fold.
  {% endif %}
{% for label in labels %}{{ label.strip() }}{% endfor +%}
{% if amount is even %}{% include "signature" %}{% endif +%}
{{ context.audience }} {{ manner }} {{ slots.closing }}
"""
VALUES = {"subject": "a", "amount": 1, "labels": ["a"], "reader": {"language": "a"}}
PROMPT = {
    "description": "Reviews a change",
    "version": "1.2.0",
    "tags": ["review"],
    "internal": False,
    "model": {"name": "small", "max_tokens": 200},
    "arguments": [
        {"name": "subject", "max_length": 80},
        {"name": "amount", "type": "integer", "min": 1},
        {"name": "labels", "type": "array"},
        {"name": "reader", "type": "object", "fields": [{"name": "language"}]},
        {"name": "depth", "choices": ["quick", "thorough"], "default": "thorough"},
        "manner",
    ],
    "modifiers": [{"action": "insert", "position": "closing", "content": "Thanks"}],
    "variants": [{"name": "control"}, {"name": "friendly"}],
    "tests": [{"name": "one", "variant": "control", "arguments": VALUES}],
}
SHARED = {
    "server": {"name": "desk", "tools": True},
    "partials": {"signature": "Yours, {{ subject }}"},
    "arguments": [{"name": "manner", "default": "warm"}],
    "context": [{"name": "audience", "default": "all"}],
    "resources": [{"name": "guide", "uri": "docs://handbook", "file": "handbook.txt"}],
}
COMPARISON = {"field": "reader.language", "operator": "contains", "value": "n"}
EMBED = {"role": "assistant", "resource": "docs://handbook", "when": COMPARISON}
WHOLE = PROMPT | {"messages": [{"role": "system", "text": TEXT}, EMBED]}
JUNK = [
    *"\"'\\{}[],:=#-%|\n\t “é",
    *(
        "{{",
        "}}",
        "{%",
        "%}",
        "{#",
        "\\d",
        "\\n",
        "\\b",
        '\\"',
        ": ",
        " #1",
        "True",
        "s",
    ),
    *("=== user\n", "=== sytem\n", "---\n", "{% if amount %}\n", "&a ", "*a", "\r"),
]


def markdown(keys, body="", style=None):
    class Dumper(yaml.SafeDumper):
        pass

    def text(dumper, value):
        own = style if "\n" in value else None
        # A block would be written in quotes for these.
        value = (
            value.replace("\t", " ").replace("😀", "") if own in ("|", ">") else value
        )
        return dumper.represent_scalar("tag:yaml.org,2002:str", value, own)

    Dumper.add_representer(str, text)
    front = yaml.dump(keys, Dumper=Dumper, allow_unicode=style != '"', width=50)
    return {"review.prompt.md": f"---\n{front}---\n{body}"}


def table(prompt):
    return {"prompts": [{"name": "review", **prompt}]}


LITERAL = tomli_w.dumps(table(PROMPT | {"template": "@"}))
SPELLINGS = {
    "toml": {"review.toml": tomli_w.dumps(table(WHOLE))},
    "toml-literal": {"review.toml": LITERAL.replace('"@"', f"'''\n{TEXT}'''")},
    "json": {"review.json": json.dumps(table(WHOLE), indent=1)},
    "markdown": markdown(PROMPT, f"=== system when amount > 1\n{TEXT}\n=== user\nGo\n"),
    "yaml-block": markdown(WHOLE, style="|"),
    "yaml-folded": markdown(WHOLE, style=">"),
    "yaml-single": markdown(WHOLE, style="'"),
    "yaml-double": markdown(WHOLE, style='"'),
    "file": markdown(PROMPT | {"template_file": "wording.j2"}) | {"wording.j2": TEXT},
}


def project(spelling, chance):
    texts = SPELLINGS[spelling] | {"server.toml": tomli_w.dumps(SHARED)}
    bom, line_end = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n"])
    return {
        str(ROOT / name): bom + text.replace("\n", line_end)
        for name, text in (texts | {"handbook.txt": "Be kind"}).items()
    }


def misspell(text, chance):
    word = chance.choice(list(re.finditer(r"(?<![\\a-z])[a-z]{4,}", text)))
    at = chance.randrange(word.start(), word.end() - 1)
    a, b = text[at : at + 2]
    return text[:at] + chance.choice([b + a, b, a + a + b]) + text[at + 2 :]


def requote(text, chance):
    value = chance.choice(list(re.finditer(r'"[\w .]+"|\b\w+\b|\+%}|\[.*]', text)))
    old = value[0]
    new = chance.choice([old.strip('"[]+'), f'"{old}"', f"“{old[1:-1]}”", old.title()])
    return text[: value.start()] + new + text[value.end() :]


def scramble(text, chance):
    at = chance.randrange(len(text))
    return (
        text[:at] + chance.choice([*JUNK, ""]) + text[at + chance.choice([0, 1, 9]) :]
    )


def broken(files, damage, chance):
    path = chance.choice([path for path in files if not path.endswith(".txt")])
    return files | {path: damage(files[path], chance)}


def analysed(files):
    return Workspace(ROOT).analyse(Memory(files))


def named(found):
    """A parser's words for two mistakes can be the same, so its position counts too."""
    where = found.place.offsets[0] if found.code == "syntax" else None
    return found.place.source.name, found.code, found.message, where


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_offered_fix_removes_its_diagnostic(spelling):
    chance, mended = random.Random(spelling), Counter()
    for _ in range(ROUNDS):
        files = project(spelling, chance)
        for damage in chance.choices(
            [misspell, requote, scramble], k=chance.randint(1, 3)
        ):
            files = broken(files, damage, chance)
        analysis = analysed(files)
        json.loads(format_json(analysis.diagnostics))
        before = Counter(map(named, analysis.diagnostics))
        for found in analysis.diagnostics:
            start, end = found.place.range
            assert found.hint and (1, 1) <= start <= end
            for fix in found.fixes:
                after = analysed(files | edited_files(fix.edits, analysis.files))
                told = (
                    format_text(found),
                    fix.title,
                    *map(format_text, after.diagnostics),
                )
                left = Counter(map(named, after.diagnostics))
                assert left[named(found)] < before[named(found)], "\n".join(told)
                # It would also be gone if the file no longer parsed.
                assert after.complete >= analysis.complete, "\n".join(told)
                mended[found.code] += 1
    assert mended.keys() >= {"unknown-key", "unknown-name"} and len(mended) > 4


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_safe_fixes_give_back_the_bytes_from_before_a_typo(spelling):
    chance, restored = random.Random(spelling), 0
    for _ in range(ROUNDS):
        files = project(spelling, chance)
        assert not analysed(files).diagnostics
        typed = broken(files, misspell, chance)
        fixed = apply_safe_fixes(Workspace(ROOT), files=Memory(typed))
        result = typed | {path: data.decode() for path, data in fixed.after.items()}
        if result == files:
            restored += typed != files
        elif fixed.after:
            # The typo was in a declaration, which its uses now follow.
            (word,) = words(typed) - words(files)
            assert words(result) - words(files) == {word}
            assert all(word in found.fixes[0].title for found in fixed.diagnostics)
    assert restored > ROUNDS / 4


def words(files):
    return {word for text in files.values() for word in re.findall("[a-z]+", text)}
