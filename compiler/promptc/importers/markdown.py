"""Front matter, code blocks and opening sentences of Markdown files."""

import re
from collections.abc import Iterator, Sequence

import yaml

from promptc.importers.model import Draft, Note, Part

_OPENING = re.compile(r"\s*+---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*+(?:---|\S.*:))")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$(?:[ \t]*\n)*+", re.MULTILINE)
_KEY = re.compile(r"""^["']?([A-Za-z_][\w.-]*)["']?[ \t]*:""", re.MULTILINE)
_FENCE = re.compile(r"\s*(```+|~~~+)([^`]*)")
_LONGEST_YAML_VALUE = 10_000
_LONGEST_DESCRIPTION = 200

# Headings that name a part of a prompt and say nothing about its job.
_SECTION = re.compile(
    r"(?:(?:your|the|and|system|prompt|identity|purpose|goals?|role|context|task"
    r"|instructions?|overview|objectives?|description|usage|steps|input|arguments"
    r"|who you are)\b[ :&]*)+",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"^(?:#+ |// |[>*+-] |\d+\. )+|\*\*|^</?\w+>$| #+$")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s)|[。！？]")


class Document:
    """A file's front matter and body.

    Tools accept front matter that YAML does not, such as `hint: [a] [b]`. So each key
    is read on its own, and one that is not valid is taken as it is written.
    """

    def __init__(self, text: str) -> None:
        self.body = text
        self._written: dict[str, str] = {}
        self._used: set[str] = set()
        self._notes: list[Note] = []
        opening = _OPENING.match(text)
        if not opening:
            return
        closing = _CLOSING.search(text, opening.end())
        before, *entries = _KEY.split(
            text[opening.end() : closing.start() if closing else None]
        )
        if re.search(r"^[^#\n]", before.replace(" ", ""), re.MULTILINE) or not closing:
            self._notes.append(Note("What looks like front matter stays in the body"))
            return
        self._written = dict(zip(map(str.lower, entries[::2]), entries[1::2]))
        self.body = text[closing.end() :]

    @property
    def has_front_matter(self) -> bool:
        return bool(self._written)

    def value(self, key: str) -> object:
        """A string, or a list or mapping of them. An absent key gives ""."""
        self._used.add(key)
        written = self._written.get(key, "")
        if len(written) <= _LONGEST_YAML_VALUE:
            try:
                return yaml.load(f"key: {written}", yaml.BaseLoader)["key"]
            except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
                pass
        return self._as_written(key)

    def text(self, key: str) -> str:
        value = self.value(key)
        return value.strip() if isinstance(value, str) else self._as_written(key)

    def words(self, key: str) -> list[str]:
        value = self.value(key)
        items = value if isinstance(value, list) else self.text(key).split(",")
        return [item.strip() for item in items if isinstance(item, str)]

    def describe(self, draft: Draft) -> None:
        """Fill in the keys that all kinds share, and note those that nothing read."""
        draft.title = self.text("title") or draft.title
        draft.description = self.text("description")
        draft.category = self.text("category") or draft.category
        draft.tags = self.words("tags")
        draft.notes += self._notes
        draft.note(
            "Front matter that has no place in a spec is left out",
            (key for key in self._written if key not in self._used),
        )

    def _as_written(self, key: str) -> str:
        text = " ".join(self._written.get(key, "").split())
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        return text[1:-1] if quoted else text


def prose_lines(text: str) -> Iterator[str]:
    """The lines outside fenced code blocks."""
    fence = ""
    for line in text.split("\n"):
        mark = _FENCE.fullmatch(line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
        elif not fence:
            yield line


def opening_words(body: Sequence[Part]) -> str:
    """The first heading or sentence that says something, or "" if there is none."""
    text = "".join(
        part if isinstance(part, str) else "" if part.lead else f"[{part.name}]"
        for part in body
    )
    paragraph: list[str] = []
    for line in prose_lines(text[:10_000]):
        line = " ".join(line.split())
        words = _MARKUP.sub("", line).strip()
        # A line that starts in lower case continues a wrapped sentence.
        if paragraph and not line[:1].islower():
            break
        if re.search(r"[^\W\d_]", words) and not _SECTION.fullmatch(words):
            paragraph.append(words)
            if line.startswith("#"):
                break
    sentence = " ".join(paragraph)
    if end := _SENTENCE_END.search(sentence):
        sentence = sentence[: end.end()]
    return shortened(sentence.rstrip(":"), _LONGEST_DESCRIPTION)


def shortened(text: str, length: int) -> str:
    """The text on one line, cut at a word if it is longer than `length`."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    last_space = text.rfind(" ", length // 2, length)
    return text[: last_space if last_space > 0 else length - 1] + "…"
