"""`catalog.json` and `listing.json`, with a line for each prompt to keep diffs small."""

import json
from collections.abc import Iterable, Sequence
from typing import TypedDict

from promptc.ir.server import Family, Prompt, ServerHead
from promptc.targets.python import declarations
from promptc.targets.python.names import named_versions

_SERVER_KEYS = "name version title description instructions tools page_size"
_dump = json.JSONEncoder(ensure_ascii=False).encode
# The listing is sent as it stands.
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class IndexRows(TypedDict):
    """One family's lines of each section."""

    listing: list[str]
    versions: str
    internal: bool
    aliases: list[str]
    renamed: list[str]
    max_input_length: int


def index_rows(family: Family) -> IndexRows:
    by_version = {prompt.version: prompt for prompt in family.versions}
    functions = {p.version: names.function for p, names in named_versions(family)}
    versions: dict[str, object] = {"functions": functions, "pins": family.pins}
    listed = {name: by_version[v] for name, v in family.listed_versions.items()}
    if family.default:
        versions["default"] = family.default.version
        listed = {family.name: family.default, **listed}
    if family.internal:
        listed = {}
    return IndexRows(
        listing=[_compact(_listed(prompt, name)) for name, prompt in listed.items()],
        versions=_member(family.name, versions),
        internal=family.internal,
        aliases=[_member(a, [family.name, v]) for a, v in family.version_names.items()],
        renamed=[_member(old, family.name) for old in family.aliases],
        max_input_length=max(map(_longest_input, family.versions)),
    )


def _longest_input(prompt: Prompt) -> int:
    """Transports allow several bytes for each character, which base64 does not need."""
    has_images = any(argument.holds_images for argument in prompt.arguments)
    guards = prompt.guards
    return max(guards.max_input_length, guards.max_output_length // 4 * has_images)


def emit_index(server: ServerHead, families: Sequence[IndexRows]) -> dict[str, bytes]:
    info = {k: value for k in _SERVER_KEYS.split() if (value := getattr(server, k))}
    if families:
        info["max_input_length"] = max(f["max_input_length"] for f in families)
    sections = [
        _section("server", (_member(*pair) for pair in info.items())),
        _section("prompts", (f["versions"] for f in families if not f["internal"])),
        _section("aliases", (row for f in families for row in f["aliases"])),
    ]
    if renamed := [row for f in families for row in f["renamed"]]:
        sections.append(_section("renamed", renamed))
    if internal := [f["versions"] for f in families if f["internal"]]:
        sections.append(_section("internal", internal))
    index = ",\n".join(sections)
    listing = ",\n".join(row for f in families for row in f["listing"])
    return {
        "catalog.json": f"{{\n{index}\n}}\n".encode(),
        "listing.json": f"[\n{listing}\n]\n".encode(),
    }


def _member(key: str, value: object) -> str:
    return f"{_dump(key)}: {_dump(value)}"


def _section(key: str, rows: Iterable[str]) -> str:
    joined = ",\n    ".join(rows)
    inside = f"\n    {joined}\n  " if joined else ""
    return f'  "{key}": {{{inside}}}'


def listed_description(prompt: Prompt) -> str | None:
    if prompt.deprecated:
        return f"(Deprecated) {prompt.description or ''}".rstrip()
    return prompt.description


def _listed(prompt: Prompt, name: str) -> dict[str, object]:
    meta = {"promptc/category": prompt.category, "promptc/tags": prompt.tags}
    entry = {
        "name": name,
        "title": prompt.title,
        "description": listed_description(prompt),
        "arguments": [
            {
                "name": a.name,
                "description": declarations.described(a),
                "required": a.required,
            }
            for a in prompt.arguments
        ],
        "_meta": {key: value for key, value in meta.items() if value},
    }
    return {key: value for key, value in entry.items() if value or key == "arguments"}
