"""Puts syntax errors in plain words, with a hint and edits for each usual slip."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from promptc.base.diagnostics import Stretch
from promptc.base.scanner import Tag

# Why a line break is lost: text before the tag, a `{%-`, or one at the end of a loop.
Cause = Literal["text", "dash", "loop"]

ELIF_SPELLINGS = ("elseif", "elsif")
_HANDLEBARS = re.compile(r"\{\{~?\s*(?:([#/>])\s*([\w-]+)\s*([\w.]*)|else)\s*~?\}\}")
_PLAIN_WORDS = {
    "Encountered unknown": "unexpected",
    "end of print statement": "}}",
    "end of statement block": "%}",
    "token ": "",
}
_LITERAL_HINT = "for literal braces, use {% raw %}...{% endraw +%}"
_AS_WORDS = {"&&": "and", "||": "or", "!": "not"}
_STRAIGHT = dict.fromkeys("“”„", '"') | dict.fromkeys("‘’", "'")
_STATEMENTS = ("if", "elif", "else", "for", "set", "include")
_ANCHOR = re.compile(r"\{#[^{}\n]{,60}\}")
_LOST_BREAK: dict[Cause, str] = {
    "text": "this tag ends a line of text, and would swallow its line break",
    "dash": "a {%- takes the line break above, and this tag the one below, which joins"
    " lines that plain Jinja keeps apart",
    "loop": "a {%- takes the last line break of this loop, and this tag the first, which"
    " joins lines that plain Jinja keeps apart",
}


class Mend(NamedTuple):
    title: str
    edits: Sequence[tuple[Stretch, str]]
    is_safe: bool = False


class Mistake(NamedTuple):
    """A diagnostic by offsets in the template, which need not know its file."""

    message: str
    stretch: Stretch
    hint: str
    mends: Sequence[Mend] = ()
    code: str = "template-syntax"


def lost_break(text: str, tag: Tag, cause: Cause) -> Mistake:
    closer, start = tag.closer, tag.end - len(tag.closer)
    hint = f"end it with +{closer} to keep the line break, or with -{closer} to join the lines"
    message = _LOST_BREAK[cause]
    if cause != "text":
        hint += (
            "; a tag on a line of its own needs no - here, so you can also remove each"
        )
    elif text.startswith("\n\n", tag.end):
        hint += "; if the blank line below only makes up for it, remove that"
    if tag.opener == "{#-":
        message = message.replace("{%-", "{#-")
    mends = [
        Mend(title, [((start, tag.end), sign + closer)])
        for title, sign in (("Keep the line break", "+"), ("Join the lines", "-"))
    ]
    return Mistake(message, (start, tag.end), hint, mends, "line-break")


def _as_raw(text: str, start: int, end: int) -> tuple[str, Mend]:
    closer = "+%}" if text.startswith("\n", end) else "%}"
    raw = f"{{% raw %}}{text[start:end]}{{% endraw {closer}"
    mend = Mend("Keep it as text", [((start, end), raw)])
    return f"to keep it as text, write {raw}", mend


def as_actions(text: str, tag: Tag) -> tuple[str, Mend] | None:
    """A hint and its edit, if the tag is GitHub Actions' `${{ }}`."""
    if tag.closer != "}}" or not text.endswith("$", 0, tag.start):
        return None
    hint, mend = _as_raw(text, tag.start - 1, tag.end)
    return f"this looks like GitHub Actions; {hint}", mend


def unclosed_tag(text: str, tag: Tag) -> Mistake:
    opener = tag.start, tag.start + len(tag.opener)
    if tag.kind == "raw":
        hint = "close it with {% endraw %}"
        return Mistake("this 'raw' is never closed", opener, hint)
    if tag.opener == "{#" and not text[opener[1] : opener[1] + 1].isspace():
        # Unless it is short and plain, only the opener is made raw.
        anchor = _ANCHOR.match(text, tag.start)
        stretch = anchor.span() if anchor else opener
        hint, mend = _as_raw(text, *stretch)
        message = "this opens a Jinja comment, which hides the text up to the next #}"
        hint += "; for a comment, put a space after {#"
        return Mistake(message, stretch, hint, [mend])
    closer = {"print": "}}", "statement": "%}"}.get(tag.kind, "#}")
    mends = []
    if tag.tokens:
        # Whatever follows its last token was meant as the closer.
        last = tag.tokens[-1]
        start = last.start if last.text == "%" else last.end
        end = start + len(text[start : tag.end].rstrip())
        written = " " * (text[start - 1] != " ") + closer
        mends.append(Mend(f"Close it with {closer}", [((start, end), written)]))
    message = f"this {'comment' if tag.kind == 'comment' else 'tag'} is never closed"
    return Mistake(message, opener, f"close it with {closer}; {_LITERAL_HINT}", mends)


