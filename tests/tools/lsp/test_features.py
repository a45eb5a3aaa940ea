"""Each feature of `promptc lsp`, as an editor sees it."""

import json

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from editor import checked, edited, offset_of, path_at
from support import promptc, write_files

pytestmark = pytest.mark.slow

SERVER = """\
[server]
name = "shop"

[[arguments]]
name = "tone"
choices = ["warm", "dry"]

[[context]]
name = "region"
default = "eu"

[partials]
sign = "Yours, {{ who }}"
kit = "{% macro head() %}#{% endmacro %}{% set _own = 1 %}"
"""
REVIEW = """\
[[prompts]]
name = "review"
arguments = [
  { name = "who", description = "The *author*" },
  { name = "files", type = "array", items = { type = "object", fields = [{ name = "path" }, { name = "lines", type = "integer" }] } },
  { name = "depth", choices = ["quick", "deep"], required = false },
]
template = BODY
"""
BODY = """'''{% include "sign" %} {{ files | length }} {{ depth | default("") }}'''"""
GOOD = REVIEW.replace("BODY", BODY)


@pytest.fixture
def specs(tmp_path):
    files = {"server.toml": SERVER, "review.toml": GOOD}
    return write_files(tmp_path / "specs", files)


def offers(editor, path, marked):
    params = types.CompletionParams(**editor.point(path, marked))
    return {
        i.label: i for i in editor.ask(types.TEXT_DOCUMENT_COMPLETION, params) or ()
    }


def hover(editor, path, marked):
    params = types.HoverParams(**editor.point(path, marked))
    return editor.ask(types.TEXT_DOCUMENT_HOVER, params).contents.value


def test_an_unsaved_edit_shows_in_the_file_that_it_breaks(editor, specs):
    editor.type(specs / "review.toml")
    assert editor.diagnostics(specs / "review.toml") == []
    editor.type(specs / "review.toml", GOOD.replace('"who"', '"author"'))
    assert editor.until(lambda: editor.shown(specs))
    [(path, _, code, _)] = editor.shown(specs)
    assert (path, code) == (str(specs / "server.toml"), "unknown-name")
    editor.close(specs / "review.toml")
    assert editor.until(lambda: not editor.shown(specs))


def test_a_change_on_the_disk_is_seen(editor, specs):
    editor.type(specs / "review.toml")
    editor.diagnostics(specs / "review.toml")
    (new := specs / "again.toml").write_text(GOOD)
    event = types.FileEvent(new.as_uri(), types.FileChangeType.Created)
    params = types.DidChangeWatchedFilesParams([event])
    editor.tell(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, params)
    assert checked(specs) and editor.until(
        lambda: editor.shown(specs) == checked(specs)
    )


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "name, text",
    [
        (
            "a.toml",
            '[[prompts]]\nname = "a"\ntemplate = "😀\\u00e9\\n\\"\u2028 {{ oops }}"\n',
        ),
        (
            "a.json",
            '{"prompts": [{"name": "a", "template": "\\ud83d\\ude00😀\\t{{ oops }}"}]}\n',
        ),
        ("a.prompt.md", '---\ntitle: x\ntemplate: "😀\\u00e9\\t\\" {{ oops }}"\n---\n'),
        ("a.prompt.md", "---\ntitle: x\ntemplate: '😀 it''s\n  {{ oops }}'\n---\n"),
        ("a.prompt.md", "😀😀 {{ oops }}\n"),
    ],
)
def test_positions_and_the_fix_that_declares(editor, specs, name, text, ending, bom):
    text, path = bom + text.replace("\n", ending), specs / name
    editor.type(path, text)
    [found] = editor.diagnostics(path)
    assert editor.text_at(path.as_uri(), found.range) == "oops"
    [action] = actions(editor, path, found)
    assert action.title == "Declare the argument 'oops'"
    editor.apply(action.edit)
    assert editor.diagnostics(path) == checked(specs) == []
    assert "\n" not in editor.texts[path].replace(ending, "")


