"""Front matter that every client reads alike.

A YAML library's output does not do: `agentskills` refuses brackets, it and Claude Code
end the block at the first `---` even inside a string, and YAML 1.1 and 1.2 differ.
"""

import json
import re
from collections.abc import Iterator, Mapping

_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)(?!.*---)"
    r"[A-Za-z][A-Za-z0-9 ,.;/()'_*-]*(?<! )"
)
_UNSAFE = re.compile("-(?=--)|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def front_matter(keys: Mapping[str, object]) -> str:
    return "\n".join(["---", *_lines(keys), "---", ""])


def _lines(value: object) -> Iterator[str]:
    """Of a table or a list that is not empty."""
    rows = []
    if isinstance(value, Mapping):
        rows = [(f"{_scalar(key)}:", item) for key, item in value.items()]
    elif isinstance(value, list):
        rows = [("-", item) for item in value]
    for head, item in rows:
        if item and isinstance(item, dict | list):
            yield head
            yield from (f"  {line}" for line in _lines(item))
        else:
            yield f"{head} {_scalar(item)}"


def _scalar(value: object) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    written = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)
