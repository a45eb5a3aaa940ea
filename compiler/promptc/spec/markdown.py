"""`NAME.prompt.md`: one prompt, with its keys as YAML front matter above its body."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from promptc.base.diagnostics import (
    Edit,
    KeyPath,
    Place,
    Source,
    SpecError,
    Stretch,
    replacement,
)
from promptc.spec.habits import refuse_pinned_name
from promptc.spec.headings import Section, sections, trimmed
from promptc.spec.models import Prompt
from promptc.spec.positions import double_quoted, edited, nearest
from promptc.spec.scalars import typed_prompt
from promptc.spec.syntax_fixes import yaml_fixes, yaml_quotes
from promptc.spec.yaml_text import Plain, Written, Yaml, read_yaml

PROMPT: KeyPath = ("prompts", 0)

_OPENING = re.compile(r"\s*+---[^\S\n]*+(?:\n|\Z)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[^\S\n]*+(?:\n|\Z)", re.MULTILINE)
# A key at the top, below at most a comment, a fence, and what an editor made of ---.
_UNOPENED = re.compile(
    r"[\s\u200b\ufeff]*+"
    r"(?:(?:[-+–—]++\w*(?:[ \t]++#.*+)?|<!--.*+|```.*+)\s++){,3}(\w+)[ \t]*[:=]"
)
# Keys between two lines of ---, further down.
_LATE = re.compile(
    r"^---[ \t]*+\n(?:\s*+#.*\n)*+\s*+((\w+):(?:.*\n)+?)(?=---|\Z)", re.MULTILINE
)
_COMMENTS = re.compile(
    r"(?:[\s\u200b\ufeff]|\{#(?s:.*?)#\}|<!--(?s:.*?)-->|(?:#|//).*)*+"
)
# No example of another tool's front matter has these, and none may be lost.
_OUR_KEYS = re.compile(r"^(?:internal|guards|arguments):", re.MULTILINE)
_RULE = re.compile(r"\n[ \t]*+(?:--|\+\+\+|[–—])[-–—]*+[ \t]*+(?:\n|\Z)")
# To YAML, a heading is a comment.
_HEADING_AT_END = re.compile(r"^#+ (?![\w-]+: ).*\n\n++\Z", re.MULTILINE)
# Whoever types `Fix issue #12` or `Use ## headings` means no comment.
TIGHT_COMMENT = re.compile(r"[ \t]+(#\S+|#(?=[ \t]*$))", re.MULTILINE)
# In the place of a whole value, as in `default: # Title`, any comment may be meant as one.
_COMMENT = re.compile(r"[ \t]+(#.*)")
_ESCAPE = re.compile(r"\\(?:([0abefvNLP_])|.)", re.DOTALL)
_IN_BODY = "body"
_AS_BODY = "if it is the prompt's text, put === user above it"


class FrontMatter(NamedTuple):
    """Where the YAML starts and ends, and where the body starts."""

    start: int
    end: int
    body: int
    is_closed: bool = True

    def last_heading(self, text: str) -> re.Match[str] | None:
        """A sign that the closing `---` is really a rule in the body."""
        return _HEADING_AT_END.search(text, self.start, self.end)


def front_matter(text: str) -> FrontMatter | None:
    """What a `---` on the first line of text opens."""
    if not (opening := _OPENING.match(text)):
        return None
    if closing := _CLOSING.search(text, opening.end()):
        return FrontMatter(opening.end(), *closing.span())
    return FrontMatter(opening.end(), len(text), len(text), is_closed=False)


def parse_markdown(source: Source, name: str) -> dict[str, Any]:
    """The data of a spec with this one prompt. `name` is the file's own."""
    text, front = source.text, _checked_front_matter(source)
    try:
        document = Yaml(source, front.start, front.end, PROMPT)
    except SpecError as error:
        fixes = yaml_fixes(source, error.diagnostic.place.offsets[0])
        error.diagnostic = replace(error.diagnostic, fixes=tuple(fixes))
        raise
    keys = {} if document.value is None else document.value
    if not isinstance(keys, dict):
        raise SpecError(
            "wrong-type",
            "front matter must be keys, each with a colon, a space and its value",
            Place(source).inside(front.start, front.end),
            f"write it as 'description: Some text'; {_AS_BODY}",
        )
    _check_scalars(source, document)
    refuse_pinned_name(source, name, keys, front.start)
    prompt: dict[str, Any] = {"name": name} | typed_prompt(keys)
    written = document.values
    written[PROMPT] = Written(0, 1)

    def template(path: KeyPath, start: int, end: int) -> str:
        written[path] = Written(start, end, _IN_BODY)
        # As between TOML's triple quotes. Jinja drops it.
        return text[start:end] + "\n" * ("\n" in text[start:end])

    start, end = trimmed(text, front.body, len(text))
    for key in ("template", "template_file", "messages") if start < end else ():
        if key in prompt:
            raise SpecError(
                "conflicting-keys",
                f"'{key}' cannot be used together with text below the front matter",
                Place(source).inside(*document.keys.get((*PROMPT, key), (0, 1))),
                "keep one of them",
            )

    def table(path: KeyPath, section: Section) -> dict[str, Any]:
        written.setdefault(path[:-1], Written(*section.line))
        written[path] = Written(*section.line)
        return {key: template((*path, key), *at) for key, at in section.keys.items()}

    for index, (head, parts) in enumerate(_messages(sections(source, front.body))):
        path = (*PROMPT, "messages", index)
        message = table(path, head)
        if parts:
            where = (*path, "parts")
            message["parts"] = [table((*where, i), p) for i, p in enumerate(parts)]
        if "cache" in message:
            message["cache"] = True
        prompt.setdefault("messages", []).append(message)
    if start < end and "messages" not in prompt:
        prompt["template"] = template((*PROMPT, "template"), start, end)
    source.locate = _Locator(text, front, document.keys, written)
    source.equals = ": "
    return {"prompts": [prompt]}