def actions(editor, path, diagnostic):
    name = types.TextDocumentIdentifier(path.as_uri())
    context = types.CodeActionContext([diagnostic])
    params = types.CodeActionParams(name, diagnostic.range, context)
    return editor.ask(types.TEXT_DOCUMENT_CODE_ACTION, params)


HEAD = '[[prompts]]\nname = "a"\ntemplate = "{{ x }}{{ NEW }}"\n'


@pytest.mark.parametrize("new", ["topic", "tone"])
@pytest.mark.parametrize(
    "name, text",
    [
        ("a.toml", HEAD + 'arguments = [{ name = "x" }] # why\n'),
        ("a.toml", HEAD + 'arguments = [\n  { name = "x", default = "" },\n]\n'),
        (
            "a.toml",
            HEAD
            + '[[prompts.arguments]]\nname = "x"\n\n[[prompts.tests]]\nname = "t"\nerror = "x"\n',
        ),
        ("a.toml", HEAD + '[[prompts.arguments]]\nname = "x"\ndefault = ""\n'),
        ("a.toml", HEAD.replace("{{ x }}", "") + "arguments = []\n"),
        (
            "a.prompt.md",
            "---\narguments:\n  - name: x\n    max_length: 9\n---\n{{ x }}{{ NEW }}",
        ),
        (
            "a.prompt.md",
            "---\narguments:\n- name: x\n  default: y\n---\n{{ x }}{{ NEW }}",
        ),
        ("a.prompt.md", "---\n---\n{{ NEW }}"),
        (
            "a.json",
            json.dumps({"prompts": [{"name": "a", "template": "{{ NEW }}"}]}, indent=2),
        ),
    ],
)
def test_an_argument_is_declared_in_any_layout(editor, specs, name, text, new):
    editor.type(path := specs / name, text.replace("NEW", new))
    [found] = editor.diagnostics(path)
    editor.apply(actions(editor, path, found)[-1].edit)
    assert checked(specs) == []


def test_a_template_file_has_fixes_for_its_prompt(editor, specs):
    spec = '[[prompts]]\nname = "a"\ntemplate_file = "a.txt"\n'
    write_files(specs, {"a.toml": spec, "a.txt": "{{ topic | uper }}"})
    for _ in range(2):
        editor.type(specs / "a.txt")
        editor.apply(
            actions(editor, specs / "a.txt", editor.diagnostics(specs / "a.txt")[0])[
                0
            ].edit
        )
        editor.type(specs / "a.toml")
    assert checked(specs) == []
    assert "topic" in offers(editor, specs / "a.txt", "{{ t‸")


