"""Backslashes in TOML strings that were probably meant as text."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from promptc.base.diagnostics import Edit, Fix, Place, Report
from promptc.base.scanner import scan
from promptc.spec.discovery import SpecFile
from promptc.spec.keys import holds_template
from promptc.spec.positions import Locator, basic_strings, string_value

_SERVED = re.compile(
    r"server/instructions|resources/\d+/text"
    r"|(?:prompts/\d+/(?:(?:conditions|variants)/\d+/)?)?tools/\d+/(?:.*/)?description"
    r"|(?:prompts/\d+/)?(?:arguments|context)/\d+/(?:.*/)?default(?:/.*)?"
)
_DOUBTFUL = re.compile(r'\\[bf]|\A""".*?\\[ntr"]', re.DOTALL)
# Escaped on purpose: three quotes in a row, one after `\\`, and one before the end.
_ESCAPE_OR_QUOTE = re.compile(
    r'(?P<deliberate>\\"""|""\\"|(?:\\"){3}|\\{3}"|\\"\Z)|\\.|"', re.DOTALL
)
# As in a regular expression, LaTeX or a path. Not even `convert` vouches for these.
_LIKE_A_WORD = re.compile(r"(?<!\w)\\(?:b[\w(\[]|f[a-z])")
# What each escape stands for, how else to get that, and a spelling that fits anywhere.
_MEANINGS = {
    r"\b": ("a backspace", r"write \u0008", r"\u0008"),
    r"\f": ("a form feed", r"write \u000C", r"\u000C"),
    r"\r": ("a carriage return", r"write \u000D", r"\u000D"),
    r"\n": ("a line break", "start a new line", r"\u000A"),
    r"\t": ("a tab", r"type one or write \u0009", r"\u0009"),
    r"\"": ("a plain quote", "leave out the backslash", r"\u0022"),
}


def check_escapes(file: SpecFile, report: Report) -> None:
    source = file.place.source
    if file.path.suffix.lower() != ".toml" or "\\" not in source.text:
        return
    locator = Locator(source.text, is_json=False)
    is_converted = cache(lambda: _is_converted(source.text))
    for string in basic_strings(source.text):
        if not _DOUBTFUL.search(string[0]):
            continue
        offsets = defaultdict(list)
        for escape, offset in _surprising_escapes(string, locator, is_converted):
            offsets[escape].append(offset)
        for escape, found in offsets.items():
            places = [file.place.inside(offset, offset + 2) for offset in found]
            _explain(escape, string[0], places, report)


def _surprising_escapes(
    string: re.Match[str], locator: Locator, is_converted: Callable[[], bool]
) -> Iterator[tuple[str, int]]:
    """Each escape that changes the text by surprise, with its offset in the file."""
    text, path = string.string, locator.paths.get(string.span(), ())
    is_template = holds_template(path)
    if not path or (is_template and path[-1] == "when" and path[0] != "partials"):
        return
    is_served = is_template or bool(_SERVED.fullmatch("/".join(map(str, path))))
    is_block = is_served and string[0].startswith('"""')
    # `import` copies descriptions and defaults, and writes no template in this form.
    if text.startswith("# Imported from ") and not (is_template or is_block):
        return
    tags = scan(string_value(string[0]) if is_template else "")
    bounds = [bound for tag in tags for bound in (tag.start, tag.end)]
    bounds = [locator.in_string(string.span(), bound) for bound in bounds]
    quotes = 3 if is_block else 1
    tokens = [
        (token[0], token.start())
        for token in _ESCAPE_OR_QUOTE.finditer(
            text, string.start() + quotes, string.end() - quotes
        )
        if not token["deliberate"] and bisect_right(bounds, token.start()) % 2 == 0
    ]
    has_plain_quote = any(token == '"' for token, _ in tokens)
    for token, offset in tokens:
        if token in (r"\b", r"\f") or (is_block and token == r"\r"):
            is_surprising = bool(_LIKE_A_WORD.match(text, offset)) or not is_converted()
        elif token == r"\"":
            is_surprising = is_block and has_plain_quote
        else:
            is_surprising = is_block and token in (r"\n", r"\t")
        if is_surprising:
            yield token, offset


def _is_converted(toml: str) -> bool:
    """Whether `convert` once wrote this file, with short escapes for real controls."""
    from promptc.spec.conversion import is_in_basic_form

    return is_in_basic_form(toml)


def _explain(escape: str, written: str, places: list[Place], report: Report) -> None:
    """One message for all the places of an escape in a string."""

    def everywhere(title: str, text: str) -> Fix:
        return Fix(title, tuple(Edit(place, text) for place in places))

    meaning, instead, spelling = _MEANINGS[escape]
    doubled = "\\" + escape
    literal = "put the text in '''three single quotes''', where nothing is an escape"
    as_typed = (
        f"write {doubled}" if "'''" in written else f"{literal}, or write {doubled}"
    )
    # The plain character reads best, unless TOML would drop it or end the string at it.
    if escape == r"\n" and not re.search(r'(\A"""|\\\n\s*)\\n', written):
        spelling = "\n"
    elif escape == r"\"" and not re.search(r'"\\"|\\""', written):
        spelling = '"'
    report.error(
        "escape",
        f"between double quotes, TOML turns {escape} into {meaning}",
        places[0],
        f"to keep it as typed, {as_typed}; for {meaning}, {instead}",
        everywhere("Keep it as typed", doubled.replace('"', r"\"")),
        everywhere(f"Write {meaning}", spelling),
    )
