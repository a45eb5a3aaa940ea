"""Writes a prompt's keys as Markdown that reads back as the same prompt."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import yaml

from promptc.base.diagnostics import Source, SpecError
from promptc.base.failure import Failure
from promptc.spec.conversion import portable, to_toml
from promptc.spec.headings import ATTACHMENTS, trimmed
from promptc.spec.markdown import parse_markdown
from promptc.spec.models import NAME_PATTERN
from promptc.spec.parsing import MARKDOWN
from promptc.spec.scalars import is_always_text

_LONGEST_INLINE = 90
_RESOLVER: Any = yaml.resolver.Resolver()
# Keeps a blank line at either end of a message.
_NOTHING = '{{ "" }}'


class _Dumper(yaml.SafeDumper):
    # Other characters go by number, as `\b` is taken for a slip.
    ESCAPE_REPLACEMENTS = {c: json.dumps(c)[2] for c in '\n\t\r"\\'}  # type: ignore[misc]  # noqa: RUF012


def to_yaml(value: object) -> str:
    """Texts, numbers, lists and tables, with those that are short on one line."""
    events = [
        *(yaml.StreamStartEvent(), yaml.DocumentStartEvent()),
        *_events(value, may_inline=False),
        *(yaml.DocumentEndEvent(), yaml.StreamEndEvent()),
    ]
    text: str = yaml.emit(events, Dumper=_Dumper, allow_unicode=True, width=2**30)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def _events(
    value: object, in_braces: bool = False, may_inline: bool = True
) -> Iterator[yaml.Event]:
    if isinstance(value, dict | list):
        shown = json.dumps(value, ensure_ascii=False)
        is_inline = may_inline and len(shown) <= _LONGEST_INLINE and "\\n" not in shown
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=is_inline)
        for key, member in value.items():
            is_listed = in_braces or is_inline or key == "not_contains"
            yield from (*_events(key), *_events(member, is_listed))
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        is_inline = is_inline and not any(isinstance(item, dict) for item in value)
        yield yaml.SequenceStartEvent(None, None, True, flow_style=is_inline)
        for item in value:
            yield from _events(item, in_braces or is_inline)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        # In braces, a comma that is later typed into a phrase would end it.
        style = _style(value) or ("'" if in_braces and {*value} & {*" ,"} else None)
        yield yaml.ScalarEvent(None, None, (True, True), value, style=style)
    else:
        yield yaml.ScalarEvent(None, None, (True, True), json.dumps(value))


def _style(text: str) -> str | None:
    """What is asked for. The emitter falls back on quotes where it must."""
    if not {*text}.isdisjoint("\x85\u2028\u2029"):
        return '"'
    if "\n" in text:
        return "|"
    if text.startswith((*"“”„‘",)):
        return "'"
    # Other programs that read the file have YAML's own rules.
    tag = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))
    return None if is_always_text(text) and tag.endswith(":str") else "'"


def markdown_files(spec: Mapping[str, Any], stem: str) -> dict[str, str]:
    """A file for each prompt, and `STEM.toml` for any keys that they share."""
    shared = {key: value for key, value in spec.items() if key != "prompts"}
    files = {f"{stem}.toml": to_toml(shared)} if shared.keys() - {"$schema"} else {}
    prompts = spec.get("prompts", [])
    if not isinstance(prompts, list) or not all(isinstance(p, dict) for p in prompts):
        raise Failure("'prompts' must be a list of tables")
    versions, taken = Counter(str(prompt.get("name")) for prompt in prompts), set()
    for prompt in prompts:
        own = prompt.get("name")
        if not isinstance(own, str) or not re.fullmatch(NAME_PATTERN, own):
            raise Failure(f"{own!r} is not a valid name for a prompt")
        if versions[own] > 1:
            own += "@" + re.sub(r"[^\w.+-]", "_", str(prompt.get("version") or "1.0.0"))
        if own.lower() in taken:
            raise Failure(f"two prompts would both become {own}{MARKDOWN}")
        taken.add(own.lower())
        files[own + MARKDOWN] = to_markdown(prompt, own)
    return files


def to_markdown(
    prompt: Mapping[str, Any], stem: str = "", comments: Sequence[str] = ()
) -> str:
    """The file `STEM.prompt.md`. A body that does not fit stays in the front matter."""
    keys = portable(prompt)
    if keys.get("name") == stem:
        del keys["name"]
    body = body_of(keys)
    if body is not None:
        del keys["template" if "template" in keys else "messages"]
    front = "".join(f"# {comment}".rstrip() + "\n" for comment in comments)
    return f"---\n{front}{to_yaml(keys) if keys else ''}---\n{body or ''}"


def body_of(prompt: Mapping[str, Any]) -> str | None:
    """The prompt's template or messages as a body, if one renders the same bytes."""
    match prompt:
        case {"template": str(), "messages": _} | {"template_file": _}:
            return None
        case {"template": str(template)}:
            body = _padded(template)
            expected: dict[str, Any] = {"template": body}
        case {"messages": [_, *_] as given} if all(map(_fits_headings, given)):
            messages = [
                ({} if "argument" in _parts(message)[0] else {"role": "user"})
                | _with_padding(message)
                for message in given
            ]
            body, expected = "\n".join(map(_section, messages)), {"messages": messages}
        case _:
            return None
    with suppress(SpecError):
        (read,) = parse_markdown(Source("", f"---\n---\n{body}"), "")["prompts"]
        del read["name"]
        # An experiment's rounds go by the very source, with its last line break.
        if "variants" in prompt and _texts(read) != _texts(prompt):
            return None
        if _with_padding(read) == expected and not {*body}.intersection("\r\0"):
            return body
    return None


def _fits_headings(message: object) -> bool:
    return isinstance(message, dict) and all(
        (
            isinstance(value, list) and all(map(_fits_headings, value))
            if key == "parts"
            else isinstance(value, str) or (key, value) == ("cache", True)
        )
        for key, value in message.items()
    )


def _parts(message: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
    return message.get("parts") or [message]


def _with_padding(table: Mapping[str, Any]) -> dict[str, Any]:
    padded = {k: _padded(table[k]) for k in ("template", "text") if k in table}
    inner = [key for key in ("messages", "parts") if key in table]
    return {**table, **padded, **{k: [*map(_with_padding, table[k])] for k in inner}}


def _texts(prompt: Mapping[str, Any]) -> list[object]:
    return [
        prompt.get("template"),
        *(p.get("text") for m in prompt.get("messages", ()) for p in _parts(m)),
    ]


def _padded(template: str) -> str:
    text = template.removesuffix("\n")
    start, end = trimmed(text, 0, len(text))
    if start == end:
        return f"{_NOTHING}{text}{_NOTHING if text else ''}\n"
    return f"{_NOTHING * (start > 0)}{text}{_NOTHING * (end < len(text))}\n"


def _section(message: Mapping[str, Any]) -> str:
    first, *more = _parts(message)
    head = {**message, **first}
    keys = [key for key in ("argument", *ATTACHMENTS, "when") if key in head]
    words = ["===", head.get("role"), *(f"{key} {head[key]}" for key in keys)]
    heading = " ".join(filter(None, [*words, "cache" * ("cache" in head)]))
    parts = [_section({**part, "role": "and"}) for part in more]
    return "\n".join([f"{heading}\n{head.get('text', '')}", *parts])
