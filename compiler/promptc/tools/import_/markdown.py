"""Front matter, code blocks and opening sentences of Markdown files."""

import re
from collections.abc import Iterator, Sequence

from promptc.base.diagnostics import Source, SpecError
from promptc.check.skills import misspelt_limits
from promptc.runtime.core.arguments import spelled
from promptc.spec.headings import fences
from promptc.spec.markdown import TIGHT_COMMENT, front_matter
from promptc.spec.scalars import free
from promptc.spec.yaml_text import Plain, Yaml
from promptc.tools.import_.model import Code, Draft, Note, Part, each_leaf

# What follows an opening `---`, unless that is a rule.
_FIRST_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+(?:---|\S.*:)")
_UNOPENED = re.compile(r"\A(?:[a-z][\w-]*:.*\n(?:[ \t].*\n)*+)++---$", re.MULTILINE)
_BLANK_LINES = re.compile(r"\A(?:[ \t]*\n)*+")
_KEY = re.compile(r"""^["']?([^\W\d][\w.-]*)["']?[ \t]*:(?!//)""", re.MULTILINE)
# In front matter, these alone start a line: a key, a comment, an item and a bracket.
_TEXT_LINE = re.compile(r"^[^\s#\]}]", re.MULTILINE)
_TEXT_BESIDE_ITEMS = re.compile(r"^(?!- )[^\s#\]}]", re.MULTILINE)
# A heading has the shape of a comment.
_HEADING = re.compile(r"^#+ ", re.MULTILINE)
_COMMENT = re.compile(r"[ \t]+#.*")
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
        self._spelled: list[str] = []
        self._notes: list[Note] = []
        self._comments: list[str] = []
        front = front_matter(text)
        if _UNOPENED.match(text):
            self._notes.append(Note("Front matter that no --- opens stays in the body"))
        if not (front and _FIRST_KEY.match(text, front.start)):
            return
        inside = text[front.start : front.end]
        before, *entries = _KEY.split(inside)
        if re.search(r"^[^#\n]", before.replace(" ", ""), re.MULTILINE):
            self._notes.append(Note("What looks like front matter stays in the body"))
            return
        if not front.is_closed or front.last_heading(text) or _runs_into_body(entries):
            topic = "Front matter that no --- closes before the text stays in the body"
            self._notes.append(Note(topic))
            return
        self._written = dict(zip(map(str.lower, entries[::2]), entries[1::2]))
        self._spelled = entries[::2]
        self.body = _BLANK_LINES.sub("", text[front.body :])

    @property
    def has_front_matter(self) -> bool:
        return bool(self._written)

    def value(self, key: str) -> object:
        """A string, or a list or mapping of them. An absent key gives ""."""
        value, comments = _as_yaml(self._written.get(key, ""))
        is_cut = isinstance(value, Plain) and any(map(TIGHT_COMMENT.match, comments))
        if value is None or is_cut:
            return self._as_written(key)
        self._comments += map(str.strip, comments)
        return value

    def text(self, key: str) -> str:
        value = self.value(key)
        return value.strip() if isinstance(value, str) else self._as_written(key)

    def words(self, key: str) -> list[str]:
        value = self.value(key)
        items = value if isinstance(value, list) else self.text(key).split(",")
        return [item.strip() for item in items if isinstance(item, str)]

    def describe(self, draft: Draft, client: str) -> None:
        """Fill in the keys that all kinds share, and keep the others for `export`."""
        draft.title = self.text("title") or draft.title
        draft.description = self.text("description")
        draft.category = self.text("category") or draft.category
        draft.tags = self.words("tags")
        others = [k for k in self._spelled if k.lower() not in ("name", "description")]
        if others:
            draft.keys["front_matter"] = {
                k: each_leaf(self.value(k.lower()), _kept) for k in others
            }
        slips = misspelt_limits(others, draft.keys.get("kind", "prompt"))
        topic = "A key limits nothing as it is spelt, so `check --strict` will warn"
        draft.note(topic, (f"{key} for {meant}" for key, meant in slips))
        draft.keys["written_for"] = client
        draft.notes += self._notes
        draft.note("What follows a value after ' #' is a comment", self._comments)

    def _as_written(self, key: str) -> str:
        text = " ".join(self._written.get(key, "").split())
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        return text[1:-1] if quoted else text


def _kept(value: object) -> object:
    """Reads a number or a truth value as one, if that keeps its spelling."""
    typed = free(value)
    return typed if typed is not None and spelled(typed) == value else str(value)


def _as_yaml(written: str) -> tuple[object, list[str]]:
    """What follows a key, and the comments that end its unquoted texts.

    The value is `None` if YAML does not take it as one.
    """
    text = f"key: {written}"
    try:
        document = Yaml(Source("", text), 0, len(text))
        (value,) = document.value.values()
    except (SpecError, ValueError):
        return None, []
    ends = (at.end for at in document.values.values() if isinstance(at.text, Plain))
    return value, [found[0] for end in ends if (found := _COMMENT.match(text, end))]


def _runs_into_body(entries: Sequence[str]) -> bool:
    """Whether what stands before a `---` holds prose, so that the `---` is a rule."""
    keys, values = entries[::2], entries[1::2]
    # A paragraph such as "Note: be brief" has the shape of a key.
    for earlier, key in zip(values, keys[1:]):
        is_paragraph = earlier.endswith("\n\n") or _HEADING.search(earlier)
        if is_paragraph and keys[0][0].islower() and not key[0].islower():
            return True
    for written in values:
        first, _, rest = written.partition("\n")
        stray = _TEXT_LINE if first.strip() else _TEXT_BESIDE_ITEMS
        if stray.search(rest) and _as_yaml(written)[0] is None:
            return True
    return False


def prose_lines(text: str) -> Iterator[str]:
    """The lines outside fenced code blocks."""
    end, lines = 0, text + "\n"
    for start, after in [*fences(text), (len(lines), 0)]:
        yield from lines[end:start].split("\n")[:-1]
        end = after + 1


def opening_words(body: Sequence[Part]) -> str:
    """The first heading or sentence that says something, or "" if there is none."""
    text = "".join(
        part if isinstance(part, str) else f"[{part.name}]" * (not part.lead)
        for part in body
        if not isinstance(part, Code)
    )
    paragraph: list[str] = []
    for line in prose_lines(_UNOPENED.sub("", text[:10_000])):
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
