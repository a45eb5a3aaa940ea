"""What the reader of any kind of library produces."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from promptc.base.files import NOT_UTF8
from promptc.tools.import_.filters import Filters

T = TypeVar("T")
NO_PLACE = "Keys that have no place in a spec are left out"
_LARGEST_FILE = 100_000_000


@dataclass(frozen=True)
class Placeholder:
    """A place in a body for a value. Those with one name share one argument."""

    name: str
    required: bool = False
    default: str = ""
    description: str = ""
    # Text that precedes the value, and is left out when there is none.
    lead: str = ""


@dataclass(frozen=True)
class Code:
    """A Jinja expression whose value is printed."""

    code: str


# A string is literal text.
Part = str | Placeholder | Code


@dataclass(frozen=True)
class Note:
    """Something for a person to look at. The summary groups notes by topic."""

    topic: str
    examples: tuple[str, ...] = ()


@dataclass
class Draft:
    """One prompt, with its names as the source spells them."""

    # The file, and in a table the line, relative to the library.
    origin: str
    name: str
    body: list[Part]
    title: str = ""
    description: str = ""
    category: str = ""
    tags: Sequence[str] = ()
    # The folders that tell it from another prompt of the same name.
    folders: Sequence[str] = ()
    notes: list[Note] = field(default_factory=list)
    # Further keys of its `[[prompts]]` entry, which are written as they are.
    # With `template` or `messages` among them, `body` only serves to describe it.
    keys: dict[str, Any] = field(default_factory=dict)
    # What those keys name, by the path from the spec's folder.
    files: dict[str, bytes] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    # In how many of its cases it was seen to render as its source does.
    equal_calls: int = 0

    def note(self, topic: str, examples: Iterable[str]) -> None:
        """Add a note, if there is an example of it."""
        if distinct := tuple(dict.fromkeys(examples)):
            self.notes.append(Note(topic, distinct))

    @property
    def is_translated(self) -> bool:
        return "template" in self.keys or "messages" in self.keys

    @property
    def literal_text(self) -> str:
        return "\n".join(part for part in self.body if isinstance(part, str))


@dataclass(frozen=True)
class Omission:
    """A file or row that gives no prompt."""

    origin: str
    reason: str
    # Whether a prompt was lost, as opposed to there being none.
    failed: bool = False


@dataclass(frozen=True)
class Options:
    positional: bool = False
    name_column: str | None = None
    prompt_column: str | None = None
    encoding: str | None = None
    # The format in which the specs are written.
    format: str | None = None
    whitespace: str | None = None
    filters: Filters = field(default_factory=Filters)
    method_fields: bool = False
    search_path: Sequence[Path] = ()


@dataclass(eq=False)
class Folder:
    """Where a library lies. Its prompts may refer to nothing outside."""

    root: Path
    encoding: str | None = None
    files: list["SourceFile"] = field(default_factory=list)
    # The text of each partial that has been given a file, by that file's name.
    partials: dict[str, str] = field(default_factory=dict)
    # Where those files go, which may hold an earlier import's.
    out: Path | None = None
    # The folders of Jinja's loader, if the user has named them.
    search_path: Sequence[Path] = ()

    @cached_property
    def by_stem(self) -> dict[tuple[Path | None, str], list["SourceFile"]]:
        """The files by their names up to the first dot: in each folder, and in any."""
        groups: dict[tuple[Path | None, str], list[SourceFile]] = {}
        for file in self.files:
            for folder in (file.path.parent, None):
                stem = file.path.name.partition(".")[0]
                groups.setdefault((folder, stem), []).append(file)
        return groups


@dataclass(frozen=True)
class SourceFile:
    path: Path
    # The path within the library.
    relative: PurePosixPath
    folder: Folder = field(compare=False, repr=False)

    @property
    def origin(self) -> str:
        return str(self.relative)

    @property
    def folders(self) -> tuple[str, ...]:
        return self.relative.parts[:-1]

    def text(self, encoding: str | None) -> str:
        """The file's text, without its BOM and with `\\n` for every line end."""
        try:
            if self.path.stat().st_size > _LARGEST_FILE:
                raise Unreadable(f"the file is larger than {_LARGEST_FILE // 10**6} MB")
            return self.path.read_text(encoding or "utf-8").removeprefix("\ufeff")
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from None
        except UnicodeError:
            raise Unreadable(
                f"the file is not {encoding} text; choose another --encoding"
                if encoding
                else f"{NOT_UTF8}, or name its encoding, as in --encoding cp1252"
            ) from None


def _none_aside(files: Sequence[SourceFile]) -> dict[SourceFile, str]:
    return {}


@dataclass(frozen=True)
class Kind:
    """A format of prompt library."""

    name: str
    # Its files, in words and as an expression that is searched for in the full path.
    files: str
    pattern: str
    read: Callable[[SourceFile, str, Options], Iterable[Draft | Omission]]
    # Paths that only this kind uses, which outweigh stray files of other kinds.
    home: str | None = None
    # Of its files, those that suggest the kind when `--from` does not name it.
    telling: str = ""
    # Of the files that match, those that are not prompts, each with the reason.
    set_aside: Callable[[Sequence[SourceFile]], dict[SourceFile, str]] = _none_aside

    def matches(self, file: SourceFile) -> bool:
        return bool(re.search(self.pattern, file.path.as_posix(), re.IGNORECASE))

    def is_suggested_by(self, file: SourceFile) -> bool:
        return self.matches(file) and bool(
            re.search(self.telling, file.path.name.lower())
        )

    def is_at_home(self, file: SourceFile) -> bool:
        return bool(self.home and re.search(self.home, file.path.as_posix()))


class Unreadable(Exception):
    """A file that its kind's reader cannot use. The message says why."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line

    def omission(self, file: SourceFile) -> Omission:
        origin = f"{file.origin}:{self.line}" if self.line else file.origin
        return Omission(origin, str(self), failed=True)


def split(
    text: str, pattern: re.Pattern[str], convert: Callable[[re.Match[str]], Part]
) -> list[Part]:
    """The text with each match converted, and neighbouring literal parts joined."""
    parts: list[Part] = []
    end = 0
    for match in pattern.finditer(text):
        parts += text[end : match.start()], convert(match)
        end = match.end()
    return merged([*parts, text[end:]])


def merged(parts: Iterable[T]) -> list[T | str]:
    """The parts, with neighbouring texts joined and empty ones left out."""
    result: list[T | str] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        members = list(run)
        result += ["".join(map(str, members))] if is_text else members
    return [part for part in result if part != ""]


def placeholders(body: Iterable[Part]) -> list[Placeholder]:
    return [part for part in body if isinstance(part, Placeholder)]


def each_leaf(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Tables and lists at any depth, with all else in them converted."""
    if isinstance(value, dict):
        return {str(key): each_leaf(member, convert) for key, member in value.items()}
    if isinstance(value, list):
        return [each_leaf(item, convert) for item in value]
    return convert(value)
