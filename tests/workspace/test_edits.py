"""After any edit, a workspace that remembers gives what a cold build gives."""

import functools
import os
import random
from pathlib import Path

import pytest

from promptc.base.failure import WrongCall
from promptc.base.printing import format_json, format_text
from promptc.targets.python.parts import preview_part
from promptc.tools.build import formatting
from promptc.tools.build.packages import packages
from promptc.workspace.cache import Cache
from promptc.workspace.pipeline import Workspace

# Each <sound|choices!wrong|choices> is edited alone. Most are of one length.
FILES = {
    "server.toml": """<|# moves every line\n>
[server]
name = "<shop|mall!json>"
list_versions = <true |false>
<||instructions = "Be kind"!oops = 1|[[>
[guards]
deny_input = ["<aaa|bbb!   >"]
[[context]]
name = "tier"
default = "<free|paid>"
[[context]]
name = "buyer"
type = "object"
required = false
fields = ["mood"]
""",
    "shared.toml": """<|# moves every line\n>
[partials]
sign = "<Bye|Ciao {% include 'inner' %}|{% include 'assets/b.md' %}!{{ typo }}|{{ \\u0074onne }}|{% if>"
inner = "<one|two>"
<|"assets/a.md" = "A partial hides the file"|spare = "x"!sign2 = 1>
[[arguments]]
name = "tone"
default = "<warm|cold>"
<|max_length = 9!min = 1>
[[arguments]]
name = "who"
type = "object"
fields = ["tone"]
[[arguments]]
name = "mood"
choices = ["<up|on>", "down"]
[[prompts]]
name = "beside_shared"
template = "<Hello|Hallo>"
""",
    "resources.toml": """
[[resources]]
name = "guide"
uri = "docs://guide<!s>"
file = "assets/<guide|other>.txt"
[[resources]]
name = "clock"
uri = "time://now"
provider = "assets/clock.py:now"
""",
    "one.toml": """<|# moves every line\n>
[[prompts]]
name = "<greet|salut|sell!Ask|ask>"
version = "<1.1.0|3.0.0!1>"
description = "<Greets|Waves!>"
arguments = ["tone"<|, { name = "unused", default = "" }!, "tune">]
template = '''<Hi|Yo|It's "so"|A much longer line of text, which goes on and on, and \
will not fit where the other did> {{ tone }} {% include "sign" %}'''
<|tests = [{ name = "case" }]!tests = [{ name = "c", variant = "x" }]|titel = "T"|= =>
[[prompts]]
name = "ask"
arguments = ["who"]
template = "<{{ who.tone }}|{{ context.tier }} {{ who.tone }}>"
""",
    "more/two.toml": """
[[prompts]]
name = "sell"
version = "2.0.0"
<|deprecated = true|labels = ["beta"]>
template_file = "<../assets/a|../assets/b|leaf.prompt!../assets/c>.md"
[[prompts]]
name = "split"
variants = [{ name = "a" }, { name = "b", template = "<B|C>" }]
messages = [{ resource = "docs://guide" }, { text = "<Read|Skim>" }]
""",
    "three.json": """<| >{"prompts": [{"name": "show", "messages": [
  {"image": "<assets/dot.png|assets/dot.svg|dot.png!assets/Dot.png>"},
  {"image": "assets/dot.png"}, {"text": "{% include 'assets/a.md' %}"}]}<!, 5>]}
""",
    "chat.prompt.md": """<|\n>---
<|name: talk|# moves every line!name: greet|titel: T|tags: [>
arguments: [tone, { name: n, <type: integer, |>default: 00<7|8> }]
<---!>
=== <system|user!sytem>
<Be|Sound> {{ tone }}.<|\n{% include 'part.prompt.md' %}!{{ nope }}|{{ tnoe }}>

=== user <|when n!when nope>
{{ n }}
""",
    # A prompt while nothing names it.
    "part.prompt.md": "<Part|Bit|{% include 'more/leaf.prompt.md' %}!{% if>",
    "more/leaf.prompt.md": "<Leaf|Twig!\0>",
    "assets/a.md": "<Alpha|{% include '../part.prompt.md' %}|{% include 'inner' %}!{{ x }}|{{ x | uppr }}>",
    "assets/b.md": "<Beta|Zeta!\0>",
    "assets/guide.txt": "<Guide|Rules|Two\r\nlines>",
    "assets/other.txt": "<Other|Extra>",
    "assets/dot.png": "\0<PNG|png>",
    "assets/Dot.png": "\0big",
    "assets/dot.svg": "svg<\n|\r\n>",
    "dot.png": "\0beside",
    "assets/clock.py": "import helpers\ndef now() -> str: return '<1|2>'<!\ndef>",
    "snapshots/shop/ask@1.0.0/default.golden": "<old|new>",
}
# These come and go.
SPARE = {
    "assets/c.md": "Found",
    "assets/helpers.py": "",
    "a_first.toml": '[[prompts]]\nname = "sell"\nversion = "0.1.0"\ntemplate = "Old"',
    "sell.prompt.md": "---\nversion: 4.0.0\n---\nNew",
    "more/server.toml": '[server]\nname = "annex"',
    "more/.promptc-manifest": "",
    "sign": "A file that a partial hides",
}


