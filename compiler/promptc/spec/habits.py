"""Direct hints for what people write because another format has it."""

import re
from collections.abc import Collection

from promptc.base.diagnostics import Edit, Fix, Place, Source, SpecError, replacement

_OPPOSITES = {"true": "false", "yes": "false", "false": "true", "no": "true"}
_OF_CLIENTS = ("allowed-tools", "disable-model-invocation", "user-invocable", "license")
_PINNED = re.compile(r"([A-Za-z0-9][\w.-]*)@v?(\d[\w.+-]*)", re.ASCII)


def habit(
    place: Place, table: Collection[str], known: Collection[str]
) -> tuple[str, list[Fix]] | None:
    """The hint and the fixes for an unknown key, if it is such a habit."""
    key, value = place.keys[-1], Place(place.source, place.keys).written
    if str(key).startswith("\xa0"):
        return "YAML takes a no-break space for text; indent with plain spaces", []
    if key == "optional" and "required" in known:
        opposite = _OPPOSITES.get(place.source.text[slice(*value.offsets)].lower())
        hint = f"write required{place.equals}{opposite or 'false'}"
        if "required" in table or "default" in table:
            return "remove it; 'required' or 'default' says that already", []
        edits = (Edit(place, "required"), Edit(value, opposite or ""))
        return hint, [Fix(hint.capitalize(), edits, is_safe=True)] * bool(opposite)
    if "front_matter" not in known:
        return None
    if key in ("argument-hint", "argument_hint"):
        hint = "declare each one in 'arguments', from which an export makes its hint"
        return f"{hint}; to word it yourself, put it under 'front_matter'", []
    if key in _OF_CLIENTS:
        return "it is a client's key; put it under 'front_matter'", []
    return None


def refuse_pinned_name(
    source: Source, stem: str, keys: Collection[str], start: int
) -> None:
    """`review@2.0.0.prompt.md` needs a `name`. `start` is where any front matter begins."""
    if "name" in keys or not (pinned := _PINNED.fullmatch(stem)):
        return
    lines = [f"name: {pinned[1]}", *[f"version: {pinned[2]}"] * ("version" not in keys)]
    text = "".join(f"{line}\n" for line in lines)
    wanted = " and ".join(f"'{line}'" for line in lines)
    at = Place(source).inside(start, start)
    fix = replacement(
        at, text if start else f"---\n{text}---\n", f"Add {wanted}", safe=True
    )
    # Keys in braces or with an indent would not go with these lines.
    fits = not start or not re.match(r"(?:\s*#.*\n)*\n*[ {]", source.text[start:])
    raise SpecError(
        "invalid-name",
        f"a prompt is named after its file, but {stem!r} is not a valid name",
        Place(source),
        f"add {wanted} to the front matter",
        *[fix] * fits,
    )
