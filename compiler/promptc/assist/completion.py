"""What may be written at a point of half-typed text.

The word at the cursor is replaced by a mark, with whatever else the real parser needs
to read the file. Where the mark turns up in the data says what is being typed.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from promptc.assist.documents import Document, tags_of
from promptc.base.diagnostics import Edit, KeyPath
from promptc.base.scanner import Tag, Token, end_of
from promptc.ir.server import Argument
from promptc.ir.types import Type
from promptc.spec.keys import holds_template, keys_of, values_of
from promptc.spec.parsing import format_of
from promptc.template.filters.table import FILTERS
from promptc.template.predicates import TESTS
from promptc.template.probing import PROBE, Sight, probing
from promptc.template.typerules import describe
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer

# Checks the project with this text for the document.
Check = Callable[[str], Analysis | None]

_MARK = "promptc_here"
_WORD = re.compile(r"\w+")
_SPELLINGS = {
    "toml": ("@", "@ = 0", '"@"', '@"', "@'", '@"""', "@'''"),
    "json": ("@", '"@": 0', '"@"', '@": 0', '@"', ', "@": 0'),
    "markdown": ("@", "@: 0", '@"', "@'", "@\n---\n", "@: 0\n---\n"),
}
_CLOSERS = ("", ",", "]", "}", "]]", "}]")
_STATEMENTS = (
    "if elif else endif for endfor set endset include import from macro endmacro"
    " with endwith filter endfilter raw endraw"
)
_ENDS_A_VALUE = {"and", "or", "not", "in", "is", "if", "elif", "else"}


@dataclass(frozen=True)
class Completion:
    # A key, value, keyword, variable, field, method, filter, test, macro or partial.
    kind: str
    text: str
    detail: str
    # The text replaces all from here up to the cursor.
    start: int


_Offer = tuple[str, str, str]


def completions(document: Document, offset: int, check: Check) -> list[Completion]:
    line = document.text[document.text.rfind("\n", 0, offset) + 1 : offset]
    start = offset - end_of(_WORD, line[::-1], 0)
    for marked in _marked(document, start, offset):
        for keys, value in marked.values() if marked.is_spec else [((), marked.text)]:
            is_text = isinstance(value, str) and _MARK in value
            if is_text and (not keys or holds_template(keys)):
                typed, offers = _in_template(marked, keys, str(value), check)
            elif is_text or _MARK in str(keys[-1:]):
                typed = str(value if is_text else keys[-1]).partition(_MARK)[0]
                is_quoted = document.text.endswith(("'", '"'), 0, start - len(typed))
                offers = list(_in_spec(marked, keys, is_text, is_quoted, line, check))
            else:
                continue
            return [Completion(*o, start - len(typed)) for o in dict.fromkeys(offers)]
    return []


def _marked(document: Document, start: int, end: int) -> Iterator[Document]:
    spellings = _SPELLINGS.get(format_of(document.path) or "", ("@",))
    for closer, spelling in product(_CLOSERS, spellings):
        yield document.edited(start, end, spelling.replace("@", _MARK) + closer)
        # An editor has closed the quotes of a key that has no value yet.
        if spelling == '@": 0' and document.text.startswith('"', end):
            yield document.edited(start, end + 1, f'{_MARK}": 0{closer}')


def _servers(analysis: Analysis | None, path: str) -> Sequence[CheckedServer]:
    servers = analysis.checked if analysis else ()
    return [s for s in servers if str(Path(path)) in s.paths.files] or servers


def _shared(kind: str, document: Document, check: Check) -> list[str]:
    servers = _servers(check(document.text), document.path)
    found = (r for s in servers for r in s.references([]) if r["kind"] == kind)
    return [r["name"] for r in found if r["place"] == r["declaration"]]


