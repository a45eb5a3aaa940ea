"""A template with those that it includes, and the files in which they end up."""

import codecs
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import jinja2

from promptc.base.diagnostics import KeyPath
from promptc.base.files import unify_line_ends
from promptc.base.scanner import Token, scan
from promptc.base.slugs import short_hash, slug
from promptc.spec.yaml_text import Written
from promptc.tools.import_.model import Folder, SourceFile, Unreadable
from promptc.tools.import_.plain.inheritance import flattened
from promptc.tools.import_.translation.source import Source

YAML = r"(?i:\.ya?ml)\Z"
_SEVERAL = "An include fits several files, and the outermost is taken"
_NAME_THE_FOLDERS = "name each of your loader's folders with --search-path"
# Other names could lead out of the folder, or be taken for specs.
_SAFE_NAME = re.compile(
    r"(?:\w[\w-]*/)*\w[\w-]*(?:\.\w+)?\.(?:j2|jinja2?|txt)", re.ASCII
)
_NONE = r"[nN]one\b"
# As in `a != None and a != ""`.
_NONE_BESIDE_EMPTY = re.compile(
    rf"""(?<![\w.])(?<!not )([\w.]+) (?:(?:!=|is not) {_NONE} and (?=\1 != (?:''|""))"""
    rf"""|(?:==|is) {_NONE} or (?=\1 == (?:''|"")))"""
)


@dataclass(eq=False)
class Text:
    source: Source
    # What includes call it. Empty for a prompt's own text.
    name: str = ""
    includes: dict[str, "Text"] = field(default_factory=dict)

    def refusal(self, reason: str, line: int | None) -> Unreadable:
        if self.name:
            return Unreadable(f"{self.source.file.origin}:{line or 1}: {reason}")
        return Unreadable(reason, line)

    @cached_property
    def with_partials(self) -> list["Text"]:
        """Each text after those that it includes, so this one is last."""
        inner = (text for each in self.includes.values() for text in each.with_partials)
        return list(dict.fromkeys([*inner, self]))


def named_templates(text: str) -> Iterator[Token]:
    for tag in scan(text):
        if tag.word in ("include", "import", "from"):
            yield from (token for token in tag.tokens[1:2] if token.kind == "string")


def candidates(source: Source, name: str) -> list[SourceFile]:
    """Unless it is named, a loader's folder is the library or one on the way down."""
    library = source.file.folder
    if library.search_path:
        named = (_loaded(folder, name, library) for folder in library.search_path)
        return list(filter(None, named))[:1]
    steps = range(len(source.file.folders), -1, -1)
    found = (source.neighbour("../" * up + name.lstrip("/")) for up in steps)
    return list(dict.fromkeys(filter(None, found)))


def _loaded(folder: Path, name: str, library: Folder) -> SourceFile | None:
    beside = SourceFile(folder / "any", PurePosixPath("any"), Folder(folder))
    if not (file := Source(beside, "").neighbour(name.lstrip("/"))):
        return None
    relative = Path(os.path.relpath(file.path, library.root.resolve()))
    return SourceFile(file.path, PurePosixPath(relative.as_posix()), library)


def _above(library: Folder, name: str) -> Path | None:
    """A file of that name above a template that is imported without its folder."""
    folders = () if library.files or library.search_path else library.root.parents
    paths = (folder / name.lstrip("/") for folder in folders)
    return next(filter(os.path.isfile, paths), None)


def _words(*parts: object) -> list[str]:
    return re.split(r"[./:#]+", re.sub(r"\.ya?ml\b", "", "/".join(map(str, parts))))


def yaml_values(whole: Source) -> dict[KeyPath, Written]:
    """Those that are not blank, by the keys under which a program finds them."""
    written = whole.yaml(0, len(whole.text), lenient=True).values
    values: dict[KeyPath, Written] = {}
    for path in sorted(written, key=lambda path: path.count("<<")):
        steps = zip(path, ("", *path))
        keys = (k for k, above in steps if k != "<<" and (above != "<<" or k == str(k)))
        values.setdefault(tuple(keys), written[path])
    return {path: value for path, value in values.items() if value.text.strip()}


def _in_yaml(source: Source, name: str) -> Iterator[Source]:
    """The texts that a name such as `app.prompts:plan.first` or `first` may mean.

    Loaders spell it in many ways, but it is the file's path and then the keys.
    """
    own, wanted = source.file, _words(name)
    for file in dict.fromkeys([own, *own.folder.files]):
        path = _words(file.origin)
        starts = (_words(*own.folders[:n], name) for n in range(len(own.folders) + 1))
        keys = [words[len(path) :] for words in starts if words[: len(path)] == path]
        if re.search(YAML, file.origin) and (keys or file == own):
            whole = Source(file, file.text(own.folder.encoding))
            for key, value in yaml_values(whole).items():
                words = _words(*key)
                if words in keys or (file == own and words[-len(wanted) :] == wanted):
                    label = PurePosixPath(f"{file.origin}#{'.'.join(words)}")
                    text = unify_line_ends(value.text)
                    yield Source(replace(file, relative=label), text)


