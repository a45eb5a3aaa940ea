"""Reads a whole library, and writes its specs all at once or not at all."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from promptc.base.failure import WrongCall
from promptc.base.files import NAME_NOT_UTF8, is_utf8
from promptc.base.progress import Progress, unseen
from promptc.output.writer import write_new
from promptc.targets.python.new_servers import server_name_for
from promptc.targets.python.reserved import server_name_problem
from promptc.tools.import_ import names, projects, sources, specs
from promptc.tools.import_.kinds import KINDS
from promptc.tools.import_.markdown import opening_words
from promptc.tools.import_.model import (
    Draft,
    Kind,
    Note,
    Omission,
    Options,
    SourceFile,
    Unreadable,
    placeholders,
)

# Half of the default limit on a result, which leaves room for the arguments.
_LARGEST_PROMPT = 5_000_000


@dataclass
class Library:
    kind: Kind
    omissions: list[Omission]
    out: Path
    # By their new names.
    prompts: dict[str, Draft] = field(default_factory=dict)
    # The specs, by their paths in the output folder.
    files: dict[str, bytes] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)

    @property
    def failed(self) -> bool:
        return any(omission.failed for omission in self.omissions)


def convert(
    source: Path,
    kind_name: str | None,
    out: Path,
    server: str | None,
    options: Options,
    progress: Progress = unseen,
) -> Library:
    """What the library at `source` adds to the folder `out`. Nothing is written."""
    files, omissions = sources.find(source, options.encoding)
    kind = KINDS[kind_name] if kind_name else sources.detect(source, files)
    _check_options(kind, options)
    library = Library(kind, omissions, out)
    for file in files[:1]:
        file.folder.out, file.folder.search_path = out / "prompts", options.search_path
    existing = projects.existing_server(out, server)
    if not existing:
        server = server or server_name_for(out)
        _check_server_name(server)
        library.files |= _encoded(specs.server_files(server, options.format))
    aside = _set_aside(kind, files) if source.is_dir() else {}
    drafts = []
    for file in progress(files, len(files), "Importing"):
        if file in aside:
            omissions.append(Omission(file.origin, aside[file]))
            continue
        for entry in _read(kind, file, options):
            if isinstance(entry, Omission):
                omissions.append(entry)
            elif (
                entry.is_translated
                or entry.literal_text.strip()
                or _has_own_placeholder(entry)
            ):
                drafts.append(entry)
            else:
                omissions.append(Omission(entry.origin, "empty"))
    _add_prompts(library, drafts, options.format, existing.names if existing else ())
    kept = {path for draft in library.prompts.values() for path in _supporting(draft)}
    omissions[:] = [o for o in omissions if o.failed or o.origin not in kept]
    if library.prompts:
        library.files |= projects.golden_files(out, library.files, library.prompts)
    return library


def _supporting(draft: Draft) -> Iterator[str]:
    """The origins of its supporting files, and of the folders that hold them."""
    for name in draft.files if "files" in draft.keys else ():
        path = PurePosixPath(draft.origin).parent / name
        yield from map(str, (path, *path.parents))


def write(library: Library) -> None:
    write_new(library.out, library.files, library.executable)


def _check_options(kind: Kind, options: Options) -> None:
    if options.positional and kind.name != "claude":
        raise WrongCall(f"--positional is for the kind claude, not {kind.name}")
    is_for_jinja = options.whitespace or options.filters.takes or options.method_fields
    if (is_for_jinja or options.search_path) and kind.name != "jinja":
        flags = "--whitespace, --filters, --search-path and --method-fields"
        raise WrongCall(f"{flags} are for the kind jinja, not {kind.name}")
    for folder in options.search_path:
        if not folder.is_dir():
            raise WrongCall(f"--search-path {folder} is not a folder")
    if (options.name_column or options.prompt_column) and kind.name != "csv":
        raise WrongCall(f"columns can be chosen for the kind csv, not {kind.name}")


def _check_server_name(name: str) -> None:
    invalid = "it is not up to 64 letters, digits, '-', '_' and '.'"
    if problem := server_name_problem(name) if names.is_valid(name) else invalid:
        raise WrongCall(f"--name {name!r} cannot name a server: {problem}")


def _set_aside(kind: Kind, files: list[SourceFile]) -> dict[SourceFile, str]:
    others = {file: f"not {kind.files}" for file in files if not kind.matches(file)}
    return others | kind.set_aside([file for file in files if file not in others])


def _read(kind: Kind, file: SourceFile, options: Options) -> list[Draft | Omission]:
    try:
        if not is_utf8(file.origin):
            raise Unreadable(f"{NAME_NOT_UTF8}; rename it")
        text = file.text(options.encoding)
        entries = list(kind.read(file, text, options)) if text.strip() else []
        return entries or [Omission(file.origin, "empty")]
    except Unreadable as error:
        return [error.omission(file)]
    except RecursionError:
        return [Unreadable("it is nested too deeply").omission(file)]


def _has_own_placeholder(draft: Draft) -> bool:
    return any(not place.lead for place in placeholders(draft.body))


def _add_prompts(
    library: Library,
    drafts: list[Draft],
    file_format: str | None,
    existing: Sequence[str],
) -> None:
    for draft in drafts:
        if not draft.name:
            draft.name = opening_words(draft.body)
            draft.notes.append(Note("There is no name, so the first words are used"))
    wanted = names.prompt_names(drafts)
    taken = names.taken(wanted, existing)
    for name, draft in zip(wanted, drafts):
        if not names.resembles(name, draft.name):
            topic = "The name is changed to be valid and distinct"
            draft.note(topic, [name])
        if "\0" in draft.literal_text:
            draft.notes.append(Note("There are NUL characters, as in a UTF-16 file"))
        try:
            if name in taken:
                raise Unreadable(
                    f"the project has a prompt {name!r}; rename one of them"
                )
            _add_prompt(library, name, draft, file_format)
        except Unreadable as error:
            library.omissions.append(Omission(draft.origin, str(error), failed=True))


def _add_prompt(
    library: Library, name: str, draft: Draft, file_format: str | None
) -> None:
    files = _encoded(specs.prompt_files(name, draft, file_format))
    if sum(map(len, files.values())) > _LARGEST_PROMPT:
        raise Unreadable(f"the prompt is larger than {_LARGEST_PROMPT // 10**6} MB")
    folder = specs.folder_of(name, draft)
    files |= {f"{folder}/{path}": data for path, data in draft.files.items()}
    for path, data in list(files.items()):
        # A partial of an earlier import serves this one too.
        if (there := library.out / path).is_file() and there.read_bytes() == data:
            del files[path]
        elif os.path.lexists(there) or library.files.get(path, data) != data:
            raise Unreadable(
                f"{there} exists already; rename the new one, or give another --out"
            )
    library.prompts[name] = draft
    library.files |= files
    library.executable |= {f"{folder}/{n}" for n in draft.executable} & files.keys()


def _encoded(files: Mapping[str, str]) -> dict[str, bytes]:
    # A file's name may hold bytes that are not UTF-8.
    return {name: text.encode(errors="replace") for name, text in files.items()}