def _in_spec(
    document: Document,
    keys: KeyPath,
    is_value: bool,
    is_quoted: bool,
    line: str,
    check: Check,
) -> Iterator[_Offer]:
    form = format_of(document.path)
    # In YAML, a table's first key is a value until it has its colon.
    is_first_key = form == "markdown" and re.fullmatch(r"[\s-]*\w*", line)
    if not is_value or is_first_key:
        table = keys if is_value else keys[:-1]
        present = document.get(table)
        is_header = form == "toml" and line.lstrip().startswith("[")
        named = {a.name: a.takes for a in _declared(document, table, check)}
        for key, about in (keys_of(table) | named).items():
            if is_header or not isinstance(present, dict) or key not in present:
                is_bare = is_quoted or form != "json"
                yield "key", key if is_bare else json.dumps(key), about
    for value in _values(document, keys, check) if is_value else ():
        if isinstance(value, str) and (is_quoted or form == "markdown"):
            yield "value", value, ""
        elif not is_quoted:
            yield "value", json.dumps(value, ensure_ascii=False, default=str), ""


def _arguments(document: Document, keys: KeyPath, check: Check) -> Sequence[Argument]:
    """Those of the prompt that the keys are in."""
    name = document.get((*keys[:2], "name"))
    for server in _servers(check(document.text), document.path):
        for prompt in server.family(name).versions if name in server.names else ():
            place = prompt.place
            if (place.source.name, place.keys) == (document.path, keys[:2]):
                return prompt.arguments
    return ()


def _declared(document: Document, table: KeyPath, check: Check) -> Sequence[Argument]:
    """What a case's table gives values to."""
    match table:
        case ("prompts", _, "tests" | "datasets", _, "arguments", *inner):
            declared = _arguments(document, table, check)
        case ("prompts", _, "tests" | "datasets", _, "context", *inner):
            servers = _servers(check(document.text), document.path)
            declared = [value for server in servers for value in server.head.context]
        case _:
            return ()
    for key in (key for key in inner if isinstance(key, str)):
        declared = [f for a in declared if a.name == key for f in (a.items or a).fields]
    return declared


def _values(document: Document, keys: KeyPath, check: Check) -> Iterator[object]:
    yield from values_of(keys)
    for argument in _declared(document, keys[:-1], check):
        if argument.name == keys[-1]:
            yield from argument.choices or argument.suggest
            yield from [True, False] * (argument.type == "boolean")
    match keys:
        case ("prompts" | "tools", _, "arguments" | "output", int()):
            yield from _shared("argument", document, check)
        case ("modifiers", _, "only", int()):
            servers = _servers(check(document.text), document.path)
            yield from (name for server in servers for name in server.names)
        case ("prompts", _, *_, "tools", int()):
            yield from _shared("tool", document, check)
        case ("prompts", _, *_, "argument" | "field"):
            yield from (a.name for a in _arguments(document, keys, check))
        case ("prompts", _, *_, "when", "value"):
            name = document.get((*keys[:-1], "field"))
            arguments = _arguments(document, keys, check)
            yield from (c for a in arguments if a.name == name for c in a.choices)
        case (*table, "default" | "example"):
            choices = document.get((*table, "choices"))
            yield from choices if isinstance(choices, list) else ()
        case ("prompts", index, "tests", _, "variant"):
            yield from _names(document, ("prompts", index, "variants"))


def _names(document: Document, keys: KeyPath) -> list[object]:
    return [v for at, v in document.values() if at[:-2] == keys and at[-1] == "name"]


