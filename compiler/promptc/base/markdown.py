"""Authors' text in Markdown, where it must never become markup."""

import re

# An underscore inside a word is not emphasis, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def _one_line(value: object) -> str:
    return _SPACE.sub(" ", str(value)).strip()


def text(value: object) -> str:
    """One line that shows as written in a paragraph, a heading or a table's cell."""
    return _BLOCK_START.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", _one_line(value)))


def code(value: object) -> str:
    """A code span for a table's cell."""
    line = _one_line(value)
    if not line or "|" in line:  # renderers disagree on a bar in a cell's code span
        return text(line or '""')
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"