def gather(source: Source, encoding: str | None) -> tuple[Text, dict[str, str]]:
    """With the texts as Jinja's loader would give them, by their names."""
    read: dict[str, Text] = {}
    originals = {"": source.text}

    def find(name: str, user: Text, above: list[str], line: int | None) -> Text:
        if name in above:
            raise user.refusal(f"{name!r} includes itself; use a loop", line)
        files = candidates(source, name)
        found = [Source(file, file.text(encoding)) for file in files[:1]]
        if len(found := found or list(_in_yaml(source, name))) != 1:
            fitting = " and ".join(each.file.origin for each in found)
            problem = f"{name!r} could be {fitting}; import a folder with only one"
            absence = f"there is no template {name!r}; {_NAME_THE_FOLDERS}"
            raise user.refusal(problem if found else absence, line)
        if files and (other := _above(source.file.folder, name)):
            problem = f"{name!r} could be {files[0].path} or {other}"
            raise user.refusal(f"{problem}; {_NAME_THE_FOLDERS}", line)
        if files[1:]:
            source.note(_SEVERAL, files[0].origin, None)
        originals[name] = found[0].text
        text = _parsed(Text(found[0], name))
        source.take_notes(text.source)
        return text

    def complete(text: Text, above: list[str]) -> Text:
        lineage = list(above)

        def parent(name: str) -> str:
            source.note("The text of a template that it extends is copied", name, None)
            lineage.append(name)
            return find(name, text, lineage[:-1], None).source.text

        text.source.text = flattened(text.source.text, parent, {})
        _without_none_tests(text.source)
        for token in named_templates(_parsed(text).source.text):
            name, line = token.text[1:-1], text.source.line_at(token.start)
            if name not in read:
                read[name] = complete(find(name, text, above, line), [*above, name])
            text.includes[name] = read[name]
        return text

    return complete(_parsed(Text(source)), []), originals


def _without_none_tests(source: Source) -> None:
    """Where `None` counts as empty text, the absent state is free for undefined."""
    text, dropped = source.text, list[str]()
    for tag in reversed([t for t in scan(text) if t.word in ("if", "elif")]):
        code = text[tag.start : tag.end]
        dropped += (found[0].strip() for found in _NONE_BESIDE_EMPTY.finditer(code))
        text = text[: tag.start] + _NONE_BESIDE_EMPTY.sub("", code) + text[tag.end :]
    if dropped and not re.search(rf"(?:=|is|not)\s*{_NONE}", text):
        source.text = text
        source.note(
            "None is passed as empty text, so a test is left out", dropped[0], None
        )


def _parsed(text: Text) -> Text:
    with text.source.file.path.open("rb") as file:
        if file.read(3) == codecs.BOM_UTF8 and not re.search(YAML, file.name):
            text.source.note("A mark that Jinja prints is left out", "U+FEFF", 1)
    try:
        jinja2.Environment().parse(text.source.text)
    except jinja2.TemplateSyntaxError as error:
        raise text.refusal(f"not valid Jinja: {error.message}", error.lineno) from None
    return text


def renamed(template: str, names: dict[str, str]) -> str:
    """The template, with other names in its includes."""
    for token in reversed(list(named_templates(template))):
        start, end = token.start + 1, token.end - 1
        template = template[:start] + names[token.text[1:-1]] + template[end:]
    return template


def laid_out(drafts: dict[Text, str], stand_ins: dict[Text, str]) -> dict[str, str]:
    """Each text by its path from the spec, which is "" for the prompt's own.

    A partial keeps its name, so that includes stay as they are, unless another has it.
    """
    paths: dict[Text, str] = {}
    files = {}
    for text, template in drafts.items():
        path = text.name
        if path and not _SAFE_NAME.fullmatch(path):
            path = f"partials/{slug(path, '-', 'partial')}.j2"
        folder = posixpath.dirname(path) or "."
        names = {stand_ins[t]: posixpath.relpath(p, folder) for t, p in paths.items()}
        template = renamed(template, names)
        library = text.source.file.folder
        there = library.out and library.out / path
        if path and (
            library.partials.setdefault(path.lower(), path + template)
            != path + template
            or (there and there.is_file() and there.read_bytes() != template.encode())
        ):
            stem = f"{PurePosixPath(path).stem}-{short_hash(template)}"
            path = str(PurePosixPath(path).with_stem(stem))
        paths[text], files[path] = path, template
    return files


def pretrimmed(template: str) -> str:
    """What plain Jinja renders as `trim_blocks` and `lstrip_blocks` render this."""
    for tag in reversed([tag for tag in scan(template) if tag.kind != "print"]):
        before, after = template[: tag.start], template[tag.end :]
        written = template[tag.start : tag.end]
        if len(tag.closer) == 2 and after[:1] == "\n" and tag.kind != "raw":
            # A `-` would also take the next line's indent.
            if after[1:2].isspace():
                written, after = f"{written[:-2].rstrip()}\n{tag.closer}", after[1:]
            else:
                written = f"{written[:-2]}-{tag.closer}"
        indent = before[before.rfind("\n") + 1 :]
        if len(tag.opener) == 2 and indent.isspace():
            before = before.removesuffix(indent)
        template = before + written + after
    return template