@pytest.mark.parametrize(
    "body, offered, withheld",
    [
        ("'{{ ‸'", ["who", "files", "depth", "context"], ["loop"]),
        ("'{{ fi‸ }}'", ["files"], []),
        ('"{{ fi‸', ["files"], []),
        ("'{% for f in files %}{{ ‸'", ["f", "loop"], []),
        ("'{% for f in files %}{% endfor %}{{ ‸'", ["who"], ["f", "loop"]),
        ("'{% for f in files %}{{ f.‸ }}{% endfor %}'", ["path", "lines"], ["who"]),
        ("'{% for f in files %}{{ loop.‸'", ["index", "last"], ["path"]),
        ("'{{ 1 + (files | first).‸'", ["path"], []),
        ("'{% if who and files[0].‸'", ["path"], []),
        ("'{{ context.‸'", ["region"], []),
        ("'{{ who.‸'", ["upper"], ["path"]),
        ("'{{ who | ‸'", ["upper", "replace", "truncate", "default"], ["round", "abs"]),
        ("'{{ files[0].lines | ‸'", ["round", "abs"], ["join", "length"]),
        ("'{{ files | ‸'", ["map", "length", "selectattr", "first"], ["round"]),
        ('"{% if depth == \\"‸"', ["quick", "deep"], ["who"]),
        ("'{% if depth != ‸ %}{% endif %}'", ["'quick'"], []),
        ("""'{% if depth in ["quick", "‸"] %}'""", ["deep"], []),
        ("""'{% include "s‸'""", ["sign"], ["who"]),
        ("""'{% from "kit" import ‸'""", ["head"], ["who", "_own"]),
        ('"{% from \\"kit\\" import h‸ %}"', ["head"], ["who"]),
        ("""'{% import "kit" as k %}{{ k.‸'""", ["head"], ["who", "_own"]),
        ("'{% if who is ‸'", ["defined"], ["who"]),
        ("'{% ‸'", ["for", "endif"], ["who"]),
        (
            "'x'\nconditions = [{ when = 'depth == \"‸\"', template = 'y' }]",
            ["deep"],
            [],
        ),
        ("'x'\nconditions = [{ when = 'd‸', template = 'y' }]", ["depth"], []),
        ("'plain wh‸ prose'", [], ["who"]),
        ("'x'\ndesc‸", ["description", "title"], ["name", "template"]),
        ("'x'\ninternal = ‸", ["true", "false"], []),
        ("'x'\n[[prompts.‸]]", ["tests", "arguments"], []),
        ("'x'\nmodel = { ‸ }", ["temperature"], []),
        ("'x'\nmodifiers = [{ action = \"‸\" }]", ["append"], []),
        ("'x'\nmodifiers = [{ action = ‸", ['"append"'], []),
        (
            "'x'\n[[prompts.tests]]\nname = 't'\narguments = { who = 'a', ‸ }",
            ["depth"],
            ["who"],
        ),
        ("'x'\n[[prompts.tests]]\nname = 't'\narguments.depth = '‸'", ["quick"], []),
        ("'x'\n[[prompts]]\nname = 'b'\narguments = ['‸']", ["tone"], []),
        ("'x'\noutput = ['‸']", ["tone"], []),
        ("'x'\n[[modifiers]]\nonly = ['‸']", ["review"], []),
    ],
)
def test_completion(editor, specs, body, offered, withheld):
    found = offers(editor, specs / "review.toml", REVIEW.replace("BODY", body))
    assert set(offered) <= found.keys() and not found.keys() & withheld


@pytest.mark.parametrize(
    "name, text, label, result",
    [
        ("a.prompt.md", "---\ndes‸\n---\nx", "description", "---\ndescription\n"),
        ("a.prompt.md", "---\ndes‸", "description", "---\ndescription"),
        ("a.prompt.md", "---\nmodel:\n  te‸\n---\nx", "temperature", "  temperature\n"),
        (
            "a.prompt.md",
            "---\narguments:\n  - name: a\n    type: i‸\n---\nx",
            "integer",
            ": integer\n",
        ),
        ("a.prompt.md", "---\narguments: [tone]\n---\n😀 {{ to‸", "tone", "😀 {{ tone"),
        (
            "a.prompt.md",
            "---\narguments: [tone]\n---\n{{ tone | ‸\n",
            "upper",
            "| upper",
        ),
        ("a.json", '{"prompts": [{"name": "a", "ti‸"}]}', "title", '"title"}'),
        ("a.json", '{"prompts": [{"name": "a", ‸}]}', '"title"', '"title"}'),
        (
            "a.json",
            '{"prompts": [{"name": "a", "arguments": ["tone"], "template": "{{ tone == \\"w‸"}]}',
            "warm",
            '\\"warm"',
        ),
    ],
)
def test_completion_in_the_other_formats(editor, specs, name, text, label, result):
    write_files(specs, {name: ""})
    item = offers(editor, specs / name, text)[label]
    assert result in edited(editor.texts[specs / name], [item.text_edit])