def _messages(found: list[Section]) -> Iterator[tuple[Section, list[Section]]]:
    """The keys of each message, and those of its parts if `=== and` gives it several."""
    starts = [index for index, section in enumerate(found) if not section.is_part]
    for start, end in pairwise([*starts, len(found)]):
        head, *more = parts = found[start:end]
        if not more:
            yield head, []
            continue
        own = {k: head.keys.pop(k) for k in [*head.keys] if k in ("role", "when")}
        for part in parts:
            if mark := part.keys.pop("cache", None):
                own["cache"] = mark
        yield Section(head.line, own), parts


def _checked_front_matter(source: Source) -> FrontMatter:
    text, file = source.text, Place(source)
    front = front_matter(text) or FrontMatter(0, 0, 0)
    key = _UNOPENED.match(text, front.body)
    if key and key[1] in Prompt.model_fields and (end := _RULE.search(text, key.end())):
        place = file.inside(*key.span(1))
        if front.start == front.end:
            message = "this looks like front matter, but no --- opens it"
            hint = f"start the file with YAML between two lines of ---; {_AS_BODY}"
            raise SpecError("syntax", message, place, hint)
        if _OUR_KEYS.search(text, key.start(1), end.start()):
            message = "this looks like front matter, but a --- above has closed that"
            hint = f"keep all keys between the first two lines of ---; {_AS_BODY}"
            raise SpecError("syntax", message, place, hint)
    if not front.body and (late := _late_front_matter(text)):
        message = "this looks like front matter, but it does not start the file"
        hint = f"move what is above it into it, as # comments; {_AS_BODY}"
        raise SpecError("syntax", message, file.inside(*late.span(2)), hint)
    if not front.is_closed:
        message = "this front matter is never closed"
        hint = f"end it with a line of three hyphens; {_AS_BODY}"
        raise SpecError(
            "syntax", message, file.inside(text.index("-"), front.end), hint
        )
    if heading := front.last_heading(text):
        message = "this heading is in the front matter, where it is a comment"
        hint = "close the front matter with --- above it; after a comment, remove the blank line"
        raise SpecError("syntax", message, file.inside(*heading.span()), hint)
    return front


def _late_front_matter(text: str) -> re.Match[str] | None:
    """Below comments alone, or with keys that only a prompt has."""
    late = _LATE.search(text) if "---" in text else None
    if not late or late[2] not in Prompt.model_fields:
        return None
    above = text[: late.start()]
    is_shown = re.search(r"(?m)^(?:===|```|~~~)|\{%[-+]?\s*raw", above)
    is_ours = _OUR_KEYS.search(late[1]) and not is_shown
    return late if is_ours or _COMMENTS.fullmatch(above) else None