def unexpected_tag(tag: Tag, open_block: str) -> Mistake:
    word, mends = tag.word, []
    stretch = tag.tokens[0].start, tag.tokens[0].end
    hint = f"mend the tag; {_LITERAL_HINT}"
    if word in ELIF_SPELLINGS:
        hint = "write {% elif ... %}"
        if open_block == "if":
            mends.append(Mend("Write elif", [(stretch, "elif")], True))
    elif word in ("break", "continue"):
        hint = "choose the items first, as in {% for x in xs if x %}"
    elif word.startswith("end") and open_block:
        hint = f"close the block with {{% end{open_block} %}}"
        whole = stretch[0], tag.tokens[-1].end
        mends.append(Mend(f"Write end{open_block}", [(whole, f"end{open_block}")]))
    elif word.startswith("end") or word in ("else", "elif"):
        hint = "remove it, or open its block above"
    return Mistake(f"unexpected tag {word!r}", stretch, hint, mends)


def as_handlebars(text: str, tag: Tag) -> tuple[str, Mistake] | None:
    """The sign of a Handlebars tag, and what to write instead."""
    found = _HANDLEBARS.match(text, tag.start)
    if not found:
        return None
    sign, word, subject, mends = found[1], found[2], found[3] or "value", []
    jinja = f"{{% if {subject} %}}...{{% else %}}...{{% endif %}}"
    if sign == ">":
        jinja = f'{{% include "{word}" %}}'
        mends.append(Mend(f"Write {jinja}", [(found.span(), jinja)]))
    elif word == "each":
        jinja = f"{{% for item in {subject} %}}...{{% endfor %}}"
    elif word == "unless":
        jinja = f"{{% if not {subject} %}}...{{% endif %}}"
    message = f"{found[0]} is Handlebars, but templates are Jinja"
    return sign, Mistake(message, found.span(), f"write {jinja}", mends)


def explain(reason: str, text: str, tag: Tag, offset: int) -> Mistake:
    """One of Jinja's errors, at an offset in a closed tag."""
    for jargon, plain in _PLAIN_WORDS.items():
        reason = reason.replace(jargon, plain)
    message = reason[:1].lower() + reason[1:].removesuffix(".")
    token = next((token for token in tag.tokens if token.start == offset), None)
    stretch = (token.start, token.end) if token else (offset, offset + 1)
    if stretch[1] > len(text):
        stretch = max(len(text) - 1, 0), len(text)
    written, mend = token.text if token else "", None
    if actions := as_actions(text, tag):
        hint, mend = actions
    elif written in _AS_WORDS:
        hint = "write 'and', 'or' and 'not' as words"
        # `not` binds more loosely than `!` does.
        is_safe = all(token.text != "!" for token in tag.tokens)
        mend = Mend("Write them as words", list(_as_words(text, tag)), is_safe)
    elif text[offset : offset + 1] in _STRAIGHT:
        hint = "write straight quotes"
        edits = [
            ((at, at + 1), _STRAIGHT[text[at]])
            for at in range(offset, tag.end)
            if text[at] in _STRAIGHT
        ]
        mend = Mend("Write straight quotes", edits)
    elif tag.kind == "print" and tag.tokens and tag.tokens[0].text in _STATEMENTS:
        hint = f"a statement stands between {{% and %}}, as in {{% {tag.tokens[0].text} ... %}}"
    elif written == "=":
        hint, mend = "compare with ==", Mend("Write ==", [(stretch, "==")])
    elif written == "?":
        hint = "write a ? b : c as b if a else c"
    elif not tag.opener:
        form = "without braces" if "{{" in text or "{%" in text else "in Jinja"
        hint = f"write an expression {form}, such as depth == 'quick'"
    elif tag.word == "else":
        hint = "write {% elif ... %}"
        if written == "if":
            words = tag.tokens[0].start, stretch[1]
            mend = Mend("Write elif", [(words, "elif")], True)
    else:
        hint = f"mend the tag; {_LITERAL_HINT}"
    return Mistake(message, stretch, hint, [mend] if mend else [])


def _as_words(text: str, tag: Tag) -> Iterator[tuple[Stretch, str]]:
    for token in tag.tokens:
        if word := _AS_WORDS.get(token.text):
            before = " " * (text[token.start - 1 : token.start] not in " (")
            after = " " * (not text.startswith(" ", token.end))
            yield (token.start, token.end), before + word + after