def test_what_a_library_shares_is_offered_with_its_name(editor, specs):
    library = (
        '[library]\nname = "house"\n[[arguments]]\nname = "lang"\n'
        '[[tools]]\nname = "find"\ndescription = "Find"\narguments = ["lang"]\n'
    )
    user = '[[libraries]]\npath = "house"\n'
    write_files(specs, {"house/library.toml": library, "uses.toml": user})
    for key, names in [
        ("arguments", {"tone", "house/lang"}),
        ("tools", {"house/find"}),
    ]:
        text = f"[[prompts]]\nname = 'review'\ntemplate = 'x'\n{key} = ['‸']"
        assert offers(editor, specs / "review.toml", text).keys() == names


def test_hover_says_whether_a_value_may_be_absent_there(editor, specs):
    path, body = (
        specs / "review.toml",
        "'{% if de1pth %}{{ de2pth }}{% endif %}{{ w3ho }}'",
    )

    def at(digit):
        marked = body.translate({ord(d): "‸" * (d == digit) for d in "123"})
        return hover(editor, path, REVIEW.replace("BODY", marked))

    assert "may be absent" in at("1") and "Choices: quick, deep" in at("1")
    assert "always has a value" in at("2")
    assert at("3").startswith("argument who: text\n\nThe *author*")
    assert "A template for" in hover(
        editor, path, GOOD.replace("template", "temp‸late")
    )


def test_definition_and_references_cross_files(editor, specs):
    point = editor.point(specs / "server.toml", SERVER.replace("who", "w‸ho"))
    [found] = editor.ask(
        types.TEXT_DOCUMENT_DEFINITION, types.DefinitionParams(**point)
    )
    assert path_at(found.uri) == specs / "review.toml"
    assert editor.text_at(found.uri, found.range) == "who"
    point = editor.point(specs / "server.toml", SERVER.replace("sign", "s‸ign"))
    params = types.ReferenceParams(context=types.ReferenceContext(False), **point)
    [use] = editor.ask(types.TEXT_DOCUMENT_REFERENCES, params)
    assert (use.uri, editor.text_at(use.uri, use.range)) == (found.uri, "sign")


def test_symbols_of_a_file_and_of_the_project(editor, specs):
    editor.type(path := specs / "review.toml")
    params = types.DocumentSymbolParams(types.TextDocumentIdentifier(path.as_uri()))
    found = editor.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, params)
    assert [s.name for s in found] == ["review", "who", "files", "depth"]
    found = editor.ask(types.WORKSPACE_SYMBOL, types.WorkspaceSymbolParams("I"))
    own = [s.location for s in found if specs in path_at(s.location.uri).parents]
    assert {editor.text_at(s.uri, s.range) for s in own} == {
        "review",
        "region",
        "sign",
        "kit",
    }


def test_tags_have_colours(editor, specs):
    body = '"""😀{# a\r\nb #}{% if who %}{{ files[0].path | default(\\"é\\") }}"""'
    editor.type(path := specs / "review.toml", text := REVIEW.replace("BODY", body))
    params = types.SemanticTokensParams(types.TextDocumentIdentifier(path.as_uri()))
    data = editor.ask(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, params).data
    names = editor.capabilities.semantic_tokens_provider.legend.token_types
    found, line, column = {}, 0, 0
    for down, right, length, kind, _ in zip(*[iter(data)] * 5):
        line, column = line + down, right + column * (not down)
        ends = (offset_of(text, types.Position(line, column + n)) for n in (0, length))
        found[text[slice(*ends)]] = names[kind]
    assert found.items() >= {
        ("{# a", "comment"),
        ("b #}", "comment"),
        ("{%", "macro"),
        ("if", "keyword"),
        ("who", "variable"),
        ("path", "property"),
        ("default", "function"),
        ('\\"é\\"', "string"),
    }