class Project:
    def __init__(self, folder, chance):
        self.folder, self.chance, self.on_disk = folder, chance, {}
        self.texts, self.choices = {}, {}
        for name, text in FILES.items():
            first, *rest = text.split("<")
            self.texts[name] = [first]
            for piece in rest:
                choices, after = piece.split(">", 1)
                sound, _, wrong = choices.partition("!")
                self.choices[name, len(self.texts[name])] = sound, wrong
                self.texts[name] += [sound.split("|")[0], after]
        self.texts |= {name: [text] for name, text in SPARE.items()}
        self.paths = {name: name for name in FILES}

    def edit(self):
        """Makes an edit, and returns how to undo it."""
        texts = {name: list(pieces) for name, pieces in self.texts.items()}
        paths, roll = dict(self.paths), self.chance.random()
        name = self.chance.choice(list(self.texts))
        if roll < 0.8:
            name, index = self.chance.choice(list(self.choices))
            sound, wrong = self.choices[name, index]
            choices = (wrong if wrong and roll < 0.3 else sound).split("|")
            others = [choice for choice in choices if choice != texts[name][index]]
            self.texts[name][index] = self.chance.choice(others or choices)
        elif name in self.paths and roll < 0.88:
            self.paths[name] = str(
                Path(name).with_stem(self.chance.choice("amz") + Path(name).stem)
            )
        elif self.paths.pop(name, None) is None:
            self.paths[name] = name
        return lambda: vars(self).update(texts=texts, paths=paths)

    def save(self):
        wanted = {path: "".join(self.texts[n]) for n, path in self.paths.items()}
        for path in self.on_disk.keys() - wanted.keys():
            (self.folder / path).unlink()
        for path, text in wanted.items() - self.on_disk.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
            os.utime(file, (1e9, 1e9))
        self.on_disk = wanted


def results(workspace):
    try:
        analysis = workspace.analyse()
    except WrongCall as error:
        return str(error)
    return {
        "diagnostics": [format_text(found) for found in analysis.diagnostics],
        "ranges, keys and fixes": format_json(analysis.diagnostics),
        "references": analysis.references,
        "usable": [
            server.is_sound and server.derive("previewing", preview_part)
            for server in analysis.checked
        ],
        "packages": not analysis.failed and [p.tree for p in packages(analysis)],
    }


black_once = functools.cache(formatting._format)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.getenv("EDIT_SEEDS", "4"))))
def test_each_edit_gives_the_bytes_and_diagnostics_of_a_cold_build(
    tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(formatting, "_format", black_once)
    project = Project(tmp_path / "specs", random.Random(seed))
    long_lived, undos, built = Workspace(project.folder), [], 0
    for _ in range(60):
        project.save()
        cold = results(Workspace(project.folder))
        assert results(long_lived) == cold
        assert results(Workspace(project.folder, Cache(tmp_path / "cache"))) == cold
        if cold["packages"]:
            undos, built = [], built + 1
        assert undos or cold["packages"], "\n".join(cold["diagnostics"])
        if len(undos) > 2 or (undos and project.chance.random() < 0.6):
            undos[0]()
        else:
            undos.append(project.edit())
    assert 20 < built < 60


@pytest.mark.slow
def test_a_project_that_stays_broken_keeps_its_fixes_through_the_cache(tmp_path):
    project = Project(tmp_path / "specs", random.Random(0))
    long_lived, seen = Workspace(project.folder), set()
    for _ in range(40):
        for _ in range(4):
            project.edit()
        project.save()
        stored = Workspace(project.folder, Cache(tmp_path / "cache"))
        found = Workspace(project.folder).analyse().diagnostics
        for workspace in (long_lived, stored):
            assert format_json(workspace.analyse().diagnostics) == format_json(found)
        seen |= {fix.is_safe for each in found for fix in each.fixes}
    assert seen == {True, False}
