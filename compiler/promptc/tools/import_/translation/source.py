"""A source file's keys and body, and what there is to say about its lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from promptc.base import diagnostics
from promptc.base.diagnostics import KeyPath, SpecError
from promptc.runtime.core.content import ROLES
from promptc.spec.markdown import TIGHT_COMMENT, front_matter
from promptc.spec.scalars import free
from promptc.spec.yaml_text import Plain, Yaml
from promptc.tools.import_.model import NO_PLACE, SourceFile, Unreadable, each_leaf

MOST_TAGS = 10_000


# A licence may stand above the front matter.
_COMMENTS = re.compile(r"(?:[ \t]*\n|#.*\n)*+")
_FRACTION = re.compile(r"-?\.[0-9]+")
_ROLES: dict[str, str] = {role: role for role in ROLES} | {"model": "assistant"}
# What OpenAI's and Google's APIs call it.
_SYSTEM_ROLES = ("developer", "system_instruction")


class Source:
    def __init__(self, file: SourceFile, text: str) -> None:
        self.file, self.text = file, text
        self.keys: dict[str, Any] = {}
        self.body_start = 0
        # Examples by topic.
        self.notes: dict[str, dict[str, None]] = {}
        self._positions: dict[KeyPath, tuple[int, int]] = {}
        if len(re.findall(r"\{[{%]", text)) > MOST_TAGS:
            raise Unreadable(f"it has over {MOST_TAGS:,} tags")

    def read_front_matter(self) -> bool:
        """Whether there is any. The body then starts at the first text below it."""
        comments = _COMMENTS.match(self.text)
        lead = comments.end() if comments else 0
        if not (front := front_matter(self.text[lead:])):
            return False
        if not front.is_closed:
            raise Unreadable("no --- closes the front matter", self.line_at(lead))
        self.read_keys(lead + front.start, lead + front.end)
        self.body_start = len(self.text) - len(self.text[lead + front.body :].lstrip())
        return True

    def read_keys(self, start: int, end: int) -> None:
        keys = self.read_yaml(start, end)
        if not isinstance(keys, dict | None):
            raise Unreadable("the YAML is not a table of keys", self.line_at(start))
        self.keys = keys or {}

    def yaml(self, start: int, end: int, *, lenient: bool = False) -> Yaml:
        try:
            return Yaml(diagnostics.Source("", self.text), start, end, lenient=lenient)
        except SpecError as error:
            found = error.diagnostic
            hint, line = found.hint, found.place.span.line
            if ":\xa0" in self.text[start:end]:
                hint = "replace the no-break space after a key with a plain one"
            raise Unreadable(f"{found.message}; {hint}", line) from None

    def read_yaml(self, start: int, end: int) -> Any:
        document = self.yaml(start, end)
        self._positions = document.keys
        for path, written in document.values.items():
            if isinstance(written.text, Plain) and TIGHT_COMMENT.match(
                self.text, written.end
            ):
                self.note_key(
                    "YAML drops a value from ' #' on; put it in quotes", *path
                )
        return each_leaf(document.value, _typed)

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    def get(self, *path: str) -> Any:
        value: Any = self.keys
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def table(self, *path: str) -> dict[str, Any]:
        value = self.get(*path)
        if not isinstance(value, dict | None):
            raise Unreadable(
                f"{path[-1]!r} must be a table of keys", self.key_line(*path)
            )
        return value or {}

    def words(self, *path: str) -> str:
        value = self.get(*path)
        return "" if isinstance(value, dict | list | None) else str(value)

    def role(self, name: str) -> str:
        if name.lower() in _SYSTEM_ROLES:
            self.note_tag("A role is taken for system", name)
            return "system"
        role = _ROLES.get(name.lower())
        if not role:
            raise self.refusal(
                f"the role {name!r} is not system, user or assistant", name
            )
        return role

    def neighbour(self, name: str) -> SourceFile | None:
        """The file at a relative path, unless it is hidden or outside the library."""
        folder = self.file.folder
        try:
            path = (self.file.path.parent / name.replace("\\", "/")).resolve()
            inside = path.relative_to(folder.root.resolve())
            is_usable = path.is_file() and not any(map(self._is_hidden, inside.parts))
        except (OSError, ValueError, RuntimeError):
            return None
        return SourceFile(path, PurePosixPath(inside), folder) if is_usable else None

    def _is_hidden(self, name: str) -> bool:
        return name.startswith(".") and name not in self.file.folders

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def key_line(self, *path: str | int) -> int | None:
        while path and path not in self._positions:
            path = path[:-1]
        return self.line_at(self._positions[path][0]) if path else None

    def tag_line(self, *words: str) -> int | None:
        """The line of the first tag with these words, or else of the first word."""
        inside = r"[^{}]{0,200}?".join(rf"(?<!\w){re.escape(w)}(?!\w)" for w in words)
        for pattern in (
            rf"\{{[{{%](?!!)[^{{}}]{{0,200}}?{inside}",
            re.escape(words[0]),
        ):
            if found := re.compile(pattern).search(self.text, self.body_start):
                return self.line_at(found.start())
        return None

    def refusal(self, reason: str, *words: str) -> Unreadable:
        return Unreadable(reason, self.tag_line(*words))

    def note(self, topic: str, what: str, line: int | None) -> None:
        self.notes.setdefault(topic, {})[what + f" (line {line})" * bool(line)] = None

    def note_tag(self, topic: str, word: str) -> None:
        self.note(topic, word, self.tag_line(word))

    def note_key(self, topic: str, *path: str | int) -> None:
        self.note(topic, ".".join(map(str, path)), self.key_line(*path))

    def note_unread(self, known: str) -> None:
        for key in self.keys:
            if key not in known.split():
                self.note_key(NO_PLACE, key)

    @contextmanager
    def blamed(self, user: "Source", word: str) -> Iterator[None]:
        """What is said of this file is said of the one that names it with `word`."""
        if user is self:
            yield
            return
        try:
            yield
        except Unreadable as error:
            origin = error.omission(self.file).origin
            raise user.refusal(f"{origin}: {error}", word) from None
        user.take_notes(self)

    def take_notes(self, other: "Source") -> None:
        for topic, examples in other.notes.items():
            for example in examples:
                self.note(topic, f"{other.file.path.name}: {example}", None)
        other.notes = {}


def _typed(value: Any) -> Any:
    """A scalar with the type on which the formats' own YAML readers agree."""
    if isinstance(value, Plain) and value in ("True", "TRUE", "False", "FALSE"):
        return value.lower() == "true"
    if isinstance(value, Plain) and _FRACTION.fullmatch(value):
        return float(value)
    return free(value)