def test_other_tools_files_are_left_alone(editor, tmp_path):
    files = {
        "pyproject.toml": "[project]\nname = 1\n[",
        "README.md": "{{ oops }}",
        "config/app.toml": "[server]\nname = 'x'\nport = 1\n[model]\nsize = 2",
        "api/specs/openapi.json": '{"openapi": "3.1.0"}',
        ".github/prompts/a.prompt.md": "---\nmode: agent\n---\n${input}",
        "specs/README.md": "{{ oops }}",
        "specs/assets/data.json": "{",
        "specs/a.prompt.md": "{{ oops }}",
    }
    for name in write_files(tmp_path, files) and files:
        editor.type(tmp_path / name)
    assert editor.diagnostics(tmp_path / "specs/a.prompt.md")
    assert not offers(editor, tmp_path / "specs/README.md", "{{ ‸")
    editor.until(lambda: False, 0.5)
    own = {path for path in editor.published if path.is_relative_to(tmp_path)}
    assert own == {tmp_path / "specs/a.prompt.md"}


def rename(editor, path, marked, new):
    params = types.RenameParams(new_name=new, **editor.point(path, marked))
    editor.apply(editor.ask(types.TEXT_DOCUMENT_RENAME, params))


def test_rename_takes_unsaved_text_and_moves_golden_files(editor, specs):
    promptc("test", specs, "--update")
    path = specs / "review.toml"
    rename(editor, path, "# 😀\r\n" + GOOD.replace('"who"', '"w‸ho"'), "sender")
    assert "{{ sender }}" in (specs / "server.toml").read_text()
    rename(editor, path, editor.texts[path].replace("review", "re‸view"), "audit")
    assert (specs / "snapshots/shop/audit@1.0.0/default.golden").exists()
    assert promptc("test", specs).status == 0
    with pytest.raises(JsonRpcException, match="nothing was renamed"):
        rename(editor, path, editor.texts[path].replace("sender", "s‸ender"), "files")


def preview(editor, path, line=0, **more):
    at = {"line": line, "character": 0}
    params = {"textDocument": {"uri": path.as_uri()}, "position": at, **more}
    return editor.ask("promptc/preview", params)


def test_the_preview_shows_unsaved_text(editor, specs):
    second = '[[prompts]]\nname = "b"\ntemplate = "Second"\n'
    editor.type(path := specs / "review.toml", GOOD + second)
    shown = preview(editor, path, arguments=[{"name": "who", "value": "Ann"}])
    assert (shown.prompt, shown.case) == ("review@1.0.0", "default")
    assert shown.messages[0].text.startswith("Yours, Ann 1")
    assert preview(editor, path, line=10).messages[0].text == "Second"
    editor.type(specs / "server.toml", SERVER.replace("Yours", "Best"))
    assert preview(editor, specs / "server.toml").messages[0].text.startswith("Best")
    editor.type(path, GOOD.replace("length", "lenght"))
    assert "lenght" in preview(editor, path).error


PROVIDED = """\
[[resources]]
name = "log"
uri = "log://today"
provider = "assets/own.py:read"

[[prompts]]
name = "a"
arguments = [{ name = "x" }]
messages = [{ resource = "log://today" }, { text = "{{ x }}" }]
tests = [{ name = "t", arguments = { x = "1" }, expect = { python = "assets/own.py:good" } }]
"""
OWN = """\
open({ran!r}, "w").close()
def read() -> str: return "real"
def good(answer: str) -> bool: return True
def loud(text: str) -> str: return text.upper()
"""


def test_the_users_code_runs_only_when_asked(editor, specs, tmp_path):
    code = OWN.format(ran=str(ran := tmp_path / "ran"))
    write_files(specs, {"a.toml": PROVIDED, "assets/own.py": code})
    rename(editor, path := specs / "a.toml", PROVIDED.replace('"x"', '"‸x"'), "y")
    shown = preview(editor, path)
    assert shown.needsRun and "real" not in shown.messages[0].text
    assert not ran.exists()
    assert "real" in preview(editor, path, run=True).messages[0].text
    assert ran.exists()