def _check_scalars(source: Source, document: Yaml) -> None:
    """Where YAML would change a text by surprise."""
    text, file = source.text, Place(source)
    for start, end, style, value in document.values.values():
        pattern = TIGHT_COMMENT if value else _COMMENT
        if isinstance(value, Plain) and (comment := pattern.match(text, end)):
            start = start if value else comment.start(1)
            line = text[start : text.index("\n", end)].rstrip()
            sign = file.inside(comment.start(1), comment.start(1) + 1)
            raise SpecError(
                "syntax",
                "to YAML, this starts a comment, and the value ends before it",
                file.inside(*comment.span(1)),
                (
                    "put the value in 'single quotes'; for a comment, put a space after #"
                    if value
                    else "put the value in 'single quotes', or the comment on a line of its own"
                ),
                *[yaml_quotes(file.inside(start, start + len(line)))]
                * ("\n" not in line),
                *[replacement(sign, "# ", "Make it a comment")]
                * bool(value and comment[1] != "#"),
            )
        for escape in _ESCAPE.finditer(text, start, end) if style == '"' else ():
            if escape[1]:
                place = file.inside(*escape.span())
                number = ord(read_yaml(f'"{escape[0]}"'))
                raise SpecError(
                    "escape",
                    f"between double quotes, YAML turns {escape[0]} into an unseen character",
                    place,
                    "to keep it as typed, use 'single quotes'; for the character, write \\u and its number",
                    replacement(place, f"\\{escape[0]}", "Keep it as typed"),
                    replacement(place, f"\\u{number:04X}"),
                )


def _is_harmless(old: str, new: str) -> bool:
    """Whether a word takes another's place, or a tag's end gains a sign."""
    is_word = re.fullmatch(r"\w+ \w+", f"{old} {new}")
    return bool(is_word or (old == "%}" and new in ("+%}", "-%}")))


class _Locator:
    def __init__(
        self,
        text: str,
        front: FrontMatter,
        keys: dict[KeyPath, Stretch],
        values: dict[KeyPath, Written],
    ) -> None:
        self._text, self._front, self._keys, self._values = text, front, keys, values
        self._offsets: dict[KeyPath, list[int]] = {}

    def __call__(self, place: Place) -> Stretch:
        if place.on_key and place.keys in self._keys:
            return self._keys[place.keys]
        keys = nearest(place.keys, self._values)
        value = self._values.get(keys, Written(0, 1))
        if not place.stretch or keys != place.keys:
            return value.start, value.end
        first, last = place.stretch
        if value.style == _IN_BODY:
            return min(value.start + first, value.end), value.start + last
        inside = self._offsets_of(keys)[first:last]
        return (inside[0], inside[-1] + 1) if inside else (value.start, value.end)

    def _offsets_of(self, keys: KeyPath) -> list[int]:
        if keys not in self._offsets:
            self._offsets[keys] = self._values[keys].offsets(self._text)
        return self._offsets[keys]

    def spell(self, edit: Edit) -> list[tuple[Stretch, str]]:
        place, value = edit.place, self._values.get(edit.place.keys)
        if place.on_key and (key := self._keys.get(place.keys)):
            is_bare = re.fullmatch(r"\w[\w.-]*", edit.text)
            return [(key, edit.text if is_bare else double_quoted(edit.text))]
        if place.on_key or not value:
            return []
        if value.style == _IN_BODY:
            start, end = self(place)
            return [((start, min(end, value.end)), edit.text)]
        old = value.text[slice(*place.stretch or (None,))]
        for (start, end), text in self._spellings(edit, value):
            if self._text[start:end] == old and _is_harmless(old, text):
                return [((start, end), text)] if self._uses[value.start] == 1 else []
            # YAML has too many rules to know what it makes of other text, so it is asked.
            with suppress(SpecError):
                before, after = self._read(0, 0, ""), self._read(start, end, text)
                if after == before | {place.keys: edited(value.text, edit)}:
                    return [((start, end), text)]
        return []

    @cached_property
    def _uses(self) -> Counter[int]:
        """How many values each scalar gives. An edit of one must leave its aliases be."""
        return Counter(value.start for value in self._values.values() if value.text)

    def _read(self, start: int, end: int, text: str) -> dict[KeyPath, str]:
        """Each value of the front matter, after a replacement."""
        changed = self._text[:start] + text + self._text[end : self._front.end]
        document = Yaml(Source("", changed), self._front.start, len(changed), PROMPT)
        return {path: value.text for path, value in document.values.items()}

    def _spellings(self, edit: Edit, value: Written) -> Iterator[tuple[Stretch, str]]:
        """Ways that may give the edit in YAML, from the smallest change to the largest."""
        first, last = edit.place.stretch or (0, len(value.text))
        offsets = self._offsets_of(edit.place.keys)
        if first <= last <= len(offsets) and offsets:
            start = offsets[first] if first < len(offsets) else offsets[-1] + 1
            end = offsets[last - 1] + 1 if first < last else start
            escaped = edit.text.replace("'", "''"), double_quoted(edit.text)[1:-1]
            for text in dict.fromkeys((edit.text, *escaped)):
                yield (start, end), text
        # A block takes in the line break that ends it.
        end = value.start + len(self._text[value.start : value.end].rstrip("\n"))
        yield (value.start, end), double_quoted(edited(value.text, edit))