def _in_template(
    document: Document, keys: KeyPath, text: str, check: Check
) -> tuple[str, list[_Offer]]:
    """What is typed of a string before the mark, and the offers."""
    at = text.index(_MARK)
    tag = next((t for t in tags_of(keys, text) if t.start <= at < t.end), None)
    if not tag or not tag.tokens:
        return "", []
    before, typed = [token for token in tag.tokens if token.start < at], None
    for index, token in enumerate(before):
        is_open = token.end > at if token.kind == "string" else token.kind == "error"
        if is_open and token.text[0] in "'\"":
            before, typed = before[:index], text[token.start + 1 : at]
            break
    words = [token.text for token in before]

    def look(tokens: Sequence[Token]) -> list[Sight]:
        return _sights(document, keys, tag, _last_value(text, tokens), check)

    offers: list[_Offer] = []
    if words in (["include"], ["import"], ["from"]) and tag.word:
        quote = "'" * (typed is None)
        names = _shared("partial", document, check)
        return typed or "", [("partial", f"{quote}{n}{quote}", "") for n in names]
    if tag.word and words[:3:2] == ["from", "import"]:
        lead = f"{{% import {words[1]} as {_MARK} %}}"
        sights = _sights(document, keys, tag, "0", check, lead)
        return "", [("macro", n, "") for s in sights for n in s.modules.get(_MARK, ())]
    if (compared := _compared(before)) is not None:
        offers = [
            ("value", repr(choice) if typed is None else str(choice), "")
            for sight in look(compared)
            for choice in sight.choices
        ]
    if typed is not None:
        return typed, offers
    if tag.kind == "statement" and not words:
        return "", [("keyword", word, "") for word in _STATEMENTS.split()]
    if words[-1:] == ["is"] or words[-2:] == ["is", "not"]:
        return "", [("test", name, "") for name in TESTS if name.isidentifier()]
    if words[-1:] == ["|"] or (tag.word and words == ["filter"]):
        sights = look(before[:-1]) if words[-1] == "|" else []
        fit = {name: takes for s in sights for name, takes in s.filters.items()}
        fit = fit or {name: [] for name in FILTERS}
        return "", [("filter", name, ", ".join(fit[name])) for name in fit]
    if words[-2:] == ["slots", "."]:
        return "", [("field", name, "") for s in look([]) for name in s.slots]
    if words[-1:] == ["."]:
        for sight in look(before[:-1]):
            offers += (("field", n, _detail(t)) for n, t in sight.fields.items())
            offers += (("method", name, "") for name in sight.methods)
        for sight in look([]) if before[1:] and not offers else ():
            offers += (("macro", n, "") for n in sight.modules.get(words[-2], ()))
        return "", offers
    for sight in look([]):
        for name, type_ in sight.names.items():
            offers.append(("variable" if type_ else "macro", name, _detail(type_)))
        offers += [("variable", "slots", "")] * bool(sight.slots)
    return "", offers


def _detail(type_: Type | None) -> str:
    if not type_ or type_.error:
        return ""
    return describe(type_) + ", may be absent" * bool(type_.optional)


def _compared(before: Sequence[Token]) -> Sequence[Token] | None:
    """What stands to the left of `==`, or of `in [`."""
    words = " ".join("_" if t.kind == "string" else t.text for t in before)
    found = re.search(r"(?<= )(?:[=!]=|(?:not )?in [\[(](?: _ ,)*)$", words)
    return before[: -len(found[0].split())] if found else None


def _last_value(text: str, tokens: Sequence[Token]) -> str:
    """The name or literal at the end, with all that is applied to it."""
    first, depth = len(tokens), 0
    while first:
        token = tokens[first - 1]
        depth += (token.text in (")", "]", "}")) - (token.text in ("(", "[", "{"))
        following = tokens[first] if first < len(tokens) else None
        is_part = token.text in (".", "|", "(", "[", "{") or (
            token.kind != "operator"
            and token.text not in _ENDS_A_VALUE
            and (not following or following.kind == "operator")
        )
        if depth < 0 or not (depth or is_part):
            break
        first -= 1
    return text[tokens[first].start : tokens[-1].end] if tokens[first:] else "0"


def _sights(
    document: Document,
    keys: KeyPath,
    tag: Tag,
    value: str,
    check: Check,
    lead: str = "",
) -> list[Sight]:
    """The probe gets a tag of its own, as the one at the cursor may be unfinished."""
    place, probe = document.place(keys), f"{value} | {PROBE}"
    if tag.opener:
        edit = Edit(place.inside(tag.start, tag.start), f"{lead}{{{{ {probe} }}}}")
    else:
        edit = Edit(place.inside(tag.start, tag.end), probe)
    name = document.get((*keys[:2], "name")) if keys[:1] == ("prompts",) else None
    servers = _servers(check(document.with_edit(edit).text), document.path)
    with probing() as sights:
        for server in servers:
            server.references([str(name)] if name in server.names else server.names)
    return sights