def test_a_program_that_a_provider_starts_is_kept_from_the_editor(editor, specs):
    code = """\
import subprocess, sys
CHILD = "import sys; print('Content-Length: 9', len(sys.stdin.read()), end='')"
def read() -> str: return str(subprocess.run([sys.executable, "-c", CHILD]).returncode)
def good(answer: str) -> bool: return True
"""
    spec = PROVIDED.replace("provider =", "timeout = 60\nprovider =")
    write_files(specs, {"a.toml": spec, "assets/own.py": code})
    editor.type(path := specs / "a.toml")
    assert preview(editor, path, run=True).messages[0].text == "0"


def test_a_filter_of_the_users_is_offered_but_not_run(editor, specs, tmp_path):
    code = OWN.format(ran=str(ran := tmp_path / "ran"))
    spec = (
        'filters = [{ name = "loud", function = "assets/own.py:loud" }]\n[[prompts]]\n'
        'name = "a"\narguments = [{ name = "x", example = "hi" }]\ntemplate = "{{ x | loud }}"\n'
    )
    write_files(specs, {"a.toml": spec, "assets/own.py": code})
    path = specs / "a.toml"
    assert "loud" in offers(editor, path, spec.replace("| loud", "| ‸"))
    assert "loud" not in offers(editor, path, spec.replace("x | loud", "1 | ‸"))
    rename(editor, path, spec.replace('"x"', '"‸x"'), "y")
    assert preview(editor, path).needsRun
    editor.type(specs / "review.toml")
    assert preview(editor, specs / "review.toml").messages and not ran.exists()
    assert preview(editor, path, run=True).messages[0].text == "HI"


def test_a_library_is_followed_into_but_not_changed(editor, specs):
    library = '[library]\nname = "house"\nversion = "1.0.0"\n[partials]\nbye = "Bye"\n'
    shared = (
        '[[libraries]]\npath = "../house"\n'
        '[[modifiers]]\nonly = ["zed"]\naction = "append"\ncontent = "!"\n'
    )
    text = "{% include 'house/bye' %}"
    files = {
        "specs/shared.toml": shared,
        "specs/z.prompt.md": text,
        "specs/zed.prompt.md": "Z",
    }
    write_files(specs.parent, files | {"house/library.toml": library})
    path, home = specs / "z.prompt.md", specs.parent / "house/library.toml"
    assert "house/bye" in offers(editor, path, "{% include 'house/b‸")
    marked = text.replace("bye", "b‸ye")
    assert hover(editor, path, marked).endswith("Bye")
    params = types.DefinitionParams(**editor.point(path, marked))
    [found] = editor.ask(types.TEXT_DOCUMENT_DEFINITION, params)
    assert (path_at(found.uri), editor.text_at(found.uri, found.range)) == (home, "bye")
    with pytest.raises(JsonRpcException, match="belongs to a library"):
        rename(editor, path, marked, "ciao")
    editor.type(home, library.replace("Bye", "Ciao"))
    assert preview(editor, path).messages[0].text.strip() == "Ciao"
    editor.type(home, library.replace("bye", "ciao"))
    assert editor.until(lambda: [d for d in editor.shown(specs) if d[0] == str(path)])


def test_a_new_clash_is_found_and_then_stays_in_view(editor, specs):
    write_files(specs, {"b.toml": (text := "[[prompts]]\nname = 'b'\ntemplate = 'x'")})
    editor.type(path := specs / "b.toml")
    editor.diagnostics(path)
    for clash in (text.replace("'b'", "'review'"), text):
        editor.type(path, clash)
        path.write_text(clash)
        expected = checked(specs)
        assert bool(expected) == (clash != text)
        assert editor.until(lambda expected=expected: editor.shown(specs) == expected)
        editor.type(path, f"{clash}\n")
        editor.diagnostics(path)
        assert editor.shown(specs) == expected
